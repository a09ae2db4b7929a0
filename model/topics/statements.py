"""Name a problem by a short, whole statement from one of its reviews, which most of the others would agree with."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Floats, Ints
from model.reading.verdicts import judge
from model.text.corpus import Corpus
from model.text.keys import count_matrix, find, joined
from model.text.languages import Language, language
from model.text.privacy import masked, names_a_person
from model.text.tokens import tokenize
from model.text.words import Role, Word
from model.topics.concepts import Concepts, repeats
from model.topics.kinds import Kind, thesaurus
from model.topics.labeller import are_requests, may_report, reports
from model.topics.rules import Rule, Rules, Terms
from model.topics.space import Space
from model.verdicts import Verdict

_PASSAGES_TRIED, _STATEMENTS = 24, 4
_FEWEST_WORDS, _BEST_WORDS, _MOST_WORDS, _MOST_LETTERS = 2, (4, 8), 12, 80
_LEAST_REVIEWS = 3  # that hold a word. A rarer one may be a person's name.
_SHARED = 0.16  # of a problem's passages: a word that fewer hold is one review's own detail
_VERDICTS = ["poor", "bad", "terrible", "awful", "mediocre", "not work"]
_CLAUSE_END = re.compile(r"[,;:.!?]+(?:\s+|$)|\s[-\u2013\u2014]+\s|[()\n\u2014\u3001\u3002\uff0c]|\.{2,}")
_OWN_DEED = re.compile(r"(?i)(?:i |we |just |have )+\w+ed\b")  # "I cancelled it" tells a story
_NUMBER = re.compile(r"(?i)\d|\b(?:(?<!no )one|two|three|four|five|six|seven|eight|nine|ten|second|third)\b")
# Three digits may be a room or an order, and "not only" begins a longer thought.
_UNFIT = re.compile(r"[@#\[\]<>*\u2026\"\u201c\u201d]|https?:|^\W|\d{3}|(?i:not only)")


class Name(NamedTuple):
    text: str
    review: int  # its place in the corpus
    score: float
    is_a_fact: bool  # it has no word for what is wrong, and asks for nothing


class _Clause(NamedTuple):
    text: str
    problem: int
    passage: int
    form: float  # how well it reads by itself


def find_statements(concepts: Concepts, verdicts: Ints, rules: Sequence[Sequence[Rule]]) -> list[list[Name]]:
    """Return a few for each problem, the best first."""
    space, corpus, matcher = concepts.space, concepts.space.corpus, Rules(rules)
    members, names = csr_array(reports(corpus, verdicts, matcher).T.sign()), [list[Name]() for _ in rules]
    sizes, is_negated = members.sum(axis=1).clip(min=1), _has_negator(corpus)
    shares = (members @ concepts.held).toarray() / sizes[:, None]  # [problems, concepts]
    wanted = np.where(are_requests(members, verdicts), Verdict.REQUEST, Verdict.COMPLAINT)
    problem, passage = members.nonzero()
    is_wanted = verdicts[passage] == wanted[problem]
    problem, passage = problem[is_wanted], passage[is_wanted]
    distinct = np.sort(np.unique(joined(problem, corpus.passage_digests[passage]), return_index=True)[1])
    problem, passage = problem[distinct], passage[distinct]
    promise = _wording(concepts, csr_array(concepts.held[passage]), shares, problem) - 0.02 * space.lengths[passage]
    promise -= 0.3 * _has(corpus, _names_a_brand(corpus, space))[passage]
    tried = _leading(problem, promise, _PASSAGES_TRIED)
    if not (clauses := _clauses(space, problem[tried], passage[tried])):
        return names

    problem, passage = np.array([(each.problem, each.passage) for each in clauses]).T
    review = corpus.tokens.review_of_passage[passage]
    alone = _as_corpus([each.text for each in clauses], corpus, review)
    matched, said = matcher.find(alone.tokens).sign(), judge(alone, None)
    held, idle = _concepts_of(concepts, alone)
    is_a_fact = (held @ (concepts.kinds <= Kind.FLAW) == 0) & ~_has_negator(alone) & (said.verdicts != Verdict.REQUEST)
    score = np.array([each.form for each in clauses]) + _wording(concepts, held, shares, problem) - idle
    score += 0.3 * (said.verdicts == wanted[problem])
    score -= 0.3 * np.nan_to_num(said.polarity) + 0.08 * matched.sum(axis=1)  # it should report no other problem
    score -= _has_negator(alone) * (0.5 - members @ is_negated / sizes).clip(min=0)[problem]  # "Not much noise"
    is_fit = matched[np.arange(len(clauses)), problem] > 0
    is_fit &= _is_public(alone, space, np.array([_has_capitals(each.text) for each in clauses]))
    for at in np.flatnonzero(is_fit)[_leading(problem[is_fit], score[is_fit], _STATEMENTS)].tolist():
        names[problem[at]].append(Name(clauses[at].text, int(review[at]), score[at], bool(is_a_fact[at])))
    return names


def name_again(space: Space, verdicts: Ints, rules: Sequence[Sequence[Rule]]) -> list[list[Name]]:
    among = may_report(space.corpus, verdicts)
    return find_statements(Concepts(space, among), verdicts, rules) if repeats(space, among) else [[] for _ in rules]


def _leading(groups: Ints, scores: Floats, most: int) -> Ints:
    """Return the places of each group's highest scores."""
    order = np.lexsort((-scores, groups))
    return np.asarray(order[np.arange(len(order)) - groups[order].searchsorted(groups[order]) < most])


