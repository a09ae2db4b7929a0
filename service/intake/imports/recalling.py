"""Offer an earlier import's choices for a file with the same headers. An import that was undone offers none."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import select

from service.base.database import Database
from service.base.errors import Invalid
from service.intake.imports.files import File
from service.intake.imports.formats import read_tables
from service.intake.imports.options import ImportOptions
from service.records.brands import Names
from service.records.imports import Import
from service.records.markets import Market
from service.records.mentions import without_names

_LATEST = 1000
_DATE = re.compile(
    r"(?<!\d)(20\d\d([-_. T]?\d\d){0,5}|\d\d?[-_.]\d\d?[-_.](20)?\d\d)(?!\d)|(?<![a-z])w(eek)?[-_ ]?\d\d?(?!\d)",
    re.IGNORECASE,
)


class Recalled(NamedTuple):
    options: dict[str, Any]
    file: str
    at: datetime


def headers_digest(tables: Iterable[Sequence[str]]) -> bytes:
    return hashlib.sha256(repr(sorted(set(map(tuple, tables)))).encode()).digest()


def recall_choices(db: Database, market: Market, file: File, table: str | None = None) -> Recalled | None:
    done = select(Import).where(
        Import.market_id == market.id, Import.state == "done", Import.headers_digest.is_not(None)
    )
    with db.read() as session:
        earlier, names = session.scalars(done.order_by(Import.id.desc()).limit(_LATEST)).all(), Names(session, market)
    if not any(each.options for each in earlier):
        return None
    # A known encoding is only a last resort: it would garble a file that has since become UTF-8.
    for encoding in dict.fromkeys([None, *(_option(each, "encoding") for each in earlier)]):
        with suppress(Invalid):
            options = ImportOptions(table=table, encoding=encoding)
            digest = headers_digest(each.headers for each in read_tables([file], options, []))
            if alike := [each for each in earlier if each.headers_digest == digest]:
                return _choices(options.name_of(file.name), alike, names, encoding)
    return None


def _choices(name: str, alike: Sequence[Import], names: Names, encoding: str | None) -> Recalled | None:
    """Many brands' and sites' files have the same headers, so a brand, source or scale must follow from the name."""
    brands = {each.id: found for each in alike if (found := names.find(_option(each, "brand") or ""))}
    namesakes = [each for each in alike if _undated(name) in map(_undated, each.files)]
    named = [each for each in alike if each.id in brands and without_names(name, [brands[each.id].name], "") != name]
    own = namesakes or named
    record = (own or alike)[0]
    options = (record.options or {}) | {"table": None, "brand": None, "encoding": encoding}
    if record.id in brands and len({brands[each.id].main_id for each in own if each.id in brands}) == 1:
        options["brand"] = names.by_id[brands[record.id].name_id].name
    for option in ("source", "scale"):
        if len({_option(each, option) for each in own} - {None}) != 1:
            options[option] = None
    given = {option: value for option, value in options.items() if value}
    return Recalled(given, record.files[0], record.started_at) if given else None


def _option(record: Import, name: str) -> str | None:
    return (record.options or {}).get(name)


def _undated(name: str) -> str:
    """Other numbers stay, since they may be an app's id, or a browser's count of downloads."""
    return _DATE.sub("", name).casefold()
