"""Which drivers to name as a change's causes."""

from collections.abc import Iterable

from service.results.drivers.schemas import DriverOut

_LEAST_SHOWN = 0.005  # on the market's scale: less would read as 0.00


def visible(drivers: Iterable[DriverOut], radius: float) -> list[DriverOut]:
    return [each for each in drivers if abs(each.contribution * radius) >= _LEAST_SHOWN]


def leading_causes(drivers: Iterable[DriverOut], change: float, most: int) -> list[DriverOut]:
    """Return the largest clear drivers, those that push furthest the change's way first.

    General verdicts only say the change again, so they come after any topic that pushes its way.
    """
    way = -1 if change < 0 else 1
    clear = sorted((each for each in drivers if each.is_clear), key=lambda each: -way * each.contribution)
    topic = next((each for each in clear if each.kind in ("topic", "problem") and way * each.contribution > 0), None)
    largest = sorted(clear, key=lambda each: (each is not topic, -abs(each.contribution)))[:most]
    chosen = (each for each in clear if each in largest)
    return sorted(chosen, key=lambda each: (way * each.contribution <= 0, each.is_the_rest))
