"""English praise by negation, which the star model takes for a complaint until it is put plainly."""

import re

_CANNOT, _FEW_WORDS = r"\b(?:can(?:no|['\u2019])?t|can not|could ?(?:not|n['\u2019]?t))", r"(?:\w+ ){0,4}?"
_IDIOMS = {
    rf"{_CANNOT} ((?:recommend|thank|praise) {_FEW_WORDS})(?:highly )?enough\b": r"highly \1",
    rf"{_CANNOT} (?:be|have been) (?:any )?(?:happier|better|easier|more (?:pleased|satisfied|grateful))\b": "love it",
    rf"{_CANNOT} (?:say enough good|speak highly enough|get enough of)\b": "love",
    rf"\bnever ((?:had|been) {_FEW_WORDS})(?:denied|rejected|refused|declined|turned down)\b": r"always \1approved",
}


def put_plainly(text: str) -> str:
    for idiom, plain in _IDIOMS.items():
        text = re.sub(idiom, plain, text, flags=re.IGNORECASE)
    return text
