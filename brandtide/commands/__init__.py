"""A module per command, each imported only when it is run."""
