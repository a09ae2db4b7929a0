"""Where each brand stands in a slice: its smoothed score, its plain mean, and how that has changed."""

from collections.abc import Sequence
from datetime import date, datetime
from math import sqrt
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from service.base.paging import EVERYTHING
from service.readings.values import shown_scale
from service.records.brands import Brand
from service.records.calendar import Calendar, Period
from service.records.markets import Market
from service.results.scores.listing import RankingOut, list_rankings
from service.results.scores.tables import Tally

LEAST_REVIEWS = 10
_Z, _USUAL_VARIANCE, _LEAST_CHANGE = 1.96, 0.4, 0.025  # in score


class Mean(BaseModel):
    slice: str
    mean: float = Field(description="Of the slice's own reviews, not smoothed, on the market's scale.")
    reviews: int = Field(description="That the mean is of.")
    from_text: bool
    rank: int | None


class OtherMean(Mean):
    change: float = Field(description="From the earlier of the two slices to the later, between their rounded means.")
    is_clear: bool = Field(description="Both have 10 reviews, and the change is beyond the noise at the 95% level.")


class Place(BaseModel):
    ranking: RankingOut
    plain: Mean | None = Field(description="Null until a review has a rating or has been read.")
    before: OtherMean | None = Field(description="The slice before.")
    year_before: OtherMean | None = Field(description="Null in a market by year, where it is `before`.")
    latest: OtherMean | None = Field(description="A later slice that is not whole yet, such as the open one.")


class _Plain(NamedTuple):
    mean: Mean
    variance: float  # of the mean, in score


def places(session: Session, market: Market, start: date, latest: date | None, now: datetime) -> list[Place]:
    """Return them best first."""
    calendar, radius = market.calendar, shown_scale(session, market).radius
    others = {"before": calendar.before(start), "year_before": _year_before(calendar, start), "latest": latest}
    rows = {
        each: list_rankings(session, market, Period(each, each), EVERYTHING, now).items
        for each in filter(None, (start, *others.values()))
    }
    plain = {each: _plain_means(session, market, each, rows[each]) for each in rows}

    def against(brand: str, other: date | None) -> OtherMean | None:
        ours, theirs = plain[start].get(brand), plain[other].get(brand) if other else None
        if not (other and ours and theirs) or ours.mean.from_text != theirs.mean.from_text:
            return None
        change = round((ours.mean.mean - theirs.mean.mean) * (1 if other < start else -1), 2)
        bar = radius * max(_LEAST_CHANGE, _Z * sqrt(ours.variance + theirs.variance))
        is_clear = abs(change) > bar and min(ours.mean.reviews, theirs.mean.reviews) >= LEAST_REVIEWS
        return OtherMean(**dict(theirs.mean), change=change, is_clear=is_clear)

    return [
        Place(
            ranking=row,
            plain=own.mean if (own := plain[start].get(row.brand)) else None,
            **{name: against(row.brand, other) for name, other in others.items()},
        )
        for row in rows[start]
    ]


def _plain_means(session: Session, market: Market, start: date, rows: Sequence[RankingOut]) -> dict[str, _Plain]:
    """A mean is that of the ratings, unless most of the reviews have none."""
    sums = Tally.rated, Tally.value, Tally.value_squares, Tally.unrated, Tally.polarity, Tally.polarity_squares
    query = select(Brand.name, *map(func.sum, sums)).join(Brand, Brand.id == Tally.brand_id).group_by(Brand.name)
    tallies = {
        name: rest for name, *rest in session.execute(query.where(Tally.market_id == market.id, Tally.slice == start))
    }
    scale, found = shown_scale(session, market), {}
    for row in (row for row in rows if row.brand in tallies):
        rated, unrated = tallies[row.brand][:3], tallies[row.brand][3:]
        from_text = row.pretrained or unrated[0] > rated[0]
        count, total, squares = unrated if from_text else rated
        mean = (None if row.text_score is None else scale.rating(row.text_score)) if from_text else row.mean_rating
        if count and mean is not None:
            # A few reviews may agree by chance, so their spread is drawn towards the usual one.
            variance = (squares - total**2 / count + 2 * _USUAL_VARIANCE) / (count + 1) / count
            reviews = count + rated[0] * from_text
            plain = Mean(slice=row.slice, mean=round(mean, 2), reviews=reviews, from_text=from_text, rank=row.rank)
            found[row.brand] = _Plain(plain, variance)
    return found


def _year_before(calendar: Calendar, start: date) -> date | None:
    """52 weeks keep the day of the week."""
    return None if calendar.length == "year" else calendar.slice_on(date.fromordinal(start.toordinal() - 364))
