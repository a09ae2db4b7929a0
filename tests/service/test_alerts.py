from datetime import timedelta

import pytest

from tests.harness import monthly, review, simulated, stars, without_ratings

FALL = [10] * 5 + [40]


def brief(market, tail="/alerts", **query):
    return [(row["brand"], row["slice"], row["direction"], row["status"]) for row in market.items(tail, **query)]


def test_a_few_bad_ratings_are_no_alert_and_a_lasting_fall_is_one_that_settles(product):
    few = [review(brand="Few", posted_at=f"2026-0{5 + n // 3}-10", rating=r) for n, r in enumerate([5, 5, 4, 1, 5, 2])]
    market = product.market().load(few + monthly([30] * 6 + [120], last="2026-02", of=300))
    [alert] = market.items("/alerts")
    expected = {"brand": "Acme", "slice": "2026-02", "change": -0.6, "rating_change": -1.2, "reviews": 300}
    assert alert.items() >= (expected | {"status": "open", "market_wide": False}).items()

    market.load(monthly([120] * 4, of=300))
    assert market.items("/alerts") == [alert | {"status": "settled", "ended": "2026-06"}]
    assert market.get(f"/alerts/{alert['id']}")["status"] == "settled"


def test_an_alert_keeps_its_id_through_late_data_a_rebuild_other_slices_and_a_merge(product):
    market = product.market().load(monthly(FALL))
    [first] = market.items("/alerts")
    for change in (
        lambda: market.post(stars("2026-05-20", 90)),
        lambda: market.ok("POST", "/rebuild"),
        lambda: market.ok("PATCH", "", {"slice": "week"}),
        lambda: (
            market.post([review(brand="Parent")]) and market.ok("POST", "/brands/Parent/aliases", {"alias": "Acme"})
        ),
    ):
        change()
        product.work()
        assert [row["id"] for row in market.items("/alerts")] == [first["id"]]
    assert brief(market) == [("Parent", "2026-W21", "down", "open")]


def test_late_data_withdraws_an_alert_and_can_bring_it_back(product):
    market = product.market().load(monthly(FALL))
    [alert] = market.items("/alerts")
    market.load(stars("2026-06", 10))
    assert (brief(market), brief(market, status="withdrawn")) == ([], [("Acme", "2026-06", "down", "withdrawn")])
    assert market.load(stars("2026-06", 40)).items("/alerts") == [alert]


def test_the_open_slice_alerts_early_at_a_higher_bar_and_an_early_alert_does_not_flicker(product):
    market = product.market().load(monthly([10] * 6) + stars("2026-07", 23))
    assert brief(market) == []
    assert [row["provisional"] for row in market.load(stars("2026-07", 30)).items("/alerts")] == [True]
    assert brief(market.load(stars("2026-07", 23))) == [("Acme", "2026-07", "down", "open")]
    assert brief(market.load(stars("2026-07", 15))) == []


def test_a_slice_is_judged_again_when_it_closes_though_nothing_is_written(product):
    market = product.market().load(monthly([10] * 6) + stars("2026-07", 23))
    product.now += timedelta(days=17)
    assert market.get()["state"] == "working"
    product.work()
    assert brief(market) == [("Acme", "2026-07", "down", "open")]


