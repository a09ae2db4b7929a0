"""An import's first pass, which reads everything and stores nothing, and keeps the rows for its second."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from statistics import fmean
from typing import Any, NamedTuple

from service.base import limits
from service.base.database import Database
from service.base.errors import Invalid, Refusal
from service.base.spool import Spool
from service.intake.imports.files import File, blaming
from service.intake.imports.formats import read_tables
from service.intake.imports.identity import Earlier, RowMatcher
from service.intake.imports.options import ImportOptions
from service.intake.imports.parsing import ParsedReviews, RowParser
from service.intake.imports.schemas import FileReport, ImportReport
from service.intake.imports.tables import Table
from service.records.brands import Names, loose_key
from service.records.imports import brands_held
from service.records.ingest import as_row, name_rows
from service.records.markets import Market
from service.records.scale import convert
from service.records.similar_names import similar_names
from service.records.slices import slices_with_reviews
from service.records.validation import NewReview, ReviewChecker

_PREVIEW = 5
_BATCH_CHARACTERS = 8_000_000

OnProgress = Callable[[float], None]


class Source(NamedTuple):
    table: Table
    parser: RowParser
    matcher: RowMatcher


class Batch(NamedTuple):
    source: Source
    numbers: list[int]  # of its rows
    brands: list[str]
    rows: list[dict[str, Any]]  # on the market's scale


class CheckedFiles:
    def __init__(
        self, db: Database, market: Market, files: Sequence[File], options: ImportOptions, now: datetime, spool: Spool
    ) -> None:
        """The market need not be stored."""
        self._db, self.market, self._files, self._options, self._now = db, market, files, options, now
        self._scale = options.rating_scale or market.rating_scale
        self.sources, self._spool = list[Source](), spool

    def check(self, on_progress: OnProgress) -> ImportReport:
        """Account for every row. Raises a Refusal if a file is unreadable or would overwrite other reviews."""
        report = ImportReport()
        with self._db.read() as session:
            self._names, self._slices = Names(session, self.market), slices_with_reviews(session, self.market)
        try:
            self._map_columns(report)
            return self._account(report, on_progress)
        except Refusal as error:
            if report.files and not error.details:
                error.details = report.files[0].model_dump(include={"headers", "columns"})
            error.details |= {"tables": report.tables} if report.tables else {}
            raise

    def batches(self) -> Iterator[Batch]:
        return (Batch(self.sources[place], *batch) for place, *batch in self._spool)

    def _map_columns(self, report: ImportReport) -> None:
        tables = list(read_tables(self._files, self._options, report.notes))
        report.tables = [table.part for table in tables if table.part]
        earlier = Earlier(dict)
        for table in tables:
            with blaming(table.name):
                parser = RowParser(table, self._options, self._scale, self.market.calendar.zone)
            with self._db.read() as session:
                matcher = RowMatcher(session, self.market, table, earlier, is_alone=len(tables) == 1)
            self.sources.append(Source(table, parser, matcher))
            layout = parser.layout
            columns = {field: [column.header for column in taken] for field, taken in layout.columns.items()}
            report.files.append(
                FileReport(name=table.name, headers=table.headers, columns=columns, notes=table.notes + layout.notes)
            )
            report.files[-1].date_order = layout.date_order
            report.read += layout.rows

    def _account(self, report: ImportReport, on_progress: OnProgress) -> ImportReport:
        calendar = self.market.calendar
        checker = ReviewChecker(calendar, self._scale, self._now, self._names, self._slices)
        days, ratings, brands = set[date](), Counter[float](), dict[str, str]()
        for place, (table, parser, matcher) in enumerate(self.sources):
            reviews, in_file = ParsedReviews(table, parser, checker), Counter[float]()
            for numbers, batch in _batches(reviews):
                names, rows = [review.brand for review in batch], [as_row(review, calendar) for review in batch]
                self._convert_ratings(rows)
                self._spool.add((place, numbers, names, rows))
                name_rows(rows, names, self.market, self._names)
                with self._db.read() as session:
                    matcher.survey(session, self._names, numbers, rows, is_own_export=parser.is_own_export)
                days |= {row["day"] for row in rows}
                in_file.update(review.rating for review in batch if review.rating is not None)
                brands = {loose_key(name): name for name in reversed(dict.fromkeys(names))} | brands
                report.preview += batch[: _PREVIEW - len(report.preview)]
                report.accepted += len(batch)
                on_progress(report.accepted / report.read)
            self._refuse_a_smaller_scale(table.name, in_file)
            with self._db.read() as session:
                matcher.conclude(session, self._names)
            ratings += in_file
            report.rejected += reviews.rejected
        for review in report.preview:
            review.brand = self._names.listed_as(review.brand)
        report.first_date, report.last_date = min(days), max(days)
        report.mean_rating = round(fmean(ratings.keys(), list(ratings.values())), 4) if ratings else None
        report.notes += self._doubts([name for name in brands.values() if not self._names.find(name)])
        return report

    def _doubts(self, new_brands: Sequence[str]) -> Iterator[str]:
        """Say where a new brand may be one that the market has."""
        stored = [brand.name for brand in self._names.by_id.values() if not brand.alias_of]
        similar = similar_names([*stored, *new_brands])
        for name in (name for name in sorted(new_brands) if similar[name]):
            others = " and ".join(map(repr, similar[name]))
            yield f"The new brand {name!r} is close to {others}. If they are one brand, merge them."
        if self._options.brand:
            own = self._names.find(self._options.brand)
            for import_id in sorted({each.id for source in self.sources for each in source.matcher.imports}):
                with self._db.read() as session:
                    held = brands_held(session, import_id)
                other = self._names.by_id.get(held[0]) if len(held) == 1 else None
                if other and not (own and own.main_id == other.id):
                    yield f"Import {import_id} stored the same file as {other.name!r}. If that was a mistake, undo it."

    def _refuse_a_smaller_scale(self, name: str, ratings: Counter[float]) -> None:
        """Stars out of 5 all lie on a scale to 10, and would pass for bad marks."""
        scale = self._scale
        if self._options.scale is None and ratings and scale.high >= 10 and max(ratings) <= scale.high / 2:
            raise Invalid(
                f"Cannot import {name}: no rating is above {max(ratings):g}, and the market's scale is {scale}. "
                f"Give the file's own scale, as in --scale 1-5 or --scale {scale}."
            )

    def _convert_ratings(self, rows: Sequence[dict[str, Any]]) -> None:
        files, markets = self._scale, self.market.rating_scale
        for row in rows if files != markets else ():
            if row.get("rating") is not None:
                row["rating"] = convert(row["rating"], files, markets)


def _batches(rows: Iterable[tuple[int, NewReview]]) -> Iterator[tuple[list[int], list[NewReview]]]:
    numbers, reviews, characters = [], [], 0
    for number, review in rows:
        numbers.append(number)
        reviews.append(review)
        characters += len(review.text or "")
        if len(reviews) == limits.BATCH_REVIEWS or characters >= _BATCH_CHARACTERS:
            yield numbers, reviews
            numbers, reviews, characters = [], [], 0
    if reviews:
        yield numbers, reviews
