"""Find where a larger share of a brand's reviews began to complain of a topic, or to speak of a new one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from model.arrays import Bools, Floats, Ints
from model.series.courses import Course
from model.significance import share_z

RISE_BARS = {"low": 4.6, "normal": 3.9, "high": 3.4}  # z. A brand has dozens of topics, so these are above a score's.
TIMES, TIMES_OF_A_NEW_ONE = 1.75, 8  # the usual share
_LEAST_COUNT, _LEAST_BASELINE, _LEAST_IN_A_STRATUM = 5, 30, 10
_USUAL_TESTS = 30
Z_FOR_EARLY_LOOKS = 0.3
_Z_FOR_MANY_WINDOWS = 0.35
_Z_OF_A_RECOVERY, _Z_OF_A_RIVAL = 2.5, 2.5


class Steps(NamedTuple):
    """In slices."""

    windows: tuple[int, ...]
    baseline: int
    hold: int  # after which a rise has ended, one way or the other

    @property
    def reach(self) -> int:
        """A rise depends on the one before it, and so on hardly any further."""
        return self.lookback + self.hold

    @property
    def lookback(self) -> int:
        return self.baseline + max(self.windows)


STEPS = {
    "day": Steps((1, 3, 7, 14, 30), 90, 28),
    "week": Steps((1, 2, 4, 8), 26, 8),
    "month": Steps((1, 2, 3), 12, 4),
    "quarter": Steps((1, 2), 8, 3),
    "year": Steps((1,), 2, 2),
}


class Found(NamedTuple):
    """Like for like. Each is a figure or an array."""

    hits: Floats
    texts: Floats  # in the strata that have a baseline
    usual: Floats  # the hits at the baseline's rates
    baseline: Floats  # the texts that those rates are worth

    @property
    def z(self) -> Floats:
        return share_z(self.usual / self.texts.clip(min=1) * self.baseline, self.baseline, self.hits, self.texts)


class Rise(NamedTuple):
    topic: int  # a column
    baseline_from: int
    since: int
    step: int  # at which it became clear
    hits: float
    texts: float
    usual: float
    margin: float  # in z, over the bar
    course: Course = "open"
    ended: int | None = None


class Shares:
    """One brand's counts [P, K, S] among its texts [P, S], by consecutive slices, topics and strata."""

    def __init__(self, counts: Floats, texts: Floats) -> None:
        self.steps, self.topics = counts.shape[:2]
        self._counts = np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)])
        self._texts = np.concatenate([np.zeros_like(texts[:1]), texts.cumsum(axis=0)])[:, None]

    def has_texts(self, starts: Ints, stops: Ints) -> Bools:
        return np.asarray((self._texts[stops] > self._texts[starts]).any(axis=(1, 2)))

    def compare(self, before: tuple[Ints | int, Ints | int], after: tuple[Ints | int, Ints | int]) -> Found:
        """Each period is from a step up to another. The results end in an axis of topics."""
        (old, of_old), (new, of_new) = (
            [running[stop] - running[start] for running in (self._counts, self._texts)]
            for start, stop in (before, after)
        )
        has_baseline = of_old >= _LEAST_IN_A_STRATUM
        of_new, of_old = of_new * has_baseline, of_old.clip(min=1)
        texts = np.broadcast_to(of_new.sum(axis=-1), new.shape[:-1])
        baseline = texts**2 / (of_new**2 / of_old).sum(axis=-1).clip(min=1e-9)
        return Found((new * has_baseline).sum(axis=-1), texts, (old / of_old * of_new).sum(axis=-1), baseline)


def allowing_for(tests: int, z: float) -> float:
    """Raise the bar so that many tests pass it by chance about as often as a few dozen pass `z`."""
    return float(np.sqrt(z**2 + 2 * np.log(max(tests / _USUAL_TESTS, 1))))


