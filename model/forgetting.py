"""How fast the past fades: the step size of the model's random walks."""

HALF_LIFE_DAYS = 365


def kept_share(days: float, past: float, new: float) -> float:
    """Return how much of `past` evidence is kept when `new` evidence arrives `days` later.

    No more is forgotten than is learned, so a quiet year does not leave the model ignorant.
    """
    return float(max(0.5 ** (days / HALF_LIFE_DAYS), 1 - new / max(past, 1)))
