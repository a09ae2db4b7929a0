from statistics import fmean

import pytest

from service.readings import samples
from service.results.drivers.ranking import leading_causes
from service.results.drivers.schemas import DriverOut
from tests.harness import monthly, review, simulated, without_ratings


def test_drivers_sum_to_the_change_in_stars_and_lead_with_the_planted_cause(product):
    reviews = [*simulated(per_month=60), *[review(brand="Cinderpot", source="simulated", posted_at="2026-04-02")] * 9]
    market = product.market(topics=7).load(reviews)
    drivers = market.get("/drivers", brand="cinderpot", slice="2026-04")

    def mean(first, last):
        chosen = [row for row in reviews if row["brand"] == "Cinderpot" and first <= row["posted_at"][:7] <= last]
        return fmean((row["rating"] - 3) / 2 for row in chosen)

    assert (drivers["baseline_from"], drivers["baseline_to"]) == ("2026-01", "2026-03")
    assert drivers["reviews"] == market.scores()["2026-04", "Cinderpot"]["reviews"]
    assert drivers["change"] == pytest.approx(mean("2026-04", "2026-04") - mean("2026-01", "2026-03"), abs=1e-5)
    parts = [item["contribution"] for item in drivers["items"]]
    assert (sum(parts), parts) == (pytest.approx(drivers["change"], abs=1e-5), sorted(parts))
    assert parts == pytest.approx([item["discussed"] + item["liked"] for item in drivers["items"]], abs=1e-5)
    assert [item["kind"] for item in drivers["items"]].count("no_topic") == 1

    top = drivers["items"][0]
    assert top["topic"] == market.topic_with("lid")["id"]
    assert any("leak" in word for word in top["words"])
    by_id = {row.get("id"): row for row in reviews}
    assert len(top["quotes"]) == 3
    assert all(
        quote["text"] in by_id[quote["id"]]["text"] and by_id[quote["id"]]["rating"] < 3 for quote in top["quotes"]
    )


@pytest.mark.slow
def test_an_alerts_periods_give_its_own_drivers_and_its_change(embedded):
    reviews = [row | {"rating": None} if number % 3 == 0 else row for number, row in enumerate(simulated(per_month=70))]
    market = embedded.market(warm_up=500).load(reviews)
    [alert] = market.items("/alerts")
    periods = {name: alert[name] for name in ("brand", "slice", "since", "baseline_from", "baseline_to")}
    topics = [item for item in market.get("/drivers", **periods)["items"] if item["kind"] != "mix"]
    assert topics[: len(alert["drivers"])] == alert["drivers"]
    assert sum(item["contribution"] for item in topics) == pytest.approx(alert["change"], abs=1e-4)


@pytest.mark.slow
def test_ratings_after_an_unsupervised_warm_up_explain_nothing(embedded):
    early, later = simulated(last="2026-03"), simulated(first="2026-04")
    hidden, flipped = (
        embedded.market(name, mode="unsupervised", warm_up=len(early))
        .load(early + rows)
        .get("/drivers", brand="Cinderpot")
        for name, rows in (
            ("hidden", without_ratings(later)),
            ("flipped", [row | {"rating": 6 - row["rating"]} for row in later]),
        )
    )
    assert hidden == flipped
    assert hidden["change"] < -0.1


@pytest.mark.parametrize("earlier", [simulated(), simulated(first="2026-06")[:60]], ids=["with a model", "without"])
def test_a_word_never_seen_shows_in_its_slice_with_its_reviews(product, earlier):
    texts = ["It was smouldering by noon.", "The base smoulders!", "Smouldering, again. Aurelio is no good."]
    new = [
        review(id=n, brand="Aurelio", posted_at="2026-07-02", source="simulated", rating=1, text=texts[n % 3])
        for n in range(25)
    ]
    market = product.market().load(earlier + simulated(first="2026-07", last="2026-07") + new)
    terms = market.items("/terms", brand="Aurelio", slice="2026-07")
    assert terms[0].items() >= {"word": "smouldering", "reviews": 25, "share_before": 0}.items()
    assert "aurelio" not in [term["word"] for term in terms]
    for term in terms:
        assert len(market.items("/reviews", brand="Aurelio", slice="2026-07", term=term["word"])) == term["reviews"]
    assert "smouldering" in market.get("/drivers", brand="Aurelio")["items"][0]["words"]
    assert market.items("/terms", brand="Aurelio", slice="2026-06") == []


