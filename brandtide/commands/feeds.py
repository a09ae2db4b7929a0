import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from datetime import datetime, timedelta
from getpass import getpass
from typing import Any

from brandtide.catching_up import catch_up
from brandtide.ranking_view import show_ranking, tell_state
from brandtide.runtime import from_options, now, open_database
from brandtide.terminal import figure, progress_bar, show, show_json, show_table, tell
from service.admin.feeds import change_feed, remove_feed, undo_feed
from service.admin.markets import NewMarket, create_market
from service.base.errors import Invalid, Refusal
from service.base.paging import Page
from service.base.settings import Settings
from service.intake.feeds import store
from service.intake.feeds.links import read_link
from service.intake.feeds.listing import describe_feeds, poll_in_words
from service.intake.feeds.polls import resting_until
from service.intake.feeds.preview import preview_feed
from service.intake.feeds.schemas import OPTIONS, FeedChange, FeedOut, FeedPreview, FeedSettings, NewFeed
from service.records.brands import plain_key
from service.records.feeds import Feed, feeds_of
from service.records.markets import find_market, get_market, lock_market
from worker.jobs import Worker
from worker.steps import STEPS, ready_work

_LOOK_AGAIN_SECONDS = 0.1
_LONGEST_REST = timedelta(seconds=30)  # that is waited for


def run(arguments: Namespace, settings: Settings) -> None:
    given, asked_at = _given_settings(arguments), now()
    with open_database(settings) as db:
        worker, new = Worker.of(db, settings), _new_feeds(arguments, given)
        store.refuse_a_shared_key(new)
        if arguments.preview:
            _preview(worker, arguments, new)
            return
        if arguments.undo:
            undo_feed(db, arguments.market, arguments.undo, now)
            tell(f"Feed {arguments.undo} is undone and paused. --resume fetches its reviews again.")
        if polled := _add(worker, arguments.market, new) if new else _change(worker, arguments, given):
            _poll(worker, settings, arguments.market, polled, asked_at)
        if polled or arguments.undo or (arguments.change and arguments.brand):
            catch_up(db, settings, arguments.market)
        with db.read() as session:
            feeds = describe_feeds(session, market := get_market(session, arguments.market), now(), for_admin=True)
            if arguments.json:
                show_json(Page(items=feeds, next=None))
            else:
                _show_feeds(arguments.market, feeds)
            if new and not arguments.json and any(feed.succeeded_at for feed in feeds):
                show_ranking(session, market)
                tell_state(session, market)
    if failed := [str(feed.id) for feed in feeds if feed.id in polled and feed.detail]:
        raise Refusal(f"The poll of feed {', '.join(failed)} failed. `brandtide serve` will try again.")
    if new:
        tell("`brandtide serve` keeps polling them.")


def _given_settings(arguments: Namespace) -> dict[str, Any]:
    given = {name: value for name in FeedSettings.model_fields if (value := getattr(arguments, name, None))}
    if arguments.key_file:
        given["key"] = arguments.key_file.read_text("utf-8-sig", errors="replace")
    is_new = arguments.add or arguments.preview
    if not is_new and (arguments.kind or ((given or arguments.brand) and not arguments.change)):
        raise Invalid("A feed's settings go with --add or --preview, and all but --kind with --change.")
    if arguments.url and not arguments.change:
        raise Invalid("--url goes with --change.")
    if given.get("key") == "-":
        given["key"] = getpass("Key: ") if sys.stdin.isatty() else sys.stdin.read()
    return given


def _new_feeds(arguments: Namespace, given: dict[str, Any]) -> list[NewFeed]:
    """One brand serves several links only where none of them names another."""
    links, brands = arguments.add or arguments.preview or [], arguments.brand or [""]
    if links and len(brands) != len(links):
        named = {plain_key(read_link(link, arguments.kind).brand or brands[0]) for link in links}
        if len(brands) > 1 or (brands[0] and named != {plain_key(brands[0])}):
            raise Invalid("Give --brand once for each link, in their order. --brand '' keeps the name in a link.")
        brands *= len(links)
    pairs = zip(links, brands, strict=False)
    return [from_options(NewFeed, url=link, kind=arguments.kind, brand=brand or None, **given) for link, brand in pairs]


def _add(worker: Worker, name: str, new: Sequence[NewFeed]) -> list[int]:
    """One bad link adds none."""
    for each in new:
        store.check_address(each.url, each.kind, worker.fetcher.guard)
    with worker.db.write() as session:
        if not find_market(session, name):
            create_market(session, from_options(NewMarket, name=name), now())
        return [store.create_feed(session, lock_market(session, name), each, now()).id for each in new]


