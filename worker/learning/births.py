"""Let new subjects become topics, and retire those that have faded."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy.orm import Session

from model.arrays import Ints
from model.topics.newcomers import Newcomer
from service.readings.texts import Texts
from service.readings.topics import Topic, add_topic, all_topics, make_names_unique
from service.records.markets import Market

_MOST_ALIVE = 20
_FADED_AFTER = timedelta(days=365)
_HEARD_REVIEWS, _HEARD_SHARE = 3, 0.004  # of a batch


def periods_of(texts: Texts) -> Ints:
    """A day or a week holds too few reviews to show a subject, so those go by the month."""
    return np.array([each.slice.replace(day=1).toordinal() for each in texts.rows])


def give_birth(session: Session, market: Market, texts: Texts, newcomers: Sequence[Newcomer]) -> list[Topic]:
    """A subject that comes back revives its topic. At the limit, the one that was heard of longest ago retires."""
    born = []
    for cues, name, review, earlier_share in newcomers:
        earlier, day = (
            [topic for topic in all_topics(session, market) if topic.born_on],
            date.fromordinal(texts.days[review]),
        )
        if (topic := next((each for each in earlier if cues[0] in (each.cues or ())), None)) is None:
            topic = add_topic(session, market)
            topic.cues, topic.automatic_name, topic.born_on, topic.earlier_share = cues, name, day, earlier_share
        elif topic.life.holds(day):
            continue
        topic.born_on, topic.retired_on = min(day, topic.life.first), None
        topic.last_heard_on = max(day, topic.last_heard_on or day)
        alive = [each for each in earlier if each is not topic and not each.retired_on and not each.is_edited]
        if len(alive) >= _MOST_ALIVE:
            min(alive, key=lambda each: each.last_heard_on or day).retired_on = date.fromordinal(texts.days[-1])
        born.append(topic)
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
