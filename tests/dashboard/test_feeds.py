from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.harness import NOW
from tests.stand_ins import LINKS, TRUSTPILOT_KEY, entries, poll, standing_in_for


def test_feeds_are_previewed_added_mended_paused_and_removed(page, served, audit):
    market = served.market()
    with standing_in_for(served) as services, ThreadPoolExecutor() as threads:  # Playwright's loop has this thread
        services.add("app_store", entries(12, NOW, text="<b>Syncs</b> well."))
        services.add("trustpilot", entries(3, NOW))
        page.goto("/markets/m/feeds")
        page.get_by_label("Links").fill(f"{LINKS['app_store']['url']}\nhttps://apps.apple.com/us/app/bolt/id2")
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#previews")).to_contain_text("<b>Syncs</b> well.")
        expect(page.locator("#previews")).to_contain_text("The link may be wrong")
        audit()
        page.get_by_role("button", name="Add").click()
        acme, bolt, third = (page.get_by_role("region", name=f"Feed {number}") for number in (1, 2, 3))
        expect(acme).to_contain_text("Fetching")
        page.get_by_label("Links").fill(LINKS["trustpilot"]["url"])
        page.get_by_label("Key, if it needs one").fill("wrong")
        threads.submit(poll, served).result()
        expect(acme).to_contain_text("12 new.")
        expect(bolt).to_contain_text("gave no reviews in US")
        page.get_by_role("button", name="Add").click()
        expect(third).to_be_visible()
        third.get_by_text("Change", exact=True).click()
        third.get_by_label("New key").fill(TRUSTPILOT_KEY)
        with page.expect_navigation():
            third.get_by_role("button", name="Save").click()
        threads.submit(poll, served).result()
        expect(third).to_contain_text("3 new.")
        audit()
        for _ in range(2):  # the third failure stops a feed
            threads.submit(poll, served).result()
        page.goto("/markets/m/reviews")
        expect(page.locator("#status")).to_contain_text("The feed for Bolt (App Store 2) has stopped")
        page.locator("#status").get_by_role("link", name="Feeds").click()
        acme.get_by_text("Change", exact=True).click()
        acme.get_by_label("Brand").fill("Apex")
        acme.get_by_role("button", name="Save").click()
        expect(acme.get_by_role("heading")).to_contain_text("Apex")
        acme.get_by_role("link", name="Undo").click()
        expect(page.locator("main")).to_contain_text("This removes 12 reviews")
        audit()
        page.get_by_role("button", name="Undo and pause").click()
        expect(acme).to_contain_text("Paused")
        assert market.items("/reviews", brand="Apex") == []
        third.get_by_role("button", name="Pause").click()
        third.get_by_role("button", name="Resume").click()
        bolt.get_by_role("button", name="Check now").click()
        expect(bolt).not_to_contain_text("Failing")
        page.once("dialog", lambda dialog: dialog.accept())
        bolt.get_by_role("button", name="Remove").click()
        expect(bolt).to_have_count(0)
        third.get_by_role("button", name="Check now").click()
        expect(third).to_contain_text("Fetching")
    assert [(feed["id"], feed["paused"]) for feed in market.items("/feeds")] == [(1, True), (3, False)]


def test_a_refused_form_does_not_repeat_its_key(page, served):
    served.market("refused")
    page.goto("/markets/refused/feeds")
    page.get_by_label("Links").fill(link := LINKS["steam"]["url"])
    page.get_by_label("Key, if it needs one").fill("s3cret")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("#refused")).to_contain_text("Steam needs none")
    expect(page.get_by_label("Links")).to_have_value(link)
    assert "s3cret" not in page.content()
    page.faults.clear()  # the browser logs the 422


def test_each_link_has_its_own_brand_which_outlasts_a_refusal(page, served, audit):
    market = served.market("rivals")
    with standing_in_for(served) as services:
        links = [f"{services.url}/sheet"]
        page.goto("/markets/rivals/feeds")
        page.get_by_label("Links").fill(links[0])
        page.get_by_label("Brand of the file").fill("Ours")
        links += [LINKS["app_store"]["url"], "https://store.steampowered.com/agecheck/app/7/"]
        page.get_by_label("Links").fill("\n".join(links))
        expect(page.get_by_label("Brand of App Store 1")).to_have_value("Acme")
        page.get_by_label("Brand of Steam 7").fill("Moon Miner")
        audit()
        page.get_by_label("App Store countries").fill("Narnia")
        page.get_by_role("button", name="Add").click()
        expect(page.locator("#refused")).to_contain_text("two letters")
        expect(page.get_by_label("Brand of Steam 7")).to_have_value("Moon Miner")
        page.get_by_label("App Store countries").fill("")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_role("region").first).to_contain_text(links[0])
    assert [feed["brand"] for feed in market.items("/feeds")] == ["Ours", "Acme", "Moon Miner"]
    page.faults.clear()  # the browser logs the 422
