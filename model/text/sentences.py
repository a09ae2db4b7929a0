import re

import sentencex

_WIDE_SPACE = re.compile(r"[^\S\x00-\x7f]")


def sentences(text: str, language_code: str) -> list[str]:
    """Split a text into at least one sentence. Quotes are stored as positions in this list."""
    # sentencex panics on a space of several bytes between a capital and a full stop.
    return sentencex.segment(language_code, text if text.isascii() else _WIDE_SPACE.sub(" ", text)) or [text]
