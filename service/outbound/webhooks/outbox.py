"""Queue events, and show what became of them. The worker sends them."""

import secrets
from datetime import datetime

from sqlalchemy import case, exists, select, update
from sqlalchemy.orm import Session, aliased

from service.base.errors import Conflict, NotFound
from service.base.paging import Page, Paging, fetch_page
from service.base.work import want
from service.outbound.webhooks.events import news_in
from service.outbound.webhooks.schemas import Attempt, DeliveryOut
from service.outbound.webhooks.tables import Delivery, Event, Webhook
from service.records.alerts import Alert


def queue_for_all(session: Session, alert: Alert, event: Event, now: datetime) -> list[Delivery]:
    """An alert goes to those that ask for its kind. Its ending goes to those that it went to, whatever they ask now."""
    webhooks = select(Webhook).where(Webhook.market_id == alert.market_id, Webhook.disabled_because.is_(None))
    if is_ending := news_in(event) != "open":
        told = select(Delivery.webhook_id).where(Delivery.alert_id == alert.id, Delivery.status != "failed")
        webhooks = webhooks.where(Webhook.id.in_(told))
    return [
        queue(session, webhook, event, alert.id, now)
        for webhook in session.scalars(webhooks.order_by(Webhook.id).with_for_update()).all()
        if is_ending or event.partition(".")[0] in webhook.events
    ]


def queue(session: Session, webhook: Webhook, event: Event, alert_id: str | None, now: datetime) -> Delivery:
    delivery = Delivery(
        message_id=f"msg_{secrets.token_hex(12)}",
        webhook_id=webhook.id,
        alert_id=alert_id,
        event=event,
        created_at=now,
        attempts=[],
    )
    _make_pending(session, webhook, delivery, now)
    session.add(delivery)
    return delivery


def get_delivery(session: Session, webhook: Webhook, message_id: str) -> Delivery:
    delivery = session.scalar(
        select(Delivery).where(Delivery.webhook_id == webhook.id, Delivery.message_id == message_id)
    )
    if delivery is None:
        raise NotFound(f"This webhook has no delivery {message_id[:80]!r}.")
    return delivery


def queue_again(session: Session, webhook: Webhook, message_id: str, now: datetime) -> Delivery:
    _make_pending(session, webhook, delivery := get_delivery(session, webhook, message_id), now)
    return delivery


def next_delivery(session: Session, webhook: Webhook, now: datetime) -> Delivery | None:
    """Return the oldest that is due, or else the one that is due soonest. An ending never overtakes its alert."""
    earlier = aliased(Delivery)
    is_behind = exists().where(
        earlier.alert_id == Delivery.alert_id,
        earlier.webhook_id == Delivery.webhook_id,
        earlier.id < Delivery.id,
        earlier.status == "pending",
    )
    query = select(Delivery).where(Delivery.webhook_id == webhook.id, Delivery.status == "pending", ~is_behind)
    soonest = case((Delivery.next_attempt_at > now, Delivery.next_attempt_at), else_=None).nulls_first()
    return session.scalar(query.order_by(soonest, Delivery.id).limit(1))


def disable(session: Session, webhook: Webhook, reason: str) -> None:
    webhook.disabled_because = reason
    pending = Delivery.webhook_id == webhook.id, Delivery.status == "pending"
    session.execute(update(Delivery).where(*pending).values(status="failed", next_attempt_at=None))


def list_deliveries(session: Session, webhook: Webhook, paging: Paging) -> Page[DeliveryOut]:
    query = select(Delivery).where(Delivery.webhook_id == webhook.id)
    rows, cursor = fetch_page(session, query, [Delivery.id], paging, descending=True)
    return Page(items=[describe_delivery(row.Delivery) for row in rows], next=cursor)


def describe_delivery(delivery: Delivery) -> DeliveryOut:
    return DeliveryOut(
        id=delivery.message_id,
        type=delivery.event,
        alert=delivery.deleted_alert["id"] if delivery.deleted_alert else delivery.alert_id,
        created_at=delivery.created_at,
        status=delivery.status,
        next_attempt_at=delivery.next_attempt_at,
        attempts=[Attempt.model_validate(attempt) for attempt in delivery.attempts],
    )


def _make_pending(session: Session, webhook: Webhook, delivery: Delivery, now: datetime) -> None:
    if webhook.disabled_because:
        raise Conflict('This webhook is disabled. Change it to {"enabled": true} first.')
    delivery.status, delivery.next_attempt_at, delivery.failures = "pending", now, 0
    want(session, "deliver", webhook.market_id, now, webhook.id)
