"""Make one attempt at one webhook's oldest due delivery. Delivery is at least once."""

import logging
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from service.base.guarded_http import paused_until
from service.outbound.webhooks.bodies import write_body
from service.outbound.webhooks.health import forget_failures, note_failure
from service.outbound.webhooks.outbox import next_delivery
from service.outbound.webhooks.readiness import holds_digest
from service.outbound.webhooks.responses import Failure, failure_of
from service.outbound.webhooks.retries import retry_at, throttled_until
from service.outbound.webhooks.schemas import Attempt
from service.outbound.webhooks.signing import signed_headers
from service.outbound.webhooks.tables import Delivery, Webhook
from worker.http_sender import SECONDS_ALLOWED, Outgoing, Reply
from worker.jobs import Job, Step

LEASE = timedelta(seconds=SECONDS_ALLOWED + 10)
_ATTEMPTS_KEPT = 50
_LOOK_AGAIN = timedelta(seconds=5)
_NOT_WRITTEN = "brandtide could not write this message, and its log says why."

log = logging.getLogger(__name__)


def _run(job: Job) -> None:
    """No transaction stays open while the receiver takes its time."""
    with job.db.read() as session:
        webhook = session.get(Webhook, job.work.subject)
        if webhook is None or (delivery := next_delivery(session, webhook, job.now)) is None:
            return
        if delivery.next_attempt_at and delivery.next_attempt_at > job.now:
            job.due_at = delivery.next_attempt_at
            return
        is_held = delivery.is_digest and holds_digest(session, job.market, delivery.created_at, job.now)
        body = None if is_held else _written(job, session, webhook, delivery)
    if body is None:
        _put_off(job, delivery.id, has_failed=not is_held)
        return
    outgoing = Outgoing(webhook.url, signed_headers(webhook, delivery.message_id, body, job.now), body)
    reply = (job.worker.mailer if webhook.format == "email" else job.worker.http_sender).send(outgoing)
    failure = failure_of(webhook.format, reply.status_code, reply.detail or "")
    now = job.clock()
    with job.db.write() as session:
        if webhook := session.get(Webhook, webhook.id, with_for_update=True):
            was_last_try = _record(session, delivery.id, reply, failure, now)
            if webhook.url == outgoing.url and not webhook.disabled_because:  # else the user has overtaken this answer
                if failure:
                    note_failure(session, webhook, failure, now, was_last_try=was_last_try)
                    throttle = throttled_until(webhook.failures, now) if failure.action == "slow_down" else None
                    job.not_before = paused_until(reply.retry_after, now) or throttle
                else:
                    forget_failures(webhook)
            _come_back(job, session, webhook)


def _written(job: Job, session: Session, webhook: Webhook, delivery: Delivery) -> bytes | None:
    """A fault in one message must not fail the step, which would hold back all the webhook's others."""
    try:
        return write_body(session, webhook, delivery, job.now, job.worker.dashboard_url)
    except Exception:
        log.exception("The message %s could not be written.", delivery.message_id)
        return None


def _put_off(job: Job, delivery_id: int, *, has_failed: bool) -> None:
    """Let the webhook's other deliveries pass. The receiver is not at fault, so the webhook has no failure."""
    with job.db.write() as session:
        if webhook := session.get(Webhook, job.work.subject, with_for_update=True):
            if has_failed:
                _record(session, delivery_id, Reply(None, _NOT_WRITTEN), Failure("retry", _NOT_WRITTEN), job.now)
            elif (delivery := session.get(Delivery, delivery_id)) and delivery.status == "pending":
                delivery.next_attempt_at = job.now + _LOOK_AGAIN
            _come_back(job, session, webhook)


def _come_back(job: Job, session: Session, webhook: Webhook) -> None:
    following = next_delivery(session, webhook, job.now)
    job.due_at = following.next_attempt_at if following else None


def _record(session: Session, delivery_id: int, reply: Reply, failure: Failure | None, now: datetime) -> bool:
    """Return whether the delivery has used up its retries."""
    if (delivery := session.get(Delivery, delivery_id, with_for_update=True)) is None:
        return False
    attempt = Attempt(at=now, status_code=reply.status_code, detail=reply.detail if failure else None)
    delivery.attempts = [*delivery.attempts, attempt.model_dump(mode="json")][-_ATTEMPTS_KEPT:]
    if failure is None or failure.action == "tell":
        delivery.status, delivery.next_attempt_at = "delivered", None
    elif failure.action == "drop_message":
        delivery.status, delivery.next_attempt_at = "failed", None
    elif delivery.status == "pending":
        delivery.failures += 1
        delivery.next_attempt_at = retry_at(delivery.failures, now)
        delivery.status = "pending" if delivery.next_attempt_at else "failed"
        return delivery.status == "failed"
    return False


STEP = Step("deliver", "light", _run, subject="webhook", lease=LEASE)
