"""Sets of real reviews: FOLDER/NAME.csv.gz, with the API's field names, oldest first, rated from 1 to 5."""

import csv
import gzip
import random
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]


class Protocol(NamedTuple):
    language: str
    slice: str
    reported_from: date  # settings are chosen on the slices before this, and figures come from the rest


SETS = {
    "pet_insurance": Protocol("en", "year", date(2023, 1, 1)),
    "hotels_punta_cana": Protocol("en", "year", date(2007, 1, 1)),
    "ice_cream": Protocol("en", "year", date(2019, 1, 1)),
    "jakarta_transit_apps": Protocol("id", "quarter", date(2025, 4, 1)),
}
SEEDS = (0, 1, 2)


def parser_for(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds NAME.csv.gz for each set")
    parser.add_argument("--sets", nargs="+", default=list(SETS), metavar="NAME")
    return parser


def read_set(folder: Path, name: str) -> list[Row]:
    with gzip.open(folder / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def resampled(rows: Sequence[Row], count: int) -> Iterator[Row]:
    """Yield simulated reviews, drawn from these. Each text ends in a number of its own, so that none is a copy.

    Each gets another time in its year. Else a review that is drawn many times would be a burst, and raise alerts.
    """
    chance, years = random.Random(0), defaultdict[str, list[datetime]](list)
    for row in filter(itemgetter("posted_at"), rows):
        years[row["posted_at"][:4]].append(datetime.fromisoformat(row["posted_at"]))
    for at, row in enumerate(chance.choices(rows, k=count)):
        times = years[row["posted_at"][:4]]
        moved = (times[0] + chance.random() * (times[-1] - times[0])).isoformat(timespec="seconds") if times else ""
        yield row | {"id": f"{at:07}", "posted_at": moved, "text": row["text"] and f"{row['text']} {at}"}


def spread(figures: Sequence[float | None], style: str = ".3f") -> str:
    """Give the mean over seeds, and half their range where that shows."""
    if not (known := [figure for figure in figures if figure is not None]):
        return "-"
    mean, half_range = format(sum(known) / len(known), style), format((max(known) - min(known)) / 2, style)
    return mean if half_range == format(0, style) else f"{mean} ±{half_range}"
