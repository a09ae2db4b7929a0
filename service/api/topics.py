from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from sqlalchemy.orm import Session

from service.admin import topic_editing as editing
from service.admin.topic_editing import Merge, NewCorrection, NewTopic, PhrasesToTry, TopicChange, TopicSettings
from service.api.dependencies import ADMIN, READ, Db, Now, Paged
from service.base.database import Database
from service.base.paging import Page, cut_page
from service.readings.fits import live_fit
from service.readings.topics import Topic
from service.records.attributes import Where
from service.records.markets import Market, get_market, lock_market
from service.results import topics
from service.results.heat_map import HeatMap, heat_map
from service.results.preview import Preview, preview_topic
from service.results.priorities import Priorities, PriorityQuery, list_priorities
from service.results.topics import TopicHistory, TopicOut, TopicView

router = APIRouter(prefix="/markets/{market}", tags=["topics"])

View = Annotated[TopicView, Depends()]


@router.get("/topics", dependencies=READ)
def list_topics(market: str, view: View, paging: Paged, db: Db, now: Now, slice: str | None = None) -> Page[TopicOut]:
    """List the topics of one slice (by default the latest), the largest first."""
    with db.read() as session:
        return cut_page(topics.list_topics(session, get_market(session, market), slice, view, now), paging)


@router.get("/topics/settings", dependencies=READ)
def list_topic_settings(market: str, paging: Paged, db: Db) -> Page[TopicSettings]:
    """List every topic with its cues, the hidden and the merged ones too."""
    with db.read() as session:
        return cut_page(editing.list_settings(session, get_market(session, market)), paging)


@router.post("/topics", status_code=201, dependencies=ADMIN)
def define_topic(market: str, new: NewTopic, db: Db, now: Now) -> TopicSettings:
    """Make a topic of your own. The market is `working` until all its history shows it."""
    return _edit(db, market, partial(editing.define_topic, new=new, now=now))


@router.post("/topics/preview", dependencies=READ)
def preview(market: str, wanted: PhrasesToTry, db: Db) -> Preview:
    """Show what a topic with these phrases would hold. Nothing is stored."""
    with db.read() as session:
        editing.check_phrases(found := get_market(session, market), wanted.phrases)
        return preview_topic(session, found, wanted.phrases)


@router.get("/topics/{id}", dependencies=READ)
def get_topic_history(market: str, id: int, view: View, paging: Paged, db: Db, now: Now) -> TopicHistory:
    """Show one topic slice by slice, oldest first."""
    with db.read() as session:
        return topics.topic_history(session, get_market(session, market), id, view, paging, now)


@router.patch("/topics/{id}", dependencies=ADMIN)
def change_topic(market: str, id: int, change: TopicChange, db: Db, now: Now) -> TopicSettings:
    return _edit(db, market, partial(editing.change_topic, topic_id=id, change=change, now=now))


@router.delete("/topics/{id}", status_code=204, dependencies=ADMIN)
def delete_topic(market: str, id: int, db: Db, now: Now) -> None:
    """Delete a defined topic, or hide a found one."""
    with db.write() as session:
        editing.delete_topic(session, lock_market(session, market), id, now)


@router.post("/topics/{id}/merge", dependencies=ADMIN)
def merge_topics(market: str, id: int, merge: Merge, db: Db, now: Now) -> TopicSettings:
    """Give this topic's passages to another, and answer with that one."""
    return _edit(db, market, partial(editing.merge_topics, topic_id=id, into=merge.into, now=now))


@router.post("/topics/{id}/corrections", dependencies=ADMIN)
def correct_topic(market: str, id: int, new: NewCorrection, db: Db, now: Now) -> TopicSettings:
    """Say that a passage does or does not belong. The topic's cues learn from it."""
    return _edit(db, market, partial(editing.correct, topic_id=id, new=new, now=now))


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
    """List what a brand's reviews complain of, the costliest first. The period is chosen as for the heat map."""
    with db.read() as session:
        return list_priorities(session, get_market(session, market), wanted)


def _edit(db: Database, name: str, edit: Callable[[Session, Market], Topic]) -> TopicSettings:
    with db.write() as session:
        topic = edit(session, market := lock_market(session, name))
        return editing.describe_settings(topic, live_fit(session, market, "topics"))
