"""The Brief's sentences on what to fix first, on what is asked for, and on where the brand leads or trails."""

from collections.abc import Iterator, Sequence

from service.base.paging import Paging
from service.base.words import counted, listed
from service.readings.topics import ProblemKind
from service.results.brief.quotes import best_quote
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.fairness import gaps_in, gaps_in_words
from service.results.heat_map import HeatCell, heat_map
from service.results.priorities import Complaints, Scope
from service.results.problems.listing import ProblemOut, ProblemQuery, list_problems
from service.results.scores.topic_tallies import ALL_READ

_MOST, _MOST_REQUESTS, _LEAST_REVIEWS = 3, 2, 3


def priority_lines(subject: Subject) -> Iterator[Line]:
    yield from _problem_lines(subject, "complaint", _MOST) or [Line(text="No problem comes up often enough to name.")]


def request_lines(subject: Subject) -> Iterator[Line]:
    yield from _problem_lines(subject, "request", _MOST_REQUESTS)


def first_problems(subject: Subject, kind: ProblemKind = "complaint", most: int = _MOST) -> list[ProblemOut]:
    since, last = subject.topic_labels
    wanted = ProblemQuery(brand=subject.brand, rivals=subject.rivals, since=since, slice=last, kind=kind)
    found = list_problems(subject.session, subject.market, wanted, Paging(most))
    return [each for each in found.items if each.reviews >= _LEAST_REVIEWS]


def _problem_lines(subject: Subject, kind: ProblemKind, most: int) -> list[Line]:
    since, last = subject.topic_labels
    return [
        Line(
            text=f"“{each.name}”: {each.summary}.",
            quote=best_quote([quote for quote in each.quotes if each.name.casefold() not in quote.text.casefold()]),
            reviews={"brand": subject.brand, "since": since, "slice": last, "problem": each.id},
        )
        for each in first_problems(subject, kind, most)
    ]


def rival_lines(subject: Subject) -> Iterator[Line]:
    session, market = subject.session, subject.market
    cells = heat_map(session, market, *subject.topic_labels, subject.rivals).items
    own = [cell for cell in cells if cell.brand == subject.brand and cell.lead is not None and not cell.thin]
    leads = sorted((cell for cell in own if cell.weight), key=lambda cell: -abs(cell.weight))
    gaps_in_complaints = _gaps_in_complaints(subject) if leads else {}
    for side, word, fewer in ((-1, "worse", "fewer"), (1, "better", "more")):
        if not (found := [cell for cell in leads if side * cell.weight > 0]):
            continue
        names = listed([f"“{cell.name}”{_exceptions(subject, cell, cells)}" for cell in found[:_MOST]])
        more = f", and on {counted(len(found) - _MOST, 'lesser topic')}" * (len(found) > _MOST)
        text = f"{subject.brand} is spoken of {word} than its rivals on {names}{more}."
        if odd := [f"“{cell.name}”" for cell in found[:_MOST] if side * gaps_in_complaints[cell.topic] > 0]:
            text += f" It draws {fewer} complaints about {listed(odd)} per review,"
            text += f" but the balance of praise and blame is {word}."
        yield Line(text=text)
    if own and not leads:
        yield Line(text="No topic shows a clear difference.")
    if own and (gaps := dict(gaps_in(session, market, subject.covered, subject.frame.counted, subject.compared))):
        yield Line(text=" ".join(gaps_in_words(gaps)))


def _exceptions(subject: Subject, ours: HeatCell, cells: Sequence[HeatCell]) -> str:
    """A lead is over the chosen rivals together, and need not be over each."""
    theirs = (cell for cell in cells if cell.topic == ours.topic and cell.brand in subject.rivals and not cell.thin)
    beyond = [cell.brand for cell in theirs if ((cell.sentiment or 0) - (ours.sentiment or 0)) * ours.weight > 0]
    return f" (except against {listed(beyond)})" if beyond else ""


def _gaps_in_complaints(subject: Subject) -> dict[int, float]:
    """Return by topic how far the brand's rate of complaints is above its rivals'."""
    since, last = subject.topic_labels
    scope = Scope(brand=subject.brand, rivals=subject.rivals, since=since, slice=last)
    found = Complaints(subject.session, subject.market, scope, "topic")
    return {each.id: found.rate(each) - found.theirs[each.id] / (found.theirs[ALL_READ] or 1) for each in found.topics}
