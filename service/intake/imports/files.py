"""From the files that users give to the plain ones inside them, and from their bytes to text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, cast

import chardet

from service.base import limits
from service.base.errors import Invalid

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".txt", *JSON, *WORKBOOKS)
# Left to choose among all that it knows, chardet mistakes Windows-1252 for its near relatives.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp932", "gb18030")
_TELLING_LINES = 10
_HEAD_BYTES = 256

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class File:
    """It can be opened again and again, since an import reads it three times."""

    name: str
    open: Opener

    @classmethod
    def of(cls, name: str, stream: IO[bytes]) -> "File":
        def rewound() -> AbstractContextManager[IO[bytes]]:
            stream.seek(0)
            return nullcontext(stream)

        return cls(name, rewound)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever makes a file unreadable into a refusal that names it."""
    try:
        yield
    except UnicodeError as error:
        raise Invalid(
            f"Cannot import {name}: it is not {getattr(error, 'encoding', 'readable')} text throughout. "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1250. A workbook's name must end in .xlsx."
        ) from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        raise Invalid(f"Cannot import {name}: {getattr(error, 'strerror', None) or error}.") from None
    except Invalid as error:
        raise Invalid(f"Cannot import {name}: {error}.", **error.details) from None


def unpack(file: File, notes: list[str]) -> list[File]:
    with file.open() as stream:
        _check_size(stream.seek(0, io.SEEK_END), limits.FILE_BYTES, "it is")
    if file.name.lower().endswith(".gz"):
        file = File(file.name, partial(_gunzipped, file.open))
        with file.open() as stream:
            _check_size(stream.seek(limits.FILE_BYTES + 1), limits.FILE_BYTES, "unpacked, it is")
    return list(_members(file, notes)) if file.suffix == ".zip" else [file]


def check_unpacked_size(archive: zipfile.ZipFile, limit: int) -> None:
    _check_size(sum(member.file_size for member in archive.infolist()), limit, "unpacked, it is")


def detect_encoding(file: File) -> str:
    """Show chardet the start and the first lines that are not plain ASCII, which may come very late."""
    with file.open() as stream:
        head = stream.read(_HEAD_BYTES) + stream.readline(limits.LINE_CHARACTERS)
        lines = iter(partial(stream.readline, limits.LINE_CHARACTERS), b"")
        sample = b"".join([head, *islice((line for line in lines if not line.isascii()), _TELLING_LINES)])
    encoding = chardet.detect(sample, include_encodings=(*_ENCODINGS, "ascii"))["encoding"]
    return "utf-8" if encoding in (None, "ascii") else str(encoding)  # it takes a stray control character for binary


@contextmanager
def as_text(file: File, encoding: str) -> Iterator[IO[str]]:
    with file.open() as stream:
        text = io.TextIOWrapper(stream, encoding, newline="")
        try:
            if text.read(1) != "\N{BYTE ORDER MARK}":
                text.seek(0)
            yield text
        finally:
            text.detach()  # the stream is its opener's to close


def lines_of(text: IO[str]) -> Iterator[str]:
    for line in iter(partial(text.readline, limits.LINE_CHARACTERS), ""):
        if len(line) == limits.LINE_CHARACTERS:
            raise Invalid(f"a line is over the limit of {limits.LINE_CHARACTERS:,} characters")
        yield line


def _members(file: File, notes: list[str]) -> Iterator[File]:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        check_unpacked_size(archive, limits.FILE_BYTES)
        members = archive.infolist()
    if len(members) > limits.FILES:
        raise Invalid(f"it holds {len(members):,} files, and the limit is {limits.FILES:,}")
    for member in members:
        path = PurePosixPath(member.filename)
        if member.is_dir() or path.name.startswith((".", "~$")):  # what macOS and Excel leave about
            continue
        if member.flag_bits & 1:
            raise Invalid("it has a password. Unpack it first")
        if path.suffix.lower() in _TABLES and not path.name.lower().startswith(("readme", "licen")):
            yield File(f"{file.name}: {member.filename}", partial(_unzipped, file.open, member))
        else:
            notes.append(f"{file.name}: {member.filename} is not a table, and was left out.")


def _check_size(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise Invalid(f"{subject} over the limit of {limit // 2**20:,} MiB. Split it")


@contextmanager
def _gunzipped(open_packed: Opener) -> Iterator[IO[bytes]]:
    with open_packed() as packed, gzip.GzipFile(fileobj=packed, mode="rb") as stream:
        yield cast(IO[bytes], stream)


@contextmanager
def _unzipped(open_packed: Opener, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with open_packed() as packed, zipfile.ZipFile(packed) as archive, archive.open(member) as stream:
        yield stream
