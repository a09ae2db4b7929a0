"""Sets of real reviews: FOLDER/NAME.csv.gz, with the API's field names, oldest first, rated from 1 to 5."""

import csv
import gzip
from argparse import ArgumentParser
from pathlib import Path

SETS = ["pet_insurance", "hotels_punta_cana", "ice_cream", "jakarta_transit_apps"]


def parser_for(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds NAME.csv.gz for each set")
    parser.add_argument("--sets", nargs="+", default=SETS, metavar="NAME")
    return parser


def read_set(folder: Path, name: str) -> list[dict[str, str]]:
    with gzip.open(folder / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
