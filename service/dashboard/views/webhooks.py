from typing import Annotated, Any, Literal

from fastapi import Form, Response
from pydantic import BaseModel

from service.api.dependencies import Guard
from service.base import limits
from service.base.errors import Invalid
from service.base.paging import Paging
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Visit
from service.outbound.webhooks import outbox, store
from service.outbound.webhooks.schemas import USUAL_EVENTS, NewWebhook, WebhookChange
from service.outbound.webhooks.tables import EventGroup, Format
from service.records.markets import lock_market

router = page_router("/markets/{market}/webhooks")

_LATEST = Paging(limit=10)


class _Form(BaseModel):
    url: str = ""
    format: Format = "slack"
    name: str = ""
    events: list[EventGroup] = []

    def webhook(self) -> NewWebhook:
        if not self.events:
            raise Invalid("Choose at least one thing to send.")
        return NewWebhook(url=self.url.strip(), format=self.format, name=self.name.strip() or None, events=self.events)


@router.get("")
def show_webhooks(market: str, visit: Admin) -> Response:
    return _page(visit, market)


@router.post("")
def add_webhook(market: str, form: Annotated[_Form, Form()], guard: Guard, visit: Admin) -> Response:
    try:
        new = form.webhook()
        store.check_url(new.url, guard)
        with visit.db.write() as session:
            secret = store.create_webhook(session, lock_market(session, market), new).secret
    except Invalid as error:
        return _page(visit, market, 422, refusal=str(error), form=form)
    # Only a program checks signatures, and its secret is shown this once.
    return _page(visit, market, secret=secret) if new.format == "json" else see_other(market_url(market, "webhooks"))


@router.post("/{id}/{action}")
def act_on_webhook(market: str, id: int, action: Literal["test", "enable", "delete"], visit: Admin) -> Response:
    with visit.db.write() as session:
        webhook = store.lock_webhook(session, lock_market(session, market), id)
        if action == "test":
            outbox.queue(session, webhook, "webhook.test", None, visit.now)
        elif action == "enable":
            store.change_webhook(session, webhook, WebhookChange(enabled=True))
        else:
            store.delete_webhook(session, webhook)
    return see_other(market_url(market, "webhooks"))


def _page(visit: Visit, market: str, status: int = 200, **news: Any) -> Response:
    with viewing(visit, market) as view:
        webhooks = [
            (store.describe_webhook(webhook), outbox.list_deliveries(view.session, webhook, _LATEST).items)
            for webhook in store.webhooks_of(view.session, view.market)
        ]
        usual = {"refusal": None, "secret": None, "form": _Form(events=USUAL_EVENTS)}
        return view.render("webhooks", status, webhooks=webhooks, longest_name=limits.NAME_CHARACTERS, **usual | news)
