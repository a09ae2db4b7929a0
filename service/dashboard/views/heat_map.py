from itertools import chain, zip_longest
from math import ceil
from typing import NamedTuple

from fastapi import Response

from service.dashboard.choice import Asked, Choice
from service.dashboard.market_view import MarketView, viewing
from service.dashboard.pages import page_router
from service.dashboard.visits import Reader
from service.results.heat_map import HeatCell, heat_map

router = page_router("/markets/{market}")

_SHADE = 0.15  # in polarity, of each of the four on either side
_SHADES, _ON_A_SLIDE = 4, 8
_HEADINGS = {"behind": "Behind", "ahead": "Ahead", "level": "No clear difference", "thin": "Too few to compare"}


class TopicRow(NamedTuple):
    topic: int
    name: str
    cells: dict[str, HeatCell]  # by brand
    ours: HeatCell | None


@router.get("/heat-map")
def show_heat_map(market: str, asked: Asked, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        if not view.slices:
            return view.render_empty()
        choice = Choice.of(view, asked, brands=8)
        rows = _topic_rows(view, choice)
        groups = _groups(choice, rows)
        return view.render(
            "heat_map",
            choice=choice,
            rows=rows,
            groups=groups,
            shade=_shade,
            conclusion=rows and _conclusion(choice, groups),
            on_the_slide={row.topic for row in _for_a_slide(groups)},
        )


def _conclusion(choice: Choice, groups: dict[str, list[TopicRow]]) -> str:
    ours, rivals = choice.ours, choice.rivals_in_words
    if not ours:
        return f"“{groups[''][0].name}” is the topic that most reviews raise"
    behind, ahead, level = (groups.get(_HEADINGS[each]) for each in ("behind", "ahead", "level"))
    if behind:
        return f"{ours} trails {rivals} above all on “{behind[0].name}”"
    if ahead:
        return f"{ours} leads {rivals} above all on “{ahead[0].name}”, and clearly trails on no topic"
    if level:
        return f"There is no clear difference between {ours} and {rivals} on any topic"
    return f"There are too few reviews to show a clear difference between {ours} and {rivals}"


def _for_a_slide(groups: dict[str, list[TopicRow]]) -> list[TopicRow]:
    """Take weaknesses and strengths by turns, so that neither crowds the other out, and then the rest."""
    turns = chain(*zip_longest(*(groups.get(_HEADINGS[each], ()) for each in ("behind", "ahead"))))
    return list({row.topic: row for row in chain(turns, *groups.values()) if row}.values())[:_ON_A_SLIDE]


def _topic_rows(view: MarketView, choice: Choice) -> list[TopicRow]:
    """Put first the topics on which our brand clearly trails or leads, the weightiest on top, and then the largest."""
    by_topic: dict[int, dict[str, HeatCell]] = {}
    for cell in heat_map(
        view.session, view.market, choice.first, choice.last, choice.compared, choice.asked.where
    ).items:
        if cell.brand in choice.shown:
            by_topic.setdefault(cell.topic, {})[cell.brand] = cell
    rows = [
        TopicRow(topic, next(iter(cells.values())).name, cells, cells.get(choice.ours or ""))
        for topic, cells in by_topic.items()
    ]
    return sorted(
        rows,
        key=lambda row: (-abs(row.ours.weight if row.ours else 0), -sum(cell.reviews for cell in row.cells.values())),
    )


def _groups(choice: Choice, rows: list[TopicRow]) -> dict[str, list[TopicRow]]:
    """Return the rows under headings that say how our brand stands."""
    if not choice.ours:
        return {"": rows}
    groups: dict[str, list[TopicRow]] = {heading: [] for heading in _HEADINGS.values()}
    for row in rows:
        groups[_HEADINGS[_shade(row.ours).partition("-")[0] if row.ours else "thin"]].append(row)
    return {heading: found for heading, found in groups.items() if found}


def _shade(cell: HeatCell) -> str:
    if cell.thin or cell.lead is None:
        return "thin"
    if not cell.lead_is_clear:
        return "level"
    return f"{'ahead' if cell.lead > 0 else 'behind'}-{min(ceil(abs(cell.lead) / _SHADE), _SHADES)}"
