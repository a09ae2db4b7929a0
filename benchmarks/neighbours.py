"""The share of a product's five nearest that are of its kind, and UMass coherence, beside LDA and TF-IDF.

In prdect_id, a kind is a category. In ice_cream, two products are of a kind if their names share a flavour word.
In hotels_san_francisco, the latest reviews are dealt in fives into made-up products, and a kind is a hotel.
TF-IDF takes plain or logarithmic counts, whichever does better.
"""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import tomotopy
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import normalize

from benchmarks.data import SEEDS, Row, parser_for, spread
from benchmarks.history import CPU, as_corpus, rows_with_text
from benchmarks.lda import documents
from brandtide.terminal import show_table
from model.analyses.neighbours.biterms import BitermModel
from model.analyses.neighbours.nearest import Profiles
from model.evaluation.topics import TOP_WORDS, log_conditional_coherence
from model.text.keys import count_matrix

_NEAREST, _LEAST_REVIEWS, _LDA_ITERATIONS = 5, 3, 400
_LATEST, _DEALT = 2000, 5
_METHODS = ("Words and Bi-LBLMA (served)", "Bi-LBLMA", "Bi-LGDMA", "LDA", "TF-IDF cosine")
_FLAVOURS = re.compile(
    "vanilla|chocolate|caramel|coffee|mint|strawberr|peanut|cookie|coconut|cherr|raspberr|almond|banana|mango|pistachio|"
    "brownie|cheesecake|pecan|lemon|peach|hazelnut"
)
_SETS: dict[str, tuple[str, Callable[[Row], set[str]]]] = {
    "prdect_id": ("id", lambda row: {row["category"]}),
    "ice_cream": ("en", lambda row: set(_FLAVOURS.findall(row["product"].lower()))),
    "hotels_san_francisco": ("en", lambda row: {row["brand"]}),
}


def precision(nearest: dict[str, list[str]], kinds: dict[str, set[str]]) -> float:
    return np.mean([bool(kinds[name] & kinds[other]) for name in nearest if kinds[name] for other in nearest[name]])


def with_products(folder: Path, name: str) -> list[Row]:
    rows, seen = rows_with_text(folder, name), Counter()
    if "product" in rows[0]:
        return rows
    for row in rows[-_LATEST:]:
        row["product"] = f"{row['brand']} {seen[row['brand']] // _DEALT}"
        seen[row["brand"]] += 1
    return rows[-_LATEST:]


def closest(names: np.ndarray, vectors: np.ndarray) -> dict[str, list[str]]:
    order = np.argsort(euclidean_distances(vectors) + np.diag(np.full(len(names), np.inf)))[:, :_NEAREST]
    return dict(zip(names, names[order].tolist(), strict=True))


def compare(rows: list[Row], language: str, kinds: dict[str, set[str]], seed: int) -> list[tuple[float, float | None]]:
    batch, products = as_corpus(rows, language, []), [row["product"] for row in rows]
    models = [BitermModel.fit(batch, CPU, family, seed) for family in ("beta-liouville", "generalised-dirichlet")]
    counts = models[0].counts(batch)
    fits = [(model.proportions(batch), model.word_counts.T.topk(TOP_WORDS).indices.numpy()) for model in models]

    read = np.flatnonzero(fits[0][0].sum(dim=1) > 0)
    lda, shares = tomotopy.LDAModel(k=fits[0][0].shape[1], seed=seed), torch.zeros_like(fits[0][0])
    for words in documents(counts[read]):
        lda.add_doc(words)
    lda.train(_LDA_ITERATIONS, workers=1)
    shares[read] = torch.tensor(np.array([document.get_topic_dist() for document in lda.docs]))
    fits.append(
        (shares, np.array([[int(word) for word, _ in lda.get_topic_words(k, TOP_WORDS)] for k in range(lda.k)]))
    )

    (profiles := Profiles(*models[0].word_counts.shape)).add(products, counts, fits[0][0])
    served = {name: [other.name for other in others] for name, others in profiles.nearest(_NEAREST, _LEAST_REVIEWS)}
    names, owners = np.unique(products, return_inverse=True)
    compared = np.isin(names, list(served))
    ownership, found = count_matrix(owners, np.arange(len(rows)), (len(names), len(rows)))[compared], [(served, None)]
    for shares, leading in fits:
        means = normalize(ownership @ shares.numpy(), "l1")
        found.append((closest(names[compared], means), log_conditional_coherence(leading, counts)))
    by_words = (TfidfTransformer(sublinear_tf=each).fit_transform(ownership @ counts) for each in (False, True))
    found.append(
        (max((closest(names[compared], each) for each in by_words), key=partial(precision, kinds=kinds)), None)
    )
    return [(precision(nearest, kinds), coherence) for nearest, coherence in found]


def main() -> None:
    parser, table = parser_for(__doc__), []
    parser.set_defaults(sets=list(_SETS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="tomotopy")
    for name in arguments.sets:
        (language, kind_of), rows = _SETS[name], with_products(arguments.folder, name)
        kinds = {row["product"]: kind_of(row) for row in rows}
        by_method = zip(*(compare(rows, language, kinds, seed) for seed in SEEDS), strict=True)
        for method, runs in zip(_METHODS, by_method, strict=True):
            table.append([name, method, *map(spread, zip(*runs, strict=True))])
    show_table("Nearest products", ["Set", "Method", "Of its kind>", "UMass>"], table)


if __name__ == "__main__":
    main()
