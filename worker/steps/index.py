"""Index for search what was not indexed as it was stored: large writes, and all after an upgrade or a restore."""

from service.records.indexing import entries_of, next_unindexed, store_batch
from worker.jobs import Job, Step, TurnOver


def _run(job: Job) -> None:
    while True:
        with job.reading() as (session, before):
            if before.unindexed_from is None:
                return
            entries = entries_of(session, before, next_unindexed(session, before))
        with job.writing() as (session, market):
            if (market.unindexed_from, market.languages) == (before.unindexed_from, before.languages):
                store_batch(session, market, entries)
        if job.seconds > job.worker.light_turn_seconds:
            raise TurnOver


STEP = Step("index", "light", _run)
