"""One rule says which stored review an arriving one is, whether it comes in a file, a post or a feed."""

import random

import pytest

from service.base.work import want
from service.records import identity, validation
from service.records.stock import is_stock
from tests.dashboard.test_managing_forms import signed_in
from tests.harness import review

LONG = "Parcel {0} came {0} days late, and nobody would tell me where it had got to."
SHAPES = {"texts": (LONG, "Great", "", "Fine, visit {}"), "short texts": ("Great", "Good", ""), "ratings": ("",)}


def history(count=48, shape="texts", *, timed=False, first=0, a_day=4):
    texts = SHAPES[shape]
    return [
        review(
            posted_at=f"2025-03-{1 + n // a_day:02}" + f"T{n % 24:02}:{1 + n % 14:02}:07Z" * timed,
            rating=random.Random(n).choice([1, 2, 3, 4, 5, 5, 5]),
            text=texts[n % len(texts)].format(n),
        )
        for n in range(first, first + count)
    ]


def with_ids(rows, first=100, **fields):
    return [row | {"id": str(number)} | fields for number, row in enumerate(rows, first)]


def undone(market, import_id):
    market.ok("DELETE", f"/imports/{import_id}")
    return next(each["detail"] for each in market.items("/imports") if each["id"] == import_id)


def counts(report):
    return report["created"], report["updated"], report["unchanged"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("source", [None, "Shop"])
def test_history_without_ids_takes_those_that_are_posted(embedded, shape, timed, source):
    market, posts = embedded.market(), with_ids(history(52, shape, timed=True), source=source)
    market.imported(rows := history(48, shape, timed=timed))
    assert counts(market.post(posts)) == (4, 48, 0)
    assert {row["id"] for row in market.items("/reviews")} == {row["id"] for row in posts}
    assert counts(market.imported(rows)) == counts(market.imported(rows[::-1])) == (0, 0, 48)


def test_reviews_that_are_posted_one_by_one_take_their_ids_and_a_deleted_one_is_gone(product):
    market = product.market()
    market.imported(history(8, timed=True))
    assert [market.post([row])["updated"] for row in with_ids(history(8, timed=True))] == [1] * 8
    market.ok("DELETE", "/reviews/100")
    assert sorted(row["id"] for row in market.items("/reviews")) == [str(n) for n in range(101, 108)]


def test_a_lone_post_is_known_by_words_that_two_people_seldom_share(embedded):
    market, row = embedded.market(), review(posted_at="2025-03-01", text="The lid cracked in a week")
    market.imported([row])
    assert counts(market.post(with_ids([row | {"posted_at": "2025-03-01T10:07:00Z"}]))) == (0, 1, 0)


def test_history_on_local_clocks_is_known_in_utc(embedded):
    market, rows = embedded.market(), history(timed=True)
    market.imported(rows)
    shifted = [row | {"posted_at": row["posted_at"].replace("Z", "+07:00")} for row in rows]
    assert market.post(with_ids(shifted, source="App Store"))["created"] == 0


@pytest.mark.parametrize("timed", [False, True])
def test_another_sites_reviews_of_the_same_days_take_no_stored_ones_place(embedded, timed):
    market = embedded.market()
    market.imported(rows := history(timed=timed))
    others = [row | {"text": row["text"].replace("Parcel", "Order").replace("visit", "call")} for row in history()]
    assert counts(market.post(with_ids(others))) == (len(rows), 0, 0)


@pytest.mark.parametrize(
    ("stored", "posted"),
    [
        ({"text": LONG.format(1)}, {"text": "Written in the same minute, by someone else."}),
        ({"text": "Good"}, {"text": "Good", "posted_at": "2025-03-01T15:41:00Z"}),
        ({"text": ""}, {"text": "", "posted_at": "2025-03-01T15:41:00Z"}),
        ({"text": "Good app", "posted_at": "2025-03-01"}, {"text": "Good apps"}),
        ({"text": "Good", "posted_at": "2025-03-01"}, {"text": "Good"}),
        ({"text": "", "posted_at": "2025-03-01"}, {"text": ""}),
    ],
)
def test_a_lone_post_takes_the_place_of_no_review_that_may_be_another(embedded, stored, posted):
    market, row = embedded.market(), review(posted_at="2025-03-01T10:07:00Z")
    market.imported([row | stored])
    assert counts(market.post(with_ids([row | posted]))) == (1, 0, 0)


def test_two_shops_that_number_their_reviews_by_month_overwrite_nothing(embedded):
    market = embedded.market()
    first, second = ([row | {"id": f"2025-03-{n:04}"} for n, row in enumerate(history(first=at))] for at in (0, 30))
    market.imported(first)
    assert market.upload(second).status_code == 409


def test_two_shops_that_share_a_few_running_numbers_overwrite_nothing(embedded):
    market, second = embedded.market(), with_ids(history(90, first=30)[::-1], first=48082)
    market.imported(with_ids(history(90), first=48000))
    assert "8 of its ids, such as '48082'" in market.upload(second).json()["detail"]
    assert market.get()["reviews"] == 90


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("at_once", [False, True])
def test_one_busy_day_in_parts_loses_nothing(embedded, shape, at_once):
    market, rows = embedded.market(), history(180, shape, a_day=180)
    parts = [rows[first:last] for first, last in ((0, 10), (10, 40), (40, 70), (70, 100), (100, 180))]
    for files in [parts] if at_once else [[part] for part in parts]:
        assert market.imported(*files, dry_run=True)["created"] == market.imported(*files)["created"]
    assert market.get()["reviews"] == 180
    assert market.imported(*parts)["created"] == 0


def test_pages_of_bare_ratings_that_meet_within_a_day_lose_nothing(embedded):
    market = embedded.market()
    for days in ((1, 2, 2, 2), (2, 2, 2, 2, 3)):
        market.imported([review(posted_at=f"2025-03-0{day}", rating=5) for day in days])
    assert market.get()["reviews"] == 9


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("mistake", [{"date_order": "mdy"}, {"date_order": "dmy", "source": "Sohp"}])
def test_a_longer_export_with_mended_options_doubles_nothing(embedded, shape, timed, mistake):
    def as_file(rows):
        return [row | {"posted_at": f"{row['posted_at'][8:10]}/03/2025 {row['posted_at'][11:19]}"} for row in rows]

    market = embedded.market()
    market.imported(as_file(history(48, shape, timed=timed)), **mistake)
    assert market.imported(as_file(rows := history(60, shape, timed=timed)), source="Shop")["created"] == 12
    stored = sorted((row["posted_at"][:10], row["source"]) for row in market.items("/reviews"))
    assert stored == [(row["posted_at"][:10], "Shop") for row in rows]


@pytest.mark.parametrize("a_day", [4, 48])
@pytest.mark.parametrize(("number", "typo", "mended"), [(8, "Parcel", "Pracel"), (11, "Fine", "Fin")])
def test_a_typo_mended_in_a_sheet_is_an_edit(embedded, a_day, number, typo, mended):
    market, rows = embedded.market(), history(a_day=a_day)
    market.imported(rows)
    rows[number]["text"] = rows[number]["text"].replace(typo, mended)
    assert counts(market.imported(rows)) == (0, 1, 47)


@pytest.mark.parametrize(("timed", "edit"), [(True, "All is well now."), (False, f"{LONG.format(8)} Update: it came.")])
def test_a_deleted_review_without_an_id_stays_out_once_it_is_edited(embedded, timed, edit):
    market, rows = embedded.market(), history(timed=timed)
    market.imported(rows)
    market.ok("DELETE", f"/reviews/{market.items('/reviews', q='Parcel 8')[0]['id']}")
    rows[8]["text"] = edit
    assert (market.imported(rows)["deleted"], market.get()["reviews"]) == (1, 47)


STOCK = "The user didn't write a review, and has left just a rating."


def test_ratings_with_a_platforms_stock_sentence_all_count(embedded):
    market = embedded.market().load([review(id=n, rating=5, text=STOCK) for n in range(8)])
    assert (market.items("/scores")[0]["reviews"], {row["text"] for row in market.items("/reviews")}) == (8, {None})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("There are no comments available for this review", True),
        ("(No comment was left by the customer.)", True),
        ("Der Nutzer hat keine Rezension geschrieben, sondern nur eine Bewertung abgegeben.", True),
        ("此用户没有填写评价。", True),
        ("This customer left a rating without a written review.", True),
        ("Rating only, no review text was submitted by this customer", True),
        ("Aucun commentaire n'est disponible pour cet avis", True),
        ("Пользователь не оставил отзыв, только оценку.", True),
        ("The author does not give the text enough room to breathe", False),
        ("The customer did not give feedback because the app crashes all the time", False),
        ("Le client n'a pas son avis à donner", False),
        ("No feedback was provided.", False),
        ("No comment. The tub was half empty, and it tasted of cardboard.", False),
        ("The customer service did not give any feedback on the claim.", False),
        ("The buyer did not leave a review and so I lost my bonus", False),
    ],
)
def test_only_a_sentence_that_says_there_is_no_text_is_stock(text, expected):
    assert is_stock(text) == expected


