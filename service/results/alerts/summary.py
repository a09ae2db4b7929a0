"""An alert in a few plain sentences, for people to read at a glance. All sizes are on the market's own scale."""

from typing import NamedTuple

from service.base.words import amount, counted, day, days, during, figure, listed, percent, period, rate
from service.readings.topics import SHARE_OF_A_NEW_ONE
from service.records.alerts import Status
from service.records.scale import Scale
from service.results.alerts.problems import AlertProblem
from service.results.alerts.schemas import AlertOut, IncidentOut
from service.results.drivers.ranking import leading_causes
from service.results.drivers.schemas import Concentration, DriverOut, QuoteOut

_WORDS_SHOWN = 5
_WORTH_TELLING = 0.1  # a change in score
_FAR_MORE_TALK = 0.05  # of all the talk
_SURGES = {"complaints": "a surge of complaints", "praise": "a burst of praise", "copies": "a flood of copies"}
_REMARKS = {"copies": " They count in no score."}
_ENDINGS = {
    "recovered": ("Over", "It is back to what is usual."),
    "settled": ("Closed", "It has held at its new level, or a larger rise has taken its place."),
    "withdrawn": (
        "Withdrawn",
        "It no longer stands by itself: the reviews or settings changed, or a wider alert covers it.",
    ),
}


class Summary(NamedTuple):
    headline: str
    paragraphs: list[str]


def summarise(alert: AlertOut, news: Status, scale: Scale) -> Summary:
    """Tell of the alert's beginning if `news` is "open", and else of that ending."""
    if alert.kind != "score":
        return _summarise_count(alert, news)
    move, when = "fall" if alert.direction == "down" else "rise", period(alert.since, alert.slice)
    earlier = f"{alert.market}: the {move} in {when}"
    if news == "withdrawn":
        return Summary(
            f"{alert.brand}: alert withdrawn",
            [f"{earlier} no longer stands, after changes to the reviews or the settings."],
        )
    if news == "recovered":
        return Summary(f"{alert.brand}: the {move} is over", [f"{earlier} has been undone."])
    if news == "settled":
        return Summary(f"{alert.brand} has settled at a new level", [f"{earlier} has held. {_standing(alert, scale)}"])

    before, after = levels_of(alert, scale)
    facts = [
        f"{alert.market}, {when}{' so far' * alert.provisional}: {after} from {alert.reviews:,} reviews,",
        f"against {before} in {period(alert.baseline_from, alert.baseline_to)}.",
    ]
    if alert.pretrained:
        facts.append("These figures run from -1 to 1, and were read from the text by a pretrained model.")
    elif alert.from_text:
        facts.append("These figures are estimated from the reviews' text.")
    if alert.market_wide:
        facts.append(f"The whole market moved: other brands by {_size(alert.market_change or 0, scale)}.")
    if alert.status == "open" and abs(alert.latest_change - alert.change) >= _WORTH_TELLING:
        facts.append(_standing(alert, scale))
    return Summary(move_of(alert, scale), _paragraphs(alert, " ".join(facts), scale))


def _paragraphs(alert: AlertOut, facts: str, scale: Scale | None = None) -> list[str]:
    # A message that is retried, or sent again by hand, may be behind the events.
    if alert.status != "open":
        facts += f" This alert has since {'been ' * (alert.status == 'withdrawn')}{alert.status}."
    cause = " ".join(filter(None, (cause_of(alert, scale), rising_in(alert))))
    quotes = [f"“{quote.text}”" for quote in quotes_of(alert)[:1]]
    return list(filter(None, (facts, where_it_sits(alert), cause, *quotes)))


def headline_of(alert: IncidentOut) -> str:
    """For a surge or a topic alert."""
    return f"{alert.brand}: {news_of(alert)}"


