"""An insights lead's Monday, step by step."""

import csv
import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from service.base.words import rate, signed
from tests.dashboard.charts import click, data_of, hover
from tests.harness import review, simulated
from tests.internet import URL

PAGES = ["", "alerts", "alerts/settings", "why", "topics", "heat-map", "reviews", "brief", "imports", "webhooks"]
PAGES += ["priorities", "requests", "topics/settings", "topics/define", "problems/settings", "problems/define"]
PAGES += [f"analyses/{name}" for name in ("tags", "outcomes", "neighbours")]


@pytest.fixture(scope="module", autouse=True)
def market(served):
    reviews = simulated(last="2026-07", per_month=70)
    reviews = [row for row in reviews if (row["brand"], row["posted_at"][:7]) != ("Emberly", "2026-03")]
    small = [review(brand="Smallco", text="The lid leaks and drips.", rating=2)]
    market = served.market("coffee", warm_up=500).load(reviews + small).without_problems()
    market.plant("The lid leaks", "leak", "drip", "dribble", "seal")
    for word in ("mould", "bitter", "deafening", "rude", "crash", "late"):
        market.plant(f"It is {word}", word)
    return market


def open_tab(page, *names):
    """Our brand is kept, though another's page was seen since."""
    page.goto("/markets/coffee?brand=Cinderpot")
    page.goto("/markets/coffee/why?brand=Aurelio")
    for name in names:
        with page.expect_navigation():
            page.get_by_role("banner").get_by_role("link", name=name, exact=True).click()


def listed(page):
    return int(re.fullmatch(r"([\d,]+) reviews?", page.locator("#count").inner_text())[1].replace(",", ""))


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path())


def test_start(page, served, audit):
    page.get_by_role("textbox", name="Name").fill("Kettles 2")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Overview").click()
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


def test_the_ranking_from_stars_comes_first_and_the_rest_fills_in(page, served, audit):
    served.market("staged", warm_up=300).post(simulated())
    page.goto("/markets/staged?brand=Cinderpot")
    expect(page.get_by_role("heading", name="Reading")).to_be_visible()
    page.evaluate("window.isTheSamePage = true")
    served.run("score")
    expect(page.locator("#ranking .ours")).to_contain_text("Cinderpot")
    expect(page.locator("#to-come")).to_contain_text("topics")
    expect(page.locator("#news")).not_to_contain_text("lid")
    audit()
    served.work()
    expect(page.locator("#news")).to_contain_text("lid")
    expect(page.locator("#to-come, #status progress")).to_have_count(0)
    assert page.evaluate("window.isTheSamePage")
    assert data_of(page, "scores")["series"]


def test_the_overview_shows_the_apis_ranking_with_gaps_and_the_open_slice(page, market):
    page.goto("/markets/coffee")
    page.get_by_label("Our brand").select_option("Cinderpot")
    page.get_by_text("All rivals").click()
    page.get_by_role("checkbox", name="Emberly").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Show").click()

    ranking = [row for row in market.items("/rankings") if row["brand"] in ("Cinderpot", "Emberly")]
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


def test_what_changed_leads_to_why_and_each_bar_and_word_to_its_reviews(page, market):
    page.locator("section", has_text="coffee").get_by_role("link", name="What changed").click()
    with page.expect_navigation():
        page.get_by_role("link", name="Cinderpot fell by").click()
    bars = data_of(page, "waterfall")["bars"]
    assert bars[0]["name"] == "The lid leaks"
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

    lid, shown = market.topic_with("lid")["id"], page.locator("#words a")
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
    shown.get_by_text("leak").first.click()
    assert all(re.search("(?i)leak", text) for text in page.locator("article .passages").all_inner_texts())
    assert listed(page) > 0

    page.go_back()
    page.get_by_text("Rename").click()
    page.get_by_label("Name, or nothing").fill("The lid")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="The lid", exact=True)).to_be_visible()
    assert market.topic_with("lid")["name"] == "The lid"


def test_the_heat_map_puts_our_weakness_first_and_greys_thin_cells(page, market):
    open_tab(page, "What to fix", "Us and rivals")
    row = page.locator(".heat tbody tr:not(.group)").first
    expect(row.locator("th")).to_have_text(market.topic_with("lid")["name"])
    expect(row.locator("td").first).to_have_class(re.compile("behind"))
    expect(row.locator("td").last).to_have_class("thin")
    reviews = int(row.locator("small").first.inner_text().split("· ")[1])
    row.locator("td a").first.click()
    assert listed(page) == reviews


