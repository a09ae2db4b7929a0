"""Surges and topic alerts on the pages, in the demo's simulated market."""

import csv

import pytest
from playwright.sync_api import expect

from brandtide.simulated_events import demo_reviews
from tests.dashboard.charts import data_of
from tests.dashboard.test_markup import MARKUP
from tests.dashboard.test_walk import listed, saved
from tests.harness import NOW, review, stars


@pytest.fixture(scope="module", autouse=True)
def market(served):
    market, (past, recent) = served.market("demo"), demo_reviews(NOW.date())
    market.imported(past)
    served.work()
    return market.load(recent)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def test_a_surge_tells_its_count_and_leads_to_exactly_its_complaints(page, market, audit):
    [surge] = market.items("/alerts", kind="surge")
    page.goto("/markets/demo/alerts")
    expect(page.locator("article")).to_have_count(len(market.items("/alerts")))
    audit()
    page.get_by_label("Kind").select_option("surge")
    press(page, "Show")
    card = page.locator("article")
    expect(card.locator("h2")).to_contain_text("Foamstone: a surge of complaints")
    expect(card).to_contain_text(f"{surge['count']} complaints, where 1 is usual")
    expect(card).to_contain_text((problem := surge["problems"][0])["name"])
    expect(card).not_to_contain_text("stars")
    expect(card.locator("blockquote").first).to_contain_text(problem["quote"]["text"])
    with saved(page, page.get_by_role("link", name="Save CSV")).open(encoding="utf-8-sig") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [surge["id"]]

    card.get_by_role("link", name=f"{problem['reviews']} reviews").first.click()
    assert listed(page) == problem["reviews"]
    page.go_back()
    card.get_by_role("link", name="Read the reviews").click()
    press(page, "Show")  # the form keeps all that the link chose
    assert listed(page) == surge["count"]
    audit()
    page.get_by_label("First day").fill("2026-06-01")
    press(page, "Show")
    assert listed(page) > surge["count"]


def test_a_new_problem_leads_to_its_reviews_and_to_its_first_date(page, market):
    [alert] = market.items("/alerts", kind="topic", brand="Brewlark")
    page.goto("/")
    page.get_by_role("link", name="Brewlark: a new problem").click()
    press(page, "Show")
    assert listed(page) == alert["count"]
    assert all("subscription" in text for text in page.locator("article .passages").all_inner_texts())
    page.goto("/markets/demo/alerts?kind=topic&only=Brewlark")
    page.get_by_role("link", name="See the problem").click()
    expect(page.get_by_text("First reported on")).to_contain_text("Jun 2026, and")


def test_the_brief_tells_of_a_surge_and_its_chart_marks_that_and_the_rivals_moves(page):
    page.goto("/markets/demo/brief?brand=Foamstone&rival=Cinderpot&rival=Brewlark")
    expect(page.get_by_role("listitem").filter(has_text="Foamstone: a surge of")).to_contain_text("18 Jun 2026")
    lines = data_of(page, "scores")["series"]
    marks = [(line["name"], at["alert"]["kind"]) for line in lines for at in line["points"] if at and "alert" in at]
    assert marks == [("Foamstone", "surge"), ("Cinderpot", "score")]


def test_a_problems_name_stays_text_in_its_alert(page, market):
    [alert] = market.items("/alerts", kind="topic", brand="Brewlark")
    market.ok("PATCH", f"/problems/{alert['problem']}", {"name": MARKUP})
    for path in ("/", *(f"/markets/demo/{name}" for name in ("alerts", "alerts/settings", "brief?brand=Brewlark"))):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(f"a new problem, “{MARKUP}”")
        assert page.locator(".planted").count() == 0


def test_kinds_are_tried_and_then_saved(page, served, market):
    page.goto("/markets/demo/alerts/settings")
    expect(page.get_by_text(f"{len(market.items('/alerts'))} alerts with these settings")).to_be_visible()
    for left, kind in ((2, "Topic alerts"), (1, "Score moves"), (0, "Surges")):
        page.get_by_label(kind).uncheck()
        press(page, "Try on the past")
        expect(page.locator("main li")).to_have_count(left)
    assert len(market.get()["alerts"]["kinds"]) == 3
    press(page, "Use these settings")
    assert market.get()["alerts"]["kinds"] == []

    for box in page.get_by_role("checkbox").all():
        box.check()  # what is saved is what the form shows, tried or not
    press(page, "Use these settings")
    expect(page.get_by_text("the ones in use")).to_be_visible()
    assert len(market.get()["alerts"]["kinds"]) == 3
    served.work()


def test_a_topic_alerts_reviews_leave_out_the_days_of_a_surge(page, market):
    said = {"brand": "Brewlark", "source": "simulated", "posted_at": "2026-06-30", "rating": 2}
    market.load([said | {"id": f"angry-{at}", "text": f"The subscription is awful, {at}."} for at in range(40)])
    [alert] = market.items("/alerts", kind="topic", brand="Brewlark")
    page.goto("/markets/demo/alerts?kind=topic&only=Brewlark")
    page.get_by_role("link", name="Read the reviews").click()
    press(page, "Show")
    assert listed(page) == alert["count"]
    page.get_by_label("Without the days").clear()
    press(page, "Show")
    assert listed(page) == alert["count"] + 40


def test_copies_are_listed_with_their_flood_and_not_with_the_complaints(page, served):
    calm = [row for day in range(1, 31) for row in stars(f"2026-04-{day:02}", 2, of=4)]
    text = "This kettle is the worst that I have ever had, and nobody at the shop would take it back or even answer me."
    flood = [review(id=f"copy-{at}", posted_at="2026-05-01", rating=1, text=text) for at in range(26)]
    market = served.market("flooded").load(calm + stars("2026-05-01", 30, of=32) + flood)
    assert {each["counted"]: each["count"] for each in market.items("/alerts", kind="surge")} == {
        "complaints": 31,
        "copies": 25,
    }
    for headline, count in (("a surge of complaints", 31), ("a flood of copies", 25)):
        page.goto("/markets/flooded/alerts")
        page.get_by_role("link", name=headline).click()
        assert listed(page) == count
    assert len(market.items("/reviews", skip_days="2026-05-01,2026-04-01/2026-04-10")) == 80
    assert market.call("GET", "/reviews", skip_days="May").status_code == 422
