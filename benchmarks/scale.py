"""A simulated market of 100 brands and 260 weeks, beside one with a tenth of its reviews, on Postgres and Redis.

BRANDTIDE_DATABASE_URL must name an empty database, and BRANDTIDE_BROKER_URL a Redis. Texts are the demo's, with a
few of 20,000 made-up words added, so that the vocabulary reaches its cap as a real one would.
"""

import json
import os
import random
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import accumulate, chain, islice, product
from statistics import quantiles
from typing import Any

from sqlalchemy import func, select, text

from benchmarks.service import Service, serving
from benchmarks.timing import timed
from brandtide.runtime import now, open_database
from brandtide.simulation import simulate_review
from brandtide.terminal import show_table
from service.base import limits
from service.base.database import Database
from service.base.settings import Settings
from service.readings.fits import Fit, FitCheckpoint, FitKeywords
from service.records.markets import Market

Review = dict[str, Any]

BRANDS, WEEKS, _CALLS = 100, 260, 100
_FIRST_MONDAY = now().date() - timedelta(days=now().weekday(), weeks=WEEKS)
_RARE_WORDS = [
    "".join(letters) for letters in islice(product("bdklmnprstvz", "aeiou", "dklmnrst", "aeiou", "gklmnprstx"), 20_000)
]
_ZIPF = list(accumulate(1 / (rank + 20) for rank in range(len(_RARE_WORDS))))
_READS = {
    "a ranking": ("rankings", {}),
    "a brand's scores": ("scores", {"brand": "Brand 7", "limit": "1000"}),
    "topics": ("topics", {}),
    "a page of reviews": ("reviews", {}),
}


