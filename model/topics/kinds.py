"""What kind of word a term is in a complaint, and which terms mean the same. An English thesaurus teaches both."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from model.arrays import Bools, Floats, unit
from model.settings import CONCEPTS
from model.text.embeddings import SPECIAL_WORDS, UNKNOWN, word_index
from model.text.languages import language, read_list
from model.text.words import Word, analyse
from model.topics.meaning import Encode


class Kind(IntEnum):
    FAULT = 0  # "cold", "crash"
    FLAW = 1  # "wrong", "slow"
    SUBJECT = 2  # "refund", "battery"
    UNKNOWN = 3  # most such words are names of features, or slang
    THING = 4  # "order", "account"
    ACTION = 5  # "work", "receive"
    PLAIN = 6  # "tell", "yesterday"
    VENTING = 7  # "awful", "scam"


class Sense(NamedTuple):
    kind: Kind
    name: str  # the same for words that mean the same
    is_understood: bool = True  # by the encoder


class _Nearest(NamedTuple):
    english: str
    cosine: float
    nonsense: float  # its cosine with made-up words


NOUNS = Kind.SUBJECT, Kind.UNKNOWN, Kind.THING

# "No refund" is a fault, "not work" is a flaw, and "not cold" is nothing.
_NEGATED = dict.fromkeys((Kind.SUBJECT, Kind.UNKNOWN), Kind.FAULT)
_NEGATED |= dict.fromkeys((Kind.FLAW, Kind.THING, Kind.ACTION), Kind.FLAW)
_NOT = "not-"
_NONSENSE = ["blorf", "zukti", "wamble", "ngeru", "klopet", "vimra", "strud", "pahlo"]


@cache
def thesaurus() -> dict[str, Sense]:
    lists = read_list("kinds")
    entries = ((Kind[kind.upper()], entry.split("/")) for kind, own in lists.items() for entry in own.split())
    return {word: Sense(kind, words[0]) for kind, words in entries for word in words}


def senses_of(words: Sequence[Word], is_negated: Bools, encode: Encode) -> list[Sense]:
    foreign = [word for word in words if word.language.code != "en"]
    nearest = dict(zip(foreign, _nearest_english(foreign, encode), strict=True)) if foreign else {}
    return [
        _translated(word, nearest[word], negated) if word in nearest else _sense(word, _in_english(word), negated)
        for word, negated in zip(words, is_negated.tolist(), strict=True)
    ]


def _sense(word: Word, english: str | None, is_negated: bool) -> Sense:
    sense = thesaurus().get(english, Sense(Kind.PLAIN, english)) if english else Sense(Kind.UNKNOWN, word.lemma)
    if not is_negated:
        return sense
    return thesaurus().get(f"{_NOT}{english}", Sense(_NEGATED.get(sense.kind, Kind.PLAIN), _NOT + sense.name))


def _translated(word: Word, nearest: _Nearest, is_negated: bool) -> Sense:
    """A loose translation makes no synonym. It still shows that a word is a fault, or that it names no subject."""
    if word.form in thesaurus():
        return _sense(word, word.form, is_negated)
    sense = _sense(word, nearest.english, is_negated)
    if nearest.cosine >= CONCEPTS.least_cosine and nearest.nonsense < CONCEPTS.nonsense_cosine:
        return sense
    is_understood = nearest.nonsense < CONCEPTS.loose_nonsense
    if is_understood and nearest.cosine >= CONCEPTS.loose_cosine and not is_negated and sense.kind not in NOUNS:
        return Sense(sense.kind, word.lemma)
    return _sense(word, None, is_negated)._replace(is_understood=is_understood)


def _in_english(word: Word) -> str | None:
    """Return the spelling to look up, or None if the word is unknown."""
    index, spellings = word_index(), [word.form, word.lemma]
    if word.lemma not in index.rows:  # the lemmatiser gives "playe", and people type "recieve"
        spellings += [word.lemma[:-1], index.words[index.row(word)]]
    return next(filter(thesaurus().__contains__, spellings), None if index.row(word) == UNKNOWN else word.lemma)


def _nearest_english(words: Sequence[Word], encode: Encode) -> list[_Nearest]:
    english, examples, centre, nonsense = _examples(encode)
    vectors = unit(encode([word.form for word in words]) - centre)
    cosines = vectors @ examples.T
    forms = (english[at] for at in cosines.argmax(axis=1))
    lemmas = (form if form in thesaurus() else analyse(form, language("en")).lemma for form in forms)
    return list(map(_Nearest, lemmas, cosines.max(axis=1).tolist(), (vectors @ nonsense).tolist()))


def _examples(encode: Encode) -> tuple[list[str], Floats, Floats, Floats]:
    """The encoder puts the words that it does not know in one corner, where they would all be each other's synonyms."""
    common = word_index().words[len(SPECIAL_WORDS) :][: CONCEPTS.common_words]
    words = [word for word, sense in thesaurus().items() if word == sense.name and not word.startswith(_NOT)]
    words += [word for word in common if word.isalpha() and word not in thesaurus()]
    vectors = encode([*words, *_NONSENSE])
    centre = vectors.mean(axis=0)
    examples, nonsense = unit(vectors[: len(words)] - centre), unit(vectors[len(words) :].mean(axis=0) - centre)
    return words, examples * (examples @ nonsense < CONCEPTS.nonsense_cosine)[:, None], centre, nonsense
