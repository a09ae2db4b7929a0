"""The Brief's sentences on where the brand stands, and on why that changed."""

from collections.abc import Iterator

from service.base.words import counted, listed, ordinal
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.drivers.listing import explain_change
from service.results.drivers.schemas import Comparison
from service.results.standing import LEAST_REVIEWS, Mean, OtherMean, Place

_MOST_RIVALS, _MOST_CAUSES = 4, 2


def headline(subject: Subject) -> str:
    if not (place := subject.place):
        return f"{subject.brand} has no reviews in {subject.when}."
    if not (plain := place.plain):
        return f"The reviews of {subject.brand} in {subject.when} have not been read yet."
    text = f"{subject.brand} averaged {subject.amount(plain.mean)} in {subject.when}"
    if plain.reviews < LEAST_REVIEWS:
        text += f", from only {counted(plain.reviews)}"
    elif place.before:
        text += f": {_change(subject, place.before)} from {subject.covered.name(place.before.slice)}"
    if (latest := place.latest) and latest.is_clear:
        text += f". In {subject.covered.name(latest.slice)} it is {_way(latest)} to {subject.amount(latest.mean)}"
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
        earlier, later, other = subject.label, place.latest.slice, place.latest
    elif place.before and place.before.is_clear:
        earlier, later, other = place.before.slice, subject.label, place.before
    else:
        return
    wanted = Comparison(brand=subject.brand, slice=later, baseline_from=earlier, baseline_to=earlier)
    drivers = explain_change(subject.session, subject.market, wanted).items
    causes = [each for each in drivers if each.topic and each.is_clear and each.contribution * other.change > 0]
    move = f"{'fall' if other.change < 0 else 'rise'} in {subject.covered.name(later)}"
    for cause in causes[:_MOST_CAUSES]:
        size = subject.amount(abs(cause.contribution) * subject.scale.radius)
        # A rise may come from complaints that have stopped, and then nothing can be quoted.
        has_faded = (cause.share or 0) < (cause.share_before or 0) and abs(cause.discussed) > abs(cause.liked)
        what = f"Less talk of “{cause.name}”" if has_faded else f"What reviews say of “{cause.name}”"
        yield Line(
            text=f"{what} accounts for {size} of the {move}.",
            quote=None if has_faded else next((quote.text for quote in cause.quotes), None),
            reviews={"brand": subject.brand, "slice": earlier if has_faded else later, "topic": cause.topic or 0},
        )
        move = move.partition(" ")[0]
    if not causes:
        yield Line(text=f"No single topic accounts for the {move}.")


def _means(subject: Subject, place: Place) -> Iterator[Line]:
    def line(mean: Mean, ending: str = "") -> Line:
        text = f"In {subject.covered.name(mean.slice)}, {counted(mean.reviews)} averaged {subject.amount(mean.mean)}"
        return Line(text=f"{text}{ending}.", reviews={"brand": subject.brand, "slice": mean.slice})

    if not (plain := place.plain):
        return
    basis = ", on a scale from \N{MINUS SIGN}1 to 1" * place.ranking.pretrained
    yield line(plain, f", as read from their text{basis}" * plain.from_text)
    if latest := place.latest:
        yield line(latest, f": {_change(subject, latest)}")
    for other in filter(None, (place.before, place.year_before)):
        yield line(other, f". Since then {'it is' if other.is_clear else 'there is'} {_change(subject, other)}")


def _rank(subject: Subject, place: Place) -> Iterator[Line]:
    if (row := place.ranking).score is None:
        return
    text = f"Its score, which smooths the reviews over time, is {subject.amount(subject.scale.rating(row.score))}."
    ranked = sum(each.ranking.rank is not None for each in subject.places)
    if not (row.rank and row.rank_low and row.rank_high):
        text += " It has too few recent reviews to be ranked."
    elif ranked > 1:
        doubt = f", and could be anywhere from {ordinal(row.rank_low)} to {ordinal(row.rank_high)}"
        text += f" It ranks {ordinal(row.rank)} of {ranked} brands{doubt * (row.rank_low != row.rank_high)}."
    yield Line(text=text)


def _rivals(subject: Subject) -> Iterator[Line]:
    rows = (each.ranking for each in subject.places if each.ranking.brand != subject.brand)
    scores = [
        f"{row.brand} {subject.amount(subject.scale.rating(row.score)).partition(' ')[0]}"
        for row in rows
        if row.score is not None and (row.brand in subject.rivals if subject.rivals else row.rank)
    ]
    if scores:
        whose = "The best rivals'" if len(scores) > _MOST_RIVALS else "Rivals'"
        yield Line(text=f"{whose} scores: {listed(scores[:_MOST_RIVALS])}.")
    if absent := [name for name in subject.rivals if all(each.ranking.brand != name for each in subject.places)]:
        yield Line(text=f"{listed(absent[:_MOST_RIVALS])} had no reviews in {subject.when}.")


def _change(subject: Subject, other: OtherMean) -> str:
    return f"{_way(other)} {subject.amount(abs(other.change))}" if other.is_clear else "no clear change"


def _way(other: OtherMean) -> str:
    return "down" if other.change < 0 else "up"
