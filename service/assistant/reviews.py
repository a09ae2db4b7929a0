"""Tools that count and read the reviews that match."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import sqrt
from operator import add
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field
from sqlalchemy import func, select

from model.text.privacy import masked
from model.text.search import marked, parse_search
from model.verdicts import VerdictName
from service.assistant.dates import days_of
from service.assistant.inquiry import Inquiry, named, quoted
from service.assistant.scores import InAPeriod
from service.base.fields import Name
from service.base.paging import Paging
from service.base.words import counted, days, figure
from service.records.attributes import Where
from service.records.brands import Brand
from service.records.calendar import Calendar, SliceLength
from service.records.reviews import Review
from service.results.filters import ReviewFilter, selection
from service.results.periods import LEAST_REVIEWS
from service.results.reviews import ReviewOut, list_reviews

_GROUPS = {"brand": Brand.name, "product": Review.product, "source": Review.source, "rating": Review.rating}
_AMONG = {"brand", "first_day", "last_day", "product", "source", "where"}  # these say what a share is of
_Z, _FEW_ROWS = 1.96, 12
_ROWS, _CHARACTERS = 60, 600  # the most that are told

Group = Literal["brand", "product", "source", "rating", SliceLength]


class _Matching(InAPeriod):
    brand: Name | None = None
    words: Name | None = Field(
        default=None, description='Whole words in any inflection, all needed. Also `"a phrase"`, `OR` and `-word`.'
    )
    problem: Name | None = Field(default=None, description="The name or the number of one that they report.")
    topic: Name | None = Field(default=None, description="The name or the number of one that they speak of.")
    verdict: VerdictName | None = Field(default=None, description="What they say of `topic`, or else in any passage.")
    min_rating: float | None = Field(default=None, allow_inf_nan=False)
    max_rating: float | None = Field(default=None, allow_inf_nan=False)
    product: Name | None = None
    source: Name | None = None
    where: Where = Field(default=[])

    def filter(self, at: Inquiry) -> ReviewFilter:
        at.slices(self.period or "all")  # refuses one that is beyond the market's reviews
        first, last = days_of(self.period or "all")
        return ReviewFilter(
            **self.model_dump(include={"verdict", "min_rating", "max_rating", "product", "source", "where"}),
            brand=self.brand and at.brand(self.brand),
            first_day=None if first == date.min else first,
            last_day=None if last == date.max else last,
            q=self.words,
            problem=at.topic("problem", self.problem).id if self.problem else None,
            topic=at.topic("topic", self.topic).id if self.topic else None,
        )


class Counted(_Matching):
    by: list[Group] = Field(default=[], max_length=2, description='Such as ["brand"] or ["brand", "year"].')


class Read(_Matching):
    limit: int = Field(default=8, ge=1, le=30)
    cursor: Name | None = Field(default=None, description="From an earlier reply, to read on.")


class _Sums(NamedTuple):
    reviews: int = 0
    rated: int = 0
    ratings: float = 0
    squares: float = 0

    @property
    def mean_in_words(self) -> str:
        if not self.rated:
            return ""
        mean = self.ratings / self.rated
        error = sqrt(max(self.squares / self.rated - mean**2, 0) / self.rated)
        margin = f" ±{_Z * error:.2f}" * bool(error) if self.rated >= LEAST_REVIEWS else ", too few to compare"
        return f", mean rating {figure(mean)}{margin}" + f" of the {self.rated:,} rated" * (self.rated < self.reviews)


def count_reviews(at: Inquiry, asked: Counted) -> Iterator[str]:
    """Count the reviews that match, exactly, with their share and their mean rating: in all, or by brand, time,
    product, source or rating. By default, in all history."""
    wanted = asked.filter(at)
    among = ReviewFilter(**wanted.model_dump(include=_AMONG))
    found = _sums(at, wanted, asked.by)
    of_all = found if wanted == among else _sums(at, among, asked.by)
    extent = select(func.min(Review.day), func.max(Review.day), func.count().filter(Review.is_copy))
    first, last, copies = at.session.execute(extent.where(*selection(at.session, at.market, among))).one()
    if not of_all:
        yield "No review has that brand, period, product, source and `where`. Widen them: `markets` lists the values."
        return

    def figures(key: tuple[Any, ...]) -> str:
        count = counted(of_all[key].reviews) if wanted == among else _share(found[key].reviews, of_all[key].reviews)
        return count + found[key].mean_in_words

    yield f"{wanted.brand or 'All brands'}, with reviews {days(first, last)}: {figures(())}."
    unrated = (of_all[()].reviews - of_all[()].rated) * (asked.min_rating is not None or asked.max_rating is not None)
    yield f"{unrated:,} have no rating, and so cannot match. For those, use `verdict`." * bool(unrated)
    yield f"Left out, as copies of other reviews: {copies:,}." * bool(copies)
    yield "Counts are exact. ± is the 95% margin, for comparing one group or period with another."
    yield from _how_matched(at, asked)
    rows = sorted(filter(None, of_all), key=lambda key: -found[key].reviews)
    if len(rows) > _FEW_ROWS:
        largest = "; ".join(f"{_group_name(key)} ({found[key].reviews:,})" for key in rows[:3])
        yield f"The most are in {largest}." + f" Only the {_ROWS} largest of {len(rows):,} follow." * (
            len(rows) > _ROWS
        )
    for key in sorted(rows[:_ROWS], key=lambda key: [(each is None, each) for each in key]):
        yield f"- {_group_name(key)}: {figures(key)}"
    yield at.link("reviews", **wanted.model_dump())


def _share(reviews: int, total: int) -> str:
    """The margin is Agresti and Coull's, which holds for small counts too."""
    drawn = (reviews + 2) / (total + 4)
    margin = _Z * sqrt(drawn * (1 - drawn) / (total + 4))
    return f"{reviews:,} of {counted(total)} ({reviews / total:.1%} ±{100 * margin:.1f})"


