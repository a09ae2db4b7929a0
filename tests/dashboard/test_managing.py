"""Dropping files, and changing or deleting things, without the command line."""

import io
import re
import zipfile

from playwright.sync_api import expect

from tests.harness import review


def export(name, *days):
    rows = "".join(f"2026-05-{day:02},8,The lid leaks on day {day} of {name[:4]},Gift {day}\n" for day in days)
    return {"name": name, "mimeType": "text/csv", "buffer": f"Date,Rating,Text,Remark\n{rows}".encode()}


def drop(page, *files):
    page.locator("[type=file]").set_input_files(files)
    return [page.locator("#files").get_by_role("group", name=file["name"]) for file in files]


def type_in(card, label, text):
    card.get_by_label(label).fill(text)
    card.get_by_label(label).blur()


def press(within, name, role="button"):
    control = within.get_by_role(role, name=name)
    with control.page.expect_navigation():
        control.click()


def counts(market):
    return {brand["name"]: brand["reviews"] for brand in market.items("/brands")}


def test_files_get_their_own_choices_which_are_remembered_and_an_import_is_undone(page, served, audit):
    market = served.market("files")
    page.goto("/markets/files/imports")
    acme, bolt = drop(page, export("shop1-2026-05-08.csv", 1, 2, 3), export("bolt.csv", 1, 2))
    type_in(acme, "Brand of every row", "Acme")
    acme.get_by_label("Title column").select_option(label="Remark")
    type_in(acme, "Rating scale", "1 10")
    expect(acme.get_by_role("alert")).to_contain_text("“Rating scale” must be the lowest")
    expect(acme.get_by_label("Title column")).to_have_value("title=Remark")
    type_in(acme, "Rating scale", "1-10")
    expect(page.get_by_role("button", name="Import 1 of 2 files")).to_be_visible()
    type_in(bolt, "Brand of every row", "Bolt")
    type_in(bolt, "Rating scale", "0-10")
    expect(bolt).to_contain_text("2 new")
    audit()
    page.get_by_role("button", name="Import 2 files").dblclick()
    expect(page.get_by_role("link", name="Undo")).to_have_count(2)
    stored = {(each["brand"], bool(each["title"]), round(each["rating"], 1)) for each in market.items("/reviews")}
    assert stored == {("Acme", True, 4.1), ("Bolt", False, 4.2)}

    acme, unknown = drop(page, export("shop1-2026-05-15.csv", 2, 3, 4), export("shop2-2026-05-15.csv", 9))
    expect(acme).to_contain_text("1 new, 0 changed, 2 already stored")
    expect(acme).to_contain_text("remembered from shop1-2026-05-08.csv")
    expect(acme).to_contain_text("“Brand of every row: Acme”, “Rating scale: 1-10”, the columns.")
    expect(acme.get_by_label("Title column")).to_have_value("title=Remark")
    expect(unknown.get_by_label("Rating scale")).to_have_value("")
    expect(unknown.get_by_role("alert")).to_contain_text("no column for the brand")
    acme.get_by_role("button", name="for all the files").click()
    expect(unknown.get_by_role("region", name="Preview")).to_contain_text("Gift 9")
    page.get_by_role("button", name="Import 2 files").click()
    expect(page.get_by_role("link", name="Undo")).to_have_count(4)
    assert counts(market) == {"Acme": 5, "Bolt": 2}

    press(page.locator("#uploads").get_by_role("group", name="shop1-2026-05-08.csv"), "Undo", "link")
    expect(page.locator("main")).to_contain_text("This removes 1 review that it added")
    assert counts(market)["Acme"] == 5
    press(page, "Undo the import")
    expect(page.locator("#uploads")).to_contain_text("Undone")
    assert counts(market) == {"Acme": 4, "Bolt": 2}


def test_no_dropped_file_is_lost_to_a_second_drop_or_to_leaving_the_page(page, served):
    market, held, questions = served.market("several", rating_scale=[1, 10]), [], []
    page.on("dialog", lambda dialog: (questions.append(dialog.type), dialog.dismiss()))
    page.route(re.compile("dry_run=false"), lambda route: held.append(route))
    page.goto("/markets/several/imports")
    onward = page.get_by_role("link", name="See where the brands stand")

    def let_one_through():
        while not held:
            page.wait_for_timeout(20)
        held.pop().continue_()

    cards = drop(page, export("acme.csv", 1, 2)) + drop(page, export("bolt.csv", 3), export("stray.csv", 4))
    type_in(cards[0], "Brand of every row", "Acme")
    type_in(cards[1], "Brand of every row", "Bolt")
    page.get_by_role("button", name="Import 2 of 3 files").click()
    let_one_through()
    expect(page.get_by_role("button", name="with 1 to go")).to_be_disabled()
    expect(onward).to_be_hidden()
    with page.expect_event("dialog"):
        page.get_by_role("link", name="Feeds").last.click(no_wait_after=True)

    [late] = drop(page, export("cogs.csv", 5))
    type_in(late, "Brand of every row", "Cog")
    let_one_through()
    cards[2].get_by_role("button", name="Leave this file out").click()
    page.get_by_role("button", name="Import", exact=True).click()
    let_one_through()
    press(page, "See where the brands stand", "link")
    assert (counts(market), questions) == ({"Acme": 2, "Bolt": 1, "Cog": 1}, ["beforeunload"])


