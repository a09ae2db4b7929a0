"""What one Brief is about."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from sqlalchemy.orm import Session

from service.base.words import figure
from service.readings.values import shown_scale
from service.records.calendar import Period
from service.records.markets import Market
from service.records.scale import Scale
from service.results.coverage import Coverage
from service.results.fairness import Fairness, fairness
from service.results.standing import Place, places


@dataclass
class Subject:
    session: Session
    market: Market
    now: datetime
    covered: Coverage
    brand: str
    rivals: list[str]  # empty for all the others
    slice: date
    topics: Period  # a slice alone holds too few reviews of each

    @property
    def label(self) -> str:
        return self.market.calendar.label(self.slice)

    @property
    def when(self) -> str:
        return self.covered.during(self.label)

    @property
    def topic_labels(self) -> tuple[str, str]:
        return self.market.calendar.label(self.topics.first), self.market.calendar.label(self.topics.last)

    @property
    def is_current(self) -> bool:
        """Say whether what has happened since belongs in it."""
        return self.slice >= (self.covered.latest_whole or self.slice)

    @property
    def compared(self) -> list[str]:
        """Empty stands for all."""
        return [self.brand, *self.rivals] if self.rivals else []

    @cached_property
    def scale(self) -> Scale:
        return shown_scale(self.session, self.market)

    @cached_property
    def places(self) -> list[Place]:
        """Return those of all the market's brands."""
        latest = self.covered.slices[-1]
        return places(
            self.session, self.market, self.slice, latest if self.is_current and latest > self.slice else None, self.now
        )

    @property
    def place(self) -> Place | None:
        return next((each for each in self.places if each.ranking.brand == self.brand), None)

    @property
    def ranked(self) -> int:
        return sum(each.ranking.rank is not None for each in self.places)

    @cached_property
    def fairness(self) -> Fairness:
        return fairness(self.session, self.market, self.covered, Period(self.slice, self.slice), self.compared)

    def amount(self, value: float) -> str:
        return f"{figure(value)} {self.scale.unit}"
