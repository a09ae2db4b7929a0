from typing import Annotated, Any, Literal

from fastapi import Form, Response
from pydantic import BaseModel, ValidationError

from service.admin import feeds as admin
from service.admin.undoing import count_together
from service.api.dependencies import Guard
from service.base import limits
from service.base.errors import Invalid, Refusal
from service.dashboard.errors import reason_of
from service.dashboard.import_form import in_page_words
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.intake.feeds import store
from service.intake.feeds.links import KINDS, Target, read_link, title_of
from service.intake.feeds.listing import describe_feed, describe_feeds, poll_in_words
from service.intake.feeds.preview import preview_feed
from service.intake.feeds.schemas import OPTIONS, FeedChange, FeedPreview, NewFeed
from service.records.markets import get_market, lock_market

router = page_router("/markets/{market}/feeds")

_MOST_PREVIEWS = 10
_EVERY = {15: "15 minutes", 60: "hour", 360: "6 hours", 1440: "day"}


class _Settings(BaseModel):
    url: str = ""
    key: str = ""
    key_id: str = ""
    issuer_id: str = ""
    bucket: str = ""
    countries: str = ""
    every_minutes: int = 60
    source: str = ""
    scale: str = ""
    date_order: str = ""
    date_zone: str = ""
    decimal_mark: str = ""
    encoding: str = ""
    column: str = ""

    def fields(self) -> dict[str, Any]:
        """A blank option is none. A blank address, key or list of countries stays as it is."""
        texts = {name: value.strip() or None for name, value in self if isinstance(value, str)}
        lists = {"countries": self.countries.replace(",", " ").split(), "column": _lines(self.column)}
        given = texts | lists | {"every_minutes": self.every_minutes}
        return {name: value for name, value in given.items() if value or name in OPTIONS}


class _Change(_Settings):
    brand: str = ""


class _Links(_Settings):
    """Each link in `url` has a row on the page, which sends it again as a `link`, beside its `brand`."""

    kind: str = ""
    link: list[str] = []
    brand: list[str] = []

    def brands(self) -> dict[str, str]:
        typed = dict(zip(self.link, self.brand, strict=False))
        return {link: typed.get(link, "").strip() for link in self.url.split()}

    def feeds(self) -> list[NewFeed]:
        if not (brands := self.brands()):
            raise Invalid("Paste a link first.")
        own = ({"url": link, "brand": brand or None} for link, brand in brands.items())
        feeds = [NewFeed.model_validate(self.fields() | each) for each in own]
        store.refuse_a_shared_key(feeds)
        return feeds


@router.get("")
def show_feeds(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        feeds = describe_feeds(view.session, view.market, view.now, for_admin=visit.may("admin"))
        words = {"poll_in_words": poll_in_words, "in_page_words": in_page_words}
        return view.render("feeds", feeds=feeds, kinds={kind: title_of(kind) for kind in KINDS}, every=_EVERY, **words)


@router.post("")
def add_feeds(market: str, form: Annotated[_Links, Form()], guard: Guard, visit: Admin) -> Response:
    for new in (feeds := form.feeds()):
        store.check_address(new.url, new.kind, guard)
    with visit.db.write() as session:
        for new in feeds:
            store.create_feed(session, lock_market(session, market), new, visit.now)
    return see_other(market_url(market, "feeds"))


@router.post("/links")
def show_links(market: str, form: Annotated[_Links, Form()], visit: Admin) -> Response:
    """Answer with a part of the page: a row for each link, with its brand. Nothing is fetched."""
    rows = list[tuple[str, str, Target | str]]()
    for link, brand in list(form.brands().items())[: limits.FEEDS]:
        try:
            rows.append((link, brand, read_link(link, form.kind or None)))
        except Refusal as refusal:
            rows.append((link, brand, reason_of(refusal)))
    return visit.render("feed_links", rows=rows, title_of=title_of)


@router.post("/preview")
def preview_feeds(market: str, form: Annotated[_Links, Form()], visit: Admin) -> Response:
    """Answer with a part of the page. Each link has its reviews there, or the reason why not."""
    with visit.db.read() as session:
        found, state = get_market(session, market), visit.request.app.state
    previews = list[FeedPreview | str]()
    try:
        for new in form.feeds()[:_MOST_PREVIEWS]:
            try:
                previews.append(preview_feed(visit.db, state.fetcher, found, new, state.clock))
            except Refusal as refusal:
                previews.append(reason_of(refusal))
    except (ValidationError, Refusal) as error:
        previews.append(reason_of(error))
    return visit.render("feed_previews", previews=previews, in_page_words=in_page_words)


@router.post("/{id}")
def change_feed(market: str, id: int, form: Annotated[_Change, Form()], guard: Guard, visit: Admin) -> Response:
    change = FeedChange.model_validate(form.fields() | {"brand": form.brand.strip() or None})
    if form.url.strip():
        store.check_address(change.url, "url", guard)
    with visit.db.write() as session:
        found = lock_market(session, market)
        admin.change_feed(session, found, store.get_feed(session, found, id), change, visit.now)
    return see_other(market_url(market, "feeds"))


@router.get("/undo")
def ask_to_undo(market: str, visit: Admin, id: int | None = None) -> Response:
    if id is None:
        return show_feeds(market, visit)
    with viewing(visit, market) as view:
        feed = store.get_feed(view.session, view.market, id)
        counts = count_together(view.session, [each.id for each in admin.imports_of(view.session, feed)])
        described = describe_feed(view.session, view.market, feed, view.now, for_admin=False)
        return view.render("feed_undoing", feed=described, counts=counts)


@router.post("/{id}/undo")
def undo_feed(market: str, id: int, visit: Admin) -> Response:
    admin.undo_feed(visit.db, market, id, visit.request.app.state.clock)
    return see_other(market_url(market, "feeds"))


@router.post("/{id}/{action}")
def act_on_feed(market: str, id: int, action: Literal["poll", "pause", "resume", "remove"], visit: Admin) -> Response:
    with visit.db.write() as session:
        feed = store.get_feed(session, found := lock_market(session, market), id)
        if action == "poll":
            store.poll_now(session, feed, visit.now)
        elif action == "remove":
            admin.remove_feed(session, found, feed, visit.now)
        else:
            admin.change_feed(session, found, feed, FeedChange(paused=action == "pause"), visit.now)
    return see_other(market_url(market, "feeds"))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