def week(number: int, market_size: int) -> Iterator[Review]:
    chance = random.Random(number)
    for place in range((market_size * (number + 1)) // WEEKS - (market_size * number) // WEEKS):
        brand, day = place % BRANDS, _FIRST_MONDAY + timedelta(weeks=number, days=chance.randrange(7))
        rating, words = simulate_review(chance, f"Brand {brand}", brand / BRANDS - 0.2, faulty=False)
        words += f" It has {' and '.join(chance.choices(_RARE_WORDS, cum_weights=_ZIPF, k=3))}."
        yield {
            "id": f"{number}-{place}",
            "brand": f"Brand {brand}",
            "posted_at": str(day),
            "rating": rating,
            "text": words,
        }


class Trial:
    def __init__(self, service: Service, db: Database, size: int) -> None:
        self._service, self._db, self._size, self._name = service, db, size, f"simulated-{size}"
        self._posting = self._copying = 0.0
        self.figures: dict[str, float] = {}
        service.api.post("/v1/markets", json={"name": self._name, "slice": "week"}).raise_for_status()

    def load(self) -> None:
        bytes_before = self._database_bytes()
        self._post(chain.from_iterable(week(number, self._size) for number in range(WEEKS)), measured=True)
        with self._service.working():
            fitting = timed(partial(self._service.settle, self._name))[0]
        self.figures |= {
            "Ingest over HTTP, reviews/s": self._size / self._posting,
            "Ingest over HTTP / raw COPY": self._copying / self._posting,
            "First fit, s": fitting,
            "Database, bytes per review": (self._database_bytes() - bytes_before) / self._size,
        }
        with self._db.read() as session:
            fit = self._fit_id()
            self.figures["Model state, MB"] = (
                session.scalar(
                    select(func.sum(func.pg_column_size(FitCheckpoint.arrays)))
                    .join(Fit)
                    .join(Market)
                    .where(Market.name == self._name)
                )
                / 1e6
            )
            self.figures["Model state per slice, kB"] = (
                session.scalar(
                    select(func.sum(func.pg_column_size(FitKeywords.keywords))).where(FitKeywords.fit_id == fit)
                )
                / 1e3
                / WEEKS
            )

    def send_a_late_review(self) -> None:
        late = next(week(30, self._size)) | {"id": "late"}
        cell = {"brand": late["brand"], "from": late["posted_at"], "to": late["posted_at"]}
        fit, before, began = self._fit_id(), self._service.get(f"{self._name}/scores", **cell), time.perf_counter()
        self._post([late])
        while self._service.get(f"{self._name}/scores", **cell) == before:
            time.sleep(0.1)
        self.figures["A late review shows after, s"] = time.perf_counter() - began
        self._service.settle(self._name)
        self.figures["Refits that it caused"] = self._fit_id() != fit

    def time_reads(self, when: str = "") -> None:
        for label, (path, query) in _READS.items():
            seconds = [
                self._service.api.get(f"/v1/markets/{self._name}/{path}", params=query)
                .raise_for_status()
                .elapsed.total_seconds()
                for _ in range(_CALLS)
            ]
            self.figures[f"p95 of {label}{when}, ms"] = 1000 * quantiles(seconds, n=20)[-1]

    def begin_a_rebuild(self) -> None:
        self._service.api.post(f"/v1/markets/{self._name}/rebuild").raise_for_status()
        while not self._service.get(self._name)["progress"]:
            time.sleep(0.2)

    def _post(self, reviews: Iterable[Review], *, measured: bool = False) -> None:
        reviews = iter(reviews)
        while batch := list(islice(reviews, limits.BATCH_REVIEWS)):
            reply = self._service.api.post(f"/v1/markets/{self._name}/reviews", content=json.dumps({"reviews": batch}))
            if reply.raise_for_status().json()["created"] != len(batch):
                sys.exit(reply.text)
            if measured:
                self._posting += reply.elapsed.total_seconds()
                self._copying += self._raw_copy_seconds(len(batch))

    def _raw_copy_seconds(self, rows: int) -> float:
        """COPY the rows that were just stored into a twin of their table, with its indexes and foreign keys."""
        with self._db.write() as session:
            cursor: Any = session.connection().connection.cursor()
            with cursor.copy(f"COPY (SELECT * FROM reviews ORDER BY id DESC LIMIT {rows}) TO STDOUT") as out:
                stored = list(out.rows())[::-1]
            began = time.perf_counter()
            with cursor.copy("COPY twin FROM STDIN") as copy:
                for row in stored:
                    copy.write_row(row)
        return time.perf_counter() - began

    def _fit_id(self) -> int | None:
        with self._db.read() as session:
            return session.scalar(
                select(Fit.id).join(Market).where(Market.name == self._name, Fit.kind == "topics", Fit.live)
            )

    def _database_bytes(self) -> int:
        with self._db.read() as session:
            return int(
                session.scalar(text("SELECT pg_database_size(current_database()) - pg_total_relation_size('twin')"))
            )


def make_twin(db: Database) -> None:
    with db.write() as session:
        if session.scalar(select(func.count(Market.id))):
            sys.exit("The database must be empty.")
        session.execute(text("CREATE TABLE twin (LIKE reviews INCLUDING INDEXES)"))
        keys = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'reviews'::regclass"
        for key in session.scalars(text(f"{keys} AND contype = 'f'")).all():
            session.execute(text(f"ALTER TABLE twin ADD {key}"))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    sizes, settings = (
        (parser.parse_args().reviews // 10, parser.parse_args().reviews),
        Settings.from_environment(os.environ),
    )
    if not (settings.database_url and settings.broker_url):
        parser.error("set BRANDTIDE_DATABASE_URL and BRANDTIDE_BROKER_URL")
    with open_database(settings) as db, serving({}) as service:
        make_twin(db)
        small, large = trials = [Trial(service, db, size) for size in sizes]
        for trial in trials:
            trial.load()
        with service.working():
            time.sleep(15)  # for the workers to start
            for trial in trials:
                trial.send_a_late_review()
                trial.time_reads()
            large.begin_a_rebuild()
            for trial in trials:
                trial.time_reads(" during a fit")
    rows = [
        [name, *(f"{figure:,.2f}" for figure in (ours, large.figures[name], large.figures[name] / (ours or 1)))]
        for name, ours in small.figures.items()
    ]
    show_table(
        f"Simulated markets, on {os.cpu_count()} cores", ["", *(f"{size:,} reviews>" for size in sizes), "Ratio>"], rows
    )
    show_table(
        "Peak memory",
        ["Largest process of", "MB>"],
        [[name, f"{size:,.0f}"] for name, size in service.peak_megabytes.items()],
    )


if __name__ == "__main__":
    main()
