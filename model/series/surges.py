"""Find the days on which a brand got far more reviews of one kind, such as complaints, than is usual."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import betainc

from model.arrays import Bools, Floats, Ints
from model.series.courses import Course
from model.significance import share_z

LEAST_COUNT = 10
_WINDOWS = (1, 3)  # days
_BASELINE_DAYS, _LEAST_DAYS = 56, 14
_CALM_DAYS, LONGEST_DAYS = 2, 14
_DAYS_OF_A_HABIT = 7  # after which a new source has shown what is usual for it
_LEAST_DAYS_WITH_REVIEWS = 3  # in the baseline of a burst of praise. Some exports date a whole month to one day.
LOOKBACK_DAYS = 2 * _BASELINE_DAYS + max(_WINDOWS)
REACH_DAYS = 2 * (LONGEST_DAYS + max(_WINDOWS))  # a surge depends on the one before it, and so on hardly any further
_SHAPES = (1.5, 20)  # of the negative binomial: from very uneven days to nearly Poisson ones
_Z_OF_ITS_SHARE = 3.3
_FAR_LARGER = 4


class SurgeBar(NamedTuple):
    times: float  # the usual count
    chance: float


SURGE_BARS = {"low": SurgeBar(6, 1e-7), "normal": SurgeBar(4, 1e-5), "high": SurgeBar(3, 1e-4)}


class Days(NamedTuple):
    """A brand's reviews, day by day and source by source."""

    counts: Floats  # [N, S] of the kind that is watched
    others: Floats  # [N, S]
    began: Ints  # [S] each source's first day, which may lie before the first here
    gaps: Bools | None = None  # [N, S] days whose reviews are known to be missing
    counted: str = "complaints"


class Surge(NamedTuple):
    first: int
    day: int  # on which it became clear
    until: int  # its last raised day
    baseline: tuple[int, int]  # its first day and its last
    sources: Ints  # that are counted
    usual: float  # a day
    course: Course = "open"
    ended: int | None = None


def find_surges(days: Days, bar: SurgeBar, start: int, today: int) -> list[Surge]:
    """Look from the day `start` on. Only a day before `today` can end a surge."""
    surges, free_from = list[Surge](), 0
    for day in _candidates(days.counts.sum(axis=1), start).tolist():
        if day < free_from:
            continue
        begins = (day + 1 - window for window in _WINDOWS if day + 1 - window >= free_from)
        if surge := next(filter(None, (_test(days, first, day, bar, today) for first in begins)), None):
            surges.append(surge := _followed(days, surge, bar, today))
            free_from = len(days.counts) if surge.ended is None else surge.ended + 1
    return surges


def _candidates(counts: Floats, start: int) -> Ints:
    """Spare most days the test. The usual count is never far below the median."""
    if counts.sum() < LEAST_COUNT:
        return np.empty(0, dtype=np.int64)
    recent = np.convolve(counts, np.ones(max(_WINDOWS)))[: len(counts)]
    days = np.flatnonzero((recent >= LEAST_COUNT) & (counts > 0) & (np.arange(len(counts)) >= start))
    before = sliding_window_view(np.pad(counts, (_BASELINE_DAYS, 0)), _BASELINE_DAYS)[days]
    return np.asarray(days[counts[days] > 1.5 * np.median(before, axis=1)])


