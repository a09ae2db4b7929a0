"""Which reviews repeat another of their brand. Of those with one key, the earliest counts, and the rest are copies."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, tzinfo

import regex
from sqlalchemy import select
from sqlalchemy.orm import Session

from model.text.cleaning import whole_text
from model.text.tokens import normalised
from service.base.bulk import Row, in_chunks
from service.records.brands import Names
from service.records.reviews import Review, stored_rows

# Among 138,000 real reviews, two people often wrote the same 20 letters, seldom 30, and next to never 40.
_LEAST_LETTERS = 40
_LETTERS_PER_WIDE_CHARACTER = 2.5
_TEXT_BYTES = 8
_ASCII_BUT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_WIDE = regex.compile(r"[\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}]")
_MADE_UP_ID = re.compile(r"[0-9a-f]{24}-\d+")


def is_made_up(external_id: str) -> bool:
    """A review that came without an id is stored under such a one."""
    return _MADE_UP_ID.fullmatch(external_id) is not None


def made_up_id(seed: bytes) -> str:
    return f"{hashlib.blake2b(seed, digest_size=12).hexdigest()}-1"


def is_a_round_time(moment: datetime) -> bool:
    """Say whether it could be the start, middle or end of a day in some zone, as exports write for a bare date."""
    return (moment.minute % 15, moment.second) in ((0, 0), (14, 59))


def copy_key(row: Row, zone: tzinfo) -> bytes:
    """Return a digest of a long text alone, and of a short one followed by a digest of its id and day.

    Case, spacing and punctuation do not count. Nor does a title, unless it is needed to make the text long.
    """
    title, text = row.get("title"), row.get("text")
    letters = letters_of(text or title or "")
    if not is_long(letters) and title and is_long(whole := letters_of(whole_text(title, text))):
        letters = whole
    key = _digest(letters)
    if is_long(letters):
        return key
    # An id that was made of the content tells two sources' reviews apart only if that holds a time of day.
    needs_source = is_made_up(row["external_id"]) and is_a_round_time(row["posted_at"])
    source = row["source"].casefold() if needs_source else ""
    return key + _digest(repr((row["external_id"], source, row["posted_at"].astimezone(zone).toordinal())))


def precedence(row: Row, names: Names) -> tuple[object, ...]:
    """Order the reviews of one key, by nothing that depends on their order of arrival."""
    return row["posted_at"], row["rating"] is None, row["source"], row["external_id"], names.by_id[row["name_id"]].key


def originals_of(session: Session, copies: Sequence[Review]) -> dict[int, str]:
    """Return, by each copy's row, the id of the review that it repeats."""
    keys = {copy.copy_key for copy in copies}
    query = select(Review.brand_id, Review.copy_key, Review.external_id).where(
        Review.copy_key.in_(keys), ~Review.is_copy
    )
    found = {(brand_id, key): external_id for brand_id, key, external_id in session.execute(query)} if keys else {}
    return {copy.id: found[copy.brand_id, copy.copy_key] for copy in copies}


def twins_of(session: Session, names: Names, rows: Sequence[Row]) -> dict[int, list[Row]]:
    """Return, by each stored review's row, the same review under its brand's other names, as a merge leaves it."""

    def mark(row: Row) -> object:
        return row["brand_id"], row["source"].casefold(), row["external_id"], row["copy_key"]

    merged = {name.main_id for name in names.by_id.values() if name.name_id != name.main_id}
    rows, found = [row for row in rows if row["brand_id"] in merged and row["copy_key"]], defaultdict(list)
    name_ids = [name.id for name in names.by_id.values() if name.main_id in merged]
    for some in in_chunks(list({row["external_id"] for row in rows})):
        for other in stored_rows(session, Review.name_id.in_(name_ids), Review.external_id.in_(some)):
            found[mark(other)].append(other)
    return {row["id"]: [other for other in found[mark(row)] if other["name_id"] != row["name_id"]] for row in rows}


def letters_of(text: str) -> str:
    """Most texts are nearly all ASCII, which bytes sift several times as fast as a pattern does."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_BUT_LETTERS).decode().lower()
    sifted = normalised(text).casefold().encode().translate(None, _ASCII_BUT_LETTERS).decode()
    return _NOT_ASCII.sub(lambda run: _NO_LETTER.sub("", run[0]), sifted)


def is_long(letters: str) -> bool:
    start = letters[:_LEAST_LETTERS]
    wide = 0 if start.isascii() else len(_WIDE.findall(start))
    return len(start) + (_LETTERS_PER_WIDE_CHARACTER - 1) * wide >= _LEAST_LETTERS


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_TEXT_BYTES).digest()
