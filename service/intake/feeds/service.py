"""What a service declares. Paging, pacing, cursors, gaps and failures are the same for all, and are done for it."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx2

from service.base import limits
from service.base.errors import Invalid
from service.intake.feeds.fetching import FeedError, Fetcher, advising
from service.records.scale import Scale, convert

_ODD = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, OSError, csv.Error, httpx2.InvalidURL)
_LONGEST_TOKEN = 4_000

Query = Mapping[str, str | int | None]
ReadEntry = Callable[[Any], tuple[datetime, dict[str, Any]]]


class Page(NamedTuple):
    entries: list[Any]
    next: str | None  # None where the service gives no more
    is_withheld: bool = False  # it is empty, though the list may go on


class GivenKey(NamedTuple):
    key: str
    key_id: str | None
    issuer_id: str | None


def header_key(given: GivenKey) -> str:
    if not (given.key.isascii() and given.key.isprintable()):  # it goes into a header
        raise Invalid("must be printable ASCII", field="key")
    return given.key


@dataclass(frozen=True)
class Login:
    needs: str  # what the user must give as the key
    headers: Callable[["Call"], dict[str, str]]
    read: Callable[[GivenKey], str] = header_key  # what is kept of it

    def accept(self, given: GivenKey) -> str:
        try:
            return self.read(given)
        except (*_ODD, RecursionError):
            raise Invalid(f"must be {self.needs}, whole and unchanged", field="key") from None


@dataclass(frozen=True)
class Service:
    title: str  # also its reviews' source
    base: str
    site: str  # a pattern for the host of the links that users paste
    link: str  # and one for their path, with the group `id`, and perhaps `name`, `domain` and `country`
    id: str  # a pattern
    page: Callable[["Call"], Page]  # of reviews, the newest first
    review: ReadEntry  # an entry's time in that order, and its fields
    overlap: timedelta  # how late a review may show up
    pause: timedelta = timedelta(seconds=1)  # between calls
    scale: Scale = field(default=Scale(1, 5))
    window: timedelta | None = (
        None  # if its list holds all the reviews of this last stretch of time, and so may be empty
    )
    login: Login | None = None
    settings: tuple[str, ...] = ()  # that only this service takes
    advice: Mapping[int, str] = field(default_factory=dict)  # on the statuses with which it refuses
    is_a_store: bool = False  # its reviews also come by other ways, under other ids
    keeps_dates: bool = False  # an edit does not move a store's review to the day of the edit
    usual_country: str | None = None  # if it has a list for each
    throttles_with: int = HTTPStatus.TOO_MANY_REQUESTS
    deletions: Callable[["Call", date, date], Page] | None = None  # of the ids that were deleted between two days

    def gave_nothing(self, countries: Sequence[str]) -> str:
        place = f" in {', '.join(countries)}" * bool(countries)
        return (
            f"{self.title} gave no reviews{place}. The link may be wrong, or there are none yet, or it withholds them."
        )


class Reviews(NamedTuple):
    times: list[datetime]
    fields: list[dict[str, Any]]
    unreadable: int
    next: str | None
    is_withheld: bool


@dataclass(frozen=True)
class Call:
    """The asking for one page."""

    fetcher: Fetcher
    kind: str
    service: Service
    id: str
    key: str = field(repr=False)
    country: str
    token: str | None  # the `next` of the page before
    memo: dict[str, Any]  # the service may write here, and finds it again at later calls
    now: datetime

    @property
    def source(self) -> str:
        """Each country is a source of its own, since each one's history begins on another day."""
        return f"{self.service.title} {self.country}".strip()

    def url(self, path: str, query: Query | None = None, base: str | None = None) -> httpx2.URL:
        base = f"{self.fetcher.mirror.rstrip('/')}/{self.kind}" if self.fetcher.mirror else base or self.service.base
        return httpx2.URL(base + path, params={name: value for name, value in (query or {}).items() if value})

    def get(self, path: str, query: Query | None = None) -> Any:
        headers = self.service.login.headers(self) if self.service.login else {}
        with advising(self.service.advice):
            return self.fetcher.json(self.url(path, query), headers, self.service.throttles_with)

    def reviews(self, scale: Scale) -> Reviews:
        with self.expecting():
            page = self._checked(self.service.page(self))
        return self.read(page, self.service.review, scale)

    def read(self, page: Page, review: ReadEntry, scale: Scale) -> Reviews:
        times, reviews = [], []
        for entry in page.entries:
            try:
                time, fields = review(entry)
                fields = {
                    "source": self.source,
                    **fields,
                    "rating": convert(fields["rating"], self.service.scale, scale),
                }
                if self.country:
                    fields["attributes"] = {**fields.get("attributes", {}), "country": self.country}
            except _ODD:
                continue
            if time.tzinfo and str(fields["id"] or "").strip():  # without an id, it would be stored at every poll
                times.append(time)
                reviews.append(fields)
        if page.entries and not reviews:
            raise self._surprise()
        return Reviews(times, reviews, len(page.entries) - len(reviews), page.next, page.is_withheld)

    def deletions(self, first: date, last: date) -> Page:
        assert self.service.deletions
        with self.expecting():
            page = self._checked(self.service.deletions(self, first, last))
        if not all(isinstance(each, str) and each.isascii() and each.isprintable() for each in page.entries):
            raise self._surprise()
        return page

    def _checked(self, page: Page) -> Page:
        is_a_list = isinstance(page.entries, list) and len(page.entries) <= limits.BATCH_REVIEWS
        if not is_a_list or (page.next is not None and not (page.next.isascii() and len(page.next) <= _LONGEST_TOKEN)):
            raise self._surprise()
        return page

    @contextmanager
    def expecting(self) -> Iterator[None]:
        try:
            yield
        except _ODD:
            raise self._surprise() from None

    def _surprise(self) -> FeedError:
        return FeedError(f"The answer is not laid out as expected. {self.service.title} may have changed its format.")
