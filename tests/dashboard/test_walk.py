"""An insights lead's Monday, step by step."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import click, data_of, hover
from tests.harness import review, simulated
from tests.internet import URL

PAGES = ["", "alerts", "alerts/settings", "why", "topics", "heat-map", "reviews", "brief", "imports", "webhooks"]
PAGES += [f"analyses/{name}" for name in ("tags", "outcomes", "neighbours")]


@pytest.fixture(scope="module", autouse=True)
def market(served):
    reviews = simulated(last="2026-07", per_month=70)
    reviews = [row for row in reviews if (row["brand"], row["posted_at"][:7]) != ("Emberly", "2026-03")]
    small = [review(brand="Smallco", text="The lid leaks and drips.", rating=2)]
    return served.market("coffee", warm_up=500).load(reviews + small)


def open_tab(page, name):
    """Our brand is kept, though another's page was seen since."""
    page.goto("/markets/coffee?brand=Cinderpot")
    page.goto("/markets/coffee/why?brand=Aurelio")
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


def listed(page):
    return int(re.fullmatch(r"([\d,]+) reviews?", page.locator("#count").inner_text())[1].replace(",", ""))


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path())


def test_start(page, served, audit):
    page.get_by_label("Name").fill("Kettles 2")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Standing").click()
    expect(page.get_by_text("This market has 0 reviews")).to_be_visible()
    audit()

    page.locator("main").get_by_role("link", name="Add reviews").click()
    page.wait_for_load_state()
    rows = "".join(f"0{day}/04/2026;{day};The lid of my kettle leaks;Note {day}\n" for day in range(1, 6))
    file = {"name": "shop.csv", "mimeType": "text/csv", "buffer": f"Date;Stars;Verbatim;Title\n{rows}".encode()}
    page.locator("[type=file]").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("“Brand of every row”")
    page.get_by_label("Brand of every row").fill("Acme")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("“Text: Verbatim”")
    page.get_by_label("Text column").select_option(label="Verbatim")
    expect(page.get_by_role("alert")).to_contain_text("“Dates: day first”")
    page.get_by_label("Dates").select_option("dmy")
    expect(page.get_by_role("region", name="Preview")).to_contain_text("5 Apr 2026")
    audit()

    page.get_by_label("Source", exact=True).press_sequentially("The shop", delay=30)
    page.get_by_role("button", name="Import").click(delay=300)  # leaving the field starts another dry run
    expect(page.get_by_text("Stored 5 new reviews")).to_be_visible()
    expect(page.locator("#status progress")).to_be_visible()
    assert served.call("GET", "/v1/markets/Kettles 2/reviews").json()["items"][0]["source"] == "The shop"
    served.work()
    expect(page.locator("#status")).to_contain_text("need 200 reviews")


def test_standing_shows_the_apis_ranking_with_gaps_and_the_open_slice(page, market):
    page.goto("/markets/coffee")
    page.get_by_label("Our brand").select_option("Cinderpot")
    page.get_by_text("Largest rivals").click()
    page.get_by_role("checkbox", name="Emberly").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()

    ranking = market.items("/rankings")
    assert page.locator("#ranking tbody th").all_inner_texts() == [row["brand"] for row in ranking]
    ours = next(row for row in ranking if row["brand"] == "Cinderpot")
    expect(page.locator("#ranking .ours")).to_contain_text(f"{3 + 2 * ours['score']:.2f}")
    cinderpot, emberly = data_of(page, "scores")["series"]
    assert [point is None for point in emberly["points"]] == [month == 3 for month in range(1, 8)]
    assert [point["provisional"] for point in cinderpot["points"]] == [False] * 6 + [True]

    assert "Alert" in hover(page, "scores", [3, cinderpot["points"][3]["value"]])
    click(page)
    expect(page.get_by_role("heading", name="Why?")).to_be_visible()


def test_a_point_on_a_chart_leads_to_its_reviews_and_their_number_agrees(page, market):
    page.goto("/markets/coffee?brand=Foamstone&rival=Aurelio")
    reviews = market.scores()["2026-02", "Foamstone"]["reviews"]
    assert f"{reviews} reviews" in hover(
        page, "scores", [1, data_of(page, "scores")["series"][0]["points"][1]["value"]]
    )
    click(page)

    seen = page.locator("article").count()
    assert listed(page) == reviews
    while (older := page.get_by_role("link", name="Older reviews")).count():
        page.goto(older.get_attribute("href"))
        seen += page.locator("article").count()
    assert seen == reviews


def test_what_changed_leads_to_why_and_each_bar_and_word_to_its_reviews(page):
    page.get_by_role("link", name="What changed").click()
    with page.expect_navigation():
        page.get_by_role("link", name="Cinderpot fell by").click()
    bars = data_of(page, "waterfall")["bars"]
    assert "lid" in bars[0]["name"]
    assert sum(bar["size"] for bar in bars[:-1]) == pytest.approx(bars[-1]["size"], abs=1e-4)
    expect(page.locator("blockquote").first).to_be_visible()
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()
    assert data_of(page, "waterfall")["bars"] == bars

    tip = hover(page, "waterfall", [bars[0]["size"] / 2, 0])
    click(page)
    assert f"{listed(page)} reviews" in tip
    page.go_back()
    term = page.locator("#terms tbody tr").first
    reviews = int(term.locator("td").first.inner_text())
    term.get_by_role("link").click()
    assert listed(page) == reviews


