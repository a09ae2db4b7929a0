"""Problems: what is wrong, counted and ranked, and users' edits of them."""

from datetime import date
from functools import reduce

import pytest

from service.records.markets import Market
from service.results import priorities
from tests.harness import bad_release, review, simulated

PERIOD = {"since": "2026-04", "slice": "2026-06"}


def with_problems(product):
    market = product.market(warm_up=500).load(simulated()).without_problems()
    market.plant("The app crashes", "crash")
    market.plant("The lid leaks", "leak", "drip", "dribble", parent_id=market.topic_with("lid")["id"])
    market.plant("The tank grows mould", "mould")
    market.plant("Sell spare gaskets", "gasket", kind="request")
    return market


@pytest.fixture
def market(embedded, prepared):
    return prepared(embedded, with_problems)


def listed(market, **query):
    return {row["id"] for row in market.items("/reviews", **query)}


def named(market, name, **query):
    [found] = (each for each in market.items("/problems", **query) if each["name"] == name)
    return found


def edited(market, *request):
    answer = market.ok(*request)
    market.product.work()
    return answer


def test_a_problem_labels_its_passages_and_takes_nothing_from_the_topics(market):
    market.load([review(id=1, rating=1, text="Awful, the lid went rusty.")])
    tails = "/topics", "/topics/settings", "/heat-map"
    before = [market.items(tail) for tail in tails], listed(market, topic=0), listed(market, verdict="complaint")
    rust, _ = market.plant("It rusts", "rusty"), market.plant("It is loud", "deafening")
    after = [market.items(tail) for tail in tails], listed(market, topic=0), listed(market, verdict="complaint")
    assert after == before
    [found] = market.items("/reviews", problem=rust)
    assert (found["id"], found["problems"], found["passages"][-1]["problems"]) == ("1", [rust], [rust])
    assert listed(market, problem=0) == {row["id"] for row in market.items("/reviews") if not row["problems"]}
    assert [market.call("GET", tail).status_code for tail in (f"/topics/{rust}", "/problems/1")] == [404, 404]


def test_the_fault_comes_first_and_each_figure_is_that_of_its_reviews(product, prepared):
    market, rivals = prepared(product, with_problems), ["Aurelio", "Emberly"]
    found = market.get("/problems", brand="Cinderpot", rivals=rivals, **PERIOD)
    first = found["items"][0]
    assert (first["name"], first["topic"]) == ("The lid leaks", market.topic_with("lid")["id"])
    assert 0 < first["cost_low"] < first["cost"] < first["cost_high"]
    assert first["rate"] > first["trend"] > 2 * first["rivals_rate"]
    assert first["summary"].startswith(f"{first['reviews']} reviews, ")
    assert ("the rivals\N{RIGHT SINGLE QUOTATION MARK} rate, takes" in first["summary"], len(first["quotes"])) == (
        True,
        3,
    )
    for item in found["items"]:
        own = listed(market, brand="Cinderpot", problem=item["id"], **PERIOD)
        assert len(own) == item["reviews"] == round(item["rate"] * found["reviews"])
        assert own >= {quote["id"] for quote in item["quotes"]}
        days = sorted(row["posted_at"][:10] for row in market.items("/reviews", brand="Cinderpot", problem=item["id"]))
        assert (item["first_seen"], item["last_seen"]) == (days[0], days[-1])
        theirs, of_theirs = (
            sum(len(listed(market, brand=name, **PERIOD, **only)) for name in rivals)
            for only in ({"problem": item["id"]}, {})
        )
        assert item["rivals_rate"] == round(theirs / of_theirs, 4)


def test_without_a_brand_all_are_listed_over_all_history_with_the_requests_last(market):
    found = market.items("/problems", limit=3)
    assert [each["kind"] for each in found] == ["complaint"] * 3 + ["request"]
    assert [each["reviews"] for each in found] == [len(listed(market, problem=each["id"])) for each in found]
    assert market.items("/problems", kind="request") == found[-1:]


