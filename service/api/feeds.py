from fastapi import APIRouter, Request

from service.admin import feeds
from service.api.dependencies import ADMIN, Db, Guard, Now, Paged, ReadAccess
from service.base.paging import Page, cut_page
from service.intake.feeds import preview, store
from service.intake.feeds.listing import describe_feed, describe_feeds
from service.intake.feeds.schemas import FeedChange, FeedOut, FeedPreview, NewFeed
from service.records.markets import get_market, lock_market

router = APIRouter(prefix="/markets/{market}/feeds", tags=["feeds"])


@router.post("", status_code=201, dependencies=ADMIN)
def create_feed(market: str, new: NewFeed, guard: Guard, db: Db, now: Now) -> FeedOut:
    """Add a feed. It is polled at once, and then on its schedule."""
    store.check_address(new.url, new.kind, guard)
    with db.write() as session:
        feed = store.create_feed(session, found := lock_market(session, market), new, now)
        return describe_feed(session, found, feed, now, for_admin=True)


@router.post("/preview", dependencies=ADMIN)
def preview_feed(market: str, new: NewFeed, request: Request, db: Db) -> FeedPreview:
    """Fetch a service's first page, or the whole file, and say what was understood. Nothing is stored."""
    with db.read() as session:
        found = get_market(session, market)
    return preview.preview_feed(db, request.app.state.fetcher, found, new, request.app.state.clock)


@router.get("")
def list_feeds(market: str, access: ReadAccess, paging: Paged, db: Db, now: Now) -> Page[FeedOut]:
    with db.read() as session:
        return cut_page(
            describe_feeds(session, get_market(session, market), now, for_admin=access.may("admin")), paging
        )


@router.get("/{id}")
def show_feed(market: str, id: int, access: ReadAccess, db: Db, now: Now) -> FeedOut:
    """Show a feed, with its last poll, its failure and its gaps."""
    with db.read() as session:
        feed = store.get_feed(session, found := get_market(session, market), id)
        return describe_feed(session, found, feed, now, for_admin=access.may("admin"))


@router.patch("/{id}", dependencies=ADMIN)
def change_feed(market: str, id: int, change: FeedChange, guard: Guard, db: Db, now: Now) -> FeedOut:
    """Change, pause or resume a feed. Unless it is paused, it is then polled at once."""
    if "url" in change.model_fields_set:
        with db.read() as session:
            kind = store.get_feed(session, get_market(session, market), id).kind
        store.check_address(change.url, kind, guard)
    with db.write() as session:
        feed = store.get_feed(session, found := lock_market(session, market), id)
        feeds.change_feed(session, found, feed, change, now)
        return describe_feed(session, found, feed, now, for_admin=True)


@router.post("/{id}/poll", status_code=202, dependencies=ADMIN)
def poll_feed(market: str, id: int, db: Db, now: Now) -> FeedOut:
    """Poll now, or as soon as the service allows."""
    with db.write() as session:
        store.poll_now(session, feed := store.get_feed(session, found := lock_market(session, market), id), now)
        return describe_feed(session, found, feed, now, for_admin=True)


@router.delete("/{id}/reviews", status_code=204, dependencies=ADMIN)
def undo_feed(market: str, id: int, request: Request, db: Db) -> None:
    """Pause a feed, remove what it added and restore what it changed. Once resumed, it fetches everything again."""
    feeds.undo_feed(db, market, id, request.app.state.clock)


@router.delete("/{id}", status_code=204, dependencies=ADMIN)
def delete_feed(market: str, id: int, db: Db, now: Now) -> None:
    """Remove a feed. Its reviews stay."""
    with db.write() as session:
        found = lock_market(session, market)
        feeds.remove_feed(session, found, store.get_feed(session, found, id), now)
