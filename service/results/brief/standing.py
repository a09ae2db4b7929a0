"""The Brief's sentences on where the brand stands, and on why that changed."""

from collections.abc import Iterator

from sqlalchemy import select

from service.base.columns import sum_of
from service.base.words import counted, figure, listed, ordinal, percent, upper_first
from service.records.brands import get_brand
from service.results.brief.quotes import best_quote
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.drivers.listing import explain_by_problems
from service.results.drivers.schemas import Comparison
from service.results.periods import LEAST_REVIEWS
from service.results.ranking import absent_from
from service.results.scores.day_tallies import DayTally
from service.results.standing import Mean, OtherMean, Place

_MOST_RIVALS, _MOST_CAUSES = 4, 2
_LEAST_SHIFT = 0.03  # in the share of negative reviews


def headline(subject: Subject) -> str:
    if not (place := subject.place):
        return f"{subject.brand} has no reviews {subject.when}."
    if not (plain := place.plain):
        return f"The reviews of {subject.brand} {subject.when} have not been read yet."
    text = f"{subject.brand} averaged {subject.amount(plain.mean)} {subject.when}"
    if plain.reviews < LEAST_REVIEWS:
        text += f", from only {counted(plain.reviews)}"
    elif place.before:
        text += f": {_against(subject, place.before)}"
    if (latest := place.latest) and latest.is_clear:
        when = upper_first(subject.covered.during(latest.slice))
        text += f". {when} it is {_way(latest)} to {subject.amount(latest.mean)}"
    return f"{text}."


def standing_lines(subject: Subject) -> Iterator[Line]:
    if place := subject.place:
        yield from _means(subject, place)
        yield from _rank(subject, place)
    yield from _rivals(subject)
    if caveats := " ".join(subject.fairness.caveats):
        fair, basis = subject.fairness.ranking, subject.fairness.basis
        if own := fair.get(subject.brand):
            caveats += f" Among {basis}, {subject.brand} is {ordinal(own.rank)} of {len(fair)}."
        yield Line(text=f"The comparison is uneven. {caveats}")


def why_lines(subject: Subject) -> Iterator[Line]:
    """Explain the change that the headline ends on, if it is clear."""
    if not (place := subject.place):
        return
    if place.latest and place.latest.is_clear:
        since, earlier, later, other = subject.label, subject.label, place.latest.slice, place.latest
    elif place.before and place.before.is_clear:
        since, earlier, later, other = place.before.since, place.before.slice, subject.label, place.before
    else:
        return
    wanted = Comparison(brand=subject.brand, slice=later, baseline_from=since, baseline_to=earlier)
    found = explain_by_problems(subject.session, subject.market, wanted, words=False)
    causes = [each for each in found.items if each.subject and each.is_clear and each.contribution * other.change > 0]
    move, causes = "fall" if other.change < 0 else "rise", causes[:_MOST_CAUSES]
    yield from _complaints(subject, earlier, later)
    if 2 * subject.scale.radius * abs(sum(cause.contribution for cause in causes)) < abs(other.change):
        most = "most of " * bool(causes)
        yield Line(text=f"No single cause accounts for {most}the {move} {subject.covered.during(later)}.")
    for cause in causes:
        size = subject.amount(abs(cause.contribution) * subject.scale.radius)
        # A rise may come from complaints that have stopped, and then nothing can be quoted.
        has_faded = (cause.share or 0) < (cause.share_before or 0) and abs(cause.discussed) > abs(cause.liked)
        what = f"Less talk of “{cause.name}”" if has_faded else f"What reviews say of “{cause.name}”"
        if cause.problem:
            has_faded, what = other.change > 0, f"{'Less talk of ' * (other.change > 0)}“{cause.name}”"
        yield Line(
            text=f"{what} accounts for {size} of the {move}.",
            quote=None if has_faded else best_quote(cause.quotes),
            reviews={"brand": subject.brand, "slice": earlier if has_faded else later, found.by: cause.subject or 0},
        )


