"""Brands' scores and ranks."""
