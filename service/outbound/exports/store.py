"""Write a subject as CSV or JSON, a page at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

from pydantic import BaseModel

from service.base import limits
from service.base.database import Database
from service.base.errors import Invalid, NotFound
from service.base.paging import Paging
from service.base.spreadsheet import csv_lines
from service.base.words import listed
from service.outbound.exports.schemas import ExportFilter, Format, Subject
from service.outbound.exports.subjects import SUBJECTS, Lister
from service.readings.topics import served_topics
from service.readings.values import shown_scale
from service.records.markets import Market, get_market
from service.records.scale import Scale
from service.results.alerts.schemas import AlertOut
from service.results.analyses.outcomes import ThemeOut
from service.results.analyses.tags import TagOut
from service.results.heat_map import HeatCell
from service.results.reviews import ReviewOut

_LEVELS, _DIFFERENCES = ("score", "low", "high", "sentiment"), ("lead", "contribution", "score_gap")
_JSON_ONLY = ("passages",)
_NARROWED = ("reviews", "heat-map", "priorities", "drivers")
_LAST = (
    "copies",
    "origin",
    "is_clear",
    "language",
    "born_on",
    "pretrained",
    "concentration",
)  # a spreadsheet may find the other columns by their places
_LAST_BY_SHAPE: dict[type[BaseModel], Sequence[str]] = {
    HeatCell: ("low", "high", "lead_is_clear"),
    AlertOut: (
        "pretrained",
        "kind",
        "counted",
        "count",
        "usual",
        "day",
        "first_day",
        "last_day",
        "topic",
        "topic_name",
        "concentration",
    ),
}


def export(
    db: Database, name: str, subject: Subject, form: Format, wanted: ExportFilter, now: datetime
) -> Iterator[str]:
    """Return the document in pieces. A bad request is refused by this call, before the first piece."""
    if wanted.where and subject not in _NARROWED:
        raise Invalid(f"where: it narrows {listed(_NARROWED)}, but not {subject}")
    shape, lister = SUBJECTS[subject]
    with db.read() as session:
        market = get_market(session, name)
        scale = shown_scale(session, market)
        topics = {topic.id: topic.name for topic in served_topics(session, market)}
    pages = _pages(db, market.id, lister, wanted, now)
    pages = chain([next(pages)], pages)
    return _as_csv(shape, pages, scale, topics) if form == "csv" else _as_json(pages)


def _pages(
    db: Database, market_id: int, lister: Lister, wanted: ExportFilter, now: datetime
) -> Iterator[Sequence[BaseModel]]:
    """No transaction stays open while a slow reader takes a page."""
    cursor = None
    while True:
        with db.read() as session:
            if (market := session.get(Market, market_id)) is None:
                raise NotFound("The market was deleted during the export.")
            page = lister(session, market, wanted, Paging(limits.PAGE_ITEMS, cursor), now)
        yield page.items
        if (cursor := page.next) is None:
            return


def _as_json(pages: Iterator[Sequence[BaseModel]]) -> Iterator[str]:
    yield "["
    for number, items in enumerate(filter(None, pages)):
        yield ("," if number else "") + ",".join(f"\n{item.model_dump_json()}" for item in items)
    yield "\n]\n"


def _as_csv(
    shape: type[BaseModel], pages: Iterator[Sequence[BaseModel]], scale: Scale, topics: Mapping[int, str]
) -> Iterator[str]:
    """Figures from -1 to 1 are repeated on the market's own scale, as the dashboard shows them.

    The heat map's and tags' are polarities of passages, which have no such scale. Their columns stay, and are empty.
    """
    last = [name for name in _LAST_BY_SHAPE.get(shape, _LAST) if name in shape.model_fields]
    on_scale = () if shape is ThemeOut else (*_LEVELS, *_DIFFERENCES)
    converted = [name for name in on_scale if name in shape.model_fields and name not in last]
    first = [name for name in shape.model_fields if name not in (*last, *_JSON_ONLY, "attributes")]

    def cells(item: dict[str, Any]) -> Iterator[Any]:
        for name in first:
            yield json.dumps(item[name]) if name == "metrics" and item[name] else _as_cell(item.get(name))
        for name in converted:
            origin = scale.middle if name in _LEVELS else 0
            is_empty = item[name] is None or shape in (HeatCell, TagOut)
            yield None if is_empty else round(origin + item[name] * scale.radius, 2)
        yield from (_as_cell(item[name]) for name in last)
        if shape is ReviewOut:
            yield _as_cell([topics[topic] for topic in item["topics"] if topic in topics])
            # In a column of its own, a spreadsheet would turn the version 5.10 into 5.1.
            yield json.dumps(item["attributes"], ensure_ascii=False) if item["attributes"] else None

    header = [*first, *(f"{name}_in_{scale.unit}" for name in converted), *last]
    header += ["topic_names", "attributes"] * (shape is ReviewOut)
    yield "\N{BYTE ORDER MARK}" + csv_lines([header])  # without it, Excel assumes another encoding
    for items in pages:
        yield csv_lines(cells(item.model_dump(mode="json")) for item in items)


def _as_cell(value: Any, separator: str = "; ") -> Any:
    """A list becomes its items' labels, and an object its label."""
    if isinstance(value, list):
        return separator.join(str(_as_cell(item, ", ")) for item in value)
    if isinstance(value, dict):
        return next(value[label] for label in ("word", "name", "text", "id") if label in value)
    return value
