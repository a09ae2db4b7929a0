"""The routes that topics and problems have alike."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from service.admin import defining
from service.admin import topic_editing as editing
from service.admin.corrections import NewCorrection, WiderChange, correct, wider_change
from service.admin.defining import NewProblem, NewTopic, PhrasesToTry, ProblemToTry, draft_of
from service.admin.topic_editing import Merge, TopicSettings, describe_settings
from service.api.dependencies import ADMIN, READ, Db, Now, Paged
from service.base.database import Database
from service.base.paging import Page, cut_page
from service.readings.topics import Noun, get_topic
from service.records.markets import get_market, lock_market
from service.results.preview import Preview, preview


class Corrected(TopicSettings):
    wider: WiderChange | None = Field(description="A change to the cues that would set like passages right too.")


def add_edits(router: APIRouter, noun: Noun) -> None:
    """Call it first, so that `settings` is not taken for an id."""

    @router.get(f"/{noun}s/settings", dependencies=READ, name=f"list_{noun}_settings")
    def list_settings(market: str, paging: Paged, db: Db) -> Page[TopicSettings]:
        """List each with its cues, the hidden and the merged ones too."""
        with db.read() as session:
            return cut_page(editing.list_settings(session, get_market(session, market), noun), paging)

    @router.delete(f"/{noun}s/{{id}}", status_code=204, dependencies=ADMIN, name=f"delete_{noun}")
    def delete(market: str, id: int, db: Db, now: Now) -> None:
        """Delete a defined one, or hide a found one."""
        with db.write() as session:
            editing.delete_topic(session, lock_market(session, market), id, now, noun)

    @router.post(f"/{noun}s/{{id}}/merge", dependencies=ADMIN, name=f"merge_{noun}s")
    def merge(market: str, id: int, merge: Merge, db: Db, now: Now) -> TopicSettings:
        """Give its passages to another, and answer with that one."""
        with db.write() as session:
            target = editing.merge_topics(session, found := lock_market(session, market), id, merge.into, now, noun)
            return describe_settings(session, found, target)[0]

    @router.post(f"/{noun}s/{{id}}/corrections", dependencies=ADMIN, name=f"correct_{noun}")
    def correct_a_passage(market: str, id: int, new: NewCorrection, db: Db, now: Now) -> Corrected:
        """Say that a passage does or does not belong. No other passage changes."""
        with db.write() as session:
            correct(session, lock_market(session, market), id, new, now, noun)
        with db.read() as session:
            topic = get_topic(session, found := get_market(session, market), id, noun)
            [settings] = describe_settings(session, found, topic)
            return Corrected(**dict(settings), wider=wider_change(session, found, topic, new))


def define(db: Database, name: str, new: NewTopic | NewProblem, now: datetime) -> TopicSettings:
    with db.read() as session:
        draft = draft_of(session, get_market(session, name), new)
    with db.write() as session:
        topic = defining.define(session, market := lock_market(session, name), draft, new, now)
        return describe_settings(session, market, topic)[0]


def preview_of(db: Database, name: str, wanted: PhrasesToTry | ProblemToTry) -> Preview:
    with db.read() as session:
        return preview(session, market := get_market(session, name), draft_of(session, market, wanted))
