from typing import Annotated

from fastapi import APIRouter, Depends, Query

from service.admin import topic_editing as editing
from service.admin.defining import NewTopic, PhrasesToTry
from service.admin.topic_editing import TopicChange, TopicSettings
from service.api.dependencies import ADMIN, READ, Db, Now, Paged
from service.api.edits import add_edits, define, preview_of
from service.base.paging import Page, cut_page
from service.records.attributes import Where
from service.records.markets import get_market, lock_market
from service.results import topics
from service.results.heat_map import HeatMap, heat_map
from service.results.preview import Preview
from service.results.priorities import Priorities, PriorityQuery, list_priorities
from service.results.topics import TopicHistory, TopicOut, TopicView

router = APIRouter(prefix="/markets/{market}", tags=["topics"])
add_edits(router, "topic")

View = Annotated[TopicView, Depends()]


@router.get("/topics", dependencies=READ)
def list_topics(market: str, view: View, paging: Paged, db: Db, now: Now, slice: str | None = None) -> Page[TopicOut]:
    """List the topics of one slice (by default the latest), the largest first."""
    with db.read() as session:
        return cut_page(topics.list_topics(session, get_market(session, market), slice, view, now), paging)


@router.post("/topics", status_code=201, dependencies=ADMIN)
def define_topic(market: str, new: NewTopic, db: Db, now: Now) -> TopicSettings:
    """Make a topic of your own. The market is `working` until all its history shows it."""
    return define(db, market, new, now)


@router.post("/topics/preview", dependencies=READ)
def preview(market: str, wanted: PhrasesToTry, db: Db) -> Preview:
    """Show what a topic with these phrases would hold. Nothing is stored."""
    return preview_of(db, market, wanted)


@router.get("/topics/{id}", dependencies=READ)
def get_topic_history(market: str, id: int, view: View, paging: Paged, db: Db, now: Now) -> TopicHistory:
    """Show one topic slice by slice, oldest first."""
    with db.read() as session:
        return topics.topic_history(session, get_market(session, market), id, view, paging, now)


@router.patch("/topics/{id}", dependencies=ADMIN)
def change_topic(market: str, id: int, change: TopicChange, db: Db, now: Now) -> TopicSettings:
    with db.write() as session:
        topic = editing.change_topic(session, found := lock_market(session, market), id, change, now)
        return editing.describe_settings(session, found, topic)[0]


@router.get("/heat-map", dependencies=READ)
def get_heat_map(
    market: str,
    db: Db,
    rivals: Annotated[list[str], Query(default_factory=list, description="Whom `lead` is against. By default all.")],
    where: Annotated[Where, Query(default_factory=list)],
    since: str | None = None,
    slice: str | None = None,
) -> HeatMap:
    """Give each brand's sentiment and share in each topic: in `slice`, from `since`, or by default in the last year."""
    with db.read() as session:
        return heat_map(session, get_market(session, market), since, slice, rivals, where)


@router.get("/priorities", dependencies=READ)
def get_priorities(market: str, wanted: Annotated[PriorityQuery, Query()], db: Db) -> Priorities:
    """List the topics that a brand's reviews complain of, the costliest first. `/problems` says what is wrong."""
    with db.read() as session:
        return list_priorities(session, get_market(session, market), wanted)
