"""What a corpus's passages mean, as vectors: by the pretrained encoder, or else by how the market uses its words."""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from importlib.resources import files

import numpy as np
import torch
from scipy.sparse import csc_array, csr_array

from model.arrays import Bools, Floats, Ints
from model.levels import nearest_level
from model.settings import SAMPLE
from model.text.corpus import Corpus
from model.text.keys import count_matrix, joined, largest
from model.text.words import Role
from model.topics.rules import Terms
from model.vectors import unit, word_vectors

Encode = Callable[[Sequence[str]], Floats]
Read = Callable[[Ints], list[str]]  # the texts of some of a corpus's passages

_WORD_DIMENSIONS, _OWN_DIMENSIONS, _OWN_TERMS = 256, 150, 1500
_USUAL_FAULT = 0.4


class Space:
    def __init__(self, corpus: Corpus, read: Read, encode: Encode | None, device: torch.device) -> None:
        self.corpus, self.read, self.encode, self._device = corpus, read, encode, device
        self.terms, tokens = Terms(corpus.candidates), corpus.tokens
        words = list(map(self.terms.word, range(self.terms.held.shape[1])))
        self.roles = np.array([word.role for word in words], dtype=np.int8)
        self.is_venting = np.array([word.lemma in word.language.venting for word in words], dtype=bool)
        is_vague = np.array([word.lemma in word.language.vague for word in words], dtype=bool)
        parts = _parts_of_names(corpus.masks.brand_names)
        is_vague |= np.array([word.lemma in parts for word in words], dtype=bool)
        self.is_key = (self.roles == Role.CONTENT) & ~is_vague & ~self.is_venting
        self.lengths = np.bincount(tokens.passage[tokens.role < Role.EMOJI], minlength=tokens.passages)

    @cached_property
    def by_review(self) -> csr_array:
        """Return [reviews, terms]."""
        review = self.corpus.tokens.review_of_passage
        owners = count_matrix(review, np.arange(len(review)), (len(self.corpus), len(review)))
        return csr_array((owners @ self.terms.held).sign())

    @cached_property
    def weighed_terms(self) -> csr_array:
        """Return [passages, terms] for a regression: each word of a long passage tells less."""
        return csr_array(self.terms.held / np.sqrt(self.lengths.clip(min=1))[:, None])

    def draw(self, among: Bools, most: int) -> Ints:
        """Digests decide, so the machine and the order of arrival do not. Long passages come last."""
        places = np.flatnonzero(among & (self.terms.held @ self.is_key > 0))
        review = self.corpus.tokens.review_of_passage[places]
        lots = joined(self.corpus.passage_digests[places], self.corpus.fingerprints[review])
        return places[np.lexsort((lots, self.lengths[places] > SAMPLE.longest_passage))[:most]]

    def meanings(self, passages: Ints) -> Floats:
        if not len(passages):
            return self.meanings(np.zeros(1, dtype=np.int64))[:0]
        if not self.encode:
            return unit(self.terms.held[passages] @ self._own_vectors)
        return self.encode([self._brands.sub(" ", text) for text in self.read(passages)])

    def faults(self, passages: Ints, meanings: Floats) -> Floats:
        if self.encode:
            return fault_scores(meanings, self.encode)
        held = self.terms.held[passages]
        return np.asarray(_USUAL_FAULT - (held @ self.is_venting) / (held @ (self.is_venting | self.is_key)))

    def centred(self, passages: Ints, meanings: Floats, usual: Bools, stress: Floats) -> Floats:
        """Take off what the `usual` passages of each language share, and add the passages' rare words.

        An encoder makes much of nouns, and little of "late" or "cold". `stress` [terms] gives those their due.
        """
        held = csc_array(self.terms.held[passages] * (self._rarity * stress))
        columns = np.flatnonzero((np.diff(held.indptr) > 1) & (self.roles == Role.CONTENT))
        words = np.random.default_rng(0).standard_normal((len(columns), _WORD_DIMENSIONS), dtype=np.float32)
        codes, parts = self.corpus.codes[self.corpus.tokens.review_of_passage[passages]], []
        for part, weight in (
            (meanings.copy(), 1 - SAMPLE.word_weight),
            (unit(held[:, columns] @ words), SAMPLE.word_weight),
        ):
            for is_own in (codes == code for code in np.unique(codes)):
                part[is_own] -= part[is_own & usual].sum(axis=0) / ((is_own & usual).sum() + 1)
            parts.append(weight**0.5 * unit(part))
        return unit(np.hstack(parts, dtype=np.float32))

    @cached_property
    def _rarity(self) -> Floats:
        held = self.terms.held
        return np.asarray(np.log1p(held.shape[0] / held.sum(axis=0)) * (self.roles == Role.CONTENT), dtype=np.float32)

    @cached_property
    def _own_vectors(self) -> Floats:
        held, corpus = self.terms.held, self.corpus
        uses = held.sum(axis=0) * (self.roles == Role.CONTENT)
        vectors = np.zeros((len(uses), _OWN_DIMENSIONS), dtype=np.float32)
        if len(common := largest(uses, min(_OWN_TERMS, int((uses > 1).sum())))):
            levels = nearest_level(np.nan_to_num(corpus.values_or_polarity))[corpus.tokens.review_of_passage]
            generator = torch.Generator().manual_seed(0)
            found = word_vectors(held, common, _OWN_DIMENSIONS, generator, self._device, levels).cpu().numpy()
            vectors[common, : found.shape[1]] = found * self._rarity[common, None]
        return vectors

    @cached_property
    def _brands(self) -> re.Pattern[str]:
        names = (r"\W?".join(map(re.escape, name.split())) for name in self.corpus.masks.brand_names if len(name) > 1)
        return re.compile(rf"@\w+|\b(?:{'|'.join(sorted(names, key=len, reverse=True)) or '(?!)'})(?:'?s)?\b", re.I)


def fault_scores(meanings: Floats, encode: Encode) -> Floats:
    """Say how far each names something that a team could fix, by a ridge on example sentences."""
    examples = _examples()
    taught = encode([*examples["faults"], *examples["venting"], *examples["narrative"]])
    centred, signs = taught - taught.mean(axis=0), np.where(np.arange(len(taught)) < len(examples["faults"]), 1, -1)
    weights = centred.T @ np.linalg.solve(centred @ centred.T + np.eye(len(taught)), signs)
    return np.asarray((meanings - taught.mean(axis=0)) @ weights, dtype=np.float32)


def _parts_of_names(names: Sequence[str]) -> set[str]:
    """Return the words of the longer names: "Uber" stands for "UberEats", though it is not masked."""
    split = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().split() for name in names)
    return {each for words in split if len(words) > 1 for word in words for each in (word, word.removesuffix("s"))}


@cache
def _examples() -> dict[str, list[str]]:
    lists = tomllib.loads((files("model.text") / "lists" / "examples.toml").read_text(encoding="utf-8"))
    return {name: sentences.splitlines() for name, sentences in lists.items()}
