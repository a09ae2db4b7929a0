"""Name a problem by a short, whole statement from one of its reviews, which most of the others would agree with."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.reading.verdicts import judge
from model.text.corpus import Corpus
from model.text.keys import find, joined
from model.text.languages import Language, language
from model.text.privacy import masked
from model.text.tokens import tokenize
from model.text.words import Role
from model.topics.labeller import are_requests, reports
from model.topics.rules import Rule, Rules
from model.topics.space import Space, fault_scores
from model.vectors import unit
from model.verdicts import Verdict

_PASSAGES_TRIED, _CLAUSES_ENCODED = 40, 8
_FEWEST_WORDS, _BEST_WORDS, _MOST_WORDS, _MOST_LETTERS = 2, (4, 8), 12, 80
_LEAST_REVIEWS = 3  # that hold a word. A rarer one may be a person's name.
_SHARED = 0.2  # of a problem's passages: a word that fewer hold is one review's own detail
_CLAUSE_END = re.compile(r"[,;:.!?]+(?:\s+|$)|\s[-\u2013\u2014]+\s|[()\n\u2014\u3001\u3002\uff0c]|\.{2,}")
_UNFIT = re.compile(r"[@#\[\]<>*\u2026\"\u201c\u201d]|https?:|^\W")


class Name(NamedTuple):
    text: str
    review: int  # its place in the corpus


class _Clause(NamedTuple):
    text: str
    problem: int
    passage: int
    form: float  # how well it reads by itself


def name_problems(
    space: Space, verdicts: Ints, rules: Sequence[Sequence[Rule]], centres: Floats | None = None
) -> list[list[Name]]:
    """Return each problem's names, the best first. With `centres` [problems, W], the encoder has a say."""
    corpus, names, matcher = space.corpus, [list[Name]() for _ in rules], Rules(rules)
    members = reports(corpus, verdicts, matcher).T.tocsr().sign()
    shares = csr_array(members @ space.terms.held / members.sum(axis=1).clip(min=1)[:, None])  # [problems, terms]
    if not (clauses := _clauses(space, members, shares)):
        return names
    problem, passage = np.array([(each.problem, each.passage) for each in clauses]).T
    review = corpus.tokens.review_of_passage[passage]
    alone = _as_corpus([each.text for each in clauses], corpus, review)
    matched = matcher.find(alone.candidates).sign()
    is_fit = matched[np.arange(len(clauses)), problem] > 0
    is_fit &= _is_public(alone, space, np.array([_has_capitals(each.text) for each in clauses]))
    score = np.array([each.form for each in clauses]) + _wording(alone, space, shares, problem)
    kinds, said = np.where(are_requests(members, verdicts), Verdict.REQUEST, Verdict.COMPLAINT), judge(alone, None)
    score += 0.1 * (verdicts[passage] == kinds[problem]) + 0.35 * (said.verdicts == kinds[problem])
    score -= 0.08 * matched.sum(axis=1)  # it should report no other problem
    ranked = np.flatnonzero(is_fit)[_leading(problem[is_fit], score[is_fit], _CLAUSES_ENCODED)]
    if space.encode and centres is not None and len(ranked):
        meanings = space.encode([clauses[at].text for at in ranked])
        faults = fault_scores(meanings, space.encode)
        score[ranked] += 1.2 * (meanings * unit(centres)[problem[ranked]]).sum(axis=1) + 0.3 * faults.clip(max=0.8)
        ranked = ranked[faults > 0]
    for at in ranked[np.argsort(-score[ranked], kind="stable")].tolist():
        names[problem[at]].append(Name(clauses[at].text, int(review[at])))
    return names


def _leading(groups: Ints, scores: Floats, most: int) -> Ints:
    """Return the places of each group's highest scores."""
    order = np.lexsort((-scores, groups))
    return np.asarray(order[np.arange(len(order)) - groups[order].searchsorted(groups[order]) < most])


