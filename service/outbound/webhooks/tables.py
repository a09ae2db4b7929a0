from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import JSON, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.records.brands import Brand

EventGroup = Literal["brand_score", "complaints", "topic", "digest"]  # what an event's type begins with
Format = Literal["json", "slack", "teams", "email"]
Every = Literal["week", "month"]
DeliveryStatus = Literal["pending", "delivered", "failed"]
Event = Literal[
    "brand_score.shifted",
    "brand_score.recovered",
    "brand_score.settled",
    "brand_score.withdrawn",
    "complaints.surged",
    "complaints.copy_flood",
    "complaints.praise_burst",
    "complaints.recovered",
    "complaints.settled",
    "complaints.withdrawn",
    "topic.rose",
    "topic.appeared",
    "topic.recovered",
    "topic.settled",
    "topic.withdrawn",
    "digest.weekly",
    "digest.monthly",
    "webhook.test",
]
DIGEST_EVENTS: dict[Every, Event] = {"week": "digest.weekly", "month": "digest.monthly"}


class Webhook(Table):
    """Whoever changes a webhook's deliveries locks this row first."""

    __tablename__ = "webhooks"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    name: Mapped[str | None]
    url: Mapped[str]
    format: Mapped[Format] = mapped_column(Text)
    events: Mapped[list[EventGroup]] = mapped_column(JSON)
    disabled_because: Mapped[str | None]
    failing_since: Mapped[datetime | None]
    failure: Mapped[str | None]  # the latest, in words that any key may read
    failures: Mapped[int] = mapped_column(default=0)  # attempts in a row
    secret: Mapped[str]
    old_secret: Mapped[str | None]
    old_secret_until: Mapped[datetime | None]

    digest_every: Mapped[Every] = mapped_column(Text, default="week")
    # Ids follow a brand through renaming and merging. A deleted brand's id names nobody, and is never given out again.
    digest_brand_id: Mapped[int | None]
    digest_rival_ids: Mapped[list[int]] = mapped_column(JSON, default=list)
    digest_period: Mapped[date | None]  # the first day of the week or month at whose end the next digest goes
    market_brands: Mapped[list[Brand]] = relationship(
        primaryjoin="Webhook.market_id == foreign(Brand.market_id)", viewonly=True
    )


class Delivery(Table):
    """The outbox. A body is written when it is sent, so no copy of a deleted review waits here."""

    __tablename__ = "deliveries"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    message_id: Mapped[str] = mapped_column(unique=True)
    webhook_id: Mapped[int] = owned_by("webhooks", index=True)
    alert_id: Mapped[str | None] = owned_by("alerts", index=True)
    deleted_alert: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # that this is the end of
    event: Mapped[Event] = mapped_column(Text)
    created_at: Mapped[datetime]
    status: Mapped[DeliveryStatus] = mapped_column(Text)
    next_attempt_at: Mapped[datetime | None]  # null unless pending
    failures: Mapped[int]  # since it was last queued
    attempts: Mapped[list[dict[str, object]]] = mapped_column(JSON)

    @property
    def is_digest(self) -> bool:
        return self.event in DIGEST_EVENTS.values()
