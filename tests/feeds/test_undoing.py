"""A feed's reviews can be undone, or moved to another brand."""

from datetime import timedelta
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import delete, func, select

from service.records.imports import Import, ImportRow
from tests.harness import NOW, as_csv, review
from tests.stand_ins import LINKS, entries, entry, next_turn, poll

pytestmark = pytest.mark.slow

EACH_KIND = pytest.mark.parametrize("kind", ["app_store", "url"])


def serve(services, kind, listed):
    """Put the entries in the place of those that were there, and return the feed that reads them."""
    services.lists["app_store"]["1/us"] = listed
    rows = [{"id": each["id"], "date": each["at"], "rating": each["rating"], "text": each["text"]} for each in listed]
    services.files["/export"] = as_csv(rows)
    return LINKS.get(kind, {"url": f"{services.url}/export", "brand": "Acme"})


def brands(market):
    return {each["name"]: len(market.items("/reviews", brand=each["name"])) for each in market.items("/brands")}


@EACH_KIND
def test_undoing_a_feed_takes_out_all_that_it_added_until_it_is_resumed(product, services, kind):
    market, listed = product.market(), entries(60, NOW, name="r", text="Good.")
    source = "App Store US" if kind == "app_store" else None
    market.post(
        [
            review(brand="Acme", id="own"),
            review(brand="Acme", id="r7", source=source, posted_at=str(listed[7]["at"]), rating=2, text="Good."),
        ]
    )
    market.ok("POST", "/feeds", serve(services, kind, listed[5:]))
    poll(product)
    listed[6] |= {"rating": 1}
    serve(services, kind, listed)
    poll(product)
    assert brands(market) == {"Acme": 61}
    market.ok("DELETE", "/feeds/1/reviews")
    assert (market.get("/feeds/1")["state"], brands(market)) == ("paused", {"Acme": 2})
    assert [each["id"] for each in market.items("/reviews", min_rating=2, max_rating=2)] == ["r7"]
    product.work()
    market.ok("PATCH", "/feeds/1", {"paused": False})
    poll(product)
    assert brands(market) == {"Acme": 61}


@EACH_KIND
def test_a_feed_whose_import_was_undone_fetches_its_rows_again(embedded, services, kind):
    (market := embedded.market()).ok("POST", "/feeds", serve(services, kind, entries(120, NOW, timedelta(days=1))))
    poll(embedded), poll(embedded)
    [record] = market.items("/imports")
    assert (record["brand"], record["counts"]["created"]) == ("Acme", 120)
    market.ok("DELETE", f"/imports/{record['id']}")
    assert brands(market) == {"Acme": 0}
    embedded.work()
    market.ok("POST", "/feeds/1/poll")
    poll(embedded)
    assert brands(market) == {"Acme": 120}


def test_a_service_keeps_one_record_of_each_review_however_often_it_is_read(embedded, services):
    (market := embedded.market()).ok("POST", "/feeds", serve(services, "app_store", listed := entries(9, NOW)))
    for rating in (1, 2, 2):
        listed[0]["rating"] = rating
        embedded.work()
        poll(embedded)
    with embedded.db.read() as session:
        assert session.scalar(select(func.count()).select_from(ImportRow)) == 9
    market.ok("DELETE", "/feeds/1")
    market.ok("DELETE", "/imports/1")
    assert market.get()["reviews"] == 0


@EACH_KIND
def test_a_feed_takes_its_own_reviews_to_its_new_brand(product, services, kind):
    market, listed = product.market(), entries(8, NOW, name="r", text="Good.")
    market.post([review(brand="Acme", id="own")])
    market.ok("POST", "/feeds", serve(services, kind, listed))
    poll(product)
    market.ok("DELETE", "/reviews/r1")
    serve(services, kind, [entry("new", product.now), *listed[:4]])  # the others can no longer be fetched
    assert market.ok("PATCH", "/feeds/1", {"brand": "Bolt"})["brand"] == "Bolt"
    assert brands(market) == {"Acme": 1, "Bolt": 7}
    product.work()
    poll(product)
    assert brands(market) == {"Acme": 1, "Bolt": 8}
    market.ok("PATCH", "/feeds/1", {"brand": "Cove"})
    assert brands(market) == {"Acme": 1, "Cove": 8}
    market.ok("DELETE", "/feeds/1/reviews")
    assert brands(market) == {"Acme": 1, "Cove": 0}


