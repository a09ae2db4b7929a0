"""What each chart shows, as plain data. static/charts.js draws it."""

from collections.abc import Sequence
from typing import Any

from service.base.words import counted, figure
from service.dashboard.alert_links import alert_link
from service.dashboard.choice import Choice
from service.dashboard.market_view import MarketView
from service.results.alerts.schemas import AlertOut
from service.results.alerts.summary import move_of
from service.results.scores.listing import RankingOut

Chart = dict[str, Any]


def score_chart(view: MarketView, choice: Choice, rows: Sequence[RankingOut], alerts: Sequence[AlertOut]) -> Chart:
    marks = {(alert.brand, alert.slice): alert for alert in alerts}

    def point(row: RankingOut) -> dict[str, Any] | None:
        if row.score is None or row.low is None or row.high is None:
            return None
        value, low, high = map(view.stars, (row.score, row.low, row.high))
        found = _point(view, row, value, f"{figure(value)} {view.unit}, likely {figure(low)} to {figure(high)}")
        if alert := marks.get((row.brand, row.slice)):
            tip = [*found["tip"][:2], f"Alert: {move_of(alert, view.scale)}", "Click to see why"]
            found["alert"] = {"direction": alert.direction, "tip": tip, "href": alert_link(view, alert)}
        return found | {"low": low, "high": high}

    return _lines(view, choice, {(row.brand, row.slice): point(row) for row in rows}) | {"limits": view.scale}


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
    labels = view.every_label(choice.first, choice.last)
    series = [
        {"name": brand, "ours": brand == choice.ours, "points": [points.get((brand, label)) for label in labels]}
        for brand in choice.shown
    ]
    period = view.period(choice.first, choice.last)
    return {"kind": "lines", "period": period, "labels": list(map(view.period, labels)), "series": series}
