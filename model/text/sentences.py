import sentencex


def sentences(text: str, language_code: str) -> list[str]:
    """Split a text into at least one sentence. Quotes are stored as positions in this list."""
    return sentencex.segment(language_code, text) or [text]
