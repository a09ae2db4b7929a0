"""What the optional analyses share: which are on, and how far each has got."""
