"""When a polarity counts as a verdict."""

VERDICT_FROM = 0.25  # a polarity further from zero is a complaint, or praise