def test_a_file_that_moves_to_another_brand_overwrites_none_of_its_reviews(embedded, services):
    market = embedded.market()
    market.post([review(brand="Bolt", id="r1", text="Another shop's.")])
    market.ok("POST", "/feeds", serve(services, "url", entries(3, NOW, name="r")))
    poll(embedded)
    assert "another review with the id 'r1'" in market.call("PATCH", "/feeds/1", {"brand": "Bolt"}).json()["detail"]
    assert (brands(market), market.get("/feeds/1")["brand"]) == ({"Acme": 3, "Bolt": 1}, "Acme")


def test_a_file_without_ids_is_not_doubled_under_its_new_brand(embedded, services):
    services.files["/export"] = "date,rating\n2026-05-01,4\n2026-05-01,4\n2026-05-02,1"
    (market := embedded.market()).ok("POST", "/feeds", {"url": f"{services.url}/export", "brand": "Acme"})
    poll(embedded)
    market.ok("PATCH", "/feeds/1", {"brand": "Bolt"})
    embedded.work()
    poll(embedded)
    assert (brands(market), market.get("/feeds/1")["last_poll"]["unchanged"]) == ({"Bolt": 3}, 3)


def test_a_files_own_brands_take_over_once_the_feed_is_undone(embedded, services):
    services.files["/export"] = "brand,date,rating\nBolt,2026-05-01,4\nCove,2026-05-01,2"
    (market := embedded.market()).ok("POST", "/feeds", {"url": f"{services.url}/export", "brand": "Acme"})
    poll(embedded)
    assert "Undo" in market.call("PATCH", "/feeds/1", {"brand": None}).json()["detail"]
    market.ok("DELETE", "/feeds/1/reviews")
    market.ok("PATCH", "/feeds/1", {"brand": None, "paused": False})
    embedded.work()
    poll(embedded)
    assert brands(market) == {"Bolt": 1, "Cove": 1}
    assert market.call("PATCH", "/feeds/1", {"brand": "Bolt"}).status_code == 409
    market.ok("POST", "/feeds", LINKS["steam"])
    assert market.call("PATCH", "/feeds/2", {"brand": None}).status_code == 422


@EACH_KIND
def test_a_call_that_began_before_an_undo_or_a_new_brand_stores_nothing(product, services, kind):
    market = product.market()
    market.ok("POST", "/feeds", serve(services, kind, entries(3, NOW)))
    services.trouble = lambda *_: market.ok("DELETE", "/feeds/1/reviews")
    next_turn(product)
    market.ok("PATCH", "/feeds/1", {"paused": False})
    services.trouble = lambda *_: not market.ok("PATCH", "/feeds/1", {"brand": "Bolt"})
    while len(services.calls) == 1:
        next_turn(product)
    assert brands(market) == {"Bolt": 0}
    services.trouble = lambda *_: False
    poll(product)
    assert brands(market) == {"Bolt": 3}


def test_an_upgrade_finds_the_reviews_of_each_feed_that_can_be_told_from_the_others(product, services):
    market = product.market()
    market.post([review(brand="Acme")])
    for app, brand in (("1", "Acme"), ("2", "Both"), ("3", "Both")):
        services.add("app_store", entries(3, NOW, name=app), f"{app}/us")
        market.ok("POST", "/feeds", {"kind": "app_store", "url": app, "brand": brand})
    poll(product)
    with product.db.write() as session, Operations.context(MigrationContext.configure(session.connection())):
        session.execute(delete(Import))  # as the last release left them
        import_module("migrations.versions.0013_feed_imports").upgrade()
    assert [(each["files"], each["counts"]["created"]) for each in market.items("/imports")] == [(["App Store 1"], 3)]
    market.ok("PATCH", "/feeds/1", {"brand": "Apex"})
    assert brands(market) == {"Acme": 1, "Apex": 3, "Both": 6}
