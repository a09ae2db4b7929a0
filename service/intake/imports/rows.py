"""Turn one grid's rows into checked reviews, accounting for every row."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from service.base import limits
from service.base.errors import Invalid
from service.intake.imports.cells import CellReader
from service.intake.imports.files import blaming
from service.intake.imports.grid import Grid
from service.intake.imports.schemas import RejectedRow
from service.records.brands import brand_key
from service.records.scale import Scale
from service.records.validation import NewReview, OffTheScale, ReviewChecker

# A few ratings far off the scale are typing errors. More mean that the file has another scale.
_OFF_SCALE_ROWS, _OFF_SCALE_SHARE = 3, 0.02


class GridReviews:
    """Iterate for the accepted reviews. `rejected` is complete after that."""

    def __init__(self, grid: Grid, reader: CellReader, checker: ReviewChecker) -> None:
        self._grid, self._reader, self._checker = grid, reader, checker
        self.rejected: list[RejectedRow] = []

    def __iter__(self) -> Iterator[NewReview]:
        with blaming(self._grid.name):
            yield from self._reviews()

    def _reviews(self) -> Iterator[NewReview]:
        twins, off_scale, rated = Counter[int](), _OffScale(self._reader.scale), 0
        for row in self._grid.rows():
            try:
                if row.fault:
                    raise Invalid(row.fault)
                review = self._checker.accept(self._reader.fields(row.cells))
            except Invalid as reason:
                self._reject(RejectedRow(self._grid.name, row.number, str(reason)))
                if isinstance(reason, OffTheScale):
                    off_scale.note(self.rejected[-1], **reason.details)
                continue
            rated += review.rating is not None
            review.id = review.id or _content_id(review, twins)
            yield review
        off_scale.check(rated)
        if len(self.rejected) == self._reader.layout.rows:
            raise Invalid(f"no row is acceptable ({_example(self.rejected[0])})")

    def _reject(self, row: RejectedRow) -> None:
        self.rejected.append(row)
        if len(self.rejected) > limits.REJECTED_ROWS:
            advice = ". If it has another scale, give --scale" if "scale" in row.reason else ""
            raise Invalid(f"over {limits.REJECTED_ROWS:,} rows are not acceptable ({_example(row)}){advice}")


class _OffScale:
    def __init__(self, scale: Scale) -> None:
        self._rows: list[RejectedRow] = []
        self._plausible, self._likely = False, scale

    def note(self, row: RejectedRow, rating: float, out_of: float | None = None) -> None:
        self._rows.append(row)
        self._plausible |= 0 <= rating <= 10
        usual = next((top for top in (5, 10, 100) if top >= rating), rating)
        self._likely = Scale(min(self._likely.low, rating), out_of or max(self._likely.high, usual))

    def check(self, on_the_scale: int) -> None:
        count = len(self._rows)
        if count >= _OFF_SCALE_SHARE * (count + on_the_scale) and (
            count >= _OFF_SCALE_ROWS or self._plausible or count > on_the_scale
        ):
            raise Invalid(
                f"{count:,} of its ratings {'is' if count == 1 else 'are'} off the scale ({_example(self._rows[0])}). "
                f"Give the file's own scale, as in --scale {self._likely}"
            )


def _content_id(review: NewReview, twins: Counter[int]) -> str:
    """Make an id from the content and a count, so that twins stay two and a second import adds nothing."""
    content = review.rating, review.title, review.text, review.product, review.category, review.url
    digest = hashlib.blake2b(json.dumps([review.posted_at.isoformat(), *content]).encode(), digest_size=12).hexdigest()
    twin = hash((brand_key(review.brand), review.source, digest))
    twins[twin] += 1
    return f"{digest}-{twins[twin]}"


def _example(row: RejectedRow) -> str:
    return f"row {row.row}, {row.reason}"
