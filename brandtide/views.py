"""A market's alerts and topics in the terminal, from the same functions that the API calls."""

from collections.abc import Sequence

from brandtide.terminal import show, show_table
from service.results.alerts.schemas import AlertOut, IncidentOut
from service.results.alerts.summary import counts_of, headline_of, shares_of, where_it_sits
from service.results.topics import TopicOut


def show_alerts(title: str, alerts: Sequence[IncidentOut]) -> None:
    """A replay's incidents have no drivers."""
    show(f"{title}: {len(alerts):,}.\n" if alerts else f"{title}: none.")
    if moves := [alert for alert in alerts if alert.kind == "score"]:
        _show_moves(moves)
    for kind, heading in (("surge", "Surges"), ("topic", "Topic alerts")):
        if rows := [[alert.slice, alert.status, _story(alert)] for alert in alerts if alert.kind == kind]:
            show_table(heading, ["Slice", "Status", "What happened"], rows, spaced=True)


def _story(alert: IncidentOut) -> str:
    lines = [headline_of(alert), counts_of(alert) + " Most rivals have the same." * alert.market_wide]
    if isinstance(alert, AlertOut):
        words = next((driver.words[:4] for driver in alert.drivers), [])
        lines += [shares_of(alert), where_it_sits(alert), f"Rising: {', '.join(words)}." * bool(words)]
    return "\n".join(filter(None, lines))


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
    top = next((each for each in alert.drivers if each.is_clear), None) if isinstance(alert, AlertOut) else None
    parts = ["the whole market moved" * alert.market_wide, top.name if top else ""]
    if top and top.words:
        parts.append(f"rising: {', '.join(top.words[:4])}")
    sits = where_it_sits(alert) if isinstance(alert, AlertOut) else ""
    return "\n".join(filter(None, ("; ".join(filter(None, parts)), sits)))


def words_of(topic: TopicOut) -> str:
    return ", ".join(word.word for word in topic.words)
