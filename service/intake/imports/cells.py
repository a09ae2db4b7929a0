"""From one row's cells to a review's fields."""

from collections.abc import Sequence
from datetime import UTC
from typing import Any

from service.base.errors import Invalid
from service.base.spreadsheet import unguarded
from service.intake.imports import names
from service.intake.imports.columns import lay_out
from service.intake.imports.dates import read_date
from service.intake.imports.grid import Grid
from service.intake.imports.metrics import PREFIX, read_document, read_number
from service.intake.imports.options import ImportOptions
from service.intake.imports.ratings import read_rating
from service.records.scale import Scale
from service.records.validation import OffTheScale
from service.results.reviews import ReviewOut

_TELLING_LENGTH = 30  # characters: a scraper's whole text may already hold its pros and cons


class CellReader:
    def __init__(self, grid: Grid, options: ImportOptions, scale: Scale) -> None:
        self._constants, self.scale = options.constants, scale
        # brandtide's own export must come back to the letter, so nothing in it is tidied.
        is_own_export = set(grid.headers) >= ReviewOut.model_fields.keys() - {"metrics"}
        self._clean = _tidied if not is_own_export else unguarded if grid.is_csv else str
        self.layout = lay_out(grid, options, is_own_export=is_own_export)
        self._places = {field: [each.place for each in columns] for field, columns in self.layout.columns.items()}
        self._is_utc = "utc" in names.words_of(self.layout.columns["posted_at"][0].header)
        self._spam = [(at, marks) for at, marks in enumerate(map(names.spam_marks, grid.headers)) if marks]

    def fields(self, cells: Sequence[str]) -> dict[str, Any]:
        if any(cells[at].strip().casefold() in marks for at, marks in self._spam):
            raise Invalid("it is marked as spam")
        fields: dict[str, Any] = {field: self._clean(cells[places[0]]) for field, places in self._places.items()}
        for at in self._places.get("text", ())[1:]:
            more = self._clean(cells[at])
            is_repeated = more == fields["text"] or (len(more) > _TELLING_LENGTH and more in fields["text"])
            if more and more.casefold() not in names.NOTHINGS and not is_repeated:
                fields["text"] = f"{fields['text']}\n\n{more}".lstrip()
        if not fields["posted_at"]:
            raise Invalid("posted_at: the date is missing")
        moment = read_date(fields["posted_at"], self.layout.date_order)
        fields["posted_at"] = moment.replace(tzinfo=UTC) if self._is_utc and not moment.tzinfo else moment
        rating = read_rating(fields.get("rating", ""))
        if rating and rating.out_of not in (None, self.scale.high):
            reason = f"rating: {fields['rating'][:40]!r} is not on the scale {self.scale}"
            raise OffTheScale(reason, rating=rating.value, out_of=rating.out_of)
        metrics = dict(read_document(fields.pop("metrics", "")))
        for field, mark in self.layout.decimal_marks.items():
            if (number := read_number(field, fields.pop(field), mark)) is not None:
                metrics[field.removeprefix(PREFIX)] = number
        return fields | {"rating": rating and rating.value, "metrics": metrics or None} | self._constants


def _tidied(cell: str) -> str:
    cell = cell.strip().replace("\r\n", "\n").replace("\r", "\n")
    return "" if len(cell) < 100 and cell.casefold() in names.FILLERS else cell
