from typing import Literal, Self

from pydantic import BaseModel, Field

from service.readings.quotes import Quote, QuotedReview


class _Figures(BaseModel):
    kind: Literal["topic", "no_topic", "mix"]
    topic: int | None = None
    contribution: float = Field(description="To the change. But for the mix, it is `discussed` plus `liked`.")
    is_clear: bool = Field(default=True, description="The contribution is beyond the noise. If not, it is no cause.")
    discussed: float = Field(default=0, description="From its being discussed more, or less.")
    liked: float = Field(default=0, description="From its being liked more, or less.")
    share_before: float | None = Field(default=None, description="Of what the reviews talk about.")
    share: float | None = None
    words: list[str] = Field(default=[], description="The terms that rose most in those reviews.")


class Driver(_Figures):
    """A driver as an alert stores it."""

    sentences: list[tuple[int, int]] = []  # a review's row, and a sentence in it


class QuoteOut(QuotedReview):
    text: str

    @classmethod
    def of(cls, quote: Quote) -> Self:
        return cls(text=quote.text, **dict(quote.review))


class DriverOut(_Figures):
    name: str
    quotes: list[QuoteOut]


class Comparison(BaseModel):
    brand: str
    slice: str | None = Field(default=None, description="By default the brand's latest.")
    since: str | None = Field(default=None, description="Take the slices from this one to `slice` together.")
    baseline_from: str | None = Field(default=None, description="By default 3 to 12 slices back, to hold 300 reviews.")
    baseline_to: str | None = None


class DriversOut(BaseModel):
    brand: str
    slice: str
    since: str
    baseline_from: str | None = Field(description="Null where the brand has no earlier reviews.")
    baseline_to: str | None
    reviews: int
    baseline_reviews: int
    change: float = Field(description="In the mean review value, on the score's scale. The contributions sum to it.")
    items: list[DriverOut]
    next: None = None


class TermOut(BaseModel):
    word: str = Field(description="Pass it as `term` to list its reviews.")
    reviews: int
    share: float = Field(description="Of the slice's reviews with text.")
    share_before: float
