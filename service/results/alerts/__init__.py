"""Shifts in a brand's reviews."""
