"""Which encoding a text file has."""

import re
from itertools import filterfalse, islice
from operator import itemgetter
from typing import IO

import chardet

from service.base import limits
from service.base.errors import Invalid

_WESTERN = "cp1252"
# What Windows and Excel write. Left to choose among all that it knows, chardet mistakes these for their relatives.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(_WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "mac-roman"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
)
# How many times likelier than Windows-1252 another must be. On a few Western words, others often lead by a little.
_DOUBTFUL_LEAD, _SURE_LEAD = 2.5, 4
_SURE_LEADS = {"mac-roman": 1.3}  # it shares no accented letter with Windows-1252, and so hardly leads by chance
_NOISE = 0.01  # the confidence that one word can give any encoding
_WORD = re.compile(rb'[^\s,;"]+')
_TELLING_WORDS, _TELLING_CHUNKS = 500, 10
_CHUNK_BYTES = 1 << 16


def detect_encoding(stream: IO[bytes]) -> str:
    words = _telling_words(stream)
    stream.seek(0)
    if b"\0" not in (sample := stream.read(_CHUNK_BYTES)):  # neither UTF-16 nor binary
        # A few broken characters do not make UTF-8 another encoding. Reading refuses them.
        if 2 * sum(word == word.decode(errors="ignore").encode() for word in words) >= len(words):
            return "utf-8"
        sample = b" ".join(words)
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    best, kind = guesses[0]["encoding"], guesses[0]["mime_type"]
    if best is None and kind != "application/octet-stream":  # which it says of any stray control character
        raise Invalid(f"it is not text, but {kind}. A workbook or an archive needs its usual ending, such as .xlsx")
    if best is None or best.startswith("utf"):
        return best or "utf-8"
    western = next((guess["confidence"] + _NOISE for guess in guesses if guess["encoding"] == _WESTERN), None)
    if western is None or guesses[0]["confidence"] >= _SURE_LEADS.get(best, _SURE_LEAD) * western:
        return best
    differing = [word for word in words if _read(word, best) != _read(word, _WESTERN)]
    if differing and guesses[0]["confidence"] >= _DOUBTFUL_LEAD * western:
        raise Invalid(
            f"its encoding is in doubt. If it says {_read(differing[0], best)!r}, give --encoding {best}. "
            f"If it says {_read(differing[0], _WESTERN)!r}, give --encoding {_WESTERN}. Otherwise save it as UTF-8"
        )
    return _WESTERN


def _telling_words(stream: IO[bytes]) -> list[bytes]:
    """Return the first words that are not plain ASCII. They may come very late, and the rest would drown them."""
    found: dict[bytes, None] = {}
    chunks = iter(lambda: stream.read(_CHUNK_BYTES) + stream.readline(limits.LINE_CHARACTERS), b"")
    for chunk in islice(filterfalse(bytes.isascii, chunks), _TELLING_CHUNKS):
        found |= dict.fromkeys(
            islice(filterfalse(bytes.isascii, map(itemgetter(0), _WORD.finditer(chunk))), _TELLING_WORDS)
        )
    return list(found)[:_TELLING_WORDS]


def _read(word: bytes, encoding: str) -> str:
    return word.decode(encoding, "replace")[:40]
