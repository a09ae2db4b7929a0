"""Try a feed out. Nothing is stored."""

from contextlib import suppress
from dataclasses import replace

from service.base.database import Database
from service.base.errors import Invalid
from service.intake.feeds.fetching import FeedError, Fetcher
from service.intake.feeds.files import download
from service.intake.feeds.links import FILE
from service.intake.feeds.listing import name_of
from service.intake.feeds.pages import Clock, call_for
from service.intake.feeds.play_reports import list_reports
from service.intake.feeds.polls import resting_until
from service.intake.feeds.schemas import FeedPreview, NewFeed
from service.intake.feeds.service import Call, Reviews
from service.intake.feeds.store import draft_feed
from service.intake.imports.importing import import_files
from service.intake.imports.options import ImportOptions
from service.records.brands import Names
from service.records.feeds import Feed
from service.records.markets import Market
from service.records.validation import ReviewChecker

_SHOWN = 5


def preview_feed(db: Database, fetcher: Fetcher, market: Market, new: NewFeed, clock: Clock) -> FeedPreview:
    """The market need not be stored."""
    feed, brand = draft_feed(market, new)
    about = {"kind": feed.kind, "brand": brand, "name": name_of(feed)}
    if feed.kind == FILE:
        with download(fetcher, feed) as found:
            assert found
            chosen, unstored = (
                ImportOptions(**feed.options, brand=brand, dry_run=True),
                None if market.id else lambda: market,
            )
            report = import_files(db, market, [found.file], chosen, clock, create_market=unstored)
        notes = [*(note for file in report.files for note in file.notes), *report.notes]
        notes += [f"Row {group.rows[0]}: {group.reason}" for group in report.rejected_groups[:_SHOWN]]
        counts = {"found": report.accepted, "rejected": len(report.rejected)}
        return FeedPreview(
            **about | counts, options=feed.options, columns=report.columns, notes=notes, reviews=report.preview
        )
    with db.read() as session:
        checker = ReviewChecker(market.calendar, market.rating_scale, clock(), Names(session, market), ())
        if until := resting_until(session, feed, clock()):
            raise FeedError(f"The service has asked for no calls until {until:%F %R} UTC.")
    call = call_for(fetcher, feed, (feed.countries or [""])[0], None, clock())
    page, reviews = _first_page(call, market), []
    for fields in page.fields:
        with suppress(Invalid):
            reviews.append(checker.accept(fields | {"brand": brand}))
    rejected = len(page.fields) + page.unreadable - len(reviews)
    return FeedPreview(
        **about, found=len(reviews), rejected=rejected, notes=_on_history(call, feed), reviews=reviews[:_SHOWN]
    )


def _on_history(call: Call, feed: Feed) -> list[str]:
    if "bucket" not in call.service.settings:
        return []
    if not (bucket := feed.options.get("bucket")):
        return ["Google Play gives only the last week. For older reviews, add the bucket of its reports."]
    if not (months := list_reports(call, bucket)):
        return ["The bucket has no reports of this app's reviews."]
    return [f"The bucket has this app's reviews since {min(months)[:4]}-{min(months)[4:]}."]


def _first_page(call: Call, market: Market) -> Reviews:
    """Return the first that is not withheld."""
    while (page := call.reviews(market.rating_scale)).is_withheld:
        if page.next is None:
            raise FeedError(call.service.gave_nothing([call.country]))
        call = replace(call, token=page.next)
    return page
