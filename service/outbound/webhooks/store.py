from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from service.base import limits
from service.base.addresses import AddressGuard
from service.base.errors import Invalid, NotFound
from service.base.mail import is_mailto, recipients_of
from service.base.work import drop_work, lock_work
from service.outbound.webhooks.digests import change_digest, digest_settings, reschedule
from service.outbound.webhooks.health import forget_failures
from service.outbound.webhooks.outbox import disable
from service.outbound.webhooks.schemas import NewWebhook, WebhookChange, WebhookOut, WebhookWithSecret
from service.outbound.webhooks.signing import new_secret
from service.outbound.webhooks.tables import Webhook
from service.records.markets import Market


def check_url(url: str, guard: AddressGuard) -> None:
    if not is_mailto(url):
        guard.check(url)
    elif guard.allows_mail:
        recipients_of(url)
    else:
        raise Invalid("E-mail needs a mail server. Set BRANDTIDE_SMTP_URL where brandtide runs, and restart it.")


def webhooks_of(session: Session, market: Market) -> Sequence[Webhook]:
    return session.scalars(select(Webhook).where(Webhook.market_id == market.id).order_by(Webhook.id)).all()


def get_webhook(session: Session, market: Market, webhook_id: int) -> Webhook:
    webhook = next((webhook for webhook in webhooks_of(session, market) if webhook.id == webhook_id), None)
    if webhook is None:
        raise NotFound(f"This market has no webhook {webhook_id}.")
    return webhook


def lock_webhook(session: Session, market: Market, webhook_id: int) -> Webhook:
    session.refresh(webhook := get_webhook(session, market, webhook_id), with_for_update=True)
    return webhook


def create_webhook(session: Session, market: Market, new: NewWebhook) -> Webhook:
    if len(webhooks_of(session, market)) >= limits.WEBHOOKS:
        raise Invalid(f"The market already has {limits.WEBHOOKS} webhooks, which is the limit.")
    webhook = Webhook(market_id=market.id, secret=new_secret(), **new.model_dump(exclude={"digest"}))
    _check_format(webhook)
    change_digest(session, webhook, new.digest)
    session.add(webhook)
    session.flush()
    reschedule(session, webhook)
    return webhook


def change_webhook(session: Session, webhook: Webhook, change: WebhookChange) -> None:
    given = change.model_fields_set
    if "url" in given and change.url != webhook.url:
        webhook.url = change.url
        if not webhook.disabled_because:
            _start_afresh(session, webhook)
    for name in given & {"format", "name", "events"}:
        setattr(webhook, name, getattr(change, name))
    _check_format(webhook)
    change_digest(session, webhook, change.digest)
    if "enabled" in given and not change.enabled:
        forget_failures(webhook)  # whoever turns it off needs no more telling
        disable(session, webhook, "A program turned it off.")
    elif "enabled" in given and webhook.disabled_because:
        webhook.disabled_because, webhook.digest_period = None, None
        _start_afresh(session, webhook)
    reschedule(session, webhook)


def _check_format(webhook: Webhook) -> None:
    if is_mailto(webhook.url) != (webhook.format == "email"):
        raise Invalid("must be like mailto:ann@example.com for the format email, and for no other", field="url")


def _start_afresh(session: Session, webhook: Webhook) -> None:
    forget_failures(webhook)
    if (work := lock_work(session, "deliver", webhook.id)) and not work.running:
        work.not_before = None


def delete_webhook(session: Session, webhook: Webhook) -> None:
    drop_work(session, "deliver", [webhook.id])
    session.delete(webhook)


def describe_webhook(webhook: Webhook) -> WebhookOut:
    return WebhookOut(
        id=webhook.id,
        name=webhook.name,
        url=webhook.url,
        format=webhook.format,
        events=webhook.events,
        digest=digest_settings(webhook),
        enabled=webhook.disabled_because is None,
        failing_since=webhook.failing_since,
        detail=webhook.disabled_because or webhook.failure,
    )


def describe_with_secret(webhook: Webhook) -> WebhookWithSecret:
    return WebhookWithSecret(**dict(describe_webhook(webhook)), secret=webhook.secret)
