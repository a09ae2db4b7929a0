"""Give each passage its verdict.

What its words mean anywhere decides whether a passage takes a side at all. Its market, its review's rating and its
heading then help to say which side. So a fact stays neutral in an angry review, and in an angry market.
"""

from typing import Protocol

import numpy as np
from scipy.special import expit, softmax

from model.arrays import Bools, Floats, Ints
from model.reading.layout import Layout, latest, read_layout
from model.reading.student import read_english
from model.settings import VERDICTS
from model.text.corpus import Corpus
from model.text.embeddings import OWN_BRAND, RIVAL_BRAND, UNKNOWN, word_index
from model.text.headings import Section
from model.text.words import Role
from model.verdicts import VERDICT_FROM, Judged, Verdict

COMPLAINT, PRAISE, REQUEST, NEUTRAL, OTHER_BRAND = Verdict
_CLEAR = 0.5  # a rating this far from the middle: 1, 2, 4 or 5 stars
_RULED_OUT = -30  # as a logit
_IN_STARS = np.array([[-1, 1, -0.2, 0, 0], [1, 1, 0.4, 0.2, 0]])  # each verdict's side, and its weight
_PRIOR_PASSAGES = 0.3


class MarketReader(Protocol):
    def passage_odds(self, corpus: Corpus) -> Floats: ...


def judge(corpus: Corpus, reader: MarketReader | None) -> Judged:
    """Without a reader, only English is read. The corpus has that reader's `polarity`."""
    tokens, layout = corpus.unmasked, read_layout(corpus.unmasked)
    review = tokens.review_of_passage
    lean = reader.passage_odds(corpus) if reader else np.full(tokens.passages, np.nan)
    value = np.where(layout.side, 0, np.nan_to_num(corpus.values_or_polarity)[review])
    logits, is_english = _by_student(corpus, layout)
    is_read = (is_english | ~np.isnan(lean)) & ~corpus.is_boilerplate

    by_lean, by_value = np.where(is_english[:, None], VERDICTS.english_weights, VERDICTS.other_weights).T
    lean, firm_value = np.nan_to_num(lean), value * np.where(is_english, np.abs(value), 1)  # 2 or 4 stars are mixed
    shift = by_lean * lean + by_value * firm_value + VERDICTS.heading_weight * layout.side
    support = np.where(is_english, VERDICTS.support, 1)
    logits[:, PRAISE] += np.where(shift > 0, support, 1 - VERDICTS.support) * shift
    logits[:, COMPLAINT] -= np.where(shift < 0, support, 1 - VERDICTS.support) * shift
    chances = softmax(logits, axis=1)
    # With the encoder, the lean is surer of the side, though not of whether there is one.
    if corpus.teacher_outputs and not corpus.teacher_outputs.by_words:
        surer = VERDICTS.encoder_weight * lean * (corpus.teacher_outputs.is_encoded[review] & is_english)
        sided, praise = chances[:, :REQUEST].sum(axis=1), expit(logits[:, PRAISE] - logits[:, COMPLAINT] + surer)
        chances[:, PRAISE], chances[:, COMPLAINT] = sided * praise, sided * (1 - praise)

    verdicts = np.where(is_read, chances.argmax(axis=1), NEUTRAL)
    words = np.bincount(tokens.passage, (tokens.role < Role.BREAK) & ~layout.in_heading, tokens.passages)
    is_item = is_read & (verdicts == NEUTRAL) & (words > 0) & (words <= VERDICTS.item_words)
    verdicts[is_item & (layout.side > 0)], verdicts[is_item & (layout.side < 0)] = PRAISE, COMPLAINT
    verdicts[(words == 0) & (np.bincount(tokens.passage, layout.in_heading, tokens.passages) > 0)] = NEUTRAL
    verdicts[_of_another_firm(corpus, verdicts, value)] = OTHER_BRAND
    verdicts[_withdrawn(corpus, verdicts, layout)] = NEUTRAL
    polarity = _polarity(verdicts, chances[:, PRAISE] - chances[:, COMPLAINT])
    return Judged(verdicts.astype(np.int8), np.where(is_read, polarity, np.nan))


