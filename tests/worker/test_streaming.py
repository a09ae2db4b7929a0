"""Scores and alerts resume from stored state, and cost no more for the history behind them."""

import random
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import delete, event, func, select

from service.base.work import want
from service.records.markets import lock_market
from service.results.alerts import changes
from service.results.scores.tables import SeriesState
from tests.harness import NOW, monthly, review, simulated, stars

BRANDS, SOURCES = ["A", "B", "C"], ["shop", "shop", "Shop", "app", "blog"]


def results(market):
    alerts = sorted(market.items("/alerts"), key=lambda alert: (alert["brand"], alert["slice"]))
    return market.items("/rankings", **{"from": "2020-01-01"}), [alert | {"id": 0, "market": 0} for alert in alerts]


def replayed(market):
    """Return the results of going through the whole history again."""
    with market.product.db.write() as session:
        session.execute(delete(SeriesState))
        want(session, "score", lock_market(session, "m").id, market.product.now)
    market.product.work()
    return results(market)


class Stream:
    """Simulated reviews of brands whose level jumps now and then."""

    def __init__(self, seed):
        self.chance, self.stored, self.level = random.Random(seed), {}, dict.fromkeys(BRANDS, 0.2)

    def on(self, day, most):
        for brand in BRANDS:
            if self.chance.random() < 0.08:
                self.level[brand] = self.chance.choice([0.05, 0.4, 0.8])
            for _ in range(self.chance.randrange(most)):
                rating, source = 1 if self.chance.random() < self.level[brand] else 5, self.chance.choice(SOURCES)
                row = review(id=f"r{self.chance.getrandbits(60)}", brand=brand, posted_at=str(day), rating=rating)
                self.stored[row["id"]] = row | {"source": source}
                yield self.stored[row["id"]]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_resuming_equals_a_full_replay_through_late_edited_and_deleted_reviews(embedded, seed):
    stream, market, today = Stream(seed), embedded.market(slice="week"), NOW.date()
    chance, compared = stream.chance, 0
    market.load([row for age in range(200, 0, -1) for row in stream.on(today - timedelta(weeks=age), 16)])
    for turn in range(36):
        earlier = embedded.now.date() - timedelta(weeks=round(chance.expovariate(0.1)))
        old = stream.stored[chance.choice(list(stream.stored)[-600:])]
        kind = chance.choice(["new", "new", "late", "edited", "moved", "deleted"])
        if kind == "new":
            embedded.now += timedelta(days=chance.choice([0, 3, 7, 21]))
            market.post(list(stream.on(embedded.now.date(), 40)))
        elif kind == "late":
            market.post(list(stream.on(earlier, 30)))
        elif kind == "deleted":
            market.ok("DELETE", f"/reviews/{stream.stored.pop(old['id'])['id']}")
        else:
            old |= {"rating": 6 - old["rating"]} if kind == "edited" else {"posted_at": str(earlier)}
            market.post([old])
        embedded.work()
        if turn % 6 == 5:
            resumed = results(market)
            assert resumed == replayed(market)
            compared += len(resumed[1])
    embedded.now += timedelta(weeks=1)  # an alert in the open slice is meant to depend on what came before
    clean = embedded.market("clean", slice="week").load(list(stream.stored.values())[:5000])
    assert results(market) == results(clean.load(list(stream.stored.values())[5000:]))
    assert compared > 30


@pytest.mark.parametrize("mode", ["supervised", "unsupervised"])
@pytest.mark.slow
def test_scores_from_text_resume_alike_through_a_merge_and_a_deleted_brand(product, mode):
    reviews = [
        row | {"rating": None} if at % 3 and at > 400 else row for at, row in enumerate(simulated(last="2026-07"))
    ]
    market = product.market(mode=mode, warm_up=300).load(reviews[:700])
    for write in (
        lambda: market.post(reviews[700:]),
        lambda: market.post([reviews[600] | {"id": "late"}]),
        lambda: market.ok("POST", "/brands/Aurelio/aliases", {"alias": "Dripwell"}),
        lambda: market.ok("DELETE", "/brands/Emberly"),
    ):
        write()
        product.work()
        assert results(market) == replayed(market)


