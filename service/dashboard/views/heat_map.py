from typing import NamedTuple

from fastapi import Response

from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.heat_map import HeatCell, heat_map, recent_slices

router = page_router("/markets/{market}")

_SHADE = 0.08  # in score, of each of the four on either side
_SHADES = 4


class TopicRow(NamedTuple):
    topic: int
    name: str
    cells: dict[str, HeatCell]  # by brand
    lead: float | None  # ours over the other brands', where neither is thin


@router.get("/heat-map")
def show_heat_map(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        choice = Choice.of(view, asked, slices=recent_slices(view.session, view.market), brands=8)
        return view.render("heat_map", choice=choice, rows=topic_rows(view, choice), shade=_shade)


def topic_rows(view: MarketView, choice: Choice) -> list[TopicRow]:
    """Put first the topics on which our brand trails most, or else the largest."""
    by_topic: dict[int, dict[str, HeatCell]] = {}
    for cell in heat_map(view.session, view.market, choice.first, choice.last, ()).items:
        by_topic.setdefault(cell.topic, {})[cell.brand] = cell
    rows = []
    for topic, cells in by_topic.items():
        ours = cells.get(choice.ours or "")
        rows.append(
            TopicRow(topic, next(iter(cells.values())).name, cells, None if not ours or ours.thin else ours.lead)
        )
    return sorted(rows, key=lambda row: (row.lead is None, row.lead, -sum(cell.reviews for cell in row.cells.values())))


def _shade(cell: HeatCell) -> str:
    if cell.thin or cell.lead is None:
        return "thin"
    step = min(round(abs(cell.lead) / _SHADE), _SHADES)
    return f"{'ahead' if cell.lead > 0 else 'behind'}-{step}" if step else "level"
