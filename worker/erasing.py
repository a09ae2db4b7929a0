"""Find the stored terms that no review holds any more, and remove them from wherever they are kept."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import chain

import torch
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, undefer

from model.checkpoint import Checkpoint, OtherFormat
from model.text.tokens import spellings
from model.text.traces import made_of, not_held
from model.topics.dbtm import TopicModel
from service.base.work import supersede
from service.readings.fits import (
    Fit,
    FitCheckpoint,
    FitKeywords,
    StoredKeywords,
    store_checkpoint,
)
from service.readings.topics import Topic, all_topics, make_names_unique
from service.records.erasures import Erasure
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.neighbours import Neighbourhood, remaining_names
from service.results.analyses.outcomes import OutcomeTheme
from service.results.analyses.state import Analysis, analyses_of
from service.results.analyses.tags import PhraseSet, drop_unused_phrases
from worker.jobs import Job

_TEXTS_AT_ONCE = 2_000
_KEYWORDS_AT_ONCE = 500


def erase(job: Job) -> None:
    with job.reading() as (session, market):
        notes = session.scalars(select(Erasure).where(Erasure.market_id == market.id)).all()
        fits = session.scalars(select(Fit).where(Fit.market_id == market.id, Fit.kind == "topics")).all()
        models = {fit.id: model for fit in fits if (model := _topic_model(session, fit))}
        terms = _analyses_terms(session, market).union(
            _topics_terms(session, market), *(each.vocabulary.terms for each in models.values())
        )
        languages = market.languages
    if all(note.word_digests is not None for note in notes):
        terms = made_of(terms, {digest for note in notes for digest in note.word_digests or ()}, languages)
    gone = not_held(terms, _remaining_texts(job), languages)
    for fit in fits if gone else ():
        _erase_keywords(job, fit, gone)
    with job.writing() as (session, market):
        for fit_id, model in models.items():
            if not gone.isdisjoint(model.vocabulary.terms):
                store_checkpoint(session, session.get_one(Fit, fit_id), model.without(gone).save())
        if gone:
            _erase_from_topics(session, market, gone)
        _erase_from_analyses(session, market, gone)
        session.execute(delete(Erasure).where(Erasure.id.in_(note.id for note in notes)))


def _topic_model(session: Session, fit: Fit) -> TopicModel | None:
    stored = session.get_one(FitCheckpoint, fit.id)
    with suppress(OtherFormat):  # it is about to be fitted again
        return TopicModel.load(Checkpoint(stored.description, stored.arrays), torch.device("cpu"))
    return None


def _remaining_texts(job: Job) -> Iterator[str]:
    """Yield the latest first, since those hold most of the model's terms."""
    last = 2**63 - 1
    while True:
        with job.reading() as (session, market):
            query = select(Review.id, Review.title, Review.text).where(
                Review.market_id + 0 == market.id, Review.id < last
            )
            rows = session.connection().execute(query.order_by(Review.id.desc()).limit(_TEXTS_AT_ONCE)).all()
        if not rows:
            return
        yield from (f"{title or ''}.\n{text or ''}" for _, title, text in rows)
        last = rows[-1].id


def _topics_terms(session: Session, market: Market) -> set[str]:
    topics = session.scalars(select(Topic).where(Topic.market_id == market.id).options(undefer(Topic.keywords))).all()
    past = select(FitKeywords.keywords).join(Fit).where(Fit.market_id == market.id)
    keywords = chain(
        (topic.keywords for topic in topics), session.scalars(past.execution_options(yield_per=_KEYWORDS_AT_ONCE))
    )
    own = (
        chain(topic.cues or (), topic.wordings or (), topic.taught, _name_words(topic.automatic_name))
        for topic in topics
    )
    of_fits = (
        chain(*fit.cues or (), fit.related or (), *map(_name_words, (fit.names or {}).values()))
        for fit in session.scalars(select(Fit).where(Fit.market_id == market.id))
    )
    return {word[0] for words in keywords for word in words}.union(*own, *of_fits)


