"""Reviews: the truth from which all else can be rebuilt."""
