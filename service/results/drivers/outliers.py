"""The one group of reviews that makes much of a change: a burst, a new source or a product."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import sqrt
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, exists, false, func, literal, select
from sqlalchemy.orm import Session

from model.series.means import LEAST_CHANGE, Change, Values
from service.base.words import counted, days, figure, signed
from service.readings.fits import live_fit
from service.readings.topics import served_problems, served_topics
from service.readings.values import review_value, shown_scale
from service.records.alerts import Alert
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review
from service.results.bursts import Burst, bursts_in
from service.results.drivers.schemas import Outlier, OutlierKind
from service.results.periods import LEAST_REVIEWS
from service.results.scores.topic_tallies import count_mentions

_LEAST_PART, _LEAST_PART_OF_A_PRODUCT = 1 / 3, 1 / 2  # of the change
_Z_OF_A_PRODUCT, _MOST_PRODUCTS = 2.5, 50  # some product always leads by chance
_LEAST_LEFT = 5  # reviews on each side. With fewer, the group is the period, and no part of it.
_LEAST_SHARE_OF_A_SUBJECT = 0.25


class _Cell(NamedTuple):
    is_recent: bool
    burst: Burst | None
    source: str
    product: str | None
    values: Values


class _Group(NamedTuple):
    kind: OutlierKind
    key: Burst | str
    own: Change
    rest: Change


def find_outlier(
    session: Session,
    market: Market,
    brand_id: int,
    periods: tuple[Period, Period],
    *only: ColumnElement[bool],
    calibrated: float | None = None,
) -> Outlier | None:
    """`periods` are the baseline and what is compared with it. `calibrated` is the change, if it is read from text."""
    chosen = Review.brand_id == brand_id, ~Review.is_copy, *only
    bursts = bursts_in(session, market, Period(periods[0].first, periods[1].last), Alert.brand_id == brand_id)
    whole = _change(cells := _cells(session, market, periods, bursts, *chosen))
    if whole.fewest < LEAST_REVIEWS:
        return None
    groups = [group for group in _groups(cells, bursts) if _matters(group, whole)]
    if not (group := max(groups, key=lambda group: round(abs(group.rest.size - whole.size), 6), default=None)):
        return None
    scale, own, key = shown_scale(session, market), Values.summed(group.own), group.key
    slope = min(max(calibrated / whole.size, 0.5), 2) if calibrated and whole.size else 1
    without = round(group.rest.size * slope * scale.radius, 2)
    are: ColumnElement[bool]
    if isinstance(key, Burst):
        wanted, are = {"first_day": str(key.first), "last_day": str(key.last)}, Review.day.between(key.first, key.last)
    else:
        wanted, are = {str(group.kind): key}, func.lower(getattr(Review, group.kind)) == func.lower(key)
    name = _name(session, brand_id, group, periods[0].first)
    if group.rest.is_clear():
        left = f"it is {'down' if without < 0 else 'up'} {figure(abs(without))} {scale.unit}"
    elif group.rest.fewest < LEAST_REVIEWS:
        left = f"too few are left to tell a change ({signed(without)} {scale.unit})"
    else:
        left = f"there is no clear change ({signed(without)} {scale.unit})"
    sides = [period for period, side in zip(periods, group.own, strict=True) if side.reviews]
    since, last = map(market.calendar.label, (sides[0].first, sides[-1].last))
    size = counted(int(own.reviews))
    size = f"all {size} of {'that day' if key.first == key.last else 'those days'}" if isinstance(key, Burst) else size
    is_a_grievance = group.own.after.reviews and group.rest.size > whole.size
    return Outlier(
        kind=group.kind,
        name=name,
        reviews=int(own.reviews),
        filter={"since": since, "slice": last} | wanted,
        rating_change=without,
        is_clear=group.rest.is_clear(),
        about=_about(session, market, brand_id, periods[1], group, are, *only) if is_a_grievance else None,
        text=f"Without {name} ({size}), {left}.",
    )


def _cells(
    session: Session,
    market: Market,
    periods: tuple[Period, Period],
    bursts: Sequence[Burst],
    *chosen: ColumnElement[bool],
) -> list[_Cell]:
    value = review_value(market.rating_scale, live_fit(session, market, "reader"))
    whens = [(Review.day.between(burst.first, burst.last), at) for at, burst in enumerate(bursts)]
    burst = case((false(), literal(0)), *whens).label("burst")
    cells = []
    for is_recent, period in zip((False, True), periods, strict=True):
        reviews = select(burst, Review.source, Review.product, value.label("value"))
        row = reviews.where(*chosen, Review.slice.between(*period)).subquery().c
        keys, sums = (row.burst, row.source, row.product), map(func.sum, (row.value, row.value * row.value))
        query = select(*keys, func.count(), *sums).where(row.value.is_not(None)).group_by(*keys).order_by(*keys)
        for at, source, product, *figures in session.execute(query):
            cells.append(_Cell(is_recent, None if at is None else bursts[at], source, product, Values(*figures)))
    return cells


def _change(cells: Sequence[_Cell]) -> Change:
    return Change(*(Values.summed(cell.values for cell in cells if cell.is_recent == side) for side in (False, True)))


def _groups(cells: Sequence[_Cell], bursts: Sequence[Burst]) -> Iterator[_Group]:
    """Sources come first, so that a surge on a new one is known by that."""

    def group(kind: OutlierKind, key: Burst | str, is_own: Sequence[bool]) -> _Group:
        own, rest = ([cell for cell, it in zip(cells, is_own, strict=True) if it == side] for side in (True, False))
        return _Group(kind, key, _change(own), _change(rest))

    largest = sorted(cells, key=lambda cell: -cell.values.reviews)
    for folded, source in {cell.source.casefold(): cell.source for cell in largest if cell.source}.items():
        if not (found := group("source", source, [cell.source.casefold() == folded for cell in cells])).own.fewest:
            yield found
    for burst in bursts:
        yield group("burst" if burst.counted == "praise" else "surge", burst, [cell.burst == burst for cell in cells])
    for product in list(dict.fromkeys(cell.product for cell in largest if cell.product))[:_MOST_PRODUCTS]:
        yield group("product", product, [cell.product == product for cell in cells])


def _matters(group: _Group, whole: Change) -> bool:
    """A burst may also hide a change."""
    own, rest = Values.summed(group.own), group.rest
    if own.reviews < LEAST_REVIEWS or rest.fewest < _LEAST_LEFT:
        return False
    shift = abs(whole.size - rest.size)
    if group.kind == "product":
        noise = _Z_OF_A_PRODUCT * sqrt(max(rest.variance - whole.variance, 0))
        is_most = abs(rest.size) <= (1 - _LEAST_PART_OF_A_PRODUCT) * abs(whole.size)
        return whole.is_clear() and is_most and shift > noise and own.reviews <= Values.summed(rest).reviews
    is_large = shift >= max(LEAST_CHANGE, _LEAST_PART * max(abs(whole.size), abs(rest.size)))
    return is_large and (whole.is_clear() or (isinstance(group.key, Burst) and rest.is_clear()))


def _name(session: Session, brand_id: int, group: _Group, baseline_from: date) -> str:
    if isinstance(key := group.key, Burst):
        return (
            f"{'a burst of praise' if group.kind == 'burst' else 'a surge of complaints'} {days(key.first, key.last)}"
        )
    if group.kind == "product":
        return f"the product “{key}”"
    earlier = Review.brand_id == brand_id, Review.slice < baseline_from, func.lower(Review.source) == func.lower(key)
    is_new = group.own.after.reviews and not session.scalar(select(exists().where(*earlier)))
    return f"the {'new ' * bool(is_new)}source “{key}”"


def _about(
    session: Session, market: Market, brand_id: int, period: Period, group: _Group, *only: ColumnElement[bool]
) -> str | None:
    """Return the problem, or else the topic, that many of its reviews complain of."""
    for subjects, as_complaints in ((served_problems(session, market), False), (served_topics(session, market), True)):
        ids = [each.id for each in subjects]
        counts = count_mentions(session, market, ids, [brand_id], period, only, complaints=as_complaints)
        top = max(subjects, key=lambda each: counts[each.id], default=None)
        if top and counts[top.id] >= _LEAST_SHARE_OF_A_SUBJECT * group.own.after.reviews:
            return top.name
    return None
