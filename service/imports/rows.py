"""Turn one file's records into checked reviews, accounting for every row."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from service.brands.names import brand_key
from service.errors import Invalid
from service.imports.columns import Columns, check_columns, fields_of, match_columns
from service.imports.files import read_records
from service.imports.schemas import ImportOptions, RejectedRow
from service.reviews.checks import OffTheScale, ReviewChecker
from service.reviews.schemas import NewReview

# A few ratings off the scale are typing errors. More mean that the file has another scale.
_OFF_SCALE_ROWS, _OFF_SCALE_SHARE = 3, 0.02


class FileRows:
    """Iterate for the accepted reviews. The other attributes are complete after that."""

    def __init__(self, path: Path, options: ImportOptions, checker: ReviewChecker) -> None:
        self.path, self._options, self._checker = path, options, checker
        self.read = 0
        self.rejected: list[RejectedRow] = []
        self.headers: dict[str, None] = {}  # in the file's order
        self._twins: Counter[tuple[str, str | None, bytes]] = Counter()

    @property
    def columns(self) -> Columns:
        return self._match(tuple(self.headers))

    @property
    def ignored_columns(self) -> list[str]:
        used = {header for headers in self.columns.values() for header in headers}
        return [header for header in self.headers if header not in used and header.strip() and header.isprintable()]

    def __iter__(self) -> Iterator[NewReview]:
        try:
            yield from self._reviews()
        except Invalid as error:
            raise Invalid(f"Cannot import {self.path}: {error}.") from None

    def _reviews(self) -> Iterator[NewReview]:
        off_scale, headers, columns = [], None, Columns()
        for record in read_records(self.path, self._options.encoding):
            self.read += 1
            if headers != tuple(record.cells):  # each JSON line has its own
                headers = tuple(record.cells)
                columns = self._match(headers)
                self.headers |= dict.fromkeys(headers)
            try:
                if record.fault:
                    raise Invalid(record.fault)
                review = self._checker.accept(fields_of(record.cells, columns) | self._options.constants)
                yield review if review.id else self._identified(review)
            except Invalid as reason:
                self.rejected.append(RejectedRow(file=str(self.path), row=record.row, reason=str(reason)))
                if isinstance(reason, OffTheScale):
                    off_scale.append(self.rejected[-1])
        self._check_the_whole(off_scale)

    def _match(self, headers: tuple[str, ...]) -> Columns:
        columns = match_columns(headers, self._options.columns)
        return {field: names for field, names in columns.items() if field not in self._options.constants}

    def _identified(self, review: NewReview) -> NewReview:
        """Make an id from the content, so that twins stay two and a second import adds nothing."""
        content = (
            review.posted_at.isoformat(),
            review.rating,
            review.title,
            review.text,
            review.product,
            review.category,
            review.url,
        )
        digest = hashlib.blake2b(json.dumps(content).encode(), digest_size=12).digest()
        twin = brand_key(review.brand), review.source, digest
        self._twins[twin] += 1
        return review.model_copy(update={"id": f"{digest.hex()}-{self._twins[twin]}"})

    def _check_the_whole(self, off_scale: list[RejectedRow]) -> None:
        if not self.read:
            raise Invalid("it has no rows")
        if self.headers:
            check_columns(self.columns, self.headers, self._options.columns, self._options.constants)
        if len(off_scale) >= max(_OFF_SCALE_ROWS, _OFF_SCALE_SHARE * self.read):
            raise Invalid(
                f"{len(off_scale):,} rows are rated off the scale (row {off_scale[0].row}, {off_scale[0].reason}). "
                "Give the file's own scale, as in --scale 1-10"
            )
        if len(self.rejected) == self.read:
            raise Invalid(f"no row is acceptable (row {self.rejected[0].row}, {self.rejected[0].reason})")