def _clauses(space: Space, members: csr_array, shares: csr_array) -> list[_Clause]:
    """Cut up the passages of each problem that are most typical of it, for their length."""
    (problem, passage), corpus, found = members.nonzero(), space.corpus, dict[tuple[int, str], _Clause]()
    held = csr_array(space.terms.held[passage] * (space.roles == Role.CONTENT))
    held.data *= np.sqrt(shares.toarray()[problem.repeat(np.diff(held.indptr)), held.indices])
    chosen = _leading(problem, held.sum(axis=1) / (space.lengths[passage] + 4), _PASSAGES_TRIED)
    for at, text in zip(chosen.tolist(), space.read(passage[chosen]), strict=True):
        for clause, form in _cut(text, language(corpus.codes[corpus.tokens.review_of_passage[passage[at]]])):
            found.setdefault((problem[at], clause.casefold()), _Clause(clause, problem[at], passage[at], form))
    return list(found.values())


def _cut(passage: str, rules: Language) -> Iterator[tuple[str, float]]:
    """Yield the clauses that could be names, each with a score for its form."""
    parts, ties = [part for part in _CLAUSE_END.split(passage) if part.strip()], rules.openers | rules.contrast
    for part in parts:
        words = part.split()
        while words and words[0].lower() in ties:
            del words[0]
        text = " ".join(words)
        text = text.lower() if text.isupper() else text
        if not words or len(words) > _MOST_WORDS or len(text) > _MOST_LETTERS or _UNFIT.search(text):
            continue
        flaws = [
            (0.15, len(parts) > 1 or passage[0].islower() or len(words) < len(part.split())),  # it is no sentence
            (0.15, f"{part}?" in passage),
            (0.4, f"{part}.." in passage or words[-1].lower() in ties),  # it is cut off
            (0.1, not ties.isdisjoint(words)),  # it says two things
            (0.25, any(map(str.isdigit, text))),
            (0.15, _has_capitals(text)),
            (0.08, max(_BEST_WORDS[0] - len(words), len(words) - _BEST_WORDS[1], 0)),
        ]
        if masked(part, passage) == part:
            yield text[0].upper() + text[1:], -sum(cost * count for cost, count in flaws)


def _as_corpus(clauses: Sequence[str], corpus: Corpus, review: Ints) -> Corpus:
    """Each clause stands alone, without its review's rating."""
    codes, unknown = corpus.codes[review], np.full(len(clauses), np.nan)
    tokens = tokenize([[each] for each in clauses], list(map(language, codes)))
    return Corpus(tokens, corpus.masks, codes, review, corpus.brands[review], corpus.days[review], unknown, unknown)


def _is_public(alone: Corpus, space: Space, has_capitals: Bools) -> Bools:
    """Mark the clauses that name no brand, and have no rare word that could be a person's name."""
    tokens = alone.unmasked
    column = find(space.terms.keys, tokens.lemma_keys)
    is_rare = ((column < 0) | (space.by_review.sum(axis=0)[column] < _LEAST_REVIEWS))[tokens.word]
    is_listed = np.array([word.known and bool(word.language.dictionary) for word in tokens.words])[tokens.word]
    unfit = is_rare & (tokens.role == Role.CONTENT) & (has_capitals[tokens.review] | ~is_listed)
    words = tokens.count(tokens.role < Role.EMOJI)
    return np.asarray((tokens.count(unfit | alone.names.is_name) == 0) & (words >= _FEWEST_WORDS))


def _has_capitals(clause: str) -> bool:
    return any(word[0].isupper() and word[:2] not in ("I", "I'", "I\u2019") for word in clause.split()[1:])


def _wording(alone: Corpus, space: Space, shares: csr_array, problem: Ints) -> Floats:
    """A word counts for a clause if many of the problem's passages hold it, and against it if few do or if it vents."""
    tokens = alone.unmasked
    share = shares[problem[tokens.review], find(space.terms.keys, tokens.lemma_keys)[tokens.word].clip(min=0)]
    gain = np.where(tokens.role == Role.CONTENT, 0.35 * (np.sqrt(share.clip(max=0.5)) - _SHARED**0.5), 0)
    vents = tokens.spread([w.lemma in w.language.venting or w.lemma in w.language.verdicts for w in tokens.words])
    repeats = np.ones(len(share), dtype=bool)
    repeats[np.unique(joined(tokens.review.astype(np.int64), tokens.lemma_keys[tokens.word]), return_index=True)[1]] = (
        False
    )
    gain[repeats & (tokens.role == Role.CONTENT)] = -0.3
    gain -= 0.5 * vents + 0.04 * (tokens.role == Role.FILLER)
    return np.asarray(np.bincount(tokens.review, gain, tokens.reviews), dtype=float)
