"""Storage and the REST API: a folder per noun. Never imports torch."""
