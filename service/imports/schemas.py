from dataclasses import dataclass, field
from datetime import date

from pydantic import BaseModel, Field

from service.markets.scale import Scale
from service.reviews.schemas import NewReview


@dataclass(frozen=True)
class ImportOptions:
    scale: Scale | None = None  # the files' own; by default the market's
    columns: dict[str, list[str]] = field(default_factory=dict)  # field → headers
    constants: dict[str, str] = field(default_factory=dict)  # field → the value for every row
    encoding: str = "utf-8"


class RejectedRow(BaseModel):
    file: str
    row: int
    reason: str


class ImportReport(BaseModel):
    read: int = 0
    accepted: int = 0
    rejected: list[RejectedRow] = []
    columns: dict[str, str] = {}  # field → header
    ignored_columns: list[str] = []
    first_date: date | None = None
    last_date: date | None = None
    mean_rating: float | None = None  # on the files' scale
    preview: list[NewReview] = []
    created: int | None = Field(default=None, exclude_if=lambda count: count is None)
    updated: int | None = Field(default=None, exclude_if=lambda count: count is None)
    unchanged: int | None = Field(default=None, exclude_if=lambda count: count is None)
