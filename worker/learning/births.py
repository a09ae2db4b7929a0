"""Let new subjects become problems and topics, and retire those that have faded."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import compress

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy.orm import Session

from model.arrays import Ints
from model.topics.cues import Cues
from model.topics.discovery import Problem
from model.topics.rules import Rules, lemma_of
from model.topics.space import Space
from service.readings.fits import Fit
from service.readings.labels import label_of
from service.readings.texts import Texts
from service.readings.topics import Topic, add_topic, all_topics, make_names_unique, topics_of
from service.records.markets import Market
from worker.learning.problems import add_problems, shares_held

_MOST_ALIVE = 20  # born topics, and as many problems
_EXPLAINED = 0.7  # of a new subject's passages, that one topic or problem holds
_FADED_AFTER = timedelta(days=365)
_HEARD_REVIEWS, _HEARD_SHARE = 3, 0.004  # of a batch


def periods_of(texts: Texts) -> Ints:
    """A day or a week holds too few reviews to show a subject, so those go by the month."""
    return np.array([each.slice.replace(day=1).toordinal() for each in texts.rows])


def give_birth(session: Session, market: Market, fit: Fit, space: Space, new: Problem) -> list[Topic]:
    """Add the problem unless one holds its passages, and a topic for it likewise. One that has retired revives."""
    assert new.sudden
    corpus, sudden, known = space.corpus, new.sudden, topics_of(session, market, fit)
    passages = new.passages[sudden.reviews[corpus.tokens.review_of_passage[new.passages]]]
    day = date.fromordinal(corpus.days[corpus.tokens.review_of_passage[passages]].min())
    labels = [label_of(each, fit) for each in known]
    words = [lemma_of(space.terms.name(column)) for column in sudden.terms]
    # A fit that saw the subject may have put its words among an older topic's.
    cues = [each.cues if set(each.cues[:1]) <= set(words) else list(set(each.cues) - set(words)) for each in labels]
    about = Cues(cues, corpus.languages).find(corpus.tokens)
    shares = shares_held(passages, csr_array(about + Rules([each.rules for each in labels]).find(corpus.tokens)))
    holders = [known[at] for at in np.argsort(shares, kind="stable") if shares[at] >= _EXPLAINED]
    topic, problem = ({each.noun: each for each in holders}.get(noun) for noun in ("topic", "problem"))
    terms, added = [term for [term] in new.rules], list[Topic]()
    if topic is None:
        added.append(topic := add_topic(session, market))
        held = space.terms.held[:, sudden.terms] * sudden.reviews[corpus.tokens.review_of_passage, None]
        goes_with = csr_array(held)[passages].sum(axis=0) >= _EXPLAINED * held.sum(axis=0)
        topic.cues = list(dict.fromkeys([*map(lemma_of, terms), *compress(words, goes_with)]))
        topic.automatic_name = topic.cues[0].capitalize()
    if problem is None:
        added += (made := add_problems(session, market, space, [(new, topic.id)]))
        problem = next(iter(made), None)
    elif topic in added and not problem.is_edited:
        problem.parent_id = topic.id
    is_own = np.isin(list(map(space.terms.name, sudden.terms)), terms)
    for each in added:
        each.born_on, each.earlier_share = day, float(1 - np.prod(1 - sudden.earlier[is_own]))
    born = [each for each in (topic, problem) if each and (each in added or not each.life.holds(day))]
    for each in born:
        each.born_on, each.retired_on = min(day, each.life.first), None
        each.last_heard_on = max(day, each.last_heard_on or day)
        alive = [other for other in known if other.born_on and not other.retired_on and not other.is_edited]
        if len(alive := [other for other in alive if other is not each and other.noun == each.noun]) >= _MOST_ALIVE:
            min(alive, key=lambda other: other.last_heard_on or day).retired_on = date.fromordinal(corpus.days[-1])
    make_names_unique(session, market)
    return born


def retire_the_faded(session: Session, market: Market, texts: Texts, about: csr_array, ids: Sequence[int]) -> bool:
    """`about` has a column for each of `ids`. One that a user has edited stays. Say whether any has retired."""
    passages, columns = about.nonzero()
    pairs = np.unique(np.stack([columns, texts.tokens.review_of_passage[passages]]), axis=1)
    reviews = dict(zip(ids, np.bincount(pairs[0], minlength=len(ids)).tolist(), strict=True))
    last, has_retired = date.fromordinal(texts.days[-1]), False
    for topic in all_topics(session, market):
        if topic.last_heard_on and topic.last_heard_on < last and not (topic.retired_on or topic.is_edited):
            if reviews.get(topic.id, 0) >= max(_HEARD_REVIEWS, _HEARD_SHARE * len(texts)):
                topic.last_heard_on = last
            elif last - topic.last_heard_on > _FADED_AFTER:
                topic.retired_on, has_retired = last, True
    return has_retired