def test_where_no_cost_is_clear_the_commonest_comes_first(market):
    texts = ["It grows mould."] * 3 + ["It crashes."] * 2 + ["It leaks."] * 4
    market.load([review(id=n, rating=1, text=f"{text} Day {n}.") for n, text in enumerate(texts)])
    found = market.items("/problems", brand="Acme")
    assert [(each["reviews"], each["has_a_cost"]) for each in found] == [(4, False), (3, False), (2, False)]


def test_a_common_problem_of_unclear_cost_goes_before_a_rare_one_and_its_likest_passage_is_quoted(market):
    said = [("It grows mould", 1)] * 7 + [("It leaks", 1 + 4 * (n % 3 > 0)) for n in range(60)] + [("Fine", 5)] * 20
    said += [("Nothing to add", 1)] * 8 + [("Awful, the lid leaks", 1)]
    market.load([review(id=n, rating=stars, text=f"{text} badly on day {n}.") for n, (text, stars) in enumerate(said)])
    common, rare = market.items("/problems", brand="Acme")
    assert [(each["reviews"], each["has_a_cost"]) for each in (common, rare)] == [(61, False), (7, True)]
    assert common["quotes"][0]["text"].startswith("Awful, the lid leaks")


def test_a_passage_that_denies_a_complaint_is_not_quoted_for_it(market):
    said = ["Awful and the lid never leaks", "Awful how it leaks and is not the best", "Awful with no gasket"]
    market.load([review(id=n, rating=1, text=text) for n, text in enumerate([*said, "Awful gasket"])])
    complaint, request = (named(market, name, brand="Acme") for name in ("The lid leaks", "Sell spare gaskets"))
    assert [each["text"] for each in complaint["quotes"]] == [said[1]]
    assert said[2] in [each["text"] for each in request["quotes"]]


def test_an_empty_market_has_no_problems(product):
    assert product.market().get("/problems")["items"] == []


@pytest.mark.slow
def test_a_problem_shows_its_course_and_where_it_sits(product):
    reviews = [row | {"product": ("Mini", "Max")[at % 2]} for at, row in enumerate(bad_release())]
    market, scope = product.market(warm_up=500).load(reviews), {"brand": "Cinderpot", "slice": "2026-04"}
    leaks = market.plant("Leaks", "leak", "drip", "dribble")
    found = market.get(f"/problems/{leaks}", **scope)
    last, versions = found["slices"][-1], found["attributes"]["version"]
    assert (len(found["slices"]), last["reviews"], last["rivals_rate"]) == (4, found["reviews"], found["rivals_rate"])
    assert (versions[0]["value"], found["sources"][0]["reviews"]) == ("5.2", found["reviews"])
    narrowings = [(each, {"where": f"version:{each['value']}"}) for each in versions]
    for each, only in narrowings + [(each, {"product": each["value"]}) for each in found["products"]]:
        counts = (len(listed(market, **scope, **only, **more)) for more in ({"problem": leaks}, {}))
        assert (each["reviews"], each["texts"]) == tuple(counts)
    narrowed = market.get(f"/problems/{leaks}", where="version:5.2", **scope)
    assert narrowed["reviews"] == narrowed["slices"][-1]["reviews"] == versions[0]["reviews"]


