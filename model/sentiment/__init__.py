"""The sentiment head: from text to a distribution over the five levels."""
