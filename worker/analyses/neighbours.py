"""Find each product's and each brand's nearest, by what their reviews talk about."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, get_args

import torch
from scipy.sparse import csr_array
from sqlalchemy import delete, select

from model.analyses.neighbours.biterms import BitermModel
from model.analyses.neighbours.nearest import Profiles
from model.minimums import TooLittleText
from service.base.bulk import insert_rows
from service.readings.fits import live_fit
from service.readings.values import review_value
from service.records.brands import Brand
from service.records.reviews import Review
from service.results.analyses.neighbours import LEAST_REVIEWS, Kind, Neighbourhood, NeighbourOut, joined, key_of
from worker.analyses.texts import Source

_NEAREST, _WORDS = 10, 4


def run(texts: Source, analysis_id: int) -> str | None:
    try:
        rows, shortfall = [row | {"analysis_id": analysis_id} for row in _neighbourhoods(texts)], None
    except TooLittleText as reason:
        rows, shortfall = [], str(reason)
    with texts.job.writing() as (session, _):
        session.execute(delete(Neighbourhood).where(Neighbourhood.analysis_id == analysis_id))
        insert_rows(session.connection(), Neighbourhood.__table__, rows)
    return shortfall


def _neighbourhoods(texts: Source) -> Iterator[dict[str, Any]]:
    model = BitermModel.fit(texts.sample(), torch.device("cpu"))
    groups = [_Group(kind, Profiles(*model.word_counts.shape)) for kind in get_args(Kind)]
    with texts.job.reading() as (session, market):
        value = review_value(market.rating_scale, live_fit(session, market, "reader")).label("value")
    brand = select(Brand.name).where(Brand.id == Review.brand_id).scalar_subquery().label("brand")
    for batch in texts.batches(also=[brand, Review.product, value]):
        counts, proportions = model.counts(batch), model.proportions(batch)
        for group in groups:
            group.add(batch.rows, counts, proportions)
    themes = [[model.terms[term] for term in leading] for leading in model.leading_terms(_WORDS)]
    for group in groups:
        yield from group.rows(themes)


class _Group:
    """All the products, or all the brands."""

    def __init__(self, kind: Kind, profiles: Profiles) -> None:
        self._kind, self._profiles = kind, profiles
        self._named: dict[str, tuple[str, str | None]] = {}  # brand and product
        self._reviews, self._valued, self._totals = Counter[str](), Counter[str](), defaultdict[str, float](float)

    def add(self, batch: Sequence[Any], counts: csr_array, proportions: torch.Tensor) -> None:
        names = [self._name(each) for each in batch]
        self._profiles.add(names, counts, proportions)
        for name, each in zip(names, batch, strict=True):
            if name is not None:
                self._reviews[name] += 1
                self._valued[name] += each.value is not None
                self._totals[name] += each.value or 0

    def _name(self, text: Any) -> str | None:
        if self._kind == "product" and text.product is None:
            return None
        parts = text.brand, text.product if self._kind == "product" else None
        self._named[name := joined(*parts)] = parts
        return name

    def rows(self, themes: Sequence[list[str]]) -> Iterator[dict[str, Any]]:
        means = {name: self._totals[name] / count for name, count in self._valued.items() if count}
        for name, others in self._profiles.nearest(_NEAREST, LEAST_REVIEWS):
            nearest = [
                NeighbourOut(
                    brand=self._named[other.name][0],
                    product=self._named[other.name][1],
                    distance=round(other.distance, 4),
                    themes=[themes[topic] for topic in other.themes],
                    score_gap=round(means[other.name] - means[name], 4) if {name, other.name} <= means.keys() else None,
                    reviews=self._reviews[other.name],
                )
                for other in others
            ]
            yield {
                "kind": self._kind,
                "key": key_of(*self._named[name]),
                "nearest": [each.model_dump() for each in nearest],
            }