def _name_words(name: str) -> list[str]:
    return [word for word in spellings(name) if word.isalpha()]


def _erase_keywords(job: Job, fit: Fit, gone: Collection[str]) -> None:
    with job.reading() as (session, _):
        query = (
            select(FitKeywords.__table__)
            .where(FitKeywords.fit_id == fit.id)
            .execution_options(yield_per=_KEYWORDS_AT_ONCE)
        )
        rows = [
            {**row, "keywords": kept}
            for row in session.execute(query).mappings()
            if len(kept := _without(row["keywords"], gone)) < len(row["keywords"])
        ]
    for start in range(0, len(rows), _KEYWORDS_AT_ONCE):
        with job.writing() as (session, _):
            session.execute(update(FitKeywords), rows[start : start + _KEYWORDS_AT_ONCE])


def _erase_from_topics(session: Session, market: Market, gone: Set[str]) -> None:
    def left(terms: Iterable[str]) -> list[str]:
        return [term for term in terms if term not in gone]

    for topic in all_topics(session, market):
        topic.keywords, topic.cues = _without(topic.keywords, gone), topic.cues and left(topic.cues)
        topic.wordings = topic.wordings and left(topic.wordings)
        topic.taught = {cue: topic.taught[cue] for cue in left(topic.taught)}
        if not gone.isdisjoint(_name_words(topic.automatic_name)):
            topic.automatic_name = (topic.cues or [""])[0].capitalize()
    make_names_unique(session, market)
    for fit in session.scalars(select(Fit).where(Fit.market_id == market.id, Fit.cues.is_not(None))):
        fit.cues, related = list(map(left, fit.cues or ())), fit.related or {}
        fit.related = {term: [each for each in related[term] if each[0] not in gone] for term in left(related)}
        fit.names = fit.names and {at: name for at, name in fit.names.items() if gone.isdisjoint(_name_words(name))}


def _without(keywords: StoredKeywords, gone: Collection[str]) -> StoredKeywords:
    return [word for word in keywords if word[0] not in gone]


def _analyses_terms(session: Session, market: Market) -> set[str]:
    outcomes, neighbourhoods = _themed(session, market)
    themes = chain(
        (row.figures["words"] for row in outcomes),
        (words for row in neighbourhoods for each in row.nearest for words in each["themes"]),
    )
    return set(chain.from_iterable(themes))


def _themed(session: Session, market: Market) -> tuple[Sequence[OutcomeTheme], Sequence[Neighbourhood]]:
    own = Analysis.market_id == market.id
    outcomes, neighbourhoods = select(OutcomeTheme).join(Analysis), select(Neighbourhood).join(Analysis)
    return session.scalars(outcomes.where(own)).all(), session.scalars(neighbourhoods.where(own)).all()


def _erase_from_analyses(session: Session, market: Market, gone: Collection[str]) -> None:
    """They are all due to run again, but the market does not wait for that."""
    if not (analyses := analyses_of(session, market)):
        return
    supersede(session, "analyse", market.id)  # a run that is under way may have read the deleted texts
    session.execute(
        delete(PhraseSet).where(PhraseSet.analysis_id.in_(each.id for each in analyses.values()), ~PhraseSet.live)
    )
    drop_unused_phrases(session, market)
    outcomes, neighbourhoods = _themed(session, market)
    for theme in outcomes:
        theme.figures = theme.figures | {"words": [word for word in theme.figures["words"] if word not in gone]}
    remaining = {kind: remaining_names(session, market, kind) for kind in {row.kind for row in neighbourhoods}}
    for row in neighbourhoods:
        row.nearest = [
            each | {"themes": [[word for word in words if word not in gone] for words in each["themes"]]}
            for each in row.nearest
            if each[row.kind] in remaining[row.kind]
        ]
