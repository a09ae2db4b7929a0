"""Step functions that bring a market's results up to date, and the two runners over them."""
