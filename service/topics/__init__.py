"""Topics, their words and their quotes."""
