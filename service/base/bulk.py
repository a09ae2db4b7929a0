"""Write many rows at once."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC
from functools import cache, lru_cache
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, cast

from sqlalchemy import (
    JSON,
    Boolean,
    ColumnElement,
    Connection,
    Date,
    Dialect,
    FromClause,
    LargeBinary,
    Result,
    Table,
    bindparam,
    delete,
    select,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from service.base.columns import UtcDateTime

Row = Mapping[str, Any]
Columns = Mapping[str, Sequence[Any]]

_IDS_PER_QUERY, _ROWS_PER_STATEMENT = 5_000, 250
_Item = TypeVar("_Item")


def in_chunks(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    """Yield as many at a time as one query may name."""
    return (items[start : start + _IDS_PER_QUERY] for start in range(0, len(items), _IDS_PER_QUERY))


def as_dicts(result: Result[Any]) -> list[Row]:
    names = list(result.keys())
    return [dict(zip(names, values, strict=True)) for values in result.all()]


class Diff(NamedTuple):
    """The writes that turn some of a table's rows into others."""

    table: FromClause
    removed: Sequence[Row]
    added: Sequence[Row]  # a row that changes is in both

    @classmethod
    def of(
        cls, session: Session, columns: Sequence[Any], rows: Iterable[Sequence[Any]], *chosen: ColumnElement[bool]
    ) -> "Diff":
        """Compare the `chosen` rows with these. `columns` are all of their table's, in the rows' order."""
        old, new = (
            dict.fromkeys(map(tuple, each))
            for each in (session.connection().execute(select(*columns).where(*chosen)), rows)
        )
        names = [column.name for column in columns]
        removed, added = (
            [dict(zip(names, row, strict=True)) for row in own if row not in other]
            for own, other in ((old, new), (new, old))
        )
        return cls(columns[0].table, removed, added)

    def write(self, connection: Connection, keep: Callable[[Row], bool]) -> None:
        """Only the rows that pass `keep` are added."""
        assert isinstance(self.table, Table)
        keys = [column.name for column in self.table.primary_key]
        if gone := [{name: row[name] for name in keys} for row in self.removed]:
            connection.execute(
                delete(self.table).where(*(self.table.c[name] == bindparam(name) for name in keys)), gone
            )
        insert_rows(connection, self.table, list(filter(keep, self.added)))


def insert_rows(connection: Connection, table: FromClause, rows: Sequence[Row]) -> None:
    """Insert rows that all have the same keys."""
    if rows:
        insert_columns(connection, table, {name: list(map(itemgetter(name), rows)) for name in rows[0]})


def insert_columns(connection: Connection, table: FromClause, columns: Columns) -> None:
    """The table's other columns get no default but the database's."""
    assert isinstance(table, Table)
    if all(columns.values()):
        quote = connection.dialect.identifier_preparer.quote
        target = f"{quote(table.name)} ({', '.join(map(quote, columns))})"
        (_copy if connection.dialect.name == "postgresql" else _insert)(connection, table, target, columns)


def _insert(connection: Connection, table: Table, target: str, columns: Columns) -> None:
    """Convert the values by column, which takes half the time of SQLAlchemy's way, by row.

    A statement takes many rows, since the search index writes itself out at the end of each.
    """
    stored = [_as_stored(connection, table.c[name], values) for name, values in columns.items()]
    values, row = tuple(chain.from_iterable(zip(*stored, strict=True))), f"({', '.join('?' * len(stored))})"
    size = _ROWS_PER_STATEMENT * len(stored)
    for length, parts in groupby((values[start : start + size] for start in range(0, len(values), size)), len):
        connection.exec_driver_sql(
            f"INSERT INTO {target} VALUES {', '.join([row] * (length // len(stored)))}", list(parts)
        )


def _copy(connection: Connection, table: Table, target: str, columns: Columns) -> None:
    import psycopg  # slow to load, and SQLite has no use for it

    stored = [
        [None if each is None else json.dumps(each) for each in values]
        if isinstance(table.c[name].type, JSON)
        else values
        for name, values in columns.items()
    ]
    statement = f"COPY {target} FROM STDIN"
    try:
        driver = cast("psycopg.Connection[Any]", connection.connection.driver_connection)
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for values in zip(*stored, strict=True):
                copy.write_row(values)
    except psycopg.Error as error:  # the driver was called directly, so SQLAlchemy has not seen this
        if isinstance(error, psycopg.OperationalError):
            connection.invalidate()
        raise DBAPIError.instance(statement, None, error, psycopg.Error) from error


def _as_stored(connection: Connection, column: ColumnElement[Any], values: Iterable[Any]) -> Iterable[Any]:
    if (convert := _converter(column, connection.dialect)) is None:
        return values
    return map(cache(convert) if isinstance(column.type, Date) else convert, values)


@lru_cache(maxsize=1024)
def _converter(column: ColumnElement[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    """sqlite3 takes plain numbers and byte arrays as they are, and looks for an adapter for anything else."""
    if isinstance(column.type, Boolean):
        return {None: None, False: 0, True: 1}.get
    if isinstance(column.type, LargeBinary):
        return lambda value: None if value is None else bytearray(value)
    if isinstance(column.type, UtcDateTime):  # as SQLAlchemy spells it, in a third of the time
        return lambda value: value and value.astimezone(UTC).isoformat(" ", "microseconds").removesuffix("+00:00")
    return column.type.dialect_impl(dialect).bind_processor(dialect)
