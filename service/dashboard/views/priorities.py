from fastapi import Response

from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.records.calendar import Period
from service.results.heat_map import recent_slices
from service.results.priorities import PriorityQuery, list_priorities
from service.results.scores.listing import brands_by_reviews

router = page_router("/markets/{market}")


@router.get("/priorities")
def show_priorities(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not (largest := brands_by_reviews(view.session, view.market, Period())):
            return view.render_empty()
        asked.brand = asked.brand or largest[0]
        choice = Choice.of(view, asked, slices=recent_slices(view.session, view.market), brands=1)
        wanted = PriorityQuery(
            brand=asked.brand, rivals=choice.compared, since=choice.first, slice=choice.last, where=asked.where
        )
        found = list_priorities(view.session, view.market, wanted)
        return view.render(
            "priorities",
            choice=choice,
            found=found,
            costly=[item for item in found.items if item.cost_low > 0],
            others=sorted((item for item in found.items if item.cost_low <= 0), key=lambda item: -item.complaints),
        )
