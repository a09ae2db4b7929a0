"""Cut a text into passages: sentences, cut again where their verdict may turn."""

import re
from functools import cache

import sentencex

from model.text.languages import Language

_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
_TERSE = 3  # words, as in "slow delivery, friendly staff"
# The sentence splitter cuts neither at a line's end, nor beside a remark in brackets that is a sentence itself.
_LAYOUT = re.compile(r"\n\s*(?![\sa-z])|(?<=[.!?][\])])\s+|(?<=[\])])\s+(?=[A-Z])|(?<=[.!?])\s+(?=[\[(])")


def passage_spans(text: str, language: Language) -> list[tuple[int, int]]:
    """Return where each starts and ends. There is at least one."""
    # sentencex panics on a space of several bytes between a capital and a full stop.
    text, spans, end = text if text.isascii() else _WIDE_SPACE.sub(" ", text), [], 0
    for passage in _passages(text, language):
        start = text.index(passage, end)
        spans.append((start, end := start + len(passage)))
    return spans or [(0, 0)]


def _passages(text: str, language: Language) -> list[str]:
    blocks = _LAYOUT.split(text) if "\n" in text or "(" in text or "[" in text else [text]
    sentences = [sentence.strip() for block in blocks for sentence in sentencex.segment(language.code, block)]
    turn, found = _turn(language), list[str]()
    for sentence in filter(None, sentences):
        parts = [sentence]
        if turn.search(sentence):
            parts = _joined(turn.split(sentence), " ")
        if language.turn_pattern:
            parts = [piece for part in parts for piece in re.split(language.turn_pattern, part) if piece]
        for part in parts:
            found += _at_commas(part, language) if ", " in part else [part]
    return found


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
