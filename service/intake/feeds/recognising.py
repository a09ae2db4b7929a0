"""Which stored review a store's entry is. A store gives one review by several ways, each with its own ids and delay.

An entry is paired once, as a row of another tool's export is (`records/pairing.py`). The feed remembers with which
review, so that its edits go there too, and when it was last edited, so that an older version changes nothing.
"""

import re
from collections.abc import Collection
from datetime import date, datetime
from typing import Any
from urllib.parse import unquote

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from service.base.bulk import Row
from service.base.errors import Invalid
from service.intake.feeds.service import Reviews
from service.intake.feeds.services import SERVICES
from service.records.brands import Names
from service.records.feeds import Feed, FeedEntry
from service.records.identity import (
    find_by_id,
    find_under_any_source,
    identity_of,
    is_unique,
    sketch,
    sketches,
    under,
    without,
)
from service.records.imports import Import, ImportRow
from service.records.ingest import as_row, name_rows
from service.records.markets import Market
from service.records.pairing import Identity, pair_up
from service.records.reviews import MAY_LACK_AN_ID, Review, in_days
from service.records.validation import ReviewChecker

_CONTENT = ("rating", "title", "text")


def recognise(session: Session, market: Market, feed: Feed, page: Reviews, now: datetime) -> list[dict[str, Any]]:
    """Return the page's reviews as they are to be posted: those that are stored already, under their stored ids."""
    names = Names(session, market)
    brand = names.by_id[feed.name_id or 0].name
    checker = ReviewChecker(market.calendar, market.rating_scale, now, names, ())
    rows, latest, posted = dict[str, dict[str, Any]](), dict[str, tuple[datetime, dict[str, Any]]](), []
    for edited_at, fields in zip(page.times, page.fields, strict=True):
        try:
            row = as_row(checker.accept(fields | {"brand": brand}), market.calendar)
        except Invalid:
            posted.append(fields)  # to be rejected, with its reason
            continue
        if (id := row["external_id"]) not in latest or latest[id][0] <= edited_at:
            rows[id], latest[id] = row, (min(edited_at, now), fields)
    name_rows(list(rows.values()), [brand] * len(rows), market, names)

    known = select(FeedEntry).where(FeedEntry.feed_id == feed.id, FeedEntry.id.in_(rows))
    entries = {entry.id: entry for entry in session.scalars(known)}
    for id, entry in entries.items():
        rows[id] |= {"source": entry.source, "external_id": entry.external_id}
    stored = dict(zip(rows, find_by_id(session, list(rows.values()), names), strict=True))
    if unknown := {id for id in rows if not stored[id]}:
        pairs = _pair(session, market, feed, names, rows, unknown)
        sought = [under(identity, rows[id], names) for id, identity in pairs.items()]
        stored |= zip(pairs, find_by_id(session, sought, names), strict=True)

    for id, row in rows.items():
        (edited_at, fields), old = latest[id], stored[id]
        entry = entries.get(id) or FeedEntry(feed_id=feed.id, id=id, edited_at=edited_at)
        if old:
            fields = fields | _update(old, row, feed, is_stale=edited_at < entry.edited_at)
        entry.source, entry.external_id = (old or row)["source"], (old or row)["external_id"]
        entry.edited_at = max(entry.edited_at, edited_at)
        session.add(entry)
        posted.append(fields | {"source": entry.source, "id": entry.external_id})
    return posted


def _pair(
    session: Session,
    market: Market,
    feed: Feed,
    names: Names,
    rows: dict[str, dict[str, Any]],
    unknown: Collection[str],
) -> dict[str, Identity]:
    """Find reviews that came by another way. Those without an id are left to `ingest`, unless a link names them."""
    brand_id = names.by_id[feed.name_id or 0].main_id
    own = select(Import.id).where(Import.market_id == market.id, Import.feed_id == feed.id)
    is_held = exists().where(ImportRow.review_id == Review.id, (ImportRow.import_id + 0).in_(own))
    days = {date.fromordinal(rows[id]["day"].toordinal() + step) for id in unknown for step in (-1, 0, 1)}
    near = Review.brand_id == brand_id, in_days(Review, market, min(days), max(days)), Review.day.in_(days)
    unlinked = {id for id in unknown if is_unique(id) and not rows[id].get("url")}
    pairs = _find_by_link(session, names, unlinked, *near, ~is_held)
    if SERVICES[feed.kind].keeps_dates:  # its API dates a review by its last edit, which may be years after a file does
        pairs |= _find_by_link(session, names, unlinked, Review.brand_id == brand_id, MAY_LACK_AN_ID)
    pairs |= find_under_any_source(session, names, brand_id, unknown)
    claimed = {identity.claim for identity in (*pairs.values(), *(identity_of(row, names) for row in rows.values()))}
    others = without(sketches(session, market, names, *near, ~is_held), claimed)
    # The known ones take part, last, since they show which sources repeat this store and which agree only by chance.
    order = sorted(rows.keys() - pairs.keys(), key=lambda id: (id not in unknown, id))
    arriving = [sketch(rows[id] | {"external_id": id}, market, names)._replace(has_id=False) for id in order]
    found = pair_up(arriving, [old for old in others if old.has_id], only_certain=True)
    return pairs | {new.identity.id: old.identity for new, old in found if new.identity.id in unknown}


def _find_by_link(session: Session, names: Names, ids: set[str], *chosen: ColumnElement[bool]) -> dict[str, Identity]:
    """A file from Play Console has the id in a link, and another time than the API gives."""
    query = select(Review.url, Review.brand_id, Review.name_id, Review.source, Review.external_id)
    return {
        id: identity_of(old._asdict(), names)
        for old in (session.execute(query.where(*chosen, Review.url.is_not(None))) if ids else ())
        for id in ids.intersection(map(unquote, re.split("[=&]", old.url or "")))
    }


def _update(old: Row, new: Row, feed: Feed, *, is_stale: bool) -> dict[str, Any]:
    """Two ways may space a text differently, or lack a version, and must not undo each other at every poll."""
    had, given, first = old["attributes"] or {}, new.get("attributes") or {}, min(old["posted_at"], new["posted_at"])
    if is_stale or _said(old) == _said(new):
        return {name: old[name] for name in _CONTENT} | {"posted_at": first, "attributes": given | had}
    return {"posted_at": first if SERVICES[feed.kind].keeps_dates else new["posted_at"], "attributes": had | given}


def _said(review: Row) -> list[list[str]]:
    return [str(review.get(name) or "").split() for name in _CONTENT]
