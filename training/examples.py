"""Training examples: the written sentences, sentences made from patterns, and both joined and disturbed."""

import re
import tomllib
from pathlib import Path
from random import Random

from model.text.tokens import spellings
from model.verdicts import Verdict

Words = list[str]

_FOLDER = Path(__file__).with_name("sentences")
_PATTERNS = tomllib.loads((_FOLDER / "patterns.toml").read_text(encoding="utf-8"))
_SPECIAL = {"OWN": "<own>", "RIVAL": "<rival>", "UNKNOWN": "<unknown>"}
_PUNCTUATION = ".!?"
_SHARES = {
    Verdict.COMPLAINT: 0.33,
    Verdict.PRAISE: 0.28,
    Verdict.NEUTRAL: 0.25,
    Verdict.REQUEST: 0.07,
    Verdict.OTHER_BRAND: 0.07,
}
SLOTS = {name: [each.replace("_", " ") for each in words.split()] for name, words in _PATTERNS["slots"].items()}


def words_of(sentence: str) -> Words:
    parts = re.split(rf"\b({'|'.join(_SPECIAL)})\b", sentence)
    words = (word for part in parts for word in ([_SPECIAL[part]] if part in _SPECIAL else spellings(part)))
    return [word.replace("'", "") for word in words]


_LINES = {each.label: (_FOLDER / f"{each.label}.txt").read_text(encoding="utf-8").splitlines() for each in Verdict}
WRITTEN = {verdict: list(map(words_of, _LINES[verdict.label])) for verdict in Verdict}


def all_words() -> Words:
    """Return each as often as it is used."""
    patterns = [re.sub(r"{\w+}", "", each) for own in _PATTERNS["patterns"].values() for each in own]
    listed = words_of(" ".join(patterns + [each for own in SLOTS.values() for each in own]))
    return listed + [word for own in WRITTEN.values() for sentence in own for word in sentence]


def passage(chance: Random) -> tuple[Words, Verdict]:
    """Real passages are longer than the written ones, and mostly because of the facts around their verdict."""
    verdict = _verdict(chance)
    words = _sentence(verdict, chance)
    while chance.random() < 0.25:
        parts = [_bare(words), _bare(_sentence(chance.choice([verdict, Verdict.NEUTRAL]), chance))]
        chance.shuffle(parts)
        words = [*parts[0], *chance.choice([["and"], [","], [",", "and"], ["so"], ["as"], ["when"], []]), *parts[1]]
    if chance.random() < 0.06:
        words = [chance.choice(["but", "and", "so", "however", "also"]), *words]
    if chance.random() < 0.6:
        words = _bare(words) + chance.choice([[], [], ["."], ["."], ["."], ["!"], [","], ["!", "!"], ["."] * 3])
    if len(words) > 6 and chance.random() < 0.4:  # stray words, so that no one word of a long passage decides
        words = [*words]
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(2, len(words))
            words[at:at] = _stretch(chance)
    if len(words) > 4 and verdict != Verdict.OTHER_BRAND and chance.random() < 0.01:
        words = [*words]  # a brand's name may also be an everyday word
        words[chance.randrange(1, len(words))] = "<rival>"
    return words, verdict


def run_on(chance: Random) -> tuple[Words, list[bool]]:
    """Return sentences run together, and mark the words that begin any but the first."""
    words, begins = list[str](), list[bool]()
    glue = chance.choice([[], [], [], [","], [","], ["and"], [",", "and"], ["-"]])
    lengths = range(2, chance.choice([4, 7, 100, 100]))  # terse clauses come together
    sides = chance.sample([Verdict.COMPLAINT, Verdict.PRAISE], 2) * 2 if chance.random() < 0.4 else []
    for at in range(chance.choice([1, 1, 2, 2, 2, 3])):
        clause = _bare(_sentence(sides[at] if sides else _verdict(chance), chance, lengths, written=0.5))
        if clause[0] in ("the", "i") and len(clause) > 3 and chance.random() < 0.3:
            clause = clause[1:]  # as hurried writers do
        if words:
            clause, words = ([*glue[-1:], *clause], words + glue[:-1]) if "and" in glue else (clause, words + glue)
        begins += [False] * (len(words) - len(begins)) + [bool(words)] + [False] * (len(clause) - 1)
        words = words + clause
    return words, begins


def _stretch(chance: Random) -> Words:
    words = _bare(chance.choice(WRITTEN[Verdict.NEUTRAL]))
    return words[chance.randint(0, len(words)) :][: chance.randint(1, 3)]


def _verdict(chance: Random) -> Verdict:
    return chance.choices(list(_SHARES), list(_SHARES.values()))[0]


def _sentence(verdict: Verdict, chance: Random, lengths: range = range(1, 100), written: float = 0.62) -> Words:
    while True:
        is_written = chance.random() < written
        words = chance.choice(WRITTEN[verdict]) if is_written else _from_a_pattern(verdict, chance)
        if len(_bare(words)) in lengths:
            return words


def _from_a_pattern(verdict: Verdict, chance: Random) -> Words:
    text = chance.choice(_PATTERNS["patterns"][verdict.label])
    while "{" in text:
        text = re.sub(r"{(\w+)}", lambda slot: chance.choice(SLOTS.get(slot[1]) or _LINES[slot[1]]), text)
    return words_of(text)


def _bare(words: Words) -> Words:
    return _bare(words[:-1]) if words and words[-1] in _PUNCTUATION else words
