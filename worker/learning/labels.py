"""The rows that say what was read in each passage, and what each review says of each topic."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Row

from model.arrays import Floats
from model.topics.labeller import Labeller
from model.topics.mentions import find_mentions
from model.verdicts import LABELS, Judged, Verdict
from service.readings.texts import Texts
from worker.learning.publishing import Results, or_none


def label_rows(texts: Texts, labeller: Labeller, about: csr_array, judged: Judged, by_dbtm: Floats) -> Results:
    """`about` has a column for each of the labeller's. `by_dbtm` is each review's polarity."""
    judged, topic_ids = judged._replace(polarity=judged.polarity.round(3)), np.array(labeller.ids, dtype=np.int64)
    said, named = or_none(judged.polarity), topic_ids[about.indices].tolist()
    topics = [named[start:stop] for start, stop in pairwise(about.indptr.tolist())]
    for passage in np.flatnonzero(texts.is_boilerplate):
        topics[passage] = None
    places = [slice(*ends) for ends in pairwise(texts.tokens.first_passage.tolist())]
    letters = np.where(texts.is_boilerplate, b" ", np.array(list(LABELS), "S1")[judged.verdicts]).tobytes().decode()
    passages = {
        "review_id": texts.ids,
        "verdicts": np.fromiter(map(letters.__getitem__, places), object),
        "polarities": np.fromiter(map(said.__getitem__, places), object),
        "topics": np.fromiter(map(topics.__getitem__, places), object),
        "dbtm_polarity": by_dbtm.round(4),
    }
    mentions = find_mentions(texts.tokens, about, judged, labeller.is_problem)._asdict()
    review, slices = mentions.pop("review"), np.array([row.slice for row in texts.rows])
    mentions |= {"review_id": texts.ids[review], "topic_id": topic_ids[mentions.pop("topic")], "slice": slices[review]}
    return [passages, mentions]


def stored_verdicts(texts: Texts, rows: Sequence[Row[*tuple[Any, ...]] | None]) -> Judged:
    """`rows` holds each text's row of passages. One that has been cut anew is unread until the next fit."""
    verdicts, polarity = np.full(texts.tokens.passages, Verdict.NEUTRAL), np.full(texts.tokens.passages, np.nan)
    numbers = {letter: number for number, letter in enumerate(LABELS)}
    for row, (start, stop) in zip(rows, pairwise(texts.tokens.first_passage.tolist()), strict=True):
        if row and len(row.verdicts) == stop - start:
            verdicts[start:stop] = [numbers.get(letter, Verdict.NEUTRAL) for letter in row.verdicts]
            polarity[start:stop] = row.polarities
    return Judged(verdicts, polarity)
