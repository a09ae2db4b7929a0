"""Store the problems that the finder has found. One that has been shown keeps its id, its name and its rules."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import select
from sqlalchemy.orm import Session

from model.arrays import Floats, Ints
from model.settings import PROBLEMS
from model.topics.discovery import Problem, find_problems
from model.topics.meaning import Encode
from model.topics.rules import Rules
from model.topics.space import Space
from service.readings.fits import Mention, live_fit
from service.readings.texts import Texts, read_texts
from service.readings.topics import Topic, add_topic, all_topics
from service.records.markets import Market
from worker.jobs import Job

_UNDER_A_TOPIC = 0.25  # of a problem's passages
_FEWEST_PASSAGES = 3


def space_of(job: Job, texts: Texts, encode: Encode | None) -> Space:
    return Space(texts, partial(read_texts, job.db, job.market, texts), encode)


def renew_problems(
    job: Job, space: Space, verdicts: Ints, about: csr_array, topic_ids: Sequence[int], *, has_grown: bool
) -> None:
    """Add those that the known ones leave out, and drop those whose reviews have gone.

    The space is of a sample of the whole market. `about` has a column for each of `topic_ids`. Known problems gain
    rules only if the market has grown, so a rebuild leaves their reviews alone.
    """
    with job.reading() as (session, market):
        stored = all_topics(session, market)
    known = {each.id: each.rules for each in stored if each.rules}
    room = PROBLEMS.most - sum(each.is_shown and not each.born_on for each in stored if each.rules)
    found = find_problems(space, verdicts, list(known.values()), room)
    held, ids = csr_array(Rules(list(known.values())).find(space.corpus.tokens).T), list(known)
    with job.writing() as (session, market):
        topics = {topic.id: topic for topic in all_topics(session, market)}
        standing = {*topic_ids, *(each.id for each in topics.values() if each.phrases or each.born_on)}
        for at, topic in enumerate(topics[each] for each in ids):
            passages = held[[at]].indices
            is_rare = len(passages) < _FEWEST_PASSAGES and _is_automatic(topic) and not topic.born_on
            lacks_topic = topic.parent_id not in standing if topic.parent_id else not topic.is_edited
            if is_rare and not _has_reviews(session, market, topic):  # the sample of a large market may miss it
                topic.rules, topic.automatic_name, topic.named_by = None, "", None
            elif lacks_topic and not topic.born_on:
                topic.parent_id = parent_of(passages, about, topic_ids)
        new = [(each, parent_of(each.passages, about, topic_ids)) for each in found if each.known is None]
        add_problems(session, market, space, new)
        for problem in found if has_grown else ():
            if problem.known is not None and (topic := topics[ids[problem.known]]).rules and _is_automatic(topic):
                topic.rules = topic.rules + [rule for rule in problem.rules if rule not in topic.rules]


def add_problems(
    session: Session, market: Market, space: Space, new: Iterable[tuple[Problem, int | None]]
) -> list[Topic]:
    """Each comes with its topic. It is left out if the market has enough, or if all its names are taken."""
    others, added = [topic for topic in all_topics(session, market) if topic.rules], list[Topic]()
    taken = {each.name.casefold() for each in others}
    room = PROBLEMS.most_shown - sum(each.is_shown and not each.retired_on for each in others)
    for problem, parent in new:
        name = next((name for name in problem.names if name.text.casefold() not in taken), None)
        if name and len(added) < room:
            added.append(topic := add_topic(session, market))
            topic.kind = "request" if problem.is_request else "complaint"
            topic.rules, topic.is_broad, topic.parent_id = problem.rules, problem.is_broad, parent
            topic.automatic_name, topic.named_by = name.text, int(space.corpus.ids[name.review])
            taken.add(topic.name.casefold())
    return added


def shares_held(passages: Ints, about: csr_array) -> Floats:
    return np.asarray(about[passages].sign().sum(axis=0) / max(len(passages), 1))


def parent_of(passages: Ints, about: csr_array, topic_ids: Sequence[int]) -> int | None:
    """Of the topics that hold about as many of its passages, the narrowest says most."""
    shares = shares_held(passages, about)
    if shares.max(initial=0) < _UNDER_A_TOPIC:
        return None
    sizes = np.bincount(about.indices, minlength=len(shares)).clip(min=1)
    return topic_ids[int(np.argmax((shares >= _UNDER_A_TOPIC) * shares / sizes**0.2))]


def _has_reviews(session: Session, market: Market, topic: Topic) -> bool:
    fit = live_fit(session, market, "topics")
    query = select(Mention.review_id).where(Mention.topic_id == topic.id, Mention.fit_id == (fit and fit.id))
    return len(session.scalars(query.limit(_FEWEST_PASSAGES)).all()) == _FEWEST_PASSAGES


def _is_automatic(topic: Topic) -> bool:
    return topic.origin == "found" and not topic.is_edited
