"""Reviews and results as CSV or JSON."""