def find_rises(shares: Shares, steps: Steps, z: Floats, times: float, start: int, closed: int) -> Iterator[Rise]:
    """Yield the rises to `times` the usual share, from the step `start` on.

    `z` [P, K] is the bar. The slices from the step `closed` on are still filling.
    """
    last = np.arange(shares.steps)[:, None]
    first = (last + 1 - np.array(steps.windows)).clip(min=0)  # [P, W]
    bar = z[:, None] + _Z_FOR_MANY_WINDOWS * (np.array(steps.windows) > 1)[:, None]

    def test(at: int | Ints, oldest: int) -> tuple[Ints, Found, Floats]:
        begin = (first[at] - steps.baseline).clip(min=oldest)
        found = shares.compare((begin, first[at]), (first[at], np.broadcast_to(last[at] + 1, begin.shape)))
        is_large = (found.hits >= np.maximum(_LEAST_COUNT, times * found.usual)) & (found.baseline >= _LEAST_BASELINE)
        margins = np.full(is_large.shape, -1.0)
        margins[is_large] = Found(*(each[is_large] for each in found)).z - bar[at][is_large]
        return begin, found, margins

    busy = start + np.flatnonzero(shares.has_texts(first.min(axis=1), last[:, 0] + 1)[start:])
    is_clear = np.zeros((shares.steps, shares.topics), dtype=bool)
    is_clear[busy] = (test(busy, 0)[2] >= 0).any(axis=1)
    for topic in np.flatnonzero(is_clear.any(axis=0)).tolist():
        free_from = level_from = 0  # a rise that has settled is the baseline from then on
        for step in np.flatnonzero(is_clear[:, topic]).tolist():
            if step < free_from:
                continue
            begin, found, margins = test(step, level_from)
            margins = np.where(first[step] >= free_from, margins[:, topic], -1)
            if margins[window := int(margins.argmax())] >= 0:
                hits, texts, usual = (float(each[window, topic]) for each in found[:3])
                rise = Rise(
                    topic, int(begin[window]), int(first[step, window]), step, hits, texts, usual, margins.max()
                )
                yield (rise := _followed(shares, rise, steps.hold, z[:, topic], closed))
                free_from = shares.steps if rise.ended is None else rise.ended + 1
                level_from = rise.since if rise.course == "settled" else level_from


def _followed(shares: Shares, rise: Rise, hold: int, z: Floats, closed: int) -> Rise:
    """Only closed slices end a rise, unless a further one begins."""
    during, topic = (rise.since, rise.step + 1), rise.topic
    for step in range(rise.step + 1, min(rise.step + hold + 1, shares.steps)):
        further = shares.compare((rise.since, step), (step, step + 1))
        is_large = further.hits[topic] >= max(_LEAST_COUNT, 2 * further.usual[topic])
        if is_large and further.z[topic] >= z[step] and further.baseline[topic] >= _LEAST_BASELINE:
            return rise._replace(course="settled", ended=step - 1)
        if step >= closed:
            break
        after = rise.step + 1, step + 1
        since_then, away = shares.compare(during, after), shares.compare((rise.baseline_from, rise.since), after)
        is_back = 2 * away.hits[topic] < away.usual[topic] + away.texts[topic] * rise.hits / rise.texts
        if is_back and since_then.z[topic] <= -_Z_OF_A_RECOVERY:
            return rise._replace(course="recovered", ended=step)
        if step == rise.step + hold:
            return rise._replace(course="recovered" if is_back else "settled", ended=step)
    return rise


def is_shared(before: Floats, after: Floats, times: float) -> bool:
    """Say whether most rivals have the same rise. Each side is [2, rivals]: counts, and what they are out of."""
    before, after = (side[:, (before[1] > 0) & (after[1] > 0)] for side in (before, after))
    usual = (before[0] + 0.5) / before[1] * after[1]
    agree = (after[0] >= times * usual) & (after[0] - usual >= _Z_OF_A_RIVAL * np.sqrt(usual + 0.5))
    return bool(agree.sum() > len(agree) / 2)
