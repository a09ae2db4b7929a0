"""The Brief's sentences on why the brand's average changed: first by its days and sources, then by its subjects."""

from collections.abc import Iterator

from sqlalchemy import select

from service.base.columns import sum_of
from service.base.words import percent, upper_first
from service.results.alerts.summary import how_of
from service.results.brief.news import score_moves
from service.results.brief.quotes import best_quote
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.drivers.listing import explain_by_problems
from service.results.drivers.schemas import Comparison, Outlier
from service.results.scores.day_tallies import DayTally
from service.results.standing import Mean, OtherMean

_MOST_CAUSES = 2
_LEAST_SHIFT = 0.03  # in the share of negative reviews


def told_change(subject: Subject) -> tuple[Mean, Mean, OtherMean] | None:
    """Return the earlier and the later mean of the change that the headline ends on, if it is clear, and the change."""
    if not ((place := subject.place) and place.plain):
        return None
    if place.latest and place.latest.is_clear:
        return place.plain, place.latest, place.latest
    return (place.before, place.plain, place.before) if place.before and place.before.is_clear else None


def why_lines(subject: Subject) -> Iterator[Line]:
    if not (told := told_change(subject)):
        return
    earlier, later, other = told
    if outlier := other.outlier:
        yield _outlier(subject, outlier, other.change)
        if not (outlier.is_clear and outlier.rating_change * other.change > 0):
            return
    else:
        yield from _complaints(subject, earlier, later)
    yield from _causes(subject, earlier, later, other.change, is_partly_told=outlier is not None)


def _move(change: float) -> str:
    return "fall" if change < 0 else "rise"


def _outlier(subject: Subject, outlier: Outlier, change: float) -> Line:
    part = round(change - outlier.rating_change, 2)
    size = "all" if part / change >= 1 else subject.amount(abs(part))
    effect = (
        f"accounts for {size} of the {_move(change)}" if part * change > 0 else f"hides part of the {_move(change)}"
    )
    about = f" Many of those reviews complain of “{outlier.about}”." if outlier.about else ""
    return Line(
        text=f"{upper_first(outlier.name)} {effect}.{about}", reviews={"brand": subject.brand, **outlier.filter}
    )


def _complaints(subject: Subject, *means: Mean) -> Iterator[Line]:
    """An average hides whether some reviewers were angry, or all were a little cooler."""
    sums = select(sum_of(DayTally.complaints), sum_of(DayTally.reviews))
    sums = sums.where(DayTally.market_id == subject.market.id, DayTally.brand_id == subject.brand_id)
    periods = (subject.market.calendar.period(mean.since, mean.slice) for mean in means)
    counts = (subject.session.execute(sums.where(DayTally.slice.between(*period))).one() for period in periods)
    before, after = ((complaints or 0) / (reviews or 1) for complaints, reviews in counts)
    if abs(after - before) >= _LEAST_SHIFT:
        earlier, later = (subject.covered.during(mean.since, mean.slice) for mean in means)
        yield Line(
            text=f"Negative reviews were {percent(before)} of all {earlier}, and {percent(after)} {later}.",
            reviews={"brand": subject.brand, "slice": means[1].slice, "counted": "complaints"},
        )


def _causes(subject: Subject, earlier: Mean, later: Mean, change: float, *, is_partly_told: bool) -> Iterator[Line]:
    wanted = Comparison(brand=subject.brand, slice=later.slice, baseline_from=earlier.since, baseline_to=earlier.slice)
    found, move = explain_by_problems(subject.session, subject.market, wanted, words=False), _move(change)
    causes = [each for each in found.items if each.subject and each.is_clear and each.contribution * change > 0]
    told = 0.0
    for cause in causes[:_MOST_CAUSES]:
        told += (size := abs(cause.contribution) * subject.scale.radius)
        # A rise may come from complaints that have stopped, and then nothing can be quoted.
        has_faded = (cause.share or 0) < (cause.share_before or 0) and abs(cause.discussed) > abs(cause.liked)
        has_faded = change > 0 if cause.problem else has_faded
        mean, part = earlier if has_faded else later, subject.amount(size) if size < abs(change) else "all"
        yield Line(
            text=f"“{cause.name}” accounts for {part} of the {move}: {how_of(cause)}.",
            quote=None if has_faded else best_quote(cause.quotes),
            reviews={"brand": subject.brand, "since": mean.since, "slice": mean.slice, found.by: cause.subject or 0},
        )
        if told >= abs(change):
            return
    # With its longer baseline, an alert can find a cause that these reviews alone do not show.
    is_told_by_an_alert = any(alert.drivers or alert.problems for alert in score_moves(subject, later.slice))
    if 2 * told < abs(change) and not is_partly_told and (causes or not is_told_by_an_alert):
        rest = f"Most of the {move} has no single clear cause."
        yield Line(text=rest if causes else f"No single cause stands out for the {move}.")
