"""Whether a destination takes its messages, and what its market says if not."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.outbound.webhooks.outbox import disable
from service.outbound.webhooks.responses import Failure
from service.outbound.webhooks.schemas import FailingWebhook
from service.outbound.webhooks.tables import Webhook
from service.records.markets import Market

_LASTING = timedelta(days=2)  # less than the shortest round of retries


def note_failure(session: Session, webhook: Webhook, failure: Failure, now: datetime, *, was_last_try: bool) -> None:
    """Time alone disables nothing: two failures can be days apart because nothing was sent between them."""
    since = webhook.failing_since or now
    webhook.failing_since, webhook.failure, webhook.failures = since, failure.reason, webhook.failures + 1
    if failure.action == "disable":
        disable(session, webhook, failure.reason)
    elif was_last_try and now - since >= _LASTING:
        disable(session, webhook, f"It has taken no message since {since:%Y-%m-%d}. {failure.reason}")


def forget_failures(webhook: Webhook) -> None:
    webhook.failing_since, webhook.failure, webhook.failures = None, None, 0


def failing_webhooks(session: Session, market: Market) -> list[FailingWebhook]:
    return [
        FailingWebhook(
            id=webhook.id,
            name=webhook.name,
            enabled=webhook.disabled_because is None,
            since=webhook.failing_since,
            detail=webhook.disabled_because or webhook.failure,
        )
        for webhook in session.scalars(select(Webhook).where(Webhook.market_id == market.id).order_by(Webhook.id))
        if webhook.failing_since and webhook.failure
    ]


def failures_in_words(failing: Sequence[FailingWebhook]) -> str:
    def sentence(webhook: FailingWebhook) -> str:
        name = f"“{webhook.name}”" if webhook.name else webhook.id
        return f"Webhook {name} {'is failing' if webhook.enabled else 'was disabled'}: {webhook.detail}"

    return " ".join(map(sentence, failing))
