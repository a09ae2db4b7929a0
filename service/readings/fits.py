"""A market's two models, the reader and the topic model, and what each has made of its reviews."""

from datetime import date
from typing import Any, Literal

from sqlalchemy import JSON, ColumnElement, Index, Text, and_, delete, false, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.topics.keywords import Keyword, Keywords, Related
from model.verdicts import VERDICT_FROM
from service.base.columns import CLUSTERED, NEVER_REUSE_IDS, Table, owned_by
from service.base.database import remembered
from service.records.markets import Market
from service.records.reviews import Review

FitKind = Literal["reader", "topics"]
StoredKeywords = list[tuple[str, float, float, float, float, str]]

NO_TOPIC = 0  # the topic of a review that has none


class Fit(Table):
    """A model and its results. A market serves its live fit of each kind, while a draft is built beside it."""

    __tablename__ = "fits"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    market_id: Mapped[int] = owned_by("markets", index=True)
    kind: Mapped[FitKind] = mapped_column(Text)
    generation: Mapped[int]  # the market's, when this fit began
    epoch: Mapped[int]  # rises when the reviews or settings call for a new reader; the topic model follows suit
    live: Mapped[bool]
    checkpoints: Mapped[int] = mapped_column(default=0)  # how many times its model has been stored
    languages: Mapped[list[str]] = mapped_column(JSON)
    sampling: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))  # null without the pretrained models
    lacks_ratings: Mapped[bool] = mapped_column(default=False)  # so that the level of its polarities is those models'
    provisional: Mapped[bool]  # the warm-up is not complete
    warm_up_end: Mapped[date]  # its last slice
    warm_up_reviews: Mapped[int]  # for topics, the market's changes to texts by then
    last_rated_slice: Mapped[date | None]  # ratings after it are ignored; null where none are
    learned_through: Mapped[date]
    partly_learned: Mapped[int]  # texts of the slice that comes next, or of the warm-up
    learned_reviews: Mapped[int]
    text_revision: Mapped[int]  # it has been through every slice with this one or a lower
    topic_ids: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))  # of a topic model's columns
    cues: Mapped[list[list[str]] | None] = mapped_column(JSON(none_as_null=True))  # and of each of them
    names: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))  # by id, until it goes live
    related: Mapped[Related | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    topic_edits: Mapped[int] = mapped_column(default=0)  # the market's, when all its passages were last labelled
    scanned: Mapped[int] = mapped_column(default=0)  # the market's changes to texts, at the last look for new subjects
    boilerplate: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))  # its passages' digests


class FitCheckpoint(Table):
    __tablename__ = "fit_checkpoints"

    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    description: Mapped[str]
    arrays: Mapped[bytes]


class FitSlice(Table):
    """A slice that a reader has learned from."""

    __tablename__ = "fit_slices"

    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    learned_changes: Mapped[int]  # the slice's `text_changes` at the time
    rho: Mapped[float | None]


class FitKeywords(Table):
    """A topic's keywords once a slice was learned."""

    __tablename__ = "fit_keywords"

    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    slice: Mapped[date] = mapped_column(primary_key=True)
    topic_id: Mapped[int] = mapped_column(primary_key=True)
    keywords: Mapped[StoredKeywords] = mapped_column(JSON)


class Reading(Table):
    """Here and below, no index may begin with the fit, though deleting one then scans the table.

    Postgres takes a new fit for one without rows. Given such an index, it scans the whole fit once for every review.
    """

    __tablename__ = "readings"
    __table_args__ = CLUSTERED

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    polarity: Mapped[float | None]


class TeacherOutput(Table):
    """What the pretrained models made of a review. It outlives fits, since they are slow."""

    __tablename__ = "lessons"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True, autoincrement=False)
    passages: Mapped[int]
    stars: Mapped[float | None]
    vectors: Mapped[bytes]  # float16, a row for each passage


class ReviewPassages(Table):
    """What was read in each of a review's passages, by their places."""

    __tablename__ = "passages"
    __table_args__ = CLUSTERED

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    verdicts: Mapped[str] = mapped_column(server_default="")  # the first letter of each, and a space for boilerplate
    polarities: Mapped[list[float | None]] = mapped_column(JSON)
    topics: Mapped[list[list[int] | None]] = mapped_column(JSON)  # null for boilerplate
    dbtm_polarity: Mapped[float | None]  # of the whole review


class Mention(Table):
    """What a review says of one topic, as in `Mentions`. A quote is looked up from here, and goes with its review."""

    __tablename__ = "mentions"
    __table_args__ = (Index(None, "topic_id", "fit_id", "slice", "quote_score"), CLUSTERED)

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    fit_id: Mapped[int] = owned_by("fits", primary_key=True)
    topic_id: Mapped[int] = mapped_column(primary_key=True)
    slice: Mapped[date]
    share: Mapped[float]
    polarity: Mapped[float | None]
    is_request: Mapped[bool] = mapped_column(server_default=false())
    blame: Mapped[float]
    credit: Mapped[float]
    place: Mapped[int]
    quote_score: Mapped[float]


def live_fit(session: Session, market: Market, kind: FitKind) -> Fit | None:
    def load() -> Fit | None:
        return session.scalar(select(Fit).where(Fit.market_id == market.id, Fit.kind == kind, Fit.live))

    return remembered(session, (Fit, market.id, kind), load)


def store_checkpoint(session: Session, fit: Fit, checkpoint: tuple[str, bytes]) -> None:
    fit.checkpoints += 1
    session.execute(delete(FitCheckpoint).where(FitCheckpoint.fit_id == fit.id))
    session.add(FitCheckpoint(fit_id=fit.id, description=checkpoint[0], arrays=checkpoint[1]))


def read_by(reader: Fit | None) -> ColumnElement[bool]:
    """Return the condition that joins a review to its reading."""
    return and_(Reading.review_id == Review.id, Reading.fit_id == (reader and reader.id))


def labelled_in(topics: Fit | None) -> ColumnElement[bool]:
    """Return the condition that joins a review to its passages."""
    return and_(ReviewPassages.review_id == Review.id, ReviewPassages.fit_id == (topics and topics.id))


def mentioned_in(topics: Fit | None) -> ColumnElement[bool]:
    """Return the condition that joins a review to its topics."""
    return and_(Mention.review_id == Review.id, Mention.fit_id == (topics and topics.id))


def says(side: float) -> ColumnElement[bool]:
    """Return the condition that a mention is praise, where `side` is above 0, or else a complaint."""
    return Mention.polarity >= VERDICT_FROM if side > 0 else Mention.polarity <= -VERDICT_FROM


def as_keywords(stored: StoredKeywords) -> Keywords:
    return [Keyword(*word) for word in stored]
