from pydantic import BaseModel, Field


def _is_none(value: object) -> bool:
    return value is None


class NeighbourOut(BaseModel):
    product: str | None = Field(default=None, exclude_if=_is_none)
    brand: str | None = Field(default=None, exclude_if=_is_none)
    distance: float = Field(description="Euclidean, between the two's mean topic proportions.")
    themes: list[list[str]] = Field(description="The words of up to three that both are talked about for.")
    score_gap: float | None = Field(
        description="Its reviews' mean value minus ours, over all time, on the score's scale."
    )
    reviews: int = Field(description="Its own, with text.")