def test_the_heat_map_shades_only_clear_leads_over_the_chosen_rivals_and_so_does_its_csv(page, market):
    page.goto("/markets/coffee/heat-map?brand=Cinderpot&rival=Brewlark")
    cells = {
        each["name"]: each for each in market.items("/heat-map", rivals="Brewlark") if each["brand"] == "Cinderpot"
    }
    assert {cell["lead_is_clear"] for cell in cells.values()} == {True, False}
    for row in page.locator(".heat tbody tr:not(.group)").all():
        cell, shown = cells[row.locator("th").inner_text()], row.locator("td").first
        assert shown.locator("strong").inner_text() == signed(cell["sentiment"])
        assert shown.get_attribute("class").startswith(("ahead", "behind")) == cell["lead_is_clear"]
    with saved(page, page.get_by_role("link", name="Save CSV")).open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["brand"] == "Cinderpot"]
    assert list(rows[0])[5:] == ["sentiment", "lead", "thin", "low", "high", "lead_is_clear"]
    assert all(float(row["lead"]) == cells[row["name"]]["lead"] for row in rows if row["lead"])

    page.get_by_role("link", name="Brief").click()
    expect(page.get_by_role("heading", name="Against Brewlark")).to_be_visible()
    named = re.findall("“(.*?)”", page.locator("#rivals").inner_text())
    assert named
    assert all(cells[name]["lead_is_clear"] for name in named)


def test_why_names_only_clear_drivers_and_sums_the_rest(page, market):
    for brand, month in (("Cinderpot", "2026-04"), ("Aurelio", "2026-06")):
        drivers = market.get("/drivers", brand=brand, slice=month)["items"]
        page.goto(f"/markets/coffee/why?brand={brand}&slice={month}&by=topic")
        *named, rest, whole = data_of(page, "waterfall")["bars"]
        assert {bar["name"] for bar in named} == {each["name"] for each in drivers if each["is_clear"]}
        assert page.locator("article").count() == len(named)
        assert rest["name"] == ("Everything else" if named else "No clear cause")
        assert sum(bar["size"] for bar in [*named, rest]) == pytest.approx(whole["size"], abs=1e-4)


def test_what_to_fix_leads_to_each_problem_and_to_exactly_its_reviews(page, market, audit):
    open_tab(page, "What to fix")
    expect(page.locator(".lead")).to_contain_text("The lid leaks")
    page.goto("/markets/coffee/priorities?brand=Cinderpot&rival=Aurelio&since=2026-04&slice=2026-06")
    items = market.get("/problems", brand="Cinderpot", rivals="Aurelio", since="2026-04", slice="2026-06")["items"]
    assert page.locator(".priority h2 a, #others tbody th").all_inner_texts() == [item["name"] for item in items]
    expect(first := page.locator(".priority").first).to_contain_text(rate(items[0]["rivals_rate"]))
    expect(first.locator("blockquote")).to_have_count(3)
    with saved(page, page.get_by_role("link", name="Save CSV")).open(encoding="utf-8-sig") as file:
        assert [float(row["rivals_rate"]) for row in csv.DictReader(file)] == [item["rivals_rate"] for item in items]

    first.get_by_role("link", name="The lid leaks").click()
    expect(page.locator(".lead")).to_contain_text(items[0]["summary"])
    assert [series["name"] for series in data_of(page, "course")["series"]] == ["Cinderpot", "Rivals"]
    expect(page.locator("article:has(.chosen)")).to_have_count(10)
    page.get_by_text("Rename, or mark as fixed").click()
    page.get_by_label("Fixed on").fill("2026-07-01")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#fixed")).to_contain_text("Marked as fixed on 1 Jul 2026")
    audit()
    page.get_by_role("link", name=f"All {items[0]['reviews']} reviews").click()
    assert listed(page) == items[0]["reviews"]


def test_more_like_this_makes_a_problem_without_the_passage_that_was_rejected(page, served, market, audit):
    page.goto("/markets/coffee/reviews?q=lukewarm")
    expect(page.locator("mark").first).to_have_text("lukewarm")
    page.get_by_text("Correct a passage").first.click()
    passage = page.locator("[name=passage]").first
    passage.select_option(passage.locator("option", has_text="lukewarm").first.get_attribute("value"))
    page.get_by_role("button", name="More like this").first.click()
    page.get_by_label("Name, if not that").fill("It is not hot")
    (box := page.get_by_label("Reject").last).check()
    rejected = json.loads(box.get_attribute("value"))
    audit()
    page.get_by_role("button", name="Save the problem").click()
    expect(page.get_by_role("heading", name="It is not hot", exact=True)).to_be_visible()
    served.work()
    own, read = int(page.url.rpartition("/")[2]), {row["id"]: row for row in market.items("/reviews")}
    assert own not in read[rejected["review"]]["passages"][rejected["passage"]]["problems"]
    assert sum(own in row["problems"] for row in read.values()) > 10


