"""One's own apps, by Google Play's and App Store Connect's official interfaces."""

import json
import logging
from datetime import datetime, timedelta

import pytest
from sqlalchemy import func, select

from service.base import limits
from service.base.keys import create_key
from service.intake.feeds.links import read_link
from service.records.imports import ImportRow
from tests.harness import NOW
from tests.stand_ins import LINKS, entries, entry, next_turn, poll, send, stand_in
from tests.store_stand_ins import BUCKET, STORES, google_key, own_app, pem, play_report

pytestmark = pytest.mark.slow

DAY, HOUR, MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)
APART = timedelta(minutes=37, seconds=7)
PLAY, CONNECT = STORES
EACH_STORE = pytest.mark.parametrize("kind", STORES)


def fed(product, kind, **changes):
    (market := product.market()).ok("POST", "/feeds", own_app(kind, **changes))
    return market


def short_reviews(count, until=NOW - HOUR, name="review-id-"):
    """Texts that the rule for copies cannot tell from other people's."""
    texts = ["Good", "Bad", "Nice app", "Good"]
    return [entry(f"{name}{n}", until - n * APART, n % 5 + 1, texts[n % 4]) for n in range(count)]


def texts(market):
    return sorted(each["text"] for each in market.items("/reviews"))


def last_poll(market, feed=1):
    found = market.get(f"/feeds/{feed}")["last_poll"]
    return found["error"] or (found["created"], found["updated"])


@pytest.mark.parametrize(
    ("link", "kind", "read"),
    [
        ("play.google.com/store/apps/details?hl=de&id=com.Acme.a_1&gl=DE", None, (PLAY, "com.Acme.a_1", None)),
        ("https://play.google.com/store/apps/details/Acme_Notes?id=a.b", None, (PLAY, "a.b", "Acme Notes")),
        ("com.Acme", PLAY, (PLAY, "com.Acme", None)),
        ("https://appstoreconnect.apple.com/apps/42/distribution", None, (CONNECT, "42", None)),
        ("https://apps.apple.com/de/app/acme/id42", CONNECT, (CONNECT, "42", "Acme")),
    ],
)
def test_a_stores_link_names_the_app(link, kind, read):
    assert read_link(link, kind)[:3] == read


@EACH_STORE
def test_history_new_reviews_and_edits_are_each_stored_once(product, services, kind):
    services.add(kind, history := short_reviews(230))
    history[0] |= {"title": "Hm", "territory": "DEU"}
    market = fed(product, kind)
    poll(product)
    assert last_poll(market) == (230, 0)
    history[9] |= {"rating": 1, "text": "It broke.", "edited": product.now}
    services.add(kind, entries(3, product.now, MINUTE, "new", text="Fine"))
    poll(product)
    assert (last_poll(market), market.get("/feeds/1")["gaps"], market.get()["reviews"]) == ((3, 1), [], 233)
    [titled] = (each for each in market.items("/reviews") if each["title"])
    about = ("Google Play", {"version": "1.0"}) if kind == PLAY else ("App Store DE", {"country": "DE"})
    assert (titled["title"], titled["text"], titled["source"], titled["attributes"]) == ("Hm", "Good", *about)
    [edited] = market.items("/reviews", q="broke")
    assert datetime.fromisoformat(edited["posted_at"]) == history[9]["at"]
    assert "Zebulon" not in market.call("GET", "/reviews").text


