"""The first page and the Brief, which tell of one subject in the same sentences."""

from datetime import date
from functools import partial
from itertools import dropwhile
from math import ceil
from typing import Any

from fastapi import Response

from service.base.paging import EVERYTHING
from service.dashboard import conclusions
from service.dashboard.alert_links import alert_link
from service.dashboard.charts import rank_chart, score_chart
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.records.alerts import Alert
from service.records.brands import get_brand
from service.results.alerts.listing import list_incidents
from service.results.brief.schemas import BriefChoice, BriefOut, Line
from service.results.brief.strengths_and_weaknesses import first_problems
from service.results.brief.subject import Subject
from service.results.brief.writing import brief_on, subject_of
from service.results.periods import LEAST_REVIEWS
from service.results.problems.listing import ProblemOut
from service.results.scores.listing import list_rankings
from service.results.scores.topic_tallies import ALL_READ, count_mentions

router = page_router("/markets/{market}")

_TREND_SLICES = 24
_ROW, _ROWS_ABOVE_A_CHART = 110, 28  # characters, and how many such rows leave room on one sheet


@router.get("")
def show_overview(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (subject := _subject(view, asked)):
            return view.render_empty()
        shared, compared = _shared(view, asked, subject, slices=36, brands=5), subject.compared
        ranks = rank_chart(view, shared["choice"], shared["history"])
        ranks["conclusion"] = conclusions.of_ranks(view, subject.brand, subject.ranked_label, shared["history"])
        return view.render(
            "overview",
            brief=brief_on(subject, ["news"]),
            problems=_with_trends(view, subject),
            counted=subject.topic_labels,
            places=[place for place in subject.places if not compared or place.ranking.brand in compared],
            ranked=subject.ranked,
            unranked=subject.unranked,
            fairness=subject.fairness,
            ranks=ranks,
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
    session, market = view.session, view.market
    choice = Choice.of(view, asked.model_copy(update={"brand": subject.brand}), slices=slices, brands=brands)
    period = market.calendar.period(choice.first, choice.last)
    history = list_rankings(session, market, period, EVERYTHING, view.now, brands=choice.shown).items
    shown = Alert.brand_id.in_([get_brand(session, market, name).id for name in choice.shown])
    events = list_incidents(session, market, view.now, shown, Alert.slice.between(*period))
    scores = score_chart(view, choice, history, events)
    scores["conclusion"] = conclusions.of_scores(view, subject.brand, subject.ranked_label, history)
    return {"choice": choice, "history": history, "scores": scores, "line_link": partial(_line_link, view, asked)}


def _with_trends(view: MarketView, subject: Subject) -> list[tuple[ProblemOut, dict[str, float | None]]]:
    """Return the first problems, each with its rate in those slices of the period that have enough reviews."""
    session, market, problems = view.session, view.market, first_problems(subject)
    ids, ours = [each.id for each in problems], [subject.brand_id]
    counts = count_mentions(session, market, ids, ours, subject.frame.counted, by_slice=True)
    starts = list(map(market.calendar.parse, view.every_label(*subject.topic_labels)[-_TREND_SLICES:]))
    starts = list(dropwhile(lambda start: counts[ALL_READ, start] < LEAST_REVIEWS, starts))

    def rate(problem: ProblemOut, start: date) -> float | None:
        texts = counts[ALL_READ, start]
        return counts[problem.id, start] / texts if texts >= LEAST_REVIEWS else None

    return [(each, {market.calendar.label(start): rate(each, start) for start in starts}) for each in problems]


def _printed_rows(brief: BriefOut) -> int:
    lines = [line for section in brief.sections for line in section.lines]
    return sum(ceil(len(text) / _ROW) for line in lines for text in (line.text, line.quote or ""))


def _line_link(view: MarketView, asked: Asked, line: Line) -> str | None:
    if line.alert:
        return alert_link(view, *list_incidents(view.session, view.market, view.now, Alert.id == line.alert))
    if line.reviews and "problem" in line.reviews:
        scope = {name: value for name, value in line.reviews.items() if name != "problem"}
        return view.link(f"problems/{line.reviews['problem']}", **scope, rival=asked.rival)
    return view.link("reviews", **line.reviews) if line.reviews else None
