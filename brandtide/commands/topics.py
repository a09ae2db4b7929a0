from argparse import Namespace

from brandtide.editing import CORRECTIONS, chosen_edit, edit_and_list, show_preview
from brandtide.ranking_view import viewing
from brandtide.runtime import from_options, now
from brandtide.terminal import show, show_json, show_table
from brandtide.views import words_of
from service.admin.defining import PhrasesToTry
from service.base.errors import Invalid
from service.base.paging import Page
from service.base.settings import Settings
from service.results.topics import TopicOut, TopicView, list_topics


def run(arguments: Namespace, settings: Settings) -> None:
    edit = chosen_edit(arguments)
    if (arguments.brand, arguments.source) != (None, None) and edit not in CORRECTIONS:
        raise Invalid("--brand and --source go with --belongs or --does-not-belong.")
    if arguments.preview:
        show_preview(from_options(PhrasesToTry, phrases=arguments.preview), arguments, settings)
    elif edit or arguments.settings:
        edit_and_list("topic", arguments, settings)
    else:
        _list_words(arguments, settings)


def _list_words(arguments: Namespace, settings: Settings) -> None:
    with viewing(arguments, settings) as (session, market):

        def topics_at(polarity: float | None) -> list[TopicOut]:
            view = from_options(TopicView, arguments, polarity=polarity)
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


def _show(market: str, topics: list[TopicOut], headers: list[str], cells: list[list[str]]) -> None:
    rows = [[str(topic.id), topic.name, f"{topic.share:.0%}", *more] for topic, more in zip(topics, cells, strict=True)]
    show_table(f"{market}, {topics[0].slice}: topics", ["Id>", "Topic", "Share>", *headers], rows, spaced=True)
