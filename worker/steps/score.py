"""Bring scores and alerts up to date. No model holds it up."""

from collections.abc import Collection
from datetime import date

from service.records.brands import Names
from service.records.slices import Stale, stale_since
from service.results.alerts.changes import store_alerts
from service.results.alerts.watching import watch
from service.results.bursts import days_of_praise
from service.results.updating import Update, work_out
from worker.jobs import Job, Step


def _run(job: Job) -> None:
    with job.reading() as (session, market):
        (stale, relabelled), bursts = stale_since(session, market, job.work.done), days_of_praise(session, market)
    update = _update(job, stale, relabelled)
    # Surges and topic alerts follow from what has just been stored. The slices stay stale until the job ends.
    with job.reading() as (session, market):
        changes, good_until = watch(session, market, stale, job.now)
    if changes:
        with job.writing() as (session, market):
            store_alerts(session, market, changes, Names(session, market).by_id, job.now)
            bursts ^= days_of_praise(session, market)
        if bursts:  # which have come or gone, and count in no score move
            update = _update(job, {market.calendar.slice_on(day): None for _, day in bursts})
    job.due_at = min(filter(None, (update.good_until, good_until)), default=None)


def _update(job: Job, stale: Stale, relabelled: Collection[date] = ()) -> Update:
    with job.reading() as (session, market):
        update = work_out(session, market, stale, job.now, relabelled)
    with job.writing() as (session, market):
        update.store(session, market, job.now)
    return update


STEP = Step("score", "light", _run)
