"""Open the files that a user gave as tables, whatever their formats."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from service.base.errors import Invalid
from service.intake.imports.binary_files import decode_parquet
from service.intake.imports.charsets import detect_encoding
from service.intake.imports.files import JSON, PARQUET, WORKBOOKS, File, blaming, unpack
from service.intake.imports.json_files import json_lines_table, json_table
from service.intake.imports.names import unprefixed
from service.intake.imports.options import ImportOptions
from service.intake.imports.spreadsheets import csv_table, sheets_of_reviews, workbook_tables
from service.intake.imports.tables import Table


def read_tables(files: Sequence[File], options: ImportOptions, notes: list[str]) -> Iterator[Table]:
    """What is left out of an archive or a workbook is added to `notes`."""
    for given in files:
        with blaming(given.name):
            if not (members := unpack(given, notes)):
                raise Invalid("it holds no CSV, JSON, Parquet or workbook file")
        tables = []
        for file in (file for file in members if _may_hold(_part(file.name, given), options.table)):
            with blaming(file.name):
                found = (_named(table, given) for table in _tables(file, options, notes))
                chosen = (table for table in found if options.table in (None, table.part))
                tables += [(_digested(table, file), any(table.rows())) for table in chosen]
        if not tables:
            raise Invalid(f"Cannot import {given.name}: it holds no table of reviews named {options.table!r}.")
        wanted = [table for table, has_rows in tables if has_rows] or [table for table, _ in tables]
        notes += [f"{table.name} has no rows." for table, _ in tables if table not in wanted]
        yield from wanted


def _named(table: Table, given: File) -> Table:
    return replace(table, part=_part(table.name, given), headers=unprefixed(table.headers), full_headers=table.headers)


def _part(name: str, given: File) -> str:
    return name.removeprefix(given.name).removeprefix(": ")


def _may_hold(part: str, wanted: str | None) -> bool:
    return wanted is None or not part or f"{wanted}: ".startswith(f"{part}: ")


def _tables(file: File, options: ImportOptions, notes: list[str]) -> list[Table]:
    if file.suffix in WORKBOOKS:
        sheets = workbook_tables(file, options.columns)
        return sheets if options.table else sheets_of_reviews(sheets, options.columns, notes)
    if file.suffix in PARQUET:
        return [json_lines_table(decode_parquet(file), "utf-8")]
    with file.open() as stream:
        encoding = options.encoding or detect_encoding(stream)
    table = (json_table if file.suffix in JSON else csv_table)(file, encoding, options.columns)
    notes = table.notes if encoding.lower().startswith("utf") else [f"Read as {encoding}.", *table.notes]
    return [replace(table, notes=notes)]


def _digested(table: Table, file: File) -> Table:
    with file.open() as stream:
        digest = hashlib.blake2b(digest_size=8)
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
    # A workbook has several sheets, and JSON may have several lists.
    part = (
        table.name.removeprefix(file.name)
        if file.suffix in WORKBOOKS
        else [note for note in table.notes if "the list" in note]
    )
    digest.update(repr(part).encode())
    return replace(table, digest=int.from_bytes(digest.digest(), signed=True))
