"""Find the terms that no text holds any more."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

import numpy as np

from model.text.keys import joined
from model.text.tokens import Tokens
from model.text.words import key_of


def not_held(terms: Iterable[str], tokens: Tokens) -> set[str]:
    """A term is a lemma, or words as they were written, with spaces between them."""
    by_length, missing = defaultdict[int, list[str]](list), set[str]()
    for term in terms:
        by_length[term.count(" ") + 1].append(term)
    for length, alike in by_length.items():
        parts = np.array([list(map(key_of, term.split(" "))) for term in alike]).T
        opens = np.isin(tokens.form_keys, parts[0])[tokens.word[: max(len(tokens.word) - length + 1, 0)]]
        starts = np.flatnonzero(opens)
        held = reduce(joined, (tokens.form_keys[tokens.word[starts + step]] for step in range(length)))
        is_held = np.isin(reduce(joined, parts), np.append(held, tokens.lemma_keys))
        missing.update(alike[at] for at in np.flatnonzero(~is_held))
    return missing
