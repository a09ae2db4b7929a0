"""Text to counts. Nothing here imports torch."""
