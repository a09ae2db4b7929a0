from typing import Annotated

from fastapi import Depends, Response

from service.base.paging import Paging
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.readings.topics import served_topics
from service.results.filters import ReviewFilter, count_reviews
from service.results.reviews import list_reviews
from service.results.scores.listing import list_sources

router = page_router("/markets/{market}")

_PER_PAGE = 30


@router.get("/reviews")
def show_reviews(
    market: str, wanted: Annotated[ReviewFilter, Depends()], visit: Reader, cursor: str | None = None
) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        page = list_reviews(view.session, view.market, wanted, Paging(_PER_PAGE, cursor))
        return view.render(
            "reviews",
            wanted=wanted,
            page=page,
            count=count_reviews(view.session, view.market, wanted),
            topics={topic.id: topic.name for topic in served_topics(view.session, view.market)},
            sources=list_sources(view.session, view.market),
        )
