"""The kind `url`: a file at an address, imported whenever it has changed."""

import gzip
import hashlib
import re
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from operator import itemgetter
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from pydantic import Field
from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from service.base import limits
from service.base.addresses import parse_url
from service.base.bulk import Row
from service.base.database import Database
from service.base.errors import Conflict, Refusal
from service.intake.feeds.fetching import FeedError, Fetcher
from service.intake.feeds.listing import name_of
from service.intake.feeds.pages import Clock, Writing
from service.intake.feeds.polls import after_a_call
from service.intake.imports.dates import DateOrder
from service.intake.imports.files import File, zip_members
from service.intake.imports.importing import import_files
from service.intake.imports.options import ImportOptions
from service.intake.imports.schemas import ImportReport
from service.records.brands import Brand
from service.records.feeds import Feed
from service.records.history import note_history
from service.records.imports import Import, ImportRow
from service.records.markets import Market

_SUFFIXES = {b"PAR1": ".parquet", b"\xd0\xcf\x11\xe0": ".xls", b"[": ".json", b"{": ".json", b"<": ".html"}
_IN_WORKBOOKS = {"xl/workbook.xml": ".xlsx", "content.xml": ".ods"}
_SECRET_FROM = 8  # characters
_ONE_IMPORT = threading.Lock()  # at a time, so that the process's other steps get their share of it


class Download(NamedTuple):
    file: File
    digest: str
    etag: str | None


class _FeedOptions(ImportOptions):
    """A file that holds only the first twelve days of a month cannot show the order of its dates again."""

    last_order: DateOrder | None = Field(exclude=True)

    @property
    def earlier_date_order(self) -> DateOrder | None:
        return self.last_order


@contextmanager
def download(fetcher: Fetcher, feed: Feed, etag: str | None = None) -> Iterator[Download | None]:
    """Yield None if the file still has this tag. A refusal within the block loses any secret that it quotes."""
    url, headers = parse_url(feed.target), {"Authorization": feed.key and f"Bearer {feed.key}", "If-None-Match": etag}
    sent = {name: value for name, value in headers.items() if value}
    with TemporaryFile() as stream:
        response = fetcher.fetch(url, sent, stream, limits.FEED_FILE_BYTES, limits.FEED_FILE_SECONDS)
        try:
            if response.status_code == HTTPStatus.NOT_MODIFIED:
                yield None
                return
            file, tag = File.of(f"{name_of(feed)}/…{_suffix(stream)}", stream), response.headers.get("ETag", "")
            stream.seek(0)
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            yield Download(file, digest, tag if re.fullmatch(r"[!-~]{1,200}", tag) else None)
        except FeedError as error:  # which quotes nothing
            raise FeedError(str(error), needs_mending=True) from None
        except Refusal as refusal:
            raise FeedError(_without_secrets(str(refusal), feed), needs_mending=True) from None


def read_file(db: Database, fetcher: Fetcher, market: Market, feed: Feed, writing: Writing, clock: Clock) -> None:
    settings = _digest_of_settings(feed.target, feed.options)
    known = feed.memo if feed.memo.get("settings") == settings else {}
    report, memo = None, dict[str, Any]()
    with download(fetcher, feed, known.get("etag")) as found:
        if found and found.digest != known.get("digest"):
            report, memo["names"] = _import(db, market, feed, found.file, clock)
            orders = {file.date_order for file in report.files} - {None}
            memo["date_order"] = orders.pop() if len(orders) == 1 else None
        if found:
            memo |= {"digest": found.digest, "etag": found.etag, "settings": settings}
    with writing() as (session, _, current), after_a_call(current, clock()) as poll:
        thin_out_imports(session, current, report)
        current.memo, poll.lists = current.memo | memo, []
        if report:
            because = _without_secrets(report.rejected[0].reason, feed) if report.rejected else None
            poll.count(report.created, report.updated, report.unchanged, len(report.rejected), because)


