"""Fitted models, and what each has read."""
