"""Find the stored terms that no review holds any more, and remove them from wherever they are kept."""

from collections.abc import Collection, Iterable, Sequence, Set
from contextlib import suppress
from itertools import chain

import numpy as np
import torch
from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session, undefer

from model.checkpoint import Checkpoint, OtherFormat
from model.packing import unpack_rows
from model.text.tokens import spellings
from model.text.traces import not_held
from model.topics.dbtm import TopicModel
from model.topics.rules import AND, lemma_of
from model.topics.statements import name_again
from service.base.bulk import in_chunks
from service.base.full_text import drop_unused_keys
from service.base.work import supersede
from service.readings.fits import (
    Fit,
    FitCheckpoint,
    FitKeywords,
    StoredKeywords,
    live_fit,
    store_checkpoint,
)
from service.readings.labels import StoredPassages
from service.readings.lexicon import Lexicon, LexiconEntry
from service.readings.parses import Parse
from service.readings.texts import AT_RANDOM, Loader, find_texts
from service.readings.topics import Topic, all_topics, make_names_unique
from service.records.markets import Market
from service.records.reviews import Review
from service.results.analyses.neighbours import Neighbourhood, remaining_names
from service.results.analyses.outcomes import OutcomeTheme
from service.results.analyses.state import Analysis, analyses_of
from service.results.analyses.tags import PhraseSet, drop_unused_phrases
from worker.jobs import Job, Superseded
from worker.learning.edits import having_topics
from worker.learning.problems import space_of

_TEXTS_AT_ONCE = 20_000
_KEYWORDS_AT_ONCE = 500
_NAMING_TEXTS = 300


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
    names = _other_names(job, gone)
    with job.writing() as (session, market):
        _rename(session, market, names)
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
        self._market, self._lexicon, self._asked, self._terms = market, Lexicon(market.id), terms, terms
        self.words = np.array(list(self._forms), dtype=np.int64)

    @property
    def terms(self) -> set[str]:
        """A term stays while any inflection of it does. Of other words, such as a name's, only the form counts."""
        unused = set(self.words.tolist())
        held = {form for number, form in self._forms.items() if number not in unused}
        return self._terms | {self._forms[number] for number in unused} - held - self._asked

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


def _other_names(job: Job, gone: Set[str]) -> dict[int, list[tuple[str, int]]]:
    """Return names, each with its review, for the problems that were named by a review that has gone."""
    with job.reading() as (session, market):
        own = Topic.market_id == market.id, Topic.named_by.is_not(None), ~exists().where(Review.id == Topic.named_by)
        orphans, fit = session.scalars(select(Topic).where(*own)).all(), live_fit(session, market, "topics")
        if not (orphans and fit):
            return {each.id: [] for each in orphans}
        found = (
            find_texts(session, [having_topics(fit, [each.id])], AT_RANDOM, most=_NAMING_TEXTS) for each in orphans
        )
        texts = Loader(session, market).load(session, sorted({key for ids, _ in found for key in ids.tolist()}))
        verdicts = StoredPassages(session, fit, texts).judged.verdicts
    rules = [[rule for rule in each.rules or () if gone.isdisjoint(map(lemma_of, rule))] for each in orphans]
    names = name_again(space_of(job, texts, None), verdicts, rules)
    return {
        topic.id: [(name.text, int(texts.ids[name.review])) for name in own]
        for topic, own in zip(orphans, names, strict=True)
    }


def _rename(session: Session, market: Market, names: dict[int, list[tuple[str, int]]]) -> None:
    topics = all_topics(session, market)
    for topic in (each for each in topics if each.id in names):
        taken = {each.name.casefold() for each in topics if each is not topic}
        free = (each for each in names[topic.id] if each[0].casefold() not in taken)
        topic.automatic_name, topic.named_by = next(free, ("", None))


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
    own = (
        chain(*map(_terms_in, [*chain(*topic.rules or ()), *topic.taught]), topic.cues or (), topic.wordings or ())
        for topic in topics
    )
    of_fits = (
        chain(*fit.cues or (), fit.related or ())
        for fit in session.scalars(select(Fit).where(Fit.market_id == market.id))
    )
    return {word[0] for words in keywords for word in words}.union(*own, *of_fits)


def _terms_in(cue: str) -> list[str]:
    return list(map(lemma_of, cue.split(AND)))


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
        topic.taught = {cue: typed for cue, typed in topic.taught.items() if typed or gone.isdisjoint(_terms_in(cue))}
        is_typed = topic.origin == "defined" and topic.named_by is None and topic.automatic_name  # by a user
        if topic.rules and not is_typed:
            topic.rules = [rule for rule in topic.rules if gone.isdisjoint(map(lemma_of, rule))]
        if not topic.is_problem and not gone.isdisjoint(_name_words(topic.automatic_name)):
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