def test_what_an_earlier_release_doubled_or_took_for_copies_is_mended(product, monkeypatch):
    market, rows = product.market(), history()
    with monkeypatch.context() as earlier:
        earlier.setattr(identity, "pair_up", lambda *_: [])
        earlier.setattr(validation, "is_stock", lambda _: False)
        report = market.imported([*rows, review(text="Great")])
        market.post([*with_ids(rows), review(id="unsure", text="Great", source="Shop")])
        market.load([review(id=n, brand="Rival", text=STOCK) for n in range(5)])
    assert [brand["reviews"] for brand in market.items("/brands")] == [86, 1]
    with product.db.write() as session:
        want(session, "backfill", 1, product.now)
    product.work()
    assert [brand["reviews"] for brand in market.items("/brands")] == [50, 5]
    assert sum(row["reviews"] for row in market.items("/scores")) == len(market.items("/reviews")) == 55
    assert undone(market, report["id"]) == "Undone: 1 removed."


def test_undoing_a_file_that_was_imported_twice_removes_it_or_says_why_not(product):
    market = product.market()
    for _ in range(3):
        market.imported(history())
    page = signed_in(product).get("/markets/m/imports/undo?id=3").text
    assert "48 reviews will stay" in page
    assert "imports/undo?id=1" in page
    assert undone(market, 3) == "Undone: 0 removed, 48 kept (also in imports 1, 2)."
    assert undone(market, 1) == "Undone: 48 removed."
    assert (market.items("/brands"), {each["state"] for each in market.items("/imports")}) == ([], {"undone"})


