"""A market's alerts, problems and topics in the terminal, from the same functions that the API calls."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from brandtide.terminal import figure, show, show_table
from service.base.paging import EVERYTHING, Paging
from service.base.words import period
from service.readings.values import shown_scale
from service.records.attributes import in_words
from service.records.markets import Market
from service.results.alerts.schemas import AlertOut, IncidentOut
from service.results.alerts.summary import cause_of, counts_of, headline_of, rising_in, where_it_sits
from service.results.problems.listing import ProblemOut, ProblemQuery, list_problems
from service.results.topics import TopicOut

_QUOTED = 3  # problems


def show_alerts(title: str, alerts: Sequence[IncidentOut]) -> None:
    """A replay's incidents have no drivers."""
    show(f"{title}: {len(alerts):,}.\n" if alerts else f"{title}: none.")
    if moves := [alert for alert in alerts if alert.kind == "score"]:
        _show_moves(moves)
    for kind, heading in (("surge", "Surges"), ("topic", "Topic alerts")):
        if rows := [[alert.slice, alert.status, _story(alert)] for alert in alerts if alert.kind == kind]:
            show_table(heading, ["Slice", "Status", "What happened"], rows, spaced=True)


def _story(alert: IncidentOut) -> str:
    return "\n".join(filter(None, (headline_of(alert), counts_of(alert), _cause(alert))))


def _show_moves(alerts: Sequence[IncidentOut]) -> None:
    headers = ["Slice", "Since", "Brand", "Change>", "Reviews>", "Status", "Cause"]
    rows = [
        [
            alert.slice,
            "" if alert.since == alert.slice else alert.since,
            alert.brand,
            f"{alert.change:+.2f}",
            f"{alert.reviews:,}",
            alert.status,
            _cause(alert),
        ]
        for alert in alerts
    ]
    show_table("Changes in score", headers, rows)


def _cause(alert: IncidentOut) -> str:
    causes = [cause_of(alert), where_it_sits(alert), rising_in(alert)] if isinstance(alert, AlertOut) else []
    return "\n".join(filter(None, ("Most rivals have the same." * alert.market_wide, *causes)))


def show_problems(session: Session, market: Market, wanted: ProblemQuery, most: int = EVERYTHING.limit) -> None:
    found, unit = list_problems(session, market, wanted, Paging(most)), shown_scale(session, market).unit
    whose = f"{found.brand or market.name}{in_words(wanted.where)}"
    if not (found.items and found.since and found.slice):
        show(f"No problem has been found in the reviews of {whose}{' in this period' * bool(found.brand)}.")
        return
    for kind, title in (("complaint", "What to fix first"), ("request", "What is asked for")):
        if rows := [_problem_row(each) for each in found.items if each.kind == kind]:
            headers = ["Id>", title, "Reviews>", "Rate>", "Rivals>", "Trend>", f"Cost in {unit}>"]
            show_table(
                f"{whose}, {period(found.since, found.slice)}: {found.reviews:,} reviews with text", headers, rows
            )
    for each in found.items[:_QUOTED]:
        show("\n".join([f"{each.name}: {each.summary}.", *(f'  "{quote.text}"' for quote in each.quotes), ""]))


def _problem_row(problem: ProblemOut) -> list[str]:
    cost = f"{problem.cost:.2f} ({problem.cost_low:.2f} to {problem.cost_high:.2f})" if problem.has_a_cost else "-"
    rates = figure(problem.rate, ".1%"), figure(problem.rivals_rate, ".1%"), figure(problem.trend, "+.1%")
    name = f"{problem.name} (“{problem.subject}” in general)" if problem.subject else problem.name
    return [str(problem.id), name, f"{problem.reviews:,}", *rates, cost]


def words_of(topic: TopicOut) -> str:
    return ", ".join(word.word for word in topic.words)
