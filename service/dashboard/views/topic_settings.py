"""Defining, merging, hiding and bringing back topics and problems."""

from typing import Annotated, Literal

from fastapi import Depends, Form, Request, Response
from pydantic import BaseModel, Field, Json

from service.admin import topic_editing as editing
from service.admin.corrections import NewCorrection, WhichPassage, correct
from service.admin.defining import NewProblem, NewTopic, PhrasesToTry, ProblemToTry, define, draft_of
from service.admin.topic_editing import ProblemChange, TopicChange
from service.base import limits
from service.base.errors import Invalid
from service.dashboard.market_view import market_url, viewing
from service.dashboard.pages import page_router, see_other
from service.dashboard.visits import Admin, Reader, Visit
from service.readings.topics import Noun, ProblemKind, current_topics, pick_topic
from service.records.markets import get_market, lock_market
from service.results.preview import preview

router = page_router("/markets/{market}")


async def _noun(request: Request) -> Noun:
    return "problem" if request.url.path.split("/")[3] == "problems" else "topic"


_Which = Annotated[Noun, Depends(_noun)]


class _Draft(BaseModel):
    topic: int | None = None  # the one to change
    name: str = ""
    phrases: str = ""  # with commas between them
    add: str = ""  # a suggestion that was taken
    sentence: str = ""
    kind: ProblemKind = "complaint"
    review: str = ""  # with the next three, a passage to take in the place of a sentence
    brand: str = ""
    source: str = ""
    passage: int = 0
    rejected: list[Json[WhichPassage]] = Field(default=[], max_length=limits.PHRASES)
    save: bool = False

    @property
    def listed(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, [*self.phrases.split(","), self.add]))))

    def to_try(self, noun: Noun) -> PhrasesToTry | ProblemToTry:
        if noun == "topic":
            if not self.listed:
                raise Invalid("Give at least one phrase.")
            return PhrasesToTry(phrases=self.listed)
        if self.review:
            return ProblemToTry(
                like=WhichPassage(**self.model_dump(include={*WhichPassage.model_fields})), kind=self.kind
            )
        return ProblemToTry(sentence=self.sentence, kind=self.kind)


@router.get("/topics/settings")
@router.get("/problems/settings")
def show_settings(market: str, noun: _Which, visit: Reader) -> Response:
    with viewing(visit, market) as view:
        topics = editing.list_settings(view.session, view.market, noun)
        topics.sort(key=lambda topic: (topic.origin == "found", topic.name.casefold()))
        return view.render("topic_settings", noun=noun, topics=topics, names={each.id: each.name for each in topics})


@router.get("/topics/define")
@router.get("/problems/define")
def start_defining(market: str, noun: _Which, visit: Admin, topic: int | None = None) -> Response:
    with viewing(visit, market) as view:
        if topic is None or noun == "problem":
            return view.render("topic_definition", noun=noun, draft=_Draft(), preview=None)
        found = pick_topic(current_topics(view.session, view.market), topic)
        if not found.phrases:
            raise Invalid("Only a defined topic has phrases. Define one, and merge this one into it.")
        draft = _Draft(topic=topic, name=found.name, phrases=", ".join(found.phrases))
    return _preview(market, noun, draft, visit)


@router.post("/topics/define")
@router.post("/problems/define")
def preview_or_save(market: str, noun: _Which, draft: Annotated[_Draft, Form()], visit: Admin) -> Response:
    return (_save if draft.save else _preview)(market, noun, draft, visit)


@router.post("/topics/merge")
@router.post("/problems/merge")
def merge(
    market: str, noun: _Which, topic: Annotated[int, Form()], into: Annotated[int, Form()], visit: Admin
) -> Response:
    with visit.db.write() as session:
        editing.merge_topics(session, lock_market(session, market), topic, into, visit.now, noun)
    return see_other(market_url(market, f"{noun}s/settings"))


@router.post("/topics/{id}/{action}")
@router.post("/problems/{id}/{action}")
def act(
    market: str,
    noun: _Which,
    id: int,
    action: Literal["show", "hide", "delete", "drop-cues", "restore-cues"],
    visit: Admin,
    cue: Annotated[list[str], Form(default_factory=list)],
) -> Response:
    shape: type[TopicChange | ProblemChange] = TopicChange if noun == "topic" else ProblemChange
    taught = dict.fromkeys(cue, False if action == "drop-cues" else None)
    with visit.db.write() as session:
        found = lock_market(session, market)
        if action == "delete":
            editing.delete_topic(session, found, id, visit.now, noun)
        else:
            change = shape(taught=taught) if action.endswith("-cues") else shape(shown=action == "show")
            editing.change_topic(session, found, id, change, visit.now)
    return see_other(market_url(market, f"{noun}s/settings") + f"#{noun}-{id}" * action.endswith("-cues"))


def _preview(market: str, noun: Noun, draft: _Draft, visit: Visit) -> Response:
    with viewing(visit, market) as view:
        unstored = draft_of(view.session, view.market, draft.to_try(noun))
        draft.sentence = unstored.name if draft.review else draft.sentence
        found = preview(view.session, view.market, unstored)
        return view.render("topic_definition", noun=noun, draft=draft, preview=found)


def _save(market: str, noun: Noun, draft: _Draft, visit: Visit) -> Response:
    given = dict(draft.to_try(noun), rejected=draft.rejected)
    new = NewTopic(name=draft.name, **given) if noun == "topic" else NewProblem(name=draft.name or None, **given)
    with visit.db.read() as session:
        unstored = draft_of(session, get_market(session, market), new)
    with visit.db.write() as session:
        found = lock_market(session, market)
        if draft.topic is None or noun == "problem":
            topic = define(session, found, unstored, new, visit.now)
        else:
            change = TopicChange(name=draft.name, phrases=draft.listed)
            topic = editing.change_topic(session, found, draft.topic, change, visit.now)
            for each in draft.rejected:
                correct(session, found, topic.id, NewCorrection(**dict(each), belongs=False), visit.now)
        page, query = (f"problems/{topic.id}", {}) if topic.is_problem else ("topics", {"topic": topic.id})
        address = market_url(market, page, **query) if topic.is_shown else market_url(market, "topics/settings")
    return see_other(address)
