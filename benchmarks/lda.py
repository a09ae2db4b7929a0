"""Topics beside tomotopy's LDA, on the same terms and K: their quality, and the time of a first fit.

Quality is NPMI times the share of distinct words, among each topic's ten. LDA has its default settings and every
core. Its clock stops at brandtide's quality or at 400 iterations, and leaves out adding documents and judging them.
"""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tomotopy
import torch
from scipy.sparse import csr_array

from benchmarks.data import SEEDS, SETS, parser_for, spread
from benchmarks.history import CPU, brands_of, rows_with_text
from benchmarks.speed import with_all_features
from benchmarks.timing import timed
from brandtide.terminal import show_table
from model.evaluation.replay import Run
from model.evaluation.topics import TOP_WORDS, quality
from model.text.corpus import Corpus
from model.topics.dbtm import TopicModel
from service.readings.texts import MOST_REVIEWS

_ITERATIONS, _JUDGED_EVERY = 400, 20


class Figures(NamedTuple):
    ours: float
    ours_by_probability: float
    lda: float
    lda_by_relevance: float
    topics_seconds: float
    whole_seconds: float
    lda_seconds: float
    lda_by_relevance_seconds: float


def documents(counts: csr_array) -> Iterator[list[str]]:
    for start, stop in pairwise(counts.indptr):
        yield counts.indices[start:stop].repeat(counts.data[start:stop].astype(int)).astype(str).tolist()


def lda_quality(lda: tomotopy.LDAModel, counts: csr_array, commonness_penalty: float = 0) -> float:
    probabilities = np.stack([lda.get_topic_word_dist(topic) for topic in range(lda.k)])
    relevance = np.log(probabilities) - commonness_penalty * np.log(lda.used_vocab_freq)
    return quality(np.array(list(lda.used_vocabs), dtype=int)[np.argsort(-relevance)[:, :TOP_WORDS]], counts).product


def compare(reviews: Corpus, seed: int) -> Figures:
    whole_seconds, run = timed(partial(Run.first, reviews, None, CPU, seed))
    counts, passages = (
        reviews.count(run.model.vocabulary),
        run.passages(reviews),
    )
    topics_seconds, model = timed(partial(TopicModel.fit, passages, CPU))
    ours, beta = quality(model.relevance.leading(0, TOP_WORDS), counts.by_review).product, model.topics.beta[:, :-1]
    plain = quality(beta.T.topk(TOP_WORDS).indices.numpy(), counts.by_review).product

    lda, matrix = tomotopy.LDAModel(k=beta.shape[1], seed=seed), counts.by_review
    for words in documents(matrix):
        lda.add_doc(words)
    lda_seconds, reached = np.zeros(2), np.zeros(2, dtype=bool)
    for _ in range(_ITERATIONS // _JUDGED_EVERY):
        lda_seconds += ~reached * timed(partial(lda.train, _JUDGED_EVERY, workers=torch.get_num_threads()))[0]
        qualities = np.array([lda_quality(lda, matrix), lda_quality(lda, matrix, commonness_penalty=0.4)])
        reached |= qualities >= ours
    return Figures(ours, plain, *qualities, topics_seconds, whole_seconds, *lda_seconds)


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    warnings.filterwarnings("ignore", "The training result may differ")
    qualities, times = [], []
    for name in arguments.sets:
        rows = rows_with_text(arguments.folder, name)[:MOST_REVIEWS]
        reviews = with_all_features(rows, SETS[name].language, brands_of(rows))
        runs = np.array([compare(reviews, seed) for seed in SEEDS]).T
        qualities.append([name, *map(spread, runs[:4])])
        ratios = (spread(runs[6] / ours, ".1f") for ours in runs[4:6])
        times.append([name, *(spread(seconds, ".2f") for seconds in runs[4:]), *ratios])
    show_table("Quality", ["Set", "brandtide>", "by probability>", "LDA>", "LDA by relevance>"], qualities)
    headers = [
        "Set",
        "Topics, s>",
        "Whole model, s>",
        "LDA, s>",
        "by relevance, s>",
        "LDA / topics>",
        "LDA / whole model>",
    ]
    show_table("First fit, from tokens", headers, times)


if __name__ == "__main__":
    main()
