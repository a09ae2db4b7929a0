"""Which alerts are sent, and when."""

from contextlib import suppress
from datetime import timedelta

import pytest

from service.intake.imports.files import File
from service.intake.imports.importing import import_files
from service.intake.imports.options import ImportOptions
from service.records.markets import get_market
from service.results import updating
from tests.brandtide.files import write_csv
from tests.harness import Market, Product, monthly, review, simulated, stars, without_ratings
from tests.internet import URL

FALL = [10] * 5 + [40]


def watched(product, **settings):
    market = product.market(**settings)
    market.ok("POST", "/webhooks", {"url": URL})
    return market


def types(events):
    return [event["type"].removeprefix("brand_score.") for event in events]


def test_an_alert_is_sent_once_with_its_data_when_loading_has_paused(product):
    market = watched(product).load(monthly(FALL))
    assert product.wait(seconds=17) == []
    [event] = product.wait(seconds=1)
    assert (event["type"], [event["data"]]) == ("brand_score.shifted", market.items("/alerts"))
    market.load(stars("2026-07", 60)).ok("POST", "/rebuild")
    assert product.wait(minutes=1) + product.wait(days=1) == []


@pytest.mark.parametrize(
    ("ending", "later"),
    [
        ("recovered", stars("2026-07", 10)),
        ("settled", monthly([40] * 4, last="2026-10")),
        ("withdrawn", stars("2026-06", 10)),
    ],
)
def test_an_ending_goes_to_those_that_had_the_alert(product, ending, later):
    market = watched(product).load(monthly(FALL))
    [alert] = product.wait(minutes=1)
    market.ok("POST", "/webhooks", {"url": "https://other.example/"})
    product.now += timedelta(days=120)
    market.load(later)
    assert [(event["type"], event["data"]["id"]) for event in product.wait(minutes=1)] == [
        (f"brand_score.{ending}", alert["data"]["id"])
    ]
    assert product.wait(days=1) == []


def test_ceasing_to_watch_a_brand_and_watching_it_again_sends_nothing(embedded):
    market = watched(embedded).load(monthly(FALL))
    sent = embedded.wait(minutes=1)
    for brands in ([], None):
        market.ok("PATCH", "", {"alerts": {"brands": brands}})
        sent += embedded.wait(minutes=1) + embedded.wait(minutes=1)
    assert types(sent) == ["shifted"]


def test_a_recovery_that_late_reviews_undo_is_corrected(embedded):
    market = watched(embedded).load(monthly(FALL))
    sent = embedded.wait(minutes=1)
    embedded.now += timedelta(days=30)
    for day, complaints in (("2026-07-01", 10), ("2026-07-20", 90)):
        market.load(stars(day, complaints))
        sent += embedded.wait(minutes=1)
    assert types(sent) == ["shifted", "recovered", "shifted"]


def test_an_alert_that_was_taken_back_is_told_again_if_it_returns(embedded):
    market, sent = watched(embedded).load(monthly(FALL)), []
    for complaints in (40, 10, 40):
        market.load(stars("2026-06", complaints))
        sent += embedded.wait(minutes=1)
    assert types(sent) == ["shifted", "withdrawn", "shifted"]


@pytest.mark.parametrize(
    ("length", "first_day", "sent"),
    [
        ("month", "2026-06-01", True),
        ("month", "2026-05-01", False),
        ("week", "2026-06-29", True),
        ("week", "2026-06-22", False),
    ],
)
def test_only_a_recent_alert_is_sent_and_an_unsent_one_has_no_ending(embedded, length, first_day, sent):
    market = watched(embedded, slice=length).load(monthly([10] * 4, last="2026-04") + stars(first_day, 40))
    assert [row["status"] for row in market.items("/alerts")] == ["open"]
    assert types(embedded.wait(minutes=1)) == ["shifted"] * sent
    market.load(stars(first_day, 10))
    assert types(embedded.wait(minutes=1)) == ["withdrawn"] * sent


def test_reviews_that_arrive_sorted_by_stars_send_nothing(product):
    market = watched(product).load(monthly([10] * 4, last="2026-04"))
    later = sorted(monthly([10] * 3, last="2026-07"), key=lambda row: row["rating"])
    for start in range(0, len(later), 30):
        market.load(later[start : start + 30])
        assert product.wait(seconds=15) == []
    assert product.wait(hours=2) == market.items("/alerts") == []
    assert market.items("/alerts", status="withdrawn")


