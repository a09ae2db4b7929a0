"""Alerts: one for each incident in which a brand really moved."""
