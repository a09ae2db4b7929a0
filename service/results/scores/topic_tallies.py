"""Sums over what reviews say of topics. The `score` step keeps them, so that no count has to read the reviews."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Index, Select, func, literal, select, true
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.bulk import Diff
from service.base.columns import Table, moments, owned_by, rounded_sum, sum_of
from service.readings.fits import Fit, Mention, ReviewPassages, labelled_in, live_fit, mentioned_in, says
from service.records.calendar import Period
from service.records.languages import is_in_its_languages, review_origin
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale, stale_rows

ALL_READ = 0  # in the place of a topic: the row that counts the texts that were read, which rates are shares of
_SUMS = ("reviews", "share", "judged", "polarity", "polarity_squares")


class TopicTally(Table):
    """Sums over the live fit's mentions of a topic, in a brand's reviews from one source in a slice."""

    __tablename__ = "topic_tallies"
    __table_args__ = (Index(None, "market_id", "topic_id", "slice", "brand_id", "reviews"),)

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    brand_id: Mapped[int] = owned_by("brands", primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)  # as `review_origin` gives it
    topic_id: Mapped[int] = mapped_column(primary_key=True)
    reviews: Mapped[int]
    share: Mapped[float]
    judged: Mapped[int]  # with a polarity
    polarity: Mapped[float]
    polarity_squares: Mapped[float]
    complaints: Mapped[int]
    first_day: Mapped[date | None]  # with `last_day`, bounds those reviews. Null where an earlier release summed them.
    last_day: Mapped[date | None]


def summed(
    market: Market, by: Collection[Any], sums: Collection[Any], period: Period | None = None
) -> Select[*tuple[Any, ...]]:
    """Return the query for these columns' sums, each row led by its group."""
    query = select(*by, *map(sum_of, sums)).where(TopicTally.market_id == market.id).group_by(*by)
    return query.where(TopicTally.slice.between(*period)) if period else query


def sums_by_brand(
    session: Session,
    market: Market,
    topic_ids: Collection[int],
    brand_ids: Collection[int],
    period: Period,
    only: Sequence[ColumnElement[bool]],
) -> Sequence[Sequence[Any]]:
    """Return rows of a brand, a topic and the `_SUMS`. Reviews that pass `only` have no tallies, and are read."""
    if only:
        query = _from_mentions(live_fit(session, market, "topics"), Review.brand_id).where(*only)
        query = query.where(Review.brand_id.in_(brand_ids), Review.slice.between(*period))
    else:
        sums = [getattr(TopicTally, name) for name in _SUMS]
        query = summed(market, [TopicTally.brand_id, TopicTally.topic_id], sums, period)
        query = query.where(TopicTally.brand_id.in_(brand_ids))
    # With "+ 0", the database leaves the problems' rows out as it goes, and does not look up each topic's.
    return session.connection().execute(query.where((query.selected_columns.topic_id + 0).in_(topic_ids))).all()


def count_mentions(
    session: Session,
    market: Market,
    topic_ids: Collection[int],
    brand_ids: Collection[int] | None,
    period: Period,
    only: Sequence[ColumnElement[bool]] = (),
    *,
    complaints: bool = False,
    by_slice: bool = False,
) -> Counter[Any]:
    """Count the reviews that have each topic, or complain of it, and under `ALL_READ` all. None is every brand.

    The keys are ids, or with `by_slice` pairs of an id and a slice.
    """
    table: Any = Review if only else TopicTally
    groups = [table.slice] * by_slice
    whose = [table.market_id == market.id] if brand_ids is None else [table.brand_id.in_(brand_ids)]
    if only:
        fit, chosen = live_fit(session, market, "topics"), (*whose, Review.slice.between(*period), *only)
        said = mentioned_in(fit), (Mention.topic_id + 0).in_(topic_ids), says(-1) if complaints else true()
        read = labelled_in(fit), is_in_its_languages(market)
        queries = [
            select(Mention.topic_id, *groups, func.count()).where(*said, *chosen).group_by(Mention.topic_id, *groups),
            select(literal(ALL_READ), *groups, func.count()).where(*read, *chosen).group_by(*groups),
        ]
    else:
        sums = (
            (topic_ids, TopicTally.complaints if complaints else TopicTally.reviews),
            ([ALL_READ], TopicTally.reviews),
        )
        queries = [
            summed(market, [TopicTally.topic_id, *groups], [column], period).where(TopicTally.topic_id.in_(ids), *whose)
            for ids, column in sums
        ]
    rows = (row for query in queries for row in session.connection().execute(query))
    return Counter({row[:2] if by_slice else row[0]: row[-1] for row in rows})


def tally_topics_again(session: Session, market: Market, stale: Stale) -> Diff:
    """Return how the stored sums must change."""
    fit = live_fit(session, market, "topics")
    rows = sum_mentions(session, market, fit, stale_rows(Review, market, stale)) if fit else ()
    stored = TopicTally.market_id == market.id, stale_rows(TopicTally, market, stale)
    return Diff.of(session, list(TopicTally.__table__.c), rows, *stored)


def sum_mentions(session: Session, market: Market, fit: Fit, chosen: ColumnElement[bool]) -> Iterator[Sequence[Any]]:
    """Yield rows as the table holds them."""
    groups = Review.market_id, Review.slice, Review.brand_id, review_origin(market)
    mentions = _from_mentions(fit, *groups).add_columns(func.count().filter(says(-1)))
    texts = select(*groups, literal(ALL_READ), func.count(), *[literal(0)] * 5).join(ReviewPassages, labelled_in(fit))
    for query in (mentions, texts.where(is_in_its_languages(market)).group_by(*groups)):
        dated = query.add_columns(func.min(Review.day), func.max(Review.day))
        yield from session.connection().execute(dated.where(chosen)).all()


def _from_mentions(fit: Fit | None, *groups: Any) -> Select[*tuple[Any, ...]]:
    """Return the query for the `_SUMS`, each row led by its group and its topic."""
    query = select(*groups, Mention.topic_id, func.count(), rounded_sum(Mention.share), *moments(Mention.polarity))
    return query.join(Mention, mentioned_in(fit)).group_by(*groups, Mention.topic_id)
