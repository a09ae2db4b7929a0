"""Lists in pages. A cursor holds the last item's sort key, so writes between two pages skip nothing."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Row, Select, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

from service.base.columns import UtcDateTime
from service.base.errors import Invalid
from service.base.fields import Title

Item = TypeVar("Item")

_KEY_TYPES: dict[type, Any] = {
    int: Annotated[int, Field(ge=0, lt=2**63)],
    str: Title,
    date: date,
    datetime: Annotated[
        AwareDatetime, Field(gt=datetime.fromisoformat("1900-01-01T00Z"), lt=datetime.fromisoformat("3000-01-01T00Z"))
    ],
}


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(default=None, description="Pass this as `cursor` for the next page.")


@dataclass(frozen=True)
class Paging:
    limit: int
    cursor: str | None = None


EVERYTHING = Paging(limit=2**31 - 2)


def fetch_page(
    session: Session,
    query: Select[*tuple[Any, ...]],
    order: Sequence[InstrumentedAttribute[Any]],
    paging: Paging,
    *,
    descending: bool = False,
) -> tuple[Sequence[Row[*tuple[Any, ...]]], str | None]:
    """Return a page of rows, and the cursor of the next. `order` must tell any two rows apart."""
    if paging.cursor:
        kinds = [datetime if isinstance(key.type, UtcDateTime) else key.type.python_type for key in order]
        last = tuple_(*map(literal, _decode(paging.cursor, kinds), (key.type for key in order)))
        query = query.where(tuple_(*order) < last if descending else tuple_(*order) > last)
    query = query.add_columns(*(key.label(f"key_{place}") for place, key in enumerate(order)))
    query = query.order_by(*(key.desc() if descending else key for key in order))
    rows = session.execute(query.limit(paging.limit + 1)).all()
    return rows[: paging.limit], _encode(rows[-2][-len(order) :]) if len(rows) > paging.limit else None


def cut_page(items: Sequence[Item], paging: Paging) -> Page[Item]:
    """Page through a short list that is computed whole."""
    [start] = _decode(paging.cursor, [int]) if paging.cursor else [0]
    stop = start + paging.limit
    return Page(items=list(items[start:stop]), next=_encode([stop]) if stop < len(items) else None)


def _encode(key: Sequence[Any]) -> str:
    return base64.urlsafe_b64encode(to_json(list(key))).decode().rstrip("=")


def _decode(cursor: str, kinds: Sequence[type]) -> Sequence[Any]:
    shape: Any = tuple.__class_getitem__(tuple(_KEY_TYPES[kind] for kind in kinds))
    try:
        key: Sequence[Any] = TypeAdapter(shape).validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise Invalid("must be the `next` of an earlier page of this list", field="cursor") from None
    return key
