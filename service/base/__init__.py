"""What every layer needs: the database, settings, errors, limits, paging, keys and work state."""
