"""The edits that `brandtide topics` and `brandtide problems` have alike."""

from argparse import Namespace
from typing import Any

from sqlalchemy.orm import Session

from brandtide.catching_up import catch_up
from brandtide.ranking_view import tell_state
from brandtide.runtime import from_options, now, open_database, topic_id
from brandtide.terminal import show, show_json, show_table, tell
from service.admin import topic_editing as editing
from service.admin.corrections import NewCorrection, correct, wider_change
from service.admin.defining import NewProblem, NewTopic, PhrasesToTry, ProblemToTry, define, draft_of
from service.admin.topic_editing import ProblemChange, TopicChange, TopicSettings
from service.base.paging import Page
from service.base.settings import Settings
from service.base.words import listed
from service.readings.labels import cues_of
from service.readings.topics import Noun
from service.records.markets import Market, get_market, lock_market
from service.results.preview import preview

_CUES = 40  # the encoder may add hundreds, which --json lists
CORRECTIONS = {"belongs": True, "does_not_belong": False, "undo_correction": None}
_CHANGES = ("phrases", "rename", "hide", "show", "drop_cues", "restore_cues", "fixed_on")
_EDITS = ("define", "like", "merge", "delete", *_CHANGES, *CORRECTIONS)


def chosen_edit(arguments: Namespace) -> str | None:
    return next((name for name in _EDITS if getattr(arguments, name, None) is not None), None)


def show_preview(wanted: PhrasesToTry | ProblemToTry, arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db, db.read() as session:
        draft = draft_of(session, market := get_market(session, arguments.market), wanted)
        found = preview(session, market, draft)
    if arguments.json:
        show_json(found)
        return
    title = f"Reviews that would have this {draft.noun}: {'about ' * found.is_estimate}{found.reviews:,}"
    if found.passages:
        rows = [[each.brand, each.slice, each.text] for each in found.passages]
        show_table(title, ["Brand", "Slice", "Passage, drawn at random"], rows)
    else:
        show(title)
    notes = {"It would also take": found.also_matched, "Suggested phrases": found.suggested}
    for label, terms in ({"Its cues": cues_of(draft, None)} if draft.is_problem else notes).items():
        if terms:
            show(f"{label}: {', '.join(terms)}")
    if found.may_grow:
        show("Once it is defined, the pretrained encoder will add other wordings, in any language.")


def edit_and_list(noun: Noun, arguments: Namespace, settings: Settings) -> None:
    """After an edit, list only the one that it changed, unless all were asked for."""
    with open_database(settings) as db:
        changed = None
        if edit := chosen_edit(arguments):
            with db.write() as session:
                changed = _edit(session, lock_market(session, arguments.market), noun, edit, arguments)
            catch_up(db, settings, arguments.market)
        with db.read() as session:
            topics = editing.list_settings(session, market := get_market(session, arguments.market), noun)
            tell_state(session, market)
    shown, title = [topic for topic in topics if arguments.settings or topic.id == changed], noun.capitalize()
    if arguments.json:
        show_json(Page(items=shown))
    elif not shown:
        show(f"{arguments.market} has no {noun}s." if changed is None else f"{title} {changed} is deleted.")
    else:
        rows = [[str(each.id), each.name, each.origin, _state(each), ", ".join(each.cues[:_CUES])] for each in shown]
        show_table(f"{title}s of {arguments.market}", ["Id>", title, "Origin", "State", "Cues"], rows)


def _edit(session: Session, market: Market, noun: Noun, edit: str, arguments: Namespace) -> int:
    given = getattr(arguments, edit)
    first, *rest = [given] if isinstance(given, str) else given
    if edit in ("define", "like"):
        new = _new(noun, edit, first, rest, arguments)
        return define(session, market, draft_of(session, market, new), new, now()).id
    topic = topic_id(session, market, first, noun)
    if edit == "merge":
        return editing.merge_topics(session, market, topic, topic_id(session, market, rest[0], noun), now(), noun).id
    if edit == "delete":
        editing.delete_topic(session, market, topic, now(), noun)
    elif edit in CORRECTIONS:
        correction = from_options(NewCorrection, belongs=True, **_passage(rest, arguments))
        correction.belongs = CORRECTIONS[edit]
        corrected = correct(session, market, topic, correction, now(), noun)
        if wider := wider_change(session, market, corrected, correction):
            counts = f"{'about ' * wider.is_estimate}{wider.reviews_after:,} of its {wider.reviews_now:,} reviews"
            cues = listed(list(map(repr, wider.taught)))
            tell(f"Only that passage changes. To drop {cues} with --drop-cues would leave {counts}.")
        return corrected.id
    else:
        editing.change_topic(session, market, topic, _change(noun, edit, rest), now())
    return topic


def _new(noun: Noun, edit: str, first: str, rest: list[str], arguments: Namespace) -> NewTopic | NewProblem:
    if noun == "topic":
        return from_options(NewTopic, name=first, phrases=rest)
    source = {"like": _passage([first, *rest], arguments)} if edit == "like" else {"sentence": first}
    return from_options(NewProblem, kind=arguments.kind, **source)


def _passage(given: list[str], arguments: Namespace) -> dict[str, Any]:
    return {"review": given[0], "passage": given[1], "brand": arguments.brand, "source": arguments.source}


def _change(noun: Noun, edit: str, given: list[str]) -> TopicChange | ProblemChange:
    shape: type[TopicChange | ProblemChange] = TopicChange if noun == "topic" else ProblemChange
    if edit in ("rename", "fixed_on"):  # nothing takes it back
        field = {"name" if edit == "rename" else edit: given[0] or None}
        return from_options(shape, **field) if given[0] else shape.model_validate(field)
    if edit.endswith("_cues"):
        return from_options(shape, taught=dict.fromkeys(given, False if edit == "drop_cues" else None))
    return from_options(shape, phrases=given) if edit == "phrases" else shape(shown=edit == "show")


def _state(topic: TopicSettings) -> str:
    if topic.merged_into is not None:
        return f"merged into {topic.merged_into}"
    return "hidden" if not topic.shown else f"fixed on {topic.fixed_on}" if topic.fixed_on else "shown"
