"""Import files in two passes: check everything, and only then store."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import fmean

from service import limits
from service.brands.names import brands_by_key
from service.database import Database
from service.errors import Conflict, Invalid
from service.imports.clashes import IdClashes
from service.imports.rows import FileRows
from service.imports.schemas import ImportOptions, ImportReport
from service.markets.schemas import NewMarket
from service.markets.store import create_market, find_market, lock_market
from service.markets.tables import Market
from service.reviews.checks import ReviewChecker
from service.reviews.ingest import store_reviews
from service.reviews.schemas import NewReview
from service.slices.store import slices_with_reviews

_PREVIEW = 5
_PRESUMED_DEAD_AFTER = timedelta(hours=1)

Clock = Callable[[], datetime]
OnRows = Callable[[int], None]


class Import:
    def __init__(
        self, db: Database, new: NewMarket, paths: Sequence[Path], options: ImportOptions, clock: Clock
    ) -> None:
        """`new` is the market to create, if none has its name."""
        self._db, self._new, self._paths, self._options, self._clock = db, new, paths, options, clock
        self._began = clock()
        with db.read() as session:
            self._market = find_market(session, new.name) or Market(**new.model_dump(exclude={"alerts"}))
            self._names = brands_by_key(session, self._market)
            self._slices = slices_with_reviews(session, self._market)
        self._scale = options.scale or self._market.rating_scale

    def check(self, on_rows: OnRows) -> ImportReport:
        """Account for every row. Raises a Refusal if a file is unreadable or would overwrite other reviews."""
        calendar, report = self._market.calendar, ImportReport()
        clashes, days, ratings = IdClashes(self._names, calendar), set(), Counter[float]()
        for file in self._files():
            in_file = Counter[float]()
            for batch in _batches(file):
                with self._db.read() as session:
                    clashes.check(session, file.path, self._on_market_scale(batch))
                days |= {calendar.moment(review.posted_at).astimezone(calendar.zone).date() for review in batch}
                in_file.update(review.rating for review in batch if review.rating is not None)
                report.preview += batch[: _PREVIEW - len(report.preview)]
                on_rows(len(batch))
            self._refuse_a_smaller_scale(file.path, in_file)
            ratings += in_file
            report.read += file.read
            report.rejected += file.rejected
            report.columns |= {field: " + ".join(headers) for field, headers in file.columns.items()}
            report.ignored_columns += [name for name in file.ignored_columns if name not in report.ignored_columns]
        report.accepted, report.first_date, report.last_date = report.read - len(report.rejected), min(days), max(days)
        report.mean_rating = round(fmean(ratings.keys(), list(ratings.values())), 4) if ratings else None
        return report

    def store(self, report: ImportReport, on_rows: OnRows) -> ImportReport:
        """Store the accepted rows, a batch to a transaction. An interrupted import can be run again."""
        with suppress(Conflict), self._db.write() as session:  # the market exists
            create_market(session, self._new)
        counts = dict.fromkeys(("created", "updated", "unchanged"), 0)
        for file in self._files():
            for batch in _batches(file):
                with self._db.write() as session:
                    market = lock_market(session, self._new.name)
                    if market.rating_scale != self._market.rating_scale:
                        raise Conflict("The market's rating scale changed during the import. Run it again.")
                    market.importing_until = self._clock() + _PRESUMED_DEAD_AFTER
                    names = brands_by_key(session, market)
                    receipt = store_reviews(session, market, names, self._on_market_scale(batch), self._clock())
                counts = {name: count + getattr(receipt, name) for name, count in counts.items()}
                on_rows(len(batch))
        # An import that breaks off leaves half a file, so it goes on holding alerts back until it is presumed dead.
        with self._db.write() as session:
            market = lock_market(session, self._new.name)
            market.importing_until, market.backfilled_at = None, self._clock()
        return report.model_copy(update=counts)

    def _refuse_a_smaller_scale(self, path: Path, ratings: Counter[float]) -> None:
        """Stars out of 5 all lie on a scale to 10, and would pass for bad marks."""
        scale = self._scale
        if self._options.scale is None and ratings and scale.high >= 10 and max(ratings) <= scale.high / 2:
            raise Invalid(
                f"Cannot import {path}: no rating is above {max(ratings):g}, and the market's scale is {scale}. "
                f"Give the file's own scale, as in --scale 1-5 or --scale {scale}."
            )

    def _files(self) -> Iterator[FileRows]:
        checker = ReviewChecker(self._market.calendar, self._scale, self._began, self._names, self._slices)
        return (FileRows(path, self._options, checker) for path in self._paths)

    def _on_market_scale(self, batch: list[NewReview]) -> list[NewReview]:
        files, markets = self._scale, self._market.rating_scale
        return [
            review
            if review.rating is None or files == markets
            else review.model_copy(update={"rating": markets.rating(files.value(review.rating))})
            for review in batch
        ]


def _batches(file: FileRows) -> Iterator[list[NewReview]]:
    reviews = iter(file)
    while batch := list(islice(reviews, limits.BATCH_REVIEWS)):
        yield batch
