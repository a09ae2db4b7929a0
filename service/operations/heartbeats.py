from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from service.database import Database
from service.operations.tables import Heartbeat, Role

BEAT_SECONDS = 5
_PRESUMED_DEAD_AFTER = timedelta(seconds=4 * BEAT_SECONDS)


def beat(db: Database, roles: tuple[Role, ...], now: datetime) -> None:
    with suppress(IntegrityError), db.write() as session:  # another process has just made the role's first beat
        for role in roles:
            session.merge(Heartbeat(role=role, at=now))


def roles_alive(session: Session, now: datetime) -> set[Role]:
    return set(session.scalars(select(Heartbeat.role).where(Heartbeat.at > now - _PRESUMED_DEAD_AFTER)))
