"""The brands and the period that a page compares, from its URL."""

from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import Query
from pydantic import BaseModel, Field

from service.base import limits
from service.base.errors import Invalid
from service.base.words import rivals_in_words
from service.dashboard.market_view import MarketView
from service.records.attributes import Where
from service.records.brands import get_brand
from service.results.periods import timeframe
from service.results.priorities import Scope
from service.results.scores.listing import brands_by_reviews


class ChoiceQuery(BaseModel):
    brand: str | None = None
    rival: list[str] = Field(default=[], max_length=limits.BRANDS)
    since: str | None = None
    slice: str | None = None
    where: Where = []


Asked = Annotated[ChoiceQuery, Query()]


@dataclass(frozen=True)
class Choice:
    asked: ChoiceQuery
    ours: str | None
    shown: list[str]  # ours first
    first: str
    last: str

    @classmethod
    def of(cls, view: MarketView, asked: ChoiceQuery, *, brands: int, slices: int | None = None) -> Self:
        """By default, take the recent period or the latest `slices`, and the `brands` with most reviews in it."""
        frame = timeframe(view.session, view.market, view.coverage, asked.since or None, asked.slice or None)
        first, last = map(view.market.calendar.label, frame.counted) if frame else ("", "")
        last = min(last, view.slices[-1])
        if asked.since:
            first = max(first, view.slices[0])
        elif slices:
            first = min([label for label in view.slices if label <= last][-slices:], default=last)
        if first > last:
            raise Invalid("The period must run forward, and hold some of the market's reviews.")
        ours, *rivals = (
            name and get_brand(view.session, view.market, name).name for name in (asked.brand, *asked.rival)
        )
        largest = (
            [] if rivals else brands_by_reviews(view.session, view.market, view.market.calendar.period(first, last))
        )
        shown = list(dict.fromkeys(filter(None, (ours, *rivals, *largest))))
        return cls(asked, ours, shown if rivals else shown[:brands], first, last)

    @property
    def compared(self) -> list[str]:
        """Return the brands that are held against each other. Empty stands for all."""
        return self.shown if self.asked.rival and self.shown != [self.ours] else []

    @property
    def scope(self) -> Scope:
        return Scope(brand=self.ours, rivals=self.compared, since=self.first, slice=self.last, where=self.asked.where)

    @property
    def rivals_in_words(self) -> str:
        return rivals_in_words([brand for brand in self.compared if brand != self.ours])