def test_a_key_that_cannot_work_is_refused_and_not_repeated(embedded):
    market = embedded.market()
    for new, reason in [
        (own_app(PLAY, key=None), "is missing: Google Play needs the JSON file"),
        (own_app(PLAY, key=pem("google")), "must be the JSON file"),
        (own_app(PLAY, key=json.loads(google_key())), "valid string"),
        (own_app(PLAY, key=google_key()[:900]), "must be the JSON file"),
        (own_app(PLAY, key="[" * 9000), "must be the JSON file"),
        (own_app(PLAY, key=google_key("apple")), "must be the JSON file"),
        (own_app(PLAY, key=google_key(type="external_account")), "must be the JSON file"),
        (own_app(PLAY, key=google_key(private_key_id=[1])), "must be the JSON file"),
        (own_app(PLAY, bucket="gs://another/../b"), "Cloud Storage URI"),
        (own_app(PLAY, key_id="A"), "is for the kind App Store Connect"),
        (own_app(CONNECT, bucket=BUCKET), "is for the kind Google Play"),
        (own_app(CONNECT, url=LINKS["app_store"]["url"]), "is for the kind App Store Connect"),
        (own_app(CONNECT, key_id=None), "key_id: is missing"),
        (own_app(CONNECT, key=pem("google")), "must be the .p8 file"),
        (own_app(CONNECT, key=pem("apple").replace("M", "é")), "must be the .p8 file"),
    ]:
        reply = market.call("POST", "/feeds", new)
        assert (reply.status_code, reason in reply.text, "MI" in reply.text) == (422, True, False), reason
    assert market.items("/feeds") == []


def test_a_persons_key_works_though_pasting_took_its_line_ends(embedded, services):
    services.add(CONNECT, short_reviews(2))
    new = own_app(CONNECT, key=pem("apple").replace("\n", ""), issuer_id=None)
    assert embedded.market().ok("POST", "/feeds/preview", new)["found"] == 2


@pytest.mark.parametrize(
    ("kind", "changes", "state", "reason"),
    [
        (PLAY, {"key": lambda: google_key("another google")}, {}, "400. Google does not accept the key"),
        (PLAY, {}, {"clock": lambda: NOW + HOUR}, "clock may be wrong"),
        (PLAY, {}, {"token_life": timedelta(0)}, "401."),
        (PLAY, {}, {"denied": {"androidpublisher"}}, "Reply to reviews"),
        (PLAY, {"bucket": lambda: BUCKET}, {"denied": {"devstorage.read_only"}}, "download bulk reports"),
        (PLAY, {"bucket": lambda: "pubsite_prod_9"}, {}, "The reports: The server answered 404. Check the bucket"),
        (CONNECT, {"key": lambda: pem("another")}, {}, "401. Check the key, its id"),
        (CONNECT, {}, {"clock": lambda: NOW + HOUR}, "this machine's clock"),
        (CONNECT, {}, {"denied": {"reviews"}}, "role may not read"),
    ],
)
def test_a_refusal_says_what_to_mend_and_the_feed_then_recovers(embedded, services, kind, changes, state, reason):
    services.add(kind, short_reviews(3))
    market, sound = fed(embedded, kind, **{name: make() for name, make in changes.items()}), dict(vars(services))
    vars(services).update(state)
    poll(embedded)
    assert reason in market.get()["failing_feeds"][0]["detail"]
    vars(services).update(sound)
    market.ok("PATCH", "/feeds/1", own_app(kind, bucket=None))
    poll(embedded)
    assert (market.get()["failing_feeds"], market.get()["reviews"]) == ([], 3)


@EACH_STORE
def test_a_spent_quota_is_waited_out_with_a_fresh_token(embedded, services, kind):
    services.add(kind, entries(450, NOW, MINUTE, text="Good"))
    market, services.calls_left = fed(embedded, kind), 1
    poll(embedded)
    assert ("fewer calls" in last_poll(market), market.get("/feeds/1")["resting_until"] is None) == (True, False)
    embedded.now, services.calls_left = embedded.now + 2 * HOUR, 200
    poll(embedded)
    assert (market.get()["reviews"], market.get("/feeds/1")["gaps"]) == (450, [])


