"""Calendar slices, and the counters that say which are stale."""
