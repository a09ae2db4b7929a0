"""Where a problem, or the complaints of a topic, sit: by product, by source and by attribute."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, computed_field
from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from model.significance import share_z
from service.base.words import attribute, rate
from service.readings.fits import Mention, ReviewPassages, labelled_in, live_fit, mentioned_in, says
from service.readings.topics import Topic
from service.records.attributes import AttributeEntry
from service.records.languages import is_in_its_languages
from service.records.markets import Market
from service.records.reviews import Review

_VALUES = 10  # of each kind
_LEAST_REVIEWS, _LEAST_RATIO, _FALSE_ALARMS = 5, 1.5, 0.05


class Count(BaseModel):
    reviews: int = Field(description="That report it.")
    texts: int = Field(description="Reviews with a text that has been read.")
    rate: float | None


class InValue(Count):
    value: str


class Standout(InValue):
    name: str = Field(description="`product`, `source` or an attribute's.")
    others_rate: float = Field(description="Among the reviews that have another value.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        ours, theirs = rate(self.reviews / self.texts), rate(self.others_rate) if self.others_rate else "none"
        which = attribute(self.name, self.value)
        return f"It stands out in reviews {which}: {ours} of them, against {theirs} of the rest."


class Splits(BaseModel):
    products: list[InValue] = Field(description="The ten with most such reviews in the period, as are `sources`.")
    sources: list[InValue]
    attributes: dict[str, list[InValue]] = Field(description="The same for each, such as `version` and `country`.")
    stands_out: Standout | None = Field(description="The value whose rate is most clearly above the others', if any.")

    @property
    def by_name(self) -> list[tuple[str, list[InValue]]]:
        return [("product", self.products), ("source", self.sources), *self.attributes.items()]


_Counts = Mapping[str, list[int]]  # by value: the reviews that report it, and all


def as_count(reviews: int, texts: int) -> dict[str, Any]:
    return {"reviews": reviews, "texts": texts, "rate": round(reviews / texts, 4) if texts else None}


def split(session: Session, market: Market, topic: Topic, *chosen: ColumnElement[bool]) -> Splits:
    fit = live_fit(session, market, "topics")
    said = mentioned_in(fit), Mention.topic_id == topic.id, *([] if topic.is_problem else [says(-1)])
    query = select(func.count(Mention.topic_id), func.count()).select_from(Review)
    query = query.where(*chosen, is_in_its_languages(market))
    query = query.join(ReviewPassages, labelled_in(fit)).outerjoin(Mention, and_(*said))
    products, sources = (defaultdict[str, list[int]](lambda: [0, 0]) for _ in range(2))
    own = Review.product, Review.source
    for reviews, texts, *values in session.execute(query.add_columns(*own).group_by(*own)):
        for counts, value in zip((products, sources), values, strict=True):
            if value:
                counts[value][0] += reviews
                counts[value][1] += texts
    attributes, entry = defaultdict[str, dict[str, list[int]]](dict), (AttributeEntry.name, AttributeEntry.value)
    attributed = query.join(AttributeEntry, AttributeEntry.review_id == Review.id).add_columns(*entry)
    for reviews, texts, name, value in session.execute(attributed.group_by(*entry)):
        attributes[name][value] = [reviews, texts]
    return Splits(
        products=_commonest(products),
        sources=_commonest(sources),
        attributes={name: listed for name in sorted(attributes) if (listed := _commonest(attributes[name]))},
        stands_out=_stands_out([("product", products), ("source", sources), *attributes.items()]),
    )


def _commonest(counts: _Counts) -> list[InValue]:
    values = sorted((value for value in counts if counts[value][0]), key=lambda value: (-counts[value][0], value))
    return [InValue(value=value, **as_count(*counts[value])) for value in values[:_VALUES]]


def _stands_out(kinds: list[tuple[str, _Counts]]) -> Standout | None:
    """The best seller has the most complaints anyway, so it goes by rates. Each value that is tried raises the bar."""
    tried = sum(len(counts) for _, counts in kinds if len(counts) > 1)
    z, best = max(
        (each for kind in kinds for each in _above_the_rest(*kind)), key=lambda each: each[0], default=(0, None)
    )
    return best if best and z > NormalDist().inv_cdf(1 - _FALSE_ALARMS / tried) else None


def _above_the_rest(name: str, counts: _Counts) -> Iterator[tuple[float, Standout]]:
    totals = np.sum([[0, 0], *counts.values()], axis=0)
    for value, (reviews, texts) in sorted(counts.items()):
        others, of_others = totals[0] - reviews, totals[1] - texts
        if reviews >= _LEAST_REVIEWS and of_others and reviews / texts >= _LEAST_RATIO * others / of_others:
            found = Standout(
                name=name, value=value, others_rate=round(others / of_others, 4), **as_count(reviews, texts)
            )
            yield float(share_z(others, of_others, reviews, texts)), found
