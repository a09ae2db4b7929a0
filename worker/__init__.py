"""Step functions that bring a market's results up to date, and the runner over them."""
