from typing import Annotated, NamedTuple

from fastapi import Query, Response

from service.base.paging import EVERYTHING
from service.base.words import counted, percent, signed, upper_first
from service.dashboard import conclusions
from service.dashboard.charts import Chart
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.readings.fits import NO_TOPIC
from service.records.calendar import Period
from service.results.brief.schemas import BriefChoice
from service.results.brief.why import told_change
from service.results.brief.writing import subject_of
from service.results.counting import count_reviews
from service.results.drivers.listing import explain_by_problems, explain_change, list_rising_terms
from service.results.drivers.ranking import leading_causes, visible
from service.results.drivers.schemas import Comparison, DriverOut, DriversOut
from service.results.filters import ReviewFilter
from service.results.periods import LEAST_REVIEWS
from service.results.scores.listing import largest_brand, list_scores

router = page_router("/markets/{market}")

_BARS, _TERMS = 8, 12
_LEAST_REVIEWS = 5  # of a rising word: among thousands of words, some rare ones rise by chance


class _Asked(Comparison):
    brand: str = ""


class Cause(NamedTuple):
    driver: DriverOut
    reviews: str  # how many are behind it, in words
    href: str
    shares: list[str]  # before and now


class Rest(NamedTuple):
    name: str
    size: float


@router.get("/why")
def show_why(market: str, asked: Annotated[_Asked, Query()], visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (largest := largest_brand(view.session, view.market, asked.slice)):
            return view.render_empty()
        asked.brand = asked.brand or largest
        if not (asked.slice or asked.since or asked.baseline_from or asked.baseline_to or asked.where):
            _open_on_the_headline(view, asked)
        scores = list_scores(view.session, view.market, asked.brand, Period(), EVERYTHING, view.now).items
        if asked.since:  # as on the other pages, a period without an end runs to the latest slice
            asked.slice = asked.slice or view.slices[-1]
        asked.slice = asked.slice or next((row.slice for row in reversed(scores) if row.slice <= view.lead), None)
        later = view.whole_page()
        explain = explain_change if visit.request.query_params.get("by") else explain_by_problems
        change = explain(view.session, view.market, asked, words=not later)
        too_few = min(change.reviews, change.baseline_reviews) < LEAST_REVIEWS
        found = [] if too_few else causes(view, change, _BARS)
        terms = [] if later else list_rising_terms(view.session, view.market, asked)
        return view.render(
            "why",
            asked=asked,
            later=later,
            too_few=too_few,
            change=change,
            labels=sorted({change.slice, *(row.slice for row in scores)}),
            causes=found,
            rest=rest_of(change, found),
            waterfall=_waterfall(view, change, found),
            terms=[term for term in terms if term.reviews >= _LEAST_REVIEWS][:_TERMS],
        )


def _open_on_the_headline(view: MarketView, asked: _Asked) -> None:
    """Where the Overview tells of a clear change, explain that one."""
    subject = subject_of(view.session, view.market, BriefChoice(brand=asked.brand), view.coverage, view.now)
    if told := subject and told_change(subject):
        asked.baseline_from, asked.baseline_to, asked.slice = told[0].since, told[0].slice, told[1].slice


def causes(view: MarketView, change: DriversOut, most: int) -> list[Cause]:
    found, quoted = [], set[str]()
    for driver in leading_causes(visible(change.items, view.scale.radius), change.change, most):
        driver.quotes = [quote for quote in driver.quotes if quote.text not in quoted]  # one may serve two topics
        quoted.update(quote.text for quote in driver.quotes)
        found.append(_cause(view, change, driver))
    return found


def rest_of(change: DriversOut, found: list[Cause]) -> Rest | None:
    """Sum the drivers that are not named as causes."""
    named = [cause.driver for cause in found]
    if all(driver in named for driver in change.items):
        return None
    return Rest(
        "Everything else" if named else "No clear cause", change.change - sum(driver.contribution for driver in named)
    )


def _cause(view: MarketView, change: DriversOut, driver: DriverOut) -> Cause:
    if (outlier := change.outlier) and driver.name == upper_first(outlier.name):
        return Cause(driver, counted(outlier.reviews), view.link("reviews", brand=change.brand, **outlier.filter), [])
    wanted = ReviewFilter(brand=change.brand, since=change.since, slice=change.slice, where=view.where)
    setattr(wanted, change.by, NO_TOPIC if driver.is_the_rest else driver.subject)
    if has_gone := driver.share == 0:
        wanted.since, wanted.slice = change.baseline_from, change.baseline_to
    reviews = counted(count_reviews(view.session, view.market, wanted))
    return Cause(
        driver, reviews + " before" * has_gone, view.link("reviews", **wanted.model_dump()), _shares(change, driver)
    )


def _shares(change: DriversOut, driver: DriverOut) -> list[str]:
    """As on the other pages, a topic's share is of the talk about topics, which leaves out the general verdicts."""
    if driver.kind in ("mix", "problem"):
        return []
    among = [each for each in change.items if each.kind == "topic" or driver.is_the_rest]
    return [
        percent((getattr(driver, when) or 0) / (sum(getattr(each, when) or 0 for each in among) or 1))
        for when in ("share_before", "share")
    ]


def _waterfall(view: MarketView, change: DriversOut, found: list[Cause]) -> Chart:
    all_reviews = view.link("reviews", brand=change.brand, since=change.since, slice=change.slice)
    everything = f"{counted(change.reviews)} in all", all_reviews
    steps = [(cause.driver.name, cause.driver.contribution, cause.reviews, cause.href) for cause in found]
    if rest := rest_of(change, found):
        steps.append((*rest, *everything))
    bars = []
    for name, size, reviews, href in [*steps, ("The whole change", change.change, *everything)]:
        figure = signed(view.change(size))
        tip = [name, f"{figure} {view.unit}", reviews]
        bars.append({"name": name, "size": view.change(size), "figure": figure, "tip": tip, "href": href})
    conclusion = conclusions.of_a_change(view, change, [cause.driver for cause in found])
    return {"kind": "waterfall", "bars": bars, "conclusion": conclusion}
