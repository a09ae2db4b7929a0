"""False alerts on real ratings shuffled in time, and how soon planted falls are found, beside a simple rule.

The rule fires when a month's mean is 0.3 stars from the month before. A fall is planted by turning randomly chosen
ratings into one star, in brands of 3.5 stars or more.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median

import numpy as np

from benchmarks.data import parser_for, read_set
from brandtide.terminal import show_table
from model.arrays import Floats
from model.series.incidents import SENSITIVITIES, find_shifts
from model.series.moves import Bar, MoveFinder
from model.series.track import LEAST_REVIEWS, Track

Months = list[Floats]  # one brand's ratings, month by month
Method = Callable[[Months], list[tuple[int, float]]]  # → the month and the change of each alert

SIZES = (10, 30, 100, 300)
_SHUFFLES, _LOOKS, _TRIALS, _YEAR = 10, 20, 400, 12
_MONTH, _BAR = 30.4, Bar(SENSITIVITIES["normal"], least_change=0.1)
_random = np.random.default_rng(0)


def brandtide(months: Months) -> list[tuple[int, float]]:
    track = _track(np.stack([_sums(ratings) for ratings in months], axis=1))
    return [(round(shift.window[1] / _MONTH), shift.change) for shift in find_shifts(track, _BAR)]


def any_move(months: Months) -> list[tuple[int, float]]:
    """A move that raises no alert deepens an open fall, or ends an open rise."""
    track = _track(np.stack([_sums(ratings) for ratings in months], axis=1))
    return [(round(track.days_of(move.window)[1] / _MONTH), move.change) for move in MoveFinder().update(track, _BAR)]


def simple_rule(months: Months) -> list[tuple[int, float]]:
    means = [(month, ratings.mean()) for month, ratings in enumerate(months) if len(ratings) >= LEAST_REVIEWS]
    return [(month, now - before) for (_, before), (month, now) in pairwise(means) if abs(now - before) >= 0.3]


def alerts_early(months: Months) -> bool:
    """Say whether any look at the last month, as it fills, raises an alert."""
    sums = np.stack([_sums(ratings) for ratings in months], axis=1)
    for held in np.unique(np.linspace(1, len(months[-1]), _LOOKS).astype(int)):
        sums[:, -1] = _sums(months[-1][:held])
        track, today = _track(sums), _MONTH * (len(months) - 1)
        if today in track.days and any(shift.window[1] == today for shift in find_shifts(track, _BAR, today)):
            return True
    return False


def false_alerts(brands: Sequence[Months]) -> list[str]:
    closed = early = by_rule = 0
    for months in [*brands] * _SHUFFLES:
        shuffled = np.split(_random.permutation(np.concatenate(months)), np.cumsum([len(m) for m in months])[:-1])
        raised = {month for month, _ in brandtide(shuffled)}
        others = (month for month, ratings in enumerate(shuffled) if len(ratings) and month not in raised)
        closed, by_rule = closed + len(raised), by_rule + len(simple_rule(shuffled))
        early += sum(alerts_early(shuffled[: month + 1]) for month in others)
    chances = _SHUFFLES * sum(len(ratings) >= LEAST_REVIEWS for months in brands for ratings in months)
    return [f"{chances:,}", *(f"{count / chances:.2%}" for count in (closed, closed + early, by_rule))]


def steady(brands: Sequence[Months], size: int) -> Iterator[Months]:
    """Yield two years of months, each drawn from all of one brand's ratings."""
    pools = [pool for pool in map(np.concatenate, brands) if len(pool) >= 200 and pool.mean() >= 3.5]
    for trial in range(_TRIALS):
        yield list(_random.choice(pools[trial % len(pools)], (2 * _YEAR, size)))


