from typing import Annotated

from fastapi import APIRouter, Depends

from service.api.dependencies import ADMIN, READ, Db, Now, Paged
from service.base.paging import Page, cut_page
from service.readings.topics import get_topic
from service.records.markets import get_market, lock_market
from service.results import topics
from service.results.heat_map import HeatMap, heat_map
from service.results.topics import TopicChange, TopicHistory, TopicName, TopicOut, TopicView

router = APIRouter(prefix="/markets/{market}", tags=["topics"])

View = Annotated[TopicView, Depends()]


@router.get("/topics", dependencies=READ)
def list_topics(market: str, view: View, paging: Paged, db: Db, now: Now, slice: str | None = None) -> Page[TopicOut]:
    """List the topics of one slice (by default the latest), the largest first."""
    with db.read() as session:
        return cut_page(topics.list_topics(session, get_market(session, market), slice, view, now), paging)


@router.get("/topics/{id}", dependencies=READ)
def get_topic_history(market: str, id: int, view: View, paging: Paged, db: Db, now: Now) -> TopicHistory:
    """Show one topic slice by slice, oldest first."""
    with db.read() as session:
        return topics.topic_history(session, get_market(session, market), id, view, paging, now)


@router.patch("/topics/{id}", dependencies=ADMIN)
def rename_topic(market: str, id: int, change: TopicChange, db: Db) -> TopicName:
    with db.write() as session:
        topic = get_topic(session, lock_market(session, market), id)
        topic.given_name = change.name
        return TopicName(id=topic.id, name=topic.name)


@router.get("/heat-map", dependencies=READ)
def get_heat_map(market: str, db: Db, since: str | None = None, slice: str | None = None) -> HeatMap:
    """Give each brand's sentiment and share in each topic: in `slice`, from `since`, or by default in the last year."""
    with db.read() as session:
        return heat_map(session, get_market(session, market), since, slice)
