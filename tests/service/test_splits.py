"""Which product or source draws a complaint, on simulated reviews."""

import numpy as np
import pytest

from service.results.splits import _stands_out
from tests.harness import one_bad_product

SCOPE = {"brand": "Cinderpot", "since": "2026-01", "slice": "2026-06"}


@pytest.fixture
def market(product):
    return product.market("m", warm_up=400).load(one_bad_product())


def test_a_problem_names_the_product_that_draws_it_and_where_narrows_to_that(market):
    leaks = market.plant("The lid leaks", "leak", "drip")
    found = market.get(f"/problems/{leaks}", **SCOPE)
    mini = found["stands_out"]
    assert (mini["name"], mini["value"]) == ("product", "Cinderpot Mini")
    assert mini["text"].startswith("It stands out in reviews of Cinderpot Mini: ")
    assert len(market.items("/reviews", problem=leaks, where="product:Cinderpot Mini", **SCOPE)) == mini["reviews"]
    narrowed = market.get(f"/problems/{leaks}", where="product:Cinderpot Mini", **SCOPE)
    assert (narrowed["reviews"], narrowed["rate"], narrowed["stands_out"]) == (mini["reviews"], mini["rate"], None)

    for each in found["sources"]:
        only = f"source:{each['value'].upper()}"
        assert market.get(f"/problems/{leaks}", where=only, **SCOPE)["reviews"] == each["reviews"] < found["reviews"]
    shop = market.items("/reviews", source="Shop")
    assert market.items("/reviews", where="source:Shop") == shop != []

    market.post([{"brand": "Acme", "posted_at": "2026-06-01", "rating": 3, "attributes": {"source": "Shop"}}])
    assert len(market.items("/reviews", where="source:Shop")) == len(shop) + 1


def test_among_many_products_that_are_alike_one_seldom_stands_out():
    random = np.random.default_rng(0)

    def market(rates):
        texts = random.integers(5, 400, len(rates))
        return [("product", {str(at): [random.binomial(of, rates[at]), of] for at, of in enumerate(texts)})]

    assert sum(bool(_stands_out(market([0.1] * 40))) for _ in range(200)) <= 14
    named = [_stands_out(market([0.4] + [0.1] * 39)) for _ in range(50)]
    assert sum(each is not None and each.value == "0" for each in named) >= 40
