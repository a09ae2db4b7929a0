from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import JSON, Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from service.base.columns import Table, owned_by

Direction = Literal["up", "down"]
Status = Literal["open", "recovered", "settled", "withdrawn"]


class Alert(Table):
    """All but its id and what was told of it follows from the reviews. Slices are known by their first days."""

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "market_id", "slice", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets")
    brand_id: Mapped[int] = owned_by("brands", index=True)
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
    drivers: Mapped[list[dict[str, Any]]] = mapped_column(JSON)  # point to their quotes, so those go with a review
    status_at: Mapped[datetime]
    told: Mapped[Status | None] = mapped_column(Text)  # the last status that webhooks were told of
    held_until: Mapped[datetime | None]  # its status came of cutting the slices anew, which the user may yet take back