@contextmanager
def counting_rows(db):
    """Count the rows that are written, by table, and those that are fetched."""
    counts = Counter()

    def count(_, cursor, sql, *__):
        words = sql.replace("INTO ", "").replace("FROM ", "").split()
        if words[0] in ("INSERT", "UPDATE", "DELETE"):
            counts[words[1]] += max(cursor.rowcount, 1)

    def fetch(_, row):
        counts["fetched"] += 1
        return row

    def watch(connection, cursor, *_):
        cursor.row_factory = fetch

    for name, listener in (("after_cursor_execute", count), ("before_cursor_execute", watch)):
        event.listen(db.engine, name, listener)
    yield counts
    for name, listener in (("after_cursor_execute", count), ("before_cursor_execute", watch)):
        event.remove(db.engine, name, listener)


@pytest.mark.slow
def test_surges_and_topic_alerts_read_no_more_after_a_longer_history(embedded):
    """Both histories are longer than these alerts look back."""
    fetched = []
    for days in (350, 900):
        texts = zip(range(days), simulated(), strict=False)
        reviews = [row | {"brand": "A", "posted_at": str(NOW.date() - timedelta(days=at))} for at, row in texts]
        market = embedded.market(f"m{days}", slice="day", warm_up=300, topics=5, alerts={"least_change": 2})
        market.load(reviews).post([review(brand="A", posted_at=str(NOW.date()))])
        with counting_rows(embedded.db) as counts:
            embedded.work()
        fetched.append(counts["fetched"])
    assert fetched[1] <= 1.25 * fetched[0]


@pytest.mark.slow
def test_one_more_review_reads_and_writes_as_many_rows_after_a_long_history_as_after_a_short_one(embedded):
    costs, texts = [], simulated(per_month=60)
    for days in (40, 300):
        dates = [str(NOW.date() - timedelta(days=at % days)) for at in range(len(texts))]
        alerts = {"least_change": 2, "kinds": ["score"]}
        market = embedded.market(f"m{days}", slice="day", warm_up=len(texts) * 9 // 10, alerts=alerts)
        market.load(
            [
                row | {"posted_at": day, "brand": "AB"[at % 7 % 2]}
                for at, (row, day) in enumerate(zip(texts, dates, strict=True))
            ]
        )
        market.post([review(brand="A", posted_at=dates[0], text="The lid leaks.")])
        with counting_rows(embedded.db) as counts:
            embedded.work()
        costs.append(counts)
    short, long = costs
    assert long["fetched"] <= short["fetched"] + 20
    assert 1 <= long["scores"] <= 8
    assert long["series_states"] == 0


def test_a_late_review_writes_only_the_scores_that_it_changes_and_few_states_are_kept(embedded):
    days = [NOW.date() - timedelta(days=age) for age in range(250, 0, -1)]
    market = embedded.market(slice="day").load([row for day in days for row in stars(str(day), 3, of=12)])
    before = market.scores()
    market.post([review(posted_at=str(days[10]), rating=1)])
    with counting_rows(embedded.db) as counts:
        embedded.work()
    changed = sum(row != before[cell] for cell, row in market.scores().items())
    assert 0 < counts["scores"] == 2 * changed  # a row is replaced
    with embedded.db.read() as session:
        assert session.scalar(select(func.count()).select_from(SeriesState)) <= 9


def test_an_alerts_drivers_are_worked_out_again_only_when_its_own_reviews_change(embedded, monkeypatch):
    market = embedded.market().load(monthly([10] * 5 + [40]) + monthly([10] * 6, brand="Rival"))
    explained, explain = [], changes._causes
    monkeypatch.setattr(changes, "_causes", lambda *given: explained.append(1) or explain(*given))
    for other in (review(brand="Rival", posted_at="2026-06-10"), review(posted_at="2026-07-10")):
        market.load([other])
    assert explained == []
    market.load([review(posted_at="2026-06-10")])
    assert explained == [1]