def _clauses(space: Space, problems: Ints, passages: Ints) -> list[_Clause]:
    codes, found = space.corpus.codes[space.corpus.tokens.review_of_passage[passages]], dict[tuple[int, str], _Clause]()
    for problem, passage, code, text in zip(problems, passages, codes, space.read(passages), strict=True):
        for clause, form in _cut(text, language(code)):
            found.setdefault((problem, clause.casefold()), _Clause(clause, problem, passage, form))
    return list(found.values())


def _cut(passage: str, rules: Language) -> Iterator[tuple[str, float]]:
    """Yield the clauses that could be names, each with a score for its form."""
    parts, ties = [part for part in _CLAUSE_END.split(passage) if part.strip()], rules.openers | rules.contrast
    for part in parts:
        words = part.rstrip(" :;-").split()
        while words and words[0].lower() in ties:
            del words[0]
        text = " ".join(words)
        text = text.lower() if text.isupper() else text
        if not words or len(words) > _MOST_WORDS or len(text) > _MOST_LETTERS or _UNFIT.search(text):
            continue
        flaws = [
            (0.15, len(parts) > 1 or passage[0].islower() or len(words) < len(part.split())),  # it is no sentence
            (0.15, f"{part}?" in passage),
            (0.4, _is_cut_off(part, passage, rules)),
            (0.1, not ties.isdisjoint(words)),  # it says two things
            (0.25, bool(_OWN_DEED.match(text))),
            (0.25, bool(_NUMBER.search(text))),  # few of the other reviews have the same
            (0.15, _has_capitals(text)),
            (0.08, max(_BEST_WORDS[0] - len(words), len(words) - _BEST_WORDS[1], 0)),
        ]
        if masked(part, passage) == part and not names_a_person(part):
            yield text[0].upper() + text[1:], -sum(cost * count for cost, count in flaws)


def _is_cut_off(clause: str, passage: str, rules: Language) -> bool:
    """It trails off, or ends in a word that calls for more. In Korean and Japanese, "but" ends the clause before."""
    last, rest = clause.rstrip(" :;-").split()[-1].lower(), passage.partition(clause)[2]
    leads_on = rules.openers | rules.contrast | rules.phrasing.before_nouns | rules.phrasing.between_nouns
    turns = rules.turn_pattern and re.search(f"(?:{rules.turn_pattern})$", last + (rest[:1] or " "))
    return rest.startswith("..") or last in leads_on or bool(turns)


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
    is_ordinary = np.array(list(map(_is_ordinary, tokens.words)))[tokens.word]
    unfit = is_rare & (tokens.role == Role.CONTENT) & (has_capitals[tokens.review] | ~is_ordinary)
    words = tokens.count(tokens.role < Role.EMOJI)
    return np.asarray((tokens.count(unfit | _names_a_brand(alone, space)) == 0) & (words >= _FEWEST_WORDS))