def test_a_wider_change_is_offered_with_its_count_and_undone_in_the_settings(page, served, market):
    def count():
        served.work()
        return next(each["reviews"] for each in market.items("/problems") if each["name"] == "The lid leaks")

    before = count()
    page.goto("/markets/coffee/reviews?brand=Smallco")
    page.get_by_text("Correct a passage").click()
    page.get_by_label("Its problem or topic").select_option(label="The lid leaks")
    page.get_by_role("button", name="Does not belong").click()
    offered = int(page.locator("main form strong").inner_text().split()[0])
    assert count() == before - 1
    page.get_by_role("button", name="Drop it from all reviews").click()
    expect(restore := page.get_by_role("button", name="Restore “drip”")).to_be_visible()
    assert count() == pytest.approx(offered, abs=1)
    with page.expect_navigation():
        restore.click()
    assert count() == before - 1


def test_a_review_shows_its_passages_and_one_is_corrected(page, served, market, audit):
    lid = market.topic_with("lid")
    page.goto("/markets/coffee/reviews?brand=Smallco")
    expect(page.locator(".marks").get_by_role("img", name="Complaint")).to_be_visible()
    expect(page.locator(".marks")).to_contain_text(lid["name"])
    page.get_by_text("As it was written").click()
    expect(page.locator(".text")).to_be_visible()
    for button, belongs in (("Does not belong", False), ("Belongs", True)):
        page.get_by_text("Correct a passage").click()
        page.get_by_label("Its problem or topic").select_option(str(lid["id"]))
        audit()
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()
        if page.get_by_role("button", name="Drop it from all reviews").count():
            page.get_by_role("link", name="Back to the reviews").click()
        assert page.url.endswith("/reviews?brand=Smallco")
        served.work()
        assert (lid["id"] in market.items("/reviews", brand="Smallco")[0]["topics"]) == belongs


def test_a_topic_is_previewed_defined_changed_merged_hidden_and_deleted(page, served, market, audit):
    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    def settings():
        return next((each for each in market.items("/topics/settings") if each["name"] == "Refunds"), None)

    open_tab(page, "What to fix", "What people say")
    page.get_by_role("link", name="Define a topic").click()
    page.get_by_label("Phrases, with").fill("refund")
    press("Preview")
    count = market.ok("POST", "/topics/preview", {"phrases": ["refund"]})["reviews"]
    expect(page.locator("#preview h2")).to_have_text(f"{count} reviews would have this topic")
    expect(page.locator("#preview blockquote")).to_have_count(20)
    audit()
    assert settings() is None
    page.get_by_label("Name").fill("Refunds")
    press("Save the topic")
    expect(page.get_by_role("heading", name="Refunds", exact=True)).to_be_visible()
    served.work()
    expect(page.locator("#words a").first).to_be_visible()
    expect(page.locator("#cues")).to_contain_text("refund")

    page.get_by_role("link", name="Change its phrases").click()
    page.get_by_label("Phrases, with").fill("refund, receipt")
    press("Save the topic")
    assert settings()["phrases"] == ["refund", "receipt"]
    served.work()

    page.goto("/markets/coffee/topics/settings")
    page.get_by_label("Merge this topic").select_option(label="Refunds")
    page.get_by_label("Into this one").select_option(str(into := market.topic_with("lid")["id"]))
    press("Merge")
    assert settings()["merged_into"] == into
    audit()
    for button, shown in (("Bring back", True), ("Hide", False)):
        press(f"{button}: Refunds")
        assert settings()["shown"] == shown
    page.once("dialog", lambda dialog: dialog.accept())
    press("Delete: Refunds")
    assert settings() is None
    served.work()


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
    assert saved(page, page.get_by_role("button", name="Save as a slide")).read_bytes().startswith(b"\x89PNG")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1

    open_tab(page, "Set up", "Send alerts")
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
    expect(page.locator("main li")).to_contain_text(["Cinderpot: more complaints about"])  # in the place of its fall
    expect(page.locator("main")).not_to_contain_text("fell by")
    assert market.get()["alerts"]["least_change"] == 0.1
    page.get_by_role("button", name="Use these settings").click()
    expect(page.get_by_text("the ones in use")).to_be_visible()
    assert market.get()["alerts"]["least_change"] == 1.5
    market.ok("PATCH", "", {"alerts": {"least_change": 0.1}})
    served.work()


def test_the_analyses_are_turned_on_and_a_tag_leads_to_its_reviews(page, served):
    open_tab(page, "What to fix", "Analyses")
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
