"""What users give: markets, brands and reviews, cut into slices."""
