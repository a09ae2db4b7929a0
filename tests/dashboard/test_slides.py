"""What a boss sees: the first screen, slides, and which product draws a complaint. The reviews are simulated."""

import re
import struct

import pytest
from playwright.sync_api import expect

from tests.dashboard.charts import data_of, saved_slide
from tests.harness import one_bad_product

CHOICE = "brand=Cinderpot&since=2026-01&slice=2026-06"


@pytest.fixture(scope="module", autouse=True)
def market(served):
    market = served.market("coffee", warm_up=400).load(one_bad_product()).without_problems()
    market.leaks = market.plant("The lid leaks", "leak", "drip")
    return market


def test_the_first_screen_has_our_line_with_its_alerts_the_news_and_the_first_problems(page, market):
    page.set_viewport_size({"width": 1366, "height": 900})
    page.goto(f"/markets/coffee?{CHOICE}")
    for part in ("#scores canvas", "#news", "#priorities .trend"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    marked = [point["alert"]["kind"] for point in data_of(page, "scores")["series"][0]["points"] if "alert" in point]
    assert len(marked) == len({each["slice"] for each in market.items("/alerts", brand="Cinderpot")}) > 0
    rates = [each["rate"] for each in market.get(f"/problems/{market.leaks}", brand="Cinderpot")["slices"]]
    heights = [float(bar.get_attribute("height")) for bar in page.locator(".trend rect").all()]
    assert heights == pytest.approx([1 + 31 * rate / max(rates) for rate in rates], abs=0.1)
    expect(page.locator("#ranking .doubt").first).to_have_text(re.compile(r"\d\.\d\d\?"))
    assert "unclear" not in page.locator("main").inner_text().lower()


def test_every_chart_saves_as_a_slide_under_its_conclusion_in_large_type(page, market):
    lid = market.topic_with("lid")
    page.set_viewport_size({"width": 375, "height": 700})
    for path, figure, conclusion in [
        (f"?{CHOICE}", "scores", "In Jun 2026, Cinderpot scores .* below"),
        (f"?{CHOICE}", "ranks", r"Cinderpot is \d.. in Jun 2026.*\. It was \d.. in Jan 2026"),
        (f"/heat-map?{CHOICE}", "heat-map", f"Cinderpot trails the other brands above all on “{lid['name']}”"),
        (
            "/why?brand=Cinderpot&slice=2026-04",
            "waterfall",
            "less in Apr 2026 than from Jan 2026.* Without .*Cinderpot Mini",
        ),
        (f"/problems/{market.leaks}?{CHOICE}", "course", r"“The lid leaks” is in \d+% of the reviews of Cinderpot"),
        (f"/topics?topic={lid['id']}&brand=Cinderpot", "volume", r"comes up in \d+% of the reviews of Cinderpot"),
    ]:
        page.goto(f"/markets/coffee{path}")
        slide = saved_slide(page, f"#{figure}")
        assert struct.unpack(">II", slide["png"][16:24]) == (1920, 1080)
        assert re.search(conclusion, slide["words"].partition("coffee: ")[0])
        assert min(slide["sizes"]) >= 32  # pixels, which are 16 points


def test_a_problem_and_a_topic_name_the_product_that_draws_them(page, market, audit):
    for path in (f"problems/{market.leaks}?{CHOICE}", f"topics?topic={market.topic_with('lid')['id']}&brand=Cinderpot"):
        page.goto(f"/markets/coffee/{path}")
        expect(page.locator("#sits strong")).to_contain_text("It stands out in reviews of Cinderpot Mini")
        audit()
        promised = (link := page.locator("#sits p a")).inner_text()
        link.click()
        expect(page.locator("#count")).to_have_text(promised.removeprefix("Read the "))
        expect(page.locator("#narrow summary")).to_have_text("Only of Cinderpot Mini")


def test_a_problems_chart_ends_with_the_chosen_period(page, market):
    page.goto(f"/markets/coffee/problems/{market.leaks}?brand=Cinderpot&slice=2026-03")
    assert data_of(page, "course")["labels"] == ["Jan 2026", "Feb 2026", "Mar 2026"]


def test_the_analyses_keep_the_chosen_product(page, served):
    page.goto("/markets/coffee/analyses/tags?brand=Cinderpot&product=Cinderpot Mini")
    page.get_by_role("link", name="What goes with a number").click()
    page.get_by_role("link", name="Nearest rivals").click()
    page.get_by_role("button", name="Turn it on").click()
    expect(page.get_by_label("Product")).to_have_value("Cinderpot Mini")
