"""A change is explained by its days, sources and products. The reviews are simulated."""

from tests.harness import monthly, stars
from tests.service.test_brief import lines, text_of
from tests.uneven import spread_out

DISLIKED = (1, 1, 1, 1, 1, 1, 1, 5)
FLOOD = stars("2026-05-12", 0, of=80)


def test_a_burst_of_praise_is_no_rise_and_no_baseline(product):
    market = product.market().load(spread_out("2026-01-01", 181, DISLIKED) + FLOOD)
    [alert] = market.items("/alerts")
    assert (alert["counted"], alert["day"], alert["status"]) == ("praise", "2026-05-12", "recovered")
    for label, move in (("2026-05", "rise"), ("2026-06", "fall")):
        brief = market.get("/brief", slice=label)
        without = "Without a burst of praise on 12 May 2026 (all 88 reviews of that day), "
        assert brief["headline"].endswith(f"{without}there is no clear change (+0.00 stars).")
        assert text_of(brief, "why") == f"A burst of praise on 12 May 2026 accounts for all of the {move}."
        assert len(market.items("/reviews", **lines(brief, "why")[0]["reviews"])) == 88
    drivers = market.get("/drivers", brand="Acme", slice="2026-06")
    assert [each["name"] for each in drivers["items"] if each["is_clear"]] == ["A burst of praise on 12 May 2026"]
    assert market.items("/mix-changes") == []


def test_a_burst_leaves_the_scores_alone_and_a_real_fall_is_measured_without_it(embedded):
    reviews = spread_out("2026-01-01", 151, (1, 1, 5, 5) * 2) + spread_out("2026-06-01", 30, (1, 1, 1, 5) * 2)
    reviews += stars("2026-05-12", 0, of=200)
    market, unwatched = embedded.market().load(reviews), embedded.market("unwatched")
    unwatched.ok("PATCH", "", {"alerts": {"kinds": []}})
    assert market.scores() == unwatched.load(reviews).scores()
    assert [(each["slice"], each["rating_change"]) for each in market.items("/alerts", kind="score")] == [
        ("2026-06", -1)
    ]
    assert market.get("/brief")["headline"].endswith("(all 208 reviews of that day), it is down 1.00 stars.")


def test_praise_that_goes_on_is_a_rise(embedded):
    market = embedded.market().load(spread_out("2026-01-01", 130, DISLIKED) + spread_out("2026-05-11", 51, [5] * 20))
    assert [each["direction"] for each in market.items("/alerts", kind="score")] == ["up"]


def test_a_rise_in_reviews_that_are_dated_by_the_month_is_no_burst(embedded):
    market = embedded.market().load(monthly([90] * 5 + [5]))
    assert [each["kind"] for each in market.items("/alerts")] == ["score"]


def test_one_product_is_named_only_if_the_fall_is_its_own(product):
    def market(name, junes):
        reviews = [
            row | {"id": f"{kind}-{row['id']}"}
            for kind, june in zip(("Mini", "Max", "Pro"), junes, strict=True)
            for row in monthly([10, june], product=kind)
        ]
        return product.market(name).load(reviews)

    outlier = market("one", (10, 70, 10)).get("/drivers", brand="Acme")["outlier"]
    assert (outlier["name"], outlier["rating_change"], outlier["is_clear"]) == ("the product “Max”", 0, False)
    assert market("all", (25, 35, 30)).get("/drivers", brand="Acme")["outlier"] is None
