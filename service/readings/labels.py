"""Which topics each passage is about: by the fit's cues, and by all that users have said of topics."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array, hstack
from sqlalchemy import select
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.text.batch import Batch
from model.text.languages import language
from model.text.passages import passages
from model.topics.cues import Cues
from model.topics.mentions import find_mentions
from model.topics.widening import of_twins, wordings
from service.base.bulk import Row
from service.readings.fits import Fit
from service.readings.texts import Text
from service.readings.topics import Topic, topics_of
from service.records.corrections import Correction
from service.records.markets import Market


class Labels(NamedTuple):
    passages: Sequence[Row]  # one for each text
    mentions: Sequence[Row]


def passage_digest(passage: str) -> int:
    return crc32(passage.encode())


def cues_of(topic: Topic, fit: Fit | None) -> list[str]:
    """Return a defined topic's phrases and their other wordings, or a found one's cues, as corrections leave them."""
    if topic.born_on:
        own = topic.cues or []
    elif topic.phrases is None:
        own = dict(zip(fit.topic_ids or (), fit.cues or (), strict=False)).get(topic.id, []) if fit else []
    else:
        alike = wordings(topic.phrases, fit.related or {}, language(fit.languages[0]))[0] if fit else []
        own = [*topic.phrases, *alike, *(topic.wordings or ())]
        if fit and len(fit.languages) > 1:  # else a found twin would keep the languages whose words were missed
            own += of_twins(own, fit.cues or ())
    return [cue for cue in dict.fromkeys([*own, *topic.taught]) if topic.taught.get(cue, True)]


class Labeller:
    def __init__(self, session: Session, market: Market, fit: Fit) -> None:
        topics = topics_of(session, market, fit)
        shown = sorted((topic for topic in topics if topic.is_shown), key=lambda topic: topic.phrases is None)
        self.ids, self.edits = [topic.id for topic in shown], market.topic_edits
        self.defined_ids = [topic.id for topic in shown if topic.phrases is not None]  # they come first
        cues = defaultdict[int, list[str]](list)
        self._column = {
            topic.id: self.ids.index(at) for topic in topics if (at := topic.merged_into or topic.id) in self.ids
        }
        born, self.fellows = (
            {cue for topic in shown if topic.born_on for cue in topic.cues or ()},
            dict[str, Sequence[str]](),
        )
        for topic in sorted(topics, key=lambda topic: topic.merged_into is not None):
            own = cues_of(topic, fit)
            if topic.is_a_column and not topic.is_edited:
                own = [cue for cue in own if cue not in born]
                self.fellows |= dict.fromkeys(own, own)
            cues[topic.merged_into or topic.id] += own
        parts = self.defined_ids, self.ids[len(self.defined_ids) :]
        self._cues = [Cues([cues[topic_id] for topic_id in ids], market.language_rules) for ids in parts]
        self.has_born = any(topic.born_on and not topic.retired_on for topic in shown)
        # One that others are merged into takes their passages of any time.
        heads = {topic.merged_into for topic in topics}
        lives = [(date.min, date.max) if each.id in heads else each.life for each in shown]
        self._lives = np.array([list(map(date.toordinal, life)) for life in lives], dtype=np.int64).reshape(-1, 2)
        self._corrections = defaultdict[int, list[Correction]](list)
        for each in session.scalars(select(Correction).where(Correction.market_id == market.id)):
            self._corrections[each.review_id] += [each] * (each.topic_id in self._column)

    def about(self, texts: Sequence[Text], batch: Batch) -> csr_array:
        """Return [passages, topics]. A passage that a defined topic claims is left to no found one."""
        about = csr_array(hstack([cues.find(batch.tokens) for cues in self._cues]))
        (rows, columns), days = about.tocoo().coords, np.array([each.day.toordinal() for each in texts])
        day = days[batch.tokens.review_of_sentence[rows]]
        about.data *= (self._lives[columns, 0] <= day) & (day <= self._lives[columns, 1])
        if corrected := self._corrected(texts, batch):
            places = tuple(np.array(list(corrected)).T)
            about = about + csr_array((np.array(list(corrected.values())) - about[places], places), shape=about.shape)
        defined = len(self.defined_ids)
        is_claimed, rows = about[:, :defined].sum(axis=1) > 0, about.tocoo().coords[0]
        about.data[is_claimed[rows] & (about.indices >= defined)] = 0
        about.eliminate_zeros()
        return about.sorted_indices()

    def labels(self, texts: Sequence[Text], batch: Batch, about: csr_array, polarity: Floats) -> Labels:
        polarity, ids, starts = polarity.round(3), np.array(self.ids, dtype=np.int64), batch.tokens.first_sentence
        said, named = _or_none(polarity), ids[about.indices].tolist()
        topics = [named[start:stop] for start, stop in pairwise(about.indptr.tolist())]
        rows = [
            {"review_id": text.id, "polarities": said[start:stop], "topics": topics[start:stop]}
            for text, (start, stop) in zip(texts, pairwise(starts.tolist()), strict=True)
        ]
        found = find_mentions(batch.tokens, about, polarity)
        columns = {name: _or_none(column) for name, column in found._replace(topic=ids[found.topic])._asdict().items()}
        reviews, columns["topic_id"] = [texts[at] for at in columns.pop("review")], columns.pop("topic")
        columns |= {"review_id": [each.id for each in reviews], "slice": [each.slice for each in reviews]}
        return Labels(rows, [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])

    def _corrected(self, texts: Sequence[Text], batch: Batch) -> Mapping[tuple[int, int], float]:
        strengths = {}
        for text, start in zip(texts, batch.tokens.first_sentence.tolist(), strict=False):
            for each in self._corrections.get(text.id, ()):
                for at, passage in enumerate(passages(text.text, language(text.language)), start):
                    if passage_digest(passage) == each.passage_digest:
                        strengths[at, self._column[each.topic_id]] = float(each.belongs)
        return strengths


def _or_none(column: Floats) -> list[Any]:
    return list(np.where(np.isnan(column), np.array(None), column).tolist())
