"""A program that writes a workbook or a Parquet file as JSON Lines, from standard input to standard output.

Their libraries allocate whatever a file declares, and abort if they cannot. So they run here, under limits.
It imports nothing of brandtide, to start quickly.
"""

import json
import sys
from contextlib import suppress
from datetime import date, time

DAMAGED = 3  # the exit status
_PARQUET_BATCH = 256  # rows


def _write_parquet() -> None:
    """Some writers do not mark their strings as such, and bytes would come out in hexadecimal."""
    from arro3.core import DataType
    from arro3.io import read_parquet, write_ndjson

    for batch in read_parquet(sys.stdin.buffer, batch_size=_PARQUET_BATCH):
        for at, (name, kind) in enumerate(zip(batch.schema.names, batch.schema.types, strict=True)):
            if kind in (DataType.binary(), DataType.large_binary(), DataType.binary_view()):
                text = batch.column(at).cast(DataType.string())
                if text.null_count == batch.column(at).null_count:  # else they are true bytes, such as a UUID's
                    batch = batch.set_column(at, name, text)
        write_ndjson(batch, sys.stdout.buffer)


def _write_workbook() -> None:
    """Write each visible sheet's name, and then its rows as lists."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book, encode = CalamineWorkbook.from_filelike(sys.stdin.buffer), json.JSONEncoder(default=_spelled).encode
    for name in (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible):
        print(encode(name))
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        for values in sheet.iter_rows() if sheet.start else ():
            is_empty = values.count("") == len(values)
            print("[]" if is_empty else encode([""] * (sheet.total_width + 1 - len(values)) + values))
        del sheet  # before the next is loaded


def _spelled(value: object) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _main(kind: str, memory: str, output: str) -> None:
    if sys.platform != "win32":
        import resource

        caps = {resource.RLIMIT_DATA: int(memory), resource.RLIMIT_FSIZE: int(output), resource.RLIMIT_CORE: 0}
        for limit, most in caps.items():
            with suppress(ValueError):  # it is lower already
                resource.setrlimit(limit, (most, most))
    try:
        (_write_parquet if kind == "parquet" else _write_workbook)()
    except MemoryError:
        raise
    except BaseException as error:  # Rust's panics are no Exception
        print(error, file=sys.stderr)
        sys.exit(DAMAGED)


if __name__ == "__main__":
    _main(*sys.argv[1:])
