"""Tools about where brands stand, and what has changed. A tool's docstring is what an assistant reads of it."""

from collections.abc import Iterator

from pydantic import Field

from model.text.privacy import masked
from service.assistant.inquiry import Arguments, Inquiry, When, quoted
from service.base.errors import Invalid, NotFound
from service.base.fields import Name
from service.base.paging import Paging
from service.base.words import counted, figure, period, signed
from service.readings.topics import Noun
from service.records.brands import Names
from service.records.calendar import Period
from service.records.markets import AlertKind
from service.results.alerts.listing import list_alerts
from service.results.alerts.summary import how_of, in_a_line, quotes_of
from service.results.attributes import AttributeQuery, list_attributes
from service.results.brief.schemas import BriefChoice
from service.results.brief.writing import write_brief
from service.results.counting import reviews_by_brand
from service.results.drivers.listing import explain_by_problems, explain_change
from service.results.drivers.ranking import leading_causes, visible
from service.results.drivers.schemas import Comparison
from service.results.fairness import fairness
from service.results.periods import timeframe
from service.results.ranking import absent_from
from service.results.scores.listing import list_sources
from service.results.standing import OtherMean, Place, places

_BRANDS, _VALUES, _CAUSES, _ALERTS = 30, 8, 5, 12  # the most that are told


class InAPeriod(Arguments):
    period: When = None


class OfABrand(InAPeriod):
    brand: Name
    rivals: list[Name] = Field(default=[], max_length=100, description="By default all other brands.")


class Change(InAPeriod):
    brand: Name
    against: When = Field(default=None, description="An earlier period. By default, the 3 to 12 slices before.")
    by: Noun | None = Field(default=None, description="By default problems, unless they explain little.")


class AlertChoice(InAPeriod):
    brand: Name | None = None
    kind: AlertKind | None = None


def markets(at: Inquiry, asked: Arguments) -> Iterator[str]:
    """List the markets, or one, with their brands, the dates that their reviews cover, their sources and attributes."""
    session, market, counts = at.session, at.market, reviews_by_brand(at.session, at.market)
    if not counts:
        yield f"{market.name}: no reviews yet."
        return
    first, last = (market.calendar.label(at.covered.slices[end]) for end in (0, -1))
    yield (
        f"{market.name}: {counted(counts.total())} {at.covered.during(first, last)}, "
        f"sliced by {market.slice}, rated {market.rating_scale}."
    )
    names = Names(session, market).by_id
    brands = ", ".join(f"{names[brand].name} ({count:,})" for brand, count in counts.most_common(_BRANDS))
    yield f"Brands: {brands}{_more(len(counts) - _BRANDS)}."
    if sources := list_sources(session, market):
        yield f"Sources: {', '.join(sources[:_VALUES])}{_more(len(sources) - _VALUES)}."
    for each in list_attributes(session, market, AttributeQuery(values=_VALUES)):
        values = ", ".join(masked(value.value) for value in each.values)
        yield f"Attribute {each.name}: {values}{_more(each.distinct - _VALUES)}."
    yield at.link()


def standing(at: Inquiry, asked: InAPeriod) -> Iterator[str]:
    """Rank the brands in one slice, by default the last closed one, with each one's change. To compare mean ratings
    over a longer period, use count_reviews."""
    first, last = at.slices(asked.period)
    if (frame := timeframe(at.session, at.market, at.covered, last=last)) is None:
        return
    frame = frame.of_the_ranking
    label = at.market.calendar.label(frame.lead)
    if first != last:
        yield f"A ranking is of one {at.market.slice}, so this is the period's last. count_reviews takes it whole."
    yield (
        f"Standing {at.covered.during(label)}. Ranks go by the score, which is smoothed over time, from -1 to 1, with "
        f"its 95% interval. Means are plain, in {at.scale.unit}."
    )
    ranked = places(at.session, at.market, at.covered, frame, at.now)
    yield from map(_place, ranked[:_BRANDS])
    yield f"{len(ranked) - _BRANDS} more brands follow. brief tells of any one." * (len(ranked) > _BRANDS)
    if absent := absent_from(at.session, at.market, frame.lead)[:_VALUES]:
        yield f"No reviews then: {', '.join(f'{each.brand} (last in {each.last_slice})' for each in absent)}."
    yield from fairness(at.session, at.market, at.covered, Period(frame.lead, frame.lead), []).caveats
    yield at.link(slice=label)


def _place(place: Place) -> str:
    row, mean = place.ranking, place.plain
    if row.score is None or row.low is None or row.high is None:
        return f"- {row.brand}: no score, {counted(row.reviews)}."
    doubt = f" (could be {row.rank_low} to {row.rank_high})" * (row.rank_low != row.rank_high)
    rank = f"rank {row.rank}{doubt}" if row.rank else "too few reviews for a rank"
    facts = [f"- {row.brand}: {rank}", f"score {signed(row.score)} ({signed(row.low)} to {signed(row.high)})"]
    if mean:
        facts.append(f"mean {figure(mean.mean)}{' from text' * mean.from_text} of {counted(mean.reviews)}")
    return "; ".join([*facts, *map(_against, filter(None, (place.before, place.year_before)))]) + "."


