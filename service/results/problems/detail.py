"""One problem: its course beside the rivals', where it sits, and whether a fix has held."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, and_, func, literal, select
from sqlalchemy.orm import Session

from service.readings.fits import Mention, ReviewPassages, labelled_in, live_fit, mentioned_in
from service.readings.topics import get_topic
from service.records.attributes import AttributeEntry
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review, in_days
from service.results.priorities import Complaints, Scope
from service.results.problems.listing import ProblemOut, describe_problems
from service.results.scores.topic_tallies import ALL_READ, count_mentions

_VALUES = 10  # of each kind
LEAST_IN_A_SLICE = 5  # reviews. Of fewer, a single one makes a peak.
_BEFORE_A_FIX = timedelta(days=90)


class Count(BaseModel):
    reviews: int = Field(description="That report it.")
    texts: int = Field(description="Reviews with a text that has been read.")
    rate: float | None


class InSlice(Count):
    slice: str
    rivals_rate: float | None = Field(description="Null under five reviews.")


class InValue(Count):
    value: str


class InDays(Count):
    first_day: date
    last_day: date | None


class ProblemDetail(ProblemOut):
    brand: str | None
    since: str | None
    slice: str | None
    slices: list[InSlice] = Field(description="Of all history, oldest first.")
    products: list[InValue] = Field(description="The ten with most such reviews in the period, as are `sources`.")
    sources: list[InValue]
    attributes: dict[str, list[InValue]] = Field(description="The same for each, such as `version` and `country`.")
    before_fix: InDays | None = Field(description="The 90 days before `fixed_on`.")
    since_fix: InDays | None


def get_problem(session: Session, market: Market, problem_id: int, scope: Scope) -> ProblemDetail:
    problem, found = get_topic(session, market, problem_id, "problem"), Complaints(session, market, scope, "problem")
    fit = live_fit(session, market, "topics")
    counts: Select[*tuple[Any, ...]] = (
        select(func.count(Mention.topic_id), func.count())
        .select_from(Review)
        .join(ReviewPassages, labelled_in(fit))
        .outerjoin(Mention, and_(mentioned_in(fit), Mention.topic_id == problem.id))
    )
    in_period, attributed = counts.where(*found.chosen), AttributeEntry.review_id == Review.id
    attributes = _by_value(
        session, in_period.join(AttributeEntry, attributed), AttributeEntry.value, AttributeEntry.name
    )

    def in_those_days(first: date, last: date | None) -> InDays:
        days = in_days(Review, market, first, last or date.max)
        reviews, texts = session.execute(counts.where(found.chosen[0], days, *found.only)).one()
        return InDays(first_day=first, last_day=last, **_count(reviews, texts))

    fixed_on = problem.fixed_on
    return ProblemDetail(
        **found.heading | dict(describe_problems(session, market, found, [problem])[0]),
        slices=list(_by_slice(session, market, found, problem.id)),
        products=_by_value(session, in_period, Review.product, literal("")).get("", []),
        sources=_by_value(session, in_period, Review.source, literal("")).get("", []),
        attributes=attributes,
        before_fix=fixed_on and in_those_days(fixed_on - _BEFORE_A_FIX, fixed_on - timedelta(days=1)),
        since_fix=fixed_on and in_those_days(fixed_on, None),
    )


def _count(reviews: int, texts: int) -> dict[str, Any]:
    return {"reviews": reviews, "texts": texts, "rate": round(reviews / texts, 4) if texts else None}


def _by_slice(session: Session, market: Market, found: Complaints, problem_id: int) -> Iterator[InSlice]:
    ours, theirs = (
        count_mentions(session, market, [problem_id], brand_ids, Period(), found.only, by_slice=True)
        for brand_ids in (found.brand_ids, found.rival_ids)
    )
    for start in sorted({start for _, start in ours}):
        own, rivals = (_count(side[problem_id, start], side[ALL_READ, start]) for side in (ours, theirs))
        rivals_rate = rivals["rate"] if rivals["texts"] >= LEAST_IN_A_SLICE else None
        yield InSlice(slice=market.calendar.label(start), rivals_rate=rivals_rate, **own)


def _by_value(
    session: Session, counts: Select[*tuple[Any, ...]], value: Any, name: ColumnElement[str] | Any
) -> dict[str, list[InValue]]:
    query = counts.add_columns(value, name.label("name")).where(value != "").group_by("name", value)
    rows = session.execute(query.having(func.count(Mention.topic_id) > 0)).all()
    return {
        kind: [InValue(value=row[2], **_count(*row[:2])) for row in list(own)[:_VALUES]]
        for kind, own in groupby(sorted(rows, key=lambda row: (row[3], -row[0], row[2])), lambda row: row[3])
    }
