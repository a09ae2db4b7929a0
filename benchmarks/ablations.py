"""The default model with one part changed, on the earlier slices, where its settings are chosen.

Each figure is a mean over the sets and three seeds.
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from statistics import fmean
from typing import Any
from unittest.mock import patch

from torch import Tensor

from benchmarks.data import SEEDS, SETS, parser_for
from benchmarks.history import CPU, as_parts, rows_with_text
from brandtide.terminal import show_table
from model.evaluation.replay import Part, Replay
from model.evaluation.report import report
from model.series.calibration import Line
from model.settings import READER
from model.topics.fitting import Documents, Topics, update_topics


def with_meta_learning(topics: Topics, documents: Documents, days: float) -> Topics:
    """Eq. 9 at γ = 1, its strongest: the slice starts from the β of its own factorisation."""
    own = update_topics(starting_from(topics.beta, replace(topics, evidence=topics.evidence * 0)), documents, days)
    return update_topics(starting_from(own.beta, replace(topics)), documents, days)


def starting_from(beta: Tensor, topics: Topics) -> Topics:
    vars(topics)["beta"] = beta  # in place of the cached one, which follows from the evidence
    return topics


def uncalibrated(line: Line, polarities: Any) -> Any:
    return polarities


def changes() -> dict[str, AbstractContextManager[Any]]:
    return {
        "None: the default": nullcontext(),
        "No naive Bayes in the head": patch("model.reading.linear.READER", READER._replace(odds_scale=0)),
        "One ridge prior for all n-grams": patch("model.reading.linear._prior_precision", lambda odds: 0 * odds + 0.4),
        "No negated lemmas": patch("model.text.ngrams._NEGATED", 0),
        "No first-sentence lemmas": patch("model.text.ngrams._OPENING", 0),
        "No calibration": patch.object(Line, "values", uncalibrated),
        "No penalty at the poles": patch("model.topics.relevance._POLE_PENALTY", 0),
        "Topics never adapt": patch("model.topics.dbtm.update_topics", lambda topics, *_: topics),
        "Meta-learning added": patch("model.topics.dbtm.update_topics", with_meta_learning),
    }


def measure(parts: list[Part], seed: int) -> list[float | None]:
    judged = report(Replay(parts, None, CPU, seed))
    reading, topics = judged.readings[0], judged.topics[0]
    scores = reading.review_correlation, reading.ranking_correlation, reading.score_error
    return [*scores, topics.coherence * topics.uniqueness, topics.lean]


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    earlier = {
        name: [
            row for row in rows_with_text(arguments.folder, name) if row["posted_at"] < str(SETS[name].reported_from)
        ]
        for name in arguments.sets
    }
    table = []
    for label, change in changes().items():
        with change:
            sets = (list(as_parts(rows, SETS[name].language, SETS[name].slice)) for name, rows in earlier.items())
            runs = [measure(parts, seed) for parts in sets for seed in SEEDS]
        table.append([label, *(f"{fmean(filter(None, column)):.4f}" for column in zip(*runs, strict=True))])
    show_table("O-dBTM", ["Change", "Review r>", "Ranking ρ>", "Score error>", "Topic quality>", "Lean>"], table)


if __name__ == "__main__":
    main()
