from datetime import date

from sqlalchemy import JSON, Index
from sqlalchemy.orm import Mapped, mapped_column

from service.columns import NEVER_REUSE_IDS, Table, owned_by

StoredWording = list[tuple[str, float, float, float, float]]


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
    wording: Mapped[StoredWording] = mapped_column(JSON)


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
