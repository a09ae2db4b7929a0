"""What every page does with a mistake, a reload, a double click and a wait."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.dashboard.test_access import browser as client_of
from tests.harness import KEY, review, simulated
from tests.internet import URL, reply


@pytest.fixture(scope="module")
def market(served):
    """Every brand has a product named Mini."""
    reviews = [row | {"product": "Mini"} for row in simulated(first="2026-04", per_month=20)]
    return served.market("coffee", warm_up=300, analyses=["neighbours"]).load(reviews)


def refusal(page):
    """Chromium logs a page that has an error's status."""
    expect(page.get_by_role("alert")).to_be_visible()
    page.wait_for_load_state()
    page.faults[:] = [fault for fault in page.faults if not re.search(r"status of 4(04|09|22)", str(fault))]
    return page.get_by_role("alert").inner_text()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_a_destination_is_added_once_and_its_page_waits_without_wiping_anything(page, served, deliver):
    market = served.market("hooks")
    page.goto("/markets/hooks/webhooks")
    page.get_by_label("Send to").select_option("json")
    page.get_by_label("Name").fill("Care team")
    page.get_by_label("Address").fill("hooks.example")
    page.get_by_label("Topic alerts").uncheck()
    press(page, "Add")
    assert "“Address” must be a web address" in refusal(page)
    expect(page.get_by_label("Name")).to_have_value("Care team")
    expect(page.get_by_label("Topic alerts")).not_to_be_checked()

    page.get_by_label("Address").fill(URL)
    page.get_by_role("button", name="Add").dblclick(delay=20)
    expect(page.get_by_text("whsec_")).to_be_visible()
    page.wait_for_load_state()
    assert page.reload().request.method == "GET"
    expect(page.get_by_text("whsec_")).to_have_count(0)
    assert [(each["name"], each["format"]) for each in market.items("/webhooks")] == [("Care team", "json")]

    press(page, "Send a test")
    page.get_by_role("button", name="Send a test").hover()
    page.mouse.down(click_count=2)  # a double click's second half, which lands on the next page
    page.mouse.up(click_count=2)
    page.get_by_label("Address").press_sequentially("https://oth")
    served.internet.answer = lambda _: reply(500)
    deliver()
    expect(page.get_by_role("cell", name="Failing, will be tried again")).to_be_visible()
    expect(page.locator("#status")).to_contain_text("“Care team” is failing")
    page.keyboard.type("er")
    expect(page.get_by_label("Address")).to_have_value("https://other")
    assert len(market.items("/webhooks/1/deliveries")) == 1


def test_a_dead_address_is_changed_and_what_failed_is_sent_again(page, served, deliver, audit):
    market, moved = served.market("moved"), f"{URL}/new"
    hook = market.ok("POST", "/webhooks", {"url": URL, "format": "slack"})["id"]
    market.ok("POST", f"/webhooks/{hook}/test")
    served.internet.answer = lambda request: reply(200 if request.url.path.endswith("/new") else 404)
    deliver()
    page.goto("/markets/moved/webhooks")
    page.get_by_text("Change its name, its address").click()
    page.get_by_label("Send it to").fill("hooks.example")
    press(page, "Save")
    assert "must be a web address" in refusal(page)
    page.get_by_label("Send it to").fill(moved)
    press(page, "Save")
    press(page, "Turn on again")
    audit()
    press(page, "Send again")
    deliver()
    expect(page.get_by_role("cell", name="Delivered")).to_be_visible()
    assert market.items("/webhooks")[0]["url"] == moved
    assert [len(each["attempts"]) for each in market.items(f"/webhooks/{hook}/deliveries")] == [2]


def test_an_empty_page_fills_in_with_its_charts_and_is_not_loaded_again(page, served):
    served.market("new").post([review(posted_at=f"2026-0{month}-10") for month in (4, 5, 6)])
    page.goto("/markets/new/why")
    expect(page.get_by_text("This page fills in by itself")).to_be_visible()
    page.evaluate("window.isTheSamePage = true")
    served.work()
    expect(page.locator(".chart canvas").first).to_be_visible()
    assert page.evaluate("window.isTheSamePage")


