"""Passages, users' own topics, and what to fix first."""

import random

import pytest
from sqlalchemy import select, true

from service.admin.topic_editing import label_again as label_all_again
from service.readings.fits import ReviewPassages
from service.records.markets import get_market
from service.records.reviews import Review
from service.results import priorities
from tests.harness import review, simulated, stars, without_ratings, words
from worker.learning import topics as learning

MIXED = "The lid seals tightly but the app crashes and never connects."


@pytest.fixture
def market(embedded):
    return embedded.market(warm_up=500).load(simulated())


def listed(market, **query):
    return {row["id"] for row in market.items("/reviews", **query)}


def edited(market, *request):
    answer = market.ok(*request)
    assert market.get()["state"] == "working"
    market.product.work()
    return answer


def test_each_topic_of_a_mixed_review_gets_its_own_verdict(product):
    mixed = [review(id=n, brand="Mixed", rating=3, text=f"{MIXED} {n}") for n in range(20)]
    market = product.market(warm_up=500).load(simulated() + mixed)
    lid, app = (market.topic_with(word)["id"] for word in ("lid", "app"))
    praise, complaint, *_ = market.items("/reviews", brand="Mixed")[0]["passages"]
    assert (praise["text"], praise["topics"], complaint["topics"]) == ("The lid seals tightly", [lid], [app])
    cells = {cell["topic"]: cell for cell in market.items("/heat-map", rivals="Cinderpot") if cell["brand"] == "Mixed"}
    assert cells[app]["high"] < 0 < cells[lid]["low"]
    assert (cells[lid]["lead"] > 0, cells[lid]["lead_is_clear"]) == (True, True)


def test_a_new_rating_is_read_into_the_passages(market):
    def polarity(rating):
        market.load([review(id=1, rating=rating, text="The lid screws on.")])
        return market.items("/reviews", brand="Acme")[0]["passages"][0]["polarity"]

    assert polarity(1) < polarity(5)


def test_praise_in_one_star_reviews_is_neither_a_cause_nor_a_quote(embedded):
    angry = [review(id=n, brand="Aurelio", posted_at="2026-06-20", rating=1, text=f"{MIXED} {n}") for n in range(40)]
    market = embedded.market(warm_up=500).load(simulated())
    market.load([row | {"source": "simulated"} for row in angry])
    found = market.get("/drivers", brand="Aurelio", slice="2026-06")
    drivers = {each["topic"]: each for each in found["items"]}
    first, lid = found["items"][0], drivers[market.topic_with("lid")["id"]]
    complaint = market.items("/reviews", brand="Aurelio", q='"never connects"', max_rating=1)[0]["passages"][1]
    assert (first["topic"] in complaint["topics"], first["is_clear"]) == (True, True)
    assert all("app" in quote["text"] and "lid" not in quote["text"] for quote in first["quotes"]), first["quotes"]
    assert lid["contribution"] > first["contribution"] / 10
    assert sum(each["contribution"] for each in found["items"]) == pytest.approx(found["change"], abs=1e-4)


def test_bare_verdicts_belong_to_no_topic_and_names_are_unique(market):
    market.load([review(id=n, text=text) for n, text in enumerate(["Nice!", "I love it", "Awful, terrible product"])])
    assert [row["topics"] for row in market.items("/reviews", brand="Acme")] == [[]] * 3
    taken = market.topic_with("app")["name"]
    market.ok("PATCH", f"/topics/{market.topic_with('lid')['id']}", {"name": taken.upper()})
    names = [topic["name"].casefold() for topic in market.items("/topics")]
    assert len(set(names)) == len(names)
    assert market.call("POST", "/topics", {"name": taken, "phrases": ["x"]}).status_code == 409


@pytest.mark.slow
def test_noise_reaches_no_topic_quote_or_polarity(embedded):
    def spoiled(at, row):
        text = row["text"].replace(". ", ".<br />") + f" https://bit.ly/{at:x} @AcmeHelp"
        return row | {"text": "[Collected as part of a promotion.] " * (row["rating"] > 3) + text}

    clean = embedded.market("clean").load(simulated())
    noisy = embedded.market("noisy").load([spoiled(*each) for each in enumerate(simulated())])
    assert noisy.polarities() == pytest.approx(clean.polarities(), abs=0.02)
    shown = [str(noisy.items("/topics", polarity=polarity)).lower() for polarity in (-1, 1)]
    assert not [mark for mark in ("<br", "bit.ly", "acmehelp", "promotion") if mark in " ".join(shown)]
    assert "bit.ly" in noisy.items("/reviews")[0]["text"]


