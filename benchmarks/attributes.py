"""How often a change is said to sit in one version or country, rightly and wrongly. It takes no folder.

The reviews are a simulated app's, over four months, with trouble of several kinds in the last.
"""

import numpy as np

from brandtide.terminal import show_table
from model.arrays import Bools
from model.series.concentration import MISSING, Reviews, find_concentration

DAYS, RECENT_FROM = 120, 90
VERSION, COUNTRY = 0, 1
NO_FAULT = ("nothing", "outage", "outage after a release", "all on one release", "grumpy country", "one store down")
FAULTS = ("bad release", "bad country")

_RUNS, _SIZES = 400, (100, 300, 1000, 5000)  # reviews a month
_USUAL, _TROUBLED = 0.15, 0.55  # shares of complaints
_COUNTRIES = np.array([0.4, 0.2, 0.15, 0.1, 0.05, 0.05, 0.03, 0.02])


def simulate(story: str, seed: int, per_month: int) -> tuple[Reviews, Bools, tuple[int, int] | None]:
    """Return the reviews, their complaints, and the attribute and value at fault, if any.

    A release comes every 30 days. Users take five days to update on average, and a tenth stay far behind.
    A fifth of the reviews name no version, and those complain more.
    """
    random, count = np.random.default_rng(seed), 4 * per_month
    day, source = random.integers(DAYS, size=count), random.integers(2, size=count)
    release = RECENT_FROM + int(random.integers(10))
    lag = random.exponential(np.where(random.random(count) < 0.1, 60, 5))
    country = random.choice(len(_COUNTRIES), size=count, p=_COUNTRIES)
    if story == "all on one release":
        lag, country = 0 * lag, 0 * country
    age = np.floor((day - lag - release) / 30).astype(int).clip(min=-9)  # 0 for the latest
    version = 2 * -age + (source if story == "one store down" else 0)
    is_unknown, is_recent = random.random(count) < 0.2, day >= RECENT_FROM
    rate = _USUAL * np.where(is_unknown, 1.3, 1)
    troubled = {
        "outage": is_recent,
        "outage after a release": day >= release + 3,
        "all on one release": is_recent,
        "one store down": is_recent & (source == 1),
        "bad release": age == 0,
        "bad country": is_recent & (country == 1),
    }.get(story, False)
    rate = np.where(troubled, _TROUBLED, rate)
    if story == "grumpy country":
        rate = np.where(country == 1, 0.4, 0.03) * np.where(is_recent, 2, 1)
    reviews = Reviews(is_recent, day, source, np.stack([np.where(is_unknown, MISSING, version), country]))
    return reviews, random.random(count) < rate, {"bad release": (VERSION, 0), "bad country": (COUNTRY, 1)}.get(story)


def outcomes(story: str, runs: int, per_month: int) -> tuple[float, float]:
    """Return the shares of runs that named the value at fault, and that named another."""
    right = wrong = 0
    for seed in range(runs):
        reviews, hits, fault = simulate(story, seed, per_month)
        if found := find_concentration(reviews, hits):
            is_right = (found.attribute, found.value) == fault
            right, wrong = right + is_right, wrong + (not is_right)
    return right / runs, wrong / runs


def main() -> None:
    rows = [
        [story, *("{:.1%} ({:.1%})".format(*outcomes(story, _RUNS, size)) for size in _SIZES)]
        for story in (*NO_FAULT, *FAULTS)
    ]
    show_table("Named rightly (wrongly), by reviews a month", ["Story", *(f"{size:,}>" for size in _SIZES)], rows)


if __name__ == "__main__":
    main()
