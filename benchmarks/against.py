"""This version beside another checkout, in one run: an import, `brandtide rankings`, and one posted review.

With --reviews, a simulated market of that size is drawn from the set.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import Row, parser_for, read_set, resampled
from benchmarks.import_and_fit import HERE, PROGRAM, embedded_in, import_cost
from benchmarks.service import serving
from benchmarks.timing import timed
from brandtide.runtime import now
from brandtide.terminal import show_table

_POSTS = 200


def costs(rows: list[Row], slice_length: str, checkout: Path) -> dict[str, float]:
    with TemporaryDirectory() as home:
        imported, variables = import_cost(rows, slice_length, home, checkout), embedded_in(home, checkout)
        command = [PROGRAM, "rankings", "--market", "benchmark"]
        ranking, _ = timed(lambda: subprocess.check_output(command, env=os.environ | variables), repeats=5)
        return {
            f"Import by {slice_length} to full results, s": imported.seconds,
            "Of that, until the rows are stored, s": imported.storing_seconds,
            "Its peak memory, MB": imported.megabytes,
            "`brandtide rankings`, s": ranking,
            "The API's CPU for one posted review, ms": 1000 * posting_seconds(rows, variables),
        }


def posting_seconds(rows: list[Row], variables: dict[str, str]) -> float:
    texts = [row for row in rows if row["text"]][-2 * _POSTS :]
    with serving(variables) as service:
        for part in (texts[:_POSTS], texts[_POSTS:]):  # the first half fills the caches
            before = service.api_seconds()
            for row in part:
                review = {"brand": row["brand"], "text": row["text"], "rating": 4, "posted_at": now().isoformat()}
                service.post("benchmark", [review])
        return (service.api_seconds() - before) / _POSTS


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--slice", default="month")
    parser.add_argument("--reviews", type=int)
    arguments = parser.parse_args()
    for name in arguments.sets:
        rows = read_set(arguments.folder, name)
        rows = list(resampled(rows, arguments.reviews)) if arguments.reviews else rows
        ours, theirs = (costs(rows, arguments.slice, checkout) for checkout in (HERE, arguments.checkout))
        table = [[key, f"{ours[key]:,.2f}", f"{theirs[key]:,.2f}", f"{theirs[key] / ours[key]:.2f}"] for key in ours]
        show_table(f"{name}, {len(rows):,} reviews", ["", "This version>", "The other>", "Other / this>"], table)


if __name__ == "__main__":
    main()
