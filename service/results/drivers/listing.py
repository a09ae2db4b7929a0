"""Drivers and rising terms as they are served."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from model.series.means import Change, Values
from service.base.words import upper_first
from service.readings.fits import live_fit
from service.readings.quotes import read_quotes
from service.readings.samples import sample_texts
from service.readings.topics import Topic
from service.readings.values import review_value
from service.records.attributes import having
from service.records.brands import get_brand
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review
from service.results.counting import count_reviews
from service.results.drivers.explaining import Explanation
from service.results.drivers.outliers import find_outlier
from service.results.drivers.periods import baseline_of, period_of
from service.results.drivers.schemas import Comparison, Driver, DriverOut, DriversOut, QuoteOut, TermOut
from service.results.filters import ReviewFilter
from service.results.scores.history import History

_NAMES = {
    "no_topic": "General verdicts, and ratings without text",
    "no_problem": "Praise, and reviews that report no problem",
    "mix": "A different mix of reviews",
}
_LEAST_PART_OF_PROBLEMS = 0.25  # of a change, for all of them together
_MOST_TERMS, _LEAST_Z_OF_A_TERM = 50, 3.0
_TEXTS, _BASELINE_TEXTS = 10_000, 2_000


def explain_change(session: Session, market: Market, wanted: Comparison, *, words: bool = True) -> DriversOut:
    brand, label = get_brand(session, market, wanted.brand), market.calendar.label
    period = period_of(session, market, brand.id, wanted)
    baseline = baseline_of(session, market, brand.id, period, wanted)
    only = having(session, market, wanted.where)
    explanation = baseline and Explanation(
        History(session, market), brand.id, baseline, period, *only, words=words, by=wanted.by
    )
    change = explanation.change if explanation else 0
    outlier = baseline and find_outlier(session, market, brand.id, (baseline, period), *only, calibrated=change)
    items = describe_drivers(session, market, list(explanation.drivers(towards=change or 1)) if explanation else ())
    if outlier and outlier.kind in ("burst", "source"):  # which are in no other part, having nothing like them
        items = [
            each.model_copy(update={"name": upper_first(outlier.name)} if each.kind == "mix" else {}) for each in items
        ]
    earlier, before = _values(session, market, brand.id, baseline, only) if baseline else (0, Values())
    reviews, after = _values(session, market, brand.id, period, only)
    return DriversOut(
        brand=brand.name,
        slice=label(period.last),
        since=label(period.first),
        baseline_from=baseline and label(baseline.first),
        baseline_to=baseline and label(baseline.last),
        by=wanted.by,
        reviews=reviews,
        baseline_reviews=earlier,
        change=round(change, 6),
        is_clear=Change(before, after).is_clear(change),
        concentration=explanation.concentration(towards=change) if explanation else None,
        outlier=outlier,
        items=items,
    )


def explain_by_problems(session: Session, market: Market, wanted: Comparison, *, words: bool = True) -> DriversOut:
    """Topics take over where problems explain little, as when praise has moved the mean."""
    found = explain_change(session, market, wanted.model_copy(update={"by": "problem"}), words=words)
    parts = [(each.contribution / found.change, each.is_clear) for each in found.items if each.problem and found.change]
    if (
        any(part > 0 and is_clear for part, is_clear in parts)
        and sum(part for part, _ in parts) >= _LEAST_PART_OF_PROBLEMS
    ):
        return found
    return explain_change(session, market, wanted.model_copy(update={"by": "topic"}), words=words)


def describe_drivers(session: Session, market: Market, drivers: Sequence[Driver]) -> list[DriverOut]:
    """Add topics' names and quotes as they are now: one may have been renamed, or a review deleted."""
    wanted = [sentence for driver in drivers for sentence in driver.sentences]
    quotes = read_quotes(session, market, wanted)
    named = select(Topic).where(Topic.market_id == market.id, Topic.id.in_(each.subject for each in drivers))
    names = {topic.id: topic.name for topic in session.scalars(named)}
    return [
        DriverOut(
            **driver.model_dump(exclude={"sentences"}),
            name=_NAMES[driver.kind] if driver.subject is None else names[driver.subject],
            quotes=[QuoteOut.of(quotes[at]) for at in driver.sentences if at in quotes],
        )
        for driver in drivers
    ]


def list_rising_terms(session: Session, market: Market, wanted: Comparison) -> list[TermOut]:
    brand, only = get_brand(session, market, wanted.brand), having(session, market, wanted.where)
    period = period_of(session, market, brand.id, wanted)
    if (baseline := baseline_of(session, market, brand.id, period, wanted)) is None:
        return []
    before = sample_texts(session, market, brand.id, baseline, _BASELINE_TEXTS, *only).usage
    after = sample_texts(session, market, brand.id, period, _TEXTS, *only).usage
    terms = after.rising_since(
        before, (np.ones(before.reviews), np.ones(after.reviews)), _LEAST_Z_OF_A_TERM, _MOST_TERMS
    )
    label = market.calendar.label
    within = ReviewFilter(brand=brand.name, since=label(period.first), slice=label(period.last), where=wanted.where)
    return [
        TermOut(
            word=term.word,
            reviews=count_reviews(session, market, within.model_copy(update={"term": term.word})),
            share=round(term.reviews / after.reviews, 4),
            share_before=round(term.reviews_before / before.reviews, 4),
        )
        for term in terms
    ]


def _values(
    session: Session, market: Market, brand_id: int, period: Period, only: Sequence[ColumnElement[bool]]
) -> tuple[int, Values]:
    """Return the number of reviews, and the sums over those that have a value."""
    chosen = Review.brand_id == brand_id, Review.slice.between(*period), ~Review.is_copy, *only
    values = select(review_value(market.rating_scale, live_fit(session, market, "reader"))).where(*chosen)
    value = values.subquery().c[0]
    reviews, *sums = session.execute(
        select(func.count(), func.count(value), *map(func.sum, (value, value * value)))
    ).one()
    return reviews, Values(*(each or 0 for each in sums))
