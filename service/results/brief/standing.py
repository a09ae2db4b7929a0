"""The Brief's sentences on where the brand stands."""

from collections.abc import Iterator

from service.base.words import counted, figure, listed, ordinal, period, upper_first
from service.results.brief.news import score_moves
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.periods import LEAST_REVIEWS
from service.results.standing import Mean, OtherMean, Place

_MOST_RIVALS = 4


def headline(subject: Subject) -> str:
    if not (place := subject.place):
        return f"{subject.brand} has no reviews {subject.when}."
    if not (plain := place.plain):
        return f"The reviews of {subject.brand} {subject.when} have not been read yet."
    text = f"{subject.brand} averaged {subject.amount(plain.mean)} {subject.when}"
    if plain.reviews < LEAST_REVIEWS:
        text += f", from only {counted(plain.reviews)}."
    elif before := place.before:
        text += f": {_against(subject, before)}.{_aside(before)}{_longer_view(subject, subject.label, before)}"
    else:
        text += "."
    if (latest := place.latest) and latest.is_clear:
        when = upper_first(subject.covered.during(latest.slice))
        text += f" {when} it is {_way(latest)} to {subject.amount(latest.mean)}.{_aside(latest)}"
        text += _longer_view(subject, latest.slice, latest)
    return text


def _aside(other: OtherMean) -> str:
    return f" {other.outlier.text}" if other.outlier else ""


def _longer_view(subject: Subject, label: str, other: OtherMean) -> str:
    """An alert has a longer baseline, so it may find a move that the headline's comparison does not."""
    told = other.outlier.rating_change * other.outlier.is_clear if other.outlier else other.change * other.is_clear
    for alert in score_moves(subject, label):
        if alert.change * told <= 0:
            against = period(*map(subject.market.calendar.label, (alert.baseline_from, alert.baseline_to)))
            return f" But like for like, it is {'below' if alert.change < 0 else 'above'} its level of {against}."
    return ""


def standing_lines(subject: Subject) -> Iterator[Line]:
    if place := subject.place:
        yield from _means(subject, place)
    yield from _rank(subject)
    yield from _rivals(subject)
    if caveats := " ".join(subject.fairness.caveats):
        fair, basis = subject.fairness.ranking, subject.fairness.basis
        if own := fair.get(subject.brand):
            caveats += f" Among {basis}, {subject.brand} is {ordinal(own.rank)} of {len(fair)}."
        yield Line(text=f"The comparison is uneven. {caveats}")


def _means(subject: Subject, place: Place) -> Iterator[Line]:
    def line(opening: str, mean: Mean, ending: str) -> Line:
        figures = f"{counted(mean.reviews)} averaged {subject.amount(mean.mean)}"
        text = upper_first(f"{opening}{subject.covered.during(mean.since, mean.slice)}, {figures}{ending}.")
        text += _aside(mean) if isinstance(mean, OtherMean) and mean is place.year_before else ""
        return Line(text=text, reviews={"brand": subject.brand, "since": mean.since, "slice": mean.slice})

    if not (plain := place.plain):
        return
    basis = ", on a scale from \N{MINUS SIGN}1 to 1" * place.ranking.pretrained
    others = place.reviews - plain.reviews
    left_out = f" ({others:,} more {'could not be read' if plain.from_text else 'had no rating'})" * (others > 0)
    yield line("", plain, f", as read from their text{basis}" * plain.from_text + left_out)
    for opening, other in (("", place.before), ("a year before, ", place.year_before)):
        if other and not (opening and other.too_few):
            yield line(opening, other, f": {_change(subject, other)}" + " since" * (not other.too_few))
    if latest := place.latest:
        yield line(
            "most recently, ", latest, f": {_change(subject, latest)} from {subject.covered.name(subject.label)}"
        )


def _rank(subject: Subject) -> Iterator[Line]:
    if not (row := subject.ranking) and subject.place:
        yield Line(text=f"It has no reviews {subject.when_ranked}, and so no rank.")
    if not row or row.score is None:
        return
    score = subject.amount(subject.scale.rating(row.score))
    text = f"Its score {subject.when_ranked}, which smooths the reviews over time, is {score}."
    if not row.rank:
        text += " It has too few recent reviews to be ranked."
    elif subject.ranked > 1:
        doubt = f", but could be {row.could_be}" * bool(row.could_be)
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
        whose = "the best rivals" if len(scores) > _MOST_RIVALS else "its rivals"
        yield Line(text=f"Scores of {whose}: {listed(scores[:_MOST_RIVALS])}.")
    if absent := subject.unranked:
        names = [*absent[:_MOST_RIVALS], *[f"{len(absent) - _MOST_RIVALS} more"] * (len(absent) > _MOST_RIVALS)]
        yield Line(text=f"Not ranked, with no reviews or too few {subject.when_ranked}: {listed(names)}.")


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
