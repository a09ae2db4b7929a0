"""Once a market is up to date after a deletion, nothing holds a word that only the deleted reviews held."""

import json

import pytest
from sqlalchemy import select

from service.admin.schema import TABLES
from service.readings.fits import Fit, live_fit
from service.records.markets import get_market
from tests.harness import monthly, review, simulated
from tests.internet import URL
from worker.erasing import _topic_model

NAME = "quillfeather"


def complaints(brand):
    """Return enough of them to raise an alert, and to make the name a topic's word."""
    text = "Order {}: " + f"{NAME.title()} at the shop was rude, {NAME.title()} refused a refund for the lid."
    days = (f"2026-06-{1 + n % 28:02}" for n in range(60))
    return [review(id=f"x{n}", brand=brand, posted_at=day, rating=1, text=text.format(n)) for n, day in enumerate(days)]


def tables_with(product, word):
    with product.db.read() as session:
        return {
            table.name
            for table in TABLES
            if word in repr([tuple(row) for row in session.execute(select(table))]).lower()
        }


def fits(product):
    with product.db.read() as session:
        return session.scalars(select(Fit.id)).all()


@pytest.mark.parametrize(
    ("settings", "how"),
    [("sqlite", "reviews"), ("sqlite", "edits"), ("postgres", "brand"), ("postgres", "undo")],
    indirect=["settings"],
)
@pytest.mark.slow
def test_a_name_goes_with_its_reviews(product, how):
    market = product.market(warm_up=500, analyses=["neighbours", "tags"])
    market.ok("POST", "/webhooks", {"url": URL})
    market.post(simulated())
    report = market.imported(reviews := [row | {"source": "simulated"} for row in complaints("Aurelio")])
    product.work()
    assert NAME in json.dumps(product.wait(minutes=1)).lower()
    assert tables_with(product, NAME) >= {"reviews", "lexicon", "fit_checkpoints", "fit_keywords", "topics"}

    if how == "edits":
        market.post([row | {"text": None} for row in reviews])
    paths = {"reviews": [f"/reviews/{row['id']}" for row in reviews], "brand": ["/brands/Aurelio"]}
    for path in (paths | {"undo": [f"/imports/{report['id']}"]}).get(how, ()):
        market.ok("DELETE", path)
    product.run("erase", "score")
    assert market.get()["state"] == "working"
    events = product.wait(minutes=1) + product.wait(hours=2)
    assert market.get()["state"] == "up_to_date"
    assert (tables_with(product, NAME), NAME in json.dumps(events).lower()) == (set(), False)


@pytest.mark.slow
def test_one_deletion_costs_no_rebuild_and_leaves_the_words_that_others_hold(product):
    pair = [review(id=n, brand="Aurelio", posted_at="2026-02-03", text=f"{NAME} fixed lid {n}") for n in range(6)]
    market = product.market(warm_up=500).load(simulated() + pair)
    before = fits(product)
    for row in pair:
        assert "fit_checkpoints" in tables_with(product, NAME)
        market.ok("DELETE", f"/reviews/{row['id']}")
        product.work()
    assert (tables_with(product, NAME), fits(product)) == (set(), before)
    assert market.topic_with("lid")


def test_a_term_stays_while_another_inflection_of_it_does(embedded):
    texts = [f"Its gaskets split, {n} of them" for n in range(12)] + ["One gasket split"]
    own = [review(id=n, brand="Aurelio", posted_at="2026-02-03", text=text) for n, text in enumerate(texts)]
    market = embedded.market(warm_up=300).load(simulated(last="2026-02") + own)

    def terms():
        with embedded.db.read() as session:
            return _topic_model(session, live_fit(session, get_market(session, "m"), "topics")).vocabulary.terms

    assert "gasket" in terms()
    market.ok("DELETE", "/reviews/12")
    embedded.work()
    assert "gasket" in terms()


def test_a_deleted_brand_leaves_the_watch_list_and_its_alert_ends_without_its_name(product):
    market = product.market()
    market.ok("POST", "/webhooks", {"url": URL})
    market.post([review(brand="Rival")])
    market.imported([row | {"brand": NAME} for row in monthly([10] * 5 + [40])])
    market.ok("PATCH", "", {"alerts": {"brands": [NAME, "Rival"]}})
    product.work()
    [told] = product.wait(minutes=1)
    market.ok("DELETE", f"/brands/{NAME}")
    [ending] = product.wait(minutes=1)
    assert (ending["type"], ending["data"]["id"]) == ("brand_score.withdrawn", told["data"]["id"])
    assert (market.get()["alerts"]["brands"], tables_with(product, NAME)) == (["Rival"], set())


def test_a_deleted_brands_alert_ends_without_its_problems_names_and_quotes(embedded):
    market = embedded.market(warm_up=500).load(simulated(last="2026-05"))
    market.ok("POST", "/webhooks", {"url": URL})
    market.plant("Rude staff", "rude")
    market.load([row | {"source": "simulated"} for row in complaints("Aurelio")])
    told = [each["data"] for each in embedded.wait(minutes=1) if each["data"]["brand"] == "Aurelio"]
    assert NAME in json.dumps([each["problems"] for each in told]).lower()
    market.ok("DELETE", "/brands/Aurelio")
    endings = [each for each in embedded.wait(minutes=1) if each["data"]["brand"] == "A deleted brand"]
    assert (len(endings), NAME in json.dumps(endings).lower()) == (len(told), False)
    assert "deliveries" not in tables_with(embedded, NAME)


@pytest.mark.parametrize(
    ("name", "spelling", "file", "left"),
    [
        ("Häagen-Dazs", "Haagen Dazs", "haagendazsreviews.csv", "(deleted)reviews.csv"),
        ("Haagen Dazs®", "HÄAGEN-DAZS", "Ha\N{COMBINING DIAERESIS}agen_Dazs.csv", "(deleted).csv"),
        ("Ben & Jerry's", "ben&jerrys", "ben_and_jerrys.csv", "(deleted).csv"),
        ("Figo", "Fígo", "FigoReviews-figo2026-figos.csv", "(deleted)Reviews-(deleted)2026-figos.csv"),
    ],
)
def test_a_deleted_brand_leaves_the_list_of_imports_in_any_spelling(embedded, name, spelling, file, left):
    market = embedded.market().load([review(brand=name)])
    files = {"file": (file, "date,rating\n2026-05-10,4\n")}
    assert embedded.client.post(f"{market.path}/imports", files=files, params={"brand": spelling}).is_success
    market.ok("DELETE", f"/brands/{name}")
    assert [(each["brand"], each["files"]) for each in market.items("/imports")] == [("(deleted)", [left])]