def test_googles_key_signs_for_no_address_but_googles(embedded, services):
    services.add(PLAY, short_reviews(1))
    with stand_in() as other:
        market = fed(embedded, PLAY, key=google_key(token_uri=f"{other.url}/token"))
        poll(embedded)
        assert last_poll(market) == (1, 0)
        services.trouble = lambda handler, _: not send(handler, status=307, Location=f"{other.url}/token")
        poll(embedded)
    assert (last_poll(market), other.calls) == ("The server answered 307.", [])


def test_credentials_reach_no_reply_page_export_or_log(embedded, services, caplog):
    caplog.set_level(logging.INFO)
    market = fed(embedded, PLAY, bucket=BUCKET)
    market.ok("POST", "/feeds", own_app(CONNECT))
    market.ok(
        "POST",
        "/feeds",
        own_app(PLAY, url="play.google.com/store/apps/details?id=a.b", key=google_key("another google")),
    )
    services.add(PLAY, short_reviews(2))
    poll(embedded)
    with embedded.db.write() as session:
        _, reader = create_key(session, "", ["read"], NOW)
    secrets = [pem(name).splitlines()[2] for name in ("google", "apple")] + ["s3cret", "S3CRET", "eyJ", "reader@"]
    paths = [market.path + tail for tail in ("", "/feeds", "/imports", "/reviews", "/exports/reviews.csv")]
    for key in (embedded.client.headers["Authorization"].split()[1], reader):
        embedded.client.headers["Authorization"] = f"Bearer {key}"
        embedded.client.post("/sign-in", data={"key": key})
        for path in (*paths, "/metrics", "/markets/m/feeds", "/markets/m/imports"):
            reply = embedded.client.get(path)
            assert (reply.status_code, [each for each in secrets if each in reply.text + caplog.text]) == (200, [])


def test_a_quiet_week_on_play_is_no_failure_and_no_gap(embedded, services):
    services.add(PLAY, [])
    market = fed(embedded, PLAY)
    for day in range(0, 24, 4):
        embedded.now = NOW + day * DAY
        services.add(PLAY, [entry(day, embedded.now, text="Good")] * (day in (4, 20)))
        poll(embedded)
        assert (market.get("/feeds/1")["state"], market.get("/feeds/1")["gaps"]) == ("up_to_date", [])
    assert market.get()["reviews"] == 2


def test_over_a_week_away_from_play_is_a_gap_until_the_reports_fill_it(embedded, services):
    services.add(PLAY, [])
    market = fed(embedded, PLAY)
    poll(embedded)
    embedded.now += 10 * DAY
    services.add(PLAY, missed := entries(10, embedded.now - HOUR, DAY, text="Good"))
    poll(embedded)
    [gap] = market.get("/feeds/1")["gaps"]
    assert [(datetime.fromisoformat(gap[end]) - NOW).days for end in ("since", "until")] == [0, 3]
    market.ok("PATCH", "/feeds/1", {"bucket": f"gs://{BUCKET}/reviews/"})
    for rows, gaps in ((missed[9:], 1), (missed[4:], 0)):
        services.reports[f"{NOW:%Y%m}"] = play_report(rows)
        poll(embedded)
        embedded.work()
        assert len(market.get("/feeds/1")["gaps"]) == gaps
    assert market.get()["reviews"] == 10


