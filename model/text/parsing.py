"""Clean, cut and tokenise reviews. It is done once for each text, and all later work is on the result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Ints
from model.text.cleaning import cleaned, whole_text
from model.text.languages import language
from model.text.passages import passage_spans
from model.text.tokens import Tokens, tokenize


class Written(NamedTuple):
    """A review's words as they were stored."""

    title: str | None
    text: str | None
    language: str  # to cut and lemmatise it by


class Parsed(NamedTuple):
    texts: list[str]  # [D] cleaned
    spans: Ints  # [passages, 2] where each starts and ends in its text
    tokens: Tokens


def parse(reviews: Sequence[Written]) -> Parsed:
    texts = [whole_text(title and cleaned(title), text and cleaned(text)) for title, text, _ in reviews]
    languages = [language(each.language) for each in reviews]
    spans = passage_spans(texts, languages)
    passages = [[text[start:end] for start, end in own] for text, own in zip(texts, spans, strict=True)]
    flat = np.array([span for own in spans for span in own], dtype=np.int32).reshape(-1, 2)
    return Parsed(texts, flat, tokenize(passages, languages))
