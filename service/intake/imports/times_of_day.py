"""Tell a review's own time of day from one that an export puts after every date."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time, tzinfo

from service.records.copies import is_a_round_time

_FILLERS = 2  # one time of day is two in UTC, with and without summer time
_COMMON_SHARE = 0.05


class TimesOfDay:
    """Those of one table. Ask only once it has seen them all."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone, self._counts, self._rows = zone, Counter[time](), 0

    def note(self, moments: Iterable[datetime]) -> None:
        times = list(map(_to_the_second, moments))
        self._counts.update(times)
        self._rows += len(times)

    def is_real(self, moment: datetime) -> bool:
        is_midnight = time() in (moment.time(), moment.astimezone(self._zone).time())
        is_common = self._counts[_to_the_second(moment)] > 1 + _COMMON_SHARE * self._rows
        return not (is_midnight or is_common or (len(self._counts) <= _FILLERS and is_a_round_time(moment)))


def _to_the_second(moment: datetime) -> time:
    return moment.time().replace(microsecond=0)
