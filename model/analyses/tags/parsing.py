"""Phrases from spaCy's dependency parser, for English, where its small model is installed."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from model.analyses.tags.phrases import Stems, Use

_MODEL = "en_core_web_sm"
_LONGEST_TEXT = 10_000  # characters


def has_parser(language: str) -> bool:
    return language == "en" and all(map(find_spec, ("spacy", _MODEL)))


def parse_phrases(texts: Sequence[str], stems: Stems) -> list[Use]:
    """Keep the pairs whose words are both telling ones of that review. So no brand's name and no foreign text is."""
    words, uses = stems.tokens.words, []
    places = stems.tokens.review.searchsorted(range(len(texts) + 1))
    for review, document in enumerate(_parser().pipe(text[:_LONGEST_TEXT] for text in texts)):
        own = (at for at in range(places[review], places[review + 1]) if stems.telling[at])
        stem_of = {words[stems.tokens.word[at]].form: stems.names[stems.stem[at]] for at in own}
        pairs = ((stem_of.get(modifier.lower_), stem_of.get(noun.lower_)) for modifier, noun in _about_nouns(document))
        uses += sorted({Use(review, f"{one} {two}") for one, two in pairs if one and two and one != two})
    return uses


def _about_nouns(document: Any) -> Iterator[tuple[Any, Any]]:
    """Yield (modifier, noun) for the paper's three kinds of dependency: amod, compound and nsubj."""
    for token in document:
        if token.dep_ in ("amod", "compound") and token.head.pos_ in ("NOUN", "PROPN"):
            if not _is_negated(token) and not _is_negated(token.head):
                yield token, token.head
        elif token.dep_ == "nsubj" and token.pos_ == "NOUN" and not _is_negated(token.head):
            yield from ((said, token) for said in token.head.children if said.dep_ == "acomp" and not _is_negated(said))


def _is_negated(token: Any) -> bool:
    return any(child.dep_ == "neg" or child.lower_ == "no" for child in token.children)


@cache
def _parser() -> Any:
    return import_module(_MODEL).load(exclude=["ner", "lemmatizer"])
