"""From an alert to its version's reviews, and pages narrowed by attributes."""

import csv

import pytest
from playwright.sync_api import expect

from tests.harness import bad_release

MARKUP = "<img src=x>"


@pytest.fixture(scope="module", autouse=True)
def market(served):
    reviews = bad_release()
    reviews[-1]["attributes"][MARKUP] = MARKUP
    market = served.market("coffee", warm_up=400).load(reviews).without_problems()
    market.plant("The lid leaks", "leak", "drip", "dribble", "seal")
    return market


def test_an_alert_and_its_causes_lead_to_the_reviews_of_the_version(page, market, audit):
    [alert] = market.items("/alerts", kind="score")
    page.goto("/markets/coffee/alerts")
    expect(page.locator("[data-sits]")).to_contain_text(alert["concentration"]["text"])
    page.locator("article h2 a").click()
    expect(page.locator("[data-sits]").first).to_contain_text(alert["concentration"]["text"])
    audit()
    page.goto(f"{page.url}&by=topic")
    page.locator("article [data-sits] a").first.click()
    expect(page.locator("#count")).to_have_text(f"{alert['drivers'][0]['concentration']['reviews']} reviews")
    expect(page.locator("#narrowed")).to_contain_text("Only reviews on version 5.2 count")
    page.get_by_role("link", name="Show all").click()
    expect(page.locator("#narrowed")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "subject"), [("heat-map",) * 2, ("priorities", "problems"), ("why", "drivers"), ("reviews",) * 2]
)
def test_a_choice_of_values_holds_for_a_page_and_its_file(page, market, audit, name, subject):
    asked = {"brand": "Cinderpot", "slice": "2026-04"}
    page.goto(f"/markets/coffee/{name}?brand=Cinderpot&since=2026-04&slice=2026-04")
    page.locator("#narrow summary").click()
    page.get_by_label("DE", exact=True).check()
    if name == "heat-map":
        expect(page.get_by_label(MARKUP, exact=True)).to_be_visible()
        audit()
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#narrow summary")).to_have_text("Only from DE")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save CSV").click()
    with saved.value.path().open(encoding="utf-8-sig") as lines:
        rows = list(csv.DictReader(lines))
    column = {"drivers": "contribution", "reviews": "id"}.get(subject, "reviews")
    expected = market.get(f"/exports/{subject}.json", **asked, where="country:DE", by="problem")
    assert [row[column] for row in rows] == [str(each[column]) for each in expected] != []


def test_a_column_is_kept_on_request_and_again_next_time(page, served):
    market = served.market("apps")
    for number in (1, 2):
        content = f"app,date,rating,appVersion,Plan: name,author\nAcme,2026-05-0{number},4,5.10,Pro,Ann".encode()
        page.goto("/markets/apps/imports")
        page.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
        if number == 1:
            page.get_by_label("Also keep").select_option(label="Plan: name")
        expect(page.get_by_role("region", name="Preview")).to_contain_text("Plan name Pro")
        expect(page.get_by_label("Also keep")).to_have_count(2)
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Stored 1 new review")).to_be_visible()
    assert [each["attributes"] for each in market.items("/reviews")] == [{"version": "5.10", "Plan name": "Pro"}] * 2
