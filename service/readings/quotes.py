"""Passages quoted from reviews."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from itertools import takewhile
from textwrap import shorten
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import ColumnElement, bindparam, func, select, true
from sqlalchemy.orm import Session

from model.text.languages import Language
from model.text.privacy import masked
from model.text.tokens import spellings
from model.verdicts import VERDICT_FROM
from service.readings.fits import Fit, Mention, ReviewPassages, labelled_in, live_fit, mentioned_in, says
from service.readings.parses import cut_texts
from service.readings.topics import Topic
from service.readings.values import review_value
from service.records.brands import Brand
from service.records.calendar import Period
from service.records.markets import Market
from service.records.reviews import Review

_LONGEST_QUOTE = 400
_CANDIDATES, _QUOTES, _READ_IN_FULL = 30, 3, 10
_STEM, _GIST = re.compile(r"\b\w{3,4}"), 120  # characters. A long passage holds any word by chance.
_DENIED_WORDS = 2  # after a negator

Sentence = tuple[int, int]  # a review's row, and a place in it


class QuotedReview(BaseModel):
    id: str
    brand: str
    source: str | None
    slice: str


class Quote(NamedTuple):
    text: str
    review: QuotedReview


def representative_sentences(
    session: Session,
    fit: Fit,
    topic_ids: Sequence[int],
    start: date,
    polarity: float,
    among: Iterable[ColumnElement[bool]],
) -> dict[int, Sentence]:
    """Choose for each topic, from its best passages in the latest slice that has any, one near the polarity."""
    distance, chosen = func.abs(func.coalesce(Mention.polarity, 0) - polarity), dict[int, Sentence]()
    query = (
        select(Mention.review_id, Mention.place, Mention.slice, Mention.quote_score * (1 - 0.6 * distance))
        .join(Review, Review.id == Mention.review_id)
        .where(Mention.fit_id == fit.id, Mention.topic_id == bindparam("topic"), Mention.slice <= start)
        .where(distance <= 1 - abs(polarity) / 2, says(polarity) if abs(polarity) >= VERDICT_FROM else true())
        .where(*among)
        .order_by(Mention.slice.desc(), Mention.quote_score.desc(), Review.text_digest)
        .limit(_CANDIDATES)
    )
    for topic_id in topic_ids:
        unused = [row for row in session.execute(query, {"topic": topic_id}) if row[:2] not in chosen.values()]
        if unused:
            chosen[topic_id] = max(unused, key=lambda row: row[2:])[:2]
    return chosen


def typical_quotes(
    session: Session, market: Market, topics: Sequence[Topic], period: Period, most: int, *among: ColumnElement[bool]
) -> dict[int, list[Quote]]:
    """Choose three for each topic, from the `most` that the latest slices have. No words are quoted twice."""
    fit, best = live_fit(session, market, "topics"), dict[int, list[Sentence]]()
    by_id = {topic.id: topic for topic in topics}
    query = (
        select(Mention.quote_score, Review.text_digest, Mention.review_id, Mention.place)
        .where(mentioned_in(fit), Mention.topic_id == bindparam("topic"), Mention.slice.between(*period), *among)
        .order_by(Mention.slice.desc(), Mention.quote_score.desc())
        .limit(most)
    )
    for topic_id in by_id:
        rows = sorted(session.connection().execute(query, {"topic": topic_id}).all(), reverse=True)
        best[topic_id] = list({row.text_digest: row[2:] for row in rows}.values())[:_CANDIDATES]
    chosen, used = {topic_id: list[Sentence]() for topic_id in by_id}, set[str]()
    # Reading is most of the work. So all candidates are read only for the first few, and where words were repeated.
    for in_full in (list(by_id)[:_READ_IN_FULL], by_id):
        wanting = {at: best[at][: None if at in in_full else _QUOTES] for at in by_id if len(chosen[at]) < _QUOTES}
        read = _read(session, market, [at for places in wanting.values() for at in places])
        for topic_id, places in wanting.items():
            topic, texts = by_id[topic_id], {at: read[at][0] for at in places if at in read}
            if topic.kind == "complaint":
                texts = _without_denials(topic.name, texts, market.language_rules)
            for at in _most_like(topic.name, texts):
                if len(chosen[topic_id]) < _QUOTES and (words := read[at][0].casefold()) not in used:
                    used.add(words)
                    chosen[topic_id].append(at)
    quotes = read_quotes(session, market, [at for places in chosen.values() for at in places])
    return {topic_id: [quotes[at] for at in places] for topic_id, places in chosen.items()}


def _most_like(name: str, texts: Mapping[Sentence, str]) -> list[Sentence]:
    """Put first those that share most words with the name. One that begins in mid-sentence loses a word."""
    own = set(_STEM.findall(name.casefold()))

    def likeness(at: Sentence) -> int:
        return len(own.intersection(_STEM.findall(texts[at][:_GIST].casefold()))) - texts[at][:1].islower()

    return sorted(texts, key=likeness, reverse=True)


def _without_denials(fault: str, texts: dict[Sentence, str], languages: Sequence[Language]) -> dict[Sentence, str]:
    """Leave out "not that loud" for "The room is loud", unless all of them are like that."""
    if _denied(fault, languages):
        return texts
    telling = (word for word in spellings(fault) if not any(word in rules.function_words for rules in languages))
    own = set(_STEM.findall(" ".join(telling)))
    return {at: text for at, text in texts.items() if own.isdisjoint(_denied(text, languages))} or texts


def _denied(text: str, languages: Sequence[Language]) -> set[str]:
    """Return the stems of the words that follow a negator."""
    words, found = spellings(text), list[str]()
    for at, word in enumerate(words, start=1):
        if any(rules.spellings.get(word, word) in rules.negators for rules in languages):
            found += takewhile(str.isalpha, words[at : at + _DENIED_WORDS])
    return set(_STEM.findall(" ".join(found)))


def telling_sentences(
    session: Session, fit: Fit, brand_id: int, period: Period, side: float, *only: ColumnElement[bool]
) -> defaultdict[int, list[Sentence]]:
    """Return a brand's best complaints by topic, or its best praise where `side` is above 0."""
    best_first = Mention.quote_score.desc(), Review.text_digest
    rank = func.row_number().over(partition_by=Mention.topic_id, order_by=best_first).label("rank")
    ranked = (
        select(Mention.topic_id, Mention.review_id, Mention.place, rank)
        .where(Review.brand_id == brand_id, Review.slice.between(*period), mentioned_in(fit), says(side), *only)
        .subquery()
    )
    found, query = defaultdict[int, list[Sentence]](list), select(ranked).where(ranked.c.rank <= _CANDIDATES)
    for topic_id, review, sentence, _ in session.execute(query.order_by(ranked.c.rank)):
        found[topic_id].append((review, sentence))
    return found


