"""Which reviews an edit of topics can reach. To label the others anew would change nothing."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, exists, or_, select, true
from sqlalchemy.orm import Session

from model.text.languages import Language
from model.text.search import Phrase, Query, term_keys, word_keys
from model.text.words import Role
from model.topics.cues import words_of
from service.readings.fits import Fit, Mention
from service.readings.labels import cues_of
from service.readings.parses import unindexed
from service.readings.search import found_by
from service.readings.topics import Topic
from service.records.corrections import Correction
from service.records.markets import Market
from service.records.reviews import Review


def reached_by(session: Session, market: Market, fit: Fit, edited: Collection[Topic]) -> ColumnElement[bool]:
    """Return the condition that a review has one of these topics, may hold one of their cues, or was corrected."""
    rules, is_behind = market.language_rules[0], session.scalar(select(exists().where(*unindexed(market))))
    if is_behind or fit.sampling or len(market.languages) > 1 or rules.code == "ko":  # whose stems are not indexed
        return true()
    signs = {sign for topic in edited for cue in cues_of(topic, fit) for sign in _signs(cue, rules)}
    return or_(
        having_topics(fit, [topic.id for topic in edited]),
        Review.id.in_(select(Correction.review_id).where(Correction.market_id == market.id)),
        found_by(session, market, Query([sorted(signs)] if signs else [], [])),
    )


def having_topics(fit: Fit, topic_ids: Collection[int]) -> ColumnElement[bool]:
    return Review.id.in_(select(Mention.review_id).where(Mention.fit_id == fit.id, Mention.topic_id.in_(topic_ids)))


def _signs(cue: str, rules: Language) -> set[Phrase]:
    """Return keys of which the index has one for any text with the cue: those of its longest word, in each form.

    Cues and searches tell inflections a little differently.
    """
    if not (words := words_of(cue, rules)):
        return set()
    word = max(words, key=lambda each: (each.role == Role.CONTENT, len(each.lemma)))
    forms = [word.form, word.lemma]
    keys = [*(word_keys(form, rules) for form in forms), *(term_keys(form, rules) for form in forms)]
    return {(each[0],) for each in keys if each}
