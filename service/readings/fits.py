from datetime import date

from sqlalchemy import JSON, ColumnElement, Index, and_, case, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.topics.keywords import Keyword, Keywords
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.records.markets import Market
from service.records.reviews import Review
from service.records.scale import Scale

StoredKeywords = list[tuple[str, float, float, float, float]]


class Fit(Table):
    """A model and its results. A market serves its live fit, while a draft is built beside it."""

    __tablename__ = "fits"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    generation: Mapped[int]  # the market's, when this fit began
    live: Mapped[bool]
    step: Mapped[int]  # rises with each publication
    language: Mapped[str]
    provisional: Mapped[bool]  # the warm-up is not complete
    warm_up_end: Mapped[date]  # its last slice
    warm_up_reviews: Mapped[int]
    last_rated_slice: Mapped[date | None]  # ratings after it are ignored; null where none are
    learned_through: Mapped[date]
    learned_reviews: Mapped[int]
    description: Mapped[str] = mapped_column(deferred=True)
    arrays: Mapped[bytes] = mapped_column(deferred=True)

    def uses_ratings_of(self, start: date) -> bool:
        return self.last_rated_slice is None or start <= self.last_rated_slice


class FitSlice(Table):
    """How far a fit has followed a slice's `text_changes`."""

    __tablename__ = "fit_slices"

    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    read_changes: Mapped[int]
    learned_changes: Mapped[int]
    rho: Mapped[float | None]


class FitWording(Table):
    """A topic's leading words once a slice was learned."""

    __tablename__ = "fit_wordings"

    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    wording: Mapped[StoredKeywords] = mapped_column(JSON)


class Reading(Table):
    """Here and in Mention, no index may begin with the fit, though deleting one then scans the table.

    Postgres takes a new fit for one without rows. Given such an index, it scans the whole fit once for every review.
    """

    __tablename__ = "readings"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    polarity: Mapped[float | None]


class Mention(Table):
    """One of a review's main topics. A quote is looked up from here, so it goes when its review goes."""

    __tablename__ = "mentions"
    __table_args__ = (Index(None, "position", "fit_id", "slice", "aptness"),)

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)  # the topic's, in this fit
    slice: Mapped[date]
    share: Mapped[float]
    sentence: Mapped[int]
    aptness: Mapped[float]


def live_fit(session: Session, market: Market) -> Fit | None:
    return session.scalar(select(Fit).where(Fit.market_id == market.id, Fit.live))


def language_of(session: Session, market: Market) -> str:
    fit = live_fit(session, market)
    return fit.language if fit else market.language


def read_by(fit: Fit | None, table: type[Reading | Mention] = Reading) -> ColumnElement[bool]:
    """Return the condition that joins a review to what this fit made of it."""
    return and_(table.review_id == Review.id, table.fit_id == (fit and fit.id))


def rating_value(scale: Scale) -> ColumnElement[float | None]:
    """`Scale.value`, in SQL."""
    return (Review.rating - scale.middle) / scale.radius


def counts_by_its_rating(fit: Fit | None) -> ColumnElement[bool]:
    return and_(Review.rating.is_not(None), Review.slice <= ((fit and fit.last_rated_slice) or date.max))


def rating_or_polarity(fit: Fit | None, scale: Scale) -> ColumnElement[float | None]:
    """Return a review's place from -1 to 1, for a query that joins its reading."""
    return case((counts_by_its_rating(fit), rating_value(scale)), else_=Reading.polarity)


def as_keywords(stored: StoredKeywords) -> Keywords:
    return [Keyword(*word) for word in stored]
