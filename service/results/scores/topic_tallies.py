"""Sums over what reviews say of topics. The `score` step keeps them, so that no count has to read the reviews."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Index, Select, func, literal, select, true
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.bulk import Diff, Row
from service.base.columns import Table, owned_by, sum_of
from service.readings.fits import Fit, Mention, ReviewPassages, labelled_in, live_fit, mentioned_in, says
from service.records.calendar import Period
from service.records.languages import review_origin
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import Stale, stale_rows

ALL_READ = 0  # in the place of a topic: the row that counts the texts that were read, which rates are shares of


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


class TopicSums(NamedTuple):
    brand_id: int
    topic_id: int
    reviews: int
    share: float
    judged: int
    polarity: float
    polarity_squares: float
    complaints: int


def sums_by_brand(
    session: Session, market: Market, brand_ids: Collection[int], period: Period, only: Sequence[ColumnElement[bool]]
) -> list[TopicSums]:
    """The tallies serve for all of a brand's reviews. Those that pass `only` have to be summed afresh."""
    if not only:
        columns = [getattr(TopicTally, name) for name in TopicSums._fields]
        queries = [summed(market, columns[:2], columns[2:], period).where(TopicTally.brand_id.in_(brand_ids))]
    elif fit := live_fit(session, market, "topics"):
        chosen = Review.brand_id.in_(brand_ids), Review.slice.between(*period), *only
        queries = [query.where(*chosen) for query in _from_reviews(fit, Review.brand_id)]
    else:
        return []
    return [TopicSums(*row) for query in queries for row in session.connection().execute(query)]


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
        queries = [
            select(Mention.topic_id, *groups, func.count()).where(*said, *chosen).group_by(Mention.topic_id, *groups),
            select(literal(ALL_READ), *groups, func.count()).where(labelled_in(fit), *chosen).group_by(*groups),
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
    return Diff.of(
        session, TopicTally.__table__, rows, TopicTally.market_id == market.id, stale_rows(TopicTally, market, stale)
    )


def sum_mentions(session: Session, market: Market, fit: Fit, chosen: ColumnElement[bool]) -> Iterator[Row]:
    names = TopicTally.__table__.columns.keys()
    for query in _from_reviews(fit, Review.slice, Review.brand_id, review_origin(market)):
        dated = query.add_columns(func.min(Review.day), func.max(Review.day))
        for start, brand_id, source, *figures, first, last in session.connection().execute(dated.where(chosen)):
            rounded = (round(figure, 9) for figure in figures)  # the database adds in any order
            yield dict(zip(names, (fit.market_id, start, brand_id, source, *rounded, first, last), strict=True))


def _from_reviews(fit: Fit, *groups: Any) -> list[Select[*tuple[Any, ...]]]:
    """Return the queries for the topics' rows and for those of `ALL_READ`, each led by its group."""
    polarity = Mention.polarity
    moments = (func.coalesce(func.sum(term), 0.0) for term in (polarity, polarity * polarity))
    sums: tuple[Any, ...] = (
        func.count(),
        func.sum(Mention.share),
        func.count(polarity),
        *moments,
        func.count().filter(says(-1)),
    )
    mentions = (
        select(*groups, Mention.topic_id, *sums).join(Mention, mentioned_in(fit)).group_by(*groups, Mention.topic_id)
    )
    texts = (
        select(*groups, literal(ALL_READ), func.count(), *[literal(0)] * 5)
        .join(ReviewPassages, labelled_in(fit))
        .group_by(*groups)
    )
    return [mentions, texts]
