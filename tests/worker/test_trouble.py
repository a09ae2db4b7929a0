"""Surges, topic alerts and new topics, from the reviews to the webhook. The reviews are simulated."""

import json
from datetime import date, timedelta

import pytest

from tests.harness import NOW, review, simulated, without_ratings
from tests.internet import URL

pytestmark = pytest.mark.slow

TODAY = NOW.date()
BREACH = ["A hacker stole my password.", "The hacker got my password, awful.", "Terrible: a hacker has my password."]


def day(ago, complaints, others=0, brand="Acme", source="shop"):
    posted, ratings = (TODAY - timedelta(days=ago)).isoformat(), [1] * complaints + [5] * others
    ids = (f"{source}-{posted}-{at}" for at in range(len(ratings)))
    return [review(id=next(ids), brand=brand, posted_at=posted, rating=each, source=source) for each in ratings]


def disliked(brand="Acme"):
    """Its stars are so low that no outage moves them."""
    return [row for ago in range(1, 61) for row in day(ago, 3, ago % 7 == 0, brand)]


def watched(product, reviews, **settings):
    market = product.market(**settings).load(reviews)
    market.ok("POST", "/webhooks", {"url": URL})
    product.wait(minutes=1)
    return market


def told(product, **time):
    return [event["type"] for event in product.wait(**time or {"minutes": 1})]


def with_subject(reviews, sentences, brand="Aurelio", month="2026-07", every=4):
    chosen = [row for row in reviews if row["brand"] == brand and row["posted_at"].startswith(month)][::every]
    for at, row in enumerate(chosen):
        row["text"] += f" {sentences[at % len(sentences)]}"
    return {row["id"] for row in chosen}


def coffee(product):
    return watched(product, simulated(per_month=110))


def july():
    return simulated("2026-07", "2026-07", per_month=110)


def born(market):
    return [topic for topic in market.items("/topics/settings") if topic["born_on"]]


@pytest.mark.parametrize("period", ["day", "year"])
def test_an_outage_is_told_on_its_day_and_its_end_too_whatever_the_slice(product, period):
    market = watched(product, disliked(), slice=period).load(day(0, 30))
    [event] = product.wait(minutes=1)
    alert = event["data"]
    assert (event["type"], alert["count"], alert["usual"], alert["day"]) == ("complaints.surged", 30, 3, str(TODAY))
    assert market.get("/brief")["headline"].endswith("Complaints surged on 15 Jul 2026.")
    market.load(day(0, 358)).ok("POST", "/rebuild")
    assert told(product) == []
    assert [(each["id"], each["count"]) for each in market.items("/alerts")] == [(alert["id"], 358)]
    assert [each["count"] for each in market.items("/alerts/replay", kind="surge")] == [358]
    assert told(product, days=3) + told(product) == [], "the next file may show that it went on"
    market.load(day(-3, 1, brand="Bolt"))
    assert told(product) + told(product) == ["complaints.recovered"]


def test_a_surge_at_the_end_of_a_file_waits_for_the_next_however_late_it_comes(embedded):
    market = watched(embedded, disliked()).load(day(0, 30))
    assert told(embedded) == ["complaints.surged"]
    assert told(embedded, days=90) + told(embedded, days=90) == []
    assert [each["status"] for each in market.items("/alerts", kind="surge")] == ["open"]
    market.load(day(-180, 1, brand="Bolt"))
    assert [each["status"] for each in market.items("/alerts", kind="surge")] == ["recovered"]


def test_a_surge_of_several_days_names_its_peak(embedded):
    market = embedded.market().load([*disliked(), *day(2, 30), *day(1, 70), *day(0, 20)])
    [alert] = market.items("/alerts", kind="surge")
    assert (alert["first_day"], alert["peak_day"], alert["peak_count"]) == ("2026-07-13", "2026-07-14", 70)
    assert "The peak was 70, on 14 Jul 2026." in str(market.get("/brief"))


def test_a_second_outage_is_told_while_the_first_is_open(embedded):
    market = watched(embedded, [*disliked(), *day(1, 25)])
    assert [each["status"] for each in market.items("/alerts")] == ["open"]
    market.load(day(0, 177))
    assert "complaints.surged" in told(embedded)
    assert [each["count"] for each in market.items("/alerts", status="open")] == [177]


@pytest.mark.parametrize(
    "reviews",
    [day(0, 40, 300), day(0, 80, brand="New brand"), [row for ago in range(9) for row in day(ago, 40, source="desk")]],
)
def test_a_mailing_a_new_brand_or_a_new_sources_history_is_no_surge_of_complaints(embedded, reviews):
    surges = watched(embedded, disliked()).load(reviews).items("/alerts", kind="surge")
    assert [each for each in surges if each["counted"] == "complaints"] == []


