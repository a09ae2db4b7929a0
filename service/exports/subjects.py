"""What can be exported. Each subject calls the function that its list in the API does."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from service.alerts.schemas import AlertOut
from service.alerts.store import list_alerts
from service.analyses.schemas import Subject as About
from service.brands.names import get_brand
from service.drivers.schemas import Comparison, DriverOut
from service.drivers.store import explain_change
from service.errors import Invalid
from service.exports.schemas import ExportFilter, Subject
from service.markets.tables import Market
from service.neighbours.schemas import NeighbourOut
from service.neighbours.store import list_neighbours
from service.outcomes.schemas import ThemeOut
from service.outcomes.store import list_outcomes
from service.paging import Page, Paging, cut_page
from service.reviews.checks import EARLIEST_YEAR
from service.reviews.schemas import ReviewOut
from service.reviews.store import list_reviews
from service.scores.schemas import RankingOut, ScoreOut
from service.scores.store import Period, list_rankings, list_scores
from service.slices.store import slices_with_reviews
from service.tags.schemas import TagOut
from service.tags.store import list_tags
from service.topics.heat_map import HeatCell, heat_map
from service.topics.schemas import TopicOut, TopicView
from service.topics.store import list_topics

Lister = Callable[[Session, Market, ExportFilter, Paging, datetime], Page[Any]]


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


def _tags(session: Session, market: Market, wanted: ExportFilter, paging: Paging, _: datetime) -> Page[TagOut]:
    return list_tags(session, market, About(product=wanted.product, brand=wanted.brand), paging)


def _outcomes(session: Session, market: Market, _: ExportFilter, paging: Paging, __: datetime) -> Page[ThemeOut]:
    return list_outcomes(session, market, None, paging)


def _neighbours(
    session: Session, market: Market, wanted: ExportFilter, paging: Paging, _: datetime
) -> Page[NeighbourOut]:
    return list_neighbours(session, market, About(product=wanted.product, brand=wanted.brand), paging)


SUBJECTS: dict[Subject, tuple[type[BaseModel], Lister]] = {
    "reviews": (ReviewOut, _reviews),
    "scores": (ScoreOut, _scores),
    "rankings": (RankingOut, _rankings),
    "topics": (TopicOut, _topics),
    "alerts": (AlertOut, _alerts),
    "heat-map": (HeatCell, _heat_map),
    "drivers": (DriverOut, _drivers),
    "tags": (TagOut, _tags),
    "outcomes": (ThemeOut, _outcomes),
    "neighbours": (NeighbourOut, _neighbours),
}
