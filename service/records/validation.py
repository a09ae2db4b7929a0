"""What a new review must be like. Nothing here touches the database."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, model_validator

from model.text.languages import ISO_CODES, LANGUAGES
from service.base import limits
from service.base.errors import Invalid, explain
from service.base.fields import Name, Text, Title
from service.records.brands import Names, check_room_for_a_name, plain_key
from service.records.calendar import Calendar
from service.records.scale import Scale
from service.records.stock import is_stock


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


def _language_code(given: object) -> str | None:
    code = re.split("[-_]", given.strip().lower())[0] if isinstance(given, str) else None
    return ISO_CODES.get(code, code) if code and (code in LANGUAGES or code in ISO_CODES) else None


def _without_nulls(given: object) -> object:
    if not isinstance(given, dict):
        return given
    kept = (item for item in given.items() if item[1] is not None)
    return dict(islice(kept, limits.METRICS + 1))  # enough to refuse, without a finding for each of a million


_Metric = Annotated[float, Field(ge=-1e15, le=1e15, allow_inf_nan=False), BeforeValidator(_number)]
_Metrics = Annotated[
    dict[Annotated[str, AfterValidator(_metric_name)], _Metric],
    Field(max_length=limits.METRICS),
    BeforeValidator(_without_nulls),
]


def _attribute_name(name: str) -> str:
    if ":" in name or len(name) > limits.ATTRIBUTE_NAME_CHARACTERS:  # a filter is NAME:VALUE
        raise ValueError(f"a name must be up to {limits.ATTRIBUTE_NAME_CHARACTERS} characters, without a colon")
    return name


def _as_texts(given: object) -> object:
    """A null or blank value is none. A number, true or false is taken as it was written."""
    if not isinstance(given, dict):
        return given
    filled = (
        item for item in given.items() if item[1] is not None and (not isinstance(item[1], str) or item[1].strip())
    )
    if len(kept := dict(islice(filled, limits.ATTRIBUTES + 1))) > limits.ATTRIBUTES:
        raise ValueError(f"a review may have at most {limits.ATTRIBUTES}")
    return {name: str(value).lower() if isinstance(value, int | float) else value for name, value in kept.items()}


AttributeName = Annotated[Name, AfterValidator(_attribute_name)]
_Attributes = Annotated[dict[AttributeName, Name], BeforeValidator(_as_texts)]

_NEEDED = ("brand", "posted_at")


class NewReview(BaseModel):
    """`(brand, source, id)` identifies a review, and posting it again updates the fields that are sent.

    One without an id is always new.
    """

    id: Name | None = None
    brand: Name
    posted_at: Annotated[datetime, BeforeValidator(_iso_time)] = Field(description="Without a zone, in the market's.")
    rating: Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)] | None = None
    title: Title | None = None
    text: Text | None = None
    language: Annotated[str | None, BeforeValidator(_language_code)] = Field(
        default=None, description="An ISO 639-1 code, or a tag such as pt-BR. Anything else leaves it to be detected."
    )
    source: Name | None = None
    product: Title | None = None
    category: Title | None = None
    url: Title | None = None
    metrics: _Metrics | None = Field(default=None, description="Named numbers, for the `outcomes` analysis.")
    attributes: _Attributes | None = Field(
        default=None, description=f"Up to {limits.ATTRIBUTES} named texts, such as `version` and `country`."
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_is_null(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("a review must be an object")
        blank = {name for name, value in given.items() if isinstance(value, str) and not value.strip()}
        return (
            {
                name: None if name in blank else value
                for name, value in given.items()
                if name not in blank or name not in _NEEDED
            }
            if blank
            else given
        )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text and is_stock(self.text):
            self.text = None
        if self.rating is None and not self.title and not self.text:
            raise ValueError("a review needs a rating or a text")
        return self


EARLIEST_YEAR = 1990
_CLOCK_SLACK = timedelta(days=2)  # more than any two time zones differ by


class OffTheScale(Invalid):
    pass


class ReviewChecker:
    """Checks reviews in turn, counting the brands and slices that the accepted ones add."""

    def __init__(
        self,
        calendar: Calendar,
        scale: Scale,
        now: datetime,
        names: Names,
        slices: Iterable[date],
    ) -> None:
        self._calendar, self._scale, self._latest = calendar, scale, now + _CLOCK_SLACK
        self._names, self._new_brands, self._slices = names, set[str](), set(slices)

    def accept(self, given: object) -> NewReview:
        try:
            review = NewReview.model_validate(given)
        except ValidationError as error:
            raise Invalid(explain(error.errors())) from None
        if review.rating is not None and not self._scale.holds(review.rating):
            raise OffTheScale(f"rating: {review.rating:g} is not on the scale {self._scale}", rating=review.rating)
        if review.posted_at.year < EARLIEST_YEAR:
            raise Invalid(f"posted_at: {review.posted_at.date()} is before {EARLIEST_YEAR}")
        if (moment := self._calendar.moment(review.posted_at)) > self._latest:
            raise Invalid(f"posted_at: {review.posted_at.date()} is in the future")

        key, start = plain_key(review.brand), self._calendar.slice_at(moment)
        if not key:
            raise Invalid("brand: is blank")
        if is_new := key not in self._new_brands and not self._names.find(review.brand):
            check_room_for_a_name(len(self._names.by_id) + len(self._new_brands))
        if start not in self._slices and len(self._slices) >= limits.SLICES:
            raise Invalid(f"posted_at: the market already has {limits.SLICES:,} slices, which is the limit")
        self._new_brands.update([key] * is_new)
        self._slices.add(start)
        return review
