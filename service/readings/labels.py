"""Which topics each passage is about: by the fit's cues, and by all that users have said of topics."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.text.languages import language
from model.text.words import Role
from model.topics.cues import words_of
from model.topics.labeller import Label, Labeller
from model.topics.widening import of_twins, wordings
from service.readings.fits import Fit
from service.readings.quotes import Sentence
from service.readings.texts import SMALL_SAMPLE, Loader, sample_ids
from service.readings.topics import Topic, topics_of
from service.records.calendar import Period
from service.records.corrections import Correction
from service.records.markets import Market
from service.records.reviews import Review


def cues_of(topic: Topic, fit: Fit | None) -> list[str]:
    """Return a defined topic's phrases and their other wordings, or a found one's cues, as corrections leave them."""
    if topic.rules:
        own = [rule[0] for rule in topic.rules if len(rule) == 1]
    elif topic.born_on:
        own = topic.cues or []
    elif topic.phrases is None:
        own = dict(zip(fit.topic_ids or (), fit.cues or (), strict=False)).get(topic.id, []) if fit else []
    else:
        alike = wordings(topic.phrases, fit.related or {}, language(fit.languages[0]))[0] if fit else []
        own = [*topic.phrases, *alike, *(topic.wordings or ())]
        if fit and len(fit.languages) > 1:  # else a found twin would keep the languages whose words were missed
            own += of_twins(own, fit.cues or ())
    return [cue for cue in dict.fromkeys([*own, *topic.taught]) if topic.taught.get(cue, True)]


class Labelling:
    """A market's topics as they stand, as a labeller."""

    def __init__(self, session: Session, market: Market, fit: Fit) -> None:
        topics, self.edits = topics_of(session, market, fit), market.topic_edits
        shown = {topic.id: topic for topic in topics if topic.is_shown}
        born = {cue for topic in shown.values() if topic.born_on for cue in topic.cues or ()}
        cues, self.co_cues = defaultdict[int, list[str]](list), dict[str, Sequence[str]]()
        for topic in sorted(topics, key=lambda topic: topic.merged_into is not None):
            own = cues_of(topic, fit)
            if topic.is_a_column and not topic.is_edited:
                own = [cue for cue in own if cue not in born]
                self.co_cues |= dict.fromkeys(own, own)
            cues[topic.merged_into or topic.id] += own
        self.defined_ids = [at for at, topic in shown.items() if topic.phrases is not None]
        self.has_born = any(topic.born_on and not topic.retired_on for topic in shown.values())

        corrections, head = defaultdict(list), {topic.id: topic.merged_into or topic.id for topic in topics}
        for each in session.scalars(select(Correction).where(Correction.market_id == market.id)):
            if head.get(each.topic_id) in shown:
                corrections[each.review_id].append((each.passage_digest, head[each.topic_id], each.belongs))
        heads = {topic.merged_into for topic in topics}  # these take the others' passages of any time
        labels = [
            Label(at, cues[at], bool(topic.phrases), Period() if at in heads else topic.life, topic.is_problem)
            for at, topic in shown.items()
        ]
        self.labeller = Labeller(labels, market.language_rules, corrections)


def label_of(topic: Topic, fit: Fit | None) -> Label:
    return Label(topic.id, cues_of(topic, fit), bool(topic.phrases), topic.life, topic.is_problem)


def try_label(session: Session, market: Market, label: Label) -> tuple[int, bool, list[Sentence]]:
    """Return how many reviews would have it, whether a sample gave that count, and a passage of each in the sample."""
    texts = Loader(session, market).load(session, sample_ids(session, market, SMALL_SAMPLE))
    found = Labeller([label], texts.languages, {}).predict(texts).nonzero()[0]
    reviews, first = np.unique(texts.tokens.review_of_passage[found], return_index=True)
    places = found[first] - texts.tokens.first_passage[reviews]
    counted = select(func.count()).where(Review.market_id == market.id, Review.text_length > 0, ~Review.is_copy)
    total, sentences = session.scalar(counted) or 0, zip(texts.ids[reviews].tolist(), places.tolist(), strict=True)
    return round(len(reviews) * total / max(len(texts), 1)), total > len(texts), list(sentences)


def rules_like(session: Session, market: Market, sentence: str) -> list[list[str]]:
    """Return rules for the passages that say much the same: so far, those that hold its longest word."""
    words = [word.lemma for word in words_of(sentence, market.language_rules[0]) if word.role == Role.CONTENT]
    return [[max(words, key=len)]] if words else []
