"""False alerts of all kinds together, and how soon planted trouble is found, on real reviews shuffled in time.

For new subjects, 3,600 of a set's reviews are loaded into the service as one brand's year. Each further month brings
300 more, of which 8% have gained a simulated sentence. The other trials run the detectors alone, on a sample of 10,000
reviews with the passages that the service gave them.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks import alerts as scores
from benchmarks.data import Row, parser_for, read_set
from benchmarks.service import Service, serving
from brandtide.terminal import show_table
from model.arrays import Bools, Floats, Ints
from model.series.rises import RISE_BARS, STEPS, TIMES, Z_FOR_EARLY_LOOKS, Shares, find_rises
from model.series.surges import SURGE_BARS, Days, find_surges
from model.verdicts import VERDICT_FROM

_SETS = ["pet_insurance", "hotels_punta_cana", "hotels_san_francisco", "ice_cream"]
_SHUFFLES, _LOOKS, _TRIALS, _YEAR = 2, 10, 200, 12
_SLICE_REVIEWS, _PLANTED, _MOST_SLICES = 300, 24, 12
_HISTORY, _MOST_REVIEWS = 3_600, 10_000
_SUBJECTS = [
    *(("hacker", "breach"), ("asbestos", "fibres"), ("drone", "propeller"), ("lawsuit", "subpoena")),
    *(("barcode", "scanner"), ("chatbot", "robot"), ("paywall", "freemium"), ("forklift", "pallet")),
    *(("tariff", "levy"), ("picket", "walkout"), ("malware", "ransomware"), ("raffle", "sweepstake")),
]
_SENTENCES = [
    *("The {} was a real problem.", "Nobody warned us about the {}.", "I am still upset about that {}."),
    *("Sadly there was also the {}, which was awful.", "Their {} is a disgrace.", "Why is nothing done about the {}?"),
]
_random = np.random.default_rng(0)


class Brand(NamedTuple):
    days: Ints  # since its first, in order
    months: Ints
    ratings: Floats
    complains: Bools  # [reviews, topics]

    def shuffled(self) -> "Brand":
        order = _random.permutation(len(self.days))
        return self._replace(ratings=self.ratings[order], complains=self.complains[order])

    def by_month(self) -> scores.Months:
        return np.split(self.ratings, np.bincount(self.months).cumsum()[:-1])


def surge_days(days: Ints, ratings: Floats, start: int = 0) -> list[int]:
    counts = [np.bincount(days, side)[:, None].astype(float) for side in (ratings < 3, ratings >= 3)]
    found = find_surges(Days(counts[0], counts[1], days[:1]), SURGE_BARS["normal"], start, int(days[-1]))
    return [surge.day for surge in found]


def rises(brand: Brand, reviews: int | None = None, start: int = 0) -> set[tuple[int, int]]:
    """Return each one's month and topic. If only some `reviews` have come, the last month is open."""
    months, complains = brand.months[:reviews], brand.complains[:reviews]
    counts, texts = np.zeros((months[-1] + 1, complains.shape[1], 1)), np.bincount(months)[:, None].astype(float)
    np.add.at(counts[..., 0], months, complains)
    z, closed = np.full(counts.shape[:2], RISE_BARS["normal"]), len(counts) - (reviews is not None)
    z[closed:] += Z_FOR_EARLY_LOOKS
    found = find_rises(Shares(counts, texts), STEPS["month"], z, TIMES, start, closed)
    return {(rise.step, rise.topic) for rise in found}


def false_alerts(brand: Brand) -> tuple[int, int, int]:
    """Count by kind. A day is looked at after each complaint, and a month several times as it fills."""
    months, days, topics = brand.by_month(), set(surge_days(brand.days, brand.ratings)), rises(brand)
    moves = {month for month, _ in scores.brandtide(months)}
    complaints = np.flatnonzero(brand.ratings < 3)
    for at in complaints[9:][brand.days[complaints[9:]] - brand.days[complaints[:-9]] < 3].tolist():
        days.update(surge_days(brand.days[: at + 1], brand.ratings[: at + 1], brand.days[at]))
    for month in np.flatnonzero(np.bincount(brand.months) >= 5).tolist():
        first, stop = np.searchsorted(brand.months, [month, month + 1])
        for held in np.unique(np.linspace(first + 1, stop, _LOOKS).astype(int)).tolist():
            topics |= {rise for rise in rises(brand, held) if rise[0] == month}
        moves |= {month} if scores.alerts_early(months[: month + 1]) else set()
    # What an early look raised, and the next month bears out, is one alert.
    return len(moves), len(days), sum((month - 1, topic) not in topics for month, topic in topics)


def finds_an_outage(brand: Brand) -> bool:
    """Plant ten times the usual complaints, and 20 at least, on the day of a random review after the first 8 weeks."""
    day = _random.choice(brand.days[brand.days >= 56])
    days, ratings = brand.days[brand.days <= day], brand.ratings[brand.days <= day]
    planted = max(20, round(10 * (ratings[(days >= day - 56) & (days < day)] < 3).sum() / 56))
    return day in surge_days(np.append(days, [day] * planted), np.append(ratings, [1] * planted), day)


