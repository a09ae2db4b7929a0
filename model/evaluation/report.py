"""Judge a replay. A reading sees the text of the slice that it scores, and a forecast sees nothing of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from model.arrays import Floats
from model.evaluation.estimates import (
    LEAST_REVIEWS,
    Estimates,
    Sample,
    coverage,
    mean_of,
    ranking_correlation,
    score_error,
)
from model.evaluation.papers import PaperRun
from model.evaluation.replay import Replay, Run
from model.evaluation.topics import TOP_WORDS, leans_its_way, quality
from model.evaluation.verdicts import LanguageFigures, MixedFigures, Readings, correlation, judge_mixed
from model.minimums import TooLittleText

_SPLITS = 5


@dataclass(frozen=True)
class Accuracy:
    method: str
    review_correlation: float | None = None
    ranking_correlation: float | None = None
    score_error: float | None = None
    interval_margin: float | None = None
    interval_coverage: float | None = None


@dataclass(frozen=True)
class TopicFigures:
    method: str
    coherence: float
    uniqueness: float
    lean: float | None = None
    identity: float | None = None


@dataclass(frozen=True)
class Report:
    warm_up_reviews: int
    hidden_reviews: int
    read_reviews: int  # of those: the rest are in another language, or have no words
    brand_slices: int  # that were judged
    readings: list[Accuracy]
    forecasts: list[Accuracy]
    star_interval_coverage: float | None
    topics: list[TopicFigures]
    languages: list[LanguageFigures]
    mixed_reviews: MixedFigures


def report(replay: Replay, papers: Sequence[PaperRun] = (), since: float = -np.inf) -> Report:
    """Judge the slices after the warm-up, from the day `since`."""
    judge = _Judge(replay, since)
    if not judge.read.any():
        raise TooLittleText("No text after the warm-up can be read: they are in another language, or have no words.")
    unsupervised, supervised = replay.unsupervised.polarity, replay.supervised.polarity
    by_ridge, warm_up = np.where(np.isnan(unsupervised), np.nan, np.concatenate(replay.by_ridge)), judge.warm_up
    everything = np.ones_like(warm_up)
    smoothed = judge.sample.served(unsupervised, warm_up)[0]
    return Report(
        warm_up_reviews=replay.warm_up_reviews,
        hidden_reviews=int(judge.hidden.sum()),
        read_reviews=int(judge.read.sum()),
        brand_slices=int(judge.cells.sum()),
        readings=[
            judge.reading(
                "Reader, unsupervised: text_score", unsupervised, lambda some: some.served(unsupervised, warm_up)[1]
            ),
            judge.reading(
                "Reader, unsupervised: score", unsupervised, lambda some: some.served(unsupervised, warm_up)[0]
            ),
            judge.reading(
                "Reader, supervised: text_score", supervised, lambda some: some.served(supervised, everything)[1]
            ),
            judge.of_dbtm("O-dBTM: dbtm_score", replay.unsupervised.dbtm_polarity),
            judge.of_dbtm("dBTM: dbtm_score", replay.supervised.dbtm_polarity),
            judge.reading("Ridge on n-grams", by_ridge, lambda some: some.means(by_ridge)),
            judge.reading("Ridge, calibrated alike", by_ridge, lambda some: some.served(by_ridge, warm_up)[1]),
        ],
        forecasts=[
            judge.forecast("Score from stars", judge.sample.served(supervised, everything)[0]),
            judge.forecast("Reader, unsupervised: score", smoothed),
            judge.forecast("Last slice's stars", judge.truth),
            *map(judge.published_forecast, papers),
        ],
        star_interval_coverage=judge.coverage(lambda some: some.served(supervised, everything)[0]),
        topics=[
            _own_topics("O-dBTM", replay.unsupervised, replay),
            _own_topics("dBTM", replay.supervised, replay),
            *(
                TopicFigures(f"Published {run.name}", *quality(run.leading, replay.latest_counts(run.vocabulary)[0]))
                for run in papers
            ),
        ],
        languages=_by_language(replay),
        mixed_reviews=judge_mixed(replay.unsupervised.reader, replay.latest_reviews),
    )


class _Judge:
    def __init__(self, replay: Replay, since: float) -> None:
        day, brands = np.concatenate(replay.days), np.unique(replay.brands, return_inverse=True)[1]
        self.sample = Sample.of(day, brands, np.concatenate(replay.values))
        self.warm_up = np.arange(len(day)) < replay.warm_up_reviews
        self.hidden = ~self.warm_up & (day >= since)
        self.truth = self.sample.means(self.sample.values)
        self.cells = np.isin(self.sample.days, day[self.hidden])[:, None] & (self.sample.sizes >= LEAST_REVIEWS)
        self._foreseeable = self.cells & ~np.isnan(self.truth.carried_forward().score)
        self.read = self.hidden & ~np.isnan(replay.unsupervised.polarity + replay.supervised.polarity)

    def reading(self, method: str, polarity: Floats, estimate: Callable[[Sample], Estimates]) -> Accuracy:
        estimates = estimate(self.sample)
        return Accuracy(
            method,
            review_correlation=correlation(polarity[self.read], self.sample.values[self.read]),
            ranking_correlation=ranking_correlation(estimates, self.truth, self.cells),
            score_error=score_error(estimates, self.truth, self.cells),
            interval_margin=mean_of(estimates.margin[self.cells]),
            interval_coverage=None if np.isnan(estimates.margin).all() else self.coverage(estimate),
        )

    def of_dbtm(self, method: str, polarity: Floats) -> Accuracy:
        """Its scale is its own, so only its order is judged."""
        ranking = ranking_correlation(self.sample.dbtm_scores(polarity), self.truth, self.cells)
        return Accuracy(method, correlation(polarity[self.read], self.sample.values[self.read]), ranking)

    def coverage(self, estimate: Callable[[Sample], Estimates]) -> float | None:
        """Hold estimates from half of the reviews against the other half's stars, which share no noise with them."""
        splits = map(self.sample.halves, range(_SPLITS))
        shares = [coverage(estimate(seen), held_out.means(held_out.values), self.cells) for seen, held_out in splits]
        return mean_of(np.array(shares, dtype=np.float64))

    def forecast(self, method: str, estimates: Estimates) -> Accuracy:
        forecasts = estimates.carried_forward()
        against, margin = (forecasts, self.truth, self._foreseeable), mean_of(forecasts.margin[self._foreseeable])
        return Accuracy(method, None, ranking_correlation(*against), score_error(*against), margin, coverage(*against))

    def published_forecast(self, run: PaperRun) -> Accuracy:
        none = np.full(self.sample.brands, np.nan)
        scores = np.array([run.scores.get(day, none) for day in self.sample.days.tolist()])
        ranking = self.forecast(run.name, Estimates(scores, scores * np.nan)).ranking_correlation
        return Accuracy(f"Published {run.name}", ranking_correlation=ranking)


def _by_language(replay: Replay) -> list[LanguageFigures]:
    reader, parts = replay.unsupervised.reader, []
    for corpus in replay.latest_reviews:
        parts.append(Readings.of(corpus, reader, reader.predict(corpus)))
    return [figures for figures, _ in Readings.joined(parts).by_language(corpus.masks.languages)]


def _own_topics(method: str, run: Run, replay: Replay) -> TopicFigures:
    relevance, (counts, values) = run.model.relevance, replay.latest_counts(run.model.vocabulary)
    negative, neutral, positive = (relevance.leading(polarity, TOP_WORDS) for polarity in (-1, 0, 1))
    # Only O-dBTM has not seen these reviews' ratings.
    leaning = leans_its_way(negative, positive, counts, values) if run is replay.unsupervised else np.empty(0)
    lean, identity = (mean_of(np.array(marks, dtype=np.float64)) for marks in (leaning, run.identities))
    return TopicFigures(method, *quality(neutral, counts), lean, identity)
