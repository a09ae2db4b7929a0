from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from typing import Any

import torch
from pydantic import RootModel

from brandtide.runtime import now, open_database
from brandtide.terminal import figure, progress_bar, show, show_json, show_table, tell
from model.evaluation.estimates import LEAST_BRANDS, LEAST_REVIEWS
from model.evaluation.report import Accuracy, Report
from model.evaluation.verdicts import LanguageFigures
from model.reading.pretrained import Encoder, Teachers
from model.text.languages import name_of
from service.base.database import Database
from service.base.errors import Invalid
from service.base.settings import Settings
from service.readings.fits import live_fit
from service.records.markets import get_market
from worker.devices import on_best_device
from worker.learning.evaluation import Evaluation
from worker.learning.teachers import load_encoder, load_teachers
from worker.learning.trial import Figures, try_the_start
from worker.models import ENGLISH_ENCODER, download

_ACCURACY = ["Ranking ρ>", "Score error>", "95% interval>", "It holds>"]
_BY_LANGUAGE = ["Language", "Texts>", "Review r>", "Level is off by>", "Passages with a verdict>", "Right>"]
_FEW = 10  # brand-slices


def run(arguments: Namespace, settings: Settings) -> None:
    with open_database(settings) as db:
        with db.read() as session:
            reader = live_fit(session, get_market(session, arguments.market), "reader")
        is_taught = settings.pretrained and reader and reader.sampling
        start = _try_the_start(db, arguments, settings) if arguments.pretrained or is_taught else None
        try:
            report = _replay(db, arguments, settings)
        except Invalid as reason:
            if start is None:
                raise
            report = None
            tell(f"The market's own reader cannot be judged. {reason}")
    if arguments.json:
        own = asdict(report) if report else {}
        show_json(RootModel[dict[str, Any]](own | ({} if start is None else {"pretrained": start})))
        return
    if report:
        _show_scores(report)
        _show_passages(report)
        _show_topics(report)
    if report and arguments.published:
        show(f"The published models took {arguments.published:,} steps a slice. Their paper takes up to 50,000.")
    if start:
        _show_start(start)


def _replay(db: Database, arguments: Namespace, settings: Settings) -> Report:
    evaluation = Evaluation(db, arguments.market, now())
    with progress_bar("Replaying", total=evaluation.reviews * (2 if arguments.published else 1)) as (bar, task):

        def replay(device: torch.device) -> Report:
            bar.reset(task)
            return evaluation.run(device, arguments.published, lambda some: bar.advance(task, some))

        return on_best_device(settings.device, 0, replay)


def _try_the_start(db: Database, arguments: Namespace, settings: Settings) -> list[Figures]:
    if not settings.pretrained:
        raise Invalid("The pretrained models are turned off, by BRANDTIDE_PRETRAINED.")
    with progress_bar("Trying the pretrained start", total=1) as (bar, task):

        def show_progress(done: float) -> None:
            bar.update(task, completed=done)

        def teachers(device: torch.device) -> Teachers:
            download(settings.models, show_progress)
            return load_teachers(settings.models, device)

        def english_encoder(device: torch.device) -> Encoder:
            download(settings.models, show_progress, which=[ENGLISH_ENCODER])
            return load_encoder(ENGLISH_ENCODER.folder(settings.models), device)

        def try_on(device: torch.device) -> list[Figures]:
            models = cache(partial(teachers, device)), partial(english_encoder, device)
            return try_the_start(db, arguments.market, *models, device, show_progress)

        return on_best_device(settings.device, 0, try_on)


def _show_start(start: Sequence[Figures]) -> None:
    rows = [[*_by_language(row), figure(row.star_model_correlation, ".3f")] for row in start]
    show_table("\nThe pretrained start, with every rating hidden", [*_BY_LANGUAGE, "The star model's r>"], rows)


def _show_passages(report: Report) -> None:
    rows = list(map(_by_language, report.languages))
    show_table("\nReviews and passages: the latest, as the unsupervised reader reads them", _BY_LANGUAGE, rows)
    show("A passage's verdict counts as right if it sides with its review's hidden stars, where those are clear.")
    if (mixed := report.mixed_reviews).verdicts_right is not None:
        show(
            f"In {mixed.reviews:,} simulated reviews that join a complaint to a praise, {mixed.verdicts_right:.0%} are "
            f"right. One verdict for a whole review would get {mixed.right_by_whole_review:.0%}."
        )


def _by_language(row: LanguageFigures) -> list[str]:
    return [
        name_of(row.language or "All"),
        f"{row.texts:,}",
        figure(row.correlation, ".3f"),
        figure(row.level_error),
        *(figure(share, ".0%") for share in (row.passages_with_verdict, row.verdicts_right)),
    ]


def _show_scores(report: Report) -> None:
    show(
        f"Learned from {report.warm_up_reviews:,} rated texts, and judged against the hidden stars of "
        f"{report.hidden_reviews:,} later ones, of which {report.read_reviews:,} could be read.\n"
        "The unsupervised reader, O-dBTM and the ridge see no later rating. The supervised reader and dBTM learn each\n"
        "after reading its text. dBTM's scores are on a scale of their own, so only their order is judged.\n"
    )
    show_table(
        "Readings: each slice scored from its own text",
        ["Method", "Review r>", *_ACCURACY],
        [[row.method, figure(row.review_correlation, ".3f"), *_accuracy(row)] for row in report.readings],
    )
    show_table(
        "Forecasts: each slice scored by the brand's slice before, so real moves count as misses",
        ["Method", *_ACCURACY],
        [[row.method, *_accuracy(row)] for row in report.forecasts],
    )
    show(
        f"Scores are judged where a brand has {LEAST_REVIEWS} reviews in a slice ({report.brand_slices:,} in all), and "
        f"rankings where {LEAST_BRANDS} brands do.\nAn error of 0.05 is a tenth of a star in five."
    )
    if report.brand_slices < _FEW:
        show("That is too few to go by, except for Review r. A market with longer slices would have larger ones.")
    if report.star_interval_coverage is not None:
        show(f"Intervals of scores from stars held {report.star_interval_coverage:.0%} of the time.")


def _accuracy(row: Accuracy) -> Sequence[str]:
    margin = "-" if row.interval_margin is None else f"±{row.interval_margin:.3f}"
    return (
        figure(row.ranking_correlation, ".3f"),
        figure(row.score_error, ".3f"),
        margin,
        figure(row.interval_coverage, ".0%"),
    )


def _show_topics(report: Report) -> None:
    rows = [
        [
            row.method,
            f"{row.coherence:.3f}",
            *(figure(share, ".0%") for share in (row.uniqueness, row.lean, row.identity)),
        ]
        for row in report.topics
    ]
    headers = ["Method", "Coherence (NPMI)>", "Uniqueness>", "Pole words that lean so>", "Stay themselves>"]
    show_table("\nTopics: their ten leading words, in the latest reviews", headers, rows)
