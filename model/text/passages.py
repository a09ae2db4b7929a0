"""Cut a text into passages: sentences, cut again where their verdict may turn."""

import re
from functools import cache

import sentencex

from model.text.languages import Language

_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
_TERSE = 3  # words, as in "slow delivery, friendly staff"


def passages(text: str, language: Language) -> list[str]:
    """Return at least one. Quotes are stored as places in this list."""
    # sentencex panics on a space of several bytes between a capital and a full stop.
    sentences = sentencex.segment(language.code, text if text.isascii() else _WIDE_SPACE.sub(" ", text))
    turn, found = _turn(language), list[str]()
    for sentence in filter(None, map(str.strip, sentences)):
        parts = [sentence]
        if turn.search(sentence):
            parts = _joined(turn.split(sentence), " ")
        if language.turn_pattern:
            parts = [piece for part in parts for piece in re.split(language.turn_pattern, part) if piece]
        for part in parts:
            found += _at_commas(part, language) if ", " in part else [part]
    return found or [text]


@cache
def _turn(language: Language) -> re.Pattern[str]:
    return re.compile(rf" (?=(?:{'|'.join(sorted(language.turns)) or '(?!)'})\b)|(?<=;) ", re.IGNORECASE)


def _joined(parts: list[str], glue: str) -> list[str]:
    """A single word stays with its neighbour, and so does the rest of "nothing but trouble"."""
    whole = parts[:1]
    for part in parts[1:]:
        if " " in part and " " in whole[-1] and not whole[-1].endswith(("nothing", "anything")):
            whole.append(part)
        else:
            whole[-1] += glue + part
    return whole


def _at_commas(sentence: str, language: Language) -> list[str]:
    """Cut between two parts that are both terse, or that both give a verdict."""
    parts = sentence.split(", ")
    words = [part.lower().rstrip(".!").split() for part in parts]
    whole = parts[:1]
    for part, before, after in zip(parts[1:], words, words[1:], strict=False):
        shorter, longer = sorted((len(before), len(after)))
        both_judge = not language.verdicts.isdisjoint(before) and not language.verdicts.isdisjoint(after)
        if shorter > 1 and (longer <= _TERSE or both_judge):
            whole[-1] += ","
            whole.append(part)
        else:
            whole[-1] += f", {part}"
    return whole
