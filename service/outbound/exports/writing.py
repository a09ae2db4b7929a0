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
from service.outbound.exports.columns import ON_SCALE, columns_of
from service.outbound.exports.schemas import ExportFilter, Format, Subject
from service.outbound.exports.subjects import SUBJECTS, Lister
from service.readings.topics import served_topics
from service.readings.values import shown_scale
from service.records.markets import Market, get_market
from service.records.scale import Scale

_LEVELS = ("score", "low", "high")  # the other figures are differences
_NARROWED = ("reviews", "heat-map", "priorities", "problems", "drivers")


def export(
    db: Database, name: str, subject: Subject, form: Format, wanted: ExportFilter, now: datetime
) -> Iterator[str]:
    """Return the document in pieces. A bad request is refused by this call, before the first piece."""
    if wanted.where and subject not in _NARROWED:
        raise Invalid(f"narrows {listed(_NARROWED)}, but not {subject}", field="where")
    shape, lister = SUBJECTS[subject]
    with db.read() as session:
        market = get_market(session, name)
        scale = shown_scale(session, market)
        topics = {topic.id: topic.name for topic in served_topics(session, market, None)}
    pages = _pages(db, market.id, lister, wanted, now)
    pages = chain([next(pages)], pages)
    return _as_csv(columns_of(subject, shape), pages, scale, topics) if form == "csv" else _as_json(pages)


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
    columns: Sequence[str], pages: Iterator[Sequence[BaseModel]], scale: Scale, topics: Mapping[int, str]
) -> Iterator[str]:
    def cell(item: dict[str, Any], name: str) -> Any:
        if name in ("topic_names", "problem_names"):
            return _as_cell([topics[at] for at in item[name.replace("_name", "")] if at in topics])
        if name in ("metrics", "attributes"):  # in a column of its own, a spreadsheet would turn version 5.10 into 5.1
            return json.dumps(item[name], ensure_ascii=False) if item[name] else None
        if name.endswith(ON_SCALE):
            return _on_scale(item, name.removesuffix(ON_SCALE), scale)
        return _as_cell(item.get(name))

    header = [name.replace(ON_SCALE, f"_in_{scale.unit}") for name in columns]
    yield "\N{BYTE ORDER MARK}" + csv_lines([header])  # without it, Excel assumes another encoding
    for items in pages:
        rows = (item.model_dump(mode="json") for item in items)
        yield csv_lines([cell(row, name) for name in columns] for row in rows)


def _on_scale(item: dict[str, Any], name: str, scale: Scale) -> float | None:
    if item[name] is None:
        return None
    return round(float(item[name]) * scale.radius + (scale.middle if name in _LEVELS else 0), 2)


def _as_cell(value: Any, separator: str = "; ") -> Any:
    """A list becomes its items' labels, and an object its label."""
    if isinstance(value, list):
        return separator.join(str(_as_cell(item, ", ")) for item in value)
    if isinstance(value, dict):
        return next(value[label] for label in ("word", "name", "text", "id") if label in value)
    return value
