"""Download a file whose size and checksum are known, without ever waiting long for a silent server."""

import hashlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from httpx2 import Client, TransportError

_GLANCE_SECONDS = 0.2
_CHUNK = 64 * 1024  # a server that sends less than this within our patience counts as silent


class Pin(NamedTuple):
    size: int
    sha256: str

    def matches(self, path: Path) -> bool:
        try:
            return _size(path) == self.size and _sha256(path, path.stat().st_ctime_ns) == self.sha256
        except OSError:
            return False


def fetch(client: Client, url: str, path: Path, pin: Pin, patience: float, on_bytes: Callable[[int], None]) -> None:
    """The file appears whole or not at all. Give up once nothing has arrived for `patience` seconds.

    A client's own timeout starts again for each address and redirect, and leaves out the look-up of names. So another
    thread does the work while this one watches the disk, where it also sees a download by another process.
    """
    part, outcome = path.with_name(f"{path.name}.part"), Future[None]()

    def work() -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f"{path.name}.lock")):
                if not pin.matches(path):
                    _complete(client, url, part, pin, patience)
                    part.replace(path)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    arrived, heard_at = 0, time.monotonic()
    while not wait([outcome], _GLANCE_SECONDS).done:
        if (size := _size(part)) != arrived or size == pin.size:
            arrived, heard_at = size, time.monotonic()
        elif time.monotonic() - heard_at > patience:
            raise TimeoutError(f"nothing arrived for {patience:g} seconds")
        if size:
            on_bytes(size)
    outcome.result()


def _complete(client: Client, url: str, part: Path, pin: Pin, patience: float) -> None:
    while (before := _size(part)) < pin.size:
        try:
            _append(client, url, part, pin.size, patience)
            break
        except TransportError:
            if _size(part) <= before:  # a connection that brought something is worth resuming
                raise
    if not pin.matches(part):
        part.unlink()
        raise ValueError(f"what arrived as {part.stem} is not that file")


def _append(client: Client, url: str, part: Path, size: int, patience: float) -> None:
    headers = {"Range": f"bytes={_size(part)}-", "Accept-Encoding": "identity"}
    with client.stream("GET", url, headers=headers, timeout=2 * patience) as response:
        if not response.is_success:
            raise ConnectionError(f"{response.url.host} answered {response.status_code} {response.reason_phrase}")
        with part.open("ab" if response.status_code == 206 else "wb") as file:
            for chunk in response.iter_bytes(_CHUNK):
                file.write(chunk)
                if file.tell() > size:
                    return


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


@lru_cache
def _sha256(path: Path, changed_at: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
