"""Take out of a text what its author did not say: markup, links, codes, a shop's reply and stock sentences."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from zlib import crc32

_BLOCK_TAGS, _INLINE_TAGS = (
    "br|p|div|li|ul|ol|h[1-6]|hr|tr|td|table|blockquote",
    "a|b|i|u|em|strong|span|font|img|small",
)
_BLOCK_CODES, _INLINE_CODES = (
    r"h[1-6]|hr|list|olist|\*|quote|table|tr|td|th",
    "b|i|u|s|url|img|spoiler|strike|color|size",
)
_BREAK = re.compile(rf"(?:</?(?:{_BLOCK_TAGS})\b[^<>]{{0,300}}>|\[/?(?:{_BLOCK_CODES})(?:=[^][]{{0,300}})?\])+", re.I)
_MARKUP = re.compile(
    rf"</?(?:{_INLINE_TAGS})(?:\s[^<>]{{0,300}})?/?>|\[/?(?:{_INLINE_CODES})(?:=[^][]{{0,300}})?\]", re.I
)
_LINK = re.compile(r"(?:https?://|www\.)\S*[^\s.,;:!?)]|(?<![\w.+-])[\w.+-]{0,64}@\w[\w.-]*\w", re.I)
# "AB12-99X", "#88213" and "20240117", but not "PS5", "covid19", "200ml" or "2024".
_CODE = re.compile(r"(?<![\w#$€£.,-])(?:#\w*\d\w*|\d{6,}|(?=(?:[A-Z-]*\d){3})(?=[\d-]*[A-Z])[A-Z\d-]{6,})\b")
_THREE_DIGITS = re.compile(r"\d\D{0,6}\d\D{0,6}\d")
_REPLY = re.compile(
    r"(?:^|(?<=[\n.!?\])]))[ \t*\[(-]{0,8}(?:(?:reply|response) from (?:the )?[^\n:.!?]{1,60}"
    r"|(?:developer|owner|seller|company|management|business|store|shop)(?:'s)? (?:reply|response))[ *\])]{0,4}[:\n]",
    re.I,
)
_DIGITS = re.compile(r"\d+")
_SENTENCE_END = re.compile(r"((?<=[.!?\])])\s+|\s*\n\s*)")

_LEAST_WORDS, _LEAST_TEXTS, _LEAST_SHARE, _IN_ONE_PLACE = 6, 15, 0.004, 0.9
_LEAST_REST = 20  # characters: a platform adds its sentence to a text that says something without it


def cleaned(text: str, stock: Set[int] = frozenset()) -> str:
    """`stock` comes from `stock_sentences`. Each check for a character spares most texts a pattern."""
    if "&" in text:
        text = html.unescape(html.unescape(text))
    if "<" in text or "[" in text:
        text = _MARKUP.sub("", _BREAK.sub("\n\n", text))
    if "@" in text or "://" in text or "www." in text:
        text = _LINK.sub("", text)
    if _THREE_DIGITS.search(text):
        text = _CODE.sub("", text)
    if ("eply" in text or "esponse" in text) and (reply := _REPLY.search(text)):
        text = text[: reply.start()]
    if stock:
        pieces = _SENTENCE_END.split(text)
        text = "".join(piece for piece in pieces if _digest(piece) not in stock)
    return text.strip()


def stock_sentences(texts: Sequence[str]) -> set[int]:
    """Return digests of the sentences that a platform adds: many texts have them, letter for letter, in one place.

    People repeat each other too, but only in short sentences, or anywhere in their texts.
    """
    places = defaultdict[str, Counter[int]](Counter)
    for text in {_DIGITS.sub("", text): cleaned(text) for text in texts}.values():
        sentences = _SENTENCE_END.split(text)[::2]
        for at, sentence in enumerate(sentences):
            is_marked = sentence[:1] + sentence[-1:] in ("[]", "()")
            if len(text) - len(sentence) >= _LEAST_REST and (is_marked or sentence.count(" ") >= _LEAST_WORDS - 1):
                places[sentence].update((at, at - len(sentences)))
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(texts))
    return {
        _digest(sentence)
        for sentence, counts in places.items()
        if counts.total() >= 2 * least and max(counts.values()) >= _IN_ONE_PLACE * counts.total() / 2
    }


def _digest(sentence: str) -> int:
    return crc32(sentence.encode())
