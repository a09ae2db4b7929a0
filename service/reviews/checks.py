"""Decide whether a review is acceptable. Nothing here touches the database."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from pydantic import ValidationError

from service import limits
from service.brands.names import brand_key, check_room_for_a_name
from service.errors import Invalid, explain
from service.markets.scale import Scale
from service.reviews.schemas import NewReview
from service.slices.calendar import Calendar

EARLIEST_YEAR = 1990
_CLOCK_SLACK = timedelta(days=2)  # more than any two time zones differ by


class OffTheScale(Invalid):
    pass


class ReviewChecker:
    """Checks reviews in turn, counting the brands and slices that the accepted ones add."""

    def __init__(
        self,
        calendar: Calendar,
        scale: Scale,
        now: datetime,
        brand_keys: Iterable[str],
        slices: Iterable[date],
    ) -> None:
        self._calendar, self._scale, self._latest = calendar, scale, now + _CLOCK_SLACK
        self._brand_keys, self._slices = set(brand_keys), set(slices)

    def accept(self, given: object) -> NewReview:
        try:
            review = NewReview.model_validate(given)
        except ValidationError as error:
            raise Invalid(explain(error.errors())) from None
        if review.rating is not None and not self._scale.holds(review.rating):
            raise OffTheScale(f"rating: {review.rating:g} is not on the scale {self._scale}", rating=review.rating)
        if review.posted_at.year < EARLIEST_YEAR:
            raise Invalid(f"posted_at: {review.posted_at.date()} is before {EARLIEST_YEAR}")
        if (moment := self._calendar.moment(review.posted_at)) > self._latest:
            raise Invalid(f"posted_at: {review.posted_at.date()} is in the future")

        key, start = brand_key(review.brand), self._calendar.slice_at(moment)
        if not key:
            raise Invalid("brand: is blank")
        if key not in self._brand_keys:
            check_room_for_a_name(len(self._brand_keys))
        if start not in self._slices and len(self._slices) >= limits.SLICES:
            raise Invalid(f"posted_at: the market already has {limits.SLICES:,} slices, which is the limit")
        self._brand_keys.add(key)
        self._slices.add(start)
        return review
