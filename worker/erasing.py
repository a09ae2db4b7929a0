"""Find the stored terms that no review holds any more, and remove them from wherever they are kept."""

from collections.abc import Collection, Iterable, Sequence, Set
from contextlib import suppress
from itertools import chain

import numpy as np
import torch
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session, undefer

from model.checkpoint import Checkpoint, OtherFormat
from model.packing import unpack_rows
from model.text.tokens import spellings
from model.text.traces import not_held
from model.topics.dbtm import TopicModel
from service.base.bulk import in_chunks
from service.base.full_text import drop_unused_keys
from service.base.work import supersede
from service.readings.fits import (
    Fit,
    FitCheckpoint,
    FitKeywords,
    StoredKeywords,
    store_checkpoint,
)
from service.readings.lexicon import Lexicon, LexiconEntry
from service.readings.parses import Parse
from service.readings.topics import Topic, all_topics, make_names_unique
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.neighbours import Neighbourhood, remaining_names
from service.results.analyses.outcomes import OutcomeTheme
from service.results.analyses.state import Analysis, analyses_of
from service.results.analyses.tags import PhraseSet, drop_unused_phrases
from worker.jobs import Job, Superseded

_TEXTS_AT_ONCE = 20_000
_KEYWORDS_AT_ONCE = 500


def erase(job: Job) -> None:
    with job.reading() as (session, before):
        fits = session.scalars(select(Fit).where(Fit.market_id == before.id, Fit.kind == "topics")).all()
        models = {fit.id: model for fit in fits if (model := _topic_model(session, fit))}
        vocabularies = (each.vocabulary.terms for each in models.values())
        unused = _Unused(
            session, before, _analyses_terms(session, before).union(_topics_terms(session, before), *vocabularies)
        )
    after: int | None = 0
    while after is not None:
        with job.reading() as (session, _):
            after = unused.look_through(session, after, most=_TEXTS_AT_ONCE)
    gone = unused.terms
    for fit in fits if gone else ():
        _erase_keywords(job, fit, gone)
    with job.writing() as (session, market):
        for fit_id, model in models.items():
            if not gone.isdisjoint(model.vocabulary.terms):
                store_checkpoint(session, session.get_one(Fit, fit_id), model.without(gone).save())
        if gone:
            _erase_from_topics(session, market, gone)
        _erase_from_analyses(session, market, gone)
        if market.languages != before.languages or market.parsed_through < before.parsed_through:
            raise Superseded  # the texts are being parsed anew
        unused.look_through(session, before.parsed_through)  # a review that has just come may have a word again
        for some in in_chunks(unused.words.tolist()):
            session.execute(delete(LexiconEntry).where(LexiconEntry.market_id == market.id, LexiconEntry.id.in_(some)))
    while True:
        with job.writing() as (session, market):
            if not drop_unused_keys(session, market.id):
                return


class _Unused:
    """The lexicon's words, and the terms, that none of the texts so far holds."""

    def __init__(self, session: Session, market: Market, terms: set[str]) -> None:
        entries = session.execute(select(LexiconEntry.id, LexiconEntry.form).where(LexiconEntry.market_id == market.id))
        self._forms = dict(entries.all())
        self._market, self._lexicon, self._terms = market, Lexicon(market.id), terms
        self.words = np.array(list(self._forms), dtype=np.int64)

    @property
    def terms(self) -> set[str]:
        unused = set(self.words.tolist())
        held = {form for number, form in self._forms.items() if number not in unused}
        return self._terms | {self._forms[number] for number in unused} - held

    def look_through(self, session: Session, after: int, most: int | None = None) -> int | None:
        """Take the reviews after this one. Return the last that was taken, if any."""
        query = select(Review.id, Parse.passages, Parse.tokens).join(Parse).order_by(Review.id).limit(most)
        own = Review.market_id + 0 == self._market.id, Review.id > after  # with "+ 0", the database walks the ids
        if not (rows := session.connection().execute(query.where(*own)).all()):
            return None
        ids, passages, packed = zip(*rows, strict=True)
        self.words = self.words[~np.isin(self.words, numbers := unpack_rows(packed), kind="table")]
        if self._terms:
            self._terms = not_held(self._terms, self._lexicon.tokens(session, numbers, passages))
        return int(ids[-1])


def _topic_model(session: Session, fit: Fit) -> TopicModel | None:
    stored = session.get_one(FitCheckpoint, fit.id)
    with suppress(OtherFormat):  # it is about to be fitted again
        return TopicModel.load(Checkpoint(stored.description, stored.arrays), torch.device("cpu"))
    return None


def _topics_terms(session: Session, market: Market) -> set[str]:
    topics = session.scalars(select(Topic).where(Topic.market_id == market.id).options(undefer(Topic.keywords))).all()
    past = select(FitKeywords.keywords).join(Fit).where(Fit.market_id == market.id)
    keywords = chain(
        (topic.keywords for topic in topics), session.scalars(past.execution_options(yield_per=_KEYWORDS_AT_ONCE))
    )
    own = (chain(topic.cues or (), topic.wordings or (), topic.taught) for topic in topics)
    of_fits = (
        chain(*fit.cues or (), fit.related or ())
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
