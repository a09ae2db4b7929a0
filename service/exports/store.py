"""Exports come from the functions that the API's lists call, a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from service import limits
from service.alerts.schemas import AlertOut
from service.alerts.store import list_alerts
from service.brands.names import get_brand
from service.database import Database
from service.drivers.schemas import Comparison, DriverOut
from service.drivers.store import explain_change
from service.errors import Invalid
from service.exports.schemas import ExportFilter, Format, Subject
from service.exports.spreadsheet import csv_lines
from service.markets.scale import Scale
from service.markets.store import get_market
from service.markets.tables import Market
from service.paging import Page, Paging, cut_page
from service.reviews.checks import EARLIEST_YEAR
from service.reviews.schemas import ReviewOut
from service.reviews.store import list_reviews
from service.scores.schemas import RankingOut, ScoreOut
from service.scores.store import Period, list_rankings, list_scores
from service.slices.store import slices_with_reviews
from service.topics.heat_map import HeatCell, heat_map
from service.topics.schemas import TopicOut, TopicView
from service.topics.store import list_topics

_LEVELS, _DIFFERENCES = ("score", "low", "high", "sentiment"), ("lead", "contribution")

_Lister = Callable[[Session, Market, ExportFilter, Paging, datetime], Page[Any]]


def export(
    db: Database, name: str, subject: Subject, form: Format, wanted: ExportFilter, now: datetime
) -> Iterator[str]:
    """Return the document in pieces. A bad request is refused by this call, before the first piece."""
    shape, lister = _SUBJECTS[subject]
    pages = _pages(db, name, lister, wanted, now)
    pages = chain([next(pages)], pages)
    with db.read() as session:
        scale = get_market(session, name).rating_scale
    return _as_csv(shape, pages, scale) if form == "csv" else _as_json(pages)


def _pages(
    db: Database, name: str, lister: _Lister, wanted: ExportFilter, now: datetime
) -> Iterator[Sequence[BaseModel]]:
    """No transaction stays open while a slow reader takes a page."""
    cursor = None
    while True:
        with db.read() as session:
            page = lister(session, get_market(session, name), wanted, Paging(limits.PAGE_ITEMS, cursor), now)
        yield page.items
        if (cursor := page.next) is None:
            return


def _as_json(pages: Iterator[Sequence[BaseModel]]) -> Iterator[str]:
    yield "["
    for number, items in enumerate(filter(None, pages)):
        yield ("," if number else "") + ",".join(f"\n{item.model_dump_json()}" for item in items)
    yield "\n]\n"


def _as_csv(shape: type[BaseModel], pages: Iterator[Sequence[BaseModel]], scale: Scale) -> Iterator[str]:
    """Figures from -1 to 1 are repeated on the market's own scale, as the dashboard shows them."""
    converted = [name for name in (*_LEVELS, *_DIFFERENCES) if name in shape.model_fields]

    def cells(item: dict[str, Any]) -> Iterator[Any]:
        yield from map(_as_cell, item.values())
        for name in converted:
            origin = scale.middle if name in _LEVELS else 0
            yield None if item[name] is None else round(origin + item[name] * scale.radius, 2)

    header = [*shape.model_fields, *(f"{name}_in_{scale.unit}" for name in converted)]
    yield "\N{BYTE ORDER MARK}" + csv_lines([header])  # without it, Excel assumes another encoding
    for items in pages:
        yield csv_lines(cells(item.model_dump(mode="json")) for item in items)


def _as_cell(value: Any) -> Any:
    """A list becomes its items' labels, and an object its label."""
    if isinstance(value, list):
        return "; ".join(str(_as_cell(item)) for item in value)
    if isinstance(value, dict):
        return next(value[label] for label in ("word", "name", "text", "id") if label in value)
    return value


def _period(wanted: ExportFilter) -> Period:
    first, last = (
        (wanted.since or wanted.slice, wanted.slice) if wanted.since or wanted.slice else (wanted.first, wanted.last)
    )
    return first or f"{EARLIEST_YEAR - 1}-12-01", last


def _reviews(session: Session, market: Market, wanted: ExportFilter, paging: Paging, _: datetime) -> Page[ReviewOut]:
    return list_reviews(session, market, wanted, paging)


def _scores(session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime) -> Page[ScoreOut]:
    return list_scores(session, market, wanted.brand, _period(wanted), paging, now)


def _rankings(
    session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime
) -> Page[RankingOut]:
    names = [get_brand(session, market, name).name for name in (wanted.brand, *wanted.rival) if name]
    return list_rankings(session, market, _period(wanted), paging, now, names)


def _topics(session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime) -> Page[TopicOut]:
    every = map(market.calendar.label, slices_with_reviews(session, market))
    labels = cut_page([wanted.slice] if wanted.slice else list(every), Paging(1, paging.cursor))
    view = TopicView(polarity=wanted.polarity, brand=wanted.brand)
    topics = [topic for label in labels.items for topic in list_topics(session, market, label, view, now)]
    return Page(items=topics, next=labels.next)


def _alerts(session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime) -> Page[AlertOut]:
    return list_alerts(session, market, [wanted.brand] if wanted.brand else [], None, paging, now)


def _heat_map(session: Session, market: Market, wanted: ExportFilter, *_: object) -> Page[HeatCell]:
    return heat_map(session, market, wanted.since, wanted.slice)


def _drivers(session: Session, market: Market, wanted: ExportFilter, *_: object) -> Page[DriverOut]:
    if wanted.brand is None:
        raise Invalid("Drivers need a `brand`.")
    return Page(items=explain_change(session, market, Comparison.model_validate(wanted.model_dump())).items)


_SUBJECTS: dict[Subject, tuple[type[BaseModel], _Lister]] = {
    "reviews": (ReviewOut, _reviews),
    "scores": (ScoreOut, _scores),
    "rankings": (RankingOut, _rankings),
    "topics": (TopicOut, _topics),
    "alerts": (AlertOut, _alerts),
    "heat-map": (HeatCell, _heat_map),
    "drivers": (DriverOut, _drivers),
}