def test_the_sliders_move_a_topics_words_by_keyboard(page, market):
    def words(polarity, at=-2):
        return {
            each["word"] for each in market.get(f"/topics/{lid}", words=14, polarity=polarity)["items"][at]["words"]
        }

    lid, shown = market.topic_with("pour")["id"], page.locator("#words a")
    page.goto(f"/markets/coffee/topics?topic={lid}")
    expect(page.locator("#when")).to_have_text("Jun 2026")  # July is still open
    page.get_by_label("From complaint to praise").press("End")
    assert set(shown.all_inner_texts()) == words(polarity=1)
    praise = page.locator("#quote p").inner_text()
    page.keyboard.press("Home")
    assert set(shown.all_inner_texts()) == words(polarity=-1)
    assert page.locator("#quote p").inner_text() != praise

    page.get_by_label("Through time").press("Home")
    expect(page.locator("#when")).to_have_text("Jan 2026")
    page.reload()
    assert set(shown.all_inner_texts()) == words(polarity=-1, at=0)
    reviews = page.locator("#reviews").inner_text()
    page.locator("#reviews").click()
    assert f"{listed(page)} reviews" == reviews
    page.go_back()
    shown.get_by_text("leak", exact=True).click()
    assert all(re.search("(?i)leak", text) for text in page.locator("article .text").all_inner_texts())
    assert listed(page) > 0

    page.go_back()
    page.get_by_text("Rename").click()
    page.get_by_label("Name, or nothing").fill("The lid")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="The lid")).to_be_visible()
    assert market.topic_with("pour")["name"] == "The lid"


def test_the_heat_map_puts_our_weakness_first_and_greys_thin_cells(page):
    open_tab(page, "Us and rivals")
    row = page.locator(".heat tbody tr").first
    expect(row.locator("th")).to_contain_text("lid")
    expect(row.locator("td").first).to_have_class(re.compile("behind"))
    expect(row.locator("td").last).to_have_class("thin")
    reviews = int(row.locator("small").first.inner_text().split("· ")[1])
    row.locator("td a").first.click()
    assert listed(page) == reviews


def test_search_and_filters_and_their_csv(page, market):
    open_tab(page, "Reviews")
    page.get_by_role("combobox", name="Brand").select_option("Cinderpot")
    page.get_by_label("Search").fill("lid leaks")
    page.get_by_label("Rating").select_option("low")
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()
    expected = [row for row in market.items("/reviews", brand="Cinderpot", q="lid leaks") if row["rating"] < 3]
    with saved(page, page.get_by_role("link", name="Save CSV")).open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [row["id"] for row in expected]
    assert listed(page) == len(expected) > 0


def test_pass_it_on(page, served, market, audit, deliver):
    open_tab(page, "Brief")
    assert saved(page, page.get_by_role("button", name="Save image")).read_bytes().startswith(b"\x89PNG")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1

    open_tab(page, "Send alerts")
    page.get_by_label("Address").fill(URL)
    page.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_role("cell", name="Pending")).to_be_visible()
    deliver()
    expect(page.get_by_role("cell", name="Delivered")).to_be_visible()
    audit()

    page.get_by_role("link", name="Alert settings").click()
    page.get_by_label("Smallest change").fill("3")
    page.get_by_role("button", name="Try on the past").click()
    expect(page.get_by_text("0 alerts with these settings")).to_be_visible()
    assert market.get()["alerts"]["least_change"] == 0.1
    page.get_by_role("button", name="Use these settings").click()
    expect(page.get_by_text("the ones in use")).to_be_visible()
    assert market.get()["alerts"]["least_change"] == 1.5
    market.ok("PATCH", "", {"alerts": {"least_change": 0.1}})
    served.work()


def test_the_analyses_are_turned_on_and_a_tag_leads_to_its_reviews(page, served):
    open_tab(page, "Analyses")
    for name in ("Nearest rivals", "What goes with a number", "Product tags"):
        with page.expect_navigation():
            page.get_by_role("link", name=name).click()
        page.get_by_role("button", name="Turn it on").click()
        expect(page.get_by_role("button", name="Turn it off")).to_be_visible()
        served.work()
        expect(page.locator("tbody tr").first).to_be_visible()

    tag = page.get_by_role("region", name="Tags").locator("tbody tr").first
    phrase, reviews = tag.locator("th").inner_text(), int(tag.locator("td").first.inner_text())
    tag.get_by_role("link").click()
    assert listed(page) == reviews
    page.go_back()
    page.get_by_role("button", name=f"Too generic: {phrase}").click()
    page.get_by_role("button", name=f"Undo: {phrase}").click()
    expect(tag.locator("th")).to_have_text(phrase)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_every_page_is_accessible_and_fits(page, audit, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for path in ["/", "/sign-in", *(f"/markets/coffee/{name}".rstrip("/") + "?brand=Cinderpot" for name in PAGES)]:
        page.goto(path)
        audit()
