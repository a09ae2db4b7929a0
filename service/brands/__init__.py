"""Brands and their aliases."""
