"""Change a market's settings, and what was stored under the old ones."""

from datetime import datetime

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from service.admin.markets import NOT_COLUMNS, MarketChange, flush_name
from service.base import limits
from service.base.errors import Invalid
from service.readings.fits import Fit
from service.records.calendar import Calendar
from service.records.markets import Market, request_rebuild
from service.records.reviews import Review
from service.records.scale import Scale
from service.records.slices import Slice, SliceChanges, mark_all_stale
from service.results.alerts.settings import change_alert_settings
from service.results.analyses.state import choose_analyses
from service.results.scores.tables import Score, Tally

_MODEL_SETTINGS = {"slice", "timezone", "mode", "language", "topics", "warm_up"}


def change_market(session: Session, market: Market, change: MarketChange, now: datetime) -> None:
    calendar, scale = market.calendar, market.rating_scale
    change_alert_settings(session, market, change.alerts)
    if "analyses" in change.model_fields_set:
        choose_analyses(session, market, change.analyses)
    changed = {name for name in change.model_fields_set - NOT_COLUMNS if getattr(change, name) != getattr(market, name)}
    for name in changed:
        setattr(market, name, getattr(change, name))
    flush_name(session, market.name)
    if "rating_scale" in changed:
        _convert_ratings(session, market, scale)
    if changed & {"slice", "timezone"}:
        _cut_again(session, market, calendar, now)
    if changed & _MODEL_SETTINGS:
        request_rebuild(market, now)


def _convert_ratings(session: Session, market: Market, old: Scale) -> None:
    """Keep each rating's place on the scale, so that no score moves."""
    rated = Review.market_id == market.id, Review.rating.is_not(None)
    rows = session.execute(select(Review.id, Review.rating).where(*rated))
    converted = [{"id": row.id, "rating": market.rating_scale.rating(old.value(row.rating))} for row in rows]
    session.execute(update(Review), converted)
    mark_all_stale(session, market)


def _cut_again(session: Session, market: Market, old: Calendar, now: datetime) -> None:
    calendar, changes, moved = market.calendar, SliceChanges(), []
    columns = Review.id, Review.posted_at, Review.zoneless, Review.text_length
    for row in session.execute(select(*columns).where(Review.market_id == market.id)):
        # A time that came without a zone is in the market's, whichever that is.
        posted_at = row.posted_at.astimezone(old.zone).replace(tzinfo=calendar.zone) if row.zoneless else row.posted_at
        start = calendar.slice_at(posted_at)
        moved.append({"id": row.id, "posted_at": posted_at, "slice": start})
        changes.note(start, reviews=1, texts=row.text_length > 0)
    if len(changes.slices) > limits.SLICES:
        raise Invalid(
            f"By {market.slice}, there would be {len(changes.slices):,} slices. The limit is {limits.SLICES:,}."
        )
    for table in (Fit, Score, Tally, Slice):
        session.execute(delete(table).where(table.market_id == market.id))
    session.execute(update(Review), moved)
    changes.commit_to(session, market, now)
