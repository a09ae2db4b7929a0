from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, computed_field

from model.series.concentration import Evidence
from model.text.privacy import masked
from service.base.words import attribute, percent
from service.readings.quotes import Quote, QuotedReview
from service.readings.topics import Noun
from service.records.attributes import Where

These = Literal["complaints", "praise", "mentions", "copies", "lower", "higher"]
OutlierKind = Literal["burst", "surge", "source", "product"]

_THESE = {
    "complaints": "these complaints",
    "praise": "these reviews in praise",
    "mentions": "these reviews",
    "copies": "these copies",
    "lower": "the reviews below the earlier average",
    "higher": "the reviews above the earlier average",
}


class Concentration(BaseModel):
    """One value of an attribute in which a change sits, beyond chance."""

    attribute: str
    value: str
    these: These = Field(description="The reviews that became more. `lower` and `higher`: than the baseline's mean.")
    reviews: int = Field(description="Of those, that have the value.")
    share: float = Field(description="The same as a share.")
    others_share: float | None = Field(description="Of the period's other reviews, that have the value.")
    evidence: Evidence = Field(
        description="Other values fared better on the same days, or it appeared as a surge began."
    )

    def within(self, where: Sequence[str] = ()) -> list[str]:
        """Return that filter, narrowed to this value."""
        return [
            *(pair for pair in where if not pair.startswith(f"{self.attribute}:")),
            f"{self.attribute}:{self.value}",
        ]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        fact = f"{percent(self.share)} of {_THESE[self.these]} are {attribute(self.attribute, self.value)}"
        if self.evidence == "timing":
            return f"{fact}, which first appeared as they began. There are too few others to compare with."
        return f"{fact}, against {percent(self.others_share or 0)} of the other reviews."


class Outlier(BaseModel):
    """The one group of reviews that makes much of a change, or hides it."""

    kind: OutlierKind = Field(description="A `burst` is of praise, and a `surge` of complaints.")
    name: str
    reviews: int
    filter: dict[str, str] = Field(description="Pass these to `/reviews`, with the brand, to list them.")
    rating_change: float = Field(description="The change without them, on the market's own scale.")
    is_clear: bool = Field(description="That change is beyond the noise.")
    about: str | None = Field(description="A problem or topic that a quarter of them complain of.")
    text: str


class _Figures(BaseModel):
    kind: Literal["topic", "no_topic", "problem", "no_problem", "mix"]
    topic: int | None = None
    problem: int | None = None
    contribution: float = Field(description="To the change. But for the mix, it is `discussed` plus `liked`.")
    is_clear: bool = Field(default=True, description="The contribution is beyond the noise. If not, it is no cause.")
    discussed: float = Field(default=0, description="From its being discussed more, or less.")
    liked: float = Field(default=0, description="From its being liked more, or less.")
    share_before: float | None = Field(default=None, description="Of what the reviews talk about.")
    share: float | None = None
    words: list[Annotated[str, AfterValidator(masked)]] = Field(
        default=[], description="The terms that rose most in those reviews."
    )
    concentration: Concentration | None = Field(default=None, description="Of a topic's complaints, or its praise.")

    @property
    def subject(self) -> int | None:
        return self.problem or self.topic

    @property
    def is_the_rest(self) -> bool:
        return self.kind in ("no_topic", "no_problem")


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
    where: Where = []
    by: Noun = Field(default="topic", description="What to split the change by.")


class DriversOut(BaseModel):
    brand: str
    slice: str
    since: str
    baseline_from: str | None = Field(description="Null where the brand has no earlier reviews.")
    baseline_to: str | None
    by: Noun
    reviews: int
    baseline_reviews: int
    change: float = Field(description="In the mean review value, on the score's scale. The contributions sum to it.")
    is_clear: bool = Field(description="Each period has 10 reviews, and the change is beyond the noise.")
    outlier: Outlier | None
    concentration: Concentration | None = Field(description="Of the whole change.")
    items: list[DriverOut]
    next: None = None


class TermOut(BaseModel):
    word: str = Field(description="Pass it as `term` to list its reviews.")
    reviews: int
    share: float = Field(description="Of the slice's reviews with text.")
    share_before: float
