from collections import Counter
from statistics import fmean

import pytest

from tests.harness import review, simulated


def test_cells_agree_with_the_reviews_and_topics_behind_them(product):
    small = review(brand="Smallco", rating=1, text="The lid leaks and the spout drips.")
    market = product.market(warm_up=300).load([*simulated(), small])
    lid, cells = market.topic_with("lid")["id"], market.get("/heat-map", slice="2026-05")["items"]
    ours = {cell["topic"]: cell for cell in cells if cell["brand"] == "Cinderpot"}

    for topic in market.items("/topics", brand="Cinderpot", slice="2026-05"):
        cell = ours.get(topic["id"], {"reviews": 0, "share": 0})
        assert (cell["reviews"], cell["share"]) == (topic["reviews"], topic["share"])
    behind = market.items("/reviews", brand="Cinderpot", slice="2026-05", topic=lid)
    said = [[each["polarity"] for each in row["passages"] if lid in each["topics"]] for row in behind]
    assert ours[lid]["sentiment"] == pytest.approx(fmean(map(fmean, said)), abs=0.001)
    assert (len(behind), ours[lid]["thin"], ours[lid]["lead"] < 0) == (ours[lid]["reviews"], False, True)
    [thin] = [cell for cell in cells if cell["brand"] == "Smallco"]
    assert (thin["sentiment"] < -0.5, thin["thin"], thin["lead_is_clear"]) == (True, True, False)
    assert (market.get("/heat-map")["since"], market.get("/heat-map")["slice"]) == ("2026-01", "2026-06")


@pytest.mark.slow
def test_cells_follow_deleted_reviews_merged_brands_and_new_slices(product):
    market = product.market(warm_up=300).load(simulated("2026-04"))

    def assert_cells_count_the_reviews():
        listed = Counter((row["brand"], topic) for row in market.items("/reviews") for topic in row["topics"])
        assert {(cell["brand"], cell["topic"]): cell["reviews"] for cell in market.items("/heat-map")} == listed != {}

    for request in (
        ("DELETE", f"/reviews/{simulated('2026-04')[0]['id']}"),
        ("POST", "/brands/Aurelio/aliases", {"alias": "Brewlark"}),
        ("DELETE", "/brands/Emberly"),
    ):
        market.ok(*request)
        product.run("score")
        assert_cells_count_the_reviews()
    market.ok("PATCH", "", {"slice": "week"})
    assert_cells_count_the_reviews()
    product.work()
    assert_cells_count_the_reviews()


def test_without_topics_there_are_no_cells(embedded):
    market = embedded.market()
    assert market.get("/heat-map")["items"] == market.load([review()]).get("/heat-map")["items"] == []