def test_problems_can_be_renamed_merged_hidden_and_brought_back(market):
    leaks, crashes, mould = (
        named(market, each)["id"] for each in ("The lid leaks", "The app crashes", "The tank grows mould")
    )
    apart = [listed(market, problem=each) for each in (leaks, crashes, mould)]
    edited(market, "PATCH", f"/problems/{leaks}", {"name": "It spills", "topic": None})
    edited(market, "POST", f"/problems/{crashes}/merge", {"into": leaks})
    edited(market, "DELETE", f"/problems/{mould}")
    [merged] = market.items("/problems", kind="complaint")
    assert (merged["name"], merged["topic"], merged["reviews"]) == ("It spills", None, len(apart[0] | apart[1]))
    assert (market.get(f"/problems/{crashes}")["id"], listed(market, problem=crashes)) == (leaks, apart[0] | apart[1])
    assert market.call("POST", f"/problems/{leaks}/merge", {"into": market.topic_with("lid")["id"]}).status_code == 404
    for each in (crashes, mould):
        edited(market, "PATCH", f"/problems/{each}", {"shown": True})
    assert [listed(market, problem=each) for each in (leaks, crashes, mould)] == apart


def test_a_correction_changes_one_passage_and_the_wider_change_has_the_count_that_was_offered(market):
    leaks = named(market.load([review(id=1, rating=1, text="Awful, it dribbles.")]), "The lid leaks")["id"]
    before, correction = listed(market, problem=leaks), {"review": 1, "belongs": False}
    correction["passage"] = len(market.items("/reviews", brand="Acme")[0]["passages"]) - 1
    offer = edited(market, "POST", f"/problems/{leaks}/corrections", correction)["wider"]
    assert (listed(market, problem=leaks), offer["reviews_now"]) == (before - {"1"}, len(before))
    edited(market, "PATCH", f"/problems/{leaks}", {"taught": offer["taught"]})
    assert len(listed(market, problem=leaks)) == offer["reviews_after"] < len(before) - 1
    edited(market, "PATCH", f"/problems/{leaks}", {"taught": dict.fromkeys(offer["taught"])})
    edited(market, "POST", f"/problems/{leaks}/corrections", correction | {"belongs": None})
    assert listed(market, problem=leaks) == before


def test_a_broad_problem_says_so_and_gives_way_to_a_narrow_one(market):
    market.plant("The lid is stiff", "lid", is_broad=True)
    narrow, broad = market.items("/problems", brand="Cinderpot", **PERIOD)[:2]
    assert (narrow["name"], broad["subject"], broad["reviews"] > narrow["reviews"]) == ("The lid leaks", "lid", True)
    assert broad["summary"].startswith(f"{broad['reviews']} reviews on “lid” in general")

    edited(market, "PATCH", f"/problems/{broad['id']}", {"taught": {"lid": False}})
    assert named(market, "The lid is stiff")["subject"] is None


def test_a_problem_cannot_take_the_name_of_another(market):
    tail = f"/problems/{named(market, 'The lid leaks')['id']}"
    assert market.call("PATCH", tail, {"name": "the app crashes"}).status_code == 409


def test_a_cue_that_came_with_a_merge_can_be_dropped_and_an_unknown_one_cannot(market):
    leaks, crashes = (named(market, name)["id"] for name in ("The lid leaks", "The app crashes"))
    before = listed(market, problem=leaks)
    edited(market, "POST", f"/problems/{crashes}/merge", {"into": leaks})
    edited(market, "PATCH", f"/problems/{leaks}", {"taught": {"crash": False}})
    assert listed(market, problem=leaks) == before
    assert market.call("PATCH", f"/problems/{leaks}", {"taught": {"banana": False}}).status_code == 422


def test_a_text_in_a_stray_language_lowers_no_rate(market):
    def texts():
        return [market.get("/problems", brand="Cinderpot", **PERIOD, **more)["reviews"] for more in ({}, shop)]

    shop, own = {"where": "source:shop"}, {"brand": "Cinderpot", "posted_at": "2026-05-05", "source": "shop"}
    counts = texts()
    market.load([review(id=1, text="Der Deckel ist nicht dicht, und das nervt mich sehr", **own)])
    market.load([review(id=2, text="The lid is not tight, and that annoys me a lot", **own)])
    assert texts() == [count + 1 for count in counts]


