"""How often 95% intervals hold the true score, in simulated markets.

A simulated brand draws its reviews, stars and polarity together, from a real brand's hidden ones. A random walk tilts
the draw toward praise or complaint, so the true score is known. After a rated year, the text-only run has no stars.
"""

import numpy as np

from benchmarks.data import SEEDS, parser_for
from benchmarks.history import CPU, parts_of
from brandtide.terminal import show_table
from model.arrays import Floats
from model.evaluation.estimates import Sample
from model.evaluation.replay import Replay

_SIZES = (10, 30, 100, 300)  # reviews a month
_DRIFTS = (0.0, 0.03, 0.1)  # of the tilt in a month; the last moves a score by about 0.04
_BRANDS, _MONTHS, _RATED_MONTHS = 12, 36, 12
_MARKETS = 4  # for each seed, size and drift
_LEAST_POOL = 300


def pools(replayed: Replay) -> list[Floats]:
    """Return [2, n] for each large brand: the ratings and the polarities of its reviews after the warm-up."""
    pairs, brands = (
        np.stack([np.concatenate(replayed.values), replayed.unsupervised.polarity]),
        np.array(replayed.brands),
    )
    usable = (np.arange(len(brands)) >= replayed.warm_up_reviews) & ~np.isnan(pairs[1])
    found = (pairs[:, usable & (brands == brand)] for brand in np.unique(brands))
    return [pool for pool in found if pool.shape[1] >= _LEAST_POOL]


def coverage(real: list[Floats], size: int, drift: float, random: np.random.Generator) -> list[float]:
    truth, drawn = np.empty((_MONTHS, _BRANDS)), np.empty((2, _MONTHS, _BRANDS, size))
    for brand in range(_BRANDS):
        pool = real[random.integers(len(real))]
        for month, tilt in enumerate(random.normal(0, 0.3) + random.normal(0, drift, _MONTHS).cumsum()):
            probabilities = np.exp(tilt * pool[0]) / np.exp(tilt * pool[0]).sum()
            truth[month, brand], drawn[:, month, brand] = (
                probabilities @ pool[0],
                random.choice(pool, size, p=probabilities, axis=1),
            )
    months, brands, _ = np.indices(drawn.shape[1:]).reshape(3, -1)
    sample = Sample.of(30.0 * months, brands, drawn[0].ravel())
    scores = (sample.served(drawn[1].ravel(), months < rated)[0] for rated in (_MONTHS, _RATED_MONTHS))
    return [float((np.abs(each.score - truth) <= each.margin)[_RATED_MONTHS:].mean()) for each in scores]


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    table = []
    for name in arguments.sets:
        parts, held = parts_of(arguments.folder, name), []
        for seed in SEEDS:
            real, random = pools(Replay(parts, None, CPU, seed)), np.random.default_rng(seed)
            held += [
                [[coverage(real, size, drift, random) for size in _SIZES] for drift in _DRIFTS] for _ in range(_MARKETS)
            ]
        for source, shares in zip(("stars", "text"), np.mean(held, axis=0).transpose(2, 0, 1), strict=True):
            figures = shares.mean(), *shares.mean(axis=0), *shares.mean(axis=1)
            table.append([name, source, *(f"{share:.1%}" for share in figures)])
    headers = ["Set", "From", "All>", *(f"{size} a month>" for size in _SIZES), *(f"Drift {x}>" for x in _DRIFTS)]
    show_table("Simulated brand-months whose interval holds the true score", headers, table)


if __name__ == "__main__":
    main()
