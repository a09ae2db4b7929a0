"""Where each brand stands in a slice: its smoothed score, its plain mean, and how that has changed."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date, datetime
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, and_, select
from sqlalchemy.orm import Session

from model.series.means import Change, Values
from service.base.columns import sum_of
from service.base.paging import EVERYTHING
from service.readings.values import rests_on_pretrained, shown_scale
from service.records.alerts import Alert
from service.records.brands import Brand
from service.records.calendar import Calendar, Period
from service.records.markets import Market
from service.records.reviews import Review
from service.results.bursts import bursts_in
from service.results.coverage import Coverage
from service.results.drivers.outliers import find_outlier
from service.results.drivers.schemas import Outlier
from service.results.periods import BASELINE_SLICES, LEAST_REVIEWS, Timeframe, baseline_among
from service.results.scores.listing import RankingOut, list_rankings
from service.results.scores.tables import Score, Tally

_REVIEWS_OF_A_LONGER_BASELINE = 30


class Mean(BaseModel):
    slice: str
    since: str = Field(description="Earlier than `slice` where several slices are taken together.")
    mean: float = Field(description="Of those slices' own reviews, not smoothed, on the market's scale.")
    reviews: int = Field(description="That the mean is of.")
    from_text: bool
    rank: int | None = Field(description="In `slice`.")


class OtherMean(Mean):
    change: float = Field(description="From the earlier of the two to the later, between their rounded means.")
    too_few: bool = Field(description="One of the two has under 10 reviews, so nothing can be told.")
    is_clear: bool = Field(description="They are not too few, and the change is beyond the noise at the 95% level.")
    outlier: Outlier | None = None


class Place(BaseModel):
    ranking: RankingOut
    reviews: int = Field(description="In the slice of `plain`, with those that have no value.")
    plain: Mean | None = Field(description="Null until a review has a rating or has been read.")
    before: OtherMean | None = Field(description="The slice before, or several where that has under 10 reviews.")
    year_before: OtherMean | None = Field(description="Null in a market by year, where it is `before`.")
    latest: OtherMean | None = Field(description="A later slice that is not whole yet, such as the open one.")


class _Cell(NamedTuple):
    """A brand's reviews in one slice."""

    values: Values
    mean: float  # on the market's scale
    reviews: int
    from_text: bool
    rank: int | None


_Cells = Mapping[date, _Cell]


def places(session: Session, market: Market, covered: Coverage, frame: Timeframe, now: datetime) -> list[Place]:
    """Return those in the leading slice, best first."""
    calendar, radius, lead = market.calendar, shown_scale(session, market).radius, frame.lead
    previous, year_before = calendar.before(lead), _year_before(calendar, lead)
    cells = _cells(session, market, Tally.slice.in_(filter(None, (lead, previous, year_before, frame.latest))))
    thin = [name for name, own in cells.items() if _count(own, lead) >= LEAST_REVIEWS > _count(own, previous)]
    earlier = [start for start in covered.slices if start < lead][-BASELINE_SLICES:]
    longer = _cells(session, market, Tally.slice.in_(earlier), Brand.name.in_(thin)) if thin else {}

    def place(row: RankingOut) -> Place:
        if (ours := cells[row.brand].get(lead)) is None:
            return Place(ranking=row, reviews=row.reviews, plain=None, before=None, year_before=None, latest=None)
        plain = _pooled(calendar, {lead: ours})[0]
        alike = {
            start: cell
            for start, cell in {**cells[row.brand], **longer.get(row.brand, {})}.items()
            if cell.from_text == ours.from_text
        }

        def against(starts: Collection[date | None]) -> OtherMean | None:
            if not (chosen := {start: cell for start, cell in alike.items() if start in starts}):
                return None
            theirs, values = _pooled(calendar, chosen)
            change = round((plain.mean - theirs.mean) * (1 if max(chosen) < lead else -1), 2)
            too_few = min(plain.reviews, theirs.reviews) < LEAST_REVIEWS
            clear = not too_few and Change(values, ours.values).is_clear(change / radius)
            return OtherMean(**dict(theirs), change=change, too_few=too_few, is_clear=clear)

        counts = {start: alike[start].reviews for start in earlier if start in alike and row.brand in longer}
        baseline = baseline_among(counts, 1, _REVIEWS_OF_A_LONGER_BASELINE)
        return Place(
            ranking=row,
            reviews=row.reviews,
            plain=plain,
            before=against([start for start in earlier if baseline.holds(start)] if baseline else [previous]),
            year_before=against([year_before]),
            latest=against([frame.latest]),
        )

    return list(map(place, list_rankings(session, market, Period(lead, lead), EVERYTHING, now).items))


def add_outliers(session: Session, market: Market, brand_id: int, place: Place) -> None:
    """It reads the brand's reviews, so it is not done for every place."""
    for other in filter(None, (place.before, place.year_before, place.latest)):
        earlier, later = sorted(
            market.calendar.period(mean.since, mean.slice) for mean in (place.plain or other, other)
        )
        only = [] if other.from_text else [Review.rating.is_not(None)]
        calibrated = other.change / shown_scale(session, market).radius if other.from_text else None
        if other.is_clear or bursts_in(session, market, Period(earlier.first, later.last), Alert.brand_id == brand_id):
            other.outlier = find_outlier(session, market, brand_id, (earlier, later), *only, calibrated=calibrated)


def _count(cells: _Cells, start: date) -> int:
    return cells[start].reviews if start in cells else 0


def _pooled(calendar: Calendar, cells: _Cells) -> tuple[Mean, Values]:
    values, last = Values.summed(cell.values for cell in cells.values()), cells[max(cells)]
    mean = Mean(
        slice=calendar.label(max(cells)),
        since=calendar.label(min(cells)),
        mean=round(sum(cell.mean * (cell.values.reviews / values.reviews) for cell in cells.values()), 2),
        reviews=sum(cell.reviews for cell in cells.values()),
        from_text=last.from_text,
        rank=last.rank,
    )
    return mean, values


def _cells(session: Session, market: Market, *chosen: ColumnElement[bool]) -> Mapping[str, _Cells]:
    """Return them by brand. A mean is that of the ratings, unless most of the reviews have none."""
    groups = Brand.name, Tally.slice, Score.text_score, Score.rank
    sums = Tally.rated, Tally.value, Tally.value_squares, Tally.unrated, Tally.polarity, Tally.polarity_squares
    query = (
        select(*groups, *map(sum_of, sums))
        .join_from(Tally, Brand, Brand.id == Tally.brand_id)
        .join(Score, and_(Score.brand_id == Tally.brand_id, Score.slice == Tally.slice))
        .where(Tally.market_id == market.id, *chosen)
    )
    scale, pretrained = shown_scale(session, market), rests_on_pretrained(session, market)
    found = defaultdict[str, dict[date, _Cell]](dict)
    for name, start, text_score, rank, *figures in session.execute(query.group_by(*groups)):
        rated, unrated = Values(*figures[:3]), Values(*figures[3:])
        if not pretrained and rated.reviews >= max(unrated.reviews, 1):
            found[name][start] = _Cell(rated, scale.rating(rated.mean), int(rated.reviews), from_text=False, rank=rank)
        elif unrated.reviews and text_score is not None:
            reviews = int(rated.reviews + unrated.reviews)
            found[name][start] = _Cell(unrated, scale.rating(text_score), reviews, from_text=True, rank=rank)
    return found


def _year_before(calendar: Calendar, start: date) -> date | None:
    """52 weeks keep the day of the week."""
    return None if calendar.length == "year" else calendar.slice_on(date.fromordinal(start.toordinal() - 364))