def two_sources(shop_months, app_complaints=50):
    """The shop gives 4.6 stars and the app 3.0. June's reviews are mostly the app's."""
    return [
        *monthly([18] * shop_months, last="2026-05", of=180, source="shop"),
        *monthly([10] * 5, last="2026-05", of=20, source="app"),
        *stars("2026-06", 2, of=20, source="shop"),
        *stars("2026-06", 180 * app_complaints // 100, of=180, source="app"),
    ]


def test_a_change_in_the_mix_of_sources_is_reported_as_that(product):
    market = product.market().load(two_sources(5))
    assert brief(market) == []
    [change] = market.items("/mix-changes")
    assert (change["slice"], change["change"], change["from_mix"]) == ("2026-06", -0.64, -0.64)
    assert "from app went from 10% to 90%" in change["detail"]
    drivers = market.get("/drivers", brand="Acme", slice="2026-06")
    assert (drivers["items"][0]["kind"], drivers["items"][0]["contribution"]) == ("mix", drivers["change"])


def test_a_real_fall_is_found_behind_a_change_of_mix(embedded):
    assert brief(embedded.market().load(two_sources(5, app_complaints=90))) == [("Acme", "2026-06", "down", "open")]


def test_a_new_source_builds_its_baseline_first(embedded):
    market = embedded.market().load(
        monthly([10] * 6, last="2026-03", source="shop") + monthly([50, 50, 85], source="app")
    )
    assert brief(market) == [("Acme", "2026-06", "down", "open")]
    assert [row["slice"] for row in market.items("/mix-changes")] == ["2026-04"]


def test_a_source_keeps_its_baseline_in_another_letter_case(embedded):
    reviews = monthly([10] * 5, last="2026-05", source="site") + stars("2026-06", 40, source="Site")
    assert len(brief(embedded.market().load(reviews))) == 1


def test_a_source_per_review_hides_no_fall(embedded):
    market = embedded.market().load([row | {"source": row["id"]} for row in monthly(FALL)])
    assert (len(brief(market)), market.items("/mix-changes")) == (1, [])


@pytest.mark.parametrize("mode", ["supervised", "unsupervised"])
@pytest.mark.slow
def test_unrated_complaints_beside_unchanged_stars_are_a_change_of_mix(embedded, mode):
    steady = [row for row in simulated(per_month=60) if row["brand"] != "Cinderpot"]
    complaints = [row | {"brand": "Aurelio", "posted_at": "2026-06-10"} for row in simulated() if row["rating"] == 1]
    market = embedded.market(mode=mode, warm_up=600).load(
        steady + without_ratings(row | {"id": None} for row in complaints)
    )
    assert brief(market, kind="score") == []
    assert [row["detail"][:15] for row in market.items("/mix-changes", brand="Aurelio")] == ["Unrated reviews"]


@pytest.mark.parametrize(
    ("rivals", "market_wide"), [([40, 35, 45], True), ([40, 10, 10], False), ([10, 10, 10], False)]
)
def test_an_alert_says_when_the_whole_market_moved(embedded, rivals, market_wide):
    others = [row for n, last in enumerate(rivals) for row in monthly([10] * 5 + [last], brand=f"Rival {n}")]
    [alert] = embedded.market().load(monthly(FALL) + others).items("/alerts", brand="Acme")
    assert (alert["market_wide"], alert["market_change"]) == (market_wide, -0.6 * market_wide)


@pytest.mark.parametrize("mode", ["supervised", "unsupervised"])
@pytest.mark.slow
def test_a_fall_is_found_from_text_alone_and_explained(embedded, mode):
    reviews = simulated(per_month=70)
    rated = [row for row in reviews if row["posted_at"] < ("2026-04" if mode == "unsupervised" else "2026-03")]
    market = embedded.market(mode=mode, warm_up=len(rated), topics=7).load(
        rated + without_ratings(reviews[len(rated) :])
    )
    [alert] = market.items("/alerts")
    assert (alert["brand"], alert["direction"], alert["since"]) == ("Cinderpot", "down", "2026-04")
    assert alert["from_text"]
    assert alert["drivers"][0]["topic"] == market.topic_with("lid")["id"]


@pytest.mark.slow
def test_a_deleted_review_leaves_an_alerts_quotes_at_once_and_a_new_name_shows(product):
    market = product.market(topics=7).load(simulated(per_month=70))
    driver = market.items("/alerts")[0]["drivers"][0]
    market.ok("DELETE", f"/reviews/{driver['quotes'][0]['id']}")
    market.ok("PATCH", f"/topics/{driver['topic']}", {"name": "Lid"})
    assert market.items("/alerts")[0]["drivers"][0] == driver | {"name": "Lid", "quotes": driver["quotes"][1:]}
    product.work()
    quotes = market.items("/alerts")[0]["drivers"][0]["quotes"]
    assert (len(quotes), driver["quotes"][0] in quotes) == (3, False)


def test_a_replay_shows_what_other_settings_would_raise_and_changes_nothing(product):
    market = product.market().load(monthly(FALL) + monthly([10] * 5 + [20], brand="Mild"))
    before = market.get(), market.items("/alerts")
    trials = [
        ({}, ["Acme"]),
        ({"sensitivity": "high"}, ["Acme", "Mild"]),
        ({"sensitivity": "high", "brand": "mild"}, ["Mild"]),
        ({"least_change": 0.7}, []),
    ]
    replays = [brief(market, "/alerts/replay", **query) for query, _ in trials]
    assert [[row[0] for row in replay] for replay in replays] == [brands for _, brands in trials]
    assert (market.get(), market.items("/alerts")) == before

    market.ok("PATCH", "", {"alerts": {"sensitivity": "high"}})
    assert market.ok("PATCH", "", {"alerts": {"brands": ["mild"]}})["alerts"] == {
        "sensitivity": "high",
        "least_change": 0.1,
        "brands": ["Mild"],
        "kinds": ["score", "surge", "topic"],
    }
    product.work()
    assert brief(market) == replays[2]


@pytest.mark.parametrize("alerts", [{"brands": ["Acne"]}, {"least_change": -1}, {"sensitivity": 3}, {"z": 3}])
def test_a_bad_alert_setting_is_named(embedded, alerts):
    reply = embedded.market().load([review()]).call("PATCH", "", {"alerts": alerts})
    assert (reply.status_code, f"alerts.{next(iter(alerts))}" in reply.json()["detail"]) == (422, True)


def test_a_deleted_brand_takes_its_alerts_and_leaves_the_watch_list(product):
    market = product.market().load(monthly(FALL))
    market.ok("PATCH", "", {"alerts": {"brands": ["Acme"]}})
    market.ok("DELETE", "/brands/Acme")
    product.work()
    assert brief(market) == brief(market, status="withdrawn") == []
    assert market.ok("PATCH", "", {"alerts": market.get()["alerts"]})["alerts"]["brands"] == []


@pytest.mark.slow
def test_an_early_alert_does_not_flicker_at_the_least_change(embedded):
    market = embedded.market().load(monthly([400] * 3, of=4000)[:5000]).load(monthly([400] * 3, of=4000)[5000:8000])
    shown = [len(brief(market.load(stars("2026-07", complaints, of=4000)))) for complaints in (610, 660, 610, 590)]
    assert shown == [0, 1, 1, 0]


def test_a_fall_is_not_over_just_because_its_source_has_gone(embedded):
    old, new = monthly(FALL, last="2026-01", source="shop"), monthly([40] * 5, source="app")
    [alert] = embedded.market().load(old + new + stars("2026-01", 0, of=900, source="blog")).items("/alerts")
    assert alert.items() >= {"status": "settled", "latest_change": -0.6, "reviews": 100}.items()
