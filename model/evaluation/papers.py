"""The published models on a replayed market. They have one vocabulary throughout, the warm-up's."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from model.arrays import Floats, Ints
from model.evaluation.published.recipe import VARIANTS, Fitted, Recipe, Slice
from model.evaluation.replay import Part, Replay
from model.evaluation.topics import TOP_WORDS
from model.text.vocabulary import Vocabulary


class PaperRun(NamedTuple):
    name: str
    vocabulary: Vocabulary
    scores: dict[float, Floats]  # [B] on a scale of their own, by the day of the slice last learned
    leading: Ints  # [K, N] the last topics' terms


def run_papers(parts: Iterable[Part], replay: Replay, steps: int) -> list[PaperRun]:
    """Train each variant on the parts that were replayed, with as many topics."""
    names, eta = np.unique(replay.brands), replay.supervised.model.topics.eta
    recipes = [Recipe(variant, eta.shape[1], len(names), steps, eta.device) for variant in VARIANTS]
    vocabulary: Vocabulary | None = None
    fits: dict[Recipe, Fitted] = {}
    scores: dict[Recipe, dict[float, Floats]] = {recipe: {} for recipe in recipes}
    for _, group in groupby(parts, lambda part: part.warm_up or part.day[0]):
        pieces, day = [], -np.inf
        for part in group:
            corpus, day = part.corpus, max(day, float(part.day.max()))
            vocabulary = vocabulary or corpus.vocabulary
            pieces.append((corpus.count(vocabulary).by_review, names.searchsorted(corpus.brands), corpus.values))
        counts, brands, values = zip(*pieces, strict=True)
        data = Slice(csr_array(vstack(counts)), np.concatenate(brands), np.concatenate(values))
        for recipe in recipes:
            fits[recipe] = recipe.fit(data, fits.get(recipe))
            scores[recipe][day] = fits[recipe].state.scores.cpu().numpy()
    return [
        PaperRun(recipe.variant.name, vocabulary or Vocabulary(), scores[recipe], leading_terms(fit))
        for recipe, fit in fits.items()
    ]


def leading_terms(fit: Fitted) -> Ints:
    log_beta = fit.state.log_beta
    return log_beta.T.topk(min(TOP_WORDS, len(log_beta))).indices.cpu().numpy()
