from fastapi import APIRouter

from service.api.dependencies import ADMIN, Db, Guard, Now, Paged
from service.base.paging import Page, cut_page
from service.outbound.webhooks import digests, outbox, store
from service.outbound.webhooks.schemas import DeliveryOut, NewWebhook, WebhookChange, WebhookOut, WebhookWithSecret
from service.outbound.webhooks.signing import rotate_secret
from service.records.markets import get_market, lock_market

# Reading needs an admin too: a chat's URL is its password, and a receiver's refusal may repeat it.
router = APIRouter(prefix="/markets/{market}/webhooks", tags=["webhooks"], dependencies=ADMIN)


@router.post("", status_code=201)
def create_webhook(market: str, new: NewWebhook, guard: Guard, db: Db) -> WebhookWithSecret:
    store.check_url(new.url, guard)
    with db.write() as session:
        return store.describe_with_secret(store.create_webhook(session, lock_market(session, market), new))


@router.get("")
def list_webhooks(market: str, paging: Paged, db: Db) -> Page[WebhookOut]:
    with db.read() as session:
        return cut_page(
            list(map(store.describe_webhook, store.webhooks_of(session, get_market(session, market)))), paging
        )


@router.patch("/{id}")
def change_webhook(market: str, id: int, change: WebhookChange, guard: Guard, db: Db) -> WebhookOut:
    if "url" in change.model_fields_set:
        store.check_url(change.url, guard)
    with db.write() as session:
        store.change_webhook(session, webhook := store.lock_webhook(session, lock_market(session, market), id), change)
        return store.describe_webhook(webhook)


@router.delete("/{id}", status_code=204)
def delete_webhook(market: str, id: int, db: Db) -> None:
    with db.write() as session:
        store.delete_webhook(session, store.lock_webhook(session, lock_market(session, market), id))


@router.post("/{id}/rotate-secret")
def rotate_webhook_secret(market: str, id: int, db: Db, now: Now) -> WebhookWithSecret:
    """Make a new secret. For 24 hours, messages bear the old one's signature too."""
    with db.write() as session:
        rotate_secret(webhook := store.lock_webhook(session, lock_market(session, market), id), now)
        return store.describe_with_secret(webhook)


@router.post("/{id}/test", status_code=202)
def send_test_event(market: str, id: int, db: Db, now: Now) -> DeliveryOut:
    with db.write() as session:
        webhook = store.lock_webhook(session, lock_market(session, market), id)
        return outbox.describe_delivery(outbox.queue(session, webhook, "webhook.test", None, now))


@router.post("/{id}/digest", status_code=202)
def send_digest(market: str, id: int, db: Db, now: Now) -> DeliveryOut:
    """Send a digest now, besides those that are scheduled."""
    with db.write() as session:
        webhook = store.lock_webhook(session, lock_market(session, market), id)
        return outbox.describe_delivery(digests.queue_digest(session, webhook, now))


@router.get("/{id}/deliveries")
def list_deliveries(market: str, id: int, paging: Paged, db: Db) -> Page[DeliveryOut]:
    """List what was queued for this webhook, newest first, with every attempt."""
    with db.read() as session:
        return outbox.list_deliveries(session, store.get_webhook(session, get_market(session, market), id), paging)


@router.post("/{id}/deliveries/{delivery}/redeliver", status_code=202)
def redeliver(market: str, id: int, delivery: str, db: Db, now: Now) -> DeliveryOut:
    """Send it again now, under the same id, with a fresh round of retries."""
    with db.write() as session:
        webhook = store.lock_webhook(session, lock_market(session, market), id)
        return outbox.describe_delivery(outbox.queue_again(session, webhook, delivery, now))
