"""Scores, ranks and shifts over time, from sums over reviews. Nothing here imports torch."""
