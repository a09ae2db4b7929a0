from fastapi import Response

from service.base.paging import EVERYTHING
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.problems.listing import ProblemQuery, list_problems
from service.results.scores.listing import largest_brand

router = page_router("/markets/{market}")


@router.get("/priorities")
@router.get("/requests")
def show_priorities(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (largest := largest_brand(view.session, view.market, asked.slice)):
            return view.render_empty()
        asked.brand = asked.brand or largest
        choice = Choice.of(view, asked, brands=1)
        wanted = ProblemQuery(**dict(choice.scope), kind="request" if view.page == "requests" else "complaint")
        found = list_problems(view.session, view.market, wanted, EVERYTHING)
        return view.render("priorities", choice=choice, found=found, kind=wanted.kind)
