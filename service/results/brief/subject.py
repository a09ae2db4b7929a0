"""What one Brief is about."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy.orm import Session

from service.base.words import figure
from service.readings.values import shown_scale
from service.records.brands import Brand, get_brand
from service.records.calendar import Period
from service.records.markets import Market
from service.records.scale import Scale
from service.results.bursts import bursts_in
from service.results.coverage import Coverage
from service.results.fairness import Fairness, fairness
from service.results.periods import Timeframe
from service.results.ranking import absent_from
from service.results.scores.listing import RankingOut
from service.results.standing import Place, add_outliers, places


@dataclass
class Subject:
    session: Session
    market: Market
    now: datetime
    covered: Coverage
    brand: str
    rivals: list[str]  # empty for all the others
    frame: Timeframe

    @property
    def label(self) -> str:
        return self.market.calendar.label(self.frame.lead)

    @property
    def when(self) -> str:
        return self.covered.during(self.label)

    @property
    def topic_labels(self) -> tuple[str, str]:
        first, last = map(self.market.calendar.label, self.frame.counted)
        return first, last

    @property
    def compared(self) -> list[str]:
        """Empty stands for all."""
        return [self.brand, *self.rivals] if self.rivals else []

    @cached_property
    def brand_id(self) -> int:
        return get_brand(self.session, self.market, self.brand).id

    @cached_property
    def scale(self) -> Scale:
        return shown_scale(self.session, self.market)

    @property
    def ranked_label(self) -> str:
        return self.market.calendar.label(self.frame.ranked)

    @property
    def when_ranked(self) -> str:
        return self.covered.during(self.ranked_label)

    @cached_property
    def places(self) -> list[Place]:
        """Return those of all the market's brands in the slice that is ranked."""
        return self._places(self.frame.of_the_ranking)

    @property
    def ranking(self) -> RankingOut | None:
        return next((each.ranking for each in self.places if each.ranking.brand == self.brand), None)

    @cached_property
    def place(self) -> Place | None:
        """Return the brand's averages in the leading slice, with its rank in the ranked one."""
        found = self.places if self.frame.ranked == self.frame.lead else self._places(self.frame)
        if not (own := next((each for each in found if each.ranking.brand == self.brand), None)):
            return None
        unranked = own.ranking.model_copy(update=dict.fromkeys(("rank", "rank_low", "rank_high")))
        return own.model_copy(update={"ranking": self.ranking or unranked})

    @property
    def ranked(self) -> int:
        return sum(each.ranking.rank is not None for each in self.places)

    @property
    def unranked(self) -> list[str]:
        """Return the rivals that have no reviews in the ranked slice, or too few."""
        ranks = {each.ranking.brand: each.ranking.rank for each in self.places}
        left = (each.brand for each in absent_from(self.session, self.market, self.frame.ranked))
        return [name for name in self.rivals or (*left, *ranks) if not ranks.get(name) and name != self.brand]

    @cached_property
    def fairness(self) -> Fairness:
        ranked = Period(self.frame.ranked, self.frame.ranked)
        return fairness(self.session, self.market, self.covered, ranked, self.compared)

    def _places(self, frame: Timeframe) -> list[Place]:
        session, market = self.session, self.market
        near = Period(market.calendar.before(frame.lead), frame.latest or frame.lead)
        ids = {self.brand_id, *(burst.brand_id for burst in bursts_in(session, market, near))}
        explained = {session.get_one(Brand, brand_id).name: brand_id for brand_id in ids}
        for place in (found := places(session, market, self.covered, frame, self.now)):
            if brand_id := explained.get(place.ranking.brand):
                add_outliers(session, market, brand_id, place)
        return found

    def amount(self, value: float) -> str:
        return f"{figure(value)} {self.scale.unit}"
