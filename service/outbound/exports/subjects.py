"""What can be exported. Each subject calls the function that its list in the API does."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from service.base.errors import Invalid
from service.base.paging import Page, Paging, cut_page
from service.outbound.exports.schemas import ExportFilter, Subject
from service.records.brands import get_brand
from service.records.calendar import Period
from service.records.markets import Market
from service.records.slices import slices_with_reviews
from service.results.alerts.listing import list_alerts
from service.results.alerts.schemas import AlertOut
from service.results.analyses.neighbours import NeighbourOut, list_neighbours
from service.results.analyses.outcomes import ThemeOut, list_outcomes
from service.results.analyses.state import Subject as About
from service.results.analyses.tags import TagOut, list_tags
from service.results.drivers.listing import explain_change
from service.results.drivers.schemas import Comparison, DriverOut
from service.results.heat_map import HeatCell, heat_map
from service.results.priorities import Priority, PriorityQuery, list_priorities
from service.results.problems.listing import ProblemOut, ProblemQuery, list_problems
from service.results.reviews import ReviewOut, list_reviews
from service.results.scores.listing import RankingOut, ScoreOut, list_rankings, list_scores
from service.results.topics import TopicOut, TopicView, list_topics

Lister = Callable[[Session, Market, ExportFilter, Paging, datetime], Page[Any]]


def _period(market: Market, wanted: ExportFilter) -> Period:
    if wanted.since or wanted.slice:
        return wanted.period(market.calendar)
    return market.calendar.period(wanted.first, wanted.last)


def _reviews(session: Session, market: Market, wanted: ExportFilter, paging: Paging, _: datetime) -> Page[ReviewOut]:
    return list_reviews(session, market, wanted, paging)


def _scores(session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime) -> Page[ScoreOut]:
    return list_scores(session, market, wanted.brand, _period(market, wanted), paging, now)


def _rankings(
    session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime
) -> Page[RankingOut]:
    names = [get_brand(session, market, name).name for name in (wanted.brand, *wanted.rival) if name]
    return list_rankings(session, market, _period(market, wanted), paging, now, names)


def _topics(session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime) -> Page[TopicOut]:
    starts = filter(wanted.period(market.calendar).holds, slices_with_reviews(session, market))
    every = [wanted.slice] if wanted.slice and not wanted.since else list(map(market.calendar.label, starts))
    labels = cut_page(every, Paging(1, paging.cursor))
    view = TopicView(polarity=wanted.polarity, brand=wanted.brand, language=wanted.language)
    topics = [topic for label in labels.items for topic in list_topics(session, market, label, view, now)]
    return Page(items=topics, next=labels.next)


def _alerts(session: Session, market: Market, wanted: ExportFilter, paging: Paging, now: datetime) -> Page[AlertOut]:
    brands = [name for name in (wanted.brand, *wanted.rival) if name]
    if wanted.kind in ("complaint", "request"):
        raise Invalid("must be score, surge or topic for alerts", field="kind")
    return list_alerts(session, market, brands, None, paging, now, wanted.kind, raised=wanted.period(market.calendar))


def _heat_map(session: Session, market: Market, wanted: ExportFilter, *_: object) -> Page[HeatCell]:
    found = heat_map(session, market, wanted.since, wanted.slice, wanted.rival, wanted.where)
    shown = {get_brand(session, market, name).name for name in wanted.only}
    return Page(items=[cell for cell in found.items if not shown or cell.brand in shown])


def _priorities(session: Session, market: Market, wanted: ExportFilter, *_: object) -> Page[Priority]:
    if wanted.brand is None:
        raise Invalid("is needed for priorities", field="brand")
    query = PriorityQuery(
        brand=wanted.brand, rivals=wanted.rival, since=wanted.since, slice=wanted.slice, where=wanted.where
    )
    return list_priorities(session, market, query)


def _problems(session: Session, market: Market, wanted: ExportFilter, paging: Paging, _: datetime) -> Page[ProblemOut]:
    if wanted.kind not in (None, "complaint", "request"):
        raise Invalid("must be complaint or request for problems", field="kind")
    query = ProblemQuery.model_validate(wanted.model_dump())
    return list_problems(session, market, query, paging)


def _drivers(session: Session, market: Market, wanted: ExportFilter, *_: object) -> Page[DriverOut]:
    if wanted.brand is None:
        raise Invalid("is needed for drivers", field="brand")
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
    "priorities": (Priority, _priorities),
    "problems": (ProblemOut, _problems),
    "drivers": (DriverOut, _drivers),
    "tags": (TagOut, _tags),
    "outcomes": (ThemeOut, _outcomes),
    "neighbours": (NeighbourOut, _neighbours),
}