def test_a_cue_is_taught_in_any_inflection(market):
    market.load([review(id=1, rating=1, text="Awful, the seal weeps.")])
    tail = f"/problems/{(leaks := named(market, 'The lid leaks')['id'])}"
    assert edited(market, "PATCH", tail, {"taught": {"seals weeping": True}})["taught"] == {"seal + weep": True}
    assert "1" in listed(market, problem=leaks)
    assert market.call("PATCH", tail, {"taught": {"lid seal weeps": True}}).status_code == 422


def test_a_problem_is_made_from_a_sentence_or_a_passage_and_holds_what_its_preview_counted(market):
    market.load([review(id=1, rating=1, text="The grinder is deafening.")])
    for source, name in (
        ({"sentence": "The coffee is lukewarm"}, "The coffee is lukewarm"),
        ({"like": {"review": 1, "passage": 0}}, "The grinder is deafening"),
    ):
        preview = market.ok("POST", "/problems/preview", source)
        made = edited(market, "POST", "/problems", source)
        assert (made["name"], made["origin"]) == (name, "defined")
        assert len(listed(market, problem=made["id"])) == named(market, name)["reviews"] == preview["reviews"] > 3
    assert "1" in listed(market, problem=made["id"])
    edited(market, "DELETE", f"/problems/{made['id']}")
    assert made["id"] not in [each["id"] for each in market.items("/problems/settings")]


@pytest.mark.parametrize("body", [{}, {"sentence": "It is."}, {"sentence": "x", "like": {"review": 1, "passage": 0}}])
def test_a_problem_needs_one_thing_to_look_for(market, body):
    assert market.call("POST", "/problems", body).json()["detail"].startswith("sentence:")


def test_a_change_is_split_by_problems_on_request_and_still_adds_up(market):
    found = market.get("/drivers", brand="Cinderpot", by="problem", **PERIOD)
    first = found["items"][0]
    assert (first["kind"], first["name"], first["is_clear"]) == ("problem", "The lid leaks", True)
    assert sum(each["contribution"] for each in found["items"]) == pytest.approx(found["change"], abs=1e-4)


def test_a_fall_lists_its_problems_at_once_and_they_raise_no_alert_beside_it(embedded):
    market = embedded.market(warm_up=500).load(simulated(last="2026-03", per_month=50)).without_problems()
    market.plant("The lid leaks", "leak", "drip", "dribble", "seal")
    market.load(simulated("2026-04", "2026-04", per_month=50))
    [alert] = market.items("/alerts", brand="Cinderpot")
    first, during = alert["problems"][0], {name: alert[name] for name in ("brand", "since", "slice")}
    assert (alert["kind"], first["name"]) == ("score", "The lid leaks")
    assert first["quote"]["id"] in (own := listed(market, problem=first["id"], **during))
    assert first["reviews"] == len(own) > 3 * first["usual"]


def rusting(counts):
    """Return 120 reviews a month from January, whose stars never move. `counts` of them tell of rust."""
    texts = "It came on a Monday", "The lid is rusty and awful"
    return [
        review(
            id=f"{month}-{n}",
            posted_at=f"2026-{month:02}-{1 + n % 28:02}",
            rating=1 + n % 5,
            text=f"{texts[n % 5 == 0 and n < 5 * count]}. Number {month} {n}.",
        )
        for month, count in enumerate(counts, start=1)
        for n in range(120)
    ]


def test_a_rising_problem_and_its_topic_raise_one_alert(market):
    rust = market.plant("The lid rusts", "rusty", parent_id=(lid := market.topic_with("lid")["id"]))
    [alert] = market.load(rusting([1, 2, 1, 2, 1, 22])).items("/alerts", brand="Acme")
    assert (alert["kind"], alert["problem"], alert["topic"], alert["count"]) == ("topic", rust, lid, 22)
    assert [alert["drivers"][0]["name"], alert["problems"][0]["name"]] == ["The lid rusts"] * 2
    edited(market, "DELETE", f"/problems/{rust}")
    [of_the_topic] = market.items("/alerts", brand="Acme")
    assert (of_the_topic["id"], of_the_topic["problem"], of_the_topic["problems"]) == (alert["id"], None, [])


