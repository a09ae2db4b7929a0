"""Add, change and find feeds."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from service.base import limits
from service.base.addresses import AddressGuard, parse_url
from service.base.errors import Conflict, Invalid, NotFound
from service.base.work import want
from service.intake.feeds.fetching import origin
from service.intake.feeds.links import FILE, read_link, title_of
from service.intake.feeds.schemas import OPTIONS, FeedChange, FeedSettings, NewFeed
from service.intake.feeds.service import GivenKey, Service, header_key
from service.intake.feeds.services import SERVICES
from service.intake.imports.options import FileOptions
from service.records.brands import Names, plain_key
from service.records.feeds import Feed, feeds_of
from service.records.markets import Market


def check_address(url: str, kind: str | None, guard: AddressGuard) -> None:
    if (target := read_link(url, kind)).kind == FILE:
        guard.check(target.id)


def refuse_a_shared_key(feeds: Sequence[NewFeed]) -> None:
    """Links that are pasted together share their settings. A key for one of them must not reach another's host."""
    targets = (read_link(new.url, new.kind) for new in feeds if new.key)
    if len({origin(parse_url(each.id)) if each.kind == FILE else each.kind for each in targets}) > 1:
        raise Invalid("is for one site, and these links lead to several. Add them separately", field="key")


def get_feed(session: Session, market: Market, feed_id: int) -> Feed:
    feed = next((feed for feed in feeds_of(session, market) if feed.id == feed_id), None)
    if feed is None:
        raise NotFound(f"This market has no feed {feed_id}.")
    return feed


def draft_feed(market: Market, new: NewFeed) -> tuple[Feed, str | None]:
    """Return a feed that is not stored, and its brand's name."""
    target = read_link(new.url, new.kind)
    feed = Feed(market_id=market.id, kind=target.kind, target=target.id, cursors={}, memo={}, options={}, countries=[])
    if (service := SERVICES.get(target.kind)) and service.usual_country:
        feed.countries = [target.country or service.usual_country]
    _apply(feed, new, set(FeedSettings.model_fields))
    brand = new.brand or target.brand
    if (service or brand) and not plain_key(brand or ""):
        raise Invalid("is needed, since the link holds no name", field="brand")
    return feed, brand


def create_feed(session: Session, market: Market, new: NewFeed, now: datetime) -> Feed:
    (feed, brand), others = draft_feed(market, new), feeds_of(session, market)
    if len(others) >= limits.FEEDS:
        raise Invalid(f"The market already has {limits.FEEDS} feeds, which is the limit.")
    _refuse_a_twin(session, market, feed)
    if brand:
        names = Names(session, market)
        feed.name_id = (names.find(brand) or names.add(brand)).name_id
    session.add(feed)
    session.flush()
    _poll_soon(session, feed, now)
    return feed


def change_settings(session: Session, market: Market, feed: Feed, change: FeedChange, now: datetime) -> None:
    given = change.model_fields_set
    if "url" in given:
        target = read_link(change.url, feed.kind).id
        if feed.kind != FILE and target != feed.target:
            raise Invalid("can change only for a file. Add another feed instead", field="url")
        if feed.kind == FILE and origin(parse_url(target)) != origin(parse_url(feed.target)):
            feed.key = None
        if target != feed.target:
            feed.target, feed.memo = target, feed.memo | {"date_order": None}
        _refuse_a_twin(session, market, feed)
    _apply(feed, change, given)
    if feed.paused:
        feed.poll = feed.polling_since = None
    _poll_soon(session, feed, now)


def poll_now(session: Session, feed: Feed, now: datetime) -> None:
    if feed.paused:
        raise Conflict("This feed is paused. Resume it first.")
    _poll_soon(session, feed, now)


def _poll_soon(session: Session, feed: Feed, now: datetime) -> None:
    feed.next_poll_at = None if feed.paused else now
    if not feed.paused:
        want(session, "poll", feed.market_id, now, feed.id)


def _apply(feed: Feed, settings: FeedSettings, given: set[str]) -> None:
    service, title = SERVICES.get(feed.kind), title_of(feed.kind)
    options: dict[str, Any] = feed.options | settings.model_dump(include=given & OPTIONS)
    feed.options = {name: value for name, value in options.items() if value}
    for name in given & {"every_minutes", "paused"}:
        setattr(feed, name, getattr(settings, name))
    if settings.countries and not (service and service.usual_country):
        raise Invalid(f"must be left out, since a {title} feed has none", field="countries")
    feed.countries = settings.countries or feed.countries
    if service and (of_files := feed.options.keys() & FileOptions.model_fields.keys()):
        raise Invalid(f"is for files, and this is a link to {title}", field=min(of_files))
    for kind, other in SERVICES.items():
        for name in other.settings:
            if kind != feed.kind and getattr(settings, name):
                raise Invalid(f"is for the kind {other.title}, and this feed's kind is {title}", field=name)
    if "key" in given or settings.key_id or settings.issuer_id:
        feed.key = _accept_key(service, settings)


def _accept_key(service: Service | None, settings: FeedSettings) -> str | None:
    given = GivenKey(settings.key or "", settings.key_id, settings.issuer_id)
    if not service:
        return header_key(given) or None
    if not service.login:
        if given.key:
            raise Invalid(f"must be left out, since {service.title} needs none", field="key")
        return None
    if not given.key:
        raise Invalid(f"is missing: {service.title} needs {service.login.needs}", field="key")
    return service.login.accept(given)


def _refuse_a_twin(session: Session, market: Market, feed: Feed) -> None:
    for other in feeds_of(session, market):
        if other is not feed and (other.kind, other.target) == (feed.kind, feed.target):
            advice = " To read more countries, change that one." * bool(feed.countries)
            raise Conflict(f"Feed {other.id} already reads this.{advice}")