def _complaints(subject: Subject, *labels: str) -> Iterator[Line]:
    """An average hides whether some reviewers were angry, or all were a little cooler."""
    brand_id, parse = get_brand(subject.session, subject.market, subject.brand).id, subject.market.calendar.parse
    sums = select(sum_of(DayTally.complaints), sum_of(DayTally.reviews))
    sums = sums.where(DayTally.market_id == subject.market.id, DayTally.brand_id == brand_id)
    counts = (subject.session.execute(sums.where(DayTally.slice == parse(label))).one() for label in labels)
    before, after = ((complaints or 0) / (reviews or 1) for complaints, reviews in counts)
    if abs(after - before) >= _LEAST_SHIFT:
        earlier, later = map(subject.covered.during, labels)
        yield Line(
            text=f"Negative reviews went from {percent(before)} of all {earlier} to {percent(after)} {later}.",
            reviews={"brand": subject.brand, "slice": labels[1], "counted": "complaints"},
        )


def _means(subject: Subject, place: Place) -> Iterator[Line]:
    def line(opening: str, mean: Mean, ending: str) -> Line:
        figures = f"{counted(mean.reviews)} averaged {subject.amount(mean.mean)}"
        text = upper_first(f"{opening}{subject.covered.during(mean.since, mean.slice)}, {figures}{ending}.")
        return Line(text=text, reviews={"brand": subject.brand, "since": mean.since, "slice": mean.slice})

    if not (plain := place.plain):
        return
    basis = ", on a scale from \N{MINUS SIGN}1 to 1" * place.ranking.pretrained
    others = place.ranking.reviews - plain.reviews
    left_out = f" ({others:,} more {'could not be read' if plain.from_text else 'had no rating'})" * (others > 0)
    yield line("", plain, f", as read from their text{basis}" * plain.from_text + left_out)
    for opening, other in (("", place.before), ("a year before, ", place.year_before)):
        if other:
            change = _change(subject, other)
            ending = f", so it is {change}" if other.is_clear else f": {change}" + " since" * (not other.too_few)
            yield line(opening, other, ending)
    if latest := place.latest:
        yield line("most recently, ", latest, f": {_change(subject, latest)}")


def _rank(subject: Subject, place: Place) -> Iterator[Line]:
    if (row := place.ranking).score is None:
        return
    text = f"Its score, which smooths the reviews over time, is {subject.amount(subject.scale.rating(row.score))}."
    if not (row.rank and row.rank_low and row.rank_high):
        text += " It has too few recent reviews to be ranked."
    elif subject.ranked > 1:
        best, worst = ordinal(row.rank_low), ordinal(row.rank_high)
        between = f"anywhere from {best} to {worst}" if row.rank_high > row.rank_low + 1 else f"{best} or {worst}"
        doubt = f", and could be {between}" * (best != worst)
        text += f" It ranks {ordinal(row.rank)} of {subject.ranked} brands{doubt}."
    yield Line(text=text)


def _rivals(subject: Subject) -> Iterator[Line]:
    rows = (each.ranking for each in subject.places if each.ranking.brand != subject.brand)
    scores = [
        f"{row.brand} {figure(subject.scale.rating(row.score))}"
        for row in rows
        if row.score is not None and (row.brand in subject.rivals if subject.rivals else row.rank)
    ]
    if scores:
        whose = "The best rivals'" if len(scores) > _MOST_RIVALS else "Rivals'"
        yield Line(text=f"{whose} scores: {listed(scores[:_MOST_RIVALS])}.")
    if absent := _absent(subject):
        names = [*absent[:_MOST_RIVALS], *[f"{len(absent) - _MOST_RIVALS} more"] * (len(absent) > _MOST_RIVALS)]
        yield Line(text=f"Not ranked, with no reviews or too few {subject.when}: {listed(names)}.")


def _absent(subject: Subject) -> list[str]:
    ranks = {each.ranking.brand: each.ranking.rank for each in subject.places}
    left = (each.brand for each in absent_from(subject.session, subject.market, subject.frame.lead))
    return [name for name in subject.rivals or (*left, *ranks) if not ranks.get(name) and name != subject.brand]


def _against(subject: Subject, before: OtherMean) -> str:
    when = subject.covered.name(before.since, before.slice)
    if before.too_few:
        during = subject.covered.during(before.since, before.slice)
        return f"too few reviews came before to tell a change ({before.reviews} {during})"
    return f"{_change(subject, before)} from {when if before.since == before.slice else f'its average of {when}'}"


def _change(subject: Subject, other: OtherMean) -> str:
    if other.too_few:
        return "too few to tell a change"
    return f"{_way(other)} {subject.amount(abs(other.change))}" if other.is_clear else "no clear change"


def _way(other: OtherMean) -> str:
    return "down" if other.change < 0 else "up"