def _against(other: OtherMean) -> str:
    verdict = "too few to tell" if other.too_few else "clear" if other.is_clear else "within the noise"
    return f"{signed(other.change)} on {period(other.since, other.slice)} ({verdict})"


def brief(at: Inquiry, asked: OfABrand) -> Iterator[str]:
    """Sum up one brand: where it stands, what is new, what to fix first, and its strengths against rivals."""
    first, last = at.slices(asked.period)
    chosen = {"brand": at.brand(asked.brand), "since": None if first == last else first, "slice": last}
    rivals = list(map(at.brand, asked.rivals))
    found = write_brief(at.session, at.market, BriefChoice.model_validate(chosen | {"rivals": rivals}), at.now)
    yield f"{found.title}. {found.headline}"
    for section in found.sections:
        yield f"{section.title}:"
        for line in section.lines:
            yield f"- {line.text}"
            yield quoted(line.quote) if line.quote else ""
    yield at.link("brief", **chosen, rival=rivals)


def why_changed(at: Inquiry, asked: Change) -> Iterator[str]:
    """Say how far a brand's mean rating moved in a period, by default the latest whole slice, and which problems or
    topics moved it."""
    (first, last), (baseline_from, baseline_to) = at.slices(asked.period), at.slices(asked.against)
    if last is None and (frame := timeframe(at.session, at.market, at.covered)):
        last = at.market.calendar.label(frame.lead)
    if baseline_to and baseline_to >= (first or last or ""):
        raise Invalid(
            f"`against` must end in an earlier {at.market.slice} than `period`, since this market is sliced by "
            f"{at.market.slice}. To compare any other days, use count_reviews."
        )
    wanted = Comparison(
        brand=at.brand(asked.brand), since=first, slice=last, baseline_from=baseline_from, baseline_to=baseline_to
    )
    wanted.by = asked.by or wanted.by
    found = (explain_change if asked.by else explain_by_problems)(at.session, at.market, wanted)
    when, radius = at.covered.during(found.since, found.slice), at.scale.radius
    if not found.reviews:
        raise NotFound(f"{found.brand} has no reviews {when}. count_reviews says when it has some.")
    if not (found.baseline_from and found.baseline_to):
        raise Invalid(f"{found.brand} has no earlier reviews to compare with. Choose a later `period` or `against`.")
    yield (
        f"The mean of {found.brand} changed by {signed(found.change * radius)} {at.scale.unit} {when} "
        f"({counted(found.reviews)}), against {at.covered.name(found.baseline_from, found.baseline_to)} "
        f"({counted(found.baseline_reviews)})."
    )
    yield "That is beyond the noise." if found.is_clear else "That is no clear change."
    yield from (each.text for each in (found.outlier, found.concentration) if each)
    causes = leading_causes(visible(found.items, radius), found.change, _CAUSES)
    yield "The parts of that which are beyond the noise:" if causes else "No part of that is beyond the noise."
    for cause in causes:
        name = f"{cause.kind} #{cause.subject} “{cause.name}”" if cause.subject else cause.name
        yield f"- {name}: {signed(cause.contribution * radius)} ({how_of(cause)})."
        yield from (quoted(quote.text) for quote in cause.quotes[:1])
    rest = found.change - sum(cause.contribution for cause in causes)
    yield f"- Small or unclear parts: {signed(rest * radius)}." * bool(causes)
    if not asked.against and found.baseline_from != found.baseline_to:
        yield f"`standing` compares with one {at.market.slice}. For the same, send {found.baseline_to} as `against`."
    yield at.link("why", **wanted.model_dump(exclude={"by"}), by=asked.by)


def alerts(at: Inquiry, asked: AlertChoice) -> Iterator[str]:
    """List the incidents, newest first, with their causes: a move in score, a surge on certain days, or a topic or
    problem that rose. By default, of all history."""
    (first, last), brands = at.slices(asked.period), [at.brand(asked.brand)] if asked.brand else []
    raised = at.market.calendar.period(first, last)
    page = list_alerts(at.session, at.market, brands, None, Paging(_ALERTS), at.now, asked.kind, raised=raised)
    when = at.covered.during(first, last) if first else "in all history"
    yield f"Alerts raised {when}:" if page.items else f"No such alert was raised {when}. A small change raises none."
    for alert in page.items:
        yield f"- {in_a_line(alert, at.scale)}{' Most other brands moved the same way.' * alert.market_wide}"
        yield from (quoted(quote.text) for quote in quotes_of(alert)[:1])
    yield "There are earlier ones. Narrow `period`, `brand` or `kind` to see them." * bool(page.next)
    yield at.link("alerts", only=asked.brand, kind=asked.kind, since=first, slice=last)


def _more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""