def stars_by_student(corpus: Corpus) -> Floats:
    """Return each review's polarity: its praise against its complaints. Facts and wishes dilute those.

    As in a z-score, many passages that agree say more than one.
    """
    chances = softmax(_by_student(corpus, read_layout(corpus.unmasked))[0], axis=1) * ~corpus.is_boilerplate[:, None]
    sides, weights = (np.bincount(corpus.tokens.review_of_passage, chances @ each, len(corpus)) for each in _IN_STARS)
    return np.asarray(np.tanh(sides / np.sqrt(weights + _PRIOR_PASSAGES)))


def _by_student(corpus: Corpus, layout: Layout) -> tuple[Floats, Bools]:
    """Return logits [S, verdicts], and mark the passages that it could read. The others' favour neither side."""
    tokens, names = corpus.unmasked, corpus.names
    is_read = (corpus.codes == "en")[tokens.review] & (tokens.word > 0) & ~layout.in_heading & ~names.goes_on
    used, by_word = np.flatnonzero(np.bincount(tokens.word[is_read])), np.zeros(len(tokens.words), dtype=np.int32)
    by_word[used] = [word_index().row(tokens.words[at]) for at in used]
    rows = np.where(names.is_name, np.where(names.is_own, OWN_BRAND, RIVAL_BRAND), by_word[tokens.word])[is_read]
    passage, is_word = tokens.passage[is_read], (tokens.role < Role.BREAK)[is_read]
    lengths = np.bincount(passage, minlength=tokens.passages)
    unknown, words = (np.bincount(passage, each, tokens.passages) for each in (is_word & (rows == UNKNOWN), is_word))
    is_english = (lengths > 0) & (2 * unknown <= words)

    logits = VERDICTS.student_weight * read_english(rows, lengths)
    logits[:, NEUTRAL] += VERDICTS.neutral_bias
    logits[:, OTHER_BRAND] += VERDICTS.other_brand_bias
    logits[~is_english] = 0, 0, _RULED_OUT, VERDICTS.other_neutral, _RULED_OUT
    return logits, is_english


def _of_another_firm(corpus: Corpus, verdicts: Ints, value: Floats) -> Bools:
    """Mark what goes against a clear rating once another firm has come up, until the review turns to its own brand."""
    tokens, names = corpus.unmasked, corpus.names
    names_own, names_rival = (
        np.bincount(tokens.passage[each], minlength=tokens.passages) > 0
        for each in (names.is_own, names.is_name & ~names.is_own)
    )
    agreement = _sides(verdicts) * np.sign(value) * (np.abs(value) >= _CLEAR)
    comes_up = (names_rival | (verdicts == OTHER_BRAND)) & ~names_own
    return np.asarray((agreement < 0) & comes_up[latest(comes_up | names_own | (agreement > 0), tokens)])


def _withdrawn(corpus: Corpus, verdicts: Ints, layout: Layout) -> Bools:
    """Mark what was said before an update and goes against it, unless the rating has stayed on that side."""
    review, sides = corpus.unmasked.review_of_passage, _sides(verdicts)
    is_new = layout.section == Section.UPDATE
    now = np.sign(np.bincount(review, sides * is_new, len(corpus)))
    now[now * np.nan_to_num(corpus.values) < 0] = 0
    return np.asarray(~is_new & (sides * now[review] < 0))


def _sides(verdicts: Ints) -> Ints:
    return np.select([verdicts == PRAISE, verdicts == COMPLAINT], [1, -1])


def _polarity(verdicts: Ints, expected: Floats) -> Floats:
    """Keep it to the range of its verdict, so that the two never disagree."""
    sides = _sides(verdicts)
    within = 0.96 * VERDICT_FROM * expected
    return np.where(sides, sides * (sides * expected).clip(min=VERDICT_FROM), within)
