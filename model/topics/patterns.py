"""Which patterns could state a problem, and how likely each is to be one."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from model.arrays import Bools, Floats, Ints
from model.settings import CHANCE, PATTERNS
from model.text.keys import find
from model.text.words import key_of
from model.topics.concepts import Concepts
from model.topics.kinds import NOUNS, Kind
from model.topics.labeller import is_trouble
from model.topics.rules import lemma_of
from model.topics.twins import Group
from model.verdicts import Verdict

_PRIOR_PASSAGES = 3


def propose_patterns(concepts: Concepts, among: Bools, verdicts: Ints) -> Iterator[Group]:
    """A pattern's form gives its first odds. Its passages' verdicts, and the other words in them, move those."""
    counts, is_bad = np.diff(concepts.members.indptr), is_trouble(verdicts)
    odds = _odds_of_trouble(concepts, is_bad)
    score = _by_form(concepts, verdicts, odds)
    is_common = counts >= max(PATTERNS.least_passages, PATTERNS.least_share * concepts.passages)
    tried = np.flatnonzero(is_common & np.isfinite(score))
    blame = _log_odds(concepts.members[tried] @ is_bad, counts[tried], is_bad[among])
    telling, venting = _company(concepts, tried)
    chances = expit(
        score[tried]
        + CHANCE.trouble * odds[tried].clip(-1, 3.5)
        + CHANCE.blame * blame.clip(-2, 2.5)
        + CHANCE.size * np.log(counts[tried] / concepts.passages / CHANCE.usual_share)
        + CHANCE.telling * telling
        + CHANCE.venting * venting
    )
    for at, chance in zip(tried.tolist(), chances.tolist(), strict=True):
        if chance >= PATTERNS.least_chance:
            yield Group([at], concepts.passages_of([at]), chance**2)


def _by_form(concepts: Concepts, verdicts: Ints, odds: Floats) -> Floats:
    """Return the log odds of each pattern's best form, or minus infinity."""
    first, second, kinds, lift = concepts.first, concepts.second, concepts.kinds, concepts.lift
    counts, shares, is_single = np.diff(concepts.members.indptr), concepts.uses / concepts.passages, first == second
    is_broad, blames = shares > PATTERNS.broad_fault, odds[is_single] >= PATTERNS.broad_odds
    is_flaw = np.where(is_broad, (kinds <= Kind.FLAW) & blames, kinds == Kind.FLAW)  # "ice" is none in "ice cream"
    is_noun = np.isin(kinds, NOUNS)
    flaws_thing, flaws_action = (
        ((is_flaw[first] & is_object[second]) | (is_flaw[second] & is_object[first])) & (lift >= PATTERNS.flaw_lift)
        for is_object in (is_noun, kinds == Kind.ACTION)
    )
    has_unknown = ~is_single & (kinds[[first, second]] == Kind.UNKNOWN).any(axis=0)
    has_unknown &= kinds[[first, second]].max(axis=0) < Kind.PLAIN
    is_phrase = ~is_single & (lift >= PATTERNS.phrase_lift) & (odds >= PATTERNS.phrase_odds)
    is_phrase &= counts >= PATTERNS.phrase_share * np.minimum(concepts.uses[first], concepts.uses[second])
    is_phrase &= (concepts.space.is_key[concepts.heads] & (kinds != Kind.VENTING))[[first, second]].all(axis=0)
    is_wish = concepts.members @ (verdicts == Verdict.REQUEST) >= PATTERNS.wish_share * (counts + _PRIOR_PASSAGES)
    is_wish &= is_noun[[first, second]].any(axis=0) & (is_single | (lift >= PATTERNS.telling_lift))

    with_a_flaw = np.zeros(len(kinds))
    np.maximum.at(with_a_flaw, np.r_[first, second], np.tile(counts * flaws_thing, 2))
    is_fault = (kinds == Kind.FAULT) & ~is_broad & ~_is_stray_negation(concepts)
    is_subject = ~is_broad & (with_a_flaw < PATTERNS.usual_flaw * concepts.uses)
    is_subject &= (shares <= PATTERNS.broad_subject) | (odds[is_single] >= PATTERNS.sore_odds)
    is_negated = concepts.space.terms.is_negated[concepts.heads]
    breadth = CHANCE.breadth * np.log(shares / CHANCE.usual_share).clip(min=0)
    weak = CHANCE.lift * np.log(lift / PATTERNS.telling_lift).clip(max=0)
    forms = [
        (is_single & is_fault[first], CHANCE.fault + CHANCE.negation * is_negated[first]),
        (is_single & (is_subject & (kinds == Kind.SUBJECT))[first], CHANCE.subject + breadth[first]),
        (is_single & (is_subject & (kinds == Kind.UNKNOWN))[first], CHANCE.unknown + breadth[first]),
        (flaws_thing, CHANCE.flawed_thing + weak),
        (flaws_action, CHANCE.flawed_action + weak),
        (has_unknown & (lift >= PATTERNS.flaw_lift), CHANCE.unknown_pair + weak),
        (is_phrase, CHANCE.phrase),
        (is_wish, CHANCE.wish),
    ]
    return np.asarray(np.max([np.where(has_it, own, -np.inf) for has_it, own in forms], axis=0))


def _odds_of_trouble(concepts: Concepts, is_bad: Bools) -> Floats:
    """Of all the passages that have a pattern's concepts, praise included."""
    parts = (concepts.held[is_bad], concepts.held[~is_bad])
    bad, others = ((part.T @ part).toarray()[concepts.first, concepts.second] for part in parts)
    return _log_odds(bad, bad + others, is_bad)


def _log_odds(hits: Floats, counts: Floats | Ints, in_market: Bools) -> Floats:
    """Say how much likelier a hit is than in the market."""
    usual = (in_market.sum() + 1) / (len(in_market) + 2)
    return np.asarray(logit((hits + _PRIOR_PASSAGES * usual) / (counts + _PRIOR_PASSAGES)) - logit(usual))


def _company(concepts: Concepts, patterns: Ints) -> tuple[Floats, Floats]:
    """Say how far beyond chance each one's passages hold other faults or things, and words that only vent."""
    members, rows = concepts.members[patterns], np.arange(len(patterns))
    together, counts = (members @ concepts.held).toarray(), np.diff(members.indptr)[:, None]
    together[rows, concepts.first[patterns]] = together[rows, concepts.second[patterns]] = 0
    excess = ((together - np.sqrt(together)) / counts - concepts.uses / concepts.passages).clip(min=0)
    return np.sqrt(excess @ (concepts.kinds <= Kind.THING)), np.sqrt(excess @ (concepts.kinds == Kind.VENTING))


def _is_stray_negation(concepts: Concepts) -> Bools:
    """Any common noun is negated now and then, as in "not in the room"."""
    terms = concepts.space.terms
    keys = np.array([key_of(lemma_of(terms.name(at))) for at in concepts.heads], dtype=np.int64)
    affirmed = concepts.of_term[find(terms.keys, keys)]
    is_seldom = concepts.uses < PATTERNS.negated_share * concepts.uses[affirmed]
    return np.asarray(is_seldom & np.isin(concepts.kinds[affirmed], NOUNS))
