"""Import files in two steps: check everything, and only then store."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from statistics import fmean
from typing import NamedTuple

from service.base import limits
from service.base.database import Database
from service.base.errors import Conflict, Invalid, Refusal
from service.intake.imports.clashes import IdClashes
from service.intake.imports.files import File, blaming
from service.intake.imports.formats import read_tables
from service.intake.imports.options import ImportOptions
from service.intake.imports.parsing import ParsedReviews, RowParser
from service.intake.imports.schemas import FileReport, ImportReport
from service.intake.imports.tables import Table
from service.records.brands import brands_by_key
from service.records.ingest import store_reviews
from service.records.markets import Market, lock_market
from service.records.slices import slices_with_reviews
from service.records.validation import NewReview, ReviewChecker

_PREVIEW = 5
_BATCH_CHARACTERS = 8_000_000
_PRESUMED_DEAD_AFTER = timedelta(hours=1)

Clock = Callable[[], datetime]
OnProgress = Callable[[float], None]


class _Source(NamedTuple):
    table: Table
    parser: RowParser


class Import:
    def __init__(
        self, db: Database, market: Market, files: Sequence[File], options: ImportOptions, clock: Clock
    ) -> None:
        """The market need not exist until `store`."""
        self._db, self._market, self._files, self._options, self._clock = db, market, files, options, clock
        self._began, self._scale = clock(), options.rating_scale or market.rating_scale
        self._sources: list[_Source] = []
        with db.read() as session:
            self._names, self._slices = brands_by_key(session, market), slices_with_reviews(session, market)

    def check(self, on_progress: OnProgress) -> ImportReport:
        """Account for every row. Raises a Refusal if a file is unreadable or would overwrite other reviews."""
        report = self._map_columns()
        try:
            return self._account(report, on_progress)
        except Refusal as error:
            error.details = report.files[0].model_dump(include={"headers", "columns"})
            raise

    def store(self, report: ImportReport, on_progress: OnProgress) -> ImportReport:
        """Store the accepted rows, a batch to a transaction. An interrupted import can be run again."""
        counts, checker = dict.fromkeys(("created", "updated", "unchanged"), 0), self._checker()
        for table, parser in self._sources:
            for batch in _batches(ParsedReviews(table, parser, checker)):
                with self._db.write() as session:
                    market = lock_market(session, self._market.name)
                    if market.rating_scale != self._market.rating_scale:
                        raise Conflict("The market's rating scale changed during the import. Run it again.")
                    market.importing_until = self._clock() + _PRESUMED_DEAD_AFTER
                    names = brands_by_key(session, market)
                    receipt = store_reviews(session, market, names, self._on_market_scale(batch), self._clock())
                counts = {name: count + getattr(receipt, name) for name, count in counts.items()}
                on_progress(sum(counts.values()) / report.accepted)
        # An import that breaks off leaves half a file, so it goes on holding alerts back until it is presumed dead.
        with self._db.write() as session:
            market = lock_market(session, self._market.name)
            market.importing_until, market.backfilled_at = None, self._clock()
        return report.model_copy(update=counts)

    def _map_columns(self) -> ImportReport:
        report = ImportReport()
        for table in read_tables(self._files, self._options, report.notes):
            with blaming(table.name):
                parser = RowParser(table, self._options, self._scale, self._market.calendar.zone)
            self._sources.append(_Source(table, parser))
            layout = parser.layout
            columns = {field: [column.header for column in taken] for field, taken in layout.columns.items()}
            report.files.append(
                FileReport(name=table.name, headers=table.headers, columns=columns, notes=table.notes + layout.notes)
            )
            report.read += layout.rows
        return report

    def _account(self, report: ImportReport, on_progress: OnProgress) -> ImportReport:
        calendar, checker = self._market.calendar, self._checker()
        clashes, days, ratings = IdClashes(self._names, calendar), set(), Counter[float]()
        for table, parser in self._sources:
            reviews, in_file = ParsedReviews(table, parser, checker), Counter[float]()
            for batch in _batches(reviews):
                with self._db.read() as session:
                    clashes.check(session, table.name, batch, has_own_ids="id" in parser.layout.columns)
                days |= {calendar.moment(review.posted_at).astimezone(calendar.zone).date() for review in batch}
                in_file.update(review.rating for review in batch if review.rating is not None)
                report.preview += batch[: _PREVIEW - len(report.preview)]
                report.accepted += len(batch)
                on_progress(report.accepted / report.read)
            self._refuse_a_smaller_scale(table.name, in_file)
            ratings += in_file
            report.rejected += reviews.rejected
        report.first_date, report.last_date = min(days), max(days)
        report.mean_rating = round(fmean(ratings.keys(), list(ratings.values())), 4) if ratings else None
        return report

    def _refuse_a_smaller_scale(self, name: str, ratings: Counter[float]) -> None:
        """Stars out of 5 all lie on a scale to 10, and would pass for bad marks."""
        scale = self._scale
        if self._options.scale is None and ratings and scale.high >= 10 and max(ratings) <= scale.high / 2:
            raise Invalid(
                f"Cannot import {name}: no rating is above {max(ratings):g}, and the market's scale is {scale}. "
                f"Give the file's own scale, as in --scale 1-5 or --scale {scale}."
            )

    def _checker(self) -> ReviewChecker:
        return ReviewChecker(self._market.calendar, self._scale, self._began, self._names, self._slices)

    def _on_market_scale(self, batch: list[NewReview]) -> list[NewReview]:
        files, markets = self._scale, self._market.rating_scale
        return [
            review
            if review.rating is None or files == markets
            else review.model_copy(update={"rating": markets.rating(files.value(review.rating))})
            for review in batch
        ]


def _batches(reviews: Iterable[NewReview]) -> Iterator[list[NewReview]]:
    batch, characters = [], 0
    for review in reviews:
        batch.append(review)
        characters += len(review.text or "")
        if len(batch) == limits.BATCH_REVIEWS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
