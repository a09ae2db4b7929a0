"""Importing again doubles nothing, and undoing an import leaves no mark."""

import random
from collections import Counter
from datetime import UTC, datetime
from itertools import count, cycle

import pytest

from service.base import limits
from service.base.errors import Invalid, NotFound
from service.intake.imports.files import File
from service.intake.imports.importing import import_files
from service.intake.imports.options import ImportOptions
from service.records.markets import get_market
from tests.harness import NOW, Market, as_csv, review
from tests.stand_ins import LINKS, entry, poll, standing_in_for


def export(first=0, last=30, *, ids=False):
    """Long texts, short ones that repeat, and none, at times that could be read either way round."""
    texts = ("Order {} came late, and nobody would tell me where it had got to.", "Great", "", "Fine {}")
    return [
        ({"id": f"r{n}"} if ids else {})
        | {"date": f"{1 + n // 4:02}/{1 + n // 24:02}/2025 10:{n % 60:02}", "rating": 1 + n * 7 % 5}
        | {"title": f"Visit {n}", "text": texts[n % 4].format(n)}
        for n in range(first, last)
    ]


def counts(report):
    return report["created"], report["updated"], report["unchanged"]


def stored(market):
    return sorted(market.items("/reviews"), key=lambda row: (row["brand"], row["id"]))


DAY_FIRST = {"brand": "Acme", "date_order": "dmy"}


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize(
    "other", [{"column": "title="}, {"column": ["text=title", "title="]}, {"date_order": "mdy"}, {"source": "Shop"}]
)
def test_a_file_imported_again_with_other_options_is_an_update(embedded, ids, other):
    market, rows = embedded.market(), export(ids=ids)
    market.imported(rows, **DAY_FIRST)
    first = stored(market)
    again = market.imported(rows, **DAY_FIRST | other)
    assert (again["created"], len(stored(market))) == (0, 30)
    market.ok("DELETE", f"/imports/{again['id']}")
    assert stored(market) == first


@pytest.mark.parametrize("ids", [False, True])
def test_next_weeks_export_adds_what_is_new_and_updates_what_was_edited(product, ids):
    market, later = product.market(), export(10, 40, ids=ids)
    market.imported(export(ids=ids), **DAY_FIRST)
    later[6] |= {"text": "They put it right."} | ({"date": "20/02/2025 09:00"} if ids else {})
    preview = market.imported(later, dry_run=True, **DAY_FIRST)
    assert counts(preview) == counts(market.imported(later, **DAY_FIRST)) == (10, 1, 19)
    assert len(stored(market)) == 40


def test_another_tools_export_of_the_same_reviews_adds_none(product):
    market = product.market()
    market.imported(export(ids=True), source="shop", **DAY_FIRST)
    assert market.imported(export(0, 40), source="scraper", **DAY_FIRST)["created"] == 10


def test_undoing_removes_what_was_added_and_restores_what_was_changed(product):
    market = product.market()
    market.imported(export(ids=True), **DAY_FIRST)
    product.work()
    before = stored(market), market.scores(), market.items("/brands")
    mistake = [row | {"rating": 1, "brand": "Acme"} for row in export(20, 40, ids=True)]
    report = market.imported([*mistake, mistake[0] | {"brand": "Oops"}], date_order="dmy")
    product.work()
    market.ok("DELETE", f"/imports/{report['id']}")
    product.work()
    assert (stored(market), market.scores(), market.items("/brands")) == before
    assert [each["state"] for each in market.items("/imports")] == ["undone", "done"]
    assert market.imported(mistake, date_order="dmy")["created"] == 10  # it was no deletion on purpose


def test_undoing_leaves_what_has_been_posted_since(product):
    market = product.market()
    report = market.imported(export(ids=True), **DAY_FIRST)
    market.post([review(id="r3", text="Edited since")])
    market.ok("DELETE", f"/imports/{report['id']}")
    assert [row["text"] for row in stored(market)] == ["Edited since"]
    assert product.market("other").call("DELETE", f"/imports/{report['id']}").status_code == 404


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("options", [{}, {"source": "Shop"}, {"date_order": "mdy"}])
def test_a_review_that_was_deleted_on_purpose_does_not_come_back(embedded, ids, options):
    market = embedded.market()
    market.imported(export(ids=ids), **DAY_FIRST)
    for words in ("Order 8 ", "Fine 11"):
        market.ok("DELETE", f"/reviews/{market.items('/reviews', q=words)[0]['id']}")
    again = market.imported(export(ids=ids), **DAY_FIRST | options)
    assert (again["deleted"], len(stored(market))) == (2, 28)
    assert "2 " in market.items("/imports")[0]["detail"].partition("unchanged")[2]


