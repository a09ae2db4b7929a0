from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import JSON, Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from service.base.columns import Table, owned_by
from service.records.markets import AlertKind

Direction = Literal["up", "down"]
Counted = Literal["complaints", "praise", "copies", "mentions"]
Status = Literal["open", "recovered", "settled", "withdrawn"]


class Alert(Table):
    """All but its id and what was told of it follows from the reviews. Slices are known by their first days."""

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "market_id", "slice", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    brand_id: Mapped[int] = owned_by("brands", index=True)
    kind: Mapped[AlertKind] = mapped_column(Text, default="score")
    direction: Mapped[Direction] = mapped_column(Text)
    status: Mapped[Status] = mapped_column(Text)
    baseline_from: Mapped[date]
    baseline_to: Mapped[date]
    since: Mapped[date]
    slice: Mapped[date]
    last_day: Mapped[date]  # of the slice that ended it, or else of the latest
    change: Mapped[float]
    latest_change: Mapped[float]
    level_before: Mapped[float]
    reviews: Mapped[int]
    from_text: Mapped[bool]
    market_change: Mapped[float | None]
    market_wide: Mapped[bool]
    counted: Mapped[Counted | None] = mapped_column(Text)  # by a surge or a topic alert
    count: Mapped[int | None]
    usual: Mapped[float | None]
    topic_id: Mapped[int | None]
    problem_id: Mapped[int | None]  # where one problem was counted. `topic_id` is then its parent.
    day: Mapped[date | None]  # on which a surge became clear. Its `since` and its baseline are days too.
    until: Mapped[date | None]  # the last day that was counted
    basis: Mapped[int | None]  # a digest of what the drivers were worked out from
    drivers: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=[])  # they only point to their quotes
    problems: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=[])  # so that those go with a review
    concentration: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # in one attribute's value
    status_at: Mapped[datetime]
    told: Mapped[Status | None] = mapped_column(Text)  # the last status that webhooks were told of
    is_history: Mapped[bool] = mapped_column(default=False)  # it last opened on a feed's history, and is no news
    held_until: Mapped[datetime | None]  # its status came of cutting the slices anew, which the user may yet take back