def news_of(alert: IncidentOut) -> str:
    """Return that headline without the brand."""
    if alert.kind == "topic":
        is_new = alert.counted == "mentions" and (alert.usual or 0) < SHARE_OF_A_NEW_ONE * alert.reviews
        if alert.fixed_on:
            return f"“{alert.problem_name}” is back, after its fix of {day(alert.fixed_on)}"
        if alert.problem:
            return f"{'a new problem,' if is_new else 'more reviews say'} “{alert.problem_name}”"
        if alert.counted == "complaints":
            return f"more complaints about “{alert.topic_name}”"
        return f"{'a new subject,' if is_new else 'far more talk of'} “{alert.topic_name}”"
    return _SURGES[alert.counted or "complaints"]


def counts_of(alert: IncidentOut, *, dated: bool = True) -> str:
    """Say what a surge or a topic alert counted, and what is usual. A page gives the dates in its own way."""
    count, usual, so_far = alert.count or 0, alert.usual or 0, " so far" * alert.provisional
    if alert.kind == "topic":
        verb = "report it" if alert.problem else "speak of it" if alert.counted == "mentions" else "complain of it"
        before = f"against {rate(usual / alert.reviews)} before" if usual else "where none did before"
        when, share = f" {during(alert.since, alert.slice)}{so_far}" * dated, count / alert.reviews
        return f"{count:,} of {alert.reviews:,} comparable reviews{when} {verb} ({rate(share)}), {before}."
    noun = {"praise": "reviews in praise", "copies": "copies of other reviews"}.get(alert.counted or "", "complaints")
    when = f" {days(alert.first_day, alert.last_day)}{so_far}" if dated and alert.first_day and alert.last_day else ""
    peak = f" The peak was {alert.peak_count:,}, on {day(alert.peak_day)}." if alert.peak_day else ""
    return f"{count:,} {noun}{when}, where {_usual(usual)} is usual.{peak}{_REMARKS.get(alert.counted or '', '')}"


def shares_of(alert: AlertOut) -> str:
    """Say which problems are behind it, or else what a surge is about."""
    if problems := [each for each in alert.problems if each.id != alert.problem]:
        return (
            f"{'Rising with' if alert.kind == 'topic' else 'Behind'} it: {'; '.join(map(_counted_problem, problems))}."
        )
    topics = sorted((each for each in alert.drivers if each.topic and each.share), key=lambda each: -(each.share or 0))
    shares = [f"{percent(each.share or 0)} {'are ' * (not at)}about “{each.name}”" for at, each in enumerate(topics)]
    return f"{listed(shares)}." if shares and alert.kind == "surge" else ""


def cause_of(alert: AlertOut, scale: Scale | None = None) -> str:
    """Only a move that no problem is behind is put down to a topic. With a `scale`, its part is given."""
    if alert.problems or alert.kind != "score":
        return shares_of(alert)
    if not ((top := _top_driver(alert)) and top.topic):
        return ""
    worth = f", worth {_size(top.contribution, scale)}" if scale else ""
    return f"The top cause is “{top.name}”{worth}: {how_of(top)}."


def rising_in(alert: AlertOut) -> str:
    top = None if alert.problems and alert.kind == "score" else _top_driver(alert)
    return f"Words that rose: {', '.join(top.words[:_WORDS_SHOWN])}." if top and top.words else ""


def _top_driver(alert: AlertOut) -> DriverOut | None:
    return next(iter(leading_causes(alert.drivers, alert.change, 1) if alert.kind == "score" else alert.drivers), None)


def _counted_problem(problem: AlertProblem) -> str:
    return f"“{problem.name}” ({counted(problem.reviews)}{against_the_usual(problem)})"


def against_the_usual(problem: AlertProblem) -> str:
    return "" if problem.usual is None else f", where {_usual(problem.usual)} is usual"


def _usual(count: float) -> str:
    return "under 1" if count < 0.95 else f"{count:,.0f}"


def quotes_of(alert: AlertOut) -> list[QuoteOut]:
    """Return the most telling first."""
    drivers = filter(None, (_top_driver(alert), *alert.drivers))
    quotes = [*(each.quote for each in alert.problems), *(quote for each in drivers for quote in each.quotes)]
    return list({quote.text: quote for quote in quotes if quote}.values())


