"""Which topics and problems each passage has: by what the finder found, and by all that users have said."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.text.corpus import Corpus
from model.text.languages import language
from model.topics.labeller import Label, Labeller
from model.topics.rules import AND, rules_of_a_sentence
from model.topics.widening import of_twins, wordings
from model.verdicts import LABELS, Judged, Verdict
from service.base.bulk import in_chunks
from service.readings.fits import Fit, ReviewPassages, live_fit
from service.readings.texts import SMALL_SAMPLE, Loader, Texts, sample_ids
from service.readings.topics import Topic, topics_of
from service.records.calendar import Period
from service.records.corrections import Correction
from service.records.markets import Market
from service.records.reviews import Review

_VETO = "-"


def label_of(topic: Topic, fit: Fit | None) -> Label:
    """The topic need not be stored."""
    taught = topic.taught or {}
    if topic.is_problem:
        written = dict.fromkeys([*map(AND.join, topic.rules or ()), *taught])
        rules = [cue.split(AND) for cue in written if taught.get(cue, True)]
        return Label(topic.id, rules=rules, life=topic.life, is_problem=True)
    cues = [cue for cue in dict.fromkeys([*_own_cues(topic, fit), *taught]) if taught.get(cue, True)]
    vetoes = [phrase.removeprefix(_VETO) for phrase in topic.phrases or () if phrase.startswith(_VETO)]
    return Label(topic.id, cues, vetoes=vetoes, life=topic.life)


def labels_of(topic: Topic, fit: Fit | None, topics: Sequence[Topic] = ()) -> list[Label]:
    """Return its label, and those of the `topics` that were merged into it, but for the cues that it has dropped."""
    if not (merged := [each for each in topics if each.merged_into == topic.id]):
        return [label_of(topic, fit)]
    return [
        label._replace(
            cues=[cue for cue in label.cues if topic.taught.get(cue, True)],
            rules=[rule for rule in label.rules if topic.taught.get(AND.join(rule), True)],
            life=Period(),
            merged_into=None if label.id == topic.id else topic.id,
        )
        for label in (label_of(each, fit) for each in (topic, *merged))
    ]


def cues_of(topic: Topic, fit: Fit | None, topics: Sequence[Topic] = ()) -> list[str]:
    """Return what makes a passage have it. A problem's terms that must stand together are joined by a plus."""
    cues = (cue for label in labels_of(topic, fit, topics) for cue in (*label.cues, *map(AND.join, label.rules)))
    return list(dict.fromkeys(cues))


def _own_cues(topic: Topic, fit: Fit | None) -> Sequence[str]:
    if topic.born_on:
        return topic.cues or []
    if topic.phrases is None:
        return dict(zip(fit.topic_ids or (), fit.cues or (), strict=False)).get(topic.id, []) if fit else []
    phrases = [phrase for phrase in topic.phrases if not phrase.startswith(_VETO)]
    alike = wordings(phrases, fit.related or {}, language(fit.languages[0]))[0] if fit else []
    own = [*phrases, *alike, *(topic.wordings or ())]
    return own + of_twins(own, fit.cues or ()) if fit and len(fit.languages) > 1 else own


class Labelling:
    """A market's topics and problems as they stand, as a labeller."""

    def __init__(self, session: Session, market: Market, fit: Fit) -> None:
        topics, self.edits = topics_of(session, market, fit), market.topic_edits
        shown = {topic.id: labels_of(topic, fit, topics) for topic in topics if topic.is_shown}
        born = {cue for topic in topics if topic.born_on and topic.is_shown for cue in topic.cues or ()}
        for topic in topics:
            if topic.is_shown and topic.is_a_column and not topic.is_edited:  # a fit may have misplaced new words
                label = shown[topic.id][0]
                shown[topic.id][0] = label._replace(cues=[cue for cue in label.cues if cue not in born])
        self.defined_ids = [topic.id for topic in topics if topic.is_shown and topic.phrases is not None]
        self.has_born = any(topic.is_shown and topic.born_on and not topic.retired_on for topic in topics)

        labels, corrections = list(chain(*shown.values())), defaultdict[int, list[tuple[int, int, bool]]](list)
        stored = select(Correction).where(Correction.market_id == market.id).order_by(Correction.belongs)
        for each in session.scalars(stored):  # the later counts, and a topic's own hold for those merged into it
            reached = (label.id for label in labels if each.topic_id in (label.id, label.merged_into))
            corrections[each.review_id] += ((each.passage_digest, label_id, each.belongs) for label_id in reached)
        self.labeller = Labeller(labels, market.language_rules, corrections)


class StoredPassages:
    """What a fit made of some texts. One that it has not read, or that has been cut anew, is neutral."""

    def __init__(self, session: Session, fit: Fit | None, texts: Texts) -> None:
        query = select(ReviewPassages.__table__).where(ReviewPassages.fit_id == (fit and fit.id))
        chosen = (ReviewPassages.review_id.in_(some) for some in in_chunks(texts.ids.tolist()))
        stored = {row.review_id: row for some in chosen for row in session.connection().execute(query.where(some))}
        self.rows = [stored.get(each) for each in texts.ids.tolist()]
        self.by_dbtm: Floats = np.array([row and row.dbtm_polarity for row in self.rows], dtype=np.float64)
        self.judged = Judged(np.full(texts.tokens.passages, Verdict.NEUTRAL), np.full(texts.tokens.passages, np.nan))
        numbers = {letter: number for number, letter in enumerate(LABELS)}
        for row, (start, stop) in zip(self.rows, pairwise(texts.tokens.first_passage.tolist()), strict=True):
            if row and len(row.verdicts) == stop - start:
                self.judged.verdicts[start:stop] = [numbers.get(letter, Verdict.NEUTRAL) for letter in row.verdicts]
                self.judged.polarity[start:stop] = row.polarities


def try_label(session: Session, market: Market, *labels: Label) -> tuple[int, bool, list[tuple[int, int]]]:
    """Return how many reviews would have it, whether a sample gave that count, and a passage of each in the sample."""
    texts = _sample(session, market)
    verdicts = StoredPassages(session, live_fit(session, market, "topics"), texts).judged.verdicts
    found = Labeller(labels, texts.languages, {}).predict(texts, verdicts).nonzero()[0]
    reviews, first = np.unique(texts.tokens.review_of_passage[found], return_index=True)
    places = found[first] - texts.tokens.first_passage[reviews]
    counted = select(func.count()).where(Review.market_id == market.id, Review.text_length > 0, ~Review.is_copy)
    total, passages = session.scalar(counted) or 0, zip(texts.ids[reviews].tolist(), places.tolist(), strict=True)
    return round(len(reviews) * total / max(len(texts), 1)), total > len(texts), list(passages)


def rules_like(session: Session, market: Market, sentence: str) -> list[list[str]]:
    """Return rules for the passages that say much the same."""
    texts = _sample(session, market)
    return rules_of_a_sentence(Corpus.of_texts([sentence], texts.masks).tokens, texts.tokens)


def _sample(session: Session, market: Market) -> Texts:
    return Loader(session, market).load(session, sample_ids(session, market, SMALL_SAMPLE))
