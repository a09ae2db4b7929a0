"""Make one attempt at one webhook's oldest due delivery. Delivery is at least once."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from service.outbound.webhooks.bodies import write_body
from service.outbound.webhooks.outbox import disable, next_delivery
from service.outbound.webhooks.retries import paused_until, retry_at
from service.outbound.webhooks.schemas import Attempt
from service.outbound.webhooks.signing import signed_headers
from service.outbound.webhooks.tables import Delivery, Webhook
from worker.courier import SECONDS_ALLOWED, Parcel, Reply
from worker.jobs import Job, Step

LEASE = timedelta(seconds=SECONDS_ALLOWED + 10)
_ATTEMPTS_KEPT = 50
_GONE = 410


def _run(job: Job) -> None:
    """No transaction stays open while the receiver takes its time."""
    with job.db.read() as session:
        webhook = session.get(Webhook, job.work.subject)
        if webhook is None or (delivery := next_delivery(session, webhook, job.now)) is None:
            return
        if delivery.next_attempt_at and delivery.next_attempt_at > job.now:
            job.due_at = delivery.next_attempt_at
            return
        body = write_body(session, webhook, delivery, job.now)
    parcel = Parcel(webhook.url, signed_headers(webhook, delivery.message_id, body, job.now), body)
    reply = job.worker.courier.send(parcel)
    now = job.now + timedelta(seconds=job.seconds)
    with job.db.write() as session:
        if webhook := session.get(Webhook, webhook.id, with_for_update=True):
            _record(session, delivery.id, reply, now)
            if not reply.accepted and webhook.url == parcel.url:  # a former receiver has no say over the present one
                job.not_before = paused_until(reply.retry_after, now)
                if reply.status_code == _GONE:
                    disable(session, webhook, "The receiver answered 410 Gone.")
            following = next_delivery(session, webhook, job.now)
            job.due_at = following.next_attempt_at if following else None


def _record(session: Session, delivery_id: int, reply: Reply, now: datetime) -> None:
    if delivery := session.get(Delivery, delivery_id, with_for_update=True):
        attempt = Attempt(at=now, status_code=reply.status_code, detail=reply.detail)
        delivery.attempts = [*delivery.attempts, attempt.model_dump(mode="json")][-_ATTEMPTS_KEPT:]
        if reply.accepted:
            delivery.status, delivery.next_attempt_at = "delivered", None
        elif delivery.status == "pending":
            delivery.failures += 1
            delivery.next_attempt_at = retry_at(delivery.failures, now)
            delivery.status = "pending" if delivery.next_attempt_at else "failed"


STEP = Step("deliver", "light", _run, subject="webhook", lease=LEASE)
