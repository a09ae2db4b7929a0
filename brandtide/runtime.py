"""What several commands need: the time, an open database, and their options checked."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from sqlalchemy.orm import Session

from service.base.database import Database, connect
from service.base.errors import Invalid, NotFound, explain
from service.base.settings import Settings
from service.readings.topics import Noun, current_topics
from service.records.markets import Market

_Shape = TypeVar("_Shape", bound=BaseModel)


def now() -> datetime:
    return datetime.now(UTC)


@contextmanager
def open_database(settings: Settings, *, migrate: bool = True) -> Iterator[Database]:
    db = connect(settings.database)
    try:
        if migrate:
            db.migrate()
        yield db
    finally:
        db.engine.dispose()


def from_options(shape: type[_Shape], arguments: Namespace | None = None, /, **options: Any) -> _Shape:
    """Validate options, and the arguments named as its fields, as the API would. Those not given take defaults."""
    options = {name: getattr(arguments, name, None) for name in shape.model_fields} | options
    try:
        return shape(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise Invalid(explain(error.errors())) from None


def topic_id(session: Session, market: Market, given: str, noun: Noun = "topic") -> int:
    """Take a topic's or a problem's id, or its name."""
    if given.isdecimal():
        return int(given)
    for topic in current_topics(session, market, noun):
        if topic.name.casefold() == given.casefold():
            return topic.id
    raise NotFound(f"There is no {noun} named {given!r}. `brandtide {noun}s --settings` lists them.")
