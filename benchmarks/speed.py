"""Text preparation, adapting against fitting afresh, and the sparse pass against the hardware.

Where there is a GPU, a first fit runs on both devices, and their readings are compared.
"""

from functools import partial

import numpy as np
import torch

from benchmarks.data import SETS, Row, parser_for
from benchmarks.history import CPU, WARM_UP, as_reviews, brands_of, rows_with_text
from benchmarks.timing import timed
from brandtide.terminal import show_table
from model.dbtm import Model, Prepared
from model.text.words import analyse
from model.topics.fitting import Documents, adapt_topics
from model.warm_up import first_topics, warm_up
from worker.splitting import MOST_REVIEWS

_SLICE = 5000
_REPEATS = 5


def preparation(rows: list[Row], language: str) -> tuple[list[str], Prepared]:
    reviews = as_reviews(rows, brands_of(rows))
    as_reviews(rows[:10], []).prepared(language)  # loads the dictionary
    analyse.cache_clear()
    (cold, _), (warm, prepared) = (timed(partial(reviews.prepared, language)) for _ in range(2))
    tokens = len(prepared.batch.tokens.word)
    return [f"{len(rows):,}", f"{cold:.2f}", f"{warm:.2f}", f"{tokens / warm / 1e6:.1f}"], prepared


def adapting(rows: list[Row], language: str) -> list[str]:
    pieces = rows[:WARM_UP], rows[WARM_UP : WARM_UP + _SLICE]
    first, later = (as_reviews(some, brands_of(rows)).prepared(language) for some in pieces)
    model, _ = warm_up(first, None, CPU)
    topics, counts = model.topics.eta.shape[1], later.batch.count(model.vocabulary)
    works = [
        partial(first_topics, later, counts, topics, CPU, seed=0),
        partial(adapt_topics, model.topics, Documents.of(counts.by_review, later.values), days=90),
        partial(warm_up, later, topics, CPU),
        partial(model.adapt, later, days=90),
    ]
    seconds = [timed(work, _REPEATS)[0] for work in works]
    ratios = seconds[0] / seconds[1], seconds[2] / seconds[3]
    return [*(f"{1000 * each:.0f}" for each in seconds), *(f"{ratio:.1f}" for ratio in ratios)]


def hardware() -> tuple[float, float]:
    """Return the bytes a second of a large copy, and the operations a second of a dense product."""
    source, target, square = torch.ones(1 << 27), torch.ones(1 << 27), torch.ones(3000, 3000)
    bandwidth = 2 * source.nbytes / timed(partial(target.copy_, source), _REPEATS)[0]
    return bandwidth, 2 * len(square) ** 3 / timed(partial(torch.mm, square, square), _REPEATS)[0]


def sparse_pass(model: Model, reviews: Prepared, bandwidth: float, arithmetic: float) -> list[str]:
    """One update of θ is a sampled product and a sparse product. Each reads a row of K and two numbers an entry."""
    counts, topics = reviews.batch.count(model.vocabulary).by_review, model.topics.eta.shape[1]
    corpus = model.topics.corpus(Documents.of(counts, reviews.values))
    seconds = timed(partial(corpus.infer, model.topics.tables, rounds=10), _REPEATS)[0] / 10
    moved, operations = 2 * counts.nnz * 4 * (topics + 2), 2 * counts.nnz * 2 * topics
    shares = moved / seconds / bandwidth, operations / seconds / arithmetic
    return [f"{counts.nnz:,}", f"{1000 * seconds:.1f}", *(f"{share:.0%}" for share in shares)]


def on_both_devices(reviews: Prepared) -> list[str]:
    runs = [timed(partial(warm_up, reviews, None, torch.device(name)), repeats=2) for name in ("cpu", "cuda")]
    (cpu_seconds, (_, on_cpu)), (gpu_seconds, (_, on_gpu)) = runs
    difference = np.nanmean(np.abs(on_cpu.polarity - on_gpu.polarity))
    return [f"{cpu_seconds:.2f}", f"{gpu_seconds:.2f}", f"{difference:.4f}"]


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    limits, texts, slices, passes, devices = hardware(), [], [], [], []
    for name in arguments.sets:
        rows, language = rows_with_text(arguments.folder, name)[:MOST_REVIEWS], SETS[name].language
        figures, reviews = preparation(rows, language)
        texts.append([name, *figures])
        slices.append([name, *adapting(rows, language)])
        passes.append([name, *sparse_pass(warm_up(reviews, None, CPU)[0], reviews, *limits)])
        devices += [[name, *on_both_devices(reviews)]] if torch.cuda.is_available() else []
    show_table("Text preparation", ["Set", "Reviews>", "New words, s>", "Known words, s>", "M tokens/s>"], texts)
    headers = ["Set", "Topics: fit>", "adapt>", "Whole model: fit>", "adapt>", "Ratio: topics>", "whole model>"]
    show_table(f"A slice of {_SLICE:,} reviews, in ms from tokens", headers, slices)
    title = (
        f"One sparse pass, where memory gives {limits[0] / 1e9:.0f} GB/s and arithmetic {limits[1] / 1e9:.0f} GFLOP/s"
    )
    show_table(title, ["Set", "Entries>", "ms>", "Of the bandwidth>", "Of the arithmetic>"], passes)
    if devices:
        show_table("First fit", ["Set", "CPU, s>", "GPU, s>", "Mean difference in polarity>"], devices)


if __name__ == "__main__":
    main()
