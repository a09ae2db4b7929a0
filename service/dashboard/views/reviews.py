from typing import Annotated

from fastapi import Form, Query, Response
from pydantic import ConfigDict

from service.admin.topic_editing import NewCorrection, correct
from service.base.paging import Paging
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader
from service.readings.topics import served_topics
from service.records.markets import lock_market
from service.results.counting import count_reviews
from service.results.filters import ReviewFilter
from service.results.reviews import list_reviews
from service.results.scores.listing import list_sources

router = page_router("/markets/{market}")

_PER_PAGE, _MOST_COUNTED = 30, 10_000


class _Correction(NewCorrection):
    model_config = ConfigDict(extra="ignore")

    topic: int
    source: str = ""  # a form cannot tell an empty one from none


@router.get("/reviews")
def show_reviews(
    market: str, wanted: Annotated[ReviewFilter, Query()], visit: Reader, cursor: str | None = None
) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        page = list_reviews(view.session, view.market, wanted, Paging(_PER_PAGE, cursor))
        most = _MOST_COUNTED if view.is_large else None
        count = count_reviews(view.session, view.market, wanted, most)
        return view.render(
            "reviews",
            wanted=wanted,
            page=page,
            count=count,
            is_cut_short=count == most,
            topics={topic.id: topic.name for topic in served_topics(view.session, view.market)},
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
        correct(session, lock_market(session, market), form.topic, form, visit.now)
    return see_other(market_url(market, "reviews", cursor=cursor, **wanted.model_dump()))
