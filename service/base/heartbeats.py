"""Which of the workers' roles have a live process."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Text, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.columns import Table
from service.base.database import Database

Role = Literal["scheduler", "fit", "light"]


class Heartbeat(Table):
    """When any process in a role last said that it was alive."""

    __tablename__ = "heartbeats"

    role: Mapped[Role] = mapped_column(Text, primary_key=True)
    at: Mapped[datetime]


BEAT_SECONDS = 5
_PRESUMED_DEAD_AFTER = timedelta(seconds=4 * BEAT_SECONDS)


def beat(db: Database, roles: tuple[Role, ...], now: datetime) -> None:
    with suppress(IntegrityError), db.write() as session:  # another process has just made the role's first beat
        for role in roles:
            session.merge(Heartbeat(role=role, at=now))


def roles_alive(session: Session, now: datetime) -> set[Role]:
    return set(session.scalars(select(Heartbeat.role).where(Heartbeat.at > now - _PRESUMED_DEAD_AFTER)))
