import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, Field, computed_field

from service.intake.imports.dates import DateOrder
from service.records.imports import ImportState
from service.records.validation import NewReview

_PARTICULARS = re.compile(r"""'.*'|".*"|(?<![\w-])-?\d[\d.-]*""")
_ROWS_NAMED = 10


@dataclass(frozen=True, slots=True)
class RejectedRow:
    file: str
    row: int
    reason: str


class RejectedGroup(BaseModel):
    file: str
    reason: str = Field(description="That of its first row.")
    count: int
    rows: list[int] = Field(description="The first ten.")


class FileReport(BaseModel):
    name: str
    headers: list[str]
    columns: dict[str, list[str]] = Field(description="The headers that each field was taken from.")
    notes: list[str]
    date_order: DateOrder | None = Field(default=None, description="That was given, or that its dates show.")


class ImportReport(BaseModel):
    read: int = 0
    accepted: int = 0
    rejected: list[RejectedRow] = []
    files: list[FileReport] = []
    tables: list[str] = Field(default=[], description="Within archives and workbooks. The option `table` takes one.")
    notes: list[str] = Field(default=[], description="What was left out, and which brands may be one.")
    first_date: date | None = None
    last_date: date | None = None
    mean_rating: float | None = Field(default=None, description="On the files' scale.")
    preview: list[NewReview] = []
    id: int | None = Field(
        default=None, description="To undo it by. Null for a dry run, whose counts are what it would do."
    )
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = Field(default=0, description="Rows that were left out, because their reviews had been deleted.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def columns(self) -> dict[str, str]:
        return {field: " + ".join(headers) for file in self.files for field, headers in file.columns.items()}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ignored_columns(self) -> list[str]:
        return list(dict.fromkeys(header for file in self.files for header in ignored_headers(file)))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rejected_groups(self) -> list[RejectedGroup]:
        groups = defaultdict(list)
        for row in self.rejected:
            groups[row.file, _PARTICULARS.sub("", row.reason)].append(row)
        return [
            RejectedGroup(
                file=rows[0].file, reason=rows[0].reason, count=len(rows), rows=[row.row for row in rows[:_ROWS_NAMED]]
            )
            for rows in groups.values()
        ]


def ignored_headers(file: FileReport) -> list[str]:
    used = {header for headers in file.columns.values() for header in headers}
    return [header for header in file.headers if header and header not in used]


class ImportOut(BaseModel):
    id: int
    files: list[str]
    brand: str | None = Field(description="That was given for every row.")
    options: dict[str, Any] = Field(description="All that were given.")
    counts: dict[str, int] = Field(description="Of its rows so far: created, updated, unchanged, deleted and rejected.")
    started_at: datetime
    state: ImportState
    progress: float = Field(description="Of the present state, from 0 to 1.")
    detail: str | None = Field(description="What was stored, or why it failed.")


def describe_counts(counts: Mapping[str, int]) -> str:
    words = "{created:,} new, {updated:,} updated, {unchanged:,} unchanged".format_map(counts)
    return words + f", {counts['deleted']:,} left out because you had deleted them" * bool(counts["deleted"])
