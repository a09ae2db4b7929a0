"""Work out, once, what an earlier release did not store of a market's reviews."""

from collections.abc import Iterator
from itertools import pairwise
from zlib import crc32

import regex
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from model.text.boilerplate import passage_digests
from model.text.parsing import parse
from service.base import limits
from service.base.bulk import in_chunks
from service.base.work import SETTLING_TIME, supersede
from service.readings.parses import load_written
from service.records import mending
from service.records.brands import Names
from service.records.corrections import Correction
from service.records.markets import Market, request_rebuild
from service.records.reviews import Review, language_columns
from service.records.slices import mark_all_stale
from worker.jobs import Job, Step

_EDGE = regex.compile(r"(?<!\S)(?=\S)|(?<=\S)(?!\S)|(?<=[\p{P}--'])", regex.V1)  # where a passage may start or end
_LONGEST = 1_000  # words and spaces


def _run(job: Job) -> None:
    with job.reading() as (session, market):
        stock = mending.find_stock_texts(session, market)
        brand_ids = {name.main_id for name in Names(session, market).by_id.values()}
    for ids in in_chunks(stock):
        with job.writing() as (session, market):
            mending.clear_texts(session, market, ids, job.now)
    while True:
        with job.writing() as (session, market):
            if not (mending.key_older_reviews(session, market, job.now) or _detect_languages(session, market)):
                break
    for brand_id in brand_ids:
        with job.writing() as (session, market):
            mending.remove_doubles(session, market, brand_id, job.now)
    with job.writing() as (session, market):
        _move_corrections(session, market)
        mark_all_stale(session, market, job.now)
        request_rebuild(session, market, job.now - SETTLING_TIME)


def _detect_languages(session: Session, market: Market) -> bool:
    """Say whether any review lacked one."""
    older = Review.market_id == market.id, Review.language_is_sure.is_(None)
    query = select(Review.id, Review.title, Review.text).where(*older).limit(limits.BATCH_REVIEWS)
    if rows := session.execute(query).all():
        session.execute(update(Review), [{"id": at} | language_columns(title, text) for at, title, text in rows])
        market.surveyed = market.parsed_through = market.indexed_through = 0
        for step in ("parse", "index"):  # each may hold a batch with the languages as they were
            supersede(session, step, market.id)
    return bool(rows)


def _move_corrections(session: Session, market: Market) -> None:
    """Version 0.2 knew a passage by the CRC of its text. The correction goes to the passages that are there now."""
    older = Correction.market_id == market.id, Correction.passage_digest.between(0, 2**32)
    for old in session.scalars(select(Correction).where(*older)).all():
        (text,), spans, tokens = parse(list(load_written(session, market, [old.review_id]).values()))
        keys = {"review_id": old.review_id, "topic_id": old.topic_id, "market_id": market.id, "belongs": old.belongs}
        session.delete(old)
        for start, end in _spans_with(old.passage_digest, text):
            for digest in passage_digests(tokens)[(spans[:, 0] < end) & (start < spans[:, 1])].tolist():
                session.merge(Correction(**keys, passage_digest=digest))


def _spans_with(crc: int, text: str) -> Iterator[tuple[int, int]]:
    edges = sorted({found.start() for found in _EDGE.finditer(text)})
    pieces = [regex.sub(r"[^\S\x00-\x7f]", " ", text[start:end]).encode() for start, end in pairwise(edges)]
    for first, start in enumerate(edges):
        running = 0
        for piece, end in zip(pieces[first : first + _LONGEST], edges[first + 1 :], strict=False):
            if (running := crc32(piece, running)) == crc:
                yield start, end


STEP = Step("backfill", "light", _run)
