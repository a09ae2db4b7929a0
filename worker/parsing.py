"""Parse a market's new texts: a few in this process, and many on every core."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from model.text.parsing import Written, parse
from service.base.work import want
from service.readings.parses import load_written, store_parses, unparsed
from service.records.markets import Market
from service.records.reviews import Review
from worker.cores import on_every_core
from worker.jobs import Job, Step
from worker.survey import survey_languages

_MANY = 4  # batches, beyond which other processes are worth their start
_TEXTS_PER_BATCH, _CHARACTERS_PER_BATCH = 5_000, 2_500_000


def wait_for_parse(job: Job) -> None:
    """See to it that every text which was stored by now has been parsed."""
    job.worker.finish(PARSE, job.market.id, job.now)


def _parse_all(job: Job) -> None:
    survey_languages(job)
    while not _parse_waiting(job):
        pass


PARSE = Step("parse", "light", _parse_all, is_long=True)


def _parse_waiting(job: Job) -> bool:
    """Return False if a review went, or the market's languages changed, while a batch was being parsed."""
    with job.reading() as (session, before):
        batches, through = in_batches(session, *unparsed(before)), before.parsed_through
    loaded = (_load(job, before, ids) for ids in batches)
    tasks = ((written, (list(written.values()),)) for written in loaded)
    results = on_every_core(parse, tasks, is_worth_it=len(batches) > _MANY)
    for done, (ids, (written, parsed)) in enumerate(zip(batches, results, strict=True), start=1):
        with job.writing(done / len(batches)) as (session, market):
            existing = session.scalar(select(func.count()).where(Review.id.in_(written)))
            if (market.parsed_through, market.languages, existing) != (through, before.languages, len(written)):
                return False
            store_parses(session, market, written, parsed)
            want(session, "index", market.id, job.now)
            market.parsed_through = through = ids[-1]
        job.worker.on_progress(done / len(batches), None)
    return True


def in_batches(session: Session, *chosen: ColumnElement[bool]) -> list[list[int]]:
    """Return these reviews' ids, in rising order."""
    query = select(Review.id, Review.text_length).where(*chosen).order_by(Review.id)
    waiting = session.connection().execute(query).all()
    loads = np.cumsum([max(1 / _TEXTS_PER_BATCH, length / _CHARACTERS_PER_BATCH) for _, length in waiting])
    groups = groupby(zip(np.ceil(loads.round(6)).tolist(), waiting, strict=True), lambda pair: pair[0])
    return [[review_id for _, (review_id, _) in group] for _, group in groups]


def _load(job: Job, market: Market, ids: Sequence[int]) -> dict[int, Written]:
    with job.reading() as (session, _):
        return load_written(session, market, ids)
