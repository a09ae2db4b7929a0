from argparse import Namespace

from sqlalchemy.orm import Session

from brandtide.catching_up import catch_up
from brandtide.ranking_view import tell_state
from brandtide.runtime import from_options, now, open_database, topic_id
from brandtide.terminal import show, show_json, show_table
from brandtide.views import words_of
from service.admin import topic_editing as editing
from service.admin.topic_editing import NewCorrection, NewTopic, PhrasesToTry, TopicChange, TopicSettings
from service.base.errors import Invalid
from service.base.paging import Page
from service.base.settings import Settings
from service.records.markets import Market, get_market, lock_market
from service.results.preview import preview_topic
from service.results.topics import TopicOut, TopicView, list_topics

_CUES = 40  # the encoder may add hundreds, which --json lists
_EDITS = ("define", "phrases", "rename", "merge", "hide", "show", "delete", "belongs", "does_not_belong")


def run(arguments: Namespace, settings: Settings) -> None:
    edit = next((name for name in _EDITS if getattr(arguments, name) is not None), None)
    if (arguments.brand, arguments.source) != (None, None) and edit not in ("belongs", "does_not_belong"):
        raise Invalid("--brand and --source go with --belongs or --does-not-belong.")
    if arguments.preview:
        _preview(arguments, settings)
    elif edit or arguments.settings:
        _edit_and_list(edit, arguments, settings)
    else:
        _list_words(arguments, settings)


def _preview(arguments: Namespace, settings: Settings) -> None:
    phrases = from_options(PhrasesToTry, phrases=arguments.preview).phrases
    with open_database(settings) as db, db.read() as session:
        editing.check_phrases(market := get_market(session, arguments.market), phrases)
        found = preview_topic(session, market, phrases)
    if arguments.json:
        show_json(found)
        return
    title = f"Reviews that would have this topic: {'about ' * found.is_estimate}{found.reviews:,}"
    if found.passages:
        rows = [[each.brand, each.slice, each.text] for each in found.passages]
        show_table(title, ["Brand", "Slice", "Passage, drawn at random"], rows)
    else:
        show(title)
    for label, terms in {"It would also take": found.also_matched, "Suggested phrases": found.suggested}.items():
        if terms:
            show(f"{label}: {', '.join(terms)}")
    if found.may_grow:
        show("Once it is defined, the pretrained encoder will add other wordings, in any language.")


def _edit_and_list(edit: str | None, arguments: Namespace, settings: Settings) -> None:
    """After an edit, list only the topic that it changed, unless all were asked for."""
    with open_database(settings) as db:
        changed = None
        if edit:
            with db.write() as session:
                changed = _edit(session, lock_market(session, arguments.market), edit, arguments)
            catch_up(db, settings, arguments.market)
        with db.read() as session:
            topics = editing.list_settings(session, market := get_market(session, arguments.market))
            tell_state(session, market)
    listed = [topic for topic in topics if arguments.settings or topic.id == changed]
    if arguments.json:
        show_json(Page(items=listed))
    elif not listed:
        show(f"{arguments.market} has no topics." if changed is None else f"Topic {changed} is deleted.")
    else:
        rows = [[str(each.id), each.name, each.origin, _state(each), ", ".join(each.cues[:_CUES])] for each in listed]
        show_table(f"Topics of {arguments.market}", ["Id>", "Topic", "Origin", "State", "Cues"], rows)


def _edit(session: Session, market: Market, edit: str, arguments: Namespace) -> int:
    given = getattr(arguments, edit)
    first, *rest = [given] if isinstance(given, str) else given
    if edit == "define":
        return editing.define_topic(session, market, from_options(NewTopic, name=first, phrases=rest), now()).id
    topic = topic_id(session, market, first)
    if edit == "merge":
        return editing.merge_topics(session, market, topic, topic_id(session, market, rest[0]), now()).id
    if edit == "delete":
        editing.delete_topic(session, market, topic, now())
    elif edit in ("belongs", "does_not_belong"):
        which = {"review": rest[0], "passage": rest[1], "brand": arguments.brand, "source": arguments.source}
        editing.correct(session, market, topic, from_options(NewCorrection, belongs=edit == "belongs", **which), now())
    else:
        editing.change_topic(session, market, topic, _change(edit, rest), now())
    return topic


def _change(edit: str, given: list[str]) -> TopicChange:
    if edit == "rename":
        return from_options(TopicChange, name=given[0]) if given[0] else TopicChange(name=None)
    return from_options(TopicChange, phrases=given) if edit == "phrases" else TopicChange(shown=edit == "show")


def _state(topic: TopicSettings) -> str:
    if topic.merged_into is not None:
        return f"merged into {topic.merged_into}"
    return "shown" if topic.shown else "hidden"


def _list_words(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db, db.read() as session:
        market = get_market(session, arguments.market)

        def topics_at(polarity: float | None) -> list[TopicOut]:
            view = from_options(TopicView, polarity=polarity, words=arguments.words, language=arguments.language)
            return list_topics(session, market, arguments.slice, view, now())

        topics = topics_at(arguments.polarity)
        if arguments.json:
            show_json(Page(items=topics))
        elif not topics:
            show(f"{market.name} has no topics{f' in {arguments.slice}' if arguments.slice else ''}.")
        elif arguments.polarity is None:
            sides = zip(topics_at(-1), topics, topics_at(1), strict=True)
            _show(
                market.name, topics, ["Complaint", "Neutral", "Praise"], [list(map(words_of, side)) for side in sides]
            )
        else:
            headers = [f"Words at {arguments.polarity:g}", "Quote"]
            _show(market.name, topics, headers, [[words_of(topic), topic.quote or ""] for topic in topics])
        tell_state(session, market)


def _show(market: str, topics: list[TopicOut], headers: list[str], cells: list[list[str]]) -> None:
    rows = [[str(topic.id), topic.name, f"{topic.share:.0%}", *more] for topic, more in zip(topics, cells, strict=True)]
    show_table(f"{market}, {topics[0].slice}: topics", ["Id>", "Topic", "Share>", *headers], rows, spaced=True)
