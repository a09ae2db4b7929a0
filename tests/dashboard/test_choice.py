"""One choice of brand, rivals and period holds on every page, headline, picture and CSV."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import data_of, saved_slide
from tests.harness import review, simulated

SMALL = [f"Small {number}" for number in range(5)]
CHOICE = "brand=Cinderpot&rival=Aurelio&rival=Brewlark&since=2026-04&slice=2026-07"
PERIOD = "Apr 2026 to Jul 2026 so far"


@pytest.fixture(scope="module", autouse=True)
def market(served):
    """Twin's reviews are Aurelio's, but for a word that keeps them from being copies."""
    reviews = simulated(last="2026-07", per_month=45)
    twins = [row | {"brand": "Twin", "text": f"Well. {row['text']}"} for row in reviews if row["brand"] == "Aurelio"]
    small = [review(brand=name, text="The lid leaks and drips.", rating=2) for name in SMALL]
    return served.market("coffee", warm_up=400).load(reviews + twins + small)


def download(page, control):
    with page.expect_download() as saved:
        control.click()
    return saved.value


def saved_csv(page):
    file = download(page, page.get_by_role("link", name="Save CSV"))
    with file.path().open(encoding="utf-8-sig") as lines:
        return file.suggested_filename, list(csv.DictReader(lines))


def follow(page, *names):
    for name in names:
        with page.expect_navigation():
            page.get_by_role("banner").get_by_role("link", name=name, exact=True).click()


def test_the_heat_maps_headline_follows_the_rivals(page, market):
    cells = market.items("/heat-map", rivals="Aurelio,Brewlark", since="2026-04", slice="2026-07")
    clear = (each for each in cells if each["brand"] == "Cinderpot" and each["lead_is_clear"])
    worst = min(clear, key=lambda each: each["lead"] * each["share"])
    headlines = {
        CHOICE: f"Cinderpot trails Aurelio and Brewlark above all on “{worst['name']}”",
        "brand=Twin&rival=Aurelio": "There is no clear difference between Twin and Aurelio on any topic",
        "brand=Small 0&rival=Aurelio": "too few reviews",
    }
    for query, headline in headlines.items():
        page.goto(f"/markets/coffee/heat-map?{query}")
        expect(page.locator(".lead")).to_contain_text(headline)


def test_the_heat_map_saves_what_fits_a_slide_and_prints_whole(page, market):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/markets/coffee/heat-map?brand=Cinderpot")
    assert {row["brand"] for row in saved_csv(page)[1]} == set(page.locator(".heat thead th").all_inner_texts()[1:])

    brands = ["Cinderpot", "Aurelio", "Brewlark", "Twin", *SMALL]
    page.goto("/markets/coffee/heat-map?brand=Cinderpot" + "".join(f"&rival={name}" for name in brands[1:]))
    slide = saved_slide(page)
    shown = page.locator(".scroll [data-slide] :is(th a, td:nth-child(-n+7) strong)").all_inner_texts()
    wanted = "coffee", "Jan 2026 to Jul 2026 so far", "6 of 9 brands", *brands[:6], *shown
    assert [text for text in wanted if text not in slide["words"]] == []
    behind = page.locator("td[class^=behind]").first
    assert behind.evaluate("cell => getComputedStyle(cell).backgroundColor") in slide["fills"]

    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    printed = page.locator(".heat thead th:not(:first-child):visible")
    assert printed.all_inner_texts() == brands
    assert all(box["x"] + box["width"] <= 700 for box in (each.bounding_box() for each in printed.all()))
    expect(page.locator("td[class^=behind]:visible").first).to_have_css("print-color-adjust", "exact")


def test_the_choice_holds_from_page_to_page(page, market):
    lid, period = market.topic_with("lid"), {"since": "2026-04", "slice": "2026-07"}
    page.goto(f"/markets/coffee/heat-map?{CHOICE}")
    name, rows = saved_csv(page)
    assert name == f"coffee - heat-map - Cinderpot - {PERIOD}.csv"
    assert {row["brand"] for row in rows} == {"Cinderpot", "Aurelio", "Brewlark"}

    follow(page, "What changed", "Why")
    expect(page.locator(".lead")).to_contain_text(f"From {PERIOD}, Cinderpot")
    assert re.search(f"What moved Cinderpot.*{PERIOD} against Jan 2026", saved_slide(page)["words"])

    follow(page, "What to fix", "What people say")
    page.locator(f"[data-topic='{lid['id']}']").click()
    expect(page.locator("#topic")).to_contain_text("about Cinderpot, Jul 2026 so far")
    assert re.search(f"{lid['name']}.*Cinderpot.*Jan 2026 to Jul 2026 so far", saved_slide(page)["words"])
    page.get_by_label("Through time").press("ArrowLeft")
    expect(page.locator("#when")).to_have_text("Jun 2026")
    topics = market.items("/topics", brand="Cinderpot", slice="2026-06")
    assert {row["name"]: int(row["reviews"]) for row in saved_csv(page)[1]} == {
        each["name"]: each["reviews"] for each in topics
    }
    raising = len(market.items("/reviews", brand="Cinderpot", slice="2026-06", topic=lid["id"]))
    of_all = market.scores()["2026-06", "Cinderpot"]["reviews"]
    assert data_of(page, "volume")["bars"][5]["share"] == raising / of_all

    follow(page, "Reviews")
    reviews, names = (
        market.items("/reviews", brand="Cinderpot", **period),
        {each["id"]: each["name"] for each in topics},
    )
    _, rows = saved_csv(page)
    assert [row["topic_names"] for row in rows] == ["; ".join(map(names.get, each["topics"])) for each in reviews]

    follow(page, "What changed")
    expect(page.locator("#narrowed")).to_contain_text(f"Cinderpot, Aurelio, Brewlark that were raised from {PERIOD}")
    assert {row["brand"] for row in saved_csv(page)[1]} == {"Cinderpot"}
    for query in ("brand=Aurelio&rival=Brewlark", "only=Cinderpot&slice=2026-03"):
        page.goto(f"/markets/coffee/alerts?{query}")
        expect(page.locator("article")).to_have_count(0)
        assert saved_csv(page)[1] == []

    follow(page, "What to fix")
    assert page.url.endswith(CHOICE)
    expect(page.locator("main")).to_contain_text(f"from {PERIOD}")
    assert page.locator(".masthead a[href*='/brief']").get_attribute("href").endswith(CHOICE)


def test_why_opens_on_a_whole_slice_and_a_charts_picture_names_its_period(page):
    page.goto("/markets/coffee/why")
    expect(page.locator(".lead")).to_contain_text("In Jun 2026,")
    page.goto(f"/markets/coffee?{CHOICE}")
    words = saved_slide(page)["words"]
    assert [text for text in (PERIOD, "Cinderpot", "Aurelio", "Brewlark") if text not in words] == []
