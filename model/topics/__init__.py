"""Topics whose wording moves with polarity."""
