"""Time the heat map, priorities, drivers, search, filters by attribute and the defining of a topic, through the API.

The market is simulated: the reviews of `benchmarks.scale` by month, from three sources, and dealt to 100 brands of
which the largest has a fifth. It is built in BRANDTIDE_HOME or BRANDTIDE_DATABASE_URL, and used again if it is there.
"""

import gc
import os
import random
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, islice
from statistics import quantiles
from typing import Any

from fastapi.testclient import TestClient

from benchmarks.scale import BRANDS, WEEKS, Review, week
from brandtide.catching_up import catch_up
from brandtide.runtime import now, open_database
from brandtide.simulation import simulate_review
from brandtide.terminal import show_table
from service.app import create_app
from service.base import limits
from service.base.addresses import AddressGuard
from service.base.database import Database
from service.base.settings import Settings
from service.records.markets import get_market
from service.results.counting import count_reviews
from service.results.filters import ReviewFilter

MARKET, _KEY, _CALLS, _FAULTY = "m", "benchmark", 20, 300
_SIZES = list(accumulate(1 / (rank + 1) for rank in range(BRANDS)))
_SEARCHES = ("zzzz", "mould", "lid", "the", '"the lid"', '"the is"', "lid OR app -leak", "-the")
_BY_ATTRIBUTE: list[tuple[str, dict[str, Any]]] = [
    ("attributes", {}),
    *(
        ("reviews", {"where": where})
        for where in ("country:US", "country:NA", "version:5.1", ["country:US", "version:5.1"])
    ),
    ("heat-map", {"where": "country:US"}),
    *((path, {"brand": "Brand 0", "where": "country:US"}) for path in ("priorities", "drivers")),
]
_TOPICS = (["mould"], ["leak", "drip"])


def _reviews(size: int) -> Iterator[Review]:
    chance = random.Random(0)
    for number in range(WEEKS):
        for review in week(number, size):
            [brand] = chance.choices(range(BRANDS), cum_weights=_SIZES)
            own = {"brand": f"Brand {brand}", "source": chance.choice(("shop", "app", "forum"))}
            yield review | own | {"attributes": _attributes(number, review["id"])}


def _attributes(number: int, review_id: str) -> dict[str, str]:
    """A release comes every four weeks, and users take two weeks to update on average."""
    chance = random.Random(review_id)
    [country] = chance.choices(("US", "DE", "FR", "NA"), (60, 30, 9.9, 0.1))
    return {"version": f"5.{max(0, int(number - chance.expovariate(0.5))) // 4}", "country": country}


def _fault() -> Iterator[Review]:
    """Give the largest brand a fall in the last week, since drivers read texts only where there is a cause."""
    chance = random.Random(0)
    for review in week(WEEKS - 1, _FAULTY * WEEKS):
        rating, text = simulate_review(chance, "Brand 0", 0, faulty=True)
        own: Review = {"id": f"fault-{review['id']}", "brand": "Brand 0", "source": "shop", "rating": rating}
        own["attributes"] = _attributes(WEEKS - 1, review["id"])
        yield review | own | {"text": f"{text} {review['text'].rpartition('. ')[2]}"}


def _seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Return those on the clock, and those of this process's CPU, which other work on the machine moves less."""
    began, used = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - began, time.process_time() - used


def _p95(work: Callable[[], object]) -> list[str]:
    work()
    both = zip(*(_seconds(work) for _ in range(_CALLS)), strict=True)
    return [f"{1000 * quantiles(seconds, n=20, method='inclusive')[-1]:.0f}" for seconds in both]


class Trial:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db, self._catch_up = db, partial(catch_up, db, settings, MARKET)
        app = create_app(db, _KEY, AddressGuard(settings.webhook_allow), now)
        self._api = TestClient(app, headers={"Authorization": f"Bearer {_KEY}"})

    def build(self, size: int) -> None:
        if self._api.post("/v1/markets", json={"name": MARKET, "slice": "month"}).is_success:
            reviews = _reviews(size)
            while batch := list(islice(reviews, limits.BATCH_REVIEWS)):
                self._call("POST", "reviews", json={"reviews": batch})
        self._call("POST", "reviews", json={"reviews": list(_fault())})
        self._catch_up()

    def reads(self) -> Iterator[list[str]]:
        slices = [row["slice"] for row in self._call("GET", "slices", params={"limit": 1000})["items"]]
        for path, query in (
            ("heat-map", {}),
            ("heat-map", {"since": slices[0]}),
            ("priorities", {"brand": "Brand 0"}),
            ("drivers", {"brand": "Brand 0"}),
            *(("reviews", {"q": q}) for q in _SEARCHES),
            *_BY_ATTRIBUTE,
            ("heat-map", {"since": slices[0], "where": "country:US"}),
        ):
            yield self.timed(path, query)
        for wanted in (*({"q": q} for q in _SEARCHES), {"q": "the", "brand": "Brand 0"}):
            yield [f"The count of {wanted}: {self._count(**wanted):,}", *_p95(partial(self._count, **wanted))]

    def timed(self, path: str, query: dict[str, Any]) -> list[str]:
        return [f"/{path} {query}", *_p95(partial(self._call, "GET", path, params=query))]

    def definitions(self) -> Iterator[list[str]]:
        for phrases in _TOPICS:
            topic = self._call("POST", "topics", json={"name": "Timed", "phrases": phrases})["id"]
            seconds = _seconds(self._catch_up)
            yield [", ".join(phrases), f"{self._count(topic=topic):,}", *(f"{each:.1f}" for each in seconds)]
            self._call("DELETE", f"topics/{topic}")
            self._catch_up()

    def _call(self, method: str, path: str, **request: Any) -> Any:
        reply = self._api.request(method, f"/v1/markets/{MARKET}/{path}", **request).raise_for_status()
        return reply.content and reply.json()

    def _count(self, **wanted: Any) -> int:
        with self._db.read() as session:
            return count_reviews(session, get_market(session, MARKET), ReviewFilter(**wanted))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    size, settings = parser.parse_args().reviews, Settings.from_environment(os.environ)
    with open_database(settings) as db:
        trial = Trial(db, settings)
        trial.build(size)
        gc.freeze()  # as `brandtide serve` does
        show_table("A simulated market", ["Request", "p95, ms>", "Of CPU>"], list(trial.reads()))
        show_table("Until a topic shows", ["Phrases", "Reviews>", "Seconds>", "Of CPU>"], list(trial.definitions()))


if __name__ == "__main__":
    main()
