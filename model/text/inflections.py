"""What all inflections of a word have in common, for search. It mends the dictionary's commonest slips in English."""

import regex
import simplemma

from model.text.languages import Language
from model.text.words import Role, analyse

_CONTRACTION = regex.compile(r"(.+?)(?:n'?t|not)")
_CLIPPED_VERBS = {"ca": "can", "wo": "will", "ai": "be"}
_LETTER_TOO_MANY = regex.compile(r"..(?:[wxy]|ss|[cs]h|nk|rd|lop|sit)e$|...(?:[eo]ll|err)$")  # "mixe", "cancell"
_PLURAL = regex.compile(r"...[^isu]s$")
_IRREGULAR = {
    form: base
    for base, forms in {
        "begin": "beginning",
        "break": "broke",
        "build": "building",
        "buy": "buying",
        "feed": "feeding",
        "feel": "feeling",
        "find": "finding found",
        "freeze": "freezing",
        "go": "gan",
        "hear": "hearing",
        "sing": "singe",
        "sit": "sitting",
        "write": "writing",
    }.items()
    for form in forms.split()
}


def base_forms(spelling: str, language: Language) -> list[str]:
    """Return one, or two for a contraction: "didn't" is "did not"."""
    if (
        len(spelling) == 1 or language.dictionary is None or any(map(str.isdigit, spelling))
    ):  # "iphone15" is not "iphone14"
        return [spelling]
    word = analyse(spelling, language)
    lemma = analyse(word.lemma, language).lemma  # "toppings" gives "topping", which gives "top"
    if language.code != "en":
        return [lemma]
    if word.role == Role.NEGATOR and (parts := _CONTRACTION.fullmatch(spelling)):
        return [*base_forms(_CLIPPED_VERBS.get(parts[1], parts[1]), language), word.lemma]
    return [_IRREGULAR.get(word.lemma) or _english_base(lemma, language)]


def _english_base(lemma: str, language: Language) -> str:
    if not simplemma.is_known(lemma, "en"):
        return lemma[:-1] if _PLURAL.search(lemma) else lemma  # "mojitos"
    if len(lemma) > 5 and lemma.endswith("ing") and simplemma.is_known(past := f"{lemma[:-3]}ed", "en"):
        verb = analyse(past, language)  # "billing" goes where "billed" does
        lemma = lemma if verb.role == Role.FUNCTION else verb.lemma
    return lemma[:-1] if _LETTER_TOO_MANY.search(lemma) and simplemma.is_known(lemma[:-1], "en") else lemma
