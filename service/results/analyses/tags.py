"""Tags: the phrases that set a product or a brand apart."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Text, and_, delete, exists, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from model.analyses.tags.choosing import TagFilter, TopicPhrase
from service.base.bulk import in_chunks
from service.base.columns import NEVER_REUSE_IDS, Table, owned_by
from service.base.fields import Name
from service.base.paging import Paging
from service.records.brands import find_name
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.state import Analysis, Findings, Subject, analyses_of, brands_with_product, findings

Mark = Literal["generic", "incoherent"]


class PhraseSet(Table):
    """One run's phrases. The next is stored beside it, bit by bit, and then takes its place."""

    __tablename__ = "phrase_sets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    analysis_id: Mapped[int] = owned_by("analyses", index=True)
    live: Mapped[bool]


class Phrase(Table):
    __tablename__ = "phrases"

    set_id: Mapped[int] = owned_by("phrase_sets", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    topic: Mapped[int]  # numbered across categories
    reviews: Mapped[int]  # of its category


class PhraseUse(Table):
    """Tags are counted from here when they are asked for, so a deleted review leaves them at once."""

    __tablename__ = "phrase_uses"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True)
    set_id: Mapped[int] = owned_by("phrase_sets", primary_key=True)  # as with readings, no index may begin with it
    number: Mapped[int] = mapped_column(primary_key=True)
    polarity: Mapped[float | None]  # of its passage


class PhraseMark(Table):
    """A user's verdict. It belongs to the market, so that it outlives every run."""

    __tablename__ = "phrase_marks"

    market_id: Mapped[int] = owned_by("markets", primary_key=True)
    phrase: Mapped[str] = mapped_column(primary_key=True)
    mark: Mapped[Mark] = mapped_column(Text)


def _two_words(phrase: str) -> str:
    if len(phrase.split()) != 2:
        raise ValueError("must be two words, as a tag has")
    return phrase.lower()


class TagOut(BaseModel):
    phrase: str = Field(description="Pass it as `tag` to list its reviews.")
    reviews: int
    sentiment: float | None = Field(description="The mean polarity of the passages that hold it, from -1 to 1.")


class MarkedPhrase(BaseModel):
    model_config = ConfigDict(extra="forbid")

    phrase: Annotated[Name, AfterValidator(_two_words)]
    mark: Mark | None = Field(default=None, description="Null takes a mark back.")


def list_tags(session: Session, market: Market, subject: Subject, paging: Paging) -> Findings[TagOut]:
    """Return first those that most set the subject apart."""
    set_id, chosen = _live_set(session, market), [Review.market_id == market.id]
    if subject.brand is not None:
        chosen.append(Review.brand_id == find_name(session, market, subject.brand).main_id)
    owners = [] if subject.product is None else brands_with_product(session, market, subject.product, subject.brand)
    if owners:
        chosen.append(Review.product == subject.product)
    uses = (
        select(Phrase.text, Phrase.topic, func.count())
        .select_from(Review)
        .join(PhraseUse, and_(PhraseUse.review_id == Review.id, PhraseUse.set_id == set_id))
        .join(Phrase, and_(Phrase.set_id == set_id, Phrase.number == PhraseUse.number))
        .where(*chosen)
    )
    marks = {each.phrase: each.mark for each in list_marks(session, market)}
    tag_filter = TagFilter.of(market.language_rules[0], marks)
    everything = session.execute(select(Phrase.text, Phrase.topic, Phrase.reviews).where(Phrase.set_id == set_id))
    of_market = [TopicPhrase(*row) for row in everything]
    of_subject = [TopicPhrase(*row) for row in session.execute(uses.group_by(Phrase.text, Phrase.topic))]
    phrases = tag_filter.tags(of_subject, of_market)

    # Counted again by phrase alone, since a brand may span categories.
    figures = uses.with_only_columns(Phrase.text, func.count(), func.avg(PhraseUse.polarity))
    figures = figures.where(Phrase.text.in_(phrases)).group_by(Phrase.text)
    items = [
        TagOut(phrase=phrase, reviews=reviews, sentiment=mean and round(mean, 4))
        for phrase, reviews, mean in session.execute(figures)
    ]
    items.sort(key=lambda tag: phrases.index(tag.phrase))
    page = findings(session, items, analyses_of(session, market).get("tags"), paging)
    if len(owners) > 1 and subject.brand is None and not page.detail:
        page.detail = f"{len(owners)} brands have a product of this name, and these tags are of all. Give the brand."
    return page


def has_tag(session: Session, market: Market, phrase: str) -> ColumnElement[bool]:
    """Return the condition that a review uses the phrase."""
    set_id, phrase = _live_set(session, market), phrase.lower()
    numbers = session.scalars(select(Phrase.number).where(Phrase.set_id == set_id, Phrase.text == phrase)).all()
    return exists().where(PhraseUse.review_id == Review.id, PhraseUse.set_id == set_id, PhraseUse.number.in_(numbers))


def drop_unused_phrases(session: Session, market: Market) -> None:
    if (set_id := _live_set(session, market)) is not None:
        uses = select(PhraseUse.number).join(Review).where(Review.market_id == market.id, PhraseUse.set_id == set_id)
        phrases = set(session.scalars(select(Phrase.number).where(Phrase.set_id == set_id)))
        for some in in_chunks(list(phrases.difference(session.scalars(uses.distinct())))):
            session.execute(delete(Phrase).where(Phrase.set_id == set_id, Phrase.number.in_(some)))


def list_marks(session: Session, market: Market) -> list[MarkedPhrase]:
    rows = session.scalars(select(PhraseMark).where(PhraseMark.market_id == market.id).order_by(PhraseMark.phrase))
    return [MarkedPhrase(phrase=row.phrase, mark=row.mark) for row in rows]


def mark_phrase(session: Session, market: Market, marked: MarkedPhrase) -> None:
    session.execute(delete(PhraseMark).where(PhraseMark.market_id == market.id, PhraseMark.phrase == marked.phrase))
    if marked.mark:
        session.add(PhraseMark(market_id=market.id, phrase=marked.phrase, mark=marked.mark))


def _live_set(session: Session, market: Market) -> int | None:
    return session.scalar(select(PhraseSet.id).join(Analysis).where(Analysis.market_id == market.id, PhraseSet.live))
