from typing import Literal

from pydantic import BaseModel, Field

from service.base import limits
from service.results.standing import Place

Part = Literal["standing", "why", "news", "priorities", "requests", "rivals"]


class BriefChoice(BaseModel):
    brand: str | None = Field(default=None, description="By default the one with most reviews.")
    rivals: list[str] = Field(default=[], max_length=limits.BRANDS, description="By default all other brands.")
    slice: str | None = Field(default=None, description="By default the latest that is whole.")
    since: str | None = Field(
        default=None, description="Problems and topics are counted from this slice. By default, for a year."
    )


class Line(BaseModel):
    text: str
    quote: str | None = None
    reviews: dict[str, str | int] | None = Field(default=None, description="Pass these to `/reviews` to list its own.")
    alert: str | None = Field(default=None, description="The id of the one that it tells of.")


class Section(BaseModel):
    part: Part
    title: str
    lines: list[Line]


class BriefOut(BaseModel):
    market: str
    brand: str | None = Field(description="Null in a market without reviews, as is `slice`.")
    rivals: list[str] = Field(description="Those that were chosen.")
    slice: str | None
    title: str
    headline: str
    sections: list[Section]
    place: Place | None = Field(default=None, description="The figures of the headline and of the first section.")