def _is_ordinary(word: Word) -> bool:
    """A dictionary holds "sarah" and "smith" too, but a name is not inflected."""
    return word.lemma in thesaurus() or (word.known and word.lemma != word.form.removesuffix("'s"))


def _has_capitals(clause: str) -> bool:
    return any(word[0].isupper() and word[:2] not in ("I", "I'", "I\u2019") for word in clause.split()[1:])


def _names_a_brand(corpus: Corpus, space: Space) -> Bools:
    tokens = corpus.unmasked
    return corpus.names.is_name | (tokens.spread([word.lemma in space.name_parts for word in tokens.words]) > 0)


def _has_negator(corpus: Corpus) -> Bools:
    return _has(corpus, corpus.unmasked.role == Role.NEGATOR)


def _has(corpus: Corpus, chosen: Bools) -> Bools:
    """Mark the passages that have one of the chosen tokens."""
    return np.bincount(corpus.unmasked.passage[chosen], minlength=corpus.unmasked.passages) > 0


def _wording(concepts: Concepts, held: csr_array, shares: Floats, problem: Ints) -> Floats:
    """Score texts [N, concepts]: for what many of their problem's passages say, above all if it is what is wrong."""
    text = np.repeat(np.arange(len(problem)), np.diff(held.indptr))
    share, kind = np.sqrt(shares[problem[text], held.indices].clip(max=0.5)), concepts.kinds[held.indices]
    # A subject may have many faults. Naming one would credit it with all their reviews, so a plain verdict is better.
    is_mixed = shares[:, concepts.kinds <= Kind.FLAW].max(axis=1, initial=0) < _SHARED
    is_verdict = np.isin(list(map(concepts.space.terms.name, concepts.heads)), _VERDICTS)[held.indices]
    details = np.bincount(text[~is_verdict & (share < _SHARED**0.5)], minlength=len(problem))
    is_verdict &= (is_mixed[problem] & (details == 0))[text]
    share[is_verdict], kind[is_verdict], wrong = 0.5**0.5, Kind.FLAW, np.zeros(len(problem))
    np.maximum.at(wrong, text, (0.1 + share) * (kind <= Kind.FLAW))
    gain = 0.35 * (share - _SHARED**0.5) - 0.4 * (kind == Kind.VENTING)
    gain[(gain < 0) & (kind <= Kind.THING)] *= 2.5  # such a detail makes the name narrower than the problem
    gain -= 0.3 * ((kind == Kind.FAULT) & (gain < 0))  # and such a fault is another problem's
    return np.asarray(np.bincount(text, gain, len(problem)) + 0.8 * wrong)


def _concepts_of(concepts: Concepts, alone: Corpus) -> tuple[csr_array, Floats]:
    """Return [clauses, concepts], and what each clause loses for rare and idle words, and for denying a fault."""
    terms, tokens = Terms(alone.tokens), alone.unmasked
    column = find(concepts.space.terms.keys, terms.keys)
    concept = np.where(column >= 0, concepts.of_term[column], -1)[terms.uses.term]
    uses = terms.uses.renamed(concept)
    held = csr_array(count_matrix(uses.passage, uses.term, (len(alone), len(concepts.kinds))).sign())
    others = np.bincount(terms.uses.passage, minlength=len(alone)) - held.sum(axis=1)
    judges = tokens.spread([word.lemma in word.language.verdicts for word in tokens.words]) > 0
    idle = 0.2 * others + 0.5 * tokens.count(judges) + 0.04 * tokens.count(tokens.role == Role.FILLER)
    is_denied = np.diff(terms.uses.position, append=-1) == 0  # such a word is there twice: plain, and then negated
    idle[terms.uses.passage[is_denied & (concept >= 0) & (concepts.kinds[concept] == Kind.FAULT)]] += 1
    return held, idle
