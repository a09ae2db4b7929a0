"""Transactions and locks that mean the same on SQLite and Postgres."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, select
from sqlalchemy.orm import Session

import migrations
from service.base.errors import Conflict

if TYPE_CHECKING:
    import psycopg

_NOTICE_A_LOST_SERVER = {"connect_timeout": 5, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}

_Value = TypeVar("_Value")


class Busy(Exception):
    """Another process or thread holds the lock."""


class Database(ABC):
    engine: Engine

    @abstractmethod
    def read(self) -> AbstractContextManager[Session]:
        """Open a transaction that sees one snapshot throughout."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Session]:
        """Open a transaction that is durable once its block ends."""

    @abstractmethod
    def lock(self, name: str, *, wait: bool) -> AbstractContextManager[object]:
        """Hold a lock that dies with its holder. Without `wait`, raise Busy if it is taken."""

    def migrate(self) -> None:
        with self.lock("migrate", wait=True), self.write() as session:
            if unknown := migrations.unknown_revision(session.connection()):
                raise Conflict(
                    f"The database has schema {unknown}, which this brandtide does not know. If a newer brandtide "
                    "made it, upgrade. If an older one did, see CHANGELOG.md."
                )
            migrations.upgrade(session.connection())


def connect(url: URL) -> Database:
    return _SQLite(url) if url.get_backend_name() == "sqlite" else _Postgres(url)


def remembered(session: Session, key: Hashable, load: Callable[[], _Value]) -> _Value:
    """Load it only once in a transaction that reads, since nothing changes there."""
    known: dict[Hashable, _Value] = session.info.get("remembered", {})
    if key not in known:
        known[key] = load()
    return known[key]


@contextmanager
def _transaction(engine: Engine, **info: object) -> Iterator[Session]:
    with Session(engine, expire_on_commit=False, info=info) as session, session.begin():
        yield session


class _Postgres(Database):
    def __init__(self, url: URL) -> None:
        # Room for each of the API's 40 threads.
        self.engine = create_engine(
            url,
            pool_size=5,
            max_overflow=40,
            pool_pre_ping=True,
            connect_args=_NOTICE_A_LOST_SERVER,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure_postgres)
        self._snapshots = self.engine.execution_options(isolation_level="REPEATABLE READ")

    def read(self) -> AbstractContextManager[Session]:
        return _transaction(self._snapshots, remembered={})

    def write(self) -> AbstractContextManager[Session]:
        return _transaction(self.engine)

    @contextmanager
    def lock(self, name: str, *, wait: bool) -> Iterator[None]:
        key = func.hashtextextended(f"brandtide {name}", 0)
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if wait:
                connection.execute(select(func.pg_advisory_lock(key)))
            elif not connection.scalar(select(func.pg_try_advisory_lock(key))):
                raise Busy
            try:
                yield
            finally:
                connection.execute(select(func.pg_advisory_unlock(key)))


class _SQLite(Database):
    def __init__(self, url: URL) -> None:
        self._folder = Path(str(url.database)).parent
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, hide_parameters=True)
        event.listen(self.engine, "connect", _configure_sqlite)
        event.listen(self.engine, "begin", _begin_sqlite)
        self._writes = self.engine.execution_options(begin="BEGIN IMMEDIATE")

    def read(self) -> AbstractContextManager[Session]:
        return _transaction(self.engine, remembered={})

    @contextmanager
    def write(self) -> Iterator[Session]:
        # SQLite's own lock ends before a commit's checkpoint does. Up to 3.51.2, a second
        # connection that writes during that checkpoint can corrupt the database.
        with self.lock("write", wait=True), _transaction(self._writes) as session:
            yield session

    @contextmanager
    def lock(self, name: str, *, wait: bool) -> Iterator[None]:
        try:
            held = FileLock(self._folder / "locks" / name).acquire(blocking=wait, poll_interval=0.005)
        except Timeout:
            raise Busy from None
        with held:
            yield


def _configure_postgres(connection: "psycopg.Connection", _: object) -> None:
    """Have the server notice a lost client. A machine that lost power would else keep its locks for two hours."""
    connection.execute("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3")
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # the driver would begin no transaction for reads
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "cache_size=-32000"):
        connection.execute(f"PRAGMA {pragma}")
    # The built-in lower() knows ASCII alone.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))
