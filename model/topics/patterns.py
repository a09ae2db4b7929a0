"""Which patterns could state a problem: a fault, a flaw in a thing, or a thing that draws the same complaint."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from model.arrays import Bools, Floats, Ints
from model.settings import PATTERNS
from model.text.keys import find
from model.text.words import key_of
from model.topics.concepts import Concepts
from model.topics.kinds import Kind
from model.topics.labeller import is_trouble
from model.topics.rules import lemma_of
from model.verdicts import Verdict

_PRIOR_PASSAGES = 3
_FLAWS_COUNTED = 3  # that go with a thing
_COMMON_CONCEPTS = 300


class Proposal(NamedTuple):
    patterns: list[int]
    weight: float  # of each of its passages, in its priority
    room: float  # the share of its passages that no earlier one may hold
    is_cluster: bool = False


def propose_patterns(concepts: Concepts, verdicts: Ints) -> list[Proposal]:
    first, second, kinds = concepts.first, concepts.second, concepts.kinds
    counts, shares = np.diff(concepts.members.indptr), concepts.uses / concepts.passages
    lift = concepts.lift
    odds, is_single = _log_odds(concepts, is_trouble(verdicts)), first == second
    is_broad, blames = shares > PATTERNS.broad_fault, odds[is_single] >= PATTERNS.broad_odds
    is_flaw = np.where(is_broad, (kinds <= Kind.FLAW) & blames, kinds == Kind.FLAW)  # "ice" is none in "ice cream"
    is_subject = np.isin(kinds, (Kind.THING, Kind.ACTION))

    is_fault = is_single & ((kinds == Kind.FAULT) & ~is_broad & ~_is_stray_negation(concepts))[first]
    is_fault &= odds >= PATTERNS.fault_odds
    has_flaw = (is_flaw[first] & is_subject[second]) | (is_flaw[second] & is_subject[first])
    has_flaw &= lift >= PATTERNS.flaw_lift
    is_phrase = ~is_single & (lift >= PATTERNS.phrase_lift) & (odds >= PATTERNS.phrase_odds)
    is_phrase &= counts >= PATTERNS.phrase_share * np.minimum(concepts.uses[first], concepts.uses[second])
    is_phrase &= (concepts.space.is_key[concepts.heads] & (kinds != Kind.VENTING))[[first, second]].all(axis=0)
    is_wish = concepts.members @ (verdicts == Verdict.REQUEST) >= PATTERNS.wish_share * (counts + _PRIOR_PASSAGES)
    is_wish &= (kinds == Kind.THING)[[first, second]].any(axis=0) & (is_single | (lift >= PATTERNS.telling_lift))

    is_thing = is_single & (kinds == Kind.THING)[first] & (shares <= PATTERNS.broad_thing)[first]
    evidence = _evidence(concepts)[first] + PATTERNS.odds_weight * odds.clip(-1, 2.5)
    is_sore = is_thing & (evidence >= PATTERNS.sore)
    is_minor = is_thing & (evidence >= PATTERNS.minor) & (shares <= PATTERNS.minor_share)[first]

    weights = np.select([is_fault, has_flaw, is_phrase, is_wish, is_sore, is_minor], PATTERNS.weights)
    weights *= np.where(is_single, 1, (np.log(lift) / np.log(PATTERNS.telling_lift)).clip(0.2, 1))
    weights[counts < max(PATTERNS.least_passages, PATTERNS.least_share * concepts.passages)] = 0
    rooms = np.where(is_thing, PATTERNS.thing_room, PATTERNS.room)
    return [Proposal([at], weights[at], rooms[at]) for at in np.flatnonzero(weights).tolist()]


def _log_odds(concepts: Concepts, chosen: Bools) -> Floats:
    """Say how much likelier than usual a passage with each pattern's concepts is among the chosen."""
    usual = (chosen.sum() + 1) / (len(chosen) + 2)
    parts = (concepts.held[chosen], concepts.held[~chosen])
    within, without = ((part.T @ part).toarray()[concepts.first, concepts.second] for part in parts)
    return np.asarray(logit((within + _PRIOR_PASSAGES * usual) / (within + without + _PRIOR_PASSAGES)) - logit(usual))


def _affirmed(concepts: Concepts) -> Ints:
    """Return each concept without its negation, or -1."""
    terms = concepts.space.terms
    keys = np.array([key_of(lemma_of(terms.name(at))) for at in concepts.heads], dtype=np.int64)
    return np.asarray(concepts.of_term[find(terms.keys, keys)])


def _is_stray_negation(concepts: Concepts) -> Bools:
    """Any common noun is negated now and then, as in "not in the room"."""
    affirmed = _affirmed(concepts)
    is_seldom = concepts.uses < PATTERNS.negated_share * concepts.uses[affirmed]
    return np.asarray(is_seldom & (concepts.kinds[affirmed] == Kind.THING))


def _evidence(concepts: Concepts) -> Floats:
    """Say how far a few flaws account for each concept's passages. More is asked of a broad one, or one like it."""
    size, shares = len(concepts.kinds), concepts.uses / concepts.passages
    together = np.zeros((size, size + _FLAWS_COUNTED), dtype=np.float32)
    counts = np.diff(concepts.members.indptr)
    excess = (counts - np.sqrt(counts) - shares[concepts.first] * concepts.uses[concepts.second]).clip(min=0)
    for own, other in ((concepts.first, concepts.second), (concepts.second, concepts.first)):
        together[own, other] = excess * (concepts.kinds[other] == Kind.FLAW)
    flawed = np.partition(together, size, axis=1)[:, size:].sum(axis=1) / concepts.uses
    common = np.flatnonzero(concepts.kinds[:_COMMON_CONCEPTS] == Kind.THING)
    is_near = concepts.vectors @ concepts.vectors[common].T >= PATTERNS.near_cosine
    breadth = np.maximum(shares, (is_near * shares[common]).max(axis=1, initial=0))
    return np.asarray(flawed - PATTERNS.breadth_weight * np.log(breadth.clip(min=0.002) / 0.01))
