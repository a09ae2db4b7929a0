"""A simulated market's first months, as the models take them."""

import numpy as np

from brandtide.simulation import QUALITY
from model.text.corpus import Corpus, Masks
from tests.harness import simulated

NOTHING_TO_LEARN = [["n/a"], ["ok", "👍"], ["La tapa es muy mala y los envíos son lentos"], ["x" * 100_000]]


def corpus_of(texts, values=None, brands=None, *, code="en", names=tuple(QUALITY)):
    return Corpus.of_texts(
        texts, Masks([code], names), None if values is None else np.array(values, dtype=float), brands
    )


def months(first, last):
    rows = simulated(first, last, per_month=100)
    texts, ratings, brands = ([row[field] for row in rows] for field in ("text", "rating", "brand"))
    return texts, corpus_of(texts, (np.array(ratings) - 3) / 2, brands)


EARLY_TEXTS, EARLY = months("2026-01", "2026-02")
LATER_TEXTS, LATER = months("2026-03", "2026-03")
