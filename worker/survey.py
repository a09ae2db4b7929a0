"""Find which languages a market has, each time that its texts have grown by a twentieth."""

from sqlalchemy import func, select

from model.text.detection import market_languages
from service.records.reviews import Review
from service.records.slices import count_text_changes, mark_all_stale
from worker.jobs import Job

_GROWTH = 1.05


def survey_languages(job: Job) -> None:
    with job.reading() as (session, market):
        if (changes := count_text_changes(session, market)) < _GROWTH * market.surveyed:
            return
        sure = Review.market_id == market.id, Review.language_is_sure.is_(True), Review.text_length > 0, ~Review.is_copy
        counts = session.execute(select(Review.language, func.count()).where(*sure).group_by(Review.language)).all()
    with job.writing() as (session, market):
        found = market_languages({code: count for code, count in counts if code}, market.language)
        if found != market.languages:
            market.parsed_through = market.indexed_through = 0
            mark_all_stale(session, market, job.now)
        market.found_languages, market.surveyed = found, changes