def unshuffled(brands: Sequence[Months], size: int) -> Iterator[Months]:
    """Yield a year and a month, each drawn from a real month of 30 reviews or more, in their real order."""
    usable = [[ratings for ratings in months if len(ratings) >= 30] for months in brands]
    runs = [months[first : first + _YEAR + 1] for months in usable for first in range(len(months) - _YEAR)]
    runs = [run for run in runs if np.concatenate(run).mean() >= 3.5]
    for trial in range(_TRIALS if runs else 0):
        yield [_random.choice(ratings, size) for ratings in runs[trial % len(runs)]]


def delays(method: Method, trials: Iterator[Months], fall: Callable[[int], float]) -> list[float]:
    """Plant a fall of `fall(months since)` stars after the first year. Return the months until its alert."""
    found = []
    for months in trials:
        room = max(np.concatenate(months[_YEAR:]).mean() - 1, 0.01)
        planted = months[:_YEAR] + [
            np.where(_random.random(len(ratings)) < fall(since) / room, 1, ratings)
            for since, ratings in enumerate(months[_YEAR:])
        ]
        found.append(
            min((month - _YEAR for month, change in method(planted) if change < 0 and month >= _YEAR), default=np.inf)
        )
    return found


def smallest_fall(brands: Sequence[Months], size: int) -> str:
    def is_found(stars: float) -> bool:
        return fmean(delay == 0 for delay in delays(brandtide, steady(brands, size), lambda _: stars)) >= 0.8

    falls = [hundredths / 100 for hundredths in range(20, 400, 5)]
    return f"{falls[bisect_left(falls, True, key=is_found)]:.2f}"


def planted_falls(brands: Sequence[Months], size: int) -> list[str]:
    def share(found: list[float], within: int) -> str:
        return f"{fmean(delay < within for delay in found):.0%}" if found else "-"

    def drop(_: int) -> float:
        return 0.5

    drops, by_rule = (delays(method, steady(brands, size), drop) for method in (brandtide, simple_rule))
    slides, slides_by_rule = (
        delays(method, steady(brands, size), lambda since: 0.5 * (since + 1) / _YEAR)
        for method in (brandtide, simple_rule)
    )
    return [
        *(share(drops, 1), share(drops, 3), f"{median(drops):g}", share(by_rule, 1)),
        *(share(delays(method, unshuffled(brands, size), drop), 1) for method in (brandtide, any_move)),
        *(share(slides, _YEAR), f"{median(slides):g}", share(slides_by_rule, _YEAR)),
        smallest_fall(brands, size),
    ]


def by_brand(rows: list[dict[str, str]]) -> list[Months]:
    ratings: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        ratings[row["brand"]][12 * int(row["posted_at"][:4]) + int(row["posted_at"][5:7])].append(float(row["rating"]))
    return [[np.array(months[month]) for month in range(min(months), max(months) + 1)] for months in ratings.values()]


def _sums(ratings: Floats) -> Floats:
    values = (ratings - 3) / 2
    return np.array([[len(values)], [values.sum()], [values @ values], [0], [0]])


def _track(sums: Floats) -> Track:
    return Track().extended(_MONTH * np.arange(sums.shape[1]), sums)


if __name__ == "__main__":
    arguments = parser_for(__doc__).parse_args()
    sets = {name: by_brand(read_set(arguments.folder, name)) for name in arguments.sets}
    show_table(
        "Alerts per brand-month of 10 reviews or more, where nothing changed",
        ["Set", "Brand-months>", "Closed months>", "With early looks>", "Rule>"],
        [[name, *false_alerts(brands)] for name, brands in sets.items()],
    )
    drops = ["Drop found at once>", "in 3 months>", "median delay>", "by the rule>", "Unshuffled>", "seen>"]
    show_table(
        "A drop of 0.5 stars, and a slide of 0.5 stars over a year",
        ["Set", "Reviews>", *drops, "Slide found>", "median delay>", "by the rule>", "Least drop, 80% at once>"],
        [[name, str(size), *planted_falls(brands, size)] for name, brands in sets.items() for size in SIZES],
    )