def finds_a_fall(brand: Brand) -> tuple[bool, bool]:
    """Say whether score alerts find it at once, and whether any kind does. One topic's complaints are its cause."""
    blamed = brand.complains & (brand.ratings < 3)[:, None]
    topic = _random.choice(blamed.shape[1], p=blamed.sum(axis=0) / blamed.sum())
    cause, months = np.flatnonzero(blamed[:, topic]), np.arange(_YEAR + 1).repeat(100)
    share = 0.5 / (brand.ratings.mean() - brand.ratings[cause].mean())
    is_planted = (months == _YEAR) & (_random.random(len(months)) < share)
    drawn = np.where(is_planted, _random.choice(cause, len(months)), _random.choice(len(brand.days), len(months)))
    trial = Brand(months, months, brand.ratings[drawn], brand.complains[drawn])
    by_score = any(month == _YEAR and change < 0 for month, change in scores.brandtide(trial.by_month()))
    return by_score, by_score or (_YEAR, topic) in rises(trial)


def new_subjects(service: Service, name: str, rows: Sequence[Row]) -> list[str]:
    """Return how many planted subjects were found and were named, and how many other topics were born."""
    rows = [rows[at] | {"brand": "All", "source": "all"} for at in _random.permutation(len(rows))]
    slices = min(_MOST_SLICES, len(rows) // 2 // _SLICE_REVIEWS)
    history, found, named = rows[slices * _SLICE_REVIEWS :][:_HISTORY], 0, 0
    service.load(
        name, (row | {"posted_at": f"2023-{at % 12 + 1:02}-{at % 28 + 1:02}"} for at, row in enumerate(history))
    )
    for month, words in enumerate(_SUBJECTS[:slices]):
        label, batch = f"2024-{month + 1:02}", rows[month * _SLICE_REVIEWS :][:_SLICE_REVIEWS]
        for row in batch[:_PLANTED]:
            row["text"] += " " + _random.choice(_SENTENCES).format(_random.choice(words, p=[0.7, 0.3]))
        service.load(name, (row | {"posted_at": f"{label}-{at % 28 + 1:02}"} for at, row in enumerate(batch)))
        raised = service.get(f"{name}/alerts", kind="topic")["items"]
        new = [each["topic_name"].lower() for each in raised if (each["slice"], each["counted"]) == (label, "mentions")]
        found, named = found + bool(new), named + any(word in each for each in new for word in words)
    born = sum(bool(topic["born_on"]) for topic in service.items(f"{name}/topics/settings"))
    return [f"{found} of {slices}", str(named), str(max(0, born - named))]


def brands_of(service: Service, name: str, rows: Sequence[Row]) -> Iterator[Brand]:
    service.load(name := f"{name}-plain", (rows[at] for at in sorted(_random.permutation(len(rows))[:_MOST_REVIEWS])))
    reviews = sorted(service.items(f"{name}/reviews"), key=lambda review: review["posted_at"])
    topics = [topic["id"] for topic in service.items(f"{name}/topics/settings")]
    for brand in sorted({review["brand"] for review in reviews}):
        own = [review for review in reviews if review["brand"] == brand]
        dates = [date.fromisoformat(review["posted_at"][:10]) for review in own]
        days, months = np.array([(day.toordinal(), 12 * day.year + day.month) for day in dates]).T
        complains = np.array([[_complains(review, topic) for topic in topics] for review in own])
        yield Brand(days - days[0], months - months[0], np.array([review["rating"] for review in own]), complains)


def _complains(review: dict[str, Any], topic: int) -> bool:
    said = [passage["polarity"] or 0 for passage in review["passages"] or () if topic in passage["topics"]]
    return bool(said) and fmean(said) <= -VERDICT_FROM


def trials(brands: Sequence[Brand]) -> list[str]:
    counts = np.sum([false_alerts(brand.shuffled()) for brand in brands for _ in range(_SHUFFLES)], axis=0)
    years = _SHUFFLES * sum((np.bincount(brand.months) >= 5).sum() for brand in brands) / _YEAR
    large = [brand for brand in brands if len(brand.days) >= 200 and brand.days[-1] >= 56]
    liked = [brand for brand in large if brand.ratings.mean() >= 3.5 and (brand.ratings < 3).sum() >= 10]
    outages = [finds_an_outage(large[trial % len(large)].shuffled()) for trial in range(_TRIALS)]
    falls = np.mean([finds_a_fall(liked[trial % len(liked)]) for trial in range(_TRIALS)], axis=0)
    shares = (f"{share:.0%}" for share in (fmean(outages), *falls))
    return [f"{years:.0f}", " + ".join(map(str, counts)), f"{10 * counts.sum() / years:.2f}", *shares]


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.set_defaults(sets=_SETS)
    arguments, table, births = parser.parse_args(), [], []
    with TemporaryDirectory() as home, serving({"BRANDTIDE_HOME": home}) as running:
        for chosen in arguments.sets:
            read = [{key: value for key, value in row.items() if value} for row in read_set(arguments.folder, chosen)]
            births.append([chosen, *new_subjects(running, chosen, [row for row in read if "text" in row])])
            table.append([chosen, *trials(list(brands_of(running, chosen, read)))])
    false = ["Brand-years>", "False: score + surge + topic>", "in ten years>"]
    show_table("All kinds of alert", ["Set", *false, "Outage>", "Fall: by score>", "by any kind>"], table)
    show_table("A new subject in 8% of 300 reviews", ["Set", "Found in its month>", "Named>", "Other births>"], births)