def test_topics_form_without_any_rating(embedded):
    market = embedded.market().load(without_ratings(simulated()))
    lid = market.topic_with("lid")
    assert (lid["reviews"] > 20, bool(lid["quote"]), market.get()["state"]) == (True, True, "waiting_for_data")
    leaking = market.items("/reviews", q="leaks", topic=lid["id"], verdict="complaint")
    assert leaking  # English has verdicts before the market has a reader


@pytest.mark.slow
def test_a_defined_topic_has_its_passages_in_all_history_and_from_then_on(product):
    market = product.market(warm_up=500).load(simulated())
    before, app, polarities = market.items("/topics/settings"), market.topic_with("app"), market.polarities()
    preview = market.ok("POST", "/topics/preview", {"phrases": ["leak", "drip"]})
    assert market.items("/topics/settings") == before

    topic = edited(market, "POST", "/topics", {"name": "Leaks", "phrases": ["leak", "drip"]})
    own = listed(market, topic=topic["id"])
    assert own >= listed(market, q="leak OR drip") != set()
    assert (len(own), len(preview["passages"])) == (preview["reviews"], 20)
    shown = {each["id"]: each for each in market.items("/topics", polarity=-1)}
    assert (shown[topic["id"]]["origin"], "leak" in " ".join(words(shown[topic["id"]]))) == ("defined", True)
    assert sum(each["share"] for each in shown.values()) == pytest.approx(1, abs=0.002)
    assert (words(market.topic_with("app")), market.polarities()) == (words(app), polarities)
    complaints = {
        each["name"]: each["complaints"] for each in market.items("/priorities", brand="Cinderpot", since="2026-04")
    }
    assert "Leaks" in sorted(complaints, key=complaints.get)[-2:]

    market.load([review(id="new", text="The lid was leaking.")])
    assert market.items("/reviews", brand="Acme")[0]["topics"] == [market.topic_with("lid")["id"], topic["id"]]
    edited(market, "DELETE", f"/topics/{topic['id']}")
    assert market.items("/topics/settings") == before
    assert market.items("/reviews", brand="Acme")[0]["topics"] == [market.topic_with("lid")["id"]]


@pytest.mark.parametrize("phrases", [[], ["-claim"], ["a, b"], ["?!"], ["one two three four five six seven"]])
def test_phrases_that_could_match_nothing_are_refused(embedded, phrases):
    assert "phrases" in embedded.market().call("POST", "/topics", {"name": "N", "phrases": phrases}).json()["detail"]


def test_a_topic_may_be_defined_before_there_are_reviews(embedded):
    market = embedded.market()
    topic = market.ok("POST", "/topics", {"name": "Mould", "phrases": ["mould"]})
    assert listed(market.load(simulated()), topic=topic["id"]) >= listed(market, q="mould") != set()


@pytest.mark.slow
def test_merging_hiding_and_defining_outlive_a_rebuild_and_can_be_undone(market):
    lid, app, motor = (market.topic_with(word)["id"] for word in ("lid", "app", "motor"))
    apart = [listed(market, topic=topic) for topic in (lid, app, motor)]
    edited(market, "POST", f"/topics/{app}/merge", {"into": lid})
    edited(market, "DELETE", f"/topics/{motor}")
    own = edited(market, "POST", "/topics", {"name": "Parcels", "phrases": ["parcel"]})["id"]
    market.ok("PATCH", "", {"topics": 5})
    market.product.work()
    served = {topic["id"] for topic in market.items("/topics")}
    assert (served & {lid, app, motor, own}, listed(market, topic=lid)) == ({lid, own}, apart[0] | apart[1])
    for topic in (app, motor):
        edited(market, "PATCH", f"/topics/{topic}", {"shown": True})
    assert [listed(market, topic=topic) for topic in (lid, app, motor)] == apart


def test_a_correction_changes_one_passage_and_can_be_undone(market):
    texts = "The tray is lovely.", "That tray broke.", "Mould everywhere."
    market.load([review(id=n, text=text) for n, text in enumerate(texts)])
    topic = edited(market, "POST", "/topics", {"name": "Hygiene", "phrases": ["mould"]})["id"]
    others = listed(market, topic=topic) - {"2"}
    for review_id, belongs, expected in ((0, True, "02"), (2, False, "0"), (0, None, ""), (2, None, "2")):
        edited(market, "POST", f"/topics/{topic}/corrections", {"review": review_id, "passage": 0, "belongs": belongs})
        assert listed(market, topic=topic) == others | set(expected)


