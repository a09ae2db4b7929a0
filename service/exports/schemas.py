from typing import Literal

from pydantic import Field

from service.reviews.schemas import ReviewFilter

Subject = Literal["reviews", "scores", "rankings", "topics", "alerts"]
Format = Literal["csv", "json"]


class ExportFilter(ReviewFilter):
    """Each subject heeds the filters that its list has. With none, all of it is exported."""

    first: str | None = Field(default=None, alias="from", description="The first slice, of scores or rankings.")
    last: str | None = Field(default=None, alias="to", description="The last.")
    polarity: float = Field(default=0, ge=-1, le=1, allow_inf_nan=False, description="Of topics' words.")
