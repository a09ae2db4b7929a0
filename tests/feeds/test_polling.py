"""Whatever a service does, each of its reviews is stored once."""

from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.intake.feeds import pages
from service.intake.feeds.cursors import Cursor
from tests.harness import NOW
from tests.stand_ins import LINKS, LISTS, entries, entry, next_turn, poll, send
from worker.steps.poll import LEASE

pytestmark = pytest.mark.slow

HOUR, MINUTE = timedelta(hours=1), timedelta(minutes=1)
EACH_KIND = pytest.mark.parametrize("kind", LINKS)


def fed(product, services, kind, history, **settings):
    services.add(kind, history)
    market = product.market(**settings)
    assert market.call("POST", "/feeds", LINKS[kind]).status_code == 201
    return market


def ids(market):
    return sorted(review["id"] for review in market.items("/reviews"))


def listed(services, kind):
    return sorted(each["id"] for each in services.lists[kind][LISTS[kind]])


@EACH_KIND
def test_history_new_reviews_and_edits_are_each_stored_once(embedded, services, kind):
    market = fed(embedded, services, kind, history := entries(130, NOW - HOUR, text="Good."), rating_scale=[0, 10])
    assert market.get()["state"] == "working"
    poll(embedded)
    feed = market.get("/feeds/1")
    assert (feed["kind"], feed["brand"], feed["state"], feed["last_poll"]["created"]) == (
        kind,
        "Acme",
        "up_to_date",
        130,
    )

    history[40] |= {"rating": 1, "text": "It broke after all.", "edited": embedded.now}
    services.add(kind, entries(3, embedded.now + 30 * MINUTE, MINUTE, "new"))
    began = embedded.now
    poll(embedded)
    assert 58 * MINUTE < embedded.now - began < 62 * MINUTE
    assert market.get("/feeds/1").items() >= {"gaps": [], "failures": 0}.items()
    assert market.get("/feeds/1")["last_poll"].items() >= {"created": 3, "updated": 1}.items()
    assert ids(market) == listed(services, kind)
    [edited] = market.items("/reviews", max_rating=9)
    assert (edited["id"], edited["rating"], edited["text"]) == ("40", 0, "It broke after all.")
    assert edited["attributes"] == ({"version": "1.0", "country": "US"} if kind == "app_store" else {})
    assert "Zebulon" not in market.call("GET", "/reviews").text


def test_a_poll_reads_an_overlap_and_once_a_day_further(embedded, services):
    market = fed(embedded, services, "trustpilot", history := entries(450, NOW, 3 * HOUR))
    poll(embedded), poll(embedded)
    history[420]["rating"] = 1
    services.add("trustpilot", [entry("published late", NOW - 40 * HOUR)])
    poll(embedded)
    assert market.get("/feeds/1")["last_poll"].items() >= {"calls": 2, "created": 1, "updated": 0}.items()
    embedded.now += timedelta(days=1)
    poll(embedded)
    assert market.get("/feeds/1")["last_poll"]["updated"] == 1


@EACH_KIND
def test_empty_repeated_and_moving_pages_lose_nothing(embedded, services, kind):
    market, tricks = fed(embedded, services, kind, entries(210, NOW - HOUR)), ["empty", "repeat", "move"]

    def oddly(handler, page):
        trick = tricks.pop(0) if page == 2 and tricks else None
        if trick == "empty":
            send(handler, services.empty(kind))
        elif trick == "repeat":
            handler.path = next(path for path, _ in services.calls if "find" not in path)
            services.answer(handler)
        elif trick == "move":
            services.add(kind, entries(30, NOW, MINUTE, "meanwhile"))
        return trick in ("empty", "repeat")

    services.trouble = oddly
    poll(embedded)
    assert (tricks, market.get("/feeds/1")["state"]) == ([], "up_to_date")
    assert set(ids(market)) >= {str(n) for n in range(210)}
    poll(embedded)
    assert (ids(market), market.get("/feeds/1")["gaps"]) == (listed(services, kind), [])


@EACH_KIND
def test_an_empty_list_is_never_taken_for_being_caught_up(embedded, services, kind):
    market = fed(embedded, services, kind, entries(20, NOW))
    for first_empty_page, state, gaps in (
        (1, "failing", 0),
        (None, "up_to_date", 0),
        (1, "failing", 0),
        (2, "failing" if kind == "app_store" else "up_to_date", 1),
    ):
        services.trouble = lambda handler, page, at=first_empty_page: (
            at and page >= at and not send(handler, services.empty(kind))
        )
        services.add(kind, entries(150 * gaps, embedded.now, timedelta(seconds=1), "new"))
        poll(embedded)
        assert (market.get("/feeds/1")["state"], len(market.get("/feeds/1")["gaps"])) == (state, gaps)
    services.trouble = lambda *_: False
    poll(embedded)
    assert (ids(market), market.get("/feeds/1")["gaps"]) == (listed(services, kind), [])


