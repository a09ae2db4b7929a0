"""Tools about what reviews say: problems and topics, and tidying their names."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from model.text.privacy import masked
from service.admin.topic_editing import ProblemChange, TopicChange, change_topic, merge_topics
from service.assistant.inquiry import Arguments, Inquiry, named, quoted
from service.assistant.scores import InAPeriod
from service.base.errors import Invalid
from service.base.fields import Name
from service.base.paging import EVERYTHING
from service.base.words import counted, day, figure, in_general, rate, signed
from service.readings.topics import Noun, ProblemKind
from service.records.attributes import Where
from service.results.heat_map import HeatCell, heat_map
from service.results.priorities import Scope
from service.results.problems.detail import get_problem
from service.results.problems.listing import ProblemOut, ProblemQuery, list_problems

_LABELLED = "A model labelled the passages, so some reviews are missed or wrongly counted."
_SLICES, _VALUES, _CELLS = 24, 5, 40  # the most that are told


class _Compared(InAPeriod):
    brand: Name | None = None
    rivals: list[Name] = Field(default=[], max_length=100, description="By default all other brands.")
    where: Where = Field(default=[])

    def scope(self, at: Inquiry) -> Scope:
        (first, last), rivals = at.slices(self.period), list(map(at.brand, self.rivals))
        return Scope(
            brand=self.brand and at.brand(self.brand), rivals=rivals, since=first, slice=last, where=self.where
        )


class ProblemChoice(_Compared):
    kind: ProblemKind | None = None
    limit: int = Field(default=10, ge=1, le=100)


class OneProblem(_Compared):
    problem: Name = Field(description="Its name or its number.")


class TopicChoice(_Compared):
    topic: Name | None = Field(default=None, description="Its name or its number.")


class Edit(Arguments):
    what: Noun
    name: Name = Field(description="Its name or its number.")
    action: Literal["rename", "merge", "hide", "show"]
    to: Name | None = Field(default=None, description="The new name, or the one to merge it into.")


def problems(at: Inquiry, asked: ProblemChoice) -> Iterator[str]:
    """List what customers report as wrong or ask for. With a brand: what it should fix first, beside its rivals, by
    default in the latest year. Without: the whole market's, by default in all history."""
    scope = asked.scope(at)
    found = list_problems(at.session, at.market, ProblemQuery(**dict(scope), kind=asked.kind), EVERYTHING)
    listed = [each for each in found.items if each.reviews]
    yield (
        f"{found.brand or 'All brands'} {_during(at, found.since, found.slice)}: {counted(len(listed), 'problem')} in "
        f"{counted(found.reviews)} with text. Those with a clear cost come first, and requests last. {_LABELLED}"
    )
    for place, each in enumerate(listed[: asked.limit]):
        yield f"- {_figures(at, each)}"
        yield from (quoted(quote.text) for quote in each.quotes[: int(place < 3)])
    page = "problems/settings" if scope.brand is None else "requests" if asked.kind == "request" else "priorities"
    yield _link(at, page, scope)


def problem(at: Inquiry, asked: OneProblem) -> Iterator[str]:
    """Tell of one problem: its size and cost, its course over time, and the products, sources and versions that it
    sits in. To compare it brand by brand, use count_reviews."""
    scope = asked.scope(at)
    found = get_problem(at.session, at.market, at.topic("problem", asked.problem).id, scope)
    yield f"{found.brand or 'All brands'} {_during(at, found.since, found.slice)}: {_figures(at, found)} {_LABELLED}"
    if found.first_seen and found.last_seen:
        yield f"In all history, it was first reported on {day(found.first_seen)}, and last on {day(found.last_seen)}."
    if found.fixed_on and found.before_fix and found.since_fix:
        before, since = (f"{each.reviews:,} of {each.texts:,}" for each in (found.before_fix, found.since_fix))
        yield f"Marked as fixed on {day(found.fixed_on)}: {before} reviews in the 90 days before, and {since} since."
    course = [each for each in found.slices if each.slice <= (found.slice or "")][-_SLICES:]
    counts = ", ".join(f"{each.slice} {each.reviews:,}/{each.texts:,}" for each in course)
    yield f"Reviews that report it, of all with text, in the last {counted(len(course), at.market.slice)}: {counts}."
    yield masked(found.stands_out.text) if found.stands_out else ""
    for name, values in found.by_name:
        counts = ", ".join(f"{masked(each.value)} {each.reviews:,}/{each.texts:,}" for each in values[:_VALUES])
        yield f"By {name}: {counts}." * bool(values)
    yield from (quoted(quote.text) for quote in found.quotes)
    since = _since(at, found.since)  # the page's own default is the latest year
    yield _link(at, f"problems/{found.id}", scope.model_copy(update={"since": since, "slice": found.slice}))


