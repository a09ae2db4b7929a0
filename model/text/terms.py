"""Every place in the tokens where a topic's term could stand: a lemma, a negated lemma, or a run of them."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from model.arrays import Ints
from model.text.keys import count_matrix, joined
from model.text.tokens import Tokens
from model.text.words import Role, Word

LONGEST_PHRASE = 3
NEGATION_REACH = 4  # tokens: "not be able to log"


@dataclass(frozen=True)
class Runs:
    """Runs of a fixed number of adjacent content words."""

    first: Ints  # [runs] which content word each begins at
    kind: Ints  # [runs] index into `keys`
    keys: Ints  # [kinds] sorted


@dataclass(frozen=True)
class Candidates:
    tokens: Tokens
    position: Ints  # [content words] in the tokens
    opening: Ints  # [content words] the position of the word's negator, else its own
    runs: list[Runs]  # of 1, 2 and 3 words

    @cached_property
    def passage(self) -> Ints:
        return self.tokens.passage[self.position]

    def review_counts(self, runs: Runs) -> Ints:
        """Count the reviews that hold each kind of run."""
        reviews = self.tokens.review_of_passage[self.passage[runs.first]]
        return np.diff(count_matrix(runs.kind, reviews, (len(runs.keys), self.tokens.reviews)).indptr)

    def spelling_keys(self, firsts: Ints, length: int) -> Ints:
        """Return a key for each run, equal where runs are written alike."""
        opening, last = self.opening[firsts], self.position[firsts + length - 1]
        places = (np.minimum(opening + step, last) for step in range(NEGATION_REACH + length))
        return reduce(joined, (self.tokens.form_keys[self.tokens.word[place]] for place in places))

    def spelling(self, first: int, length: int) -> str:
        """Spell out a run: one word as its lemma, several as they were written."""
        words = self._words(first, length)
        # The lemmatiser has the odd non-word ("mixe"), which no reviewer will have used. And "topping", the lemma of
        # "toppings", would be read back as "top", and lead to other reviews.
        if len(words) == 1 and words[0].lemma in self._own_lemmas:
            return words[0].lemma
        return self.as_written(first, length)

    def as_written(self, first: int, length: int) -> str:
        return " ".join(word.form for word in self._words(first, length))

    def _words(self, first: int, length: int) -> list[Word]:
        span = self.tokens.word[self.opening[first] : self.position[first + length - 1] + 1]
        return [self.tokens.words[index] for index in span.tolist()]

    @cached_property
    def _own_lemmas(self) -> set[str]:
        return {word.form for word in self.tokens.words if word.form == word.lemma}


def find_candidates(tokens: Tokens) -> Candidates:
    lemmas = tokens.lemma_keys[tokens.word]
    salient = np.flatnonzero(~tokens.having(Role.FUNCTION, Role.FILLER))
    content = tokens.role[salient] == Role.CONTENT
    # The last token ends a passage, so rolling it to the front negates nothing.
    position, before = salient[content], np.roll(salient, 1)[content]
    negated = (tokens.role[before] == Role.NEGATOR) & (position - before <= NEGATION_REACH)
    word_keys = np.where(negated, joined(lemmas[before], lemmas[position]), lemmas[position])

    joins_next = np.append(np.diff(position) == 1, False)
    first, keys, runs = np.arange(len(position)), word_keys, []
    for length in range(1, LONGEST_PHRASE + 1):
        kinds, kind = np.unique(keys, return_inverse=True)
        runs.append(Runs(first, kind, kinds))
        goes_on = joins_next[first + length - 1]
        first = first[goes_on]
        keys = joined(keys[goes_on], word_keys[first + length])
    return Candidates(tokens, position, np.where(negated, before, position), runs)
