"""Time and peak memory of `brandtide import`, which stores a file's reviews, fits the model and scores the brands.

The first half of each set runs too, so that the ratio of the two shows how cost grows. So does the demo, up to its
results.
"""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.data import Row, parser_for, read_set
from brandtide.terminal import show_table

PROGRAM = Path(sys.executable).with_name("brandtide")
HERE = Path(__file__).parents[1]


class Cost(NamedTuple):
    storing_seconds: float
    storing_megabytes: float
    fitting_seconds: float
    megabytes: float

    @property
    def seconds(self) -> float:
        return self.storing_seconds + self.fitting_seconds


def import_cost(rows: Iterable[Row], slice_length: str, kept_in: str | None = None, checkout: Path = HERE) -> Cost:
    with nullcontext(kept_in) if kept_in else TemporaryDirectory() as home:
        path, remaining = Path(home) / "reviews.csv", iter(rows)
        with path.open("w", encoding="utf-8", newline="") as file:
            first = next(remaining)
            csv.writer(file).writerows(chain([first, first.values()], (row.values() for row in remaining)))
        command = [str(PROGRAM), "import", str(path), "--market", "benchmark", "--slice", slice_length]
        began = time.perf_counter()
        process = subprocess.Popen(
            command, env=os.environ | embedded_in(home, checkout), stdout=subprocess.PIPE, text=True
        )
        next(line for line in process.stdout or () if line.startswith("Stored"))
        stored, peak_kib = time.perf_counter(), Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1]
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The import failed.")
        return Cost(
            stored - began, int(peak_kib.split()[0]) / 1024, time.perf_counter() - stored, usage.ru_maxrss / 1024
        )


def demo_seconds() -> float:
    began = time.perf_counter()
    with subprocess.Popen([PROGRAM, "demo", "--port", "0"], stdout=subprocess.PIPE, text=True) as demo:
        served = any("curl" in line for line in demo.stdout or ())
        seconds = time.perf_counter() - began
        demo.terminate()
    return seconds if served else sys.exit("The demo failed.")


def embedded_in(home: str, checkout: Path = HERE) -> dict[str, str]:
    """Return the variables that run this checkout's code on SQLite."""
    unset = {"BRANDTIDE_DATABASE_URL": "", "BRANDTIDE_BROKER_URL": ""}
    return unset | {"BRANDTIDE_HOME": home, "PYTHONPATH": str(checkout)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--slice", default="quarter")
    arguments = parser.parse_args()
    table = []
    for name in arguments.sets:
        rows = read_set(arguments.folder, name)
        half, whole = (import_cost(part, arguments.slice) for part in (rows[: len(rows) // 2], rows))
        half_seconds, seconds = half.seconds, whole.seconds
        ratios = f"{seconds / half_seconds:.2f}", f"{whole.megabytes / half.megabytes:.2f}"
        table.append([name, f"{len(rows):,}", f"{seconds:.1f}", f"{whole.megabytes:,.0f}", *ratios])
    headers = ["Set", "Reviews>", "Seconds>", "Peak MB>", "Time / first half's>", "Memory / first half's>"]
    show_table(f"Import and fit by {arguments.slice}, on {os.cpu_count()} cores", headers, table)
    print(f"The demo printed its results {demo_seconds():.1f} s after its start.")


if __name__ == "__main__":
    main()
