"""Find where a brand really moved, from sums of review values. Nothing here imports torch."""
