"""brandtide as a test sees it: the real API and steps, with a clock that the test moves."""

import csv
import io
import json
from copy import copy
from datetime import UTC, datetime, timedelta
from functools import cache

import torch
from fastapi.datastructures import State
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from brandtide.simulation import simulate_reviews
from service.admin.topic_editing import label_again
from service.app import create_app
from service.base.work import SETTLING_TIME
from service.readings.topics import add_topic
from service.records.markets import lock_market
from tests.internet import Internet
from worker.jobs import Worker
from worker.steps import STEPS, ready_work

KEY = "test-admin-key"
NOW = datetime(2026, 7, 15, 12, tzinfo=UTC)
CPU = torch.device("cpu")


def review(**fields):
    return {"brand": "Acme", "posted_at": "2026-05-10", "rating": 4} | fields


@cache
def _simulated(per_month):
    return simulate_reviews(NOW.date(), months=6, per_month=per_month)


def simulated(first="2026-01", last="2026-06", per_month=30):
    """Return simulated reviews, 180 or so a month. Cinderpot's lids leak from April."""
    return [dict(row) for row in _simulated(per_month) if first <= row["posted_at"][:7] <= last]


def analysable():
    """Return simulated reviews with products, and a refund for each that names a lid."""
    return [
        row
        | {
            "product": f"{row['brand']} {('Mini', 'Max')[at % 2]}",
            "metrics": {"refund": 20 * ("lid" in row["text"]) + at % 3},
        }
        for at, row in enumerate(simulated(per_month=50))
    ]


def bad_release():
    """Return simulated reviews to April, when a third are on version 5.2, and all those whose lids leak."""
    reviews = simulated(last="2026-04", per_month=70)
    for at, row in enumerate(reviews):
        is_late = row["posted_at"] >= "2026-04"
        is_hit = row["brand"] == "Cinderpot" and row["rating"] <= 3 and "lid" in row["text"].lower()
        version = "5.2" if is_late and (is_hit or at % 3 == 0) else "5.1"
        row["attributes"] = {"version": version, "country": ("DE", "US")[at % 2]}
    return reviews


def one_bad_product():
    """Return simulated reviews from two sources. A fifth are of a Mini, and so are most of those whose lids leak."""
    reviews = simulated(per_month=50)
    for at, row in enumerate(reviews):
        is_hit = at % 4 and any(word in row["text"].lower() for word in ("leak", "drip"))
        row["product"] = f"{row['brand']} {'Mini' if is_hit or at % 5 == 0 else 'Max'}"
        row["source"] = ("Shop", "Forum", "Forum")[at % 3]
    return reviews


def stars(month, complaints, of=100, brand="Acme", **fields):
    """Return reviews without text, of which `complaints` have one star and the rest five."""
    day = month if len(month) > 7 else f"{month}-10"
    ratings = [1] * complaints + [5] * (of - complaints)
    ids = (f"{fields.get('source', '')}{day}-{n}" for n in range(of))
    return [review(id=next(ids), brand=brand, posted_at=day, rating=rating, **fields) for rating in ratings]


def monthly(complaints, last="2026-06", **fields):
    """Return `stars` for consecutive months up to `last`."""
    end = int(last[:4]) * 12 + int(last[5:])
    months = (f"{number // 12}-{number % 12 + 1:02}" for number in range(end - len(complaints), end))
    return [row for month, count in zip(months, complaints, strict=True) for row in stars(month, count, **fields)]


def without_ratings(reviews):
    return [row | {"rating": None} for row in reviews]