def test_dropping_a_cue_is_offered_with_its_count_and_can_be_undone(market):
    lid = market.topic_with("lid")["id"]
    [cues] = (each["cues"] for each in market.items("/topics/settings") if each["id"] == lid)
    before = listed(market.load([review(id=1, text=f"What a {cues[1]}.")]), topic=lid)
    offer = edited(market, "POST", f"/topics/{lid}/corrections", {"review": 1, "passage": 0, "belongs": False})["wider"]
    assert (offer["taught"], listed(market, topic=lid)) == ({cues[1]: False}, before - {"1"})
    edited(market, "PATCH", f"/topics/{lid}", {"taught": offer["taught"]})
    assert len(listed(market, topic=lid)) == offer["reviews_after"] < offer["reviews_now"] == len(before)
    edited(market, "PATCH", f"/topics/{lid}", {"taught": {cues[1]: None}})
    assert listed(market, topic=lid) == before - {"1"}


def test_a_link_to_a_merged_topic_leads_to_its_successor(market):
    lid, app = (market.topic_with(word)["id"] for word in ("lid", "app"))
    edited(market, "POST", f"/topics/{app}/merge", {"into": lid})
    assert (market.get(f"/topics/{app}")["id"], listed(market, topic=app)) == (lid, listed(market, topic=lid))


def test_a_phrase_with_a_minus_leaves_its_passages_out(market):
    market.load([review(id=1, text="The premium went up."), review(id=2, text="My premium rose after two claims.")])
    preview = market.ok("POST", "/topics/preview", {"phrases": ["premium", "-claim"]})
    topic = edited(market, "POST", "/topics", {"name": "Premiums", "phrases": ["premium", "-claim"]})["id"]
    assert {each["id"] for each in preview["passages"]} == listed(market, topic=topic) == {"1"}


def test_a_passage_of_the_preview_can_be_rejected(market):
    drawn = market.ok("POST", "/topics/preview", {"phrases": ["mould"]})["passages"][0]
    which = {"review": drawn["id"], "brand": drawn["brand"], "passage": drawn["passage"]}
    topic = edited(market, "POST", "/topics", {"name": "Hygiene", "phrases": ["mould"], "rejected": [which]})["id"]
    passages = {row["id"]: row["passages"] for row in market.items("/reviews", q="mould")}
    rejected = passages[drawn["id"]][drawn["passage"]]
    assert (rejected["text"], topic in rejected["topics"]) == (drawn["text"], False)
    assert listed(market, topic=topic) >= passages.keys() - {drawn["id"]}


def test_a_correction_outlives_an_edit_of_its_review(product):
    market = product.market(warm_up=300).load([*simulated("2026-04"), review(id=1, text="Mould everywhere.")])
    topic = edited(market, "POST", "/topics", {"name": "Hygiene", "phrases": ["mould"]})["id"]
    edited(market, "POST", f"/topics/{topic}/corrections", {"review": 1, "passage": 0, "belongs": False})
    market.load([review(id=1, rating=2, text="A late note. Mould everywhere.")])
    assert listed(market, brand="Acme", topic=topic) == set()


@pytest.mark.slow
def test_an_edit_reads_only_the_reviews_it_can_reach_and_ends_as_if_it_had_read_all(product, monkeypatch):
    odd = "A caf&eacute; taste.", "Re<b>fund</b>ed.", "Money <i>back</i>!", "My refund2 came.", "Odd toppings."
    market = product.market(warm_up=300).load(simulated("2026-04") + [review(id=n, text=t) for n, t in enumerate(odd)])
    phrases = [["café", "refund"], ["money back", "topping", "leak"], ["does not seal", "water tank"], ["motor", "lid"]]
    chance, read, label_again = random.Random(0), [], learning.TopicRound._label_again
    monkeypatch.setattr(
        learning.TopicRound, "_label_again", lambda *given: (read.extend(given[1].ids.tolist()), label_again(*given))
    )

    def external_id(review_id):
        with product.db.read() as session:
            return session.get_one(Review, review_id).external_id

    def labels():
        product.run("fit")
        with product.db.read() as session:
            return dict(session.execute(select(ReviewPassages.review_id, ReviewPassages.topics)).all())

    def assert_nothing_is_left():
        narrowed = labels()
        with product.db.write() as session:
            label_all_again(session, get_market(session, "m"), [], product.now)
        with monkeypatch.context() as patch:
            patch.setattr(learning, "reached_by", lambda *_: true())
            assert labels() == narrowed

    market.ok("POST", "/topics", {"name": "Mould", "phrases": ["mould"]})
    assert len(labels()) / 10 > len(read) > 0
    for number, some in enumerate(phrases):
        market.ok("POST", "/topics", {"name": f"Own {number}", "phrases": some})
    assert_nothing_is_left()
    for _ in range(15):
        for _ in range(chance.choice((1, 1, 3))):
            topics = market.items("/topics/settings")
            topic, other = chance.sample(topics, 2)
            topic = chance.choice([topic, *(each for each in topics if not each["shown"])])
            correction = {"review": external_id(chance.choice(read)), "passage": 0, "belongs": chance.random() < 0.5}
            method, tail, body = chance.choice(
                [
                    *[("POST", "/merge", {"into": other["id"]})] * 3,
                    ("POST", "/corrections", correction),
                    ("PATCH", "", {"phrases": chance.choice(phrases)}),
                    ("PATCH", "", {"shown": True}),
                    ("DELETE", "", None),
                ]
            )
            assert market.call(method, f"/topics/{topic['id']}{tail}", body).status_code < 500
        assert_nothing_is_left()


