"""Text preparation, and updating against fitting afresh.

Where there is a GPU, a first fit runs on both devices, and their readings are compared.
"""

from functools import partial

import numpy as np
import torch

from benchmarks.data import SETS, Row, parser_for
from benchmarks.history import CPU, WARM_UP, as_corpus, brands_of, rows_with_text
from benchmarks.timing import timed
from brandtide.terminal import show_table
from model.evaluation.replay import Run
from model.text.corpus import Corpus
from model.text.words import analyse
from model.topics.dbtm import TopicModel
from model.topics.fitting import update_topics
from service.readings.texts import MOST_REVIEWS

_SLICE = 5000
_REPEATS = 5


def with_all_features(rows: list[Row], language: str, brand_names: list[str]) -> Corpus:
    """Work out what a batch would leave until it is asked for, so that no fit's time includes it."""
    reviews = as_corpus(rows, language, brand_names)
    _ = reviews.candidates, reviews.ngrams
    return reviews


def preparation(rows: list[Row], language: str) -> tuple[list[str], Corpus]:
    with_all_features(rows[:10], language, [])  # loads the dictionary
    analyse.cache_clear()
    work = partial(with_all_features, rows, language, brands_of(rows))
    (cold, _), (warm, reviews) = (timed(work) for _ in range(2))
    tokens = len(reviews.tokens.word)
    return [f"{len(rows):,}", f"{cold:.2f}", f"{warm:.2f}", f"{tokens / warm / 1e6:.1f}"], reviews


def updating(rows: list[Row], language: str) -> list[str]:
    pieces = rows[:WARM_UP], rows[WARM_UP : WARM_UP + _SLICE]
    first, later = (with_all_features(some, language, brands_of(rows)) for some in pieces)
    run = Run.first(first, None, CPU)
    passages = run.passages(later)
    works = [
        partial(TopicModel.fit, passages, CPU, run.model.vocabulary),
        partial(update_topics, run.model.topics, passages.documents(run.model.vocabulary), days=90),
        partial(Run.first, later, None, CPU),
        partial(run.update, later, days=90),
    ]
    seconds = [timed(work, _REPEATS)[0] for work in works]
    ratios = seconds[0] / seconds[1], seconds[2] / seconds[3]
    return [*(f"{1000 * each:.0f}" for each in seconds), *(f"{ratio:.1f}" for ratio in ratios)]


def on_both_devices(reviews: Corpus) -> list[str]:
    runs = [timed(partial(Run.first, reviews, None, torch.device(name)), repeats=2) for name in ("cpu", "cuda")]
    (cpu_seconds, on_cpu), (gpu_seconds, on_gpu) = runs
    difference = np.nanmean(np.abs(on_cpu.polarity - on_gpu.polarity))
    return [f"{cpu_seconds:.2f}", f"{gpu_seconds:.2f}", f"{difference:.4f}"]


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    texts, slices, devices = [], [], []
    for name in arguments.sets:
        rows, language = rows_with_text(arguments.folder, name)[:MOST_REVIEWS], SETS[name].language
        figures, reviews = preparation(rows, language)
        texts.append([name, *figures])
        slices.append([name, *updating(rows, language)])
        devices += [[name, *on_both_devices(reviews)]] if torch.cuda.is_available() else []
    show_table("Text preparation", ["Set", "Reviews>", "New words, s>", "Known words, s>", "M tokens/s>"], texts)
    headers = ["Set", "Topics: fit>", "update>", "Whole model: fit>", "update>", "Ratio: topics>", "whole model>"]
    show_table(f"A slice of {_SLICE:,} reviews, in ms from tokens", headers, slices)
    if devices:
        show_table("First fit", ["Set", "CPU, s>", "GPU, s>", "Mean difference in polarity>"], devices)


if __name__ == "__main__":
    main()
