"""Topics whose words move with polarity."""
