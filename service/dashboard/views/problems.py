"""A problem's own page."""

from datetime import date
from typing import Annotated, Any

from fastapi import Form, Response

from service.admin.topic_editing import ProblemChange, change_topic, describe_settings
from service.base.paging import Paging
from service.base.words import counted, rate, slice_name
from service.dashboard import conclusions
from service.dashboard.charts import Chart
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView, market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.readings.topics import get_topic
from service.records.markets import lock_market
from service.results.fairness import gaps_in, gaps_in_words
from service.results.filters import ReviewFilter
from service.results.problems.detail import LEAST_IN_A_SLICE, InSlice, ProblemDetail, get_problem
from service.results.reviews import list_reviews

router = page_router("/markets/{market}/problems")

_REVIEWS, _SLICES = 10, 36


@router.get("/{id:int}")
def show_problem(market: str, id: int, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        session, found = view.session, view.market
        choice = Choice.of(view, asked, brands=1)
        problem = get_problem(session, found, id, choice.scope)
        [settings] = describe_settings(session, found, stored := get_topic(session, found, id, "problem"))
        its_own = ReviewFilter(problem=problem.id, **choice.scope.model_dump(exclude={"rivals"}))
        period = found.calendar.period(choice.first, choice.last)
        gaps = dict(gaps_in(session, found, view.coverage, period, choice.compared)) if choice.ours else {}
        return view.render(
            "problem",
            gaps=gaps_in_words(gaps),
            choice=choice,
            problem=problem,
            stored=stored,
            cues=settings.cues,
            course=_course(view, choice, problem),
            within=its_own.model_dump(exclude_defaults=True),
            reviews=list_reviews(session, found, its_own, Paging(_REVIEWS)).items,
        )


@router.post("/{id:int}")
def change_problem(
    market: str,
    id: int,
    asked: Asked,
    visit: Admin,
    name: Annotated[str, Form()] = "",
    fixed_on: Annotated[date | None, Form()] = None,
) -> Response:
    with visit.db.write() as session:
        change = ProblemChange(name=name.strip() or None, fixed_on=fixed_on)
        change_topic(session, lock_market(session, market), id, change, visit.now)
    return see_other(market_url(market, f"problems/{id}", **asked.model_dump()))


def _course(view: MarketView, choice: Choice, problem: ProblemDetail) -> Chart:
    by_label, brand = {each.slice: each for each in problem.slices}, choice.ours or "All brands"
    earliest = min(choice.first, *[label for label in view.slices if label <= choice.last][-_SLICES:], choice.last)
    labels = view.every_label(min(max(min(by_label, default=choice.first), earliest), choice.last), choice.last)

    def point(row: InSlice | None, *, is_ours: bool) -> dict[str, Any] | None:
        if row is None or (is_ours and row.texts < LEAST_IN_A_SLICE):
            return None
        if (share := row.rate if is_ours else row.rivals_rate) is None:
            return None
        tip = [brand if is_ours else "Rivals", view.period(row.slice), rate(share)]
        found = {"value": round(100 * share, 2), "provisional": not view.is_whole(row.slice), "tip": tip}
        href = view.link("reviews", brand=choice.ours, problem=problem.id, slice=row.slice)
        return found | ({"tip": [*tip, f"{row.reviews:,} of {counted(row.texts)}"], "href": href} if is_ours else {})

    series = [
        {"name": name, "ours": is_ours, "points": [point(by_label.get(label), is_ours=is_ours) for label in labels]}
        for name, is_ours in [(brand, True), *[("Rivals", False)] * bool(choice.ours)]
    ]
    period = view.period(labels[0], labels[-1])
    return {
        "kind": "lines",
        "rates": True,
        "conclusion": conclusions.of_a_problem(view, choice, problem),
        "period": period,
        "labels": list(map(slice_name, labels)),
        "series": series,
    }
