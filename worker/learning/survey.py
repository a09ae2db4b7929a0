"""Find which languages a market has, each time that its texts have grown by a twentieth."""

from sqlalchemy import func, select, update

from model.text.detection import market_languages
from service.base.bulk import in_chunks
from service.records.indexing import want_index
from service.records.reviews import Review, language_columns
from service.records.slices import mark_all_stale
from worker.jobs import Job
from worker.learning.planning import count_text_changes

_GROWTH = 1.05


def survey_languages(job: Job) -> None:
    with job.reading() as (session, market):
        changes, surveyed = count_text_changes(session, market), market.surveyed
    if changes < _GROWTH * surveyed:
        return
    was_older = not surveyed and _detect_older(job)
    with job.reading() as (session, market):
        sure = Review.market_id == market.id, Review.language_is_sure.is_(True), Review.text_length > 0, ~Review.is_copy
        counts = session.execute(select(Review.language, func.count()).where(*sure).group_by(Review.language)).all()
    with job.writing() as (session, market):
        found = market_languages({code: count for code, count in counts if code}, market.language)
        if was_older or found != market.languages:
            want_index(session, market, job.now)
            mark_all_stale(session, market, job.now)
        market.found_languages, market.surveyed = found, changes


def _detect_older(job: Job) -> bool:
    """Detect the languages of the reviews that an earlier release stored. Say whether there were any."""
    with job.reading() as (session, market):
        older = select(Review.id).where(Review.market_id == market.id, Review.language_is_sure.is_(None))
        ids = session.scalars(older).all()
    for some in in_chunks(ids):
        with job.writing() as (session, _):
            rows = session.execute(select(Review.id, Review.title, Review.text).where(Review.id.in_(some)))
            session.execute(update(Review), [{"id": at} | language_columns(title, text) for at, title, text in rows])
    return bool(ids)
