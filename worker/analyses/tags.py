"""Find each category's phrases and their topics, and store which reviews use them."""

from collections import Counter
from collections.abc import Iterator, Sequence

import torch
from sqlalchemy import ColumnElement, delete, func, or_, select, update

from model.analyses.tags.choosing import TOPICS
from model.analyses.tags.tagger import Tagger
from model.minimums import TooLittleText
from service.base.bulk import in_chunks, insert_rows
from service.readings.fits import ReviewPassages, labelled_in, live_fit
from service.records.reviews import Review
from service.results.analyses.tags import Phrase, PhraseSet, PhraseUse
from worker.analyses.texts import Source
from worker.jobs import Job

_LEAST_REVIEWS, _MOST_CATEGORIES = 150, 50  # the other categories are taken together


def run(texts: Source, analysis_id: int) -> str | None:
    _discard_unserved(texts.job, analysis_id)  # what a run that died has left
    with texts.job.writing() as (session, _):
        session.add(draft := PhraseSet(analysis_id=analysis_id, live=False))
    store, shortfall = _Store(texts, draft.id), None
    for number, category in enumerate(_categories(texts)):
        try:
            tagger = Tagger.fit(texts.sample(category), torch.device("cpu"))
        except TooLittleText as reason:
            shortfall = str(reason)
        else:
            store.add_category(tagger, category, first_topic=number * TOPICS)
    with texts.job.writing() as (session, _):
        sets = update(PhraseSet).where(PhraseSet.analysis_id == analysis_id)
        session.execute(sets.values(live=PhraseSet.id == draft.id))
    _discard_unserved(texts.job, analysis_id)
    return None if store.phrases else shortfall


def _discard_unserved(job: Job, analysis_id: int) -> None:
    """Delete bit by bit: on SQLite, one long transaction would hold up every other writer."""
    unserved = PhraseSet.analysis_id == analysis_id, ~PhraseSet.live
    with job.db.read() as session:
        if not (sets := session.scalars(select(PhraseSet.id).where(*unserved)).all()):
            return
        users = select(PhraseUse.review_id).where(PhraseUse.set_id.in_(sets)).distinct().order_by(PhraseUse.review_id)
        reviews = session.scalars(users).all()
    for some in in_chunks(reviews):
        with job.writing() as (session, _):
            session.execute(delete(PhraseUse).where(PhraseUse.review_id.in_(some), PhraseUse.set_id.in_(sets)))
    with job.writing() as (session, _):
        session.execute(delete(PhraseSet).where(*unserved))


def _categories(texts: Source) -> Iterator[ColumnElement[bool]]:
    sized = select(Review.category).where(Review.market_id == texts.job.market.id, Review.text_length > 0)
    sized = (
        sized.where(Review.category.is_not(None), ~Review.is_copy)
        .group_by(Review.category)
        .having(func.count() >= _LEAST_REVIEWS)
    )
    with texts.job.db.read() as session:
        large = session.scalars(sized.order_by(func.count().desc(), Review.category).limit(_MOST_CATEGORIES)).all()
    yield or_(Review.category.is_(None), Review.category.not_in(large))
    yield from (Review.category == name for name in large)


class _Store:
    def __init__(self, texts: Source, set_id: int) -> None:
        self._texts, self._set_id = texts, set_id
        self.phrases = 0

    def add_category(self, tagger: Tagger, category: ColumnElement[bool], first_topic: int) -> None:
        numbers, topics, reviews = dict[str, int](), dict[str, int](), Counter[str]()
        for batch in self._texts.batches(category):
            uses = tagger.find(batch)
            topics |= tagger.topics_of(sorted({use.phrase for use in uses} - topics.keys()))
            uses = [use for use in uses if use.phrase in topics]
            reviews.update(use.phrase for use in uses)
            found = [
                (int(batch.ids[at]), numbers.setdefault(phrase, self.phrases + len(numbers)), place)
                for at, phrase, place in uses
            ]
            for some in in_chunks(found):  # short transactions hold up no other writer
                self._add_uses(some)
        rows = [
            {
                "set_id": self._set_id,
                "number": number,
                "text": text,
                "topic": first_topic + topics[text],
                "reviews": reviews[text],
            }
            for text, number in numbers.items()
        ]
        with self._texts.job.writing() as (session, _):
            insert_rows(session.connection(), Phrase.__table__, rows)
        self.phrases += len(numbers)

    def _add_uses(self, uses: Sequence[tuple[int, int, int]]) -> None:
        """Each is a review, a phrase's number and a passage."""
        with self._texts.job.writing() as (session, market):
            fit = live_fit(session, market, "topics")
            still_there = select(Review.id, ReviewPassages.polarities).outerjoin(ReviewPassages, labelled_in(fit))
            found = session.execute(still_there.where(Review.id.in_({review for review, _, _ in uses})))
            said = {review: dict(enumerate(polarities or ())) for review, polarities in found}
            rows = [
                {"review_id": review, "set_id": self._set_id, "number": number, "polarity": said[review].get(place)}
                for review, number, place in uses
                if review in said
            ]
            insert_rows(session.connection(), PhraseUse.__table__, rows)
