from functools import partial
from typing import Annotated, get_args

from fastapi import Form, Query, Response
from pydantic import ConfigDict

from model.text.search import marked, parse_search
from service.admin.corrections import NewCorrection, correct, wider_change
from service.base.paging import Paging
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.readings.topics import Noun, get_topic, served_problems
from service.records.markets import lock_market
from service.results.counting import count_reviews
from service.results.filters import ReviewFilter
from service.results.reviews import list_reviews
from service.results.scores.listing import list_sources

router = page_router("/markets/{market}")

_PER_PAGE, _MOST_COUNTED = 30, 10_000


class _Correction(NewCorrection):
    model_config = ConfigDict(extra="ignore")

    topic: int  # or a problem
    belongs: bool | None = None
    source: str = ""  # a form cannot tell an empty one from none


@router.get("/reviews")
def show_reviews(
    market: str, wanted: Annotated[ReviewFilter, Query()], visit: Reader, cursor: str | None = None
) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        for noun in get_args(Noun):  # one that was merged leads to its successor
            if chosen := getattr(wanted, noun):
                setattr(wanted, noun, get_topic(view.session, view.market, chosen, noun).id)
        search = parse_search(f"{wanted.q or ''} {wanted.term or ''}", rules := view.market.language_rules)
        page = list_reviews(view.session, view.market, wanted, Paging(_PER_PAGE, cursor))
        most = _MOST_COUNTED if view.is_large else None
        count = count_reviews(view.session, view.market, wanted, most)
        return view.render(
            "reviews",
            wanted=wanted,
            page=page,
            count=count,
            is_cut_short=count == most,
            names={
                noun: {at: name for at, name, its in view.labels.values() if its == noun} for noun in get_args(Noun)
            },
            sought=partial(marked, query=search, rules=rules[0]) if search.needed else None,
            sources=list_sources(view.session, view.market),
        )


@router.post("/reviews/corrections")
def correct_a_passage(
    market: str,
    wanted: Annotated[ReviewFilter, Query()],
    form: Annotated[_Correction, Form()],
    visit: Admin,
    cursor: str | None = None,
) -> Response:
    with visit.db.write() as session:
        found = lock_market(session, market)
        noun: Noun = "problem" if any(each.id == form.topic for each in served_problems(session, found)) else "topic"
        correct(session, found, form.topic, form, visit.now, noun)
    back = market_url(market, "reviews", cursor=cursor, **wanted.model_dump())
    with viewing(visit, market) as view:
        topic = get_topic(view.session, view.market, form.topic, noun)
        wider = wider_change(view.session, view.market, topic, form)
        return view.render("wider_change", topic=topic, wider=wider, back=back) if wider else see_other(back)
