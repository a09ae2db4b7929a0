"""One visit's look at one market: its session, its links and its units."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session
from starlette.datastructures import QueryParams

from model.text.languages import name_of
from service.admin.status import describe_market
from service.base import limits
from service.dashboard.rendering import url
from service.dashboard.visits import Visit
from service.intake.feeds.listing import stops_in_words
from service.outbound.webhooks.health import failures_in_words
from service.readings.fits import live_fit
from service.readings.topics import Noun, served_topics
from service.readings.values import rests_on_pretrained, shown_scale
from service.records.attributes import in_words, values_by_name
from service.records.brands import brands_by_key
from service.records.markets import Market, get_market
from service.results.attributes import AttributeQuery, list_attributes, products_and_sources
from service.results.coverage import Coverage, coverage
from service.results.periods import recent_period, timeframe
from service.results.scores.text_tallies import texts_in_words

_BRANDS, _PERIOD = ("brand", "rival"), ("since", "slice")
_CHOOSING = ("", "heat-map", "priorities", "requests", "brief")  # the pages on which those are chosen
_FOLLOWING: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*_CHOOSING, "alerts"), (*_BRANDS, *_PERIOD)),
    **dict.fromkeys(("why", "reviews"), ("brand", *_PERIOD)),
    "topics": ("brand", "slice"),
    "analyses/tags": ("brand",),
}
_MANY_REVIEWS = 100_000
_NARROWED = ("reviews", "heat-map", "priorities", "requests", "problems", "why", "drivers")  # these heed `where`
_FEW_TEXTS = 0.05  # of all, so that a page is not redrawn under its reader for each review of a stream
_VALUES_OFFERED = 30  # of each attribute
_LONGEST_COOKIE, _YEAR = 2000, 365 * 86_400


def market_url(name: str, page: str = "", **query: Any) -> str:
    return url(f"/markets/{quote(name)}/{page}".rstrip("/"), **query)


class Label(NamedTuple):
    id: int
    name: str
    noun: Noun


class MarketView:
    def __init__(self, visit: Visit, session: Session, market: Market) -> None:
        self.visit, self.session, self.market, self.now = visit, session, market, visit.now
        self.status, self.scale = describe_market(session, market, visit.now), shown_scale(session, market)
        self.measure = "score" if rests_on_pretrained(session, market) else "rating"
        self.unit, self._cookies = self.scale.unit, (f"brandtide-choice-{market.id}", f"brandtide-period-{market.id}")
        parts = visit.request.url.path.split("/")
        self.page = "".join(parts[3:4]) if parts[1] == "markets" and len(parts) > 2 else None
        self._is_a_look = "look" in visit.request.query_params  # at a rival, which does not become our brand
        self._chooses = self.page in _CHOOSING and not self._is_a_look
        self.can_narrow = self.page in _NARROWED
        self.where = list(filter(None, visit.request.query_params.getlist("where"))) if self.can_narrow else []

    @property
    def is_large(self) -> bool:
        """Say whether going through all its reviews would keep a page waiting."""
        return self.status.reviews > _MANY_REVIEWS

    @property
    def awaits_texts(self) -> bool:
        """Say whether the work under way has yet to give the first results from many of the texts."""
        if self.status.state != "working" or not (texts := self.status.texts).total:
            return False
        return texts.waiting > _FEW_TEXTS * texts.total or live_fit(self.session, self.market, "topics") is None

    @property
    def texts_note(self) -> str | None:
        return texts_in_words(self.status.texts)

    @property
    def webhooks_note(self) -> str:
        return failures_in_words(self.status.failing_webhooks)

    @property
    def feeds_note(self) -> str:
        return stops_in_words(self.status.failing_feeds)

    @property
    def results_note(self) -> str:
        """Return the market's `detail` without what it says of feeds and webhooks, which have notices of their own."""
        return (self.status.detail or "").removesuffix(self.webhooks_note).strip().removesuffix(self.feeds_note).strip()

    @property
    def languages(self) -> dict[str, str]:
        """Return the names of the market's, by code, if it has several."""
        return {code: name_of(code) for code in self.market.languages} if len(self.market.languages) > 1 else {}

    @cached_property
    def slices(self) -> list[str]:
        """Return the labels of those that have reviews, oldest first."""
        return list(map(self.market.calendar.label, self.coverage.slices))

    @cached_property
    def brands(self) -> list[str]:
        names = sorted(brands_by_key(self.session, self.market).items())
        return [brand.name for _, brand in names if brand.alias_of is None]

    def label(self, given: str) -> str:
        return self.market.calendar.label(self.market.calendar.parse(given))

    @cached_property
    def coverage(self) -> Coverage:
        return coverage(self.session, self.market, self.now)

    @cached_property
    def lead(self) -> str:
        """Return the label of the slice that pages open on."""
        frame = timeframe(self.session, self.market, self.coverage)
        return self.market.calendar.label(frame.lead) if frame else ""

    def period(self, first: str, last: str | None = None) -> str:
        """Name a slice or several, and say so if they are not whole."""
        return self.coverage.name(first, last)

    def during(self, first: str, last: str | None = None) -> str:
        return self.coverage.during(first, last)

    def is_whole(self, label: str) -> bool:
        return not self.coverage.note(self.market.calendar.parse(label))

    def every_label(self, first: str, last: str) -> list[str]:
        """Slices without reviews keep their place on an axis, so that a gap shows as one."""
        calendar = self.market.calendar
        starts, end = [calendar.parse(first)], calendar.parse(last)
        while starts[-1] < end:
            starts.append(calendar.after(starts[-1]))
        return list(map(calendar.label, starts))

    def link(self, page: str = "", **query: Any) -> str:
        """A page that is narrowed leads to the same reviews' other figures."""
        kept = {"where": self.where} if page.partition("/")[0].removesuffix(".csv") in _NARROWED else {}
        return market_url(self.market.name, page, **kept | query)

    @cached_property
    def labels(self) -> dict[int, Label]:
        """Return the topics and the problems, in the order of their names."""
        found = (Label(each.id, each.name, each.noun) for each in served_topics(self.session, self.market, None))
        return {each.id: each for each in sorted(found, key=lambda each: each.name.casefold())}

    def label_link(self, topic_id: int, noun: Noun, **query: Any) -> str:
        """Link to a topic's page, or a problem's."""
        if noun == "topic":
            return self.link("topics", topic=topic_id, **query)
        return self.link(f"problems/{topic_id}", **query)

    @property
    def narrowed_to(self) -> str:
        return in_words(self.where)

    def attribute_choices(self, brand: str | None, since: str | None, last: str | None) -> dict[str, list[str]]:
        """Return the commonest values by name, in that period or else of late, and those that are chosen."""
        period = recent_period(self.session, self.market, since, last)
        first, last = map(self.market.calendar.label, period) if period else (None, None)
        wanted = AttributeQuery(brand=brand, since=first, slice=last, values=_VALUES_OFFERED)
        found = list_attributes(self.session, self.market, wanted)[: limits.ATTRIBUTES]
        choices = {each.name: [value.value for value in each.values] for each in found}
        if not self.is_large:
            choices = products_and_sources(self.session, self.market, wanted) | choices
        for name, values in values_by_name(self.where).items():
            choices[name] = list(dict.fromkeys([*values, *choices.get(name, ())]))
        return choices

    def tab(self, page: str = "") -> str:
        """Link to a page with as much of the choice as it can follow."""
        return self.link(page, **{name: self._chosen[name] for name in _FOLLOWING.get(page, ())})

    @cached_property
    def _chosen(self) -> dict[str, list[str]]:
        """Following a figure to another brand's reviews, or to its causes, leaves the choice as it was."""
        request = self.visit.request
        remembered = QueryParams("&".join(request.cookies.get(cookie, "") for cookie in self._cookies))
        chosen = request.query_params if self._chooses else remembered
        # A brand may have been renamed since, or the market cut into other slices.
        known = dict.fromkeys(_BRANDS, self.brands) | dict.fromkeys(_PERIOD, self.slices)
        found = {name: [each for each in chosen.getlist(name) if each in known[name]] for name in known}
        if not (found["brand"] or self._is_a_look):
            found["brand"] = [each for each in request.query_params.getlist("brand") if each in self.brands]
        return found

    def stars(self, score: float) -> float:
        return round(self.scale.rating(score), 2)

    def change(self, in_score: float) -> float:
        return in_score * self.scale.radius

    def whole_page(self) -> str | None:
        """In a large market, a page leaves out what is slow at first. Return where it then finds all of itself."""
        query = self.visit.request.query_params
        return (
            f"?{urlencode([*query.multi_items(), ('whole', 'true')])}"
            if self.is_large and "whole" not in query
            else None
        )

    def render(self, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
        response, asked = self.visit.render(template, status, view=self, **context), self.visit.request.query_params
        if self._chooses:
            # The period ends with the browser's session, or next week would open on last week's figures.
            for cookie, names, age in zip(self._cookies, (_BRANDS, _PERIOD), (_YEAR, None), strict=True):
                chosen = urlencode([pair for pair in asked.multi_items() if pair[0] in names])
                response.set_cookie(cookie, chosen[:_LONGEST_COOKIE], max_age=age, httponly=True)
        return response

    def render_empty(self) -> HTMLResponse:
        return self.render("empty")


@contextmanager
def viewing(visit: Visit, name: str) -> Iterator[MarketView]:
    with visit.db.read() as session:
        yield MarketView(visit, session, get_market(session, name))
