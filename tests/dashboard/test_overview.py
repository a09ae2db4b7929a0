"""The first page and the Brief, on simulated markets that could mislead."""

import re

from playwright.sync_api import expect

from service.dashboard import market_view
from service.dashboard.views import reviews as reviews_view
from tests.harness import monthly, simulated, stars
from tests.uneven import spread_out

LONG = "It does what a kettle should do, more or less"


def test_this_months_crash_is_on_the_first_page_and_in_the_brief(page, served, audit):
    reviews = monthly([30] + [5] * 12) + stars("2026-07", 80) + monthly([40] * 13, brand="Bolt")
    served.market("crash").load(reviews + monthly([90] * 13, brand="Cog"))
    page.goto("/markets/crash?brand=Bolt")
    leader = page.locator("#ranking tbody tr").first
    cells = dict(
        zip(
            page.locator("#ranking thead tr > *").all_inner_texts(),
            leader.locator("> *").all_inner_texts(),
            strict=True,
        )
    )
    assert (cells["Brand"], cells["Average"], cells["Change on the year"]) == ("Acme", "4.80", "+1.00")
    assert (cells["Change on the month"], cells["Jul 2026 so far"].split()) == (
        "+0.00?",
        ["1.80", "\N{MINUS SIGN}3.00"],
    )
    assert cells["Rank"] == cells["Rank before"] == "1"
    news = page.locator("#news").get_by_role("link", name="Acme fell").inner_text()
    audit()

    page.goto("/")
    expect(page.locator("li", has_text="Acme fell")).to_contain_text("Jul 2026 so far")
    page.goto("/markets/crash/alerts")
    expect(page.locator("main")).to_contain_text(re.match(r"Acme fell by [\d.]+ stars", news)[0])
    page.goto("/markets/crash/brief?brand=Acme&rival=Cog")
    expect(page.locator(".lead")).to_contain_text("In Jul 2026 so far it is down to 1.80 stars")
    assert ("Cog" in (text := page.locator(".brief").inner_text()), "Bolt" in text) == (True, False)
    page.locator("[name=slice]").select_option("2026-02")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".lead")).to_have_text("Acme averaged 4.80 stars in Feb 2026: no clear change from Jan 2026.")
    page.emulate_media(media="print")
    expect(page.locator("#status")).to_be_hidden()


def test_a_thin_baseline_is_too_few_to_tell_and_a_level_that_was_left_is_not_called_normal(page, served):
    thin = stars("2026-05", 1, of=4, brand="Bolt") + stars("2026-06", 60, of=60, brand="Bolt")
    served.market("thin").load(monthly([5] * 6 + [50] * 6 + [95] * 2) + thin)
    page.goto("/markets/thin/why?brand=Bolt")
    expect(page.locator(".lead")).to_contain_text("too few reviews to tell")
    page.goto("/markets/thin/alerts?only=Acme&kind=score")
    expect(page.locator("article").last).to_contain_text("It stood at 3.0 when this alert closed, in Mar 2026.")


def test_why_says_when_chance_can_explain_a_change(page, served):
    served.market("calm").load(monthly([20, 20, 20, 24]))
    page.goto("/markets/calm/why")
    expect(page.locator(".lead")).to_contain_text("That is no clear change.")
    expect(page.locator("#waterfall h2")).to_contain_text("which is no clear change")


def test_the_charts_titles_rank_the_slice_that_the_table_ranks(page, served):
    acme = spread_out("2026-02-01", 89, [5, 5]) + spread_out("2026-05-01", 20, [1] * 9)
    served.market("cut").load(acme + spread_out("2026-02-01", 109, [3, 5], brand="Bolt"))
    page.goto("/markets/cut?brand=Acme")
    assert page.locator("#ranking tbody th").all_inner_texts() == ["Bolt", "Acme"]
    expect(page.locator("#ranks h2")).to_contain_text("Acme is 2nd in May 2026")
    expect(page.locator("#scores h2")).to_contain_text("below Bolt")
    expect(page.locator(".lead")).to_contain_text("In May 2026 (only to 20 May) it is down to 1.00 stars")
    page.goto("/markets/cut/why?brand=Acme")
    expect(page.locator(".lead")).to_contain_text("averaged 4.0 stars less than its 60 reviews of Apr 2026")


def test_a_look_at_a_rival_leaves_our_brand_as_it_was(page, served):
    served.market("look").load(monthly([5, 5]) + monthly([40, 40], brand="Bolt"))
    page.goto("/markets/look?brand=Acme")
    page.locator("#ranking").get_by_role("link", name="Bolt").click()
    expect(page.locator("h1")).to_contain_text("Bolt in Jun 2026")
    page.get_by_role("banner").get_by_role("link", name="Overview", exact=True).click()
    expect(page.locator(".lead")).to_contain_text("Acme averaged")


def test_a_lead_that_rests_on_one_liners_or_on_other_days_is_marked_and_seen_without_them(page, served):
    reviews = [
        *spread_out("2026-05-01", 61, [5] * 6, "Good"),
        *spread_out("2026-05-01", 61, [1, 5], LONG),
        *spread_out("2026-05-01", 61, [3, 5], f"Bolt. {LONG}", brand="Bolt"),
        *spread_out("2026-06-16", 15, [2, 5], f"Cog. {LONG}", brand="Cog"),
    ]
    served.market("uneven").load(reviews)
    page.goto("/markets/uneven")
    expect(page.locator("#uneven")).to_contain_text("75% of the reviews of Acme are one line or less, against 0%")
    expect(page.locator("#uneven")).to_contain_text("Cog cover only part of the period: from 16 to 30 Jun 2026")
    assert page.locator("#ranking tbody th").all_inner_texts() == ["Acme", "Bolt", "Cog"]
    assert page.locator("#ranking .fair").all_inner_texts() == ["3 3.00", "1 4.00", "2 3.50"]


def test_a_large_market_shows_its_figures_first_and_then_the_same_as_a_small_one(page, served, monkeypatch):
    served.market("large").load(simulated(first="2026-02"))
    paths = [f"/markets/large/{each}" for each in ("why?brand=Cinderpot&slice=2026-04", "alerts/settings?least=0.1")]
    small = [(page.goto(path), page.locator("main").inner_text())[1] for path in paths]
    monkeypatch.setattr(market_view, "_MANY_REVIEWS", 100)
    monkeypatch.setattr(reviews_view, "_MOST_COUNTED", 50)
    for path, text in zip(paths, small, strict=True):
        assert "data-whole-page" in page.goto(path).text()
        expect(page.locator("main")).to_have_text(text, use_inner_text=True)
        expect(page.locator("canvas")).to_have_count(int("why" in path))
    page.goto("/markets/large/reviews?rated=high")
    expect(page.locator("#count")).to_have_text("At least 50 reviews")


def test_a_broad_problem_says_what_it_counts_among_the_priorities(page, served):
    market = served.market("broad", warm_up=400).load(simulated()).without_problems()
    market.plant("The lid is stiff", "lid", is_broad=True)
    page.goto("/markets/broad/priorities?brand=Cinderpot")
    expect(page.locator(".priority dt").first).to_have_text("Reviews on “lid” in general")
