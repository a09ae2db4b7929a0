"""The pretrained start: `brandtide import` of a set without its ratings, beside the star model on every text.

The star model is timed and judged on a sample. With --reviews, a simulated market of that size is drawn from the set.
"""

import os
import random
from pathlib import Path
from statistics import correlation
from tempfile import TemporaryDirectory

import torch
from sqlalchemy import select

from benchmarks.data import parser_for, read_set, resampled
from benchmarks.import_and_fit import import_cost
from benchmarks.timing import timed
from brandtide.runtime import open_database
from brandtide.terminal import figure, show_table
from service.base.settings import Settings
from service.readings.fits import Reading, live_fit, read_by
from service.records.markets import get_market
from service.records.reviews import Review
from worker.learning.teachers import load_teachers
from worker.models import download

_SAMPLE = 500


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--reviews", type=int)
    arguments, folder = parser.parse_args(), Settings.from_environment(os.environ).models
    download(folder, lambda _: None)
    star_model, table = load_teachers(folder, torch.device("cpu")), []
    star_model.rate(["Loading is not timed."])
    for name in arguments.sets:
        rows = [row for row in read_set(arguments.folder, name) if row["text"]]
        rows = list(resampled(rows, arguments.reviews)) if arguments.reviews else rows
        sample = random.Random(0).sample(rows, min(_SAMPLE, len(rows)))
        star_seconds, stars = timed(lambda sample=sample: star_model.rate([row["text"] for row in sample]))
        with TemporaryDirectory() as home:
            cost = import_cost(({key: row[key] for key in row if key != "rating"} for row in rows), "quarter", home)
            read = polarities(home)
        seconds, ours, theirs = cost.seconds, None, None
        if "rating" in rows[0]:
            pairs = [(read[row["id"]], float(row["rating"])) for row in rows if read.get(row["id"]) is not None]
            ours = correlation(*zip(*pairs, strict=True))
            theirs = correlation(stars.tolist(), [float(row["rating"]) for row in sample])
        faster = star_seconds * len(rows) / len(sample) / seconds
        figures = (
            f"{seconds:.0f}",
            f"{cost.megabytes:,.0f}",
            f"{faster:.1f}",
            figure(ours, ".3f"),
            figure(theirs, ".3f"),
        )
        table.append([name, f"{len(rows):,}", *figures])
    headers = ["Set", "Texts>", "Seconds>", "Peak MB>", "Times faster>", "r>", "The star model's r>"]
    show_table("Without ratings", headers, table)


def polarities(home: str) -> dict[str, float | None]:
    with open_database(Settings(home=Path(home))) as db, db.read() as session:
        reader = live_fit(session, get_market(session, "benchmark"), "reader")
        return dict(session.execute(select(Review.external_id, Reading.polarity).where(read_by(reader))).all())


if __name__ == "__main__":
    main()
