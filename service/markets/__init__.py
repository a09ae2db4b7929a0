"""Markets: sets of competing brands, and their settings."""
