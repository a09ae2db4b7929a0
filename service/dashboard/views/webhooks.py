from collections.abc import Collection
from itertools import count
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from fastapi import Form, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from service.api.dependencies import Guard
from service.base import limits
from service.base.errors import Conflict, Invalid
from service.base.mail import is_address, is_mailto
from service.base.paging import Paging
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Visit
from service.outbound.webhooks import digests, outbox, store
from service.outbound.webhooks.schemas import DeliveryOut, DigestSettings, NewWebhook, WebhookChange
from service.outbound.webhooks.tables import EventGroup, Every, Format, Webhook
from service.records.markets import Market, get_market, lock_market

router = page_router("/markets/{market}/webhooks")

_LATEST, _SEARCHED_FOR_FAILED = 10, Paging(limit=100)
_FORMATS: dict[Format, str] = {"slack": "Slack", "teams": "Teams", "email": "E-mail", "json": "A program (JSON)"}


class _Settings(BaseModel):
    name: str = ""
    url: str = ""
    events: list[EventGroup] = []
    every: Every = "week"
    brand: str = ""
    rival: list[str] = []

    def fields(self) -> dict[str, Any]:
        if not self.events:
            raise Invalid("Choose at least one thing to send.")
        digest = DigestSettings(every=self.every, brand=self.brand or None, rivals=self.rival)
        return {"events": self.events, "digest": digest} | ({"name": self.name} if self.name.strip() else {})

    def address(self, format: Format) -> str:
        url = self.url.strip()
        if format == "email":
            return _mailto(unquote(url.partition(":")[2]) if is_mailto(url) else url)
        if is_mailto(url) or is_address(url):
            raise Invalid("That is an e-mail address. Add it as a destination with “E-mail” under “Send to”.")
        return url


class _Destination(_Settings):
    format: Format = "slack"


@router.get("")
def show_webhooks(market: str, guard: Guard, visit: Admin) -> Response:
    return _page(visit, market, can_mail=guard.allows_mail)


@router.post("")
def add_webhook(market: str, form: Annotated[_Destination, Form()], guard: Guard, visit: Admin) -> Response:
    new = NewWebhook(url=form.address(form.format), format=form.format, **form.fields())
    store.check_url(new.url, guard)
    with visit.db.write() as session:
        secret = _add_once(session, lock_market(session, market), new).secret
    if new.format == "json":  # only a program checks signatures, and its secret is shown this once
        return _page(visit, market, can_mail=guard.allows_mail, secret=secret)
    return see_other(market_url(market, "webhooks"))


@router.post("/{id}")
def change_webhook(market: str, id: int, form: Annotated[_Settings, Form()], guard: Guard, visit: Admin) -> Response:
    """A chat's address is its password, so the form does not hold it, and an empty one leaves it as it is."""
    fields = form.fields()
    if form.url.strip():
        with visit.db.read() as session:
            fields["url"] = form.address(store.get_webhook(session, get_market(session, market), id).format)
        store.check_url(fields["url"], guard)
    with visit.db.write() as session:
        webhook = store.lock_webhook(session, locked := lock_market(session, market), id)
        former_url = webhook.url
        store.change_webhook(session, webhook, WebhookChange(**fields))
        if webhook.url != former_url:
            _refuse_twin(session, locked, webhook)
    return see_other(market_url(market, "webhooks"))


@router.post("/{id}/deliveries/{delivery}/redeliver")
def send_again(market: str, id: int, delivery: str, visit: Admin) -> Response:
    with visit.db.write() as session:
        webhook = store.lock_webhook(session, lock_market(session, market), id)
        if outbox.get_delivery(session, webhook, delivery).status == "failed":  # not on a second click
            outbox.queue_again(session, webhook, delivery, visit.now)
    return see_other(market_url(market, "webhooks"))


@router.post("/{id}/{action}")
def act_on_webhook(
    market: str, id: int, action: Literal["test", "digest", "enable", "delete"], visit: Admin
) -> Response:
    with visit.db.write() as session:
        webhook = store.lock_webhook(session, lock_market(session, market), id)
        if action == "test":
            outbox.queue(session, webhook, "webhook.test", None, visit.now)
        elif action == "digest":
            digests.queue_digest(session, webhook, visit.now)
        elif action == "enable":
            store.change_webhook(session, webhook, WebhookChange(enabled=True))
        else:
            store.delete_webhook(session, webhook)
    return see_other(market_url(market, "webhooks"))


def _mailto(typed: str) -> str:
    addresses = typed.replace(";", " ").replace(",", " ").split()
    if not addresses or not all(map(is_address, addresses)):
        raise Invalid("“Address” must hold e-mail addresses, as in ann@example.com, bo@example.com.")
    return "mailto:" + ",".join(quote(address, safe="@+") for address in addresses)


def _add_once(session: Session, market: Market, new: NewWebhook) -> Webhook:
    taken = {each.name for each in store.webhooks_of(session, market)}
    new.name = new.name or _unused_name(_FORMATS[new.format], taken)
    _refuse_twin(session, market, webhook := store.create_webhook(session, market, new))
    return webhook


def _refuse_twin(session: Session, market: Market, webhook: Webhook) -> None:
    """Even a form that does arrive twice must not have every message sent twice."""
    others = [store.describe_webhook(each) for each in store.webhooks_of(session, market) if each is not webhook]
    same = {"url", "format", "events"} | ({"digest"} if "digest" in webhook.events else set())
    own = store.describe_webhook(webhook).model_dump(include=same)
    if twin := next((each for each in others if each.model_dump(include=same) == own), None):
        raise Conflict(f"“{twin.name or f'Webhook {twin.id}'}” already sends the same to this address.")


def _unused_name(name: str, taken: Collection[str | None]) -> str:
    """Every key sees the name of one that fails, so it is not made from the address."""
    return next(each for number in count(1) if (each := f"{name} {number}" if number > 1 else name) not in taken)


def _shown_deliveries(session: Session, webhook: Webhook) -> list[DeliveryOut]:
    deliveries = outbox.list_deliveries(session, webhook, _SEARCHED_FOR_FAILED).items
    return [each for at, each in enumerate(deliveries) if at < _LATEST or each.status != "delivered"]


def _page(visit: Visit, market: str, *, can_mail: bool, secret: str | None = None) -> Response:
    with viewing(visit, market) as view:
        webhooks = [
            (store.describe_webhook(webhook), _shown_deliveries(view.session, webhook))
            for webhook in store.webhooks_of(view.session, view.market)
        ]
        return view.render(
            "webhooks",
            webhooks=webhooks,
            formats=_FORMATS,
            usual=NewWebhook(url=""),
            longest_name=limits.NAME_CHARACTERS,
            can_mail=can_mail,
            secret=secret,
        )