def _figures(at: Inquiry, each: ProblemOut) -> str:
    count = counted(each.reviews) + in_general(each.subject)
    facts = [f"{named(each)}{', a request' * (each.kind == 'request')}: {count} ({rate(each.rate)})"]
    if each.rivals_rate is not None:
        facts.append(f"rivals {rate(each.rivals_rate)}")
    if each.trend is not None:
        facts.append(f"{rate(max(each.rate - each.trend, 0))} in the period before")
    if each.has_a_cost:
        interval = f"{figure(each.cost_low)} to {figure(each.cost_high)}"
        facts.append(f"costs the mean {figure(each.cost)} {at.scale.unit} (95%: {interval})")
    return "; ".join(facts) + "."


def topics(at: Inquiry, asked: TopicChoice) -> Iterator[str]:
    """Say what is praised and what is faulted, by default in the latest year. With a brand: its strengths and
    weaknesses against rivals. With a topic: every brand on it. With neither: the topics' names."""
    scope, topic = asked.scope(at), asked.topic and at.topic("topic", asked.topic).id
    found = heat_map(at.session, at.market, scope.since, scope.slice, scope.rivals, scope.where)
    cells = [each for each in found.items if scope.brand in (None, each.brand) and topic in (None, each.topic)]
    yield f"Topics {_during(at, found.since, found.slice)}. {_LABELLED}"
    if scope.brand or topic:
        yield "Sentiment runs from -1 to 1, with its 95% interval. The best come first."
        cells = sorted(cells, key=lambda each: -each.reviews)[:_CELLS]
        yield from map(_cell, sorted(cells, key=lambda each: (each.thin, -(each.sentiment or 0))))
    else:
        sizes = Counter[str]()
        for each in cells:
            sizes[f"#{each.topic} “{each.name}”"] += each.reviews
        yield from (f"- {name}: {counted(size)}." for name, size in sizes.most_common())
    yield _link(at, "heat-map", scope)


def _cell(cell: HeatCell) -> str:
    head = f"- {cell.brand}, #{cell.topic} “{cell.name}”: {counted(cell.reviews)}"
    if cell.thin or cell.sentiment is None or cell.low is None or cell.high is None:
        return f"{head}, too few to judge."
    lead = "" if cell.lead is None else f"; {signed(cell.lead)} on rivals" if cell.lead_is_clear else "; level"
    return f"{head}; {signed(cell.sentiment)} ({signed(cell.low)} to {signed(cell.high)}){lead}."


def tidy(at: Inquiry, asked: Edit) -> Iterator[str]:
    """Rename a problem or a topic, merge it into another, or hide it. Nothing is deleted: `show` undoes a merge or a
    hiding. Do it only when the user has asked for it."""
    if (asked.to is None) == (asked.action in ("rename", "merge")):
        raise Invalid("is needed to rename or merge, and goes with nothing else", field="to")
    topic = at.topic(asked.what, asked.name, hidden_too=asked.action == "show")
    was, change = named(topic), ProblemChange if asked.what == "problem" else TopicChange
    if asked.action == "merge":
        into = at.topic(asked.what, asked.to or "")
        merge_topics(at.session, at.market, topic.id, into.id, at.now, asked.what)
        yield f"{was} is merged into {named(into)}."
    elif asked.action == "rename":
        yield f"{was} is now {named(change_topic(at.session, at.market, topic.id, change(name=asked.to), at.now))}."
    else:
        change_topic(at.session, at.market, topic.id, change(shown=asked.action == "show"), at.now)
        yield f"{was} is {'shown' if topic.is_shown else 'hidden'}."
    yield at.link(f"{asked.what}s/settings")


def _since(at: Inquiry, first: str | None) -> str:
    return first or at.market.calendar.label(at.covered.slices[0])


def _during(at: Inquiry, first: str | None, last: str | None) -> str:
    return at.covered.during(_since(at, first), last)


def _link(at: Inquiry, page: str, scope: Scope) -> str:
    return at.link(page, **scope.model_dump(exclude={"rivals"}), rival=scope.rivals)
