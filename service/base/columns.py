"""The base of all tables, and column types that behave alike on SQLite and Postgres."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    func,
)
from sqlalchemy.orm import DeclarativeBase, MappedColumn, mapped_column

# SQLite would hand a deleted top id to the next row, and a worker's results would land on the wrong one.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
# For small rows with a key of several columns, which SQLite would otherwise store twice.
CLUSTERED = {"sqlite_with_rowid": False}


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite drops offsets silently, so every time is stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pk",
            "fk": "%(table_name)s_%(column_0_name)s_fk",
            "uq": "%(table_name)s_%(column_0_N_name)s_uq",
            "ix": "%(table_name)s_%(column_0_N_name)s_ix",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        datetime: UtcDateTime,
        float: Double,
        int: BigInteger().with_variant(Integer, "sqlite"),
        str: Text,
    }


def owned_by(table: str, **options: Any) -> MappedColumn[Any]:
    """Refer to a row of `table`, and go when it goes."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def sum_of(column: Any) -> ColumnElement[Any]:
    """Postgres would make a sum of whole numbers a decimal."""
    return func.sum(column).cast(column.type)


def rounded_sum(term: Any) -> ColumnElement[float]:
    """The database adds in any order, which would change the last digits. A sum of nothing is 0."""
    return func.round(func.coalesce(func.sum(term), 0.0) * 1e9, type_=Double) / 1e9


def moments(term: Any) -> list[Any]:
    """Return its count, its sum and the sum of its squares."""
    return [func.count(term), rounded_sum(term), rounded_sum(term * term)]


def columns_named(table: type[Table], names: Iterable[str]) -> list[Any]:
    return [table.__table__.c[name] for name in names]
