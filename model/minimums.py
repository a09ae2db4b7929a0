"""The least that the first model needs. Nothing here imports torch."""

LEAST_RATED_TEXTS = 200
LEAST_ON_EACH_SIDE = 20
LEAST_TO_TEACH = 30  # texts, for the pretrained start
LEAST_TEXTS = 200  # for topics, rated or not


class TooLittleText(Exception):
    """There is not enough to learn from. The message says what is missing."""


def shortfall(rated_texts: int, below_middle: int, above_middle: int) -> str | None:
    """Say what is missing, if anything."""
    if rated_texts >= LEAST_RATED_TEXTS and min(below_middle, above_middle) >= LEAST_ON_EACH_SIDE:
        return None
    return (
        f"Scores from text, and passages' verdicts, need {LEAST_RATED_TEXTS} reviews with both a rating and a text, "
        f"{LEAST_ON_EACH_SIDE} of them below the middle of the scale and {LEAST_ON_EACH_SIDE} above. "
        f"There are {rated_texts}: {below_middle} below and {above_middle} above."
    )
