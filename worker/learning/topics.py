"""The topic model's round: find the topics, label each passage, and let the topics' words follow the slices."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from sqlalchemy import exists
from sqlalchemy.orm import Session

from model.checkpoint import Checkpoint, OtherFormat
from model.minimums import LEAST_TEXTS, TooLittleText
from model.pipeline import AnyReader, annotate
from model.reading.verdicts import judge
from model.text.languages import language
from model.topics.cues import Cues
from model.topics.dbtm import Passages, TopicModel
from model.topics.keywords import Keywords
from model.topics.meaning import Encode
from model.topics.new_problems import find_new_problems
from model.topics.space import Space
from model.topics.subjects import find_subjects
from model.topics.sudden import find_sudden
from model.topics.terms import SubjectTerms
from service.base.bulk import Row
from service.base.work import Work
from service.readings.fits import Fit, FitCheckpoint, FitKeywords, Mention, ReviewPassages, live_fit, read_by
from service.readings.labels import Labelling, StoredPassages
from service.readings.texts import AT_RANDOM, BY_TIME, Texts, boilerplate_of, find_texts, sample_ids
from service.readings.topics import add_topic, all_topics, make_names_unique
from service.records.markets import Market
from service.records.reviews import Review
from service.records.slices import count_text_changes
from worker.learning.births import give_birth, periods_of, retire_the_faded
from worker.learning.continuing import Inheritance
from worker.learning.edits import having_topics, reached_by
from worker.learning.labels import label_rows
from worker.learning.memory import memory_of
from worker.learning.planning import SliceState, changes_in, in_periods
from worker.learning.problems import renew_problems, space_of
from worker.learning.publishing import Results, of_reviews
from worker.learning.reader import reader_type
from worker.learning.rounds import Round, Wait
from worker.learning.teachers import encoder_for
from worker.learning.wordings import find_wordings
from worker.models import Unavailable

_PERIOD_TEXTS, _PERIODS = (100, 1000), 40  # slices are learned together until they hold a fortieth of the texts
_SCAN_AFTER, _SCANNED_TEXTS = 0.05, 5_000
_DESCRIBING_TEXTS = 2_000  # give a defined topic its words


class _Batch(NamedTuple):
    texts: Texts
    passages: Passages
    space: Space


class TopicRound(Round[TopicModel, _Batch]):
    kind, review_tables, slice_table = "topics", (ReviewPassages, Mention), FitKeywords

    def plan(self, session: Session, market: Market, latest: Fit | None) -> Fit | None:
        """The finder looks again with each new reader, and each time that the market's text has doubled."""
        self._reader = reader = live_fit(session, market, "reader")
        self._keywords: dict[int, Keywords] = {}  # as learned in this round
        self._changes, self._epoch = count_text_changes(session, market), reader.epoch if reader else 0
        if reader and reader.generation != market.generation:
            raise Wait
        self.text_revision = reader.text_revision if reader else session.get_one(Work, ("read", market.id)).done
        self.reachable += [exists().where(read_by(reader))] if reader else []
        if reader and reader.languages != market.languages:
            raise Wait
        wanted = market.generation, self._epoch, market.languages
        if not latest or (latest.generation, latest.epoch, latest.languages) != wanted:
            return None
        edited = {topic.id for topic in all_topics(session, market) if topic.is_edited and topic.is_a_column}
        is_good = self._changes < 2 * latest.warm_up_reviews and edited <= set(latest.topic_ids or ())
        return latest if is_good else None

    def start(self, latest: Fit | None, *, is_unreadable: bool) -> None:
        draft, reader = self.draft(epoch=self._epoch, warm_up_end=date.min, warm_up_reviews=self._changes), self._reader
        with self.job.reading() as (session, market):
            if len(ids := sample_ids(session, market, self._share)) < LEAST_TEXTS:
                raise TooLittleText(f"Topics need {LEAST_TEXTS} reviews with a text. There are {len(ids)}.")
            draft.boilerplate, inheritance = boilerplate_of(session, market), Inheritance.of(session, market)
        draft.languages, draft.sampling = market.languages, reader.sampling if reader else None
        draft.provisional = bool(reader and reader.provisional and not reader.sampling)
        draft.last_rated_slice = reader.last_rated_slice if reader else None
        self.use(draft)
        texts = self._load(ids)
        with self.ahead(judge(texts, each) for each in [self._reader_model]) as coming:
            encode, kept = self._encoder(), inheritance.kept(texts, market.topics)
            terms = SubjectTerms(texts, self.device, encode if draft.sampling and len(draft.languages) > 1 else None)
            subjects = find_subjects(terms, market.topics, list(kept.values()), inheritance.born)
            space, [judged] = space_of(self.job, texts, encode), coming
        with self.job.writing() as (session, market):
            added = [add_topic(session, market).id for _ in subjects.cues]
            for topic in all_topics(session, market):
                topic.wordings = None
        draft.topic_ids, draft.cues = [*kept, *added], [*kept.values(), *subjects.cues]
        draft.names, draft.related = dict(zip(map(str, added), subjects.names, strict=True)), subjects.related
        passages = Passages(texts, Cues(draft.cues, texts.languages).find(texts.tokens), *judged)
        has_grown = bool(latest and self._changes >= 2 * latest.warm_up_reviews)
        with self.ahead(map(TopicModel.fit, [passages], [self.device])) as fitted:
            renew_problems(self.job, space, passages.verdicts, passages.about, draft.topic_ids, has_grown=has_grown)
            [self.model] = fitted
        self.take(draft)
        draft.topic_edits = self._labelling.edits
        self._results.add_slice(self._keyword_rows(date.min))
        self._describe(self._labelling.defined_ids, passages)

    def take(self, fit: Fit) -> None:
        super().take(fit)
        self._cues = Cues(fit.cues or (), list(map(language, fit.languages)))
        if fit.sampling:
            find_wordings(self.job, self.device, fit, self._load)
        self._renew_labeller()

    def _renew_labeller(self) -> None:
        fit = self.fit
        with self.job.reading() as (session, market):
            # Attached, a stored fit can load what it has deferred.
            self._labelling = Labelling(session, market, session.get_one(Fit, fit.id) if fit.id else fit)
        self._labeller = self._labelling.labeller

    def periods(self) -> list[list[SliceState]]:
        least = np.clip(self.fit.warm_up_reviews / _PERIODS, *_PERIOD_TEXTS)
        last = self._reader.learned_through if self._reader else date.max
        ready = (state for state in self.slices if state.closed and self.fit.learned_through < state.start <= last)
        return in_periods(ready, lambda period: changes_in(period) >= least)

    def load(self, fit: Fit, checkpoint: Checkpoint) -> TopicModel:
        return TopicModel.load(checkpoint, self.device)

    def batch_of(self, texts: Texts) -> _Batch:
        return _Batch(texts, self._passages(texts), space_of(self.job, texts, None))

    def learn(self, batch: _Batch, days: int) -> Results:
        texts, passages, space = batch
        model, polarity = self.model.update(passages, days)
        self._look_for_new_subjects(texts, space, passages)
        self.model = replace(model, past=self.model.past.plus(space, np.ones(len(texts), dtype=bool), days))
        about = self._labeller.predict(texts, passages.verdicts)
        labels = label_rows(texts, self._labeller, about, passages.judged, polarity)
        if self._labelling.has_born:
            with self.job.writing(self._progress) as (session, market):
                has_retired = retire_the_faded(session, market, texts, about, self._labeller.ids)
            if has_retired:
                self._renew_labeller()
        return labels

    def look_ahead(self) -> None:
        """Look for new subjects in the slices that are not learned yet, each time that they have grown a little."""
        waiting = changes_in(state for state in self.slices if state.start > self.fit.learned_through)
        if self._changes - self.fit.scanned < _SCAN_AFTER * min(waiting, _SCANNED_TEXTS) or not waiting:
            return
        with self.job.reading() as (session, market):
            chosen = Review.market_id == market.id, Review.slice > self.fit.learned_through, *self.reachable
            latest_first = [Review.slice.desc(), *(column.desc() for column in BY_TIME)]
            ids, _ = find_texts(session, chosen, latest_first, most=round(_SCANNED_TEXTS * self._share))
        if texts := self._load(ids[::-1].tolist()):
            self._look_for_new_subjects(texts, space_of(self.job, texts, None))
        self.fit.scanned = self._changes

    def _look_for_new_subjects(self, texts: Texts, space: Space, passages: Passages | None = None) -> None:
        if not (suddens := list(find_sudden(self.model.past, space, periods_of(texts)))):
            return
        space.encoder, passages = self._encoder(), passages or self._passages(texts)
        if not (problems := find_new_problems(space, passages.verdicts, suddens)):
            return
        with self.job.writing(self._progress) as (session, market):
            fit = session.get_one(Fit, self.fit.id) if self.fit.id else self.fit
            born = [topic for problem in problems for topic in give_birth(session, market, fit, space, problem)]
            if born and self.fit.live:  # some of their reviews may have been labelled already
                market.topic_edits += 1
                for topic in born:
                    topic.last_edit = market.topic_edits
        if born:
            self._renew_labeller()
            topics = {topic.id for topic in born if not topic.is_problem}.intersection(self._labeller.ids)
            self._describe(sorted(topics), passages)

    def read(self, batch: _Batch) -> Results:
        texts, passages, _ = batch
        about = self._labeller.predict(texts, passages.verdicts)
        return label_rows(texts, self._labeller, about, passages.judged, self.model.predict(passages))

    def learned(self, slices: Sequence[SliceState], *, had_texts: bool) -> Iterable[Row]:
        return self._keyword_rows(slices[-1].start) if had_texts else []

    def revise(self) -> None:
        """Label the passages anew after users' edits. Their verdicts stay, and nothing is fitted again."""
        if self.fit.topic_edits == self._labelling.edits:
            return
        self.publish()
        with self.job.reading() as (session, market):
            edited = [topic for topic in all_topics(session, market) if topic.last_edit > self.fit.topic_edits]
            reached = reached_by(session, market, session.get_one(Fit, self.fit.id), edited)
        for texts in self.batches([reached], [Review.id]):  # as they are stored, so that few pages are written
            self._label_again(texts)
        wordless = (topic.id for topic in edited if not (topic.is_a_column or topic.is_problem))
        for topic_id in (each for each in wordless if each in self._labeller.ids):
            with self.job.reading() as (session, market):
                ids, _ = find_texts(session, [having_topics(self.fit, [topic_id])], AT_RANDOM, most=_DESCRIBING_TEXTS)
            texts = self._load(ids.tolist())
            self._describe([topic_id], self._passages(texts) if texts else None)
        self.fit.topic_edits = self._labelling.edits

    def _label_again(self, texts: Texts) -> None:
        with self.job.reading() as (session, _):
            stored = StoredPassages(session, self.fit, texts)
        about = self._labeller.predict(texts, stored.judged.verdicts)
        labels = label_rows(texts, self._labeller, about, stored.judged, stored.by_dbtm)
        pairs = zip(stored.rows, labels[0]["topics"], strict=True)
        moved = [row.review_id for row, new in pairs if row and row.topics != new]
        self.relabel(of_reviews(labels, moved))

    def finish(self, session: Session, market: Market) -> None:
        fit, topics = self.fit, {topic.id: topic for topic in all_topics(session, market)}
        for topic_id, keywords in self._keywords.items():
            topics[topic_id].keywords = list(keywords)
        if not fit.live:
            for topic_id, cues in zip(fit.topic_ids or (), fit.cues or (), strict=True):
                topics[topic_id].cues = cues
                topics[topic_id].automatic_name = (fit.names or {}).get(str(topic_id), topics[topic_id].automatic_name)
            fit.names = None
            self.go_live(session, market)
            make_names_unique(session, market)

    def _keyword_rows(self, start: date) -> list[Row]:
        keywords = dict(zip(self.fit.topic_ids or (), self.model.keywords(), strict=True))
        self._keywords |= keywords
        return [{"slice": start, "topic_id": topic_id, "keywords": words} for topic_id, words in keywords.items()]

    def _describe(self, topic_ids: Sequence[int], passages: Passages | None) -> None:
        """Defined and born topics are no columns of the model. A small one, fitted here, gives their words."""
        keywords: dict[int, Keywords] = {}
        if topic_ids and passages:
            about = self._labeller.predict(passages.corpus, passages.verdicts)
            about = about[:, list(map(self._labeller.ids.index, topic_ids))]
            model = TopicModel.fit(replace(passages, about=about), self.device, self.model.vocabulary)
            described = zip(topic_ids, model.keywords(), about.sum(axis=0), strict=True)
            keywords = {topic_id: words for topic_id, words, uses in described if uses}
        with self.job.writing(self._progress) as (session, market):
            for topic in all_topics(session, market):
                if topic.id in topic_ids and topic.phrases != []:  # it may just have been deleted
                    topic.keywords = list(keywords.get(topic.id, ()))

    def _load(self, ids: Sequence[int]) -> Texts:
        with self.job.reading() as (session, _):
            texts = self.loader.load(session, ids)
        return self.taught(texts)

    def _passages(self, texts: Texts) -> Passages:
        return annotate(texts, self._reader_model, self._cues)

    def _encoder(self) -> Encode | None:
        """Without it, the finder goes by the built-in word vectors."""
        if self.job.worker.models is None or self.job.market.pretrained == "never":
            return None
        try:
            return encoder_for(self.job, self.device, self.fit.languages).encode
        except Unavailable as reason:
            self.job.shortfall = str(reason)
            return None

    @cached_property
    def _reader_model(self) -> AnyReader | None:
        if self._reader is None:
            return None
        if model := memory_of(self.job.db).model_of(self._reader, self.device):
            return cast(AnyReader, model)
        with self.job.reading() as (session, _):
            stored = session.get_one(FitCheckpoint, self._reader.id)
        try:
            return reader_type(self._reader).load(Checkpoint(stored.description, stored.arrays), self.device)
        except OtherFormat:
            raise Wait from None
