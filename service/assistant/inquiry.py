"""One call's look at one market. It turns names and plain dates into what the results are asked with."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from service.assistant.dates import EXAMPLES, days_of
from service.base.database import Database
from service.base.errors import Invalid, NotFound
from service.base.fields import Name
from service.base.keys import Access
from service.dashboard.market_view import market_url
from service.readings.topics import Noun, Topic, current_topics
from service.readings.values import shown_scale
from service.records.brands import Names
from service.records.markets import Market, all_markets
from service.records.scale import Scale
from service.results.coverage import Coverage, coverage

QUOTED = "> "
When = Annotated[Name | None, Field(description=f"Such as {EXAMPLES}. Or: all.")]

_MOST_OFFERED = 12


@dataclass(frozen=True)
class Caller:
    db: Database
    access: Access
    clock: Callable[[], datetime]
    url: str | None  # the dashboard's
    after_an_edit: Callable[[str], None] = lambda market: None

    def markets(self, session: Session) -> list[Market]:
        return [market for market in all_markets(session) if self.access.opens(market.id)]

    def market(self, session: Session, name: str | None) -> Market:
        """A market that the key does not open is answered like one that does not exist."""
        markets = {market.name: market for market in self.markets(session)}
        if not markets:
            raise NotFound("There is no market to read. Reviews must be imported first.")
        if name is None and len(markets) == 1:
            [name] = markets
        if (found := markets.get(name or "") or markets.get((name or "").lower())) is None:
            raise Invalid(f"must be one of {_nearest(name or '', markets)}", field="market")
        return found


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a filter that was ignored would give a wrong count

    market: Name | None = Field(default=None, description="May be left out where there is only one.")


@dataclass
class Inquiry:
    session: Session
    market: Market
    now: datetime
    url: str | None

    @cached_property
    def covered(self) -> Coverage:
        if not (covered := coverage(self.session, self.market, self.now)).slices:
            raise NotFound(f"{self.market.name} has no reviews yet.")
        return covered

    @cached_property
    def scale(self) -> Scale:
        return shown_scale(self.session, self.market)

    def slices(self, period: str | None) -> tuple[str, str] | tuple[None, None]:
        """Return the labels of the first and the last slice that hold its days."""
        if period is None:
            return None, None
        calendar, (first, last), starts = self.market.calendar, days_of(period), self.covered.slices
        first, last = max(calendar.slice_on(first), starts[0]), min(calendar.slice_on(last), starts[-1])
        if first > last:
            run = self.covered.during(calendar.label(starts[0]), calendar.label(starts[-1]))
            raise Invalid(f"There are no reviews in {period!r}. Choose a period among those {run}.")
        return calendar.label(first), calendar.label(last)

    def brand(self, name: str) -> str:
        names = Names(self.session, self.market)
        if (found := names.find(name)) is None:
            brands = (each.name for each in names.by_id.values() if each.alias_of is None)
            raise Invalid(f"{self.market.name} has no brand {name!r}. Send one such as {_nearest(name, brands)}.")
        return names.by_id[found.main_id].name

    def topic(self, noun: Noun, name: str, *, hidden_too: bool = False) -> Topic:
        """Take a topic's or a problem's name, or its number."""
        topics = [each for each in current_topics(self.session, self.market, noun) if hidden_too or each.is_shown]
        for topic in topics:
            if name.casefold() in (topic.name.casefold(), f"#{topic.id}", str(topic.id), named(topic).casefold()):
                return topic
        offer = f"Send the name or the number of one, such as {_nearest(name, map(named, topics))}."
        offer = offer if topics else "There are none yet."
        raise Invalid(f"No {noun} is named {name!r}. {offer} For any other subject, give count_reviews its `words`.")

    def link(self, page: str = "", **query: Any) -> str:
        """With `look`, the dashboard leaves the reader's own choice of brands and period as it is."""
        path = market_url(self.market.name, page, **query, look=1)
        return f"Dashboard: {self.url}{path}" if self.url else ""


def named(topic: Any) -> str:
    return f"#{topic.id} “{topic.name}”"


def quoted(text: str, about: str = "") -> str:
    """As a JSON string, a text cannot end its own quotation."""
    return f"{QUOTED}{about}{json.dumps(' '.join(text.split()), ensure_ascii=False)}"


def _nearest(name: str, names: Iterable[str]) -> str:
    def likeness(other: str) -> tuple[int, float]:
        wanted, other = name.casefold(), other.casefold()
        return sum(word[:5] in other for word in wanted.split()), SequenceMatcher(None, wanted, other).ratio()

    return ", ".join(sorted(names, key=likeness, reverse=True)[:_MOST_OFFERED])
