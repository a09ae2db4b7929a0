"""Brand names that may be one brand's: a slip of the keyboard apart, or one the beginning of the other."""

import re
from collections import defaultdict
from collections.abc import Collection

from service.records.brands import loose_key

_LEAST_LETTERS, _MOST_LETTERS, _MOST_SUGGESTED = 4, 40, 5


def similar_names(names: Collection[str]) -> dict[str, list[str]]:
    """Return, for each name, the others that are close to it."""
    whole, by_variant = defaultdict(set), defaultdict(set)
    for name in names:
        whole[_key(name)].add(name)
        for variant in _variants(_key(name)):
            by_variant[variant].add(name)
    found = {name: set[str]().union(*(by_variant[variant] for variant in _variants(_key(name)))) for name in names}
    for name in names:
        words = name.split()
        beginnings = (_key(" ".join(words[:count])) for count in range(1, len(words)) if not words[count].isdecimal())
        for shorter in (other for key in beginnings if len(key) >= _LEAST_LETTERS for other in whole.get(key, ())):
            found[name].add(shorter)
            found[shorter].add(name)
    return {name: sorted(others - {name})[:_MOST_SUGGESTED] for name, others in found.items()}


def _key(name: str) -> str:
    return loose_key(re.sub(r"(?i)\band\b", "", name).strip() or name)


def _variants(key: str) -> set[str]:
    """Two names that are a letter or a swap apart are the same once each has lost a letter at most."""
    may_lose = _LEAST_LETTERS <= len(key) <= _MOST_LETTERS
    return {key, *(key[:at] + key[at + 1 :] for at, letter in enumerate(key) if may_lose and letter.isalpha())}