def test_a_bad_period_or_product_keeps_the_form_and_products_keep_their_brands(page, market, audit):
    page.goto("/markets/coffee/reviews")
    page.get_by_label("Search").fill("lid")
    page.locator("[name=since]").select_option("2026-06")
    page.locator("[name=slice]").select_option("2026-04")
    press(page, "Show")
    assert "The period ends before it begins" in refusal(page)
    assert [page.locator(f"main form [name={name}]").first.input_value() for name in ("q", "since", "slice")] == [
        *("lid", "2026-06", "2026-04")
    ]

    page.set_viewport_size({"width": 320, "height": 700})
    page.goto("/markets/coffee/analyses/neighbours?brand=Cinderpot&product=Mni")
    assert "no product named 'Mni'" in refusal(page)
    expect(page.get_by_label("Product", exact=True)).to_have_value("Mni")
    audit()
    page.get_by_label("Product", exact=True).fill("Mini")
    press(page, "Show")
    expect(page.get_by_role("heading", name="Nearest to Mini, by Cinderpot")).to_be_visible()
    others = market.items("/neighbours", product="Mini", brand="Cinderpot")
    assert page.locator("tbody th small").all_inner_texts() == [each["brand"] for each in others]
    assert len({each["brand"] for each in others} - {"Cinderpot"}) == 5
    assert "Several brands" in market.get("/neighbours", product="Mini")["detail"]


def test_on_a_phone_no_header_breaks_inside_a_word_and_languages_have_names(page, market):
    broken = """() => [...document.querySelectorAll("th, h1, h2")].flatMap((header) => {
        const [texts, found] = [document.createTreeWalker(header, NodeFilter.SHOW_TEXT), []];
        while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) found.push(word[0]);
        }
        return found;
    })"""
    page.set_viewport_size({"width": 320, "height": 700})
    for path in ("", "/heat-map", "/reviews?language=ko"):
        page.goto(f"/markets/coffee{path}")
        assert page.evaluate(broken) == []
    expect(page.locator("[name=language] :checked")).to_have_text("Korean")


def test_the_watch_list_shows_with_the_alerts_and_is_changed(page, served):
    market = served.market("watched").load([review(brand=brand) for brand in ("Acme", "Bolt", "Crest")])
    market.ok("PATCH", "", {"alerts": {"brands": ["Bolt"]}})
    page.goto("/markets/watched/alerts")
    expect(page.get_by_text("Alerts are raised only for Bolt.")).to_be_visible()
    page.get_by_role("link", name="Watch list").click()
    page.get_by_text("Watch 1 brand").click()
    page.get_by_role("checkbox", name="Acme").check()
    press(page, "Try on the past")
    press(page, "Use these settings")
    assert market.get()["alerts"]["brands"] == ["Acme", "Bolt"]
    expect(page.get_by_text("only for Acme, Bolt.")).to_be_visible()


def test_an_unknown_path_is_a_page_but_not_under_v1(page):
    assert page.goto("/markets/coffee/nowhere").status == 404
    expect(page.get_by_text("There is no page at this address")).to_be_visible()
    page.faults.clear()
    assert page.request.get("/v1/nowhere").json()["status"] == 404


def test_a_digest_by_e_mail_is_added_once_and_changed(embedded):
    def post(path="", **fields):
        return admin.post(f"/markets/m/webhooks{path}", data=form | fields)

    market, admin = embedded.market(), client_of(embedded, KEY)
    market.post([review(brand=brand) for brand in ("Acme", "Bolt")])
    form = {"csrf": admin.csrf, "format": "email", "url": "ann@example.com; bo@example.com", "events": "digest"}
    form |= {"every": "month", "brand": "Acme", "rival": "Bolt"}
    assert "needs a mail server" in post().text
    admin.app.state.guard = replace(embedded.internet.guard, allows_mail=True)
    assert [post(**fields).status_code for fields in ({"url": "ann"}, {"format": "slack"}, {}, {})] == [
        *(422, 422, 303, 409)
    ]
    [added] = market.items("/webhooks")
    assert (added["name"], added["url"]) == ("E-mail", "mailto:ann@example.com,bo@example.com")
    assert added["digest"] == {"every": "month", "brand": "Acme", "rivals": ["Bolt"]}

    post(f"/{added['id']}", name="The boss", every="week", rival=[], url="cy@example.com")
    assert market.items("/webhooks")[0]["url"] == "mailto:cy@example.com"
    post(f"/{added['id']}/digest")
    text = admin.get("/markets/m/webhooks").text
    assert all(words in text for words in ("<h2>The boss", "Weekly digest on Acme\n", "<td>Weekly digest"))


def test_a_form_without_its_token_puts_nothing_in_a_page(embedded):
    embedded.market()
    refused = client_of(embedded, KEY).post("/markets/m/webhooks", data={"url": URL})
    assert (refused.status_code, URL in refused.text) == (403, False)
