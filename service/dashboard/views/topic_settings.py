"""Defining, merging, hiding and bringing back topics."""

from typing import Annotated, Literal

from fastapi import Form, Response
from pydantic import BaseModel

from service.admin import topic_editing as editing
from service.admin.topic_editing import NewTopic, PhrasesToTry, TopicChange
from service.base.errors import Invalid
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader, Visit
from service.readings.topics import current_topics, pick_topic
from service.records.markets import lock_market
from service.results.preview import preview_topic

router = page_router("/markets/{market}/topics")


class _Draft(BaseModel):
    topic: int | None = None  # the one to change
    name: str = ""
    phrases: str = ""  # with commas between them
    add: str = ""  # a suggestion that was taken
    save: bool = False

    @property
    def listed(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, [*self.phrases.split(","), self.add]))))


@router.get("/settings")
def show_settings(market: str, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        topics = editing.list_settings(view.session, view.market)
        topics.sort(key=lambda topic: (topic.origin == "found", topic.name.casefold()))
        return view.render("topic_settings", topics=topics, names={topic.id: topic.name for topic in topics})


@router.get("/define")
def start_defining(market: str, visit: Admin, topic: int | None = None) -> Response:
    with viewing(visit, market) as view:
        if topic is None:
            return view.render("topic_definition", draft=_Draft(), preview=None)
        found = pick_topic(current_topics(view.session, view.market), topic)
        if not found.phrases:
            raise Invalid("Only a defined topic has phrases. Define one, and merge this one into it.")
        draft = _Draft(topic=topic, name=found.name, phrases=", ".join(found.phrases))
    return _preview(market, draft, visit)


@router.post("/define")
def preview_or_save(market: str, draft: Annotated[_Draft, Form()], visit: Admin) -> Response:
    if not draft.listed:
        raise Invalid("Give at least one phrase.")
    return _save(market, draft, visit) if draft.save else _preview(market, draft, visit)


@router.post("/merge")
def merge(market: str, topic: Annotated[int, Form()], into: Annotated[int, Form()], visit: Admin) -> Response:
    with visit.db.write() as session:
        editing.merge_topics(session, lock_market(session, market), topic, into, visit.now)
    return see_other(market_url(market, "topics/settings"))


@router.post("/{id}/{action}")
def show_hide_or_delete(market: str, id: int, action: Literal["show", "hide", "delete"], visit: Admin) -> Response:
    with visit.db.write() as session:
        found = lock_market(session, market)
        if action == "delete":
            editing.delete_topic(session, found, id, visit.now)
        else:
            editing.change_topic(session, found, id, TopicChange(shown=action == "show"), visit.now)
    return see_other(market_url(market, "topics/settings"))


def _preview(market: str, draft: _Draft, visit: Visit) -> Response:
    phrases = PhrasesToTry(phrases=draft.listed).phrases
    with viewing(visit, market) as view:
        editing.check_phrases(view.market, phrases)
        preview = preview_topic(view.session, view.market, phrases)
        return view.render("topic_definition", draft=draft, preview=preview)


def _save(market: str, draft: _Draft, visit: Visit) -> Response:
    new = NewTopic(name=draft.name, phrases=draft.listed)
    with visit.db.write() as session:
        found = lock_market(session, market)
        if draft.topic is None:
            topic = editing.define_topic(session, found, new, visit.now)
        else:
            topic = editing.change_topic(session, found, draft.topic, TopicChange(**dict(new)), visit.now)
        address = (
            market_url(market, "topics", topic=topic.id) if topic.is_shown else market_url(market, "topics/settings")
        )
    return see_other(address)
