"""The REST API: a file of routes for each noun."""
