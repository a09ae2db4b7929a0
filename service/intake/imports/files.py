"""From the files that users give to the plain ones inside them, and from their bytes to text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

from service.base import limits
from service.base.errors import Invalid

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
_TABLES = (".csv", ".tsv", ".txt", *JSON, *WORKBOOKS, *PARQUET)
_DIRECTORY_BYTES = 2**21

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class File:
    """It can be opened again and again, since an import reads it three times."""

    name: str
    open: Opener
    packed_size: int | None = None  # of its share of the file that the user gave, if that was packed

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
            f"{_spot(error)}Mend it and save it as UTF-8. If the whole file has another encoding, give --encoding NAME."
        ) from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        raise Invalid(f"Cannot import {name}: {getattr(error, 'strerror', None) or error}.") from None
    except Invalid as error:
        raise Invalid(f"Cannot import {name}: {error}.", **error.details) from None


def unpack(file: File, notes: list[str]) -> list[File]:
    _check_size(size := size_of(file), limits.FILE_BYTES, "it is")
    if file.name.lower().endswith(".gz"):
        file = File(file.name, partial(_gunzipped, file.open), size)
        with file.open() as stream:
            _check_unpacked(stream.seek(room_to_unpack(file) + 1), file, limits.FILE_BYTES)
    return list(_members(file, notes)) if file.suffix == ".zip" else [file]


def size_of(file: File) -> int:
    with file.open() as stream:
        return stream.seek(0, io.SEEK_END)


def room_to_unpack(file: File) -> int:
    """Work goes by the unpacked size, so a small file must not stand for a huge one."""
    packed = file.packed_size or size_of(file)
    return min(max(limits.UNPACKED_TIMES * packed, limits.UNPACKED_ANYWAY_BYTES), limits.FILE_BYTES)


def zip_members(file: File, limit: int) -> list[zipfile.ZipInfo]:
    with file.open() as stream:
        # Opening an archive reads its whole directory, and no public function tells its size first.
        end = zipfile._EndRecData(stream)  # type: ignore[attr-defined]
        if end and end[zipfile._ECD_SIZE] > _DIRECTORY_BYTES:  # type: ignore[attr-defined]
            raise Invalid(f"it holds far more files than the limit of {limits.FILES:,}")
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
    _check_unpacked(sum(member.file_size for member in members), file, limit)
    return members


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
    members = zip_members(file, limits.FILE_BYTES)
    if len(members) > limits.FILES:
        raise Invalid(f"it holds {len(members):,} files, and the limit is {limits.FILES:,}")
    for member in members:
        path = PurePosixPath(member.filename)
        if member.is_dir() or path.name.startswith((".", "~$")):  # what macOS and Excel leave about
            continue
        if member.flag_bits & 1:
            raise Invalid("it has a password. Unpack it first")
        if path.suffix.lower() in _TABLES and not path.name.lower().startswith(("readme", "licen")):
            yield File(f"{file.name}: {member.filename}", partial(_unzipped, file.open, member), member.compress_size)
        else:
            notes.append(f"{file.name}: {member.filename} is not a table, and was left out.")


def _spot(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f"It breaks at {error.object[max(0, error.start - 20) : error.end + 10].decode(errors='replace')!r}. "


def _check_unpacked(size: int, file: File, limit: int) -> None:
    _check_size(size, limit, "unpacked, it is")
    if size > room_to_unpack(file):
        raise Invalid(
            f"it unpacks to over {limits.UNPACKED_TIMES} times its size, which is the limit. "
            "If it does hold reviews, unpack it, or save it as CSV"
        )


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
