import pytest

from tests.harness import review, stars


def test_names_match_whatever_their_case_and_spacing(product):
    spellings = ["Ben & Jerry's", " ben  &  JERRY'S", "Ben&Jerry\N{RIGHT SINGLE QUOTATION MARK}s"]
    market = product.market().load([review(brand=name) for name in spellings])
    assert market.items("/brands") == [{"name": "Ben & Jerry's", "aliases": [], "reviews": 3, "similar": []}]


def merged(product):
    own = review(id=1, brand="A/S", rating=5, text="Snug")
    other = review(id=1, brand="Acme Inc", rating=1, text="Leaks", posted_at="2026-05-11")
    market = product.market().load([own, other, review(id=2, brand="Acme Inc", rating=3)])
    assert market.ok("POST", "/brands/a/s/aliases", {"alias": "acme inc"}) == {
        "name": "A/S",
        "aliases": ["Acme Inc"],
        "reviews": 3,
        "similar": [],
    }
    product.work()
    return market, own, other


def test_a_merge_loses_no_review_though_ids_collide(product):
    market, own, other = merged(product)
    assert [(row["brand"], row["reviews"], row["mean_rating"]) for row in market.items("/scores")] == [("A/S", 3, 3)]
    assert market.post([other, own])["unchanged"] == 2
    assert market.scores(brand="Acme Inc") == market.scores()


def test_after_a_merge_a_review_is_one_review_under_either_name(product):
    market, _, _ = merged(product)
    receipt = market.post([review(id=2, brand="A/S", rating=4), review(id=3, brand="Acme Inc")])
    assert (receipt["updated"], receipt["created"]) == (1, 1)
    market.ok("DELETE", "/reviews/1", brand="Acme Inc")
    assert {row["text"] for row in market.items("/reviews", brand="A/S")} == {"Snug", None}


def test_new_reviews_under_one_name_overwrite_none_under_the_other(product):
    market, _, _ = merged(product)
    same_stars = review(id=2, brand="A/S", rating=3, posted_at="2026-06-20")
    same_day = review(id=4, brand="A/S", text="Snug"), review(id=4, brand="Acme Inc", text="Leaks")
    assert [market.post([row])["created"] for row in (same_stars, *same_day)] == [1, 1, 1]


def test_aliases_follow_their_brand_into_a_second_merge_and_cannot_be_taken(product):
    market, _, _ = merged(product)
    market.post([review(brand="Parent"), review(brand="Rival")])
    assert market.ok("POST", "/brands/Parent/aliases", {"alias": "A/S"})["aliases"] == ["A/S", "Acme Inc"]
    assert market.ok("POST", "/brands/Acme Inc/aliases", {"alias": "Parent"})["reviews"] == 4
    assert market.call("POST", "/brands/Rival/aliases", {"alias": "A/S"}).status_code == 409
    assert market.call("POST", "/brands/Rival/aliases", {"alias": "\u200b"}).status_code == 422


def test_deleting_a_brand_takes_its_reviews_and_needs_its_own_name(product):
    market, _, _ = merged(product)
    market.load([review(brand="Rival")])
    assert market.call("DELETE", "/brands/Acme Inc").status_code == 409
    market.ok("DELETE", "/brands/A/S")
    product.work()
    assert (market.get()["reviews"], list(market.scores())) == (1, [("2026-05", "Rival")])


@pytest.mark.parametrize(
    ("spellings", "brands"),
    [
        (["Häagen-Dazs", "Haagen Dazs", "HAAGEN-DAZS®", "Haagen Dazs (TM)"], 1),
        (["L'Oréal", "LOreal", "L.Oreal"], 1),
        (["AT&amp;T", "AT&T", "AT&amp;amp;T", "AT&#38;T"], 1),
        (["Cut&copy", "Cut"], 2),
        (["C", "C++", "C#"], 3),
        (["Model 1.5", "Model 15"], 2),
        (["がき", "かき"], 2),
    ],
)
def test_accents_punctuation_and_marks_make_no_new_brand(embedded, spellings, brands):
    market = embedded.market().load([review(brand=name) for name in spellings])
    assert len(market.items("/brands")) == brands


def test_a_preview_shows_the_brand_that_the_rows_will_go_into(embedded):
    market = embedded.market().load([review(brand="Acme", rating=1)])
    market.ok("PATCH", "/brands/Acme", {"name": "Apex"})
    rows = [review(id=name, brand=name) for name in ("Acme", "B&amp;Q", "B&Q")]
    report = market.imported(rows)
    assert ([each["brand"] for each in report["preview"]], report["notes"]) == (["Apex", "B&Q", "B&Q"], [])
    assert [(each["name"], each["reviews"]) for each in market.items("/brands")] == [("Apex", 2), ("B&Q", 2)]