def concentration_of(alert: AlertOut) -> Concentration | None:
    """A topic's complaints may show what the ratings as a whole do not."""
    return alert.concentration or next((each.concentration for each in alert.drivers if each.concentration), None)


def where_it_sits(alert: AlertOut) -> str:
    if alert.concentration:
        return alert.concentration.text
    return next((f"{each.name}: {each.concentration.text}" for each in alert.drivers if each.concentration), "")


def _summarise_count(alert: AlertOut, news: Status) -> Summary:
    headline, facts = headline_of(alert), f"{alert.market}: {counts_of(alert)}"
    if news != "open":
        return Summary(f"{_ENDINGS[news][0]}: {headline}", [_ENDINGS[news][1], facts])
    return Summary(headline, _paragraphs(alert, facts + " Most rivals have the same." * alert.market_wide))


def how_of(driver: DriverOut) -> str:
    """Say in what way a driver has changed."""
    before, share = driver.share_before or 0, driver.share or 0
    if driver.kind == "mix":
        return (
            "the two periods hold different kinds of reviews, by source, language or day, or with and without a rating"
        )
    count = "fewer" if share < before else "more"
    if driver.problem:
        if driver.contribution > 0:
            return "fewer reviews report it" if share < before else "it upsets people less"
        return "more reviews report it" if share > before else "it upsets people more"
    if abs(driver.liked) < abs(driver.discussed):
        point = "strong" if (driver.discussed > 0) == (share > before) else "sore"
        return (
            f"there are {count} such reviews" if driver.is_the_rest else f"{count} reviews bring up this {point} point"
        )
    liked = "worse" if driver.liked < 0 else "better"
    if driver.is_the_rest:
        return f"such reviews have got {liked}"
    # Where a topic was rare, the sums lay nearly all of an outage to its liking.
    is_louder = share >= max(2 * before, before + _FAR_MORE_TALK)
    return f"{'more reviews bring it up, and they' if is_louder else 'reviews'} speak {liked} of it"


def _standing(alert: AlertOut, scale: Scale) -> str:
    return (
        f"It is now {_size(alert.latest_change, scale)} {'below' if alert.latest_change < 0 else 'above'} where it was."
    )


def _size(change: float, scale: Scale) -> str:
    return amount(abs(change) * scale.radius, scale.unit)


def _figure(rating: float, scale: Scale) -> str:
    return figure(rating, _decimals(scale))


def _decimals(scale: Scale) -> int:
    return 1 if scale.radius >= 2 else 2


def levels_of(alert: IncidentOut, scale: Scale) -> list[str]:
    """Return where a score was before its move, and after."""
    return [_figure(alert.rating_before + change, scale) for change in (0, alert.rating_change)]


def in_a_line(alert: AlertOut, scale: Scale, aside: str = "") -> str:
    """Tell of it with its size, and with its ending if it has one. `aside` goes before a move's causes."""
    if alert.kind == "score":
        when = during(alert.since, alert.slice) + " so far" * alert.provisional
        against = period(alert.baseline_from, alert.baseline_to)
        facts = f"{move_of(alert, scale)} {when}, against {against}, like for like.{aside}"
    else:
        facts = f"{headline_of(alert)}. {counts_of(alert)}"
    ending = "That is over." * (alert.status == "recovered")
    return " ".join(filter(None, (facts, cause_of(alert), where_it_sits(alert), ending)))


def move_of(alert: IncidentOut, scale: Scale) -> str:
    """The size is that between the two figures as they are shown, so that a reader's own sum agrees."""
    before, after = (round(alert.rating_before + change, _decimals(scale)) for change in (0, alert.rating_change))
    way = "fell" if alert.direction == "down" else "rose"
    return f"{alert.brand} {way} by {_figure(abs(after - before), scale)} {scale.unit}"
