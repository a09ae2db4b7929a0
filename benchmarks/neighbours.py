"""The share of a product's five nearest that are of its kind, and UMass coherence, beside LDA and TF-IDF.

In prdect_id, a kind is a category. In ice_cream, two products are of a kind if their names share a flavour word.
"""

import re
import warnings
from collections.abc import Callable

import numpy as np
import tomotopy
import torch
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.data import SEEDS, Row, parser_for, spread
from benchmarks.history import CPU, as_reviews, rows_with_text
from benchmarks.lda import documents
from brandtide.terminal import show_table
from model.analyses.neighbours.biterms import BitermModel, terms_in_order
from model.analyses.neighbours.nearest import Profiles
from model.evaluation.topics import TOP_WORDS, log_conditional_coherence
from model.text.keys import count_matrix

_NEAREST, _LEAST_REVIEWS, _LDA_ITERATIONS = 5, 3, 400
_FLAVOURS = re.compile(
    "vanilla|chocolate|caramel|coffee|mint|strawberr|peanut|cookie|coconut|cherr|raspberr|almond|banana|mango|pistachio|"
    "brownie|cheesecake|pecan|lemon|peach|hazelnut"
)
_SETS: dict[str, tuple[str, Callable[[Row], set[str]]]] = {
    "prdect_id": ("id", lambda row: {row["category"]}),
    "ice_cream": ("en", lambda row: set(_FLAVOURS.findall(row["product"].lower()))),
}


def precision(nearest: dict[str, list[str]], kinds: dict[str, set[str]]) -> float:
    return np.mean([bool(kinds[name] & kinds[other]) for name in nearest if kinds[name] for other in nearest[name]])


def by_proportions(products: list[str], proportions: torch.Tensor) -> dict[str, list[str]]:
    (profiles := Profiles()).add(products, proportions)
    return {name: [other.name for other in others] for name, others in profiles.nearest(_NEAREST, _LEAST_REVIEWS)}


def compare(rows: list[Row], language: str, kinds: dict[str, set[str]], seed: int) -> list[tuple[float, float | None]]:
    batch, products = as_reviews(rows, language, []).batch, [row["product"] for row in rows]
    models = [BitermModel.fit(batch, CPU, family, seed) for family in ("beta-liouville", "generalised-dirichlet")]
    counts = count_matrix(*terms_in_order(batch, models[0].keys), (len(rows), len(models[0].keys)))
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
    found = [(by_proportions(products, shares), log_conditional_coherence(leading, counts)) for shares, leading in fits]

    names, owners = np.unique(products, return_inverse=True)
    compared = np.isin(names, list(found[0][0]))
    by_product = count_matrix(owners, np.arange(len(rows)), (len(names), len(rows))) @ counts
    vectors = TfidfTransformer(sublinear_tf=True).fit_transform(by_product[compared])
    order = np.argsort(-(vectors @ vectors.T).toarray() + 2 * np.eye(compared.sum()))[:, :_NEAREST]
    found.append((dict(zip(names[compared], names[compared][order].tolist(), strict=True)), None))
    return [(precision(nearest, kinds), coherence) for nearest, coherence in found]


def main() -> None:
    parser, table = parser_for(__doc__), []
    parser.set_defaults(sets=list(_SETS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="tomotopy")
    for name in arguments.sets:
        (language, kind_of), rows = _SETS[name], rows_with_text(arguments.folder, name)
        kinds = {row["product"]: kind_of(row) for row in rows}
        by_method = zip(*(compare(rows, language, kinds, seed) for seed in SEEDS), strict=True)
        for method, runs in zip(("Bi-LBLMA", "Bi-LGDMA", "LDA", "TF-IDF cosine"), by_method, strict=True):
            table.append([name, method, *map(spread, zip(*runs, strict=True))])
    show_table("Nearest products", ["Set", "Method", "Of its kind>", "UMass>"], table)


if __name__ == "__main__":
    main()
