"""A quote in the Brief has no review around it."""

from collections.abc import Sequence

from service.results.drivers.schemas import QuoteOut

_LONGEST = 160


def best_quote(quotes: Sequence[QuoteOut]) -> str | None:
    """Prefer one that fits, and that does not begin in the midst of a sentence."""
    texts = (quote.text for quote in quotes)
    text = min(texts, key=lambda text: (len(text) > _LONGEST, text[:1].islower()), default="")
    if len(text) > _LONGEST:
        return text[:_LONGEST].rsplit(" ", 1)[0] + "\N{HORIZONTAL ELLIPSIS}"
    return text or None
