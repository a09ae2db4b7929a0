"""What people say about one product in particular."""
