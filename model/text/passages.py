"""Cut a text into passages: sentences, cut again where their verdict may turn."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import regex
import sentencex

from model.text.clauses import Sentence, cut_clauses
from model.text.headings import CON_MARKS, PRO_MARKS, heading_starts
from model.text.languages import Language

_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")
_TERSE = 3  # words, as in "slow delivery, friendly staff"
_STOPS = frozenset(".!?")
_WRAPPED_LINE = 40  # characters, at least
_BULLETS = f"•▪●{PRO_MARKS[1:]}{CON_MARKS}"
_EMOJI = rf"[[\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}\ufe0f\u200d]--[{_BULLETS}®™©]]"
_SYMBOL = re.compile(r"[•\u25aa-\u2b55\U0001f000-\U0001faff]")
# A text is cut at the end of each match of these, which the sentence splitter passes over.
_SYMBOLS = regex.compile(rf"(?V1)\s(?=[{_BULLETS}]\W{{0,2}}\w)|(?<=\w\w\W{{0,2}}){_EMOJI}{{1,20}} *(?=\p{{Lu}})")
_BRACKETS = re.compile(r"[\])](?:(?<=[.!?].)\s+|\s+(?=[A-Z]))|[.!?]\s+(?=[\[(])")
_TRAILING_OFF = re.compile(r"[.!](?<=\w.)(?:\.{2,9}|!{1,9})\s*(?=\w+[ '])")
_NO_SPACE = re.compile(r"[.!?](?<=[a-z]{3}.)(?!(?:com?|net|org|io|app)\b)(?=[A-Za-z][a-z']* [a-z])")
_ITEM_NUMBER = re.compile(r"\d\d?[.)]")
_NUMBERING = re.compile(r"\s(?=\d[.)] [^\W\d])")


def passage_spans(texts: Sequence[str], languages: Sequence[Language]) -> list[list[tuple[int, int]]]:
    """Return where each of a text's passages starts and ends. Each text has at least one."""
    # sentencex panics on a space of several bytes between a capital and a full stop.
    texts = [text if text.isascii() else _WIDE_SPACE.sub(" ", text) for text in texts]
    parsed = [(text, list(_sentences(text, rules)), rules) for text, rules in zip(texts, languages, strict=True)]
    clauses = cut_clauses(each for _, sentences, rules in parsed if rules.code == "en" for each in sentences)

    def cut(sentence: Sentence, rules: Language) -> list[str]:
        return clauses.get(sentence, [sentence.text]) if rules.code == "en" else _at_commas(sentence.text, rules)

    return [_spans(text, [part for each in own for part in cut(each, rules)]) for text, own, rules in parsed]


def _spans(text: str, passages: list[str]) -> list[tuple[int, int]]:
    spans, end = list[tuple[int, int]](), 0
    for passage in passages:
        start = text.index(passage, end)
        end = start + len(passage)
        if spans and _ITEM_NUMBER.fullmatch(text, *spans[-1]):  # the splitter takes it for a sentence
            start = spans.pop()[0]
        spans.append((start, end))
    return spans or [(0, 0)]


def _sentences(text: str, language: Language) -> Iterator[Sentence]:
    """They are cut already at words such as "but"."""
    blocks, turn = filter(str.strip, _blocks(text)), _turn(language)
    sentences = [sentence.strip() for block in blocks for sentence in sentencex.segment(language.code, block)]
    for sentence in filter(None, sentences):
        parts = _joined(parts, " ") if len(parts := turn.split(sentence)) > 1 else parts
        if language.turn_pattern:
            parts = [piece for part in parts for piece in re.split(language.turn_pattern, part) if piece]
        for part in parts:
            yield Sentence(part, not _STOPS.isdisjoint(sentence[-3:]))


def _blocks(text: str) -> list[str]:
    """Cut where the layout does. Each check for a character spares most texts a pattern."""
    patterns = (
        (_BRACKETS, "(" in text or "[" in text),
        (_TRAILING_OFF, "..." in text or "!!" in text),
        (_NO_SPACE, True),
        (_NUMBERING, ("1. " in text and "2. " in text) or ("1) " in text and "2) " in text)),
        (_SYMBOLS, not text.isascii() and _SYMBOL.search(text)),
    )
    cuts = {found.end() for pattern, may_match in patterns if may_match for found in pattern.finditer(text)}
    cuts.update(_line_starts(text) if "\n" in text else (), heading_starts(text) if ":" in text else ())
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text)])]


def _line_starts(text: str) -> Iterator[int]:
    """Leave out those that go on with a sentence that was wrapped."""
    start = 0
    for line, following in pairwise(text.split("\n")):
        start += len(line) + 1
        if len(line) < _WRAPPED_LINE or not following.lstrip()[:1].islower():
            yield start


@cache
def _turn(language: Language) -> re.Pattern[str]:
    return re.compile(rf" (?:(?=(?i:{'|'.join(sorted(language.turns)) or '(?!)'})\b)|(?<=; ))")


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