def test_plays_reports_are_history_and_each_is_fetched_only_when_it_has_changed(product, services, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_REVIEWS", 20)
    old, recent = short_reviews(50, NOW - 90 * DAY, "old-review-"), short_reviews(12)
    old[0] |= {"title": "Süß 😉", "text": 'Two "lines",\nand more'}
    recent[3]["edited"] += 2 * MINUTE
    services.add(PLAY, old + recent)
    services.reports = {"202601": play_report([]), "202604": play_report([*old, entry("bare", NOW - 91 * DAY)])}
    market = product.market()
    assert "since 2026-01" in market.ok("POST", "/feeds/preview", own_app(PLAY, bucket=BUCKET))["notes"][0]
    market.ok("POST", "/feeds", own_app(PLAY, bucket=BUCKET))
    poll(product)
    assert (last_poll(market), texts(market)) == ((62, 0), sorted(each["text"] for each in old + recent))
    services.reports["202607"], services.calls[:] = play_report(recent), []
    for _ in range(2):
        poll(product)
        product.work()
    assert (last_poll(market), sum("alt=media" in path for path, _ in services.calls)) == ((0, 0), 1)
    times = {each["id"]: datetime.fromisoformat(each["posted_at"]) for each in market.items("/reviews")}
    assert times == {each["id"]: each["at"] for each in old + recent}
    market.ok("DELETE", "/feeds/1/reviews")
    product.work()
    assert market.get()["reviews"] == 0
    market.ok("PATCH", "/feeds/1", {"paused": False})
    poll(product)
    assert last_poll(market) == (62, 0)


def test_a_report_that_lags_brings_back_no_older_version_and_no_deleted_review(embedded, services):
    first, gone = short_reviews(2, NOW - 60 * DAY)
    services.add(PLAY, [first | {"text": "Third", "edited": NOW}])
    services.reports = {"202605": play_report([first, gone])}
    services.reports["202606"] = play_report([first | {"text": "Second", "edited": NOW - 30 * DAY}])
    market = fed(embedded, PLAY, bucket=BUCKET)
    poll(embedded)
    market.ok("DELETE", f"/reviews/{gone['id']}")
    embedded.work()
    embedded.now += 8 * DAY
    services.reports["202605"] = play_report([gone, first])
    poll(embedded)
    assert (last_poll(market), texts(market)) == ((0, 0), ["Third"])


@pytest.mark.parametrize("body", [b"", b"<html>", play_report([]) + "a,b,c,d,e,f,g,h,i,j,k,l".encode("utf-16-le")])
def test_a_broken_report_is_named_and_holds_up_nothing_else(embedded, services, body):
    services.add(PLAY, short_reviews(1))
    services.reports = {"202603": play_report(short_reviews(2, NOW - 99 * DAY, "old")), "202604": body}
    market = fed(embedded, PLAY, bucket=BUCKET)
    poll(embedded)
    assert (last_poll(market).startswith("The report of 2026-04: The answer is not"), len(texts(market))) == (True, 3)


def test_a_bucket_that_is_taken_away_during_a_poll_is_left_alone(embedded, services):
    services.add(PLAY, [])
    services.reports = {"202604": play_report(short_reviews(2, NOW - 99 * DAY))}
    market = fed(embedded, PLAY, bucket=BUCKET)
    next_turn(embedded)
    market.ok("PATCH", "/feeds/1", {"bucket": None})
    poll(embedded)
    assert (last_poll(market), texts(market)) == ((0, 0), [])


@pytest.mark.parametrize("order", [1, -1])
def test_a_review_counts_once_by_both_of_apples_ways_also_when_it_is_edited(product, services, order):
    market, history = product.market(), short_reviews(40, name="")
    abroad = [each | {"id": f"de{each['id']}", "at": each["at"] - 9 * MINUTE, "territory": "DEU"} for each in history]
    services.add("app_store", [dict(each) for each in history])
    services.add(CONNECT, history + abroad)
    for new in [LINKS["app_store"], own_app(CONNECT)][::order]:
        market.ok("POST", "/feeds", new)
        poll(product)
    assert (market.get()["reviews"], len(market.items("/reviews", where="version:1.0"))) == (80, 40)

    def poll_both():
        for feed in (1, 2):
            market.ok("POST", f"/feeds/{feed}/poll")
        poll(product)

    for n, kinds in enumerate([("app_store", CONNECT), (CONNECT, "app_store")]):
        new = entry(f"new{n}", product.now, 5, "Good")
        for kind in kinds:  # one way is late
            services.add(kind, [dict(new)])
            for each in next(iter(services.lists[kind].values()))[n : n + 1]:
                each |= {"text": "Worse", "edited": new["at"] - MINUTE}
            poll_both()
            assert market.get()["reviews"] == 81 + n
    assert texts(market).count("Worse") == 2
    rows = []
    for _ in range(3):
        poll_both()
        with product.db.read() as session:
            rows.append(session.scalar(select(func.count(ImportRow.id))))
    assert (last_poll(market, 1), last_poll(market, 2), rows[1]) == ((0, 0), (0, 0), rows[2])
    market.ok("DELETE", "/feeds/1/reviews")
    assert market.get()["reviews"] == (82 if order == 1 else 42)


def test_people_who_write_the_same_in_the_two_stores_all_count(embedded, services):
    market, own = embedded.market(), short_reviews(30)
    services.add(CONNECT, own)
    services.add(PLAY, [own[5] | {"id": "stranger"}, *short_reviews(30, NOW - HOUR - 9 * MINUTE, "android-")])
    for kind in STORES:
        market.ok("POST", "/feeds", own_app(kind))
        poll(embedded)
    assert market.get()["reviews"] == 61


def scraped(history, id="{}"):
    rows = (f"{id.format(each['id'])},{each['text']},{each['rating']},{each['at']:%F %T}\n" for each in history)
    return "reviewId,content,score,at\n" + "".join(rows)


@pytest.mark.parametrize(
    ("kind", "export", "bucket", "is_first"),
    [
        (PLAY, play_report, BUCKET, True),
        (PLAY, play_report, BUCKET, False),
        (PLAY, play_report, None, True),
        (PLAY, scraped, None, True),
        (PLAY, scraped, None, False),
        (CONNECT, lambda history: scraped(history, "tool-{}"), None, True),
        (CONNECT, lambda history: scraped(history, "tool-{}"), None, False),
        (CONNECT, lambda history: scraped(history, ""), None, True),
    ],
)
def test_a_review_that_also_came_by_a_file_counts_once(embedded, services, kind, export, bucket, is_first):
    market, history = embedded.market(), short_reviews(120)
    for each in history * (export is play_report):  # the words come a little after the stars
        each["edited"] += timedelta(seconds=40)
    services.add(kind, history)
    services.reports = {f"{NOW:%Y%m}": play_report(history[5:])}
    if is_first:
        market.imported(export(history[10:]), brand="Acme")
    market.ok("POST", "/feeds", own_app(kind, bucket=bucket))
    poll(embedded)
    market.imported(export(history[10:]), brand="Acme")
    assert market.get()["reviews"] == 120
    history[20] |= {"text": "Worse", "edited": embedded.now}
    poll(embedded)
    assert (market.get()["reviews"], texts(market).count("Worse")) == (120, 1)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_play_review_that_was_edited_long_after_counts_once_without_the_reports(embedded, services, is_first):
    market, history = embedded.market(), short_reviews(4, NOW - 40 * DAY)
    file = play_report(history)
    services.add(PLAY, [history[0] | {"text": "Worse", "edited": NOW - HOUR}, history[1] | {"edited": NOW - DAY}])
    if is_first:
        market.imported(file, brand="Acme")
    market.ok("POST", "/feeds", own_app(PLAY))
    poll(embedded)
    for again in (file, play_report(history[::-1])):
        market.imported(again, brand="Acme")
        poll(embedded)
        assert texts(market) == ["Bad", "Good", "Nice app", "Worse"]


def test_a_link_that_many_rows_have_joins_none_of_them(embedded):
    market, link = embedded.market(), "https://example.com/reviews?reviewId=0123456789"
    for texts_of_a_file in (["Good", "Bad"], ["Fine", "Awful"]):
        market.imported([{"date": "2026-05-01", "text": each, "url": link} for each in texts_of_a_file], brand="Acme")
    assert texts(market) == ["Awful", "Bad", "Fine", "Good"]
