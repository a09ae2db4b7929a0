"""One period, one comparison and one rank, wherever they are served. The reviews are simulated."""

import pytest

from tests.harness import monthly, review, stars
from tests.service.test_brief import text_of
from tests.uneven import spread_out


@pytest.mark.parametrize("stray", ["2025-08-20", "2026-02-03", "2026-07-02"])
def test_a_review_after_a_gap_makes_no_slice_whole_and_changes_no_bookmark(embedded, stray):
    reviews = [row for brand in ("Acme", "Bolt") for row in spread_out("2024-04-01", 365 + 5, brand=brand)]
    market = embedded.market(slice="quarter").load(reviews)
    bookmarks = [market.get("/brief", slice=label) for label in ("2025-Q1", "2025-Q2")]
    market.load([review(brand="Bolt", posted_at=stray)])
    assert [market.get("/brief", slice=label) for label in ("2025-Q1", "2025-Q2")] == bookmarks
    brief = market.get("/brief", brand="Acme")
    assert (brief["title"], brief["place"]["latest"]["slice"]) == ("Acme in Q1 2025", "2025-Q2")
    assert bookmarks[1]["title"] == "Acme in Q2 2025 (only to 5 Apr)"
    assert market.get("/heat-map")["since"] == "2024-Q4"


def test_the_ranking_and_the_brief_rank_the_same_slice_and_name_a_brand_that_has_left(product):
    reviews = [
        *spread_out("2026-02-01", 89, [5, 5]),
        *spread_out("2026-05-01", 20, [1] * 9),
        *spread_out("2026-02-01", 109, [3, 5], brand="Bolt"),
        *spread_out("2026-02-01", 59, [5] * 7, brand="Cog"),
    ]
    market = product.market().load(reviews)
    ranking, brief = market.get("/rankings"), market.get("/brief", brand="Acme")
    assert (brief["slice"], brief["place"]["ranking"]) == ("2026-04", ranking["items"][1])
    assert "It ranks 2nd of 2" in text_of(brief, "standing")
    assert ranking["absent"] == [{"brand": "Cog", "last_slice": "2026-03"}]
    assert "Not ranked, with no reviews or too few in May 2026 (only to 20 May): Cog." in text_of(brief, "standing")


def test_a_brand_whose_reviews_stop_before_the_others_is_said_to(embedded):
    market = embedded.market().load(spread_out("2026-05-01", 40) + spread_out("2026-05-01", 50, brand="Bolt"))
    news = text_of(market.get("/brief", brand="Acme"), "news")
    assert news.startswith("Acme has no review after 9 Jun 2026, though others run to 19 Jun 2026.")


def test_news_keeps_to_the_chosen_period(embedded):
    outages = [row for day in ("2026-03-10", "2026-07-02") for row in stars(day, 40, of=40)]
    market = embedded.market().load(spread_out("2026-01-01", 190) + outages)
    told = {
        (since, last): [day for day in ("10 Mar", "2 Jul") if f" {day} 2026" in str(brief)]
        for since, last in (("2026-02", "2026-06"), ("2026-04", "2026-06"), ("2026-02", "2026-07"))
        for brief in [market.get("/brief", since=since, slice=last)]
    }
    assert list(told.values()) == [["10 Mar"], [], ["10 Mar", "2 Jul"]]
    assert "Jul" not in str(market.get("/brief", slice="2026-06"))


def test_a_thin_slice_gives_way_to_a_longer_baseline_or_is_too_few_to_tell(product):
    thin = stars("2026-05", 1, of=4) + stars("2026-06", 60, of=60)
    brief = product.market().load(monthly([5] * 3, last="2026-04", of=20) + thin).get("/brief")
    assert "in Jun 2026: down 3.00 stars from its average of Mar 2026 to May 2026." in brief["headline"]
    assert brief["place"]["before"]["reviews"] == 44
    brief = product.market("new").load(thin).get("/brief")
    assert "too few reviews came before to tell a change (4 in May 2026)." in brief["headline"]
    assert "no clear change" not in str(brief)


@pytest.mark.parametrize(("first", "days", "lead"), [("2026-07-01", 14, "2026-07"), ("2026-06-15", 16, "2026-06")])
def test_a_few_old_reviews_do_not_lead_a_market_that_has_just_begun(embedded, first, days, lead):
    old = [review(posted_at=day) for day in ("2019-03-07", "2024-11-02")]
    market = embedded.market().load(old + spread_out(first, days) + spread_out(first, days, brand="Bolt"))
    assert [row["slice"] for row in market.items("/rankings")] == [lead, lead]
    assert market.get("/brief", brand="Acme")["slice"] == lead


def test_a_change_of_the_clocks_leaves_a_day_whole(embedded):
    market = embedded.market(slice="day", timezone="Europe/London").load(spread_out("2026-03-20", 11, [5] * 30))
    assert market.get("/brief")["title"] == "Acme on 30 Mar 2026"