def test_a_former_name_leads_to_the_renamed_brand_until_it_is_forgotten(page, served):
    market = served.market("renamed", rating_scale=[1, 10])
    market.post([review()])
    market.ok("PATCH", "/brands/Acme", {"name": "Apex"})
    page.goto("/markets/renamed/imports")
    [card] = drop(page, export("acme.csv", 1))
    type_in(card, "Brand of every row", "Acme")
    expect(card).to_contain_text("“Acme” is another name of Apex")
    expect(card.get_by_role("cell", name="Apex")).to_be_visible()

    page.goto("/markets/renamed/brands")
    expect(page.get_by_role("button", name="Split off")).to_have_count(0)
    press(page, "Forget this name: Acme")
    expect(page.locator("main")).to_contain_text("no review has moved")
    market.post([review(text="Under the old name")])
    assert counts(market) == {"Apex": 1, "Acme": 1}


def test_brands_are_merged_split_renamed_and_deleted(page, served, audit):
    market, odd = served.market("brands"), "A/B <b class=planted>"
    market.post([review(id=n, brand=name) for n, name in enumerate(["Cinderpot", "Cinderpot", "Cinderpott", odd])])
    page.goto("/markets/brands/brands")
    press(page, "Merge Cinderpott into Cinderpot")
    assert counts(market) == {"Cinderpot": 3, odd: 1}
    audit()
    press(page, "Split off: Cinderpott")
    assert counts(market) == {"Cinderpot": 2, "Cinderpott": 1, odd: 1}

    row = page.get_by_role("group", name="Cinderpott")
    row.get_by_label("New name").fill("CINDERPOT")
    press(row, "Rename")
    expect(page.get_by_role("alert")).to_contain_text("merge them instead")
    expect(row.get_by_label("New name")).to_have_value("CINDERPOT")
    assert "409" in page.faults.pop()
    row.get_by_label("New name").fill("Bolt")
    press(row, "Rename")
    press(page.get_by_role("group", name=odd), "Delete", "link")
    expect(page.get_by_role("heading", name=odd)).to_be_visible()
    expect(page.locator("main")).to_contain_text("This deletes 1 review and 0 alerts")
    assert odd in counts(market)
    press(page, "Delete the brand")
    assert counts(market) == {"Cinderpot": 2, "Bolt": 1}


def test_a_market_is_changed_renamed_and_deleted(page, served, audit):
    served.market("old").post([review(id=1), review(id=2)])
    page.goto("/markets/old/settings")
    audit()
    page.get_by_label("Name", exact=True).fill("New name")
    page.get_by_role("combobox", name="Language").select_option(label="German")
    press(page, "Save")
    assert served.call("GET", "/v1/markets/New name").json()["language"] == "de"
    press(page, "Delete", "link")
    expect(page.locator("main")).to_contain_text("This deletes 2 reviews of 1 brand")
    assert served.call("GET", "/v1/markets/New name").status_code == 200
    press(page, "Delete the market")
    assert served.call("GET", "/v1/markets/New name").status_code == 404


def test_a_key_is_shown_once_and_revoked(page, served, audit):
    served.market("ours"), served.market("theirs")
    press(page, "Keys", "link")
    page.get_by_label("Name", exact=True).fill("Agency")
    page.get_by_label("Only some markets").check()
    press(page, "Make the key")
    expect(page.get_by_role("alert")).to_contain_text("at least one market")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Agency")
    assert "422" in page.faults.pop()
    page.get_by_role("checkbox", name="ours").check()
    press(page, "Make the key")
    secret = page.locator("#secret").inner_text()
    audit()

    def status(market):
        return served.client.get(f"/v1/markets/{market}", headers={"Authorization": f"Bearer {secret}"}).status_code

    page.reload()
    assert secret not in page.content()
    expect(page.get_by_role("group", name="Agency")).to_contain_text(re.compile(r"Read\s+in ours"))
    press(page, "Revoke", "link")
    assert (status("ours"), status("theirs")) == (200, 403)
    press(page, "Revoke the key")
    assert status("ours") == 401


def test_every_market_counts_though_one_was_ticked_first(page, served):
    served.market("ticked")
    press(page, "Keys", "link")
    page.get_by_label("Name", exact=True).fill("Everywhere")
    page.get_by_label("Only some markets").check()
    page.get_by_role("checkbox", name="ticked").check()
    page.get_by_label("Every market", exact=True).check()
    expect(page.get_by_text("Which markets")).to_be_hidden()
    press(page, "Make the key")
    expect(page.get_by_role("group", name="Everywhere")).to_contain_text("in every market")


def test_the_tables_of_an_archive_get_brands_of_their_own_which_are_remembered(page, served):
    def archive(name, *files):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
            for file in files:
                zipped.writestr(file["name"], file["buffer"])
        [card] = drop(page, {"name": name, "mimeType": "application/zip", "buffer": packed.getvalue()})
        card.get_by_role("button", name="Give each its own brand").click()
        return [page.locator("#files").get_by_role("group", name=f"{name}: {file['name']}") for file in files]

    market = served.market("archive", rating_scale=[1, 10])
    page.goto("/markets/archive/imports")
    one, two = archive("all-2026-05-08.zip", export("shop.csv", 1, 2, 3), export("mall.csv", 4))
    type_in(one, "Brand of every row", "Acme")
    type_in(two, "Brand of every row", "Bolt")
    page.get_by_role("button", name="Import 2 files").click()
    expect(page.get_by_role("link", name="Undo")).to_have_count(2)
    assert counts(market) == {"Acme": 3, "Bolt": 1}

    one, two = archive("all-2026-05-15.zip", export("shop.csv", 3, 5), export("mall.csv", 6))
    expect(one).to_contain_text("1 new, 0 changed, 1 already stored")
    expect(two.get_by_label("Brand of every row")).to_have_value("Bolt")
    assert "no table of reviews named 'x'" in market.upload([review()], table="x").json()["detail"]
