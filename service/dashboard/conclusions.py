"""What each chart shows, in one sentence. It heads the chart on the page, and on a slide."""

from collections.abc import Mapping, Sequence

from model.significance import share_z
from service.base.words import amount, during, figure, ordinal, percent, rate, signed, upper_first
from service.dashboard.choice import Choice
from service.dashboard.market_view import MarketView
from service.results.drivers.schemas import DriverOut, DriversOut
from service.results.periods import LEAST_REVIEWS
from service.results.problems.detail import ProblemDetail
from service.results.scores.listing import RankingOut

_Z_OF_A_PEAK = 3.0  # high, since the best of many slices is picked
_SMALL_PART = 0.2  # of a change


def of_scores(view: MarketView, brand: str, label: str, rows: Sequence[RankingOut]) -> str:
    """Hold the brand against the best of the others that are drawn, in the slice that the page is about."""
    when = view.during(label)
    ranked = {row.brand: row for row in rows if row.slice == label and row.rank}
    if not (ours := ranked.pop(brand, None)):
        return f"{brand} has too few reviews {when} to compare with its rivals"
    if not (best := min(ranked.values(), key=lambda row: row.rank or 0, default=None)):
        return f"{brand} scores {figure(view.stars(ours.score or 0), 1)} {view.unit} {when}"
    named, lead = best.brand + ", the best rival shown" * (len(ranked) > 1), (ours.score or 0) - (best.score or 0)
    if (ours.rank_low or 0) <= (best.rank or 0) <= (ours.rank_high or 0):
        return f"{upper_first(when)}, {brand} cannot be told apart from {named}"
    gap = amount(abs(view.change(lead)), view.unit)
    return f"{upper_first(when)}, {brand} scores {gap} {'below' if lead < 0 else 'above'} {named}"


def of_ranks(view: MarketView, brand: str, label: str, rows: Sequence[RankingOut]) -> str:
    own = {row.slice: row for row in rows if row.brand == brand and row.rank and row.slice <= label}
    if not (row := own.get(label)):
        return f"{brand} has too few reviews {view.during(label)} to be ranked"
    first = own[min(own)]
    rank, earlier = (ordinal(each.rank or 0) for each in (row, first))
    now = f"{brand} is {rank} {view.during(label)}" + f", but could be {row.could_be}" * bool(row.could_be)
    return now + f". It was {earlier} {view.during(first.slice)}" * (first is not row)


def of_a_change(view: MarketView, change: DriversOut, causes: Sequence[DriverOut]) -> str:
    when, size = during(change.since, change.slice), round(view.change(change.change), 2)
    if (
        not (change.baseline_from and change.baseline_to)
        or min(change.reviews, change.baseline_reviews) < LEAST_REVIEWS
    ):
        return f"{change.brand} has too few reviews to tell a change {when}"
    by = f"{amount(abs(size), view.unit)} {'less' if size < 0 else 'more'}" if size else "no more"
    moved = f"{change.brand} averaged {by} {when} than {during(change.baseline_from, change.baseline_to)}"
    if change.outlier:
        return f"{moved}. Without {change.outlier.name}, the change is {signed(change.outlier.rating_change)}"
    if not change.is_clear:
        return f"{moved}, which is no clear change"
    if not (top := next((each for each in causes if each.subject and each.contribution * size > 0), None)):
        return f"{moved}, and no {change.by} stands out as the cause"
    is_small = top.contribution / change.change < _SMALL_PART
    return f"{moved}. " + (f"“{top.name}” explains a small part" if is_small else f"The top cause is “{top.name}”")


def of_a_problem(view: MarketView, choice: Choice, problem: ProblemDetail) -> str:
    whose = _whose(choice.ours) + view.narrowed_to
    rivals = "" if problem.rivals_rate is None else f", against {rate(problem.rivals_rate)} at its rivals"
    return f"“{problem.name}” is in {rate(problem.rate)} of {whose} {during(choice.first, choice.last)}{rivals}"


def of_a_topic(view: MarketView, name: str, brand: str | None, counts: Mapping[str, tuple[int, int]]) -> str:
    """`counts` are by slice: the reviews that raise it, and all."""
    raising, of_all = (sum(each[at] for each in counts.values()) for at in (0, 1))
    whole = f"“{name}” comes up in {percent(raising / (of_all or 1))} of {_whose(brand)}"
    peaks = {
        label: own / of
        for label, (own, of) in counts.items()
        if share_z(raising - own, of_all - of, own, of) > _Z_OF_A_PEAK
    }
    peak = max(peaks, key=lambda label: peaks[label], default=None)
    return f"{whole}, and peaks at {percent(peaks[peak])} {view.during(peak)}" if peak else whole


def _whose(brand: str | None) -> str:
    return f"the reviews of {brand}" if brand else "all reviews"