def test_a_steady_stream_of_late_reviews_holds_an_alert_for_an_hour_at_most(embedded):
    market = watched(embedded).load(monthly(FALL))
    for minutes, sent in ((59, []), (1, ["shifted"])):
        embedded.now += timedelta(minutes=minutes)
        market.post([review()])
        assert types(embedded.wait(seconds=1)) == sent


def test_a_stream_into_the_open_slice_holds_nothing(embedded):
    market = watched(embedded).load(monthly([10] * 6))
    embedded.wait(minutes=1)
    market.load(stars("2026-07", 40))
    market.post([review(posted_at="2026-07-15")])
    assert types(embedded.wait(seconds=5)) == ["shifted"]


@pytest.mark.parametrize("breaks_off", [False, True])
def test_sending_waits_while_an_import_runs(product, tmp_path, breaks_off):
    watched(product)
    write_csv(path := tmp_path / "reviews.csv", monthly(FALL))
    with product.db.read() as session:
        market = get_market(session, "m")
    files = [File(path.name, lambda: path.open("rb"))]

    def stall(state, _):
        if state == "storing":
            assert product.wait(seconds=1) + product.wait(minutes=30) == []
            if breaks_off:
                raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        import_files(product.db, market, files, ImportOptions(), lambda: product.now, stall)
    if breaks_off:
        Market(product, "m").imported([review(brand="Another")])  # its end lifts no hold but its own
    assert product.wait(seconds=19) == []
    assert [types(product.wait(minutes=minutes)) for minutes in (1, 30)] == [
        ["shifted"] * (not breaks_off),
        ["shifted"] * breaks_off,
    ]


def test_a_message_waits_a_minute_at_most_for_the_model(product):
    product.now = product.now.replace(month=5)
    watched(product).post(simulated(last="2026-04", per_month=70))
    for seconds, sent in ((0, 0), (59, 0), (1, 1)):
        product.now += timedelta(seconds=seconds)
        product.run("score", "announce")
        product.deliver()
        assert len(product.internet.requests) == sent


@pytest.mark.slow
def test_an_alert_from_text_is_not_taken_back_while_its_model_is_rebuilt(embedded):
    embedded.now = embedded.now.replace(month=5)
    early, later = simulated(last="2026-02", per_month=70), simulated("2026-03", "2026-04", per_month=70)
    market = watched(embedded, mode="unsupervised", warm_up=len(early)).load(early + without_ratings(later))
    assert types(embedded.wait(minutes=1)) == ["shifted"]
    market.ok("PATCH", "", {"timezone": "Europe/Paris"})
    for _ in range(2):
        embedded.now += timedelta(minutes=10)
        embedded.run("score", "announce")
    assert len(market.items("/alerts")) == 1
    assert embedded.wait(minutes=1) + embedded.wait(hours=2) == []
    assert len(market.items("/alerts")) == 1


def test_scores_and_alerts_commit_together_or_not_at_all(product, monkeypatch):
    market = watched(product).load(monthly([10] * 6))
    market.post(stars("2026-07", 40))
    with monkeypatch.context() as patch:
        patch.setattr(updating, "store_alerts", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            product.work()
    assert market.items("/alerts") == market.items("/scores", **{"from": "2026-07"}) == []

    restarted = Product(product.db)
    assert types(restarted.wait(minutes=1) + restarted.wait(minutes=1)) == ["shifted"]


@pytest.mark.parametrize("length", ["year", "quarter", "day"])
def test_a_round_trip_of_the_slice_length_sends_nothing_and_the_ending_still_comes(embedded, length):
    market = watched(embedded).load(monthly(FALL))
    sent, alerts = embedded.wait(minutes=1), market.items("/alerts")
    for each in (length, "month"):
        market.ok("PATCH", "", {"slice": each})
        sent += embedded.wait(minutes=1) + embedded.wait(hours=2)
    assert (types(sent), market.items("/alerts")) == (["shifted"], alerts)
    embedded.now += timedelta(days=30)
    market.load(stars("2026-07", 10))
    assert types(embedded.wait(minutes=1)) == ["recovered"]


def test_an_alert_that_lasting_new_slices_take_away_gets_its_ending(embedded):
    market = watched(embedded).load(monthly(FALL))
    sent = embedded.wait(minutes=1)
    market.ok("PATCH", "", {"slice": "year"})
    sent += embedded.wait(minutes=1) + embedded.wait(days=1)
    assert types(sent) == ["shifted", "withdrawn"]


def test_a_change_of_zone_does_not_hold_back_a_new_alert(embedded):
    market = watched(embedded)
    market.post(monthly(FALL))
    market.ok("PATCH", "", {"timezone": "Europe/Berlin"})
    assert types(embedded.wait(minutes=1)) == ["shifted"]
