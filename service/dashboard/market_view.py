"""One visit's look at one market: its session, its links and its units."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session
from starlette.datastructures import QueryParams

from model.text.languages import name_of
from service.admin.status import describe_market
from service.dashboard.rendering import url
from service.dashboard.visits import Visit
from service.readings.values import rests_on_pretrained, shown_scale
from service.records.brands import brands_by_key
from service.records.markets import Market, get_market
from service.records.slices import slices_with_reviews
from service.results.scores.text_tallies import texts_in_words

_COMPARING = ("", "heat-map", "priorities")  # the pages on which our brand and its rivals are chosen
_LONGEST_COOKIE, _YEAR = 2000, 365 * 86_400


def market_url(name: str, page: str = "", **query: Any) -> str:
    return url(f"/markets/{quote(name)}/{page}".rstrip("/"), **query)


class MarketView:
    def __init__(self, visit: Visit, session: Session, market: Market) -> None:
        self.visit, self.session, self.market, self.now = visit, session, market, visit.now
        self.status, self.scale = describe_market(session, market, visit.now), shown_scale(session, market)
        self.measure = "score" if rests_on_pretrained(session, market) else "rating"
        self.unit, self._cookie = self.scale.unit, f"brandtide-choice-{market.id}"
        parts = visit.request.url.path.split("/")
        self.page = "".join(parts[3:4]) if parts[1] == "markets" and len(parts) > 2 else None

    @property
    def texts_note(self) -> str | None:
        return texts_in_words(self.status.texts)

    @property
    def languages(self) -> dict[str, str]:
        """Return the names of the market's, by code, if it has several."""
        return {code: name_of(code) for code in self.market.languages} if len(self.market.languages) > 1 else {}

    @cached_property
    def slices(self) -> list[str]:
        """Return the labels of those that have reviews, oldest first."""
        return list(map(self.market.calendar.label, slices_with_reviews(self.session, self.market)))

    @cached_property
    def brands(self) -> list[str]:
        names = sorted(brands_by_key(self.session, self.market).items())
        return [brand.name for _, brand in names if brand.alias_of is None]

    def label(self, given: str) -> str:
        return self.market.calendar.label(self.market.calendar.parse(given))

    def every_label(self, first: str, last: str) -> list[str]:
        """Slices without reviews keep their place on an axis, so that a gap shows as one."""
        calendar = self.market.calendar
        starts, end = [calendar.parse(first)], calendar.parse(last)
        while starts[-1] < end:
            starts.append(calendar.after(starts[-1]))
        return list(map(calendar.label, starts))

    def link(self, page: str = "", **query: Any) -> str:
        return market_url(self.market.name, page, **query)

    def tab(self, page: str = "") -> str:
        """Moving between pages keeps our brand and the rivals, and between those that compare them the period too."""
        asked = self.visit.request.query_params
        period = {name: asked.get(name) for name in ("since", "slice") if self.page in _COMPARING}
        chosen = asked if self.page in _COMPARING else QueryParams(self.visit.request.cookies.get(self._cookie, ""))
        brands = {name: [each for each in chosen.getlist(name) if each in self.brands] for name in ("brand", "rival")}
        ours = {"brand": brands["brand"]}
        kept = {"why": ours, "analyses/tags": ours, "brief": brands} | dict.fromkeys(_COMPARING, brands | period)
        return self.link(page, **kept.get(page, {}))

    def stars(self, score: float) -> float:
        return round(self.scale.rating(score), 2)

    def change(self, in_score: float) -> float:
        return in_score * self.scale.radius

    def render(self, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
        response, asked = self.visit.render(template, status, view=self, **context), self.visit.request.query_params
        if self.page in _COMPARING:
            choice = urlencode([pair for pair in asked.multi_items() if pair[0] in ("brand", "rival")])
            response.set_cookie(self._cookie, choice[:_LONGEST_COOKIE], max_age=_YEAR, httponly=True)
        return response

    def render_empty(self) -> HTMLResponse:
        return self.render("empty")


@contextmanager
def viewing(visit: Visit, name: str) -> Iterator[MarketView]:
    with visit.db.read() as session:
        yield MarketView(visit, session, get_market(session, name))
