"""rTopicVec's held-out squared error in ratings from -1 to 1, beside its peers on the same terms, K and reviews."""

import warnings

import numpy as np
import tomotopy
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import Ridge

from benchmarks.data import SEEDS, SETS, parser_for, spread
from benchmarks.history import CPU, as_corpus, brands_of, rows_with_text
from benchmarks.lda import documents
from brandtide.terminal import show_table
from model.analyses.outcomes.fitting import Data, read_shares, rounds, split, starting_point
from model.arrays import Floats

_REVIEWS, _SLDA_ITERATIONS = 8000, 400


def by_rtopicvec(training: Data, held_out: Data, seed: int, ridge: float) -> Floats:
    *_, (parameters, _) = rounds(training, starting_point(training.counts, CPU, seed, ridge), supervised=True)
    standardised = read_shares(held_out.counts, parameters) @ parameters.coefficients.numpy()
    return training.response.mean() + training.response.std() * standardised


def by_topicvec_and_ridge(training: Data, held_out: Data, seed: int) -> Floats:
    *_, (parameters, _) = rounds(training, starting_point(training.counts, CPU, seed, 0), supervised=False)
    ridge = Ridge().fit(read_shares(training.counts, parameters), training.response)
    return ridge.predict(read_shares(held_out.counts, parameters))


def by_slda(training: Data, held_out: Data, seed: int) -> Floats:
    """As in the paper, alpha is 0.1. The response's variance is left at tomotopy's 1, of a standardised response."""
    mean, deviation = training.response.mean(), training.response.std()
    topics = len(starting_point(training.counts, CPU, seed, 0).topics)
    slda = tomotopy.SLDAModel(k=topics, vars="l", alpha=0.1, seed=seed)
    for words, response in zip(documents(training.counts), training.response, strict=True):
        slda.add_doc(words, y=[(response - mean) / deviation])
    slda.train(_SLDA_ITERATIONS, workers=1)
    unseen = [slda.make_doc(words) for words in documents(held_out.counts)]
    slda.infer(unseen)
    return mean + deviation * np.array([slda.estimate(document)[0] for document in unseen])


def by_tf_idf(training: Data, held_out: Data) -> Floats:
    weighting = TfidfTransformer().fit(training.counts)
    return (
        Ridge()
        .fit(weighting.transform(training.counts), training.response)
        .predict(weighting.transform(held_out.counts))
    )


def main() -> None:
    arguments, table = parser_for(__doc__).parse_args(), []
    warnings.filterwarnings("ignore", module="tomotopy")
    for name in arguments.sets:
        rows = rows_with_text(arguments.folder, name)[-_REVIEWS:]
        reviews, errors = as_corpus(rows, SETS[name].language, brands_of(rows)), []
        for seed in SEEDS:
            _, *parts = split(reviews, reviews.values, seed)
            ours = (by_rtopicvec(*parts, seed, ridge) for ridge in (1, 0))
            peers = (
                by_topicvec_and_ridge(*parts, seed),
                by_slda(*parts, seed),
                by_tf_idf(*parts),
                parts[0].response.mean(),
            )
            errors.append([np.mean((predicted - parts[1].response) ** 2) for predicted in (*ours, *peers)])
        table.append([name, *map(spread, np.transpose(errors))])
    methods = "rTopicVec-Ridge", "rTopicVec", "TopicVec + ridge", "sLDA", "TF-IDF ridge", "The mean"
    show_table("Held-out mean squared error", ["Set", *(f"{method}>" for method in methods)], table)


if __name__ == "__main__":
    main()
