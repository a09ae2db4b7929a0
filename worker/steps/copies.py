"""Find the copies, stock sentences and doubles among what an earlier release stored. New reviews need none of it."""

from service.base.bulk import in_chunks
from service.records import mending
from service.records.brands import Names
from worker.jobs import Job, Step


def _run(job: Job) -> None:
    with job.reading() as (session, market):
        stock = mending.find_stock_texts(session, market)
        brand_ids = {name.main_id for name in Names(session, market).by_id.values()}
    for ids in in_chunks(stock):
        with job.writing() as (session, market):
            mending.clear_texts(session, market, ids, job.now)
    while True:
        with job.writing() as (session, market):
            if not mending.key_older_reviews(session, market, job.now):
                break
    for brand_id in brand_ids:
        with job.writing() as (session, market):
            mending.remove_doubles(session, market, brand_id, job.now)


STEP = Step("copies", "light", _run)
