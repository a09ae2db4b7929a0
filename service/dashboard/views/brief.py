from collections.abc import Sequence
from itertools import accumulate

from fastapi import Response

from service.base.paging import Paging
from service.dashboard.alert_links import alert_link
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import viewing
from service.dashboard.pages import page_router
from service.dashboard.views.heat_map import topic_rows
from service.dashboard.views.standing import history, places, scores_with_alerts
from service.dashboard.views.why import causes, rest_of
from service.dashboard.visits import Reader
from service.records.calendar import Period
from service.results.alerts.listing import list_alerts
from service.results.drivers.listing import explain_change
from service.results.drivers.schemas import Comparison
from service.results.heat_map import recent_slices
from service.results.scores.listing import RankingOut, brands_by_reviews

router = page_router("/markets/{market}")

_ENOUGH_REVIEWS, _MOST_POOLED = 30, 6
_EACH = 3  # of alerts, causes, strengths and weaknesses: more would not fit one page


@router.get("/brief")
def show_brief(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        session, found = view.session, view.market
        if not (largest := brands_by_reviews(session, found, Period())):
            return view.render_empty()
        asked.brand = asked.brand or largest[0]
        choice = Choice.of(view, asked, slices=24, brands=4)
        recent = Choice.of(view, asked, slices=recent_slices(session, found), brands=1)
        rows, brand = history(view, choice), choice.shown[0]
        own = [row for row in rows if row.brand == brand]
        label = next((row.slice for row in reversed(own) if not row.provisional), own[-1].slice if own else None)
        ranking = places(view, label) if label else []
        since = _start_of_enough([row for row in own if label and row.slice <= label])
        change = explain_change(session, found, Comparison(brand=brand, since=since, slice=label or choice.last))
        moved = causes(view, change, _EACH)
        compared = [row for row in topic_rows(view, recent) if row.lead is not None]
        return view.render(
            "brief",
            choice=choice,
            recent=recent,
            place=next((place for place in ranking if place.row.brand == brand), None),
            ranked=sum(place.row.rank is not None for place in ranking),
            scores=scores_with_alerts(view, choice, rows),
            alerts=list_alerts(session, found, [brand], None, Paging(_EACH), view.now).items,
            why=alert_link,
            change=change,
            causes=moved,
            rest=rest_of(change, moved),
            weaknesses=[row for row in compared[:_EACH] if (row.lead or 0) < 0],
            strengths=[row for row in compared[::-1][:_EACH] if (row.lead or 0) > 0],
        )


def _start_of_enough(rows: Sequence[RankingOut]) -> str | None:
    """Pool a small brand's latest slices, so that its causes do not rest on a review or two."""
    latest = rows[-_MOST_POOLED:][::-1]
    totals = accumulate(row.reviews for row in latest)
    enough = (row for row, total in zip(latest, totals, strict=True) if total >= _ENOUGH_REVIEWS or row is latest[-1])
    return next((row.slice for row in enough), None)
