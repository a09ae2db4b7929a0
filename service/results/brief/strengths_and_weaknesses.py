"""The Brief's sentences on what to fix first, on what is asked for, and on where the brand leads or trails."""

from collections.abc import Iterator

from service.base.paging import Paging
from service.base.words import counted, listed
from service.readings.topics import ProblemKind
from service.results.brief.quotes import best_quote
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.fairness import gaps_in, gaps_in_words
from service.results.heat_map import heat_map
from service.results.problems.listing import ProblemQuery, list_problems

_MOST, _MOST_REQUESTS, _LEAST_REVIEWS = 3, 2, 3


def priority_lines(subject: Subject) -> Iterator[Line]:
    yield from _problem_lines(subject, "complaint", _MOST) or [Line(text="No problem comes up often enough to name.")]


def request_lines(subject: Subject) -> Iterator[Line]:
    yield from _problem_lines(subject, "request", _MOST_REQUESTS)


def _problem_lines(subject: Subject, kind: ProblemKind, most: int) -> list[Line]:
    since, last = subject.topic_labels
    wanted = ProblemQuery(brand=subject.brand, rivals=subject.rivals, since=since, slice=last, kind=kind)
    return [
        Line(
            text=f"{each.name}: {each.summary}.",
            quote=best_quote([quote for quote in each.quotes if each.name.casefold() not in quote.text.casefold()]),
            reviews={"brand": subject.brand, "since": since, "slice": last, "problem": each.id},
        )
        for each in list_problems(subject.session, subject.market, wanted, Paging(most)).items
        if each.reviews >= _LEAST_REVIEWS
    ]


def rival_lines(subject: Subject) -> Iterator[Line]:
    session, market = subject.session, subject.market
    cells = heat_map(session, market, *subject.topic_labels, subject.rivals).items
    own = [cell for cell in cells if cell.brand == subject.brand and cell.lead is not None and not cell.thin]
    leads = sorted((cell for cell in own if cell.weight), key=lambda cell: -abs(cell.weight))
    for side, word in ((-1, "worse"), (1, "better")):
        names = [f"“{cell.name}”" for cell in leads if side * cell.weight > 0]
        more = f", and on {counted(len(names) - _MOST, 'lesser topic')}" * (len(names) > _MOST)
        if names:
            yield Line(text=f"{subject.brand} is spoken of {word} than its rivals on {listed(names[:_MOST])}{more}.")
    if own and not leads:
        yield Line(text="No topic shows a clear difference.")
    if own and (gaps := dict(gaps_in(session, market, subject.covered, subject.frame.counted, subject.compared))):
        yield Line(text=" ".join(gaps_in_words(gaps)))
