"""The step that makes one attempt at one webhook's oldest due delivery. Delivery is at least once."""

import time
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from service.base.database import Database
from service.outbound.webhooks.bodies import write_body
from service.outbound.webhooks.outbox import disable
from service.outbound.webhooks.schemas import Attempt
from service.outbound.webhooks.signing import signed_headers
from service.outbound.webhooks.tables import Delivery, Webhook
from worker.courier import SECONDS_ALLOWED, Courier, Parcel, Reply
from worker.due import due_deliveries
from worker.retries import paused_until, retry_at

LEASE = timedelta(seconds=SECONDS_ALLOWED + 10)
_ATTEMPTS_KEPT = 50
_GONE = 410


def deliver(db: Database, webhook_id: int, courier: Courier, now: datetime) -> None:
    """No transaction stays open while the receiver takes its time. If this process dies, its lease runs out."""
    began = time.monotonic()
    with db.write() as session:
        webhook = session.get(Webhook, webhook_id, with_for_update=True)
        delivery = session.scalar(due_deliveries(now).where(Webhook.id == webhook_id).order_by(Delivery.id).limit(1))
        if webhook is None or delivery is None:
            return
        webhook.busy_until = now + LEASE
        body = write_body(session, webhook, delivery, now)
    parcel = Parcel(webhook.url, signed_headers(webhook, delivery.message_id, body, now), body)
    reply = courier.send(parcel)
    with db.write() as session:
        _record(session, webhook_id, delivery.id, parcel, reply, now + timedelta(seconds=time.monotonic() - began))


def _record(session: Session, webhook_id: int, delivery_id: int, parcel: Parcel, reply: Reply, now: datetime) -> None:
    if (webhook := session.get(Webhook, webhook_id, with_for_update=True)) is None:
        return
    webhook.busy_until = None
    if delivery := session.get(Delivery, delivery_id, with_for_update=True):
        attempt = Attempt(at=now, status_code=reply.status_code, detail=reply.detail)
        delivery.attempts = [*delivery.attempts, attempt.model_dump(mode="json")][-_ATTEMPTS_KEPT:]
        if reply.accepted:
            delivery.status, delivery.next_attempt_at = "delivered", None
        elif delivery.status == "pending":
            delivery.failures += 1
            delivery.next_attempt_at = retry_at(delivery.failures, now)
            delivery.status = "pending" if delivery.next_attempt_at else "failed"
    if reply.accepted or webhook.url != parcel.url:  # a former receiver has no say over the present one
        return
    webhook.busy_until = paused_until(reply.retry_after, now)
    if reply.status_code == _GONE:
        disable(session, webhook, "The receiver answered 410 Gone.")
