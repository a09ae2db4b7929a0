"""The digest: which Brief a webhook gets, and when."""

from datetime import datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from service.base.errors import Invalid
from service.base.work import want
from service.outbound.webhooks.outbox import queue
from service.outbound.webhooks.schemas import DigestSettings
from service.outbound.webhooks.tables import DIGEST_EVENTS, Delivery, Webhook
from service.records.brands import Names
from service.records.calendar import Calendar
from service.records.markets import Market


def change_digest(session: Session, webhook: Webhook, change: DigestSettings) -> None:
    """Only the fields that were sent change."""
    names, given = Names(session, session.get_one(Market, webhook.market_id)), change.model_fields_set

    def id_of(name: str) -> int:
        if (brand := names.find(name)) is None:
            raise Invalid(f"This market has no brand named {name!r} for the digest to tell of.")
        return brand.main_id

    if "every" in given and change.every != webhook.digest_every:
        webhook.digest_every, webhook.digest_period = change.every, None
    if "brand" in given:
        webhook.digest_brand_id = id_of(change.brand) if change.brand else None
    if "rivals" in given:
        webhook.digest_rival_ids = list(map(id_of, change.rivals))


def digest_settings(webhook: Webhook) -> DigestSettings:
    """Return the brands under the names that they have now, without those that are gone."""
    by_id = {brand.id: brand for brand in webhook.market_brands}

    def name_of(brand_id: int | None) -> str | None:
        return by_id[by_id[brand_id].main_id].name if brand_id in by_id else None

    brand, rivals = name_of(webhook.digest_brand_id), dict.fromkeys(map(name_of, webhook.digest_rival_ids))
    return DigestSettings(
        every=webhook.digest_every, brand=brand, rivals=[rival for rival in rivals if rival and rival != brand]
    )


def reschedule(session: Session, webhook: Webhook) -> None:
    """Call after any change to a webhook. One that starts or starts again gets no digest of a period that is over."""
    if not _gets_digests(webhook):
        webhook.digest_period = None
    elif webhook.digest_period is None:
        want(session, "digest", webhook.market_id, None)


def queue_digest(session: Session, webhook: Webhook, now: datetime) -> Delivery:
    return queue(session, webhook, DIGEST_EVENTS[webhook.digest_every], None, now)


def queue_due_digests(session: Session, market: Market, now: datetime) -> datetime | None:
    """Queue one for each webhook whose period has ended, however long ago. Return when the next period ends."""
    webhooks, ends = select(Webhook).where(Webhook.market_id == market.id).order_by(Webhook.id), []
    for webhook in filter(_gets_digests, session.scalars(webhooks.with_for_update()).all()):
        calendar = Calendar(webhook.digest_every, market.calendar.zone)
        current = calendar.slice_at(now)
        if webhook.digest_period and webhook.digest_period < current:
            _drop_unsent(session, webhook)
            queue_digest(session, webhook, now)
        # A change of time zone can turn the date back, into a period that has had its digest.
        webhook.digest_period = max(current, webhook.digest_period or current)
        ends.append(calendar.ends_at(webhook.digest_period))
    return min(ends, default=None)


def _gets_digests(webhook: Webhook) -> bool:
    return "digest" in webhook.events and not webhook.disabled_because


def _drop_unsent(session: Session, webhook: Webhook) -> None:
    unsent = Delivery.webhook_id == webhook.id, Delivery.status == "pending", Delivery.event.in_(DIGEST_EVENTS.values())
    session.execute(update(Delivery).where(*unsent).values(status="failed", next_attempt_at=None))
