"""`brandtide import` of one very large slice, and of a tenth of it. The slice is simulated, by resampling a set."""

from benchmarks.data import parser_for, read_set, resampled
from benchmarks.import_and_fit import import_cost
from brandtide.terminal import show_table


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--reviews", type=int, default=1_000_000)
    arguments = parser.parse_args()
    rows, costs = read_set(arguments.folder, arguments.sets[0]), []
    for size in (arguments.reviews // 10, arguments.reviews):
        drawn = enumerate(resampled(rows, size))
        dated = (row | {"posted_at": f"2024-01-{1 + 31 * at // size:02}"} for at, row in drawn)
        costs.append(import_cost(dated, "month"))
    measures = "Reading and storing, s", "Peak memory until then, MB", "Fitting and scoring, s", "Peak memory, MB"
    table = [
        [measure, f"{small:,.1f}", f"{large:,.1f}", f"{large / small:.2f}"]
        for measure, small, large in zip(measures, *costs, strict=True)
    ]
    show_table("One slice", ["", f"{arguments.reviews // 10:,}>", f"{arguments.reviews:,}>", "Ratio>"], table)


if __name__ == "__main__":
    main()
