"""Clear deleted text out of the database's files. It asks the catalog what to rewrite, so it knows no table by name."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import Connection, delete, select, text
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Mapped, Session, mapped_column

from service.base.bulk import in_chunks
from service.base.columns import Table
from service.base.database import Database

_LARGEST_TABLE = 250 * 2**20  # bytes: nobody can use a table while it is rewritten
_LOCK_WAIT_SECONDS, _PAUSE_SECONDS = 0.2, 2

_TABLES_WITH_TEXT = """
    SELECT DISTINCT attrelid::regclass::text FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND attlen = -1"""
# ANALYZE leaves the samples of a table that has been emptied. Giving a column its own type again drops them.
_DROP_SAMPLES = """
    SELECT format('ALTER TABLE %s ALTER %I TYPE %s', attrelid::regclass, attname, format_type(atttypid, atttypmod))
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid JOIN pg_stats USING (attname)
    WHERE attrelid = CAST(:table AS regclass) AND reltuples = 0 AND attlen = -1
        AND tablename = relname AND schemaname = current_schema()"""
_OLDER_SNAPSHOTS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE coalesce(datname = current_database(), true) AND age(backend_xmin) >= age(CAST(:since AS xid))"""

log = logging.getLogger(__name__)


class Compaction(Table):
    """A call for one."""

    __tablename__ = "compactions"

    id: Mapped[int] = mapped_column(primary_key=True)


def want_compaction(session: Session) -> None:
    session.add(Compaction())


def wanted_compactions(db: Database) -> Sequence[int]:
    with db.read() as session:
        return session.scalars(select(Compaction.id)).all()


def compact(db: Database, wanted: Sequence[int]) -> float:
    """Answer these calls, and return for how many seconds it kept others waiting."""
    if db.engine.dialect.name == "sqlite":
        seconds = _empty_the_log(db)
    else:
        with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.detach()  # its settings must not go back to the pool
            seconds = _rewrite_tables(connection)
    with db.write() as session:
        for some in in_chunks(wanted):
            session.execute(delete(Compaction).where(Compaction.id.in_(some)))
    return seconds


def _empty_the_log(db: Database) -> float:
    """SQLite overwrites what is deleted, but its write-ahead log keeps earlier pages."""
    with closing(sqlite3.connect(str(db.engine.url.database), timeout=_LOCK_WAIT_SECONDS)) as connection:
        while True:
            with db.lock("write", wait=True):
                began = time.monotonic()
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return time.monotonic() - began
            time.sleep(_PAUSE_SECONDS)


def _rewrite_tables(connection: Connection) -> float:
    """A plain VACUUM frees a deleted row's place, and leaves its bytes there. The planner keeps samples of rows too."""
    connection.execute(text(f"SET lock_timeout = '{_LOCK_WAIT_SECONDS}s'"))
    tables = connection.scalars(text(_TABLES_WITH_TEXT)).all()
    _outlast_snapshots(connection)
    for table in tables:
        _patiently(connection, f"VACUUM ANALYZE {table}")
        for statement in connection.scalars(text(_DROP_SAMPLES), {"table": table}).all():
            _patiently(connection, statement)
    _outlast_snapshots(connection)
    seconds = 0.0
    for table in (*tables, "pg_statistic"):
        if connection.scalar(text("SELECT pg_table_size(CAST(:table AS regclass))"), {"table": table}) > _LARGEST_TABLE:
            log.warning("The table %s is too large to rewrite while it is in use. VACUUM FULL does that.", table)
        else:
            seconds += _patiently(connection, f"VACUUM FULL {table}")
    return seconds


def _outlast_snapshots(connection: Connection) -> None:
    """A rewrite keeps the deleted rows that some open transaction can still see."""
    since = connection.scalar(text("SELECT pg_current_xact_id()::xid::text"))
    while connection.scalar(text(_OLDER_SNAPSHOTS), {"since": since}):
        time.sleep(_PAUSE_SECONDS)


def _patiently(connection: Connection, statement: str) -> float:
    """Return its seconds. All who want a table queue behind a wait for its lock, so give up soon and come again."""
    while True:
        began = time.monotonic()
        try:
            connection.execute(text(statement))
            return time.monotonic() - began
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
        time.sleep(_PAUSE_SECONDS)
