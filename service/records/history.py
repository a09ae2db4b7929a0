"""What a feed finds at its first poll is history. An alert that rests on history alone is no news."""

from datetime import date

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from service.records.brands import Brand, names_of
from service.records.reviews import Review


def note_history(session: Session, name: Brand, last_day: date) -> None:
    """Call after storing some. The market's lock makes its reviews' ids rise in the order of commits."""
    name.history_until = max(last_day, name.history_until or last_day)
    name.history_up_to_id = session.scalar(select(func.max(Review.id)))


def has_only_history(session: Session, brand_id: int) -> bool:
    """Say whether no review has come for the brand since a feed last stored history."""
    last = max((name.history_up_to_id or 0 for name in names_of(session, brand_id)), default=0)
    return bool(last) and not session.scalar(select(exists().where(Review.brand_id == brand_id, Review.id > last)))


def is_history(session: Session, brand_id: int, day: date) -> bool:
    """Say whether what the brand's reviews show by that day was there to be seen in a feed's history."""
    is_past = any(name.history_until and day < name.history_until for name in names_of(session, brand_id))
    return is_past or has_only_history(session, brand_id)
