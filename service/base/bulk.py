"""Insert many rows at once: by COPY on Postgres."""

import json
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, cast

import psycopg
from sqlalchemy import JSON, Connection, FromClause, Table, insert
from sqlalchemy.exc import DBAPIError


def insert_rows(connection: Connection, table: FromClause, rows: Sequence[Mapping[str, Any]]) -> None:
    """All rows have the same keys."""
    assert isinstance(table, Table)
    if not rows:
        return
    if connection.dialect.name != "postgresql":
        connection.execute(insert(table), rows)
        return
    names, quote = list(rows[0]), connection.dialect.identifier_preparer.quote
    if documents := [name for name in names if isinstance(table.c[name].type, JSON)]:
        rows = [{**row, **{name: json.dumps(row[name]) for name in documents if row[name] is not None}} for row in rows]
    statement = f"COPY {quote(table.name)} ({', '.join(map(quote, names))}) FROM STDIN"
    try:
        driver = cast("psycopg.Connection[Any]", connection.connection.driver_connection)
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for values in map(itemgetter(*names), rows):
                copy.write_row(values)
    except psycopg.Error as error:  # the driver was called directly, so SQLAlchemy has not seen this
        if isinstance(error, psycopg.OperationalError):
            connection.invalidate()
        raise DBAPIError.instance(statement, None, error, psycopg.Error) from error
