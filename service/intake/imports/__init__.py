"""Reviews from files."""
