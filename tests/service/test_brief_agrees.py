"""No sentence of a Brief is at odds with another, the reviews or the heat map. The markets are simulated."""

import random
import re
from datetime import date, timedelta
from statistics import fmean

import pytest

from tests.harness import review
from tests.service.test_brief import coffee, lines, text_of

BRANDS = ["Acme", "Bolt", "Cog", "Dash"]
MONTHS = ["2025-11", "2025-12", *(f"2026-{number:02}" for number in range(1, 7))]
NAMES = {f"{date.fromisoformat(month + '-01'):%b %Y}": month for month in [*MONTHS, "2026-07"]}


def rough_market(chance):
    """Brands drift, fall silent, thin out, and have bursts, outages and new sources."""
    for brand in BRANDS:
        unhappy = chance.uniform(0.3, 0.8)
        for month in MONTHS:
            if chance.random() < 0.25:
                unhappy = chance.uniform(0.1, 0.9)
            first, count = date.fromisoformat(f"{month}-01"), chance.choice([0, 4, 25, 70, 70, 70])
            rows = [(chance.randrange(28), chance.random() < unhappy, "shop") for _ in range(count)]
            if chance.random() < 0.3:
                rows += [(chance.randrange(28), chance.random() < 0.5, chance.choice(["shop", "shop", month]))] * 50
            for at, (day, is_unhappy, source) in enumerate(rows):
                fields = {"posted_at": str(first + timedelta(day)), "rating": 1 if is_unhappy else 5, "source": source}
                yield review(id=f"{month}-{at}", brand=brand, **fields)


def choices(chance, brands, months, count):
    for _ in range(count):
        brand, *others = chance.sample(brands, len(brands))
        since, last = sorted(chance.choices(months, k=2))
        period = {name: label for name, label in (("since", since), ("slice", last)) if chance.random() < 0.7}
        yield {"brand": brand, "rivals": others[: chance.randrange(3)], **period}


def check_sentences(brief):
    headline, why, news, place = brief["headline"], text_of(brief, "why"), lines(brief, "news"), brief["place"]
    others = [place[name] for name in ("before", "latest") if place[name]] if place else []
    thin = [other for other in others if min(other["reviews"], place["plain"]["reviews"]) < 10]
    assert text_of(brief, "standing").count("too few to tell") == len(thin)

    ways = re.findall(r"(?:: |\d it is |far it is |\) it is )(up|down) ", headline)
    moves = {{"up": "rise", "down": "fall"}[way] for way in ways[-1:]}
    assert set(re.findall(r"the (rise|fall)\b", why)) <= moves
    assert ways or not why
    own = [line["text"] for line in news if line["alert"] and line["text"].startswith(brief["brand"])]
    if re.search("stands out for the (rise|fall)", why):
        assert "accounts for" not in why
    if "No new alert" in str(news):
        assert (own, "surged" in headline, "But like for like" in headline) == ([], False, False)
    month = next(name for name in NAMES if NAMES[name] == brief["slice"])
    for verb in re.findall(rf"(fell|rose) by [\d.]+ stars in {month},", " ".join(own)):
        if place["before"] and place["plain"]["reviews"] >= 10:
            assert re.search(r"down \d|below" if verb == "fell" else r"up \d|above", headline)


def check_figures(brief, reviews):
    def mean(span, without):
        kept = (row for row in reviews if row["brand"] == brief["brand"] and not without(row))
        return fmean(row["rating"] for row in kept if span["since"] <= row["posted_at"][:7] <= span["slice"])

    plain, before = brief["place"]["plain"], brief["place"]["before"]
    for span in filter(None, (plain, before)):
        assert span["mean"] == pytest.approx(mean(span, lambda _: False), abs=0.0051)
    if outlier := before and before["outlier"]:
        chosen = outlier["filter"]

        def is_in_it(row):
            is_then = chosen.get("first_day", "") <= row["posted_at"] <= chosen.get("last_day", "9")
            return is_then and row["source"] == chosen.get("source", row["source"])

        assert outlier["rating_change"] == pytest.approx(mean(plain, is_in_it) - mean(before, is_in_it), abs=0.0051)
        assert outlier["text"] in brief["headline"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_it_agrees_with_itself_and_the_reviews_and_keeps_to_its_period(embedded, seed):
    reviews = list(rough_market(chance := random.Random(seed)))
    market, bookmarks = embedded.market().load([row for row in reviews if row["posted_at"] < "2026-06"]), []
    for choice in choices(chance, BRANDS, MONTHS[:-2], 6):
        bookmarks += [(choice, market.get("/brief", **choice))] * ("slice" in choice)
    market.load([row for row in reviews if row["posted_at"] >= "2026-06"])
    for choice, brief in bookmarks:
        assert market.get("/brief", **choice) == brief

    for choice in choices(chance, BRANDS, MONTHS, 25):
        check_sentences(brief := market.get("/brief", **choice))
        assert max(NAMES[name] for name in NAMES if name in str(brief)) <= choice.get("slice", MONTHS[-1])
        period = {"slice": choice["slice"]} if "slice" in choice else {}
        ranked = {row["brand"]: row for row in market.items("/rankings", **period) if row["rank"]}
        known = {row["brand"] for row in reviews if row["posted_at"][:7] <= choice.get("slice", "9")} - {brief["brand"]}
        for rival in choice["rivals"] or known:
            assert (rival in "".join(re.findall("Not ranked[^.]*", text_of(brief, "standing")))) == (
                rival not in ranked
            )
        if brief["place"]:
            check_figures(brief, reviews)
            assert ranked.get(brief["brand"]) in (None, brief["place"]["ranking"])


@pytest.mark.slow
def test_it_agrees_with_the_heat_map_and_the_rates_of_complaints(embedded, prepared):
    market, compared = prepared(embedded, coffee), 0
    brands = [row["brand"] for row in market.items("/rankings")]
    for choice in choices(random.Random(0), brands, MONTHS[2:], 20):
        check_sentences(brief := market.get("/brief", **choice))
        scope = {"since": MONTHS[2], "slice": MONTHS[-1]} | choice
        cells = {(each["brand"], each["name"]): each for each in market.items("/heat-map", **scope)}
        rates = {
            each["name"]: each["complaint_rate"] - each["rivals_rate"] for each in market.items("/priorities", **scope)
        }
        for line in lines(brief, "rivals"):
            claim, _, remark = line["text"].partition(" It draws ")
            side = -1 if "worse than" in claim else 1
            for name, excepted in re.findall(r"“(.+?)”(?: \(except against (.+?)\))?", claim):
                ours, compared = cells[brief["brand"], name], compared + 1
                assert (ours["lead_is_clear"], side * ours["lead"] > 0) == (True, True)
                for rival in (rival for rival in choice["rivals"] if not cells.get((rival, name), {"thin": 1})["thin"]):
                    assert (rival in excepted) == (side * (cells[rival, name]["sentiment"] - ours["sentiment"]) > 0)
                if name in rates:
                    assert (f"“{name}”" in remark) == (side * rates[name] > 0)
        if "No single cause" in text_of(brief, "why"):
            assert not re.search(
                rf"{brief['brand']} (fell|rose)[^:]* in {brief['title'][-8:]},.*(top cause|Behind it)", str(brief)
            )
    assert compared > 10