def test_a_window_that_overflowed_is_a_gap(product, services):
    market = fed(product, services, "app_store", entries(10, NOW))
    poll(product)
    services.add("app_store", burst := entries(520, NOW + HOUR, timedelta(seconds=5), "burst"))
    poll(product)
    [gap] = market.get("/feeds/1")["gaps"]
    assert [gap["source"], *map(datetime.fromisoformat, (gap["since"], gap["until"]))] == [
        "App Store US",
        NOW,
        burst[499]["at"],
    ]
    assert (market.get()["reviews"], product.metrics()["feed_gaps", "1", "app_store", "m"]) == (510, 1)


def test_a_worker_that_dies_between_a_page_and_its_commit_loses_and_doubles_nothing(product, services, monkeypatch):
    market = fed(product, services, "steam", entries(250, NOW))
    next_turn(product)
    with monkeypatch.context() as patch:
        patch.setattr(pages, "_keep", lambda *_: (_ for _ in ()).throw(SystemExit))
        with pytest.raises(SystemExit):
            next_turn(product)
    assert (market.get()["reviews"], product.ready("poll", after=LEASE / 2)) == (100, [])
    poll(product)
    assert (ids(market), market.get("/feeds/1")["last_poll"]["created"]) == (listed(services, "steam"), 250)


def test_a_page_that_never_loads_keeps_no_newer_review_out(embedded, services):
    market = fed(embedded, services, "app_store", entries(70, NOW))
    services.trouble = lambda handler, page: page == 2 and not send(handler, status=502)
    for _ in range(6):
        poll(embedded)
    services.add("app_store", [entry("new", embedded.now)])
    poll(embedded)
    assert "new" in ids(market)


def test_a_deleted_review_does_not_come_back_even_if_it_is_edited(embedded, services):
    market = fed(embedded, services, "app_store", history := entries(5, NOW - HOUR, text="Mine."))
    poll(embedded)
    market.ok("DELETE", "/reviews/3")
    market.ok("PATCH", "/brands/Acme", {"name": "Apex"})
    embedded.work()
    history[3] |= {"text": "Mine, again.", "edited": embedded.now}
    poll(embedded)
    assert ids(market) == ["0", "1", "2", "4"]


def test_trustpilots_deletions_are_honoured_however_long_the_feed_was_away(product, services):
    market = fed(product, services, "trustpilot", entries(8, NOW))
    market.post([{"id": "1", "brand": "Acme", "source": "shop", "posted_at": "2026-07-01", "rating": 2}])
    poll(product)
    services.deletions = [
        (id, NOW.date() + timedelta(days=days)) for days, id in enumerate(["1", "other", "2", "3", "4"])
    ]
    product.now += timedelta(days=60)
    poll(product)
    assert market.get("/feeds/1")["last_poll"]["deleted"] == 4
    product.work()
    poll(product)  # the stand-in still lists them, as a cache might
    assert [(each["source"], each["id"]) for each in market.items("/reviews")] == [
        *(("Trustpilot", id) for id in "0567"),
        ("shop", "1"),
    ]


def test_each_country_has_its_own_cursor_and_one_that_fails_stops_no_other(embedded, services):
    market = fed(embedded, services, "app_store", entries(2, NOW))
    services.add("app_store", entries(1, NOW, name="de"), "1/de")
    services.add("app_store", [], "1/fr")
    market.ok("PATCH", "/feeds/1", {"countries": ["jp", "us", "fr", "de"]})
    services.trouble = lambda handler, _: "/jp/" in handler.path and not send(handler, status=500)
    poll(embedded)
    assert market.get("/feeds/1")["detail"] == "JP: The server answered 500."
    services.trouble = lambda *_: False
    poll(embedded)
    feed = market.get("/feeds/1")
    assert (feed["state"], feed["last_poll"]["empty_countries"]) == ("up_to_date", ["JP", "FR"])
    assert {each["id"]: each["source"] for each in market.items("/reviews")} == {
        **dict.fromkeys("01", "App Store US"),
        "de0": "App Store DE",
    }


def test_a_services_feeds_take_turns_at_its_pace_whatever_their_markets(embedded, services):
    times = []
    services.trouble = lambda *_: times.append(embedded.now)
    for game in "123":
        services.add("steam", entries(101, NOW), game)
        embedded.market(game).ok("POST", "/feeds", {"kind": "steam", "url": game, "brand": "Acme"})
    poll(embedded)
    assert min(later - earlier for earlier, later in pairwise(times)) > timedelta(seconds=1)
    games = [path.partition("%22appid%22%3A+")[2][0] for path, _ in services.calls]
    assert set(games[:4]) == set("123")


