"""The optional analyses' results."""