def test_a_deleted_review_stays_deleted_when_its_import_is_undone_and_run_again(product):
    market = product.market()
    report = market.imported(export(ids=True), **DAY_FIRST)
    market.ok("DELETE", "/reviews/r8")
    market.ok("DELETE", f"/imports/{report['id']}")
    assert market.items("/brands") == []
    for dry_run in (True, False):
        again = market.imported(export(ids=True), dry_run=dry_run, **DAY_FIRST)
        assert (again["created"], again["deleted"]) == (29, 1)
    assert market.imported(export(ids=True), **DAY_FIRST | {"brand": "Rival"})["created"] == 30


@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_import_belongs_to_its_market_whatever_becomes_of_the_name(product, monkeypatch, tmp_path, is_deleted):
    def interfere(state, done):
        if state == "storing" and done < 0.5:
            market.ok(*(("DELETE",) if is_deleted else ("PATCH", "", {"name": "renamed"})))
            product.market()

    def run():
        files = [File(path.name, lambda: path.open("rb"))]
        return import_files(product.db, found, files, ImportOptions(**DAY_FIRST), lambda: product.now, interfere)

    market, path = product.market(), tmp_path / "reviews.csv"
    path.write_text(as_csv(export()))
    monkeypatch.setattr(limits, "BATCH_REVIEWS", 10)
    with product.db.read() as session:
        found = get_market(session, "m")
    if is_deleted:
        with pytest.raises(NotFound, match="deleted during"):
            run()
    else:
        assert run().created == Market(product, "renamed").get()["reviews"] == 30
    assert market.get()["reviews"] == 0


def test_the_limit_on_brands_holds_against_a_write_during_an_import(product, monkeypatch, tmp_path):
    def interfere(state, _):
        if state == "checking":
            market.post([review(brand="Rival")])

    market, path = product.market(), tmp_path / "reviews.csv"
    path.write_text(as_csv([review(brand=name) for name in ("Acme", "Nova")]))
    monkeypatch.setattr(limits, "BRANDS", 2)
    with product.db.read() as session:
        found = get_market(session, "m")
    files = [File(path.name, lambda: path.open("rb"))]
    with pytest.raises(Invalid, match="limit"):
        import_files(product.db, found, files, ImportOptions(), lambda: product.now, interfere)
    assert [brand["name"] for brand in market.items("/brands")] == ["Rival"]


