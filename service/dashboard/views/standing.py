from collections.abc import Sequence
from typing import NamedTuple

from fastapi import Response

from service.base.paging import EVERYTHING
from service.dashboard.charts import Chart, rank_chart, score_chart
from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.alerts.listing import list_alerts
from service.results.scores.listing import RankingOut, list_rankings, ranking_in

router = page_router("/markets/{market}")


class Place(NamedTuple):
    row: RankingOut
    before: RankingOut | None  # in the slice before
    moved: int | None  # places, among the brands that are ranked in both


@router.get("")
def show_standing(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        choice = Choice.of(view, asked, slices=36, brands=5)
        rows = history(view, choice)
        return view.render(
            "standing",
            choice=choice,
            places=places(view, asked.slice),
            history=rows,
            scores=scores_with_alerts(view, choice, rows),
            ranks=rank_chart(view, choice, rows),
        )


def places(view: MarketView, label: str | None) -> list[Place]:
    def ranking(label: str | None) -> list[RankingOut]:
        return ranking_in(view.session, view.market, label, view.now).items

    if not (rows := ranking(label)):
        return []
    calendar = view.market.calendar
    earlier = {row.brand: row for row in ranking(calendar.label(calendar.before(calendar.parse(rows[0].slice))))}
    earlier_ranks = {row.brand: row.rank for row in earlier.values() if row.rank}
    ranks = {row.brand: (row.rank, earlier_ranks[row.brand]) for row in rows if row.rank and row.brand in earlier_ranks}
    moved = {
        brand: sum((other_was < was) - (other < rank) for other, other_was in ranks.values())
        for brand, (rank, was) in ranks.items()
    }
    return [Place(row, earlier.get(row.brand), moved.get(row.brand)) for row in rows]


def history(view: MarketView, choice: Choice) -> list[RankingOut]:
    period = view.market.calendar.period(choice.first, choice.last)
    return list_rankings(view.session, view.market, period, EVERYTHING, view.now, brands=choice.shown).items


def scores_with_alerts(view: MarketView, choice: Choice, rows: Sequence[RankingOut]) -> Chart:
    """Only score alerts are marked: the other kinds say nothing of the line."""
    moves = list_alerts(view.session, view.market, choice.shown, None, EVERYTHING, view.now, "score") if rows else None
    return score_chart(view, choice, rows, moves.items if moves else [])
