"""Keep batches for a later pass, in memory while they are few and then in a file without a name."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

_IN_MEMORY = 32 * 2**20  # bytes


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count = file, 0

    def add(self, batch: object) -> None:
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def __iter__(self) -> Iterator[Any]:
        """Only once all have been added."""
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


@contextmanager
def spooling() -> Iterator[Spool]:
    with SpooledTemporaryFile(_IN_MEMORY) as file:
        yield Spool(file)
