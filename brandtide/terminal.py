"""Output for people. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

_WIDTH_OF_A_PIPE = 200


def plain(text: str) -> str:
    """Keep users' text from steering the terminal."""
    return "".join(
        c if c.isprintable() or c == "\n" else " " if c.isspace() else "\N{REPLACEMENT CHARACTER}" for c in text
    )


def figure(value: float | None, style: str = "+.2f") -> str:
    return "-" if value is None else format(value, style)


def show(text: str) -> None:
    print(plain(text), flush=True)


def show_json(document: BaseModel) -> None:
    print(document.model_dump_json(indent=2, ensure_ascii=True), flush=True)


def tell(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def show_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]], *, spaced: bool = False) -> None:
    """A header that ends in ">" aligns its column to the right. `spaced` puts a blank line between rows."""
    columns = [
        Column(header.removesuffix(">"), justify="right" if header.endswith(">") else "left", overflow="fold")
        for header in headers
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, leading=int(spaced))
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    show(title)
    Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE).print(table)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[tuple[Progress, TaskID]]:
    columns = TextColumn(description), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        yield bar, bar.add_task(description, total=total)
