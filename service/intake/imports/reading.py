"""Open the files that a user gave as grids, whatever their formats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from service.base.errors import Invalid
from service.intake.imports.documents import json_grid
from service.intake.imports.files import JSON, WORKBOOKS, File, blaming, detect_encoding, unpack
from service.intake.imports.grid import Grid
from service.intake.imports.options import ImportOptions
from service.intake.imports.sheets import csv_grid, workbook_grids


def read_grids(files: Sequence[File], options: ImportOptions, notes: list[str]) -> Iterator[Grid]:
    """What is left out of an archive or a workbook is added to `notes`."""
    for given in files:
        with blaming(given.name):
            if not (members := unpack(given, notes)):
                raise Invalid("it holds no CSV, JSON or workbook file")
        grids = []
        for file in members:
            with blaming(file.name):
                grids += [(grid, any(grid.rows())) for grid in _grids(file, options, notes)]
        wanted = [grid for grid, has_rows in grids if has_rows] or [grid for grid, _ in grids]
        notes += [f"{grid.name} has no rows." for grid, _ in grids if grid not in wanted]
        yield from wanted


def _grids(file: File, options: ImportOptions, notes: list[str]) -> list[Grid]:
    if file.suffix in WORKBOOKS:
        return workbook_grids(file, options.columns, notes)
    encoding = options.encoding or detect_encoding(file)
    grid = (json_grid if file.suffix in JSON else csv_grid)(file, encoding, options.columns)
    return [grid if encoding.lower().startswith("utf") else replace(grid, notes=[f"Read as {encoding}.", *grid.notes])]
