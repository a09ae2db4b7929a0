import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl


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
