"""Brand scores from sums of review values. Nothing here imports torch."""
