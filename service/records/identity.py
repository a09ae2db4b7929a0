"""Which stored review an arriving one is. Files, posts and feeds share this rule.

Within a brand, it is the one with its source and id. Failing that, it is one with its day, text and rating, if either
lacks an id and chance is no explanation: the text is long, the time is the same, or the reviews around it are stored
too (`pairing.py`). Each stored review answers for one that arrives. It takes that one's id if it had none, and from
then on only that id changes it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from urllib.parse import unquote

from sqlalchemy import ColumnElement, bindparam, select
from sqlalchemy.orm import Session

from service.base.bulk import Row, as_dicts, in_chunks
from service.base.columns import columns_named
from service.records.brands import Names
from service.records.copies import is_made_up
from service.records.markets import Market
from service.records.pairing import OPTIONAL, Identity, Sketch, pair_up
from service.records.reviews import MAY_LACK_AN_ID, Review, in_days

_UNIQUE_FROM = 10  # characters of an id, which then names one review under any source
_ID_IN_LINK = re.compile(r"(?:reviewid|#ReviewPlace:id)=([^&#]+)", re.IGNORECASE)
_SKETCHED = ("brand_id", "name_id", "source", "external_id", "posted_at", "title", "text", *OPTIONAL)
_WITH_IDS = select(Review.__table__).where(  # built once: every write runs it
    Review.name_id.in_(bindparam("names")), Review.external_id.in_(bindparam("ids"))
)


def find_by_id(session: Session, rows: Sequence[Row], names: Names) -> list[Row | None]:
    """Find the stored review, if any, that has each one's brand, source and id. Sources match whatever their case."""
    ids_by_brand, stored = defaultdict(set), defaultdict[tuple[int, str, str], list[Row]](list)
    for row in rows:
        ids_by_brand[row["brand_id"]].add(row["external_id"])
    ids_by_brand.pop(None, None)  # a brand that is not stored
    for brand_id, ids in ids_by_brand.items():
        found = session.connection().execute(_WITH_IDS, {"names": names.of_brand(brand_id), "ids": list(ids)})
        for old in as_dicts(found):
            stored[brand_id, old["source"].casefold(), old["external_id"]].append(old)

    def match(row: Row) -> Row | None:
        if not (alike := stored.get((row["brand_id"], row["source"].casefold(), row["external_id"]))):
            return None
        if own := [old for old in alike if old["name_id"] == row["name_id"]]:
            return max(own, key=lambda old: old["source"] == row["source"])
        # After a merge, a review may come back under the brand's other name. An id and a date can agree by chance.
        same = ("posted_at", "title", "text")
        return next((old for old in alike if all(old[name] == row.get(name) for name in same)), None)

    return list(map(match, rows)) if stored else [None] * len(rows)


def find_posted(session: Session, market: Market, names: Names, rows: Sequence[Row]) -> list[Row | None]:
    """A sender vouches for its ids, so content is asked only about the stored reviews that have none."""
    stored, new = find_by_id(session, rows, names), defaultdict[int, list[Row]](list)
    for row, old in zip(rows, stored, strict=True):
        if not (old or is_made_up(row["external_id"])):
            new[row["brand_id"]].append(row)
    known: dict[Identity, Identity] = {}
    for brand_id, own in new.items():
        days = {row["day"].toordinal() for row in own}
        if candidates := sketches(session, market, names, Review.brand_id == brand_id, *without_id_around(days)):
            arriving = {each.identity: each for each in (sketch(row, market, names) for row in own)}
            claimed = {identity_of(old, names).claim for old in stored if old and old["brand_id"] == brand_id}
            unclaimed = without((each for each in candidates if not each.has_id), claimed)
            known |= {new.identity: old.identity for new, old in pair_up(list(arriving.values()), unclaimed)}
    if not known:
        return stored
    return find_by_id(session, [under(known.get(identity_of(row, names)), row, names) for row in rows], names)


def is_unique(external_id: str) -> bool:
    return len(external_id) >= _UNIQUE_FROM


def id_in_link(url: str | None) -> str | None:
    """Play Console's files have a review's id only in its link."""
    return unquote(found[1]) if (found := _ID_IN_LINK.search(url or "")) else None


def find_under_any_source(session: Session, names: Names, brand_id: int, ids: Iterable[str]) -> dict[str, Identity]:
    """Find the brand's reviews that have these ids. A short id finds none, since two sources may both give it out."""
    found = (
        as_dicts(session.connection().execute(_WITH_IDS, {"names": names.of_brand(brand_id), "ids": some}))
        for some in in_chunks(list(filter(is_unique, ids)))
    )
    return {old["external_id"]: identity_of(old, names) for rows in found for old in rows}


def identity_of(row: Row, names: Names) -> Identity:
    return Identity(_brand(row, names), row["source"].casefold(), row["external_id"])


def sketch(row: Row, market: Market, names: Names) -> Sketch:
    return Sketch.of(row, _brand(row, names), market.calendar.zone)


def under(identity: Identity | None, row: Row, names: Names) -> Row:
    """Return what `find_by_id` needs to find the review with this identity, or else the row's own."""
    if identity is None:
        return row
    name = names.find(identity.brand)
    named = {"name_id": name.name_id} if name else {}
    return {**row, **named, "source": identity.source, "external_id": identity.id}


def sketches(session: Session, market: Market, names: Names, *chosen: ColumnElement[bool]) -> list[Sketch]:
    """In the order of their arrival."""
    query = select(Review.id, *columns_named(Review, _SKETCHED)).where(*chosen)
    rows = session.connection().execute(query).mappings()
    return [each for _, each in sorted((row["id"], sketch(dict(row), market, names)) for row in rows)]


def without(stored: Iterable[Sketch], claimed: Collection[int] = (), brands: Collection[str] = ()) -> list[Sketch]:
    """Leave out the claimed ones. Of a review that a merge has left under two names, prefer that of `brands`."""
    kept: dict[object, Sketch] = {}
    for each in (each for each in stored if each.identity.claim not in claimed):
        if (key := (*each.identity[1:], each.text)) not in kept or each.identity.brand in brands:
            kept[key] = each
    return list(kept.values())


def without_id_around(days: Collection[int]) -> list[ColumnElement[bool]]:
    return [MAY_LACK_AN_ID, Review.day.between(date.fromordinal(min(days) - 1), date.fromordinal(max(days) + 1))]


def around(market: Market, days: Collection[int]) -> ColumnElement[bool]:
    """Choose the reviews of these days' period, and those that would be in it with day and month swapped."""
    first, last = date.fromordinal(min(days) - 1), date.fromordinal(max(days) + 1)
    swapped = {day.replace(month=day.day, day=day.month) for day in map(date.fromordinal, days) if day.day <= 12}
    outside = {day for day in swapped if not first <= day <= last}
    span = in_days(Review, market, min([first, *outside]), max([last, *outside]))
    return span & (Review.day.between(first, last) | Review.day.in_(outside))


def _brand(row: Row, names: Names) -> str:
    """A brand that is not stored stands as its key."""
    return names.by_id[row["name_id"]].name if row["brand_id"] else row["name_id"]