def agreeing(
    session: Session, market: Market, fit: Fit | None, sentences: Sequence[Sentence], side: float
) -> list[Sentence]:
    """Leave out those that say the opposite of `side`. Praise in a bad review is too often irony, or misread."""
    value = review_value(market.rating_scale, live_fit(session, market, "reader"))
    query = select(Review.id, value, ReviewPassages.polarities).outerjoin(ReviewPassages, labelled_in(fit))
    opposed = set[Sentence]()
    for review, whole, polarities in session.execute(query.where(Review.id.in_({at for at, _ in sentences}))):
        opposed.update((review, place) for place, each in enumerate(polarities or ()) if side * (each or 0) < 0)
        if side > 0 and (whole or 0) < 0:
            opposed.update(each for each in sentences if each[0] == review)
    return [sentence for sentence in sentences if sentence not in opposed]


def read_quotes(session: Session, market: Market, wanted: Collection[Sentence]) -> dict[Sentence, Quote]:
    """A sentence whose review has been deleted is left out. Every quote is read here, so here it is masked."""
    read, quotes = _read(session, market, wanted), {}
    query = select(Review.id, Review.external_id, Brand.name, Review.source, Review.slice)
    rows = session.execute(query.join(Brand, Brand.id == Review.brand_id).where(Review.id.in_({at for at, _ in read})))
    sources = {
        review: QuotedReview(id=external_id, brand=brand, source=source or None, slice=market.calendar.label(start))
        for review, external_id, brand, source, start in rows
    }
    for (review, place), (passage, whole) in read.items():
        if len(text := masked(passage, whole)) > _LONGEST_QUOTE:
            text = shorten(text, _LONGEST_QUOTE, placeholder="\N{HORIZONTAL ELLIPSIS}")
        quotes[review, place] = Quote(text, sources[review])
    return quotes


def _read(session: Session, market: Market, wanted: Collection[Sentence]) -> dict[Sentence, tuple[str, str]]:
    """Return each passage and its whole text, unmasked. A text may have been cut anew, into fewer passages."""
    texts = cut_texts(session, market, list({review for review, _ in wanted}))
    return {
        (review, place): (cut.passages[min(place, len(cut.passages) - 1)], cut.text)
        for review, place in wanted
        if (cut := texts.get(review))
    }
