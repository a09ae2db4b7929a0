"""One problem: its course beside the rivals', where it sits, and whether a fix has held."""

from collections.abc import Iterator
from datetime import date, timedelta

from pydantic import Field
from sqlalchemy.orm import Session

from service.readings.topics import get_topic
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review, in_days
from service.results.priorities import Complaints, Scope
from service.results.problems.listing import ProblemOut, describe_problems
from service.results.scores.topic_tallies import ALL_READ, count_mentions
from service.results.splits import Count, Splits, as_count, split

LEAST_IN_A_SLICE = 5  # reviews. Of fewer, a single one makes a peak.
_BEFORE_A_FIX = timedelta(days=90)


class InSlice(Count):
    slice: str
    rivals_rate: float | None = Field(description="Null under five reviews.")


class InDays(Count):
    first_day: date
    last_day: date | None


class ProblemDetail(Splits, ProblemOut):
    brand: str | None
    since: str | None
    slice: str | None
    slices: list[InSlice] = Field(description="Of all history, oldest first.")
    before_fix: InDays | None = Field(description="The 90 days before `fixed_on`.")
    since_fix: InDays | None


def get_problem(session: Session, market: Market, problem_id: int, scope: Scope) -> ProblemDetail:
    problem, found = get_topic(session, market, problem_id, "problem"), Complaints(session, market, scope, "problem")

    def in_those_days(first: date, last: date | None) -> InDays:
        only = in_days(Review, market, first, last or date.max), *found.only
        counts = count_mentions(session, market, [problem.id], found.brand_ids, Period(), only)
        return InDays(first_day=first, last_day=last, **as_count(counts[problem.id], counts[ALL_READ]))

    fixed_on = problem.fixed_on
    return ProblemDetail(
        **found.heading | dict(describe_problems(session, market, found, [problem])[0]),
        **dict(split(session, market, problem, *found.chosen)),
        slices=list(_by_slice(session, market, found, problem.id)),
        before_fix=fixed_on and in_those_days(fixed_on - _BEFORE_A_FIX, fixed_on - timedelta(days=1)),
        since_fix=fixed_on and in_those_days(fixed_on, None),
    )


def _by_slice(session: Session, market: Market, found: Complaints, problem_id: int) -> Iterator[InSlice]:
    ours, theirs = (
        count_mentions(session, market, [problem_id], brand_ids, Period(), found.only, by_slice=True)
        for brand_ids in (found.brand_ids, found.rival_ids)
    )
    for start in sorted({start for _, start in ours}):
        own, rivals = (as_count(side[problem_id, start], side[ALL_READ, start]) for side in (ours, theirs))
        rivals_rate = rivals["rate"] if rivals["texts"] >= LEAST_IN_A_SLICE else None
        yield InSlice(slice=market.calendar.label(start), rivals_rate=rivals_rate, **own)