def test_an_old_surge_is_listed_but_not_sent_and_goes_with_its_reviews(embedded):
    market = watched(embedded, disliked()).load(day(20, 60))
    assert (told(embedded), len(market.items("/alerts", kind="surge"))) == ([], 1)
    market.load([row | {"rating": 3} for row in day(20, 60)[3:]])
    assert market.items("/alerts", kind="surge") == []


def test_a_flood_of_copies_is_no_surge_of_complaints(embedded):
    text = "Never buy from this shop, they took my money and they sent me nothing at all, stay well away from them"
    watched(embedded, disliked()).load([row | {"text": text} for row in day(0, 60)])
    assert told(embedded) == ["complaints.copy_flood"]


def test_a_crisis_on_a_new_source_is_told_and_named(embedded, prepared):
    market = prepared(embedded, coffee)
    crisis = day(0, 60, brand="Aurelio", source="help-desk")
    market.load(july() + [row | {"text": f"{BREACH[at % 3]} Case {at}."} for at, row in enumerate(crisis)])
    [surge] = [event["data"] for event in embedded.wait(minutes=2) if event["type"] == "complaints.surged"]
    assert (surge["brand"], "hacker" in str(surge["drivers"])) == ("Aurelio", True)
    brief = market.get("/brief", brand="Aurelio")
    assert "Without the new source “help-desk” (60 reviews), there is no clear change" in brief["headline"]
    assert ("No single cause" in str(brief), "Many of those reviews complain of" in str(brief)) == (False, True)
    assert market.get("/drivers", brand="Aurelio")["items"][0]["name"] == "The new source “help-desk”"


def test_a_new_subject_on_a_new_source_is_told_though_it_is_too_small_for_a_surge(embedded, prepared):
    market = prepared(embedded, coffee)
    few = [row for ago in range(12) for row in day(ago, 2, brand="Aurelio", source="help-desk")]
    market.load(july() + [row | {"text": f"{BREACH[at % 3]} Case {at}."} for at, row in enumerate(few)])
    [alert] = market.items("/alerts", brand="Aurelio")
    assert (alert["kind"], alert["count"], "hacker" in str(alert["drivers"])) == ("topic", 24, True)


def test_a_large_markets_old_surge_is_explained_once_its_topics_are_ready(embedded, monkeypatch):
    monkeypatch.setattr("service.results.scores.history._MANY_TEXTS", 1)
    outage = [
        row | {"text": f"The lid leaks, case {at}."} for at, row in enumerate(day(60, 40, 0, "Aurelio", source=None))
    ]
    (market := embedded.market()).post(simulated(per_month=70) + outage)
    embedded.now += timedelta(minutes=1)
    embedded.run("parse", "score")
    assert [alert["drivers"] for alert in market.items("/alerts", kind="surge")] == [[]]
    embedded.work()
    [alert] = market.items("/alerts", kind="surge")
    assert alert["drivers"][0]["topic"] == market.topic_with("lid")["id"]


def test_a_surge_says_when_rivals_have_it(embedded):
    market = watched(embedded, [*disliked(), *disliked("Rival")]).load(day(0, 40))
    assert [each["market_wide"] for each in market.items("/alerts")] == [False]
    assert [each["market_wide"] for each in market.load(day(0, 40, brand="Rival")).items("/alerts")] == [True] * 2


def test_a_webhook_for_scores_and_a_market_without_surges_get_none(embedded):
    market = watched(embedded, disliked())
    market.ok("PATCH", "/webhooks/1", {"events": ["brand_score"]})
    assert (len(market.load(day(0, 40)).items("/alerts")), told(embedded)) == (1, [])
    market.ok("PATCH", "", {"alerts": {"kinds": ["score", "topic"]}})
    assert (told(embedded), market.items("/alerts")) == ([], [])


@pytest.mark.parametrize("rated", [True, False])
def test_a_surge_names_its_topic_in_a_chat_and_raises_no_topic_alert(embedded, prepared, rated):
    market = prepared(embedded, coffee)
    market.ok("PATCH", "/webhooks/1", {"format": "slack"})
    leaks = [row for row in simulated() if row["rating"] == 1 and "lid" in row["text"].lower()][:30]
    outage = [row | {"id": f"x{at}", "brand": "Aurelio", "posted_at": str(TODAY)} for at, row in enumerate(leaks)]
    outage = [row | {"text": f"Day {at}. {row['text']}"} for at, row in enumerate(outage)]
    market.load(july() + (outage if rated else without_ratings(outage)))
    messages = json.dumps(embedded.wait(minutes=2))
    [alert] = [each for each in market.items("/alerts", brand="Aurelio") if each["kind"] != "score"]
    assert (alert["kind"], alert["from_text"]) == ("surge", not rated)
    assert alert["drivers"][0]["topic"] == market.topic_with("lid")["id"]
    cause = alert["problems"][0]["name"] if alert["problems"] else alert["drivers"][0]["name"]
    assert all(part in messages for part in ("Aurelio: a surge of complaints", "on 15 Jul 2026 so far", cause))


