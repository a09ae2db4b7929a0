"""The Brief against the rest of the API, and against the reviews themselves. The reviews are simulated."""

import random
import re
from statistics import fmean

import pytest

from tests.harness import monthly, review, simulated, stars
from tests.uneven import spread_out


def lines(brief, part):
    return [line for section in brief["sections"] if section["part"] == part for line in section["lines"]]


def text_of(brief, part):
    return " ".join(line["text"] for line in lines(brief, part))


def coffee(product):
    market = product.market().load(simulated(per_month=50)).without_problems()
    market.plant("The lid leaks", "leak", "drip", "dribble", "seal")
    market.plant("Sell spare gaskets", "gasket", kind="request")
    return market


@pytest.mark.parametrize("seed", range(3))
def test_its_figures_are_the_apis_and_the_reviews_own(product, seed):
    chance, months = random.Random(seed), ["2025-06", "2026-05", "2026-06", "2026-07"]
    reviews = [
        review(id=f"{month}-{at}", brand=brand, posted_at=f"{month}-01", rating=chance.randint(worst, 5))
        for brand in ("Acme", "Bolt", "Cog")
        for month in months
        for worst in [chance.randint(1, 4)]
        for at in range(chance.randint(12, 80))
    ]
    market = product.market().load(reviews)
    for row in market.items("/rankings"):
        brief = market.get("/brief", brand=row["brand"])
        assert brief["place"]["ranking"] == row
        assert f"is {3 + 2 * row['score']:.2f} stars. It ranks {row['rank']}" in text_of(brief, "standing")
        means = {}
        for line in (line for line in lines(brief, "standing") if line["reviews"]):
            month = line["reviews"]["slice"]
            raw = [
                each["rating"] for each in reviews if (each["brand"], each["posted_at"][:7]) == (row["brand"], month)
            ]
            count, mean = re.search(r"(\d+) reviews averaged ([\d.]+) stars", line["text"]).groups()
            assert int(count) == len(raw) == len(market.items("/reviews", **line["reviews"]))
            assert float(mean) == pytest.approx(fmean(raw), abs=0.0051)
            means[month] = float(mean)
        assert sorted(means) == months
        change, before = means["2026-06"] - means["2026-05"], brief["place"]["before"]
        said = f"{'down' if change < 0 else 'up'} {abs(change):.2f} stars" if before["is_clear"] else "no clear change"
        assert f"averaged {means['2026-06']:.2f} stars in Jun 2026: {said} from May 2026" in brief["headline"]


@pytest.mark.slow
def test_its_problems_and_alerts_are_those_of_their_own_pages(embedded, prepared):
    market, chosen = prepared(embedded, coffee), {"brand": "Cinderpot", "rivals": "Aurelio", "slice": "2026-04"}
    brief = market.get("/brief", **chosen)
    for part, problem in zip(
        ("priorities", "requests"), market.items("/problems", **chosen, since="2026-01"), strict=True
    ):
        [line] = lines(brief, part)
        assert problem["reviews"] == len(market.items("/reviews", **line["reviews"]))
        assert line["text"] == f"“{problem['name']}”: {problem['summary']}."

    compared = {"slice": "2026-04", "baseline_from": "2026-03", "baseline_to": "2026-03"}
    cause = market.items("/drivers", brand="Cinderpot", by="problem", **compared)[0]
    assert "“The lid leaks” (" in text_of(brief, "news")
    assert f"“{cause['name']}” accounts for {-2 * cause['contribution']:.2f} stars of the fall" in text_of(brief, "why")
    negative = lines(brief, "why")[0]
    share = len(market.items("/reviews", **negative["reviews"])) / brief["place"]["plain"]["reviews"]
    assert negative["text"].endswith(f"and {share:.0%} in Apr 2026.")
    assert lines(brief, "news")[0]["alert"] == market.items("/alerts", brand="Cinderpot", kind="score")[0]["id"]
    assert brief["sections"][-1]["title"].startswith("Against Aurelio")
    assert not {"Brewlark", "Dripwell"} & set(re.findall(r"\w+", str(brief["sections"])))


def test_it_says_when_nothing_has_changed_and_explains_nothing_then(embedded):
    brief = embedded.market().load(monthly([20, 20, 22])).get("/brief")
    assert brief["headline"] == "Acme averaged 4.12 stars in Jun 2026: no clear change from May 2026."
    assert (lines(brief, "why"), text_of(brief, "news")) == ([], "No new alert was raised for Acme.")


def test_it_tells_of_a_fall_that_lasts_and_does_not_vouch_for_a_brand_that_is_not_watched(embedded):
    market = embedded.market().load(monthly([5] * 6 + [50] * 3) + monthly([5] * 9, brand="Bolt"))
    assert re.search(r"still lasts: Acme fell by 1.8 stars in Apr 2026", text_of(market.get("/brief"), "news"))
    market.ok("PATCH", "", {"alerts": {"brands": ["Acme"]}})
    assert text_of(market.get("/brief", brand="Bolt"), "news") == "Bolt is not being watched for changes."


def test_it_says_when_reviews_have_stopped_coming(embedded):
    market = embedded.market().load(monthly([5] * 3, last="2026-05"))
    assert text_of(market.get("/brief"), "news").startswith("No brand has a review after 10 May 2026")
    assert "No brand has" not in text_of(market.get("/brief", slice="2026-04"), "news")


def test_three_reviews_show_no_change_and_are_not_taken_for_the_score(embedded):
    brief = embedded.market().load(monthly([5] * 5, last="2026-05") + stars("2026-06", 3, of=3)).get("/brief")
    assert brief["headline"] == "Acme averaged 1.00 stars in Jun 2026, from only 3 reviews."
    assert brief["place"]["ranking"]["score"] > -1


def test_a_slice_that_the_reviews_hardly_cover_does_not_lead(embedded):
    market = embedded.market(slice="quarter").load(spread_out("2025-10-01", 182 + 5))
    assert market.get("/brief")["title"] == "Acme in Q1 2026"
    assert market.get("/brief", slice="2026-Q2")["title"] == "Acme in Q2 2026 (only to 5 Apr)"


@pytest.mark.parametrize(("hours", "title"), [(10, "Acme on 12 Jul 2026"), (20, "Acme on 13 Jul 2026")])
def test_a_day_that_an_export_cuts_short_does_not_lead_but_a_quiet_evening_is_no_cut(embedded, hours, title):
    times = [f"2026-07-{day}T{hour:02}:00" for day in (11, 12, 13) for hour in range(20 if day < 13 else hours)]
    market = embedded.market(slice="day").load([review(id=at, posted_at=each) for at, each in enumerate(times * 3)])
    assert market.get("/brief")["title"] == title
    assert market.get("/brief", slice="2026-07-13")["title"].endswith("(only to 09:00)") == (hours == 10)


def test_reviews_that_are_dated_by_the_month_cover_it(embedded):
    reviews = [row | {"posted_at": row["posted_at"][:8] + "01"} for row in monthly([20, 20])]
    assert embedded.market().load(reviews).get("/brief")["title"] == "Acme in Jun 2026"


def test_an_empty_market_and_a_bad_choice_are_explained(embedded):
    market = embedded.market()
    assert market.get("/brief")["headline"] == "There are no reviews yet."
    market.load(monthly([20]))
    assert market.get("/brief", slice="2020-01")["headline"] == "Acme has no reviews in Jan 2020."
    for wrong in ({"brand": "Nobody"}, {"rivals": "Nobody"}, {"slice": "Nobody"}):
        assert "Nobody" in market.call("GET", "/brief", **wrong).json()["detail"]