def test_a_known_phrase_stands_for_its_words_and_negation_survives(embedded):
    def texts(day, **counts):
        return [
            review(posted_at=day, text=text.replace("_", " ")) for text, count in counts.items() for _ in range(count)
        ]

    market = embedded.market().load(
        texts("2026-05-10", Fine_coffee=80, Customer_service=2, It_seals=10)
        + texts("2026-06-10", Fine_coffee=40, Customer_service=30, It_does_not_seal=20)
    )
    assert [term["word"] for term in market.items("/terms", brand="Acme")] == ["customer service", "not seal"]


def test_very_long_texts_are_sampled_and_a_term_still_lists_all_its_reviews(embedded, monkeypatch):
    monkeypatch.setattr(samples, "_CHARACTERS_PER_REVIEW", 1)
    market = embedded.market().load(simulated(per_month=150, first="2026-03", last="2026-04"))
    term = market.items("/terms", brand="Cinderpot")[0]
    listed, searched = (
        market.items("/reviews", brand="Cinderpot", slice="2026-04", **{by: term["word"]}) for by in ("term", "q")
    )
    assert term["reviews"] == len(listed) == len(searched)


def test_a_first_slice_or_a_gap_has_nothing_to_compare(product):
    market = product.market().load(monthly([10, 10], last="2026-04"))
    for month in ("2026-03", "2026-05"):
        assert market.get("/drivers", brand="Acme", slice=month).items() >= {"change": 0, "items": []}.items()
        assert market.items("/terms", brand="Acme", slice=month) == []


@pytest.mark.parametrize(
    ("tail", "query", "naming"),
    [
        ("/drivers", {}, "brand"),
        ("/drivers", {"brand": "Acme", "since": "2026-07"}, "after"),
        ("/terms", {"brand": "Acme", "baseline_to": "2026-06"}, "baseline"),
        ("/reviews", {"since": "2026-05", "slice": "2026-04"}, "2026-05 is after 2026-04"),
    ],
)
def test_a_comparison_that_makes_no_sense_is_refused(embedded, tail, query, naming):
    reply = embedded.market().load(monthly([10, 10])).call("GET", tail, **query)
    assert (reply.status_code, naming in reply.json()["detail"]) == (422, True)


def test_general_verdicts_do_not_lead_a_clear_topic():
    def named(most, **sizes):
        drivers = [
            DriverOut(kind="no_topic" if name == "general" else "topic", name=name, contribution=size, quotes=[])
            for name, size in sizes.items()
        ]
        return [driver.name for driver in leading_causes(drivers, -1, most)]

    assert named(3, general=-0.9, lid=-0.2, price=0.3) == ["lid", "general", "price"]
    assert named(1, general=-0.9, lid=-0.2, price=0.3) == ["lid"]
    assert named(3, general=-0.9, price=0.3) == ["general", "price"]


def test_a_rise_quotes_neither_a_complaint_nor_praise_from_a_bad_review(embedded):
    earlier = simulated(per_month=60)
    good, bad = (
        [row["text"] for row in earlier if (row["brand"], row["rating"]) == ("Cinderpot", stars)] for stars in (5, 1)
    )

    def written(day, rating, texts):
        return [review(posted_at=day, rating=rating, text=f"{text} No. {at}") for at, text in enumerate(texts)]

    ours = written("2026-05-10", 1, bad * 3) + written("2026-06-10", 1, good[:25])
    ours += written("2026-06-11", 5, [f"{text} Awful, terrible, I regret it." for text in good[25:]] * 2)
    market = embedded.market().load(earlier + ours)
    reviews = {row["id"]: row for row in market.items("/reviews", brand="Acme")}
    drivers = market.get("/drivers", brand="Acme")["items"]
    quotes = [quote for driver in drivers if driver["contribution"] > 0 for quote in driver["quotes"]]
    assert {reviews[quote["id"]]["rating"] for quote in quotes} == {5}
    for quote in quotes:
        said = next(each for each in reviews[quote["id"]]["passages"] if each["text"].strip() == quote["text"])
        assert (said["polarity"] or 0) >= 0
