"""Explain the rating, and each metric that reviews carry, by the themes of their texts."""

from collections import Counter

import numpy as np
import torch
from sqlalchemy import delete, select

from model.analyses.outcomes.fitting import explain
from model.minimums import TooLittleText
from service.records.reviews import Review
from service.results.analyses.outcomes import MOST_METRICS, RATING, OutcomeTheme, ThemeOut
from worker.analyses.texts import Source


def run(texts: Source, analysis_id: int) -> str | None:
    themes, missing = list[ThemeOut](), []
    for response in (RATING, *_commonest_metrics(texts)):
        try:
            themes += _themes(texts, response)
        except TooLittleText as reason:
            missing.append(f"{response}: {reason}")
    with texts.job.writing() as (session, _):
        session.execute(delete(OutcomeTheme).where(OutcomeTheme.analysis_id == analysis_id))
        session.add_all(
            OutcomeTheme(analysis_id=analysis_id, place=place, figures=theme.model_dump())
            for place, theme in enumerate(themes)
        )
    return " ".join(missing) or None


def _commonest_metrics(texts: Source) -> list[str]:
    query = select(Review.metrics).where(Review.market_id == texts.job.market.id, Review.metrics.is_not(None))
    with texts.job.db.read() as session:
        counts = Counter(name for metrics in session.scalars(query).yield_per(10_000) for name in metrics or ())
    return sorted(counts, key=lambda name: (-counts[name], name))[:MOST_METRICS]


def _themes(texts: Source, response: str) -> list[ThemeOut]:
    number = Review.rating if response == RATING else Review.metrics[response].as_float()
    sample = texts.sample(number.is_not(None), also=[number])
    figures = explain(sample, np.array([row[-1] for row in sample.rows], dtype=float), torch.device("cpu"))._asdict()
    themes = sorted(figures.pop("themes"), key=lambda theme: theme.coefficient)
    return [ThemeOut(response=response, **theme._asdict(), **figures) for theme in themes]
