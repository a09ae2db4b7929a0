from argparse import Namespace

from brandtide.ranking_view import viewing
from brandtide.runtime import from_options, topic_id
from brandtide.terminal import show, show_json, show_table, tell
from service.base import limits
from service.base.errors import Invalid
from service.base.paging import Paging
from service.base.settings import Settings
from service.readings.topics import served_topics
from service.results.filters import ReviewFilter
from service.results.reviews import ReviewOut, list_reviews


def run(arguments: Namespace, settings: Settings) -> None:
    if arguments.limit > limits.PAGE_ITEMS:
        raise Invalid(f"--limit is at most {limits.PAGE_ITEMS:,}. `brandtide export reviews` writes them all.")
    with viewing(arguments, settings) as (session, market):
        topic = None if arguments.topic is None else topic_id(session, market, arguments.topic)
        problem = None if arguments.problem is None else topic_id(session, market, arguments.problem, "problem")
        wanted = from_options(ReviewFilter, arguments, topic=topic, problem=problem)
        page = list_reviews(session, market, wanted, Paging(arguments.limit, arguments.cursor))
        if arguments.json:
            show_json(page)
        elif not page.items:
            show("No review matches.")
        else:
            names = {each.id: each.name for each in served_topics(session, market, None)}
            for review in page.items:
                _show(review, names)
            if page.next:
                tell(f"For older ones, add --cursor {page.next}")


def _show(review: ReviewOut, topics: dict[int, str]) -> None:
    about = [
        f"Review {review.id}",
        review.brand,
        f"{review.posted_at:%Y-%m-%d}",
        review.source,
        *(f"{name} {value}" for name, value in review.attributes.items()),
        None if review.rating is None else f"rated {review.rating:g}",
        None if review.copy_of is None else f"a copy of {review.copy_of}",
    ]
    title = ", ".join(filter(None, about))
    rows = [
        [
            str(at),
            passage.verdict,
            ", ".join(topics[topic] for topic in passage.topics + passage.problems),
            passage.text,
        ]
        for at, passage in enumerate(review.passages)
    ]
    if rows:
        show_table(title, ["No.>", "Verdict", "Topics and problems", "Passage"], rows)
    else:
        show("\n".join(filter(None, [title, review.title, review.text])) + "\n")
