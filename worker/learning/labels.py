"""The rows that say what was read in each passage, and what each review says of each topic."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Floats
from model.topics.labeller import Labeller
from model.topics.mentions import find_mentions
from model.verdicts import LABELS, Judged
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
