import re
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from service import limits
from service.fields import Name, Text, Title


def _iso_time(value: object) -> datetime:
    try:
        return value if isinstance(value, datetime) else datetime.fromisoformat(value.strip())  # type: ignore[attr-defined]
    except (AttributeError, ValueError):
        raise ValueError(
            f"{str(value)[:40]!r} is not an ISO 8601 date, such as 2026-04-03 or 2026-04-03T14:30Z"
        ) from None


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _metric_name(name: str) -> str:
    if name == "rating" or not re.fullmatch(r"[ !#-\[\]-~]{1,64}", name):  # SQLite's JSON paths cannot spell others
        raise ValueError("must be up to 64 ASCII characters, without double quotes or backslashes, and not rating")
    return name


def _without_nulls(given: object) -> object:
    return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


_Metric = Annotated[float, Field(ge=-1e15, le=1e15, allow_inf_nan=False), BeforeValidator(_number)]
_Metrics = Annotated[
    dict[Annotated[str, AfterValidator(_metric_name)], _Metric],
    Field(max_length=limits.METRICS),
    BeforeValidator(_without_nulls),
]


class NewReview(BaseModel):
    """`(brand, source, id)` identifies a review, and posting it again updates it. One without an id is always new."""

    id: Name | None = None
    brand: Name
    posted_at: Annotated[datetime, BeforeValidator(_iso_time)] = Field(description="Without a zone, in the market's.")
    rating: Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)] | None = None
    title: Title | None = None
    text: Text | None = None
    source: Name | None = None
    product: Title | None = None
    category: Title | None = None
    url: Title | None = None
    metrics: _Metrics | None = Field(default=None, description="Named numbers, for the `outcomes` analysis.")

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("a review must be an object")
        return {name: value for name, value in given.items() if not (isinstance(value, str) and not value.strip())}

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.rating is None and not self.title and not self.text:
            raise ValueError("a review needs a rating or a text")
        return self


class Rejection(BaseModel):
    index: int
    reason: str


class Receipt(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: list[Rejection] = []
    ignored_fields: list[str] = Field(
        default=[],
        exclude_if=lambda names: not names,
        description="Present when reviews had fields that are not stored.",
    )


class ReviewFilter(BaseModel):
    NO_TOPIC: ClassVar[int] = 0

    brand: str | None = None
    slice: str | None = None
    since: str | None = Field(default=None, description="Take the slices from this one, to `slice` if that is given.")
    topic: int | None = Field(default=None, description="0 for reviews that have none.")
    rated: Literal["low", "high"] | None = Field(
        default=None, description="Against the middle, by rating or else by text."
    )
    source: str | None = None
    product: str | None = None
    tag: str | None = Field(default=None, max_length=200, description="A tag's phrase.")
    q: str | None = Field(default=None, max_length=200, description="Words that must all be in the title or text.")
    term: str | None = Field(
        default=None, max_length=200, description="A rising term or a topic's word, in any inflection."
    )


class ReviewOut(BaseModel):
    id: str
    brand: str
    posted_at: datetime
    slice: str
    rating: float | None
    title: str | None
    text: str | None
    source: str | None
    product: str | None
    category: str | None
    url: str | None
    metrics: dict[str, float] | None
    polarity: float | None = Field(description="From the text alone, -1 to 1. Null if unread or unreadable.")
    topics: list[int] = Field(description="The ids of its main topics, the largest first.")