def test_names_that_are_only_close_stay_apart_with_a_suggestion(embedded):
    market = embedded.market().load([review(brand=name) for name in ("Figo", "Fgio", "Figo Pet Insurance", "Nova")])
    assert {brand["name"]: brand["similar"] for brand in market.items("/brands")} == {
        "Fgio": ["Figo"],
        "Figo": ["Fgio", "Figo Pet Insurance"],
        "Figo Pet Insurance": ["Figo"],
        "Nova": [],
    }


def test_a_renamed_brand_keeps_its_scores_its_place_on_the_watch_list_and_its_old_name(product):
    market = product.market().load([*stars("2026-05", 10), review(brand="Rival")])
    market.ok("PATCH", "", {"alerts": {"brands": ["Acme"]}})
    before = market.scores()["2026-05", "Acme"]
    assert market.call("PATCH", "/brands/Acme", {"name": "rival"}).status_code == 409
    assert market.ok("PATCH", "/brands/Acme", {"name": "Apex"})["aliases"] == ["Acme"]
    assert market.post(stars("2026-05", 10) + stars("2026-05", 10, brand="Apex"))["unchanged"] == 200
    product.work()
    assert market.scores()["2026-05", "Apex"] == before | {"brand": "Apex"}
    assert market.get()["alerts"]["brands"] == ["Apex"]


def test_a_merge_counts_twins_once_and_a_split_undoes_it(product):
    market, rows = product.market(), [{"date": "2026-05-10", "rating": 1 + n % 5, "text": f"No {n}"} for n in range(20)]
    market.imported(rows[:15], brand="Fgio")
    assert "'Fgio'" in market.imported(rows, brand="Figo")["notes"][0]
    product.work()
    apart = market.scores()
    assert market.ok("POST", "/brands/Figo/aliases", {"alias": "Fgio"})["reviews"] == 20
    product.work()
    assert [(row["reviews"], row["copies"]) for row in market.items("/scores")] == [(20, 15)]
    market.ok("DELETE", "/brands/Figo/aliases/Fgio")
    product.work()
    assert market.scores() == apart


def with_twins(product, *, ids=True):
    rows = [
        ({"id": f"r{n}"} if ids else {}) | {"date": f"2026-05-10 10:{n:02}", "rating": 5, "text": f"No {n}"}
        for n in range(10)
    ]
    market = product.market()
    first, _ = (market.imported(rows, brand=name) for name in ("Fgio", "Figo"))
    market.ok("POST", "/brands/Figo/aliases", {"alias": "Fgio"})
    return market, rows, first


def contents(market):
    return sorted((row["text"], row["rating"], bool(row["copy_of"])) for row in market.items("/reviews"))


@pytest.mark.parametrize("ids", [False, True])
def test_after_a_merge_an_edit_reaches_both_twins_and_can_be_undone(product, ids):
    market, rows, first = with_twins(product, ids=ids)
    before = contents(market)
    rows[3:5] = rows[3] | {"text": "Awful"}, rows[4] | {"rating": 1}
    edit = market.imported(rows, brand="Figo")
    assert (edit["created"], edit["updated"]) == (0, 2)
    assert contents(market) == sorted((row["text"], row["rating"], copy) for row in rows for copy in (False, True))
    market.ok("DELETE", f"/imports/{edit['id']}")
    assert contents(market) == before

    market.imported(rows, brand="Figo")
    market.ok("DELETE", "/brands/Figo/aliases/Fgio")
    assert [brand["reviews"] for brand in market.items("/brands")] == [10, 10]
    market.ok("DELETE", f"/imports/{first['id']}")
    assert [(brand["name"], brand["reviews"]) for brand in market.items("/brands")] == [("Figo", 10)]


def test_after_a_merge_a_post_and_a_deletion_reach_both_twins(product):
    market, rows, _ = with_twins(product)
    assert market.post([review(id="r0", brand="Figo", text="Awful")])["updated"] == 1
    market.ok("DELETE", "/reviews/r1")
    market.ok("DELETE", "/reviews/r2", brand="Figo")
    assert [text for text, _, _ in contents(market)[:3]] == ["Awful", "Awful", "No 3"]
    market.ok("DELETE", "/brands/Figo/aliases/Fgio")
    assert [market.imported(rows, brand=name)["deleted"] for name in ("Fgio", "Figo")] == [2, 2]


def test_a_deleted_review_stays_deleted_when_a_former_name_is_removed(product):
    market, rows = product.market(), [review(id=f"r{n}") for n in range(3)]
    market.imported(rows, brand="Fgio")
    market.ok("DELETE", "/reviews/r0")
    for old, new in (("Fgio", "Figo"), ("Figo", "Fgio"), ("Fgio", "Figo")):
        market.ok("PATCH", f"/brands/{old}", {"name": new})
    market.ok("DELETE", "/brands/Figo/aliases/Fgio")
    assert market.imported(rows, brand="Figo")["deleted"] == 1
