"""Make parsed texts searchable. No model waits for it, so it runs beside them."""

from sqlalchemy import func, select

from model.text.search import index_entries
from service.base.full_text import store_entries
from service.readings.parses import load_parsed, unindexed
from service.records.reviews import Review
from worker.jobs import Job, Step
from worker.parsing import in_batches


def _run(job: Job) -> None:
    while not _index_waiting(job):
        pass


def _index_waiting(job: Job) -> bool:
    """Return False if a review went, or the texts are being parsed anew, while a batch was being indexed."""
    with job.reading() as (session, before):
        batches = in_batches(session, *unindexed(before), Review.id <= before.parsed_through)
    through = before.indexed_through
    for done, ids in enumerate(batches, start=1):
        with job.reading() as (session, _):
            written, parsed = load_parsed(session, before, ids)
        entries = index_entries(list(written.values()), parsed)
        with job.writing(done / len(batches)) as (session, market):
            existing = session.scalar(select(func.count()).where(Review.id.in_(ids)))
            if (market.indexed_through, market.languages, existing) != (through, before.languages, len(ids)):
                return False
            store_entries(session, market.id, ids, entries)
            market.indexed_through = through = ids[-1]
        job.worker.on_progress(done / len(batches), None)
    return True


STEP = Step("index", "light", _run, is_long=True)