def test_a_fixed_problem_shows_its_rate_before_and_since_and_alerts_if_it_comes_back(market):
    rust = market.plant("The lid rusts", "rusty")
    assert market.load(rusting([20, 20, 20, 0, 0, 14])).items("/alerts", brand="Acme") == []
    edited(market, "PATCH", f"/problems/{rust}", {"fixed_on": "2026-03-31"})
    found, [alert] = market.get(f"/problems/{rust}", brand="Acme"), market.items("/alerts", brand="Acme")
    assert [(found[each]["reviews"], found[each]["texts"]) for each in ("before_fix", "since_fix")] == [
        (60, 360),
        (14, 360),
    ]
    assert (alert["problem"], alert["slice"], alert["fixed_on"]) == (rust, "2026-06", "2026-03-31")
    edited(market, "PATCH", f"/problems/{rust}", {"fixed_on": None})
    assert market.items("/alerts", brand="Acme") == []


def test_what_was_rejected_for_one_problem_stays_with_the_other_after_a_merge(market):
    market.load([review(id=1, rating=1, text="Awful how it leaks mould")])
    leaks, mould = (named(market, name)["id"] for name in ("The lid leaks", "The tank grows mould"))
    rejection = {"review": 1, "passage": 0, "belongs": False}
    edited(market, "POST", f"/problems/{mould}/corrections", rejection)
    edited(market, "POST", f"/problems/{mould}/merge", {"into": leaks})
    assert "1" in listed(market, problem=leaks)
    assert "mould" in edited(market, "POST", f"/problems/{leaks}/corrections", rejection)["wider"]["taught"]
    assert "1" not in listed(market, problem=leaks)


def test_a_chosen_topic_and_a_typed_cue_outlive_a_refit_and_an_erasure(market):
    own = edited(market, "POST", "/topics", {"name": "Parcels", "phrases": ["parcel"]})["id"]
    chosen = {"The lid leaks": own, "The app crashes": None}
    for name, topic in chosen.items():
        edited(market, "PATCH", f"/problems/{named(market, name)['id']}", {"topic": topic, "taught": {"weep": True}})
    market.load([review(id=1, text="Zorblatt is here.")])
    edited(market, "DELETE", "/reviews/1")
    edited(market, "PATCH", "", {"topics": 5})
    assert {name: named(market, name)["topic"] for name in chosen} == chosen
    assert [each["taught"] for each in market.items("/problems/settings") if each["name"] in chosen] == [
        {"weep": True}
    ] * 2


def test_a_problem_may_share_its_name_with_a_topic(market):
    before = market.topic_with("lid")["name"]
    edited(market, "PATCH", f"/problems/{named(market, 'The lid leaks')['id']}", {"name": before})
    assert market.topic_with("lid")["name"] == before


@pytest.mark.parametrize(("earlier_share", "has_a_trend"), [(0, True), (0.03, False)])
def test_the_birth_of_a_subject_that_was_known_before_is_no_trend(market, earlier_share, has_a_trend):
    market.plant("It is bitter", "lid", born_on=date(2026, 4, 1), earlier_share=earlier_share)
    assert (named(market, "It is bitter", **PERIOD)["trend"] is not None) == has_a_trend


@pytest.mark.parametrize(
    ("length", "since", "last"),
    [("day", "2026-03-21", "2026-03-24"), ("week", "2026-W11", "2026-W12"), ("month", "2026-03", "2026-04")],
)
def test_a_trend_compares_as_many_slices(length, since, last):
    market = Market(slice=length, timezone="UTC")
    period, step = market.calendar.period(since, last), market.calendar.before
    expected = reduce(lambda start, _: step(start), range(4 if length == "day" else 2), period.first)
    assert priorities._before(market, period) == (expected, step(period.first))