def as_csv(rows):
    writer = csv.DictWriter(file := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def needed_scope(method, path):
    if path in ("/healthz", "/readyz"):
        return None
    if method.upper() == "GET" and "/webhooks" not in path:
        return "read"
    if path.endswith(("/topics/preview", "/problems/preview")):
        return "read"
    return "ingest" if ("/reviews" in path or "/imports" in path) and "/feeds" not in path else "admin"


@cache
def unbound_app():
    """Building the routes takes longer than most tests do. So each `Product` has a copy, with a state of its own."""
    return create_app(None, None, None)


class Product:
    def __init__(self, db):
        self.db, self.now = db, NOW
        self.internet = Internet()
        self.worker = Worker(db, self.internet.http_sender, "cpu", fetcher=self.internet.fetcher)
        app = copy(unbound_app())
        app.state = State({"database": db, "admin_key": KEY, "guard": self.internet.guard, "clock": lambda: self.now})
        app.state.fetcher = self.internet.fetcher
        self.client = TestClient(app, headers={"Authorization": f"Bearer {KEY}"})

    def call(self, method, path, body=None, **query):
        content = None if body is None else json.dumps(body)
        headers = {"Content-Type": "application/json"}
        return self.client.request(method, path, content=content, params=query, headers=headers)

    def market(self, name="m", **settings):
        reply = self.call("POST", "/v1/markets", {"name": name, **settings})
        assert reply.status_code == 201, reply.text
        return Market(self, name)

    def metrics(self):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        return {
            (sample.name.removeprefix("brandtide_"), *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }

    def ready(self, *steps, after=timedelta(0)):
        """Return (step, subject) for those of these steps that may start."""
        with self.db.read() as session:
            found = ready_work(session, {STEPS[name].queue for name in steps}, self.now + after)
        return [(work.step, work.subject) for work in found if work.step in steps]

    def run(self, *steps):
        """Run each of these steps once, wherever it is ready."""
        for name in steps:
            for _, subject in self.ready(name):
                self.worker.run(STEPS[name], subject, self.now)

    def work(self, wait=SETTLING_TIME):
        """Run all but deliveries."""
        self.now += wait
        self.run("backfill", "parse", "index", "read", "fit", "erase", "score", "announce", "digest", "analyse")
        assert not self.ready("read", "fit", "erase", "score", after=timedelta(seconds=1))

    def deliver(self, wait=timedelta(0)):
        """Make every attempt that is due."""
        self.now += wait
        while self.ready("deliver"):
            self.run("deliver")

    def wait(self, **time):
        """Let time pass with all the steps running. Return the events that were sent meanwhile."""
        earlier = len(self.internet.requests)
        self.work(timedelta(**time))
        self.deliver()
        return [json.loads(request.content) for request in self.internet.requests[earlier:]]


class Market:
    def __init__(self, product, name):
        self.product, self.path = product, f"/v1/markets/{name}"

    def call(self, method, tail="", body=None, **query):
        return self.product.call(method, self.path + tail, body, **query)

    def ok(self, method, tail="", body=None, **query):
        reply = self.call(method, tail, body, **query)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, tail="", **query):
        return self.ok("GET", tail, **query)

    def items(self, tail, limit=1000, **query):
        page = self.get(tail, limit=limit, **query)
        found = page["items"]
        while page["next"]:
            page = self.get(tail, limit=limit, cursor=page["next"], **query)
            found += page["items"]
        return found

    def post(self, reviews):
        return self.ok("POST", "/reviews", {"reviews": reviews})

    def upload(self, *files, **options):
        """A file is its content, or its rows."""
        contents = [file if isinstance(file, str | bytes) else as_csv(file) for file in files]
        parts = [("file", (f"{number}.csv", content)) for number, content in enumerate(contents)]
        return self.product.client.post(f"{self.path}/imports", files=parts, params=options)

    def imported(self, *files, **options):
        reply = self.upload(*files, **options)
        assert reply.is_success, reply.text
        return reply.json()

    def load(self, reviews):
        assert self.post(reviews)["rejected"] == []
        self.product.work()
        return self

    def scores(self, **query):
        return {(row["slice"], row["brand"]): row for row in self.items("/scores", **query)}

    def polarities(self, **query):
        return {row["id"]: row["polarity"] for row in self.items("/reviews", **query)}

    def plant(self, name, *terms, **columns):
        """Add a problem as the finder would, so that a test does not depend on what that finds."""
        with self.product.db.write() as session:
            problem = add_topic(session, market := lock_market(session, self.path.rpartition("/")[2]))
            given = {"kind": "complaint", "automatic_name": name, "rules": [[term] for term in terms]}
            for column, value in (given | columns).items():
                setattr(problem, column, value)
            label_again(session, market, [problem], self.product.now)
            problem_id = problem.id
        self.product.work()
        return problem_id

    def without_problems(self):
        for problem in self.items("/problems"):
            self.ok("DELETE", f"/problems/{problem['id']}")
        self.product.work()
        return self

    def topic_with(self, word, **query):
        cued = {topic["id"] for topic in self.items("/topics/settings") if word in topic["cues"]}
        [found] = [topic for topic in self.items("/topics", **query) if topic["id"] in cued]
        return found


def words(topic):
    return [word["word"] for word in topic["words"]]