def test_priorities_put_the_planted_fault_first_and_each_count_leads_to_its_reviews(product):
    market, period = product.market(warm_up=500).load(simulated()), {"since": "2026-04", "slice": "2026-06"}
    found = market.get("/priorities", brand="Cinderpot", rivals=["Aurelio", "Emberly"], **period)
    first, quotes = (
        found["items"][0],
        [each["text"] for item in found["items"] for each in item["quotes"]],
    )
    assert (first["topic"], len(first["quotes"]), len(set(quotes))) == (market.topic_with("lid")["id"], 3, len(quotes))
    assert 0 < first["cost_low"] < first["cost"] < first["cost_high"]
    assert first["complaint_rate"] > first["trend"] > 2 * first["rivals_rate"]
    for item in found["items"]:
        complaints = listed(market, brand="Cinderpot", topic=item["topic"], verdict="complaint", **period)
        assert len(complaints) == item["complaints"] == round(item["complaint_rate"] * found["reviews"])


def test_a_sampled_cost_is_still_spread_over_the_ratings_without_text(product, monkeypatch):
    market = product.market(warm_up=300).load(simulated("2026-04") + stars("2026-05", 50, of=200, brand="Cinderpot"))
    whole = market.get("/priorities", brand="Cinderpot")
    monkeypatch.setattr(priorities, "_SAMPLED_REVIEWS", whole["reviews"] // 2)
    first, sampled = whole["items"][0], market.get("/priorities", brand="Cinderpot")["items"][0]
    assert (sampled["topic"], sampled["complaints"]) == (first["topic"], first["complaints"])
    assert first["cost"] != sampled["cost"] == pytest.approx(first["cost"], rel=0.4)


def test_two_reviews_show_no_clear_cause_in_the_topics_that_they_leave_out(market):
    pair = [review(id=n, brand="Aurelio", posted_at="2026-07-02", text=f"The lid seals. {n}") for n in range(2)]
    found = market.load([row | {"source": "simulated"} for row in pair]).get("/drivers", brand="Aurelio")
    assert (found["reviews"], [each["name"] for each in found["items"] if each["is_clear"]]) == (2, [])


def test_a_fall_is_put_down_to_a_topic_whose_words_many_of_its_reviews_hold(market):
    [alert] = market.items("/alerts", brand="Cinderpot", kind="score")
    top, during = alert["drivers"][0], {"brand": "Cinderpot", "since": alert["since"], "slice": alert["slice"]}
    behind = listed(market, **during, topic=top["topic"], verdict="complaint")
    assert top["topic"] == market.topic_with("lid")["id"]
    assert min(len(listed(market, **during, term=word) & behind) for word in top["words"]) >= 0.05 * len(behind) > 0


def test_a_merge_joins_what_each_topic_had_whatever_each_leaves_out(market):
    texts = ["The premium rose after a claim.", "The premium went up.", "My claim was lost.", "A claim on the premium."]
    market.load([review(id=n, text=text) for n, text in enumerate(texts)])
    premiums, lost = (
        edited(market, "POST", "/topics", {"name": phrases[0], "phrases": phrases})["id"]
        for phrases in (["premium", "-claim"], ["claim", "-rose"])
    )
    edited(market, "POST", f"/topics/{lost}/merge", {"into": premiums})
    assert listed(market, topic=premiums) == {"1", "2", "3"}
    settings = edited(market, "PATCH", f"/topics/{premiums}", {"taught": {"Claim": False}})
    assert (listed(market, topic=premiums), "claim" in settings["cues"]) == ({"1"}, False)
