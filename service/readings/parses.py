"""Each text's passages and tokens, as the `parse` step stores them. A passage is known by its review and its place."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Mapped, Session

from model.packing import pack_rows, unpack_rows
from model.text.cleaning import whole_text
from model.text.parsing import Parsed, Written, parse
from service.base.bulk import in_chunks, insert_columns
from service.base.columns import Table, owned_by
from service.readings.lexicon import Lexicon, number_words
from service.records.languages import review_language
from service.records.markets import Market
from service.records.reviews import Review


class Parse(Table):
    __tablename__ = "parses"

    review_id: Mapped[int] = owned_by("reviews", primary_key=True, autoincrement=False)
    passages: Mapped[int]
    spans: Mapped[bytes]  # each passage's start and end in the text
    tokens: Mapped[bytes]  # numbers in the market's lexicon
    cleaned: Mapped[str | None]  # the text, where it differs from the review's own


class CutText(NamedTuple):
    text: str
    passages: list[str]


def unparsed(market: Market) -> tuple[ColumnElement[bool], ...]:
    return _texts_after(market, market.parsed_through)


def unindexed(market: Market) -> tuple[ColumnElement[bool], ...]:
    return _texts_after(market, market.indexed_through)


def _texts_after(market: Market, last: int) -> tuple[ColumnElement[bool], ...]:
    """A market's writes take turns, so its own reviews' ids do rise in the order of commits."""
    # With "+ 0", the database walks the ids.
    return Review.id > last, Review.market_id + 0 == market.id, Review.text_length > 0


def load_written(session: Session, market: Market, ids: Collection[int]) -> dict[int, Written]:
    """A text in a stray language is parsed by the main one's rules, since a search is read by those."""
    query = select(Review.id, Review.title, Review.text, review_language(market)).where(Review.id.in_(ids))
    rows, languages = session.connection().execute(query.order_by(Review.id)), market.languages
    return {at: Written(title, text, code if code in languages else languages[0]) for at, title, text, code in rows}


def load_parsed(session: Session, market: Market, ids: Collection[int]) -> tuple[dict[int, Written], Parsed]:
    """Return what `store_parses` was given, for those that still exist."""
    query = select(Parse.cleaned, Parse.passages, Parse.spans, Parse.tokens).where(Parse.review_id.in_(ids))
    rows = session.connection().execute(query.order_by(Parse.review_id)).all()
    written = load_written(session, market, ids)
    cleaned, passages, spans, tokens = list(zip(*rows, strict=True)) or [()] * 4
    pairs = zip(written.values(), cleaned, strict=True)
    return written, Parsed(
        [whole_text(each.title, each.text) if text is None else text for each, text in pairs],
        unpack_rows(spans).reshape(-1, 2),
        Lexicon(market.id).tokens(session, unpack_rows(tokens), passages),
    )


def store_parses(session: Session, market: Market, written: dict[int, Written], parsed: Parsed) -> None:
    """The caller holds the market's lock."""
    tokens, ids = parsed.tokens, list(written)
    numbers = number_words(session, market.id, tokens)[tokens.word]
    pairs = zip(written.values(), parsed.texts, strict=True)
    columns = {
        "review_id": ids,
        "passages": np.diff(tokens.first_passage).tolist(),
        "spans": pack_rows(parsed.spans.ravel(), 2 * tokens.first_passage),
        "tokens": pack_rows(numbers, tokens.passage.searchsorted(tokens.first_passage)),
        "cleaned": [None if text == whole_text(each.title, each.text) else text for each, text in pairs],
    }
    session.connection().execute(delete(Parse).where(Parse.review_id.in_(ids)))
    insert_columns(session.connection(), Parse.__table__, columns)


def cut_texts(session: Session, market: Market, ids: Sequence[int]) -> dict[int, CutText]:
    """Leave out those that are gone. Just after an upgrade, results may point to texts that are not parsed yet."""
    query = select(Review.id, Review.title, Review.text, Parse.cleaned, Parse.passages, Parse.spans).outerjoin(Parse)
    rows = [
        row for some in in_chunks(ids) for row in session.connection().execute(query.where(Review.id.in_(some))).all()
    ]
    stored, found = iter(unpack_rows([row.spans or b"" for row in rows]).reshape(-1, 2).tolist()), {}
    for review_id, title, own, cleaned, passages, _ in rows:
        if passages is None:
            (text,), parsed, _ = parse(list(load_written(session, market, [review_id]).values()))
            spans = parsed.tolist()
        else:
            text, spans = whole_text(title, own) if cleaned is None else cleaned, islice(stored, passages)
        found[review_id] = CutText(text, [text[start:end] for start, end in spans])
    return found
