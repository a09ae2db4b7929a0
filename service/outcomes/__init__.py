"""Which themes go with a number that users care about."""
