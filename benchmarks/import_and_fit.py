"""Time and peak memory of `brandtide import`, which stores a file's reviews, fits the model and scores the brands.

    python benchmarks/import_and_fit.py FOLDER

FOLDER holds NAME.csv.gz files with the API's field names. The first half of each file runs too, so that the
ratio of the two shows how cost grows. So does the demo, up to its results.
"""

import csv
import gzip
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from brandtide.terminal import show_table

PROGRAM = Path(sys.executable).with_name("brandtide")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def import_cost(rows: list[list[str]], slice_length: str) -> Cost:
    with TemporaryDirectory() as home:
        path = Path(home) / "reviews.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        command = [str(PROGRAM), "import", str(path), "--market", "benchmark", "--slice", slice_length]
        began = time.perf_counter()
        process = subprocess.Popen(command, env=_embedded_in(home), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The import failed.")
        return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)  # Linux counts in KiB


def demo_seconds() -> float:
    began = time.perf_counter()
    with subprocess.Popen([PROGRAM, "demo", "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        served = any("curl" in line for line in demo.stdout or ())
        seconds = time.perf_counter() - began
        demo.terminate()
    return seconds if served else sys.exit("The demo failed.")


def _embedded_in(home: str) -> dict[str, str]:
    return os.environ | {"BRANDTIDE_HOME": home, "BRANDTIDE_DATABASE_URL": ""}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", default=["pet_insurance"], metavar="NAME")
    parser.add_argument("--slice", default="quarter")
    arguments = parser.parse_args()
    table = []
    for name in arguments.sets:
        with gzip.open(arguments.folder / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
        half, whole = (import_cost(part, arguments.slice) for part in (rows[: len(rows) // 2], rows))
        ratios = (f"{ours / theirs:.2f}" for ours, theirs in zip(whole, half, strict=True))
        table.append([name, f"{len(rows) - 1:,}", f"{whole.seconds:.1f}", f"{whole.megabytes:,.0f}", *ratios])
    headers = ["Set", "Reviews>", "Seconds>", "Peak MB>", "Time / first half's>", "Memory / first half's>"]
    show_table(f"Import and fit by {arguments.slice}, on {os.cpu_count()} cores", headers, table)
    print(f"The demo printed its results {demo_seconds():.1f} s after its start.")


if __name__ == "__main__":
    main()