def _sums(at: Inquiry, wanted: ReviewFilter, by: list[Group]) -> dict[tuple[Any, ...], _Sums]:
    """Return each group's, and the total under the empty key."""
    calendars = {length: Calendar(length, at.market.calendar.zone) for length in get_args(SliceLength)}
    groups: list[Any] = [_GROUPS.get(name, Review.day) for name in by]
    moments = (func.coalesce(func.sum(each), 0) for each in (Review.rating, Review.rating * Review.rating))
    query = select(func.count(), func.count(Review.rating), *moments, *groups)
    query = query.join_from(Review, Brand, Brand.id == Review.brand_id).group_by(*groups)
    found = defaultdict[tuple[Any, ...], _Sums](_Sums)
    for row in at.session.execute(query.where(*selection(at.session, at.market, wanted), ~Review.is_copy)):
        values = (
            calendar.label(calendar.slice_on(value)) if (calendar := calendars.get(name)) else value
            for name, value in zip(by, row[4:], strict=True)
        )
        for key in {(), tuple(values)} if row[0] else ():
            found[key] = _Sums(*map(add, found[key], row[:4]))
    return found


def _group_name(key: tuple[Any, ...]) -> str:
    return ", ".join(f"rated {value:g}" if isinstance(value, float) else value or "none" for value in key)


def _how_matched(at: Inquiry, asked: _Matching) -> Iterator[str]:
    yield "Words match in any inflection. A review that says it in other words is missed." * bool(asked.words)
    yield f"The problem is {named(at.topic('problem', asked.problem))}." if asked.problem else ""
    yield f"The topic is {named(at.topic('topic', asked.topic))}." if asked.topic else ""
    if asked.problem or asked.topic or asked.verdict:
        yield "A model labelled the passages, so some reviews are missed or wrongly counted."


def read_reviews(at: Inquiry, asked: Read) -> Iterator[str]:
    """Read the newest reviews that match. They are examples: for how many, use count_reviews."""
    wanted = asked.filter(at)
    page = list_reviews(at.session, at.market, wanted, Paging(asked.limit, asked.cursor))
    shown, count = [each for each in page.items if not each.copy_of], _sums(at, wanted, [])[()].reviews
    yield f"{len(shown)} of the {counted(count)} that match in {asked.period or 'all history'}, newest first."
    yield from _how_matched(at, asked)
    for review in shown:
        rating = "unrated" if review.rating is None else f"rated {review.rating:g}"
        about = ", ".join(filter(None, (review.brand, review.product, str(review.posted_at.date()), rating)))
        yield quoted(_excerpt(at, review, wanted), f"{about}: ")
    yield f'To read on, send the same with cursor "{page.next}".' if page.next else ""
    yield at.link("reviews", **wanted.model_dump())


def _excerpt(at: Inquiry, review: ReviewOut, wanted: ReviewFilter) -> str:
    """Of a long review, keep the passages that made it match."""
    is_repeated = (review.text or "").startswith((review.title or "").rstrip("….")) and review.text
    whole = "\n".join(filter(None, (None if is_repeated else review.title, review.text)))
    text, rules = masked(whole).replace("\n", " / "), at.market.language_rules
    if len(text) > _CHARACTERS:
        search, cleaned = parse_search(wanted.q or "", rules), " ".join(each.text for each in review.passages)
        matching = [
            masked(each.text, cleaned)
            for each in review.passages
            if wanted.problem in each.problems
            or wanted.topic in each.topics
            or any(is_sought for _, is_sought in marked(each.text, search, rules[0]))
        ]
        text = f"… {' … '.join(matching)} …" if matching else text
    return text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…"
