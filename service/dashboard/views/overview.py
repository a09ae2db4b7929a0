"""The first page and the Brief, which tell of one subject in the same sentences."""

from functools import partial
from math import ceil
from typing import Any

from fastapi import Response

from service.base.paging import EVERYTHING
from service.dashboard.alert_links import alert_link
from service.dashboard.charts import rank_chart, score_chart
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.alerts.listing import describe_alert, get_alert, list_alerts
from service.results.brief.schemas import BriefChoice, BriefOut, Line
from service.results.brief.subject import Subject
from service.results.brief.writing import brief_on, subject_of
from service.results.scores.listing import list_rankings

router = page_router("/markets/{market}")

_ROW, _ROWS_ABOVE_A_CHART = 110, 28  # characters, and how many such rows leave room on one sheet


@router.get("")
def show_overview(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (subject := _subject(view, asked)):
            return view.render_empty()
        shared, compared = _shared(view, asked, subject, slices=36, brands=5), subject.compared
        return view.render(
            "overview",
            brief=brief_on(subject, ("news", "priorities")),
            places=[place for place in subject.places if not compared or place.ranking.brand in compared],
            ranked=subject.ranked,
            fairness=subject.fairness,
            ranks=rank_chart(view, shared["choice"], shared["history"]),
            **shared,
        )


@router.get("/brief")
def show_brief(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (subject := _subject(view, asked)):
            return view.render_empty()
        brief, shared = brief_on(subject), _shared(view, asked, subject, slices=24, brands=4)
        return view.render("brief", brief=brief, fills_the_page=_printed_rows(brief) > _ROWS_ABOVE_A_CHART, **shared)


def _subject(view: MarketView, asked: Asked) -> Subject | None:
    """Until their reviews are scored, the brands would seem to have none."""
    choice = BriefChoice(brand=asked.brand, rivals=asked.rival, since=asked.since, slice=asked.slice)
    subject = subject_of(view.session, view.market, choice, view.coverage, view.now)
    return subject if subject and (subject.places or view.status.state != "working") else None


def _shared(view: MarketView, asked: Asked, subject: Subject, *, slices: int, brands: int) -> dict[str, Any]:
    """Only score alerts are marked on the chart: the other kinds say nothing of its lines."""
    session, market = view.session, view.market
    choice = Choice.of(view, asked.model_copy(update={"brand": subject.brand}), slices=slices, brands=brands)
    period = market.calendar.period(choice.first, choice.last)
    history = list_rankings(session, market, period, EVERYTHING, view.now, brands=choice.shown).items
    moves = list_alerts(session, market, choice.shown, None, EVERYTHING, view.now, "score", raised=period).items
    scores = score_chart(view, choice, history, moves)
    return {"choice": choice, "history": history, "scores": scores, "line_link": partial(_line_link, view, asked)}


def _printed_rows(brief: BriefOut) -> int:
    lines = [line for section in brief.sections for line in section.lines]
    return sum(ceil(len(text) / _ROW) for line in lines for text in (line.text, line.quote or ""))


def _line_link(view: MarketView, asked: Asked, line: Line) -> str | None:
    if line.alert:
        alert = get_alert(view.session, view.market, line.alert)
        return alert_link(view, describe_alert(view.session, view.market, alert, view.now))
    if line.reviews and "problem" in line.reviews:
        scope = {name: value for name, value in line.reviews.items() if name != "problem"}
        return view.link(f"problems/{line.reviews['problem']}", **scope, rival=asked.rival)
    return view.link("reviews", **line.reviews) if line.reviews else None
