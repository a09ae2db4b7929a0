"""The Brief's sentences on what to fix first, and on where the brand leads or trails."""

from collections.abc import Iterator

from service.base.words import cost, counted, listed, rate
from service.results.brief.quotes import best_quote
from service.results.brief.schemas import Line
from service.results.brief.subject import Subject
from service.results.fairness import gaps_in, gaps_in_words
from service.results.heat_map import heat_map
from service.results.priorities import PriorityQuery, list_priorities

_MOST, _LEAST_COST = 3, 0.005  # less is not worth a reader's time


def priority_lines(subject: Subject) -> Iterator[Line]:
    since, last = subject.topic_labels
    wanted = PriorityQuery(brand=subject.brand, rivals=subject.rivals, since=since, slice=last)
    found = list_priorities(subject.session, subject.market, wanted)
    costly = [item for item in found.items if item.cost_low > 0 and item.cost >= _LEAST_COST][:_MOST]
    for item in costly:
        rivals = "" if item.rivals_rate is None else f", against {rate(item.rivals_rate)} for rivals"
        share = f"{item.complaints:,} of {counted(found.reviews)} complain of it ({rate(item.complaint_rate)}{rivals})"
        yield Line(
            text=f"“{item.name}”: {share}. That costs about {cost(item.cost)} {subject.scale.unit}.",
            quote=best_quote(item.quotes),
            reviews={
                "brand": subject.brand,
                "since": since,
                "slice": last,
                "topic": item.topic,
                "verdict": "complaint",
            },
        )
    if not found.has_verdicts:
        yield Line(text="Too few reviews have been read to say.")
    elif not costly:
        yield Line(text="No complaint has a clear cost.")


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
    if own and (gaps := dict(gaps_in(session, market, subject.covered, subject.topics, subject.compared))):
        yield Line(text=" ".join(gaps_in_words(gaps)))
