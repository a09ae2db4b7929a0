"""How the time of `brandtide import` grows with ten times the reviews, brands or slices, and with shorter slices.

Also the time to label a market with ten times the defined topics. The markets are simulated, by resampling a set.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import Row, parser_for, read_set, resampled
from benchmarks.import_and_fit import Cost, import_cost
from benchmarks.timing import timed
from brandtide.catching_up import catch_up
from brandtide.runtime import now, open_database
from brandtide.terminal import show_table
from service.admin.defining import NewTopic, define, draft_of
from service.base.settings import Settings
from service.records.markets import lock_market

_BASE = {"reviews": 10_000, "brands": 10, "slices": 12}
_DEFINED = 9  # with ten times as many after them, a market is within its limit


def simulated(rows: list[Row], reviews: int, brands: int, slices: int) -> Iterator[Row]:
    for at, row in enumerate(resampled(rows, reviews)):
        year, month = divmod(at * slices // reviews, 12)
        yield row | {"brand": f"Brand {at % brands}", "posted_at": f"{2010 + year}-{month + 1:02}-{at % 28 + 1:02}"}


def defining_seconds(home: str, phrases: list[str]) -> float:
    with open_database(settings := Settings(home=Path(home))) as db:
        with db.write() as session:
            for phrase in phrases:
                new = NewTopic(name=f"On {phrase}", phrases=[phrase])
                define(session, market := lock_market(session, "benchmark"), draft_of(session, market, new), new, now())
        return timed(lambda: catch_up(db, settings, "benchmark"))[0]


def _row(label: str, before: Cost, after: Cost) -> list[str]:
    return [*_times(label, before.seconds, after.seconds), f"{after.megabytes:,.0f}"]


def _times(label: str, before: float, after: float) -> list[str]:
    return [label, f"{before:.1f}", f"{after:.1f}", f"{after / before:.2f}"]


def main() -> None:
    parser = parser_for(__doc__)
    arguments = parser.parse_args()
    rows = read_set(arguments.folder, arguments.sets[0])
    common = Counter(word for row in rows for word in re.findall(r"\b[a-z]{6,}\b", row["text"]))
    first, *words = [word for word, _ in common.most_common(11 * _DEFINED + 1)]
    with TemporaryDirectory() as home:
        base = import_cost(simulated(rows, **_BASE), "month", home)
        defining_seconds(home, [first])  # loading is not timed
        few, many = (defining_seconds(home, part) for part in (words[::11], sorted({*words} - {*words[::11]})))
    table = [
        _row(f"Ten times the {name}", base, import_cost(simulated(rows, **_BASE | {name: 10 * size}), "month"))
        for name, size in _BASE.items()
    ]
    table.append(_times("Ten times the defined topics", few, many))
    table.append(_row("The set by day, against by quarter", import_cost(rows, "quarter"), import_cost(rows, "day")))
    show_table(f"From {_BASE}", ["", "Before, s>", "After, s>", "Ratio>", "Peak MB>"], table)


if __name__ == "__main__":
    main()
