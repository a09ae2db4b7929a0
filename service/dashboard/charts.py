"""What each chart shows, as plain data. static/charts.js draws it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from service.base.words import counted, figure, slice_name, upper_first
from service.dashboard.alert_links import alert_link
from service.dashboard.choice import Choice
from service.dashboard.market_view import MarketView
from service.results.alerts.schemas import IncidentOut
from service.results.alerts.summary import move_of, news_of
from service.results.scores.listing import RankingOut

Chart = dict[str, Any]

_LEAST_SLICES = 12
_KINDS = ("surge", "score", "topic")  # a point has one mark, for the first of these


def score_chart(view: MarketView, choice: Choice, rows: Sequence[RankingOut], alerts: Sequence[IncidentOut]) -> Chart:
    """Our brand's alerts are all marked, and of its rivals' the moves."""
    events = defaultdict[tuple[str, str], list[IncidentOut]](list)
    for alert in sorted(alerts, key=lambda alert: (_KINDS.index(alert.kind), -(alert.count or 0))):
        if alert.kind == "score" or alert.brand == choice.ours:
            events[alert.brand, alert.slice].append(alert)

    def point(row: RankingOut) -> dict[str, Any] | None:
        if row.score is None or row.low is None or row.high is None:
            return None
        value, low, high = map(view.stars, (row.score, row.low, row.high))
        found = _point(view, row, value, f"{figure(value)} {view.unit}, likely {figure(low)} to {figure(high)}")
        if own := events[row.brand, row.slice]:
            found["alert"] = _event(view, own, found["tip"][:2])
        return found | {"low": low, "high": high}

    return _lines(view, choice, {(row.brand, row.slice): point(row) for row in rows}) | {"limits": view.scale}


def _event(view: MarketView, alerts: Sequence[IncidentOut], where: Sequence[str]) -> dict[str, Any]:
    told = [
        upper_first(move_of(each, view.scale).removeprefix(f"{each.brand} ") if each.kind == "score" else news_of(each))
        for each in alerts
    ]
    return {
        **alerts[0].model_dump(include={"kind", "direction"}),
        "name": told[0],
        "tip": [*where, *(f"Alert: {each}" for each in told)],
        "href": alert_link(view, alerts[0]),
    }


def rank_chart(view: MarketView, choice: Choice, rows: Sequence[RankingOut]) -> Chart:
    points = {
        (row.brand, row.slice): _point(
            view, row, row.rank, f"Rank {row.rank}, could be {row.rank_low} to {row.rank_high}"
        )
        for row in rows
        if row.rank
    }
    return _lines(view, choice, dict(points)) | {"ranks": True}


def _point(view: MarketView, row: RankingOut, value: float, in_words: str) -> dict[str, Any]:
    return {
        "value": value,
        "provisional": not view.is_whole(row.slice),
        "tip": [row.brand, view.period(row.slice), in_words, counted(row.reviews)],
        "href": view.link("reviews", brand=row.brand, slice=row.slice),
    }


def _lines(view: MarketView, choice: Choice, points: dict[tuple[str, str], dict[str, Any] | None]) -> Chart:
    """Unless a start was chosen, years of rivals alone would squeeze our own line into a corner."""
    labels = view.every_label(choice.first, choice.last)
    if not choice.asked.since:
        ours = next((at for at, label in enumerate(labels) if points.get((choice.ours or "", label))), 0)
        labels = labels[min(ours, max(len(labels) - _LEAST_SLICES, 0)) :]
    series = [
        {"name": brand, "ours": brand == choice.ours, "points": [points.get((brand, label)) for label in labels]}
        for brand in choice.shown
    ]
    period = view.period(labels[0], choice.last)
    return {"kind": "lines", "period": period, "labels": list(map(slice_name, labels)), "series": series}
