"""A brand's surges of complaints, floods of copies and bursts of praise, as alerts hold them."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from model.arrays import Bools, Floats
from model.series.surges import LEAST_COUNT, LOOKBACK_DAYS, REACH_DAYS, SURGE_BARS, Days, Surge, find_surges
from service.records.alerts import Counted
from service.records.feeds import gaps_of_brand
from service.records.markets import Market, Sensitivity
from service.records.reviews import in_days
from service.results.alerts.days import mean_values
from service.results.alerts.detection import Finding
from service.results.scores.day_tallies import DayTally

_WATCHED: tuple[Counted, ...] = "complaints", "praise", "copies"


def surges_of(
    session: Session, market: Market, brand_id: int, sensitivity: Sensitivity, reach: date, today: date
) -> Iterator[Finding]:
    """Yield those that had not ended before the day `reach`."""
    start = max(reach.toordinal() - REACH_DAYS, LOOKBACK_DAYS + 1)
    own = DayTally.market_id == market.id, DayTally.brand_id == brand_id
    columns = DayTally.day, DayTally.source, DayTally.reviews, DayTally.complaints, DayTally.praise, DayTally.copies
    recent = in_days(DayTally, market, date.fromordinal(start - LOOKBACK_DAYS), date.max)
    rows = session.connection().execute(select(*columns).where(*own, recent)).all()
    if not rows:
        return
    dates, names, *sums = zip(*rows, strict=True)
    origin = max(start, min(dates).toordinal()) - LOOKBACK_DAYS
    sources, (reviews, *watched) = _by_day(dates, names, sums, origin, today)
    # Reviews that come under several sources are copies too, but no flood.
    in_use = (reviews + watched[-1] > 0).sum(axis=1, keepdims=True)
    watched[-1] *= watched[-1].sum(axis=1, keepdims=True) > (in_use - 1) * reviews.sum(axis=1, keepdims=True)
    # Only the rare candidate is worth a look at the whole history, for when each source began.
    recent_days = (np.convolve(each.sum(axis=1)[max(0, start - origin - 2) :], np.ones(3)) for each in watched)
    if max(each.max() for each in recent_days) < LEAST_COUNT:
        return
    began = np.array([_first_day(session, market, brand_id, names, source).toordinal() - origin for source in sources])
    gaps = _gaps(session, market, brand_id, sources, origin, len(reviews))
    latest = min(today, _latest_day(session, market)).toordinal() - origin  # where the reviews end, silence is no calm
    for counted, counts in zip(_WATCHED, watched, strict=True):
        days = Days(counts, reviews if counted == "copies" else reviews - counts, began, gaps, counted)
        for surge in find_surges(days, SURGE_BARS[sensitivity], start - origin, latest):
            if surge.ended is None or surge.ended + origin >= reach.toordinal():
                yield _finding(session, market, brand_id, counted, surge, days, origin, latest)


def _by_day(
    days: Sequence[date], names: Sequence[str], sums: Sequence[Any], origin: int, today: date
) -> tuple[list[str], Floats]:
    """Return the sources, and the sums [4, days, sources]. A review may be dated a little ahead."""
    sources, column = np.unique([name.casefold() for name in names], return_inverse=True)
    table = np.zeros((len(sums), max(today, *days).toordinal() + 1 - origin, len(sources)))
    row = np.array([day.toordinal() - origin for day in days])
    for part, values in zip(table, sums, strict=True):
        np.add.at(part, (row, column), values)
    return sources.tolist(), table


def _gaps(session: Session, market: Market, brand_id: int, sources: Sequence[str], origin: int, days: int) -> Bools:
    """Mark the days that lie wholly in a feed's gap. So a feed that loses an hour of each day is still watched."""
    table = np.zeros((days, len(sources)), dtype=bool)
    for gap in gaps_of_brand(session, brand_id):
        first, last = (market.calendar.day_at(end).toordinal() - origin for end in (gap.since, gap.until))
        table[max(0, first + 1) : max(0, last), np.equal(sources, gap.source.casefold())] = True
    return table


def _latest_day(session: Session, market: Market) -> date:
    days = select(DayTally.day).where(DayTally.market_id == market.id)
    return session.scalars(days.order_by(DayTally.slice.desc(), DayTally.day.desc()).limit(1)).one()


def _first_day(session: Session, market: Market, brand_id: int, names: Sequence[str], source: str) -> date:
    spellings = [name for name in set(names) if name.casefold() == source]
    own = DayTally.market_id == market.id, DayTally.brand_id == brand_id, DayTally.source.in_(spellings)
    return session.scalars(select(DayTally.day).where(*own).order_by(DayTally.slice, DayTally.day).limit(1)).one()


def _finding(
    session: Session,
    market: Market,
    brand_id: int,
    counted: Counted,
    surge: Surge,
    days: Days,
    origin: int,
    latest: int,
) -> Finding:
    last = max(latest, surge.until) if surge.ended is None else surge.ended
    places = *surge.baseline, surge.first, surge.day, surge.until, last
    baseline_from, baseline_to, since, day, until, last_day = (date.fromordinal(origin + at) for at in places)
    count, others = (int(each[surge.first : surge.until + 1].sum()) for each in days[:2])
    return Finding(
        brand_id=brand_id,
        kind="surge",
        counted=counted,
        direction="up" if counted == "praise" else "down",
        status=surge.course,
        baseline_from=baseline_from,
        baseline_to=baseline_to,
        since=since,
        day=day,
        until=until,
        slice=market.calendar.slice_on(day),
        last_day=last_day,
        count=count,
        usual=round(surge.usual * (surge.until + 1 - surge.first), 2),
        reviews=count + others,
        **mean_values(session, market, brand_id, (baseline_from, baseline_to), (since, until)),
    )
