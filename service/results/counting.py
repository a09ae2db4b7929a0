"""Count reviews without reading them all: from the tallies or the search index, wherever those can tell."""

from collections import Counter

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from model.text.search import Query, parse_search
from service.base.columns import sum_of
from service.readings.search import count_found
from service.readings.topics import get_topic
from service.records.attributes import OWN_FIELDS, ids_having, values_by_name
from service.records.brands import get_brand
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import split_by_scoring
from service.results.filters import ReviewFilter, selection
from service.results.scores.tables import Tally
from service.results.scores.topic_tallies import TopicTally

_TALLIED = {"brand", "since", "slice"}


def count_reviews(session: Session, market: Market, wanted: ReviewFilter, most: int | None = None) -> int:
    """Where they must be counted one by one, stop at `most`."""
    given = wanted.model_dump(exclude_defaults=True).keys()
    if given == {"where"} and len(by_name := values_by_name(wanted.where)) == 1 and by_name.keys() - OWN_FIELDS:
        return session.scalar(select(func.count()).select_from(ids_having(market, *by_name.popitem()).subquery())) or 0
    if wanted.q and given == {"q"}:
        search = parse_search(wanted.q, market.language_rules)
        if search.needed:
            return count_found(session, market, search)
        if search.excluded:
            left_out = count_found(session, market, Query([search.excluded], []))
            return count_reviews(session, market, ReviewFilter()) - left_out
    chosen = selection(session, market, wanted)
    of_a_topic = given <= _TALLIED | {"topic", "verdict"} and wanted.topic and wanted.verdict in (None, "complaint")
    if given <= _TALLIED or of_a_topic or (given <= _TALLIED | {"problem"} and wanted.problem):
        return _from_tallies(session, market, wanted, chosen)
    return _one_by_one(session, chosen, most)


def reviews_by_brand(session: Session, market: Market) -> Counter[int]:
    """Copies are left out."""
    scored, stale = split_by_scoring(session, market)
    tallied = select(Tally.brand_id, sum_of(Tally.reviews)).where(Tally.market_id == market.id, Tally.slice.in_(scored))
    counts = Counter(dict(session.execute(tallied.group_by(Tally.brand_id)).all()))
    if stale:
        rest = select(Review.brand_id, func.count()).where(Review.market_id == market.id, Review.slice.in_(stale))
        counts.update(dict(session.execute(rest.where(~Review.is_copy).group_by(Review.brand_id)).all()))
    return counts


def _from_tallies(session: Session, market: Market, wanted: ReviewFilter, chosen: list[ColumnElement[bool]]) -> int:
    topic_id = wanted.topic or wanted.problem
    (scored, stale), table = split_by_scoring(session, market), TopicTally if topic_id else Tally
    if topic_id:
        topic = get_topic(session, market, topic_id, "topic" if wanted.topic else "problem")
        query = select(sum_of(TopicTally.complaints if wanted.verdict else TopicTally.reviews))
        query = query.where(TopicTally.topic_id == topic.id)
    else:
        query = select(sum_of(Tally.reviews) + sum_of(Tally.copies))
    if wanted.brand is not None:
        query = query.where(table.brand_id == get_brand(session, market, wanted.brand).id)
    first, last = wanted.period(market.calendar)
    within = table.market_id == market.id, table.slice.in_([start for start in scored if first <= start <= last])
    rest = _one_by_one(session, [*chosen, Review.slice.in_(stale)]) if stale else 0
    return int(session.scalar(query.where(*within)) or 0) + rest


def _one_by_one(session: Session, chosen: list[ColumnElement[bool]], most: int | None = None) -> int:
    return (
        session.scalar(select(func.count()).select_from(select(Review.id).where(*chosen).limit(most).subquery())) or 0
    )