def after_undoing_one(market, standing, chance):
    market.ok("DELETE", f"/imports/{chance.choice(sorted(standing))}")
    left = {each["id"] for each in market.items("/imports") if each["state"] != "undone"}
    return {number: held for number, held in standing.items() if number in left}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_files_posts_feeds_and_undos_stores_each_review_once(embedded, seed):
    chance, market = random.Random(seed), embedded.market()
    texts = ("Order {0} came {0} days late, and nobody would tell me where it was.", "Great", None, "Fine {}")
    truth = [
        entry(
            500 + n,
            datetime(2026, 6, 1 + n // 4, 10, 1 + n % 14, 7, tzinfo=UTC),
            1 + n * 7 % 5,
            text and text.format(n),
        )
        for n, text in zip(range(88), cycle(texts))
    ]
    spans, standing, sent = [range(first, first + length) for first in (0, 16, 40) for length in (24, 48)], {}, set()

    def as_rows(entries, *fields):
        length = chance.choice([10, 25])  # a bare date, or the time too
        return [
            {"brand": "Acme", "posted_at": each["at"].isoformat()[:length], "source": "Trustpilot"}
            | {name: each[name] for name in ("rating", "text", *fields)}
            for each in entries
        ]

    with standing_in_for(embedded) as services:
        services.add("trustpilot", truth[48:])
        for _ in range(10):
            action = chance.choice(["file", "no ids", "no ids", "post", "feed", "strangers", "undo"])
            span = chance.choice(spans)
            entries = [truth[n] for n in span]
            if action in ("file", "no ids"):
                standing[market.imported(as_rows(entries, *["id"] * (action == "file")))["id"]] = span
            elif action == "post":
                market.post(as_rows(entries, "id"))
                sent.update(span)
            elif action == "feed" and not market.items("/feeds"):
                market.ok("POST", "/feeds", LINKS["trustpilot"] | {"brand": "Acme"})
                poll(embedded)
                sent.update(range(48, 88))
            elif action == "strangers":
                before, others = stored(market), [each | {"at": NOW, "text": f"Shop {each['id']}"} for each in entries]
                if (reply := market.upload(as_rows(others, "id"))).status_code != 409:
                    assert counts(reply.json()) == (len(others), 0, 0)
                    market.ok("DELETE", f"/imports/{reply.json()['id']}")
                assert stored(market) == before
            elif action == "undo" and standing:
                standing = after_undoing_one(market, standing, chance)

            held = (truth[n] for n in sent.union(*standing.values()))
            expected = Counter((str(each["at"].date()), each["rating"], each["text"]) for each in held)
            assert Counter((row["posted_at"][:10], row["rating"], row["text"]) for row in stored(market)) == expected
            assert {truth[n]["id"] for n in sent} <= {row["id"] for row in stored(market)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_any_imports_repeats_merges_and_undos_give_the_scores_of_the_distinct_reviews(embedded, seed):
    chance, markets = random.Random(seed), (embedded.market(f"m{number}") for number in count())
    market, ids, is_merged = next(markets), bool(seed % 2), False
    market.post(anchors := [review(id="anchor", brand=name) for name in ("Figo", "Fgio")])
    spans, standing = [(first, first + length) for first in (0, 16, 40) for length in (24, 48)], {}

    def as_scored(market):
        return {cell: row | {"copies": None} for cell, row in market.scores().items() if row["reviews"]}

    for _ in range(12):
        action = chance.choice(["import", "import", "undo", "merge"] if standing else ["import"])
        if action == "import":
            name, span = chance.choice(["Figo"] if is_merged else ["Figo", "Fgio"]), chance.choice(spans)
            source = {"source": chance.choice(["Shop", "shop"])}
            standing[market.imported(export(*span, ids=ids), brand=name, date_order="dmy", **source)["id"]] = name, span
        elif action == "undo":
            standing = after_undoing_one(market, standing, chance)
        elif not is_merged:
            is_merged = market.ok("POST", "/brands/Figo/aliases", {"alias": "Fgio"})
        if chance.random() < 0.5:
            embedded.work()

    clean = next(markets)
    clean.post(anchors[: 1 if is_merged else 2])
    for brand in ("Figo", "Fgio"):
        own = [span for name, span in standing.values() if brand == ("Figo" if is_merged else name)]
        if numbers := sorted({number for span in own for number in range(*span)}):
            rows = [row for number in numbers for row in export(number, number + 1, ids=ids)]
            clean.imported(rows, brand=brand, date_order="dmy", source="shop")
    embedded.work()
    assert as_scored(market) == as_scored(clean)


def daily(product, days, at=lambda day: ""):
    text = "On day {} the {} was not what the picture had led me to expect."
    return [{"date": f"2025-03-{day:02}{at(day)}", "rating": 3, "text": text.format(day, product)} for day in days]


@pytest.mark.parametrize("at", ["T12:00:00", "T00:00:00-08:00", "T23:59:59", "T08:41:07"])
def test_a_time_that_every_row_has_makes_no_edit(embedded, at):
    market, mint = embedded.market(), daily("mint", range(1, 21), lambda _: at)
    market.imported(mint, brand="Acme")
    later = [*mint[:9], *daily("mango", [10], lambda _: at), *mint[10:]]
    assert counts(market.imported(later, brand="Acme")) == (1, 0, 19)


def test_a_shared_moment_makes_no_edit_in_a_file_of_other_reviews_or_where_it_is_not_alone(embedded):
    mint, mango, lime = (daily(name, range(1, 21), "T10:{:02}".format) for name in ("mint", "mango", "lime"))
    for number, (first, second, created) in enumerate(
        [
            (mint, [mint[0], *mango[1:-1], mint[-1]], 18),
            (mint, [*mint[:9], mango[9], lime[9], *mint[10:]], 2),
            ([*mint, lime[9]], [*mint, mango[9]], 1),
        ]
    ):
        market = embedded.market(f"m{number}")
        market.imported(first, brand="Acme")
        assert counts(market.imported(second, brand="Acme"))[:2] == (created, 0)


def test_a_few_reviews_posted_on_two_sites_drop_no_short_ones(embedded):
    others = [*range(1, 10), *range(11, 21)]
    market, both = embedded.market(), [row for name in ("mint", "mango", "lime") for row in daily(name, [10])]
    short = [row | {"text": "Great app"} for row in daily("", range(1, 21))]
    market.imported([*both, *short, *daily("cone", others)], brand="Acme", source="play")
    market.imported([*short, *both, *daily("tub", others)], brand="Acme", source="ios")
    assert market.items("/brands")[0]["reviews"] == 3 + 2 * len(short) + 2 * len(others)


def numbered(texts, pattern="{}", first=1, at="2025-03-10"):
    return [review(id=pattern.format(n), posted_at=at, text=text) for n, text in enumerate(texts, first)]


@pytest.mark.parametrize("pattern", ["{}", "review-{:06}"])
@pytest.mark.parametrize("at", ["2025-03-10", "2025-03-10T12:00:00"])
@pytest.mark.parametrize("size", [2, 40])
def test_two_files_numbered_alike_for_one_day_overwrite_nothing(embedded, pattern, at, size):
    market = embedded.market()
    first = numbered([f"Lid a{n} leaks" for n in range(size)], pattern, at=at)
    second = numbered([f"Snug b{n} fit" for n in range(40)], pattern, at=at)
    assert market.upload(first, second).status_code == 409
    market.imported(first)
    assert "--column id=" in market.upload(second).json()["detail"]
    assert counts(market.imported(second, column="id=")) == (40, 0, 0)


@pytest.mark.parametrize(
    ("at", "text"), [("2025-03-10", "Update: mended. The lid leaks"), ("2025-03-10T10:41:07", "All is well now")]
)
def test_a_lone_edit_is_known_by_its_words_or_its_time_of_day(embedded, at, text):
    market = embedded.market()
    market.imported(numbered(["The lid leaks"], at=at))
    assert counts(market.imported(numbered([text], at=at))) == (0, 1, 0)


@pytest.mark.parametrize(("pattern", "new"), [("5f3a9c0e71b{}", 0), ("5f3a9c0e71b{}", 5)])
def test_an_export_of_new_and_changed_rows_updates_its_edits(embedded, pattern, new):
    market = embedded.market()
    market.imported(numbered([f"Lid {n} leaks" for n in range(20)], pattern, first=500))
    later = numbered(["Mended"] * 3 + ["Snug"] * new, pattern, first=517, at="2025-04-01")
    assert counts(market.imported(later)) == (new, 3, 0)


def test_a_refusal_over_ids_says_what_to_do_with_edits(embedded):
    market = embedded.market()
    market.imported(first := numbered([f"Lid {n} leaks" for n in range(20)], first=500))
    edits = numbered(["Mended"] * 3, first=517, at="2025-04-01")
    assert "would count them twice" in market.upload(edits).json()["detail"]
    assert counts(market.imported(first[:17] + edits)) == (0, 3, 17)


@pytest.mark.parametrize("undone", [0, 1])
def test_reviews_known_by_their_content_keep_their_ids_and_outlive_either_import(product, undone):
    market, files = product.market(), [export(ids=True), [row | {"id": f"tp-{row['id']}"} for row in export(ids=True)]]
    reports = [market.imported(rows, source=f"s{n}", **DAY_FIRST) for n, rows in enumerate(files)]
    market.ok("DELETE", f"/imports/{reports[undone]['id']}")
    assert {(row["source"], row["id"]) for row in stored(market)} == {("s0", row["id"]) for row in files[0]}
    assert market.imported(files[1], source="s1", **DAY_FIRST)["created"] == 0


def test_a_deleted_review_stays_out_of_another_tools_export(embedded):
    market = embedded.market()
    market.imported(export(ids=True), source="shop", **DAY_FIRST)
    market.imported([row | {"id": f"tp-{row['id']}"} for row in export(ids=True)], source="tp", **DAY_FIRST)
    market.ok("DELETE", "/reviews/r11")
    longer = [row | {"id": f"tp-{row['id']}"} for row in export(0, 31, ids=True)]
    assert market.imported(longer, source="tp", **DAY_FIRST)["deleted"] == 1


def test_posted_reviews_known_by_their_content_keep_their_ids(embedded):
    market, rows = embedded.market(), numbered([row["text"] for row in daily("mint", range(1, 6))], "own-{}")
    market.post(rows)
    assert counts(market.imported([row | {"id": f"tp-{row['id']}"} for row in rows], source="tp")) == (0, 0, 5)


@pytest.mark.parametrize("at", ["", "T10:41:07"])
def test_a_deleted_short_review_without_an_id_stays_out_under_another_source(embedded, at):
    market, rude = embedded.market(), {"date": f"2025-03-10{at}", "rating": 1, "text": "Budi was rude"}
    market.imported([rude], brand="Acme")
    market.ok("DELETE", f"/reviews/{stored(market)[0]['id']}")
    again = market.imported([*daily("mint", [9]), rude], brand="Acme", source="play")
    assert (again["created"], again["deleted"]) == (1, 1)


def test_undoing_removes_its_brand_though_it_was_renamed(product):
    market = product.market()
    report = market.imported(export(), **DAY_FIRST)
    market.ok("PATCH", "/brands/Acme", {"name": "Apex"})
    market.ok("DELETE", f"/imports/{report['id']}")
    assert market.items("/brands") == []
