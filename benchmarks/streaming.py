"""What one more review and one more closed slice cost the workers, and how soon a review shows in the results.

Costs are CPU time of the embedded workers, less what they use when idle. `--against CHECKOUT` measures another version
in the same run. With BRANDTIDE_DATABASE_URL and BRANDTIDE_BROKER_URL set, delays are measured on Celery too.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.data import parser_for, read_set
from benchmarks.import_and_fit import HERE, embedded_in
from benchmarks.scale import WEEKS, week
from benchmarks.service import Service, serving
from brandtide.runtime import now
from brandtide.terminal import show_table

Review = dict[str, Any]

_REPEATS, _STREAM, _SIMULATED_REVIEWS = 5, 40, 100_000
_PAUSE_SECONDS = 0.5  # between the stream's reviews


@contextmanager
def embedded(checkout: Path) -> Iterator[Service]:
    with TemporaryDirectory() as home, serving(embedded_in(home, checkout)) as service:
        yield service


def ending_today(rows: Sequence[dict[str, str]], years: int) -> list[Review]:
    """Return a set's last years, moved forward in time."""
    days = [date.fromisoformat(row["posted_at"][:10]) for row in rows]
    ages = ((days[-1] - day).days for day in days)
    return [row | {"posted_at": _days_ago(age)} for row, age in zip(rows, ages, strict=True) if age < 365.25 * years]


def cost(service: Service, write: Callable[[], None]) -> float:
    """Return the workers' CPU seconds for a write."""

    def spent(action: Callable[[], None]) -> tuple[float, float]:
        cpu, began = service.worker_seconds(), time.monotonic()
        action()
        time.sleep(1)  # a step notes its end after its results
        return service.worker_seconds() - cpu, time.monotonic() - began

    busy, seconds = spent(lambda: (write(), service.settle("m"))[1])
    idle, idle_seconds = spent(lambda: time.sleep(1))
    return busy - idle * seconds / idle_seconds


def review_costs(service: Service, history: list[Review]) -> dict[str, float]:
    service.load("m", history, slice="day")
    oldest = (now().date() - date.fromisoformat(history[0]["posted_at"])).days
    costs = {}
    for label, age in (("today's", 0), ("a month late", 30), ("as old as the market", oldest)):
        more = (row | {"id": f"{age}-{row['id']}", "posted_at": _days_ago(age)} for row in _new(history, age, _REPEATS))
        costs[label] = median(cost(service, partial(service.post, "m", [review])) for review in more)
    return costs


def closing_costs(service: Service) -> list[float]:
    """Return the cost of a week's reviews, read and learned, as the 26th slice and as the 260th."""
    costs, weeks = [], partial(week, market_size=_SIMULATED_REVIEWS)
    for first, last in ((0, 26), (26, WEEKS)):
        service.load("m", chain.from_iterable(map(weeks, range(first, last - _REPEATS))), slice="week")
        latest = map(weeks, range(last - _REPEATS, last))
        costs.append(median(cost(service, partial(service.post, "m", reviews)) for reviews in latest))
    return costs


def delays(service: Service, history: list[Review]) -> dict[str, list[float]]:
    """Return the seconds from each POST of a steady stream until its brand's score counts it, or its problem does."""
    brand, [problem] = history[-1]["brand"], service.get("m/problems", limit="1")["items"]
    complaint = {"brand": brand, "rating": 1, "title": None, "text": f"{problem['name']}."}
    complaints = [row | complaint | {"id": f"again-{row['id']}"} for row in history[-_STREAM:]]
    for row in complaints:
        row["text"] += f" {row['id']}"  # or else it would be a copy
    latest = [row | {"brand": brand} for row in _new(history, 99, _STREAM)]
    return {
        "score": _delays(service, latest, partial(_reviews_today, service, brand)),
        "problem": _delays(service, complaints, partial(_reports_today, service, brand, problem["id"])),
    }


def _delays(service: Service, reviews: list[Review], counted: Callable[[], int]) -> list[float]:
    seconds = []
    for row in reviews:
        before, began = counted(), time.monotonic()
        service.post("m", [row | {"id": f"stream-{row['id']}", "posted_at": _days_ago(0)}])
        while counted() == before:
            time.sleep(0.05)
        seconds.append(time.monotonic() - began)
        time.sleep(max(0, _PAUSE_SECONDS - seconds[-1]))
    return seconds


def _new(history: list[Review], mark: int, count: int) -> list[Review]:
    return [row | {"text": f"{row['text']} ({mark})"} for row in history[-count:]]


def _reviews_today(service: Service, brand: str) -> int:
    return sum(row["reviews"] for row in service.get("m/scores", brand=brand, **{"from": _days_ago(0)})["items"])


def _reports_today(service: Service, brand: str, problem: int) -> int:
    return int(service.get(f"m/problems/{problem}", brand=brand, since=_days_ago(0))["reviews"])


def _days_ago(days: int) -> str:
    return str(now().date() - timedelta(days=days))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.set_defaults(sets=["pet_insurance"])
    arguments = parser.parse_args()
    histories = {years: ending_today(read_set(arguments.folder, arguments.sets[0]), years) for years in (1, 10)}
    versions = {"This version": HERE} | ({"The other": arguments.against} if arguments.against else {})
    costs, waits = [], {}
    for version, checkout in versions.items():
        by_years = []
        for years, history in histories.items():
            with embedded(checkout) as service:
                by_years.append(review_costs(service, history))
                if checkout == HERE:
                    waits[f"Embedded, {years} years"] = delays(service, history)
        costs += [(version, f"A review: {label}", *(each[label] for each in by_years)) for label in by_years[0]]
        with embedded(checkout) as service:
            costs.append((version, "Closing a week", *closing_costs(service)))
    if os.environ.get("BRANDTIDE_BROKER_URL"):
        with serving({}) as service, service.working():
            service.load("m", histories[10], slice="day")
            waits["On Celery, 10 years"] = delays(service, histories[10])
    show_table(
        "The workers' CPU time, in ms: after 1 and 10 years of days, or 26 and 260 weeks",
        ["Version", "Write", "Short history>", "Long>", "Ratio>"],
        [
            [*names, f"{1000 * short:,.0f}", f"{1000 * long:,.0f}", f"{long / short:.2f}"]
            for *names, short, long in costs
        ],
    )
    show_table(
        "From POST to a changed count, in ms, in a market by day",
        ["", "Of its", "Median>", "p95>"],
        [
            [name, what, f"{1000 * median(each):,.0f}", f"{1000 * quantiles(each, n=20)[-1]:,.0f}"]
            for name, both in waits.items()
            for what, each in both.items()
        ],
    )


if __name__ == "__main__":
    main()
