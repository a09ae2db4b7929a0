"""The problems behind an alert."""

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, true
from sqlalchemy.orm import Session

from model.significance import share_z
from service.readings.fits import Mention, live_fit
from service.readings.quotes import read_quotes, telling_sentences
from service.readings.topics import Topic, parent_ids, served_problems
from service.records.alerts import Alert
from service.records.calendar import Period
from service.records.markets import Market
from service.results.alerts.detection import Finding
from service.results.drivers.schemas import QuoteOut
from service.results.scores.topic_tallies import ALL_READ, count_mentions

_MOST, _LEAST_REVIEWS = 3, 3
_LEAST_Z, _TIMES = 1.645, 1.5  # the alert has shown that something changed, so the bar is low
_LEAST_SHARE_OF_A_SURGE = 0.1


class AlertProblem(BaseModel):
    id: int
    name: str
    reviews: int = Field(description="Of the alert's, that report it.")
    usual: float | None = Field(description="The count that the baseline would have given. Null for a surge.")
    quote: QuoteOut | None


def problems_behind(
    session: Session, market: Market, alert: Alert | Finding, *of_a_surge: ColumnElement[bool]
) -> list[dict[str, object]]:
    """Return, as they are stored, those that rose. `of_a_surge` chooses the reviews that one counted."""
    fit, ids = live_fit(session, market, "topics"), [each.id for each in served_problems(session, market)]
    if alert.direction == "up" or alert.counted == "copies" or not (fit and ids):
        return []
    if alert.kind == "topic":
        parents = parent_ids(session, market)
        ids = [at for at in ids if at == alert.problem_id or (alert.topic_id and parents[at] == alert.topic_id)]
    period = Period(*map(market.calendar.slice_on, (alert.since, alert.until or alert.slice)))
    only = [true()] if alert.kind == "score" else of_a_surge  # a score's alert is worked out before the tallies
    now = count_mentions(session, market, ids, [alert.brand_id], period, only)
    usual: dict[int, float | None]
    if of_a_surge:
        usual = {at: None for at in ids if now[at] >= _LEAST_SHARE_OF_A_SURGE * now[ALL_READ]}
    else:
        baseline = Period(alert.baseline_from, alert.baseline_to)
        before = count_mentions(session, market, ids, [alert.brand_id], baseline, only)
        expected = {at: before[at] / max(before[ALL_READ], 1) * now[ALL_READ] for at in ids}
        z = {at: share_z(before[at], before[ALL_READ], now[at], now[ALL_READ]) for at in ids if now[at]}
        rose = (at for at in z if at == alert.problem_id or (z[at] >= _LEAST_Z and now[at] >= _TIMES * expected[at]))
        usual = {at: round(expected[at], 2) for at in rose}
    furthest = sorted(
        (at for at in usual if now[at] >= _LEAST_REVIEWS), key=lambda at: ((usual[at] or 0) - now[at], at)
    )
    largest = sorted(furthest[:_MOST], key=lambda at: -now[at])
    telling = telling_sentences(session, fit, alert.brand_id, period, -1, Mention.topic_id.in_(largest), *of_a_surge)
    return [{"id": at, "reviews": now[at], "usual": usual[at], "sentences": telling[at][:1]} for at in largest]


def describe_those_behind(session: Session, market: Market, alert: Alert) -> list[AlertProblem]:
    """Add names and quotes as they are now."""
    if not alert.problems:
        return []
    quotes = read_quotes(session, market, [tuple(at) for each in alert.problems for at in each["sentences"]])
    return [
        AlertProblem(
            **each,
            name=problem.name,
            quote=next((QuoteOut.of(quotes[at]) for at in map(tuple, each["sentences"]) if at in quotes), None),
        )
        for each in alert.problems
        if (problem := session.get_one(Topic, (market.id, each["id"]))).is_shown and problem.rules
    ]
