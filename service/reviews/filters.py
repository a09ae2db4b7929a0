"""Which reviews a filter means. Lists and counts share it, so that they agree."""

from collections.abc import Iterator
from datetime import date
from itertools import compress
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, or_, select
from sqlalchemy.orm import Session

from service.brands.names import find_name
from service.drivers.periods import Period
from service.drivers.samples import latest_texts, sample_texts
from service.errors import Invalid
from service.fits.store import live_fit, rating_value, read_by
from service.fits.tables import Mention, Reading
from service.markets.tables import Market
from service.reviews.schemas import ReviewFilter
from service.reviews.tables import Review
from service.tags.store import has_tag
from service.topics.identity import get_topic

_MOST_FOUND_BY_SEARCH = 1000


class Count(NamedTuple):
    reviews: int
    is_whole: bool  # else there are, or may be, more


class Selection(NamedTuple):
    conditions: list[ColumnElement[bool]]
    is_whole: bool  # else a term was looked for in only some of the reviews


def count_reviews(session: Session, market: Market, wanted: ReviewFilter) -> Count:
    """A search reads every text, so its count stops early."""
    chosen, most = selection(session, market, wanted), _MOST_FOUND_BY_SEARCH if wanted.q else None
    count = session.scalar(
        select(func.count()).select_from(select(Review.id).where(*chosen.conditions).limit(most).subquery())
    )
    return Count(count or 0, chosen.is_whole and count != most)


def selection(session: Session, market: Market, wanted: ReviewFilter) -> Selection:
    period = _period(market, wanted)
    conditions = list(_conditions(session, market, wanted, period))
    if wanted.term is None:
        return Selection(conditions, is_whole=True)
    if wanted.brand is not None and wanted.slice is not None:  # the very reviews that a rising term was counted in
        sample = sample_texts(session, market, find_name(session, market, wanted.brand).main_id, period)
    else:
        sample = latest_texts(session, market, conditions)
    using = list(compress(sample.ids, sample.usage.holders_of(wanted.term)))
    return Selection([*conditions, Review.id.in_(using)], sample.is_whole)


def _period(market: Market, wanted: ReviewFilter) -> Period:
    first, last = (label and market.calendar.parse(label) for label in (wanted.since or wanted.slice, wanted.slice))
    if first and last and first > last:
        raise Invalid("`since` is after `slice`.")
    return Period(first or date.min, last or date.max)


def _conditions(
    session: Session, market: Market, wanted: ReviewFilter, period: Period
) -> Iterator[ColumnElement[bool]]:
    if wanted.brand is None:
        yield Review.market_id == market.id
    else:
        yield Review.brand_id == find_name(session, market, wanted.brand).main_id
    if wanted.slice is not None or wanted.since is not None:
        yield Review.slice.between(period.first, period.last)
    if wanted.source is not None:
        yield Review.source == wanted.source
    if wanted.product is not None:
        yield Review.product == wanted.product
    if wanted.tag is not None:
        yield has_tag(session, market, wanted.tag)
    if wanted.rated is not None:
        polarity = (
            select(Reading.polarity).where(read_by(live_fit(session, market))).correlate(Review).scalar_subquery()
        )
        value = func.coalesce(rating_value(market.rating_scale), polarity)
        yield value < 0 if wanted.rated == "low" else value > 0
    if wanted.topic == ReviewFilter.NO_TOPIC:
        yield ~exists().where(read_by(live_fit(session, market), Mention))
    elif wanted.topic is not None:
        position = get_topic(session, market, wanted.topic).position
        yield exists().where(read_by(live_fit(session, market), Mention), Mention.position == position)
    for word in (wanted.q or "").lower().split():
        yield or_(*(func.lower(column).contains(word, autoescape=True) for column in (Review.title, Review.text)))
