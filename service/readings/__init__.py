"""What the models have read in the reviews."""
