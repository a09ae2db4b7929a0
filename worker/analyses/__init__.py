"""The optional analyses, which run once a market's main results are up to date."""