@pytest.mark.parametrize(
    "mend", [("PATCH", "/brands/Amce", {"name": "Acme"}), ("POST", "/brands/Acme/aliases", {"alias": "Amce"})]
)
def test_a_file_dropped_again_after_its_brand_was_mended_advises_no_undo(embedded, mend):
    market = embedded.market()
    market.imported(history(), brand="Amce")
    assert "undo it" in market.imported(history(), brand="Acme", dry_run=True)["notes"][-1]
    market.post([review()] * (mend[0] == "POST"))
    market.ok(*mend)
    again = market.imported(history(), brand="Acme")
    assert (again["notes"], again["created"]) == ([], 0)


@pytest.mark.parametrize("field", ["product", "url"])
@pytest.mark.parametrize("timed", [False, True])
def test_a_longer_export_doubles_nothing_when_a_field_is_spelled_anew(embedded, field, timed):
    market = embedded.market()
    market.imported([row | {field: "https://example.com/1"} for row in history(40, timed=timed)])
    assert counts(market.imported([row | {field: "https://example.com/2"} for row in history(timed=timed)])) == (
        8,
        40,
        0,
    )


def test_two_variants_that_show_the_same_long_reviews_keep_their_own_ratings(embedded):
    market, shared = embedded.market(), [row for row in history(40) if len(row["text"]) > 40]
    for variant, rating in (("Red", lambda n: 5), ("Blue", lambda n: 1 + n % 2 * 4)):
        own = [row | {"rating": rating(n)} for n, row in enumerate(history(40, "ratings"))]
        market.imported([row | {"product": variant} for row in shared + own])
    assert sum(not row["text"] for row in market.items("/reviews")) == 80


def test_a_shop_whose_first_numbers_are_of_shared_reviews_overwrites_none_of_anothers(embedded):
    market, rows = embedded.market(), with_ids(history())
    market.imported(rows)
    own = [row | {"text": f"Another shop's own review, which has the number {row['id']} too."} for row in rows[40:]]
    assert market.imported(rows[:40] + own, source="Other")["created"] == 8


@pytest.mark.parametrize(("before", "after"), [(None, "Shop"), ("Shop", None)])
def test_an_export_whose_source_is_added_or_left_out_still_brings_its_edits(embedded, before, after):
    market, rows = embedded.market(), [row | {"id": f"{n:03}-c0ffee-ab"} for n, row in enumerate(history())]
    market.imported(rows[:40], **{"source": before} if before else {})
    rows[20] |= {"text": "They put it right in the end.", "rating": 4}
    assert market.imported(rows[10:], **{"source": after} if after else {})["created"] == 8
    edited = [row for row in market.items("/reviews") if row["id"] == rows[20]["id"]]
    assert [(row["source"], row["rating"], row["text"]) for row in edited] == [("Shop", 4, rows[20]["text"])]


def test_a_review_that_was_deleted_after_a_rename_stays_out_under_the_former_name(embedded):
    market, rows = embedded.market(), with_ids(history(4))
    market.imported(rows)
    market.ok("PATCH", "/brands/Acme", {"name": "Zed"})
    market.ok("DELETE", "/reviews/100")
    market.ok("DELETE", "/brands/Zed")
    assert market.imported(rows)["created"] == 3
