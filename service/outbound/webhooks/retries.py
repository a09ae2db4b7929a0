"""When to try a delivery again. Decisions only: nothing here does I/O."""

import random
from datetime import datetime, timedelta

_DELAYS = [
    timedelta(seconds=5),
    *(timedelta(minutes=m) for m in (1, 5, 30)),
    *(timedelta(hours=h) for h in (2, 5, 10, 14, 18, 22)),
]
_JITTER = 0.15
_LONGEST_THROTTLE = timedelta(hours=1)


def retry_at(failures: int, now: datetime) -> datetime | None:
    """Return the time of the next attempt, or None after about three days of them."""
    if failures > len(_DELAYS):
        return None
    return now + _DELAYS[failures - 1] * random.uniform(1 - _JITTER, 1 + _JITTER)


def throttled_until(failures: int, now: datetime) -> datetime:
    """Return when a receiver that is overloaded may be called again, for any delivery."""
    return now + min(_DELAYS[min(failures, len(_DELAYS)) - 1], _LONGEST_THROTTLE)