def _import(db: Database, market: Market, feed: Feed, file: File, clock: Clock) -> tuple[ImportReport, list[int]]:
    """Also return the brands' names that the feed has brought so far. What it first brings of one is history."""
    earlier, brought = set(feed.memo.get("names", ())), set[int]()

    def with_each_batch(session: Session, market: Market, rows: Sequence[Row]) -> None:
        if session.get_one(Feed, feed.id).restarts != feed.restarts:
            raise Conflict("The feed was undone or changed during the import.")
        today = market.calendar.day_at(clock())
        last_days = {row["name_id"]: row["day"] for row in sorted(rows, key=itemgetter("day"))}
        for name_id, day in last_days.items():
            brought.add(name_id)
            if name_id not in earlier:
                note_history(session, session.get_one(Brand, name_id), min(day, today))

    with _ONE_IMPORT:
        with db.read() as session:
            brand = session.scalar(select(Brand.name).where(Brand.id == feed.name_id))
        chosen = _FeedOptions(**feed.options, brand=brand, last_order=feed.memo.get("date_order"))
        report = import_files(db, market, [file], chosen, clock, feed_id=feed.id, with_each_batch=with_each_batch)
    return report, sorted(earlier | brought)


def thin_out_imports(session: Session, feed: Feed, report: ImportReport | None = None) -> None:
    """Of earlier imports, keep only what undoing needs. Or each poll would add a record of every row in the file."""
    earlier = [Import.feed_id == feed.id, Import.id != report.id if report else Import.state == "failed"]
    if report:
        idle = ImportRow.import_id.in_(select(Import.id).where(*earlier)), ~ImportRow.created
        session.execute(delete(ImportRow).where(*idle, ImportRow.before.is_(None)))
        session.execute(update(Import).where(*earlier, Import.state != "undoing").values(holds_alerts_until=None))
    is_spent = Import.state.not_in(("undoing", "undone")) & ~exists().where(ImportRow.import_id == Import.id)
    session.execute(delete(Import).where(*earlier, is_spent))


def _suffix(stream: IO[bytes]) -> str:
    """Go by the content. A server's type is often wrong, and an export's address seldom has a suffix."""
    stream.seek(0)
    start, packing = stream.read(1024), ""
    if start.startswith(b"\x1f\x8b"):
        stream.seek(0)
        with suppress(OSError, EOFError, zlib.error):  # the importer says what is wrong with it
            start, packing = gzip.GzipFile(fileobj=stream, mode="rb").read(1024), ".gz"
    if start.startswith(b"PK\x03\x04") and not packing:
        with suppress(zipfile.BadZipFile):
            members = {each.filename for each in zip_members(File.of("", stream), limits.FILE_BYTES)}
            return next((suffix for name, suffix in _IN_WORKBOOKS.items() if name in members), ".zip")
        return ".zip"
    start = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")  # the marks and padding of UTF-8 and UTF-16
    suffix = next((suffix for magic, suffix in _SUFFIXES.items() if start.startswith(magic)), ".csv")
    if suffix == ".html":
        raise FeedError("The address gives a web page, not a file of reviews. Use a link that downloads the file.")
    return suffix + packing


def _digest_of_settings(url: str, options: dict[str, Any]) -> str:
    return hashlib.sha256(repr((url, sorted(options.items()))).encode()).hexdigest()


def _without_secrets(message: str, feed: Feed) -> str:
    """The importer quotes cells, and a server may have put the address that it was asked for into one."""
    quoted = re.split(r"[/?&=]", parse_url(feed.target).raw_path.decode())
    parts = [*quoted, *map(unquote, quoted), feed.key or ""]
    starts = {part[:_SECRET_FROM] for part in parts if len(part) >= _SECRET_FROM}  # a quote may be cut short
    for start in starts:
        message = re.sub(rf"{re.escape(start)}[^\s'\"]*", "(hidden)", message)
    return message