def _test(days: Days, first: int, day: int, bar: SurgeBar, today: int) -> Surge | None:
    """Hold the sources that have a baseline against it. Then hold the new ones' complaints against the same."""
    if not len(sources := np.flatnonzero(days.began <= first - _LEAST_DAYS)):
        return None
    counts, others = (each[max(0, first - LOOKBACK_DAYS) : day + 1, sources].sum(axis=1) for each in days[:2])
    window = day + 1 - first
    earlier = (counts + others)[:-window]
    silence = min(int(np.append(earlier[::-1] > 0, True).argmax()), _BASELINE_DAYS)
    stop = len(earlier) - silence
    length = min(_BASELINE_DAYS, stop, max(_LEAST_DAYS, first - silence - int(days.began[sources].max())))
    new = np.flatnonzero((days.began > first - _LEAST_DAYS) & (days.began <= day) & (days.counted == "complaints"))
    total = days.counts[first : day + 1].sum()
    if length <= 0 or total < LEAST_COUNT:
        return None
    known = np.arange(stop - length, stop)
    if days.gaps is not None:  # they are not quiet days
        known = known[~days.gaps[max(0, first - LOOKBACK_DAYS) + known][:, sources].any(axis=1)]
    if 2 * len(known) < min(length, _LEAST_DAYS):
        return None
    if days.counted == "praise" and np.count_nonzero(earlier[known]) < _LEAST_DAYS_WITH_REVIEWS:
        return None
    usual, shape = _usual(counts[known])
    if total < bar.times * usual * window:  # as on nearly every day
        return None
    # Reviews that are dated by the week or the month come in lumps, so a surge must outdo those.
    lumps = counts[known][earlier[known] > 0]
    if 0 < 2 * len(lumps) < len(known) and total < bar.times * np.median(lumps):
        return None
    usual_rest, _ = _usual(others[known])

    def test(these: Ints, usual: float, usual_rest: float, silence: int) -> Surge | None:
        """A source that catches up after a `silence` brings the reviews of those days too."""
        by_day, rest = days.counts[first : day + 1, these].sum(axis=1), days.others[first : day + 1, these].sum()
        count, expected, expected_rest = by_day.sum(), usual * (window + silence), usual_rest * window
        if count < max(LEAST_COUNT, bar.times * expected):
            return None
        # A mailing brings more of every kind.
        is_alone = count / (usual * window) >= 2 * (rest + 1) / (expected_rest + 1)
        z = share_z(usual * len(known), (usual + usual_rest) * len(known), count, count + rest)
        is_clear = z >= _Z_OF_ITS_SHARE or (days.counted != "praise" and rest <= 2 * expected_rest + 3)
        if betainc(count, shape, expected / (expected + shape)) > bar.chance or not (is_alone and is_clear):
            return None
        return Surge(first + int((by_day > usual).argmax()), day, day, baseline, np.union1d(sources, these), usual)

    baseline = first - silence - length, first - silence - 1
    if (surge := test(sources, usual, usual_rest, silence)) or not len(new):
        return surge
    own, own_rest = (sum(_habit(each[:, at], days.began[at], today) for at in new) for each in days[:2])
    return test(new, usual + own, usual_rest + own_rest, 0)


def _habit(counts: Floats, began: int, today: int) -> float:
    """Return a new source's usual count. So one that is loaded with its history does not seem to begin with a surge."""
    first_days = counts[began : min(began + _LEAST_DAYS, today + 1)]
    return float(np.median(first_days)) if len(first_days) >= _DAYS_OF_A_HABIT else 0


def _usual(counts: Floats) -> tuple[float, float]:
    """Return the mean and the shape. An earlier surge is capped, or it would hide the next."""
    high = np.interp(0.8 * (len(counts) - 1), np.arange(len(counts)), np.sort(counts))  # np.quantile is far slower
    capped = np.minimum(counts, 2 * high + 2)
    mean = max(capped.mean(), 0.5 / len(counts))
    return mean, float(np.clip(mean**2 / max(capped.var() - mean, 1e-9), *_SHAPES))


def _followed(days: Days, surge: Surge, bar: SurgeBar, today: int) -> Surge:
    counts = days.counts[:, surge.sources].sum(axis=1)
    calm = surge.usual + max(surge.usual, 3 * np.sqrt(surge.usual), 2)
    for day in range(surge.day + 1, len(counts)):
        had_paused = day > surge.until + 1
        is_larger = counts[day] >= _FAR_LARGER * counts[surge.first : day].max()
        if (had_paused or is_larger) and _test(days, day, day, bar, today):
            return surge._replace(course="recovered" if had_paused else "settled", ended=day - 1)
        if counts[day] > calm:
            surge = surge._replace(until=day)
        if day < today and day >= min(surge.until + _CALM_DAYS, surge.day + LONGEST_DAYS):
            return surge._replace(course="settled" if day < surge.until + _CALM_DAYS else "recovered", ended=day)
    return surge
