"""What `brandtide evaluate` prints, on three seeds. Scores are judged in the slices that no setting was chosen on."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from benchmarks.data import SEEDS, SETS, parser_for, spread
from benchmarks.history import CPU, parts_of
from brandtide.terminal import show_table
from model.evaluation.replay import Replay
from model.evaluation.report import Report, report

_ACCURACY = ["Review r>", "Ranking ρ>", "Score error>", "Margin>", "Coverage>"]


def over_seeds(tables: Sequence[Sequence[Any]]) -> list[list[str]]:
    """Merge a report's table, one from each seed, row by row."""
    columns = (list(zip(*map(astuple, rows), strict=True)) for rows in zip(*tables, strict=True))
    return [[methods[0], *map(spread, figures)] for methods, *figures in columns]


def show_reports(name: str, reports: Sequence[Report]) -> None:
    first = reports[0]
    print(f"{name}: {first.hidden_reviews:,} hidden reviews, {first.read_reviews:,} read, {first.brand_slices} cells")
    show_table("Readings", ["Method", *_ACCURACY], over_seeds([each.readings for each in reports]))
    show_table("Forecasts", ["Method", *_ACCURACY], over_seeds([each.forecasts for each in reports]))
    headers = ["Method", "NPMI>", "Uniqueness>", "Lean>", "Identity>"]
    show_table("Topics", headers, over_seeds([each.topics for each in reports]))
    passages = [(each.languages[0].verdicts_right, *astuple(each.mixed_reviews)[1:]) for each in reports]
    headers = ["All>", "In simulated mixed reviews>", "There, by the whole review>"]
    show_table("Passages' verdicts that are right", headers, [list(map(spread, zip(*passages, strict=True)))])
    print(f"Coverage of intervals from stars: {spread([each.star_interval_coverage for each in reports])}\n")


if __name__ == "__main__":
    arguments = parser_for(__doc__).parse_args()
    for name in arguments.sets:
        parts, since = parts_of(arguments.folder, name), SETS[name].reported_from.toordinal()
        show_reports(name, [report(Replay(parts, None, CPU, seed), since=since) for seed in SEEDS])
