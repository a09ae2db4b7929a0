"""What bends a comparison of brands, and how they stand without it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.columns import sum_of
from service.base.words import days, percent
from service.readings.values import shown_scale
from service.records.brands import Names
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import in_days
from service.results.coverage import Coverage, extents, has_days
from service.results.periods import LEAST_REVIEWS
from service.results.scores.day_tallies import DayTally
from service.results.scores.tables import Score

_ENOUGH_REVIEWS, _SHARES_APART, _PULLS_APART = 30, 0.25, 0.1  # the last in score
_MOST_NAMED = 3


class Fair(NamedTuple):
    rank: int
    mean: float
    reviews: int


class Fairness(NamedTuple):
    caveats: list[str]
    basis: str  # the reviews that `ranking` is of, in words
    ranking: dict[str, Fair]  # by plain means; empty where nothing bends


class _Sums(NamedTuple):
    reviews: int
    value: float
    one_liners: int
    one_liner_value: float

    def without_one_liners(self) -> "_Sums":
        return _Sums(self.reviews - self.one_liners, self.value - self.one_liner_value, 0, 0)

    @property
    def mean(self) -> float:
        return self.value / max(self.reviews, 1)


def fairness(session: Session, market: Market, covered: Coverage, slices: Period, brands: Collection[str]) -> Fairness:
    """Without `brands`, all are compared."""
    gaps = dict(gaps_in(session, market, covered, slices, brands))
    whole = Period(slices.first, market.calendar.last_day(slices.last))
    sums = _sums(session, market, whole, brands)
    short = _one_liners(sums)
    if not (caveats := [*gaps_in_words(gaps), *short]):
        return Fairness([], "", {})
    basis = "reviews of more than one line" if short else "reviews"
    if gaps:
        common = Period(max(each.first for each in gaps.values()), min(each.last for each in gaps.values()))
        sums, basis = _sums(session, market, common, brands), f"{basis} {days(*common)}"
    kept = {name: each.without_one_liners() if short else each for name, each in sums.items()}
    ranked = sorted((name for name in kept if kept[name].reviews >= LEAST_REVIEWS), key=lambda name: -kept[name].mean)
    scale = shown_scale(session, market)
    ranking = {name: Fair(at + 1, scale.rating(kept[name].mean), kept[name].reviews) for at, name in enumerate(ranked)}
    return Fairness(caveats, basis, ranking if len(ranking) > 1 else {})


def gaps_in(
    session: Session, market: Market, covered: Coverage, slices: Period, brands: Collection[str]
) -> Iterator[tuple[str, Period]]:
    """Yield the brands whose reviews begin or end within these slices, unlike the others', with the days they cover."""
    names = Names(session, market).by_id
    found = {
        at: each for at, each in extents(session, market, slices).items() if not brands or names[at].name in brands
    }
    if len(found) < 2 or not has_days(session, market, [at for at in covered.slices if at <= slices.last]):
        return
    whole = Period(min(each.first for each in found.values()), max(each.last for each in found.values()))
    for brand_id, extent in found.items():
        if extent.narrow(whole, start=True, end=True) != whole:
            ends = select(func.min(Score.slice), func.max(Score.slice)).where(Score.brand_id == brand_id)
            first, last = session.execute(ends).one()
            if first and (own := extent.narrow(whole, start=first >= slices.first, end=last <= slices.last)) != whole:
                yield names[brand_id].name, own


def gaps_in_words(gaps: dict[str, Period]) -> list[str]:
    shortest = sorted(gaps, key=lambda name: gaps[name].last - gaps[name].first)[:_MOST_NAMED]
    more = [f"So do those of {len(gaps) - _MOST_NAMED} more."] * (len(gaps) > _MOST_NAMED)
    return [*(f"The reviews of {name} cover only part of the period: {days(*gaps[name])}." for name in shortest), *more]


def _one_liners(sums: dict[str, _Sums]) -> list[str]:
    """Those that a prompt brings are short and kind."""
    large = {name: each for name, each in sums.items() if each.reviews >= _ENOUGH_REVIEWS}
    shares = {name: each.one_liners / each.reviews for name, each in large.items()}
    longer = {name: each.without_one_liners() for name, each in large.items()}
    pulls = [large[name].mean - each.mean for name, each in longer.items() if each.reviews >= LEAST_REVIEWS]
    if len(large) < 2 or (len(pulls) == len(large) and max(pulls) - min(pulls) < _PULLS_APART):
        return []
    most, least = max(shares, key=shares.__getitem__), min(shares, key=shares.__getitem__)
    if shares[most] - shares[least] < _SHARES_APART:
        return []
    high, low = percent(shares[most]), percent(shares[least])
    return [f"{high} of the reviews of {most} are one line or less, against {low} for {least}."]


def _sums(session: Session, market: Market, within: Period, brands: Collection[str]) -> dict[str, _Sums]:
    names = Names(session, market).by_id
    query = select(DayTally.brand_id, *(sum_of(getattr(DayTally, name)) for name in _Sums._fields))
    query = query.where(DayTally.market_id == market.id, in_days(DayTally, market, *within)).group_by(DayTally.brand_id)
    found = {names[brand_id].name: _Sums(*sums) for brand_id, *sums in session.execute(query)}
    return {name: sums for name, sums in found.items() if not brands or name in brands}
