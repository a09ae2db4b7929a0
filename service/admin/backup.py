"""A backup is one SQLite file, whichever database it came from. So it also moves an installation between the two."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, StaticPool, create_engine, func, inspect, select, text
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

import migrations
from service.admin.schema import TABLES
from service.base.bulk import insert_rows
from service.base.database import Database
from service.base.errors import Conflict, Invalid, Refusal
from service.base.work import forgive_interruptions
from service.records.markets import Market, all_markets, parse_again

_ROWS_AT_ONCE = 2_000
_PAGES_AT_ONCE = 2_000
_NOT_KEPT = ("compactions", "heartbeats", "sign_ins", "search_keys", "search_entries")
_KEPT = [table for table in TABLES if table.name not in _NOT_KEPT]
_NUMBERED = [table.name for table in _KEPT if table.autoincrement_column is not None]
_OF_ANOTHER_RELEASE = (
    "This release did not make the database, and has left it as it is. Back it up with the release that did. "
    "To upgrade it without a way back, run `brandtide migrate`."
)

OnRows = Callable[[int], None]


class Contents(NamedTuple):
    markets: int
    reviews: int

    def __str__(self) -> str:
        return f"{self.markets:,} market{'s' * (self.markets != 1)} with {self.reviews:,} reviews"


def back_up(db: Database, path: Path, on_rows: OnRows) -> Contents:
    """Write one snapshot, while the service goes on. The file appears whole or not at all."""
    if path.exists():
        raise Conflict(f"{path} exists. Choose another name.")
    if not path.parent.is_dir():
        raise Invalid(f"There is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise Invalid(f"You may not write to the folder {path.parent}.")
    with _nameless() as draft:
        with db.read() as session, _opened(draft) as file:
            if migrations.revision(session.connection()) != migrations.REVISIONS[-1]:
                raise Conflict(_OF_ANOTHER_RELEASE)
            migrations.upgrade(file)
            contents = _copy(session.connection(), file, on_rows)
        with db.lock("backup", wait=True):  # two backups of one name would share the partial file
            _save(draft, path)
    return contents


def restore(db: Database, path: Path, on_rows: OnRows) -> Contents:
    """Fill an empty database, in one transaction."""
    if Path(f"{path}-wal").exists():
        raise Invalid(f"{path} is a database with writes in {path.name}-wal. Make a backup of it, and restore that.")
    with _nameless() as draft, db.write() as session:
        if any(session.execute(select(table).limit(1)).first() for table in _KEPT):
            raise Conflict(
                "This database already has markets or keys. Restore into a new one, before it is first served."
            )
        # An older backup has to be migrated, and the user's file must stay as it is.
        _load(path, draft)
        with _opened(draft) as file:
            _check(file, path)
            migrations.upgrade(file)
            contents = _copy(file, session.connection(), on_rows)
        forgive_interruptions(session)
    return contents


def _nameless() -> closing[sqlite3.Connection]:
    """SQLite keeps this database in a temporary file that it unlinks at once, so not even a kill leaves it behind."""
    return closing(sqlite3.connect(""))


@contextmanager
def _opened(draft: sqlite3.Connection) -> Iterator[Connection]:
    with create_engine("sqlite://", creator=lambda: draft, poolclass=StaticPool, hide_parameters=True).begin() as file:
        yield file


def _save(draft: sqlite3.Connection, path: Path) -> None:
    partial = Path(f"{path}.partial").absolute()  # SQLite may read a name that begins with "file:" as a URI
    partial.unlink(missing_ok=True)
    try:
        partial.touch(mode=0o600, exist_ok=False)  # it holds the webhooks' secrets
        with closing(sqlite3.connect(partial)) as file:
            file.execute("PRAGMA journal_mode=OFF")  # a journal would be one more file to leave behind
            _copy_pages(draft, file)
        partial.rename(path)
    except sqlite3.Error as error:
        raise Refusal(f"{path} could not be written: {error}.") from None
    finally:
        partial.unlink(missing_ok=True)


def _load(path: Path, draft: sqlite3.Connection) -> None:
    path.open("rb").close()  # SQLite does not say why it cannot open a file
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as file:
            _copy_pages(file, draft)
    except sqlite3.OperationalError as error:
        raise Refusal(f"{path} could not be copied to the temporary folder: {error}.") from None
    except sqlite3.DatabaseError:
        raise _not_a_backup(path) from None


def _copy_pages(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    source.backup(target, pages=_PAGES_AT_ONCE, progress=lambda *_: None)  # signals are handled only in Python code


def _not_a_backup(path: Path) -> Invalid:
    return Invalid(f"{path} is not a brandtide backup, or it is damaged.")


def _check(file: Connection, path: Path) -> None:
    try:
        is_sound = inspect(file).has_table(Market.__tablename__) and file.scalar(text("PRAGMA quick_check")) == "ok"
    except DatabaseError:
        is_sound = False
    if not is_sound:
        raise _not_a_backup(path)
    if migrations.unknown_revision(file):
        raise Conflict(f"{path} is from a newer brandtide, or from an older one that CHANGELOG.md names.")


def _copy(source: Connection, target: Connection, on_rows: OnRows) -> Contents:
    copied = Counter[str]()
    for table in _KEPT:
        referring = [key.parent.is_not(None) for key in table.foreign_keys if key.column.table is table]
        query = select(table).order_by(*referring).execution_options(yield_per=_ROWS_AT_ONCE)  # aliases come last
        for rows in source.execute(query).partitions():
            insert_rows(target, table, [row._asdict() for row in rows])
            copied[table.name] += len(rows)
            on_rows(len(rows))
    # Alerts point to reviews by id, so the id of a deleted one must not be given out again.
    for name in _NUMBERED:
        if last := _last_id(source, name):
            _set_last_id(target, name, last)
    with Session(target) as session:  # each database has its own kind of search index, so that is built afresh
        for market in all_markets(session):
            parse_again(session, market, datetime.now(UTC))
        session.flush()
    return Contents(copied["markets"], copied["reviews"])


def _last_id(connection: Connection, table: str) -> int | None:
    if connection.dialect.name == "postgresql":
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    else:
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    last: int | None = connection.scalar(text(query), {"name": table})
    return last


def _set_last_id(connection: Connection, table: str, last: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table, "id"), last)))
    else:
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": table})
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": table, "last": last})