def _change(worker: Worker, arguments: Namespace, given: dict[str, Any]) -> list[int]:
    """Return the feeds that are to be polled."""
    changed = arguments.change or arguments.pause or arguments.resume
    if not (changed or arguments.remove or arguments.poll is not None):
        return []
    if arguments.url:
        store.check_address(arguments.url, "url", worker.fetcher.guard)
    with worker.db.write() as session:
        market = lock_market(session, arguments.market)
        if arguments.remove:
            remove_feed(session, market, store.get_feed(session, market, arguments.remove), now())
            return []
        if changed:
            paused = None if arguments.change else bool(arguments.pause)
            change = from_options(FeedChange, url=arguments.url, paused=paused, **given)
            for name in (name for name in OPTIONS if getattr(arguments, name) == ""):  # as in --bucket ''
                setattr(change, name, None)
            if arguments.brand:
                change.brand = from_options(FeedChange, brand=arguments.brand[-1] or None).brand
            change_feed(session, market, feed := store.get_feed(session, market, changed), change, now())
            return [] if feed.paused else [feed.id]
        chosen = [store.get_feed(session, market, each) for each in arguments.poll]
        for feed in (chosen := chosen or [feed for feed in feeds_of(session, market) if not feed.paused]):
            store.poll_now(session, feed, now())
        return [feed.id for feed in chosen]


def _poll(worker: Worker, settings: Settings, name: str, ids: Sequence[int], asked_at: datetime) -> None:
    """Take the feeds' turns until each has ended a poll. A server's worker may take some of them."""
    left = set(ids)
    with progress_bar("Fetching reviews", total=len(ids)) as (bar, task):
        while left:
            with worker.db.read() as session:
                ready = [work.subject for work in ready_work(session, ["light"], now()) if work.step == "poll"]
            for feed_id in left.intersection(ready):
                worker.run(STEPS["poll"], feed_id, now())
            time.sleep(_LOOK_AGAIN_SECONDS)
            with worker.db.read() as session:
                feeds = [feed for feed in feeds_of(session, get_market(session, name)) if feed.id in left]
                feeds = [feed for feed in feeds if not feed.paused and not _has_polled(feed, asked_at)]
                rests = {feed.id: resting_until(session, feed, now() + _LONGEST_REST) for feed in feeds}
            for feed_id, until in rests.items():
                if until:
                    tell(f"Feed {feed_id} waits until {until:%F %R} UTC, since its service has asked for a rest.")
            left = {feed_id for feed_id, until in rests.items() if not until}
            bar.update(task, completed=len(ids) - len(left))
            if left and not any(feed.poll for feed in feeds):  # they wait for the market to have read its history
                catch_up(worker.db, settings, name)


def _has_polled(feed: Feed, since: datetime) -> bool:
    """A poll that was cut off earlier, and has only been finished now, has not seen what came since."""
    return feed.last_poll is not None and datetime.fromisoformat(feed.last_poll["began_at"]) >= since


def _preview(worker: Worker, arguments: Namespace, new: Sequence[NewFeed]) -> None:
    with worker.db.read() as session:
        market = find_market(session, arguments.market) or from_options(NewMarket, name=arguments.market).as_row()
    previews = [preview_feed(worker.db, worker.fetcher, market, each, now) for each in new]
    if arguments.json:
        show_json(Page(items=previews, next=None))
        return
    for preview in previews:
        _show_preview(preview)
    show("This was a preview: nothing was stored.")


def _show_preview(preview: FeedPreview) -> None:
    rows = [
        [
            f"{review.posted_at:%F}",
            review.brand,
            figure(review.rating, "g"),
            ", ".join((review.attributes or {}).values()),
            " ".join(f"{review.title or ''} {review.text or ''}".split())[:200],
        ]
        for review in preview.reviews
    ]
    show_table(f"{preview.name}: {preview.summary}", ["Date", "Brand", "Rating>", "Attributes", "Text"], rows)
    for line in (*(f"{field} from {header}" for field, header in preview.columns.items()), *preview.notes):
        show(f"  {line}")


def _show_feeds(market: str, feeds: Sequence[FeedOut]) -> None:
    rows = [
        [
            str(feed.id),
            feed.brand or "",
            " ".join([feed.name, *feed.countries]),
            feed.state.replace("_", " "),
            f"{feed.last_poll.ended_at:%F %R}: {poll_in_words(feed.last_poll)}" if feed.last_poll else "",
        ]
        for feed in feeds
    ]
    show_table(f"Feeds of {market}", ["Id>", "Brand", "Reads", "State", "Last poll (UTC)"], rows)
    for feed in feeds:
        if feed.detail:
            show(f"Feed {feed.id}: {feed.detail}")
        for gap in feed.gaps:
            show(f"Feed {feed.id} lacks the reviews on {gap.source} from {gap.since:%F %R} to {gap.until:%F %R} UTC.")
