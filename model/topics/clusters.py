"""A small market repeats few wordings. So its complaints are clustered, and patterns are chosen to fit each cluster."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from model.arrays import Bools, Floats, Ints, unit
from model.settings import CLUSTERS
from model.text.keys import count_matrix
from model.topics.concepts import Concepts
from model.topics.kinds import NOUNS, Kind
from model.topics.twins import Group

_LLOYD_ROUNDS = 3
_PAIR_COST = 0.3  # in wrong passages, beyond the one that any pattern costs


def propose_clusters(concepts: Concepts, among: Bools) -> Iterator[Group]:
    space, kinds = concepts.space, concepts.kinds[[concepts.first, concepts.second]]
    if not space.encoder or concepts.passages > CLUSTERS.small_market:
        return
    is_telling = (concepts.held @ (concepts.kinds < Kind.PLAIN) > 0) & (space.lengths <= CLUSTERS.longest_passage)
    if len(passages := space.draw(among & is_telling, CLUSTERS.sample)) < 2 * CLUSTERS.least_passages:
        return
    vectors = space.meanings(passages)
    labels = _cluster(
        vectors := _in_context(unit(vectors - vectors.mean(axis=0)), space.corpus.tokens.review_of_passage[passages])
    )
    is_broad = (concepts.uses > CLUSTERS.broad_thing * concepts.passages)[concepts.first] & np.isin(kinds[0], NOUNS)
    is_bare = (concepts.first == concepts.second) & (np.isin(kinds[0], (Kind.FLAW, Kind.ACTION)) | is_broad)
    is_chance = (concepts.first != concepts.second) & (kinds.max(axis=0) == Kind.PLAIN)
    is_chance &= concepts.lift < CLUSTERS.plain_lift
    usable = np.flatnonzero(
        (kinds.min(axis=0) < Kind.PLAIN) & (kinds.max(axis=0) < Kind.VENTING) & ~is_bare & ~is_chance
    )
    met, costs = concepts.members[usable][:, passages], 1 + _PAIR_COST * (concepts.first != concepts.second)[usable]
    for aim in (labels == label for label in np.unique(labels)):
        if (size := aim.sum()) < CLUSTERS.least_passages:
            continue
        coherence = (np.square(vectors[aim].sum(axis=0)).sum() - size) / (size * size - size)  # a mean cosine
        chosen, f1 = _cover(met, costs, aim)
        if coherence >= CLUSTERS.least_coherence and f1 >= CLUSTERS.least_f1:
            patterns, weight = usable[chosen].tolist(), CLUSTERS.weight * f1**CLUSTERS.f1_power
            yield Group(patterns, concepts.passages_of(patterns), weight, is_cluster=True)


def _in_context(vectors: Floats, reviews: Ints) -> Floats:
    """A short review has one subject, which "Why did that happen?" leaves to the passage before."""
    owners = count_matrix(reviews, np.arange(len(reviews)), (reviews.max() + 1, len(reviews)))
    others, counts = (owners @ vectors)[reviews] - vectors, owners.sum(axis=1)[reviews] - 1
    return unit(vectors + CLUSTERS.context_weight * others / counts.clip(min=1)[:, None] ** 2)


def _cluster(vectors: Floats) -> Ints:
    """Ward's method needs no seed, and k-means then mends its early joins."""
    distances = squareform(np.sqrt((2 - 2 * vectors @ vectors.T).clip(min=0)), checks=False)
    labels = fcluster(ward(distances), int(CLUSTERS.per_root * len(vectors) ** 0.5), "maxclust")
    for _ in range(_LLOYD_ROUNDS):
        centres = count_matrix(labels, np.arange(len(labels)), (labels.max() + 1, len(labels))) @ vectors
        labels = (vectors @ unit(centres).T).argmax(axis=1)
    return np.asarray(labels)


def _cover(met: csr_array, costs: Floats, aim: Bools) -> tuple[list[int], float]:
    """Choose rows of `met` [patterns, passages] one by one, by F1 against the aim. Return that too."""
    tried = np.flatnonzero(met @ aim > 1)
    dense, covered, chosen = met[tried].toarray(), np.zeros_like(aim), list[int]()
    while len(tried):
        right, size = (covered & aim).sum(), covered.sum() + aim.sum() + len(chosen)
        more_right, more = dense @ (aim & ~covered), dense @ ~covered
        scores = (right + more_right) / (size + more + costs[tried])
        scores *= (more_right > 1) & (more_right >= CLUSTERS.least_precision * more)
        if scores.max() <= right / size:
            break
        chosen.append(int(tried[scores.argmax()]))
        covered |= dense[scores.argmax()] > 0
    return chosen, 2 * (covered & aim).sum() / (covered.sum() + aim.sum())
