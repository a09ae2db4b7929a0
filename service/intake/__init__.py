"""Ways in for reviews, other than posting them."""