def test_a_new_subject_becomes_a_topic_in_the_open_slice_and_keeps_its_id(product, prepared):
    market, reviews = prepared(product, coffee), july()
    before, planted = market.items("/topics", slice="2026-06"), with_subject(reviews, BREACH)
    events = market.load(reviews).product.wait(minutes=2)
    [topic], [alert] = born(market), [event["data"] for event in events if event["type"] == "topic.appeared"]
    assert {"hacker", "password"} <= set(topic["cues"])
    assert {"hacker", "password"} & set(topic["name"].lower().split())
    assert topic["born_on"] == min(row["posted_at"] for row in reviews if row["id"] in planted)
    assert (alert["brand"], alert["topic"], alert["count"]) == ("Aurelio", topic["id"], len(planted))
    assert {row["id"] for row in market.items("/reviews", topic=topic["id"])} == planted
    assert market.items("/topics", slice="2026-06") == before

    market.ok("POST", "/rebuild")
    assert "topic.appeared" not in told(product, minutes=2) + told(product)
    assert [each["id"] for each in born(market)] == [topic["id"]]
    assert market.get(f"/alerts/{alert['id']}")["status"] == "open"


def test_new_praise_is_no_problem_and_raises_no_alert(embedded, prepared):
    market, reviews = prepared(embedded, coffee), july()
    with_subject(reviews, ["I love the voucher!", "Very happy with the excellent voucher."])
    market.load(reviews)
    assert [each for each in market.items("/problems") if "voucher" in each["name"]] == []
    assert market.items("/alerts", kind="topic", brand="Aurelio") == []


def test_a_new_thing_that_most_praise_is_no_problem(embedded, prepared):
    market, reviews = prepared(embedded, coffee), july()
    praise = ["I love the voucher!", "Very happy with the excellent voucher."]
    with_subject(reviews, [*praise, "The voucher is useless."], every=3)
    market.load(reviews)
    assert [each for each in market.items("/problems") if "voucher" in each["name"]] == []


@pytest.mark.parametrize("is_one_story", [True, False])
def test_a_long_complaint_that_is_posted_again_and_again_is_no_new_subject(embedded, prepared, is_one_story):
    told_of = "I ordered the kettle in spring, and my sister paid for the courier, the box and a spare filter."
    texts = [f"{BREACH[0]} {told_of if is_one_story else ''} Case {at}." for at in range(12)]
    again = [review(id=text, brand="Aurelio", posted_at="2026-07-09", rating=1, text=text) for text in texts]
    market = prepared(embedded, coffee).load([*july(), *again])
    assert bool(born(market)) != is_one_story


def test_a_new_problem_counts_no_later_review_for_a_word_that_only_came_with_it(embedded, prepared):
    market, reviews = prepared(embedded, coffee), july()
    planted = with_subject(reviews, [f"{each} My nephew is upset." for each in BREACH])
    market.load(reviews).load([review(id="other", posted_at="2026-07-14", rating=1, text="My nephew hates it.")])
    [problem] = [each for each in market.items("/problems") if "hacker" in each["name"]]
    assert {row["id"] for row in market.items("/reviews", problem=problem["id"])} == planted


def test_a_topic_retires_after_a_silent_year_and_keeps_its_past(embedded, prepared):
    market, reviews = prepared(embedded, coffee), july()
    planted = with_subject(reviews, BREACH)
    market.load(reviews)
    embedded.now += timedelta(days=450)
    later = simulated("2026-01", "2026-01", per_month=110)
    market.load(
        [
            row | {"id": f"x{at}", "posted_at": "2027-08-10", "text": f"{at}. {row['text']}"}
            for at, row in enumerate(later)
        ]
    )
    [topic] = born(market)
    assert date.fromisoformat(topic["retired_on"]) == date(2027, 8, 10)
    assert len(market.items("/reviews", topic=topic["id"])) == len(planted)


def test_complaints_about_a_defined_topic_rise_though_the_stars_do_not(embedded, prepared):
    market, reviews = prepared(embedded, coffee), july()
    topic = market.ok("POST", "/topics", {"name": "Security", "phrases": ["hacker"]})
    embedded.work()
    with_subject(reviews, BREACH)
    [alert] = market.load(reviews).items("/alerts", brand="Aurelio")
    assert (alert["kind"], alert["topic"], alert["market_wide"], born(market)) == ("topic", topic["id"], False, [])


def test_a_subject_that_came_up_within_a_loaded_history_is_its_own_topic(embedded):
    reviews = simulated(last="2026-07", per_month=110)
    planted = with_subject(reviews, BREACH, "Emberly", "2026-06")
    market = embedded.market().load(reviews)
    [alert] = market.items("/alerts", kind="topic", brand="Emberly")
    assert {row["id"] for row in market.items("/reviews", topic=alert["topic"])} == planted
