"""Make problems of the terms that have suddenly come into use."""

import numpy as np
from scipy.sparse import csr_array

from model.arrays import Ints
from model.settings import PROBLEMS, SUDDEN
from model.text.privacy import names_a_person
from model.topics.concepts import Concepts
from model.topics.discovery import Problem, described, has_many_faults
from model.topics.kinds import Kind, thesaurus
from model.topics.labeller import may_report
from model.topics.space import Space
from model.topics.statements import find_statements
from model.topics.sudden import Sudden


def find_new_problems(space: Space, verdicts: Ints, sudden: Sudden) -> list[Problem]:
    """A leader is joined by the terms that mean much the same.

    A term that mostly stands in their reviews tells the same story, so it leads no other. It makes no rule either,
    since "symptom" would go on to match far more than "pre-existing".
    """
    review, among = space.corpus.tokens.review_of_passage, may_report(space.corpus, verdicts)
    held = csr_array(space.terms.held[:, sudden.terms] * (among & sudden.reviews[review])[:, None])
    reviews = np.zeros((len(sudden.terms), len(space.corpus)), dtype=bool)
    reviews[held.nonzero()[1], review[held.nonzero()[0]]] = True
    counts, uses = reviews.sum(axis=1), space.by_review[sudden.reviews][:, sudden.terms].sum(axis=0)
    leads = np.isin(sudden.terms, sudden.leaders) & (counts >= np.maximum(PROBLEMS.least_reviews, SUDDEN.sore * uses))
    if not leads.any():
        return []
    concepts, found = Concepts(space, among), list[Problem]()
    concept = concepts.of_term[sudden.terms]
    is_unlisted = np.array([space.terms.words[at].lemma not in thesaurus() for at in sudden.terms])
    # What is new may be what no list foresaw.
    is_free = (concepts.kinds[concept] <= Kind.THING) | (is_unlisted & ~space.terms.is_negated[sudden.terms])
    is_free &= (concept >= 0) & (counts > 0) & [not names_a_person(space.terms.name(at)) for at in sudden.terms]
    order, cosines = np.argsort(-counts, kind="stable"), concepts.vectors[concept] @ concepts.vectors[concept].T
    for leader in (at for at in order if leads[at] and is_free[at]):
        own = is_free & (cosines[leader] >= SUDDEN.related)
        is_free &= ~own & (reviews[:, reviews[own].any(axis=0)].sum(axis=1) < SUDDEN.overlap * counts)
        rules, passages = [[space.terms.name(sudden.terms[at])] for at in order if own[at]], np.flatnonzero(held @ own)
        found.append(Problem(rules, passages, is_broad=has_many_faults(concepts, sudden.terms[leader], passages)))
    names = find_statements(concepts, verdicts, [each.rules for each in found]) if found else []
    return described(space, verdicts, [each._replace(names=own) for each, own in zip(found, names, strict=True)])
