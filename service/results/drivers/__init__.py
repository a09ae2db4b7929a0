"""What a change is due to."""
