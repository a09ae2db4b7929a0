from typing import Literal, Self

from pydantic import Field, model_validator

from service.base import limits
from service.readings.topics import Noun, ProblemKind
from service.records.markets import AlertKind
from service.results.filters import ReviewFilter

Subject = Literal[
    "reviews",
    "scores",
    "rankings",
    "topics",
    "alerts",
    "heat-map",
    "priorities",
    "problems",
    "drivers",
    "tags",
    "outcomes",
    "neighbours",
]
Format = Literal["csv", "json"]


class ExportFilter(ReviewFilter):
    """Each subject heeds the filters that its list has. With none, all of it is exported."""

    first: str | None = Field(default=None, alias="from", description="The first slice, of scores or rankings.")
    last: str | None = Field(default=None, alias="to", description="The last.")
    rival: list[str] = Field(
        default=[],
        max_length=limits.BRANDS,
        description="More brands, for rankings and alerts. Whom the heat map, priorities and problems compare with.",
    )
    rivals: list[str] = Field(default=[], max_length=limits.BRANDS, description="The same, as the lists name it.")
    kind: AlertKind | ProblemKind | None = Field(default=None, description="Of alerts, or of problems.")
    by: Noun = Field(default="topic", description="Of drivers.")
    baseline_from: str | None = Field(default=None, description="Of drivers.")
    baseline_to: str | None = None
    only: list[str] = Field(default=[], max_length=limits.BRANDS, description="The brands to list in the heat map.")
    polarity: float = Field(default=0, ge=-1, le=1, allow_inf_nan=False, description="Of topics' words.")

    @model_validator(mode="after")
    def _with_all_rivals(self) -> Self:
        self.rival = self.rivals = [*self.rival, *self.rivals]
        return self
