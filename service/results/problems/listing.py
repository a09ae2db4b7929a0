"""A brand's problems, with what to fix first on top."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from model.settings import PROBLEMS
from model.significance import share_z
from service.base.paging import Page, Paging, cut_page
from service.base.words import amount, counted, in_general, times
from service.readings.topics import ProblemKind, Topic, parent_ids
from service.readings.values import shown_scale
from service.records.markets import Market
from service.results.priorities import Complaints, Scope, Weighed
from service.results.scores.topic_tallies import ALL_READ, TopicTally

_Z_OF_A_GAP, _LEAST_GAP = 2.0, 1.25  # times the other's rate
_LEAST_COST = 0.005  # less would read as 0.00


class ProblemQuery(Scope):
    kind: ProblemKind | None = Field(default=None, description="By default both, with the requests last.")


class ProblemOut(Weighed):
    id: int
    name: str
    kind: ProblemKind
    topic: int | None = Field(description="The topic that it falls under.")
    reviews: int = Field(description="That report it. `/reviews` lists them, by `problem`.")
    rate: float = Field(description="Their share of the reviews with text.")
    first_seen: date | None = Field(description="The day of the brand's first such review, in any period.")
    last_seen: date | None
    subject: str | None = Field(description="Set if it is broad: it counts every complaint that has this word.")
    has_a_cost: bool = Field(description="Its cost is clear, and not negligible.")
    fixed_on: date | None
    summary: str = Field(description="Its count, and whatever is clear of its rate and its cost, in words.")


class Problems(Page[ProblemOut]):
    brand: str | None
    since: str | None
    slice: str | None
    reviews: int = Field(description="With a text that has been read.")


def list_problems(session: Session, market: Market, wanted: ProblemQuery, paging: Paging) -> Problems:
    """The costliest come first. Where a cost is unclear, the count stands in for it. A broad one weighs less."""
    found = Complaints(session, market, wanted, "problem")
    asked = (each for each in found.topics if wanted.kind in (None, each.kind))
    listed = [each for each in asked if found.ours[each.id] or not found.brand]
    listed.sort(key=lambda each: (-_weight(found, each), -found.ours[each.id]))
    page = cut_page(listed, paging)
    return Problems(items=describe_problems(session, market, found, page.items), next=page.next, **found.heading)


def describe_problems(
    session: Session, market: Market, found: Complaints, problems: Sequence[Topic]
) -> list[ProblemOut]:
    parents, unit = parent_ids(session, market), shown_scale(session, market).unit
    seen, described = _first_and_last_days(session, market, problems, found.brand_ids), []
    for problem, weighed in zip(problems, found.weigh(problems), strict=True):
        cost = _cost(found, problem)
        gap = "" if weighed["rivals_rate"] is None else _against_rivals(found, problem)
        count = counted(found.ours[problem.id]) + in_general(problem.subject)
        words = count, gap, f"takes {amount(cost, unit)} off the average" * bool(cost)
        described.append(
            ProblemOut(
                **{name: getattr(problem, name) for name in ("id", "name", "kind", "subject", "fixed_on")},
                topic=parents[problem.id],
                reviews=found.ours[problem.id],
                rate=found.rate(problem),
                first_seen=seen[problem.id][0],
                last_seen=seen[problem.id][1],
                has_a_cost=bool(cost),
                summary=", ".join(filter(None, words)),
                **weighed,
            )
        )
    return described


def _weight(found: Complaints, problem: Topic) -> float:
    if problem.kind == "request":
        return -1
    return found.likely_cost(problem) * (PROBLEMS.broad_weight if problem.subject else 1)


def _cost(found: Complaints, problem: Topic) -> float:
    """Requests are ranked by how many ask."""
    return cost if problem.kind == "complaint" and (cost := found.clear_cost(problem)) >= _LEAST_COST else 0


def _against_rivals(found: Complaints, problem: Topic) -> str:
    theirs, of_theirs, ours, of_ours = (
        side[at] for side in (found.theirs, found.ours) for at in (problem.id, ALL_READ)
    )
    if abs(share_z(theirs, of_theirs, ours, of_ours)) < _Z_OF_A_GAP:
        return ""
    if not theirs:
        return "against none at its rivals"
    if (ratio := ours / of_ours * of_theirs / theirs) >= _LEAST_GAP:
        return f"{times(ratio)} the rivals\N{RIGHT SINGLE QUOTATION MARK} rate"
    return "rarer than at its rivals" if ratio <= 1 / _LEAST_GAP else ""


def _first_and_last_days(
    session: Session, market: Market, problems: Sequence[Topic], brand_ids: set[int] | None
) -> dict[int, tuple[date | None, date | None]]:
    """Only the tallies of each one's first and last slice are read."""
    ends, tallies = [], (aliased(TopicTally), TopicTally)
    inner, outer = (
        [each.market_id == Topic.market_id, each.topic_id == Topic.id]
        + ([each.brand_id.in_(brand_ids)] if brand_ids else [])
        for each in tallies
    )
    for end, day in ((func.min, TopicTally.first_day), (func.max, TopicTally.last_day)):
        its_slice = select(end(tallies[0].slice)).where(*inner).correlate(Topic).scalar_subquery()
        ends.append(select(end(day)).where(*outer, TopicTally.slice == its_slice).scalar_subquery())
    query = select(Topic.id, *ends).where(Topic.market_id == market.id, Topic.id.in_(each.id for each in problems))
    return {row[0]: (row[1], row[2]) for row in session.execute(query)}
