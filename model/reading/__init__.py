"""From a text to its polarity."""