@pytest.mark.parametrize(
    ("kind", "status", "headers", "rest"),
    [
        ("steam", 429, {"Retry_After": "7200"}, 2 * HOUR),
        ("steam", 503, {"Retry_After": "30"}, MINUTE / 2),
        ("app_store", 403, {}, MINUTE),
    ],
)
def test_a_service_that_asks_for_a_rest_gets_it_from_every_feed_and_preview(
    embedded, services, kind, status, headers, rest
):
    market = fed(embedded, services, kind, entries(3, NOW))
    services.trouble = lambda handler, _: not send(handler, status=status, **headers)
    next_turn(embedded)
    services.trouble = lambda *_: False
    (other := embedded.market("other")).ok("POST", "/feeds", LINKS[kind])
    feed = market.ok("POST", "/feeds/1/poll")
    assert (feed["state"], datetime.fromisoformat(feed["resting_until"]) >= NOW + rest) == ("failing", True)
    assert "no calls until" in market.call("POST", "/feeds/preview", LINKS[kind]).json()["detail"]
    while len(services.calls) == 1:
        next_turn(embedded)
    assert rest <= embedded.now - NOW < rest + MINUTE / 6
    poll(embedded)
    assert market.get()["reviews"] == other.get()["reviews"] == 3


def test_a_feed_that_fails_backs_off_shows_on_its_market_and_recovers(embedded, services):
    market, waits = fed(embedded, services, "steam", entries(3, NOW)), []
    services.trouble = lambda handler, _: not send(handler, status=500)
    for _ in range(3):
        assert market.get()["failing_feeds"] == []
        poll(embedded)
        feed = market.get("/feeds/1")
        waits.append(
            datetime.fromisoformat(feed["next_poll_at"]) - datetime.fromisoformat(feed["last_poll"]["ended_at"])
        )
    assert all(least <= wait.total_seconds() <= 1.2 * least for wait, least in zip(waits, (5, 20, 80), strict=True))
    assert market.get()["detail"].endswith("The feed for Acme (Steam 1) has stopped: The server answered 500.")
    assert market.get()["state"] == "waiting_for_data"
    labels = "1", "steam", "m"
    assert [embedded.metrics()[f"feed_{name}", *labels] for name in ("up", "failures")] == [0, 3]
    services.trouble = lambda *_: False
    assert (market.ok("POST", "/feeds/1/poll")["state"], len(market.get()["failing_feeds"])) == ("polling", 1)
    poll(embedded)
    assert (market.get()["failing_feeds"], embedded.metrics()["feed_up", *labels]) == ([], 1)
    embedded.now += 2 * HOUR
    assert "Nothing has polled it" in market.get()["detail"]


@pytest.mark.parametrize(
    "body",
    [b"<html>", b"[" * 10**5, [], {"response": None}, {"response": {"reviews": "x"}}, {"response": {"reviews": [{}]}}],
    ids=range(6),
)
def test_an_answer_of_another_shape_is_a_failure_of_the_feed_alone(embedded, services, body):
    market = fed(embedded, services, "steam", [])
    services.trouble = lambda handler, _: not send(handler, body)
    poll(embedded)
    assert (market.get("/feeds/1")["state"], embedded.metrics()["step_failures", "m", "poll"]) == ("failing", 0)


def test_a_bad_review_is_counted_and_the_rest_are_stored(embedded, services):
    bad = [entry("nul", NOW, text="a\0b"), entry("future", NOW + 900 * HOUR), entry("", NOW), entry("x", NOW, "many")]
    market = fed(embedded, services, "app_store", [*bad, entry("good", NOW - HOUR)])
    poll(embedded)
    services.add("app_store", [entry("new", embedded.now)])
    poll(embedded)
    assert (ids(market), market.get("/feeds/1")["gaps"]) == (["good", "new"], [])
    assert market.get("/feeds/1")["last_poll"]["rejected"] >= 4


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["page", "page", "empty", "again"])), max_size=20))
def test_a_cursor_misses_no_review_of_a_growing_list(turns):
    cursor, reviews, read, now = Cursor(), [NOW - at * HOUR for at in range(9)], set(), NOW
    is_ill = False
    for new, answer in [*turns, *[(0, "page")] * 150]:
        now += HOUR
        reviews[:0] = [now - at * MINUTE for at in range(new)]
        answer = "page" if is_ill or not cursor.sweep else answer  # a list that stays empty ends in a gap
        start = int(cursor.token or 0) - 4 * (answer == "again")
        page, is_ill = reviews[start : start + 4] * (answer != "empty"), answer != "page"
        read.update(page)
        cursor.advance(page, page, str(start + 4), HOUR, now)
    assert read == set(reviews)


def test_after_a_rest_the_country_that_was_refused_comes_first(embedded, services):
    services.add("app_store", entries(3, NOW))
    services.trouble = lambda handler, _: "/de/" in handler.path and not send(handler, status=403)
    embedded.market().ok("POST", "/feeds", LINKS["app_store"] | {"countries": ["US", "DE"]})
    poll(embedded)
    asked = []
    services.trouble = lambda handler, _: asked.append(handler.path)
    poll(embedded)
    assert ["/de/" in asked[0], "/us/" in asked[-1]] == [True, True]
