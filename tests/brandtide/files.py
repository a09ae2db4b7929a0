import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
from arro3.core import DataType
from arro3.io import infer_json_schema, read_json, write_parquet


def write_csv(name, reviews):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, reviews[0])
        writer.writeheader()
        writer.writerows(reviews)
    return name


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(records, unmarked=()):
    """The `unmarked` columns are written as bytes."""
    lines, file = "\n".join(map(json.dumps, records)).encode(), io.BytesIO()
    table = read_json(io.BytesIO(lines), infer_json_schema(io.BytesIO(lines))).read_all()
    for name in unmarked:
        table = table.set_column(table.column_names.index(name), name, table[name].cast(DataType.binary()))
    write_parquet(table, file, compression="zstd(1)")
    return file.getvalue()


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return file.getvalue()


def report(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def counts(outcome):
    return tuple(report(outcome)[name] for name in ("created", "updated", "unchanged"))


def read(outcome, *fields):
    return [tuple(review[field] for field in fields) for review in report(outcome)["preview"]]


def reasons(outcome):
    return {row["row"]: row["reason"] for row in report(outcome)["rejected"]}
