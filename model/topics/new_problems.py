"""Make problems of the terms that have suddenly come into use."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Bools, Ints
from model.settings import PROBLEMS, SUDDEN
from model.text.privacy import names_a_person
from model.topics.concepts import Concepts
from model.topics.discovery import Problem, described, has_many_faults
from model.topics.kinds import Kind, thesaurus
from model.topics.labeller import may_report
from model.topics.space import Space
from model.topics.statements import find_statements
from model.topics.sudden import Sudden


def find_new_problems(space: Space, verdicts: Ints, suddens: Sequence[Sudden]) -> list[Problem]:
    among = may_report(space.corpus, verdicts)
    concepts = cache(lambda: Concepts(space, among))  # they are slow to work out, and seldom needed
    if not (found := [problem for each in suddens for problem in _stories(space, among, concepts, each)]):
        return []
    names = find_statements(concepts(), verdicts, [each.rules for each in found])
    return described(space, verdicts, [each._replace(names=own) for each, own in zip(found, names, strict=True)])


def _stories(space: Space, among: Bools, get_concepts: Callable[[], Concepts], sudden: Sudden) -> Iterator[Problem]:
    """A leader is joined by the terms that mean much the same.

    A term that mostly stands in their reviews tells the same story, so it leads no other. It makes no rule either,
    since "symptom" would go on to match far more than "pre-existing".
    """
    review = space.corpus.tokens.review_of_passage
    held = csr_array(space.terms.held[:, sudden.terms] * (among & sudden.reviews[review])[:, None])
    reviews = np.zeros((len(sudden.terms), len(space.corpus)), dtype=bool)
    reviews[held.nonzero()[1], review[held.nonzero()[0]]] = True
    counts, uses = reviews.sum(axis=1), space.by_review[sudden.reviews][:, sudden.terms].sum(axis=0)
    leads = np.isin(sudden.terms, sudden.leaders) & (counts >= np.maximum(PROBLEMS.least_reviews, SUDDEN.sore * uses))
    if not leads.any():
        return
    concepts = get_concepts()
    concept = concepts.of_term[sudden.terms]
    is_unlisted = np.array([space.terms.words[at].lemma not in thesaurus() for at in sudden.terms])
    # What is new may be what no list foresaw.
    is_free = (concepts.kinds[concept] <= Kind.THING) | (is_unlisted & ~space.terms.is_negated[sudden.terms])
    is_free &= (concept >= 0) & (counts > 0) & [not names_a_person(space.terms.name(at)) for at in sudden.terms]
    order, cosines = np.argsort(-counts, kind="stable"), concepts.vectors[concept] @ concepts.vectors[concept].T
    for leader in (at for at in order if leads[at] and is_free[at]):
        own = is_free & ((cosines[leader] >= SUDDEN.related) | (concept == concept[leader]))
        is_free &= ~own & (reviews[:, reviews[own].any(axis=0)].sum(axis=1) < SUDDEN.overlap * counts)
        rules, passages = [[space.terms.name(sudden.terms[at])] for at in order if own[at]], np.flatnonzero(held @ own)
        yield Problem(
            rules, passages, is_broad=has_many_faults(concepts, sudden.terms[leader], passages), sudden=sudden
        )
