from itertools import groupby
from typing import Annotated, Literal

from fastapi import Depends, Form, Response

from service.base.paging import EVERYTHING
from service.dashboard.market_view import MarketView, market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.records.brands import get_brand
from service.records.markets import AnalysisName, lock_market
from service.results.analyses.neighbours import list_neighbours
from service.results.analyses.outcomes import list_outcomes
from service.results.analyses.state import Subject, analyses_of, brands_with_product, choose_analyses
from service.results.analyses.tags import Mark, MarkedPhrase, list_marks, list_tags, mark_phrase
from service.results.reviews import commonest_products

router = page_router("/markets/{market}/analyses")

_PRODUCTS_OFFERED = 500

About = Annotated[Subject, Depends()]


@router.get("/tags")
def show_tags(market: str, subject: About, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        subject, products = _chosen(view, subject, "tags")
        found, marks = list_tags(view.session, view.market, subject, EVERYTHING), list_marks(view.session, view.market)
        return view.render("tags", found=found, subject=subject, products=products, marks=marks)


@router.get("/outcomes")
def show_outcomes(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        found = list_outcomes(view.session, view.market, None, EVERYTHING)
        responses = [list(themes) for _, themes in groupby(found.items, lambda theme: theme.response)]
        return view.render("outcomes", found=found, responses=responses)


@router.get("/neighbours")
def show_neighbours(market: str, subject: About, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not view.brands:
            return view.render_empty()
        subject, products = _chosen(view, subject, "neighbours")
        found = list_neighbours(view.session, view.market, subject, EVERYTHING)
        return view.render("neighbours", found=found, subject=subject, products=products)


@router.post("/tags/marks")
def mark_a_phrase(
    market: str,
    subject: About,
    phrase: Annotated[str, Form()],
    visit: Admin,
    mark: Annotated[Mark | None, Form()] = None,
) -> Response:
    with visit.db.write() as session:
        mark_phrase(session, lock_market(session, market), MarkedPhrase(phrase=phrase, mark=mark))
    return see_other(market_url(market, "analyses/tags", **subject.model_dump()))


@router.post("/{name}/{switch}")
def turn_on_or_off(
    market: str, name: AnalysisName, switch: Literal["on", "off"], subject: About, visit: Admin
) -> Response:
    with visit.db.write() as session:
        found = lock_market(session, market)
        others = analyses_of(session, found).keys() - {name}
        choose_analyses(session, found, {*others, name} if switch == "on" else others, visit.now)
    return see_other(market_url(market, f"analyses/{name}", **subject.model_dump()))


def _chosen(view: MarketView, asked: Subject, name: AnalysisName) -> tuple[Subject, list[str | None]]:
    """A product always has its brand. One that the chosen brand lacks is looked for among the others."""
    brand = asked.brand and get_brand(view.session, view.market, asked.brand).name
    if asked.product:
        owners = brands_with_product(view.session, view.market, asked.product)
        brand = brand if brand in owners else owners[0]
    if not (brand := brand or next(iter(view.brands), None)):
        return Subject(), []
    is_on = name in view.status.analyses
    offered = commonest_products(view.session, view.market, brand, _PRODUCTS_OFFERED) if is_on else []
    return Subject(product=asked.product or None, brand=brand), offered
