from sqlalchemy import ColumnElement, and_, delete, exists, func, select
from sqlalchemy.orm import Session

from model.tags.choosing import Sieve, TopicPhrase
from model.text.languages import language
from service.analyses.schemas import Findings, Subject
from service.analyses.store import analyses_of, check_product, findings
from service.analyses.tables import Analysis
from service.brands.names import find_name
from service.fits.store import language_of, live_fit, rating_or_polarity, read_by
from service.fits.tables import Reading
from service.markets.tables import Market
from service.paging import Paging
from service.reviews.tables import Review
from service.tags.schemas import MarkedPhrase, TagOut
from service.tags.tables import Phrase, PhraseMark, PhraseSet, PhraseUse

_LEAST_REVIEWS = 2


def list_tags(session: Session, market: Market, subject: Subject, paging: Paging) -> Findings[TagOut]:
    """Return the commonest first."""
    set_id, chosen = _live_set(session, market), [Review.market_id == market.id]
    if subject.brand is not None:
        chosen.append(Review.brand_id == find_name(session, market, subject.brand).main_id)
    if subject.product is not None:
        check_product(session, market, subject.product)
        chosen.append(Review.product == subject.product)
    uses = (
        select(Phrase.text, Phrase.topic, func.count())
        .select_from(Review)
        .join(PhraseUse, and_(PhraseUse.review_id == Review.id, PhraseUse.set_id == set_id))
        .join(Phrase, and_(Phrase.set_id == set_id, Phrase.number == PhraseUse.number))
        .where(*chosen)
    )
    marks = {each.phrase: each.mark for each in list_marks(session, market)}
    sieve = Sieve.of(language(language_of(session, market)), marks)
    everything = session.execute(select(Phrase.text, Phrase.topic, Phrase.reviews).where(Phrase.set_id == set_id))
    topics = sieve.specific_topics(TopicPhrase(*row) for row in everything)
    of_subject = (TopicPhrase(*row) for row in session.execute(uses.group_by(Phrase.text, Phrase.topic)))
    phrases = [tag.phrase for tag in sieve.tags(of_subject, topics) if tag.uses >= _LEAST_REVIEWS]

    # Counted again by phrase alone, since a brand may span categories.
    fit = live_fit(session, market)
    figures = uses.with_only_columns(Phrase.text, func.count(), func.avg(rating_or_polarity(fit, market.rating_scale)))
    figures = figures.outerjoin(Reading, read_by(fit)).where(Phrase.text.in_(phrases)).group_by(Phrase.text)
    items = [
        TagOut(phrase=phrase, reviews=reviews, sentiment=mean and round(mean, 4))
        for phrase, reviews, mean in session.execute(figures.order_by(func.count().desc(), Phrase.text))
    ]
    return findings(items, analyses_of(session, market).get("tags"), market, paging)


def has_tag(session: Session, market: Market, phrase: str) -> ColumnElement[bool]:
    """Return the condition that a review uses the phrase."""
    set_id, phrase = _live_set(session, market), phrase.lower()
    numbers = session.scalars(select(Phrase.number).where(Phrase.set_id == set_id, Phrase.text == phrase)).all()
    return exists().where(PhraseUse.review_id == Review.id, PhraseUse.set_id == set_id, PhraseUse.number.in_(numbers))


def list_marks(session: Session, market: Market) -> list[MarkedPhrase]:
    rows = session.scalars(select(PhraseMark).where(PhraseMark.market_id == market.id).order_by(PhraseMark.phrase))
    return [MarkedPhrase(phrase=row.phrase, mark=row.mark) for row in rows]


def mark_phrase(session: Session, market: Market, marked: MarkedPhrase) -> None:
    session.execute(delete(PhraseMark).where(PhraseMark.market_id == market.id, PhraseMark.phrase == marked.phrase))
    if marked.mark:
        session.add(PhraseMark(market_id=market.id, phrase=marked.phrase, mark=marked.mark))


def _live_set(session: Session, market: Market) -> int | None:
    return session.scalar(select(PhraseSet.id).join(Analysis).where(Analysis.market_id == market.id, PhraseSet.live))
