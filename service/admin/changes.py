"""Change a market's settings, and what was stored under the old ones."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from service.admin.markets import NOT_COLUMNS, MarketChange, flush_name
from service.base import limits
from service.base.errors import Invalid
from service.base.work import want_again
from service.intake.feeds.links import FILE
from service.readings.fits import Fit, Mention
from service.readings.topics import all_topics
from service.records.alert_settings import change_alert_settings
from service.records.alerts import Alert
from service.records.calendar import Calendar
from service.records.feeds import Feed
from service.records.markets import Market, parse_again, request_rebuild
from service.records.reviews import Review, time_as_it_came, time_columns
from service.records.scale import Scale, convert
from service.records.slices import Slice, Stale, mark_all_stale
from service.records.writing import ReviewWriter
from service.results.analyses.state import choose_analyses
from service.results.scores.day_tallies import DayTally
from service.results.scores.tables import Score, SeriesState, Tally
from service.results.scores.text_tallies import TextTally
from service.results.scores.topic_tallies import TopicTally
from service.results.updating import work_out

_MODEL_SETTINGS = {"slice", "timezone", "mode", "language", "pretrained", "topics", "warm_up"}
_TIME_TO_CHANGE_BACK = timedelta(days=1)


def change_market(session: Session, market: Market, change: MarketChange, now: datetime) -> None:
    calendar, scale = market.calendar, market.rating_scale
    change_alert_settings(session, market, change.alerts, now)
    if "analyses" in change.model_fields_set:
        choose_analyses(session, market, change.analyses, now)
    changed = {name for name in change.model_fields_set - NOT_COLUMNS if getattr(change, name) != getattr(market, name)}
    for name in changed:
        setattr(market, name, getattr(change, name))
    flush_name(session, market.name)
    if "language" in changed and market.found_languages is None:
        parse_again(session, market, now)
    if "rating_scale" in changed:
        _convert_ratings(session, market, scale, now)
    if changed & {"slice", "timezone"}:
        _cut_again(session, market, calendar, now)
    if "timezone" in changed:
        want_again(session, "digest", market.id, now)
    if changed & _MODEL_SETTINGS:
        request_rebuild(session, market, now)


def _convert_ratings(session: Session, market: Market, old: Scale, now: datetime) -> None:
    """Keep each rating's place on the scale, so that no score moves."""
    rated = Review.market_id == market.id, Review.rating.is_not(None)
    rows = session.execute(select(Review.id, Review.rating).where(*rated))
    converted = [{"id": row.id, "rating": convert(row.rating, old, market.rating_scale)} for row in rows]
    session.execute(update(Review), converted)
    for feed in session.scalars(select(Feed).where(Feed.market_id == market.id, Feed.kind == FILE)):
        if feed.succeeded_at and not feed.options.get("scale"):  # its file stays on the old one
            feed.options = feed.options | {"scale": str(old)}
    mark_all_stale(session, market, now)


def _cut_again(session: Session, market: Market, old: Calendar, now: datetime) -> None:
    """The old models' readings, and scores from them, are served until the models have been rebuilt."""
    writer, moved = ReviewWriter(session, market, now), []
    times = select(Review.id, Review.posted_at, Review.zoneless, Review.skipped_time).where(
        Review.market_id == market.id
    )
    for row in session.execute(times.add_columns(Review.brand_id, Review.is_copy, Review.text_length)):
        moved.append({"id": row.id} | time_columns(time_as_it_came(row._asdict(), old), market.calendar))
        writer.slices.note(
            moved[-1]["slice"], row.brand_id, reviews=not row.is_copy, texts=not row.is_copy and row.text_length > 0
        )
    if len(writer.slices.brands) > limits.SLICES:
        raise Invalid(
            f"By {market.slice}, there would be {len(writer.slices.brands):,} slices. The limit is {limits.SLICES:,}."
        )
    for table in (Score, Tally, TopicTally, TextTally, DayTally, SeriesState, Slice):
        session.execute(delete(table).where(table.market_id == market.id))
    session.execute(update(Review), moved)
    _move_fits(session, market, old)
    if old.zone != market.calendar.zone:  # a short text's key holds its day
        writer.rekey(session.scalars(times.where(~Review.zoneless).with_only_columns(Review.id)).all())
    writer.finish()
    _score_and_hold_retellings(session, market, writer.slices.brands, now)


def _score_and_hold_retellings(session: Session, market: Market, stale: Stale, now: datetime) -> None:
    """Webhooks hear of a known incident's new shape only if the user keeps to the new slices. A new one is not held."""
    known = select(Alert.brand_id, Alert.direction, Alert.since, Alert.last_day)
    was_told = Alert.market_id == market.id, Alert.told.is_not(None)
    told = session.execute(known.where(*was_told, Alert.kind == "score")).all()
    session.execute(update(Alert).where(*was_told, Alert.kind == "topic").values(held_until=now + _TIME_TO_CHANGE_BACK))
    for alert in work_out(session, market, stale, now).store(session, market, now):
        alike = (each for each in told if each[:2] == (alert.brand_id, alert.direction))
        if any(each.since <= alert.last_day and alert.since <= each.last_day for each in alike):
            alert.held_until = now + _TIME_TO_CHANGE_BACK


def _move_fits(session: Session, market: Market, old: Calendar) -> None:
    for fit in session.scalars(select(Fit).where(Fit.market_id == market.id, Fit.live)).all():
        fit.last_rated_slice = fit.last_rated_slice and market.calendar.slice_on(old.last_day(fit.last_rated_slice))
        its_slice = select(Review.slice).where(Review.id == Mention.review_id).scalar_subquery()
        own = Mention.fit_id == fit.id, Mention.topic_id.in_(topic.id for topic in all_topics(session, market))
        session.execute(
            update(Mention).where(*own).values(slice=its_slice).execution_options(synchronize_session=False)
        )
