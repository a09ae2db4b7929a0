"""Try the pretrained start on a market's rated texts, with all their ratings hidden. Nothing is written."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from model.arrays import Bools, Floats
from model.lessons import Sampling
from model.minimums import LEAST_TO_TEACH
from model.reading.pretrained import Teachers
from model.reading.taught import TaughtReader
from service.base.database import Database
from service.base.errors import Invalid
from service.readings.texts import AT_RANDOM, prepare_texts, text_batches
from service.records.brands import brand_names
from service.records.markets import get_market
from service.records.reviews import Review
from worker.learning.teaching import Sample


@dataclass(frozen=True)
class Figures:
    language: str | None  # None for all
    texts: int
    correlation: float | None  # with the hidden ratings
    level_error: float  # the mean polarity, less the mean rating
    star_model_correlation: float | None  # on those of the texts that it read


def try_the_start(
    db: Database, name: str, teachers: Teachers, device: torch.device, on_progress: Callable[[float], None]
) -> list[Figures]:
    with db.read() as session:
        names = brand_names(session, market := get_market(session, name))
    texts = next(text_batches(db, market, [Review.rating.is_not(None)], AT_RANDOM), [])
    if len(texts) < LEAST_TO_TEACH:
        raise Invalid(
            f"To be measured, the pretrained start needs {LEAST_TO_TEACH} rated texts. There are {len(texts)}."
        )
    rated, encoded, _ = Sampling.of(len(texts), sum(len(each.text) for each in texts))
    reach = int.from_bytes(texts[-1].digest[:4]) / 2**32  # of a large market, these are the lowest digests
    rated, encoded = (share * reach if share < 1 else 1 for share in (rated, encoded))
    sample = Sample(texts, Sampling(rated, encoded, 0))
    for done, _ in sample.read_missing(lambda: teachers):
        on_progress(done)
    batch = replace(prepare_texts(texts, market.languages, names), lessons=(lessons := sample.lessons()))
    _, polarity = TaughtReader.fit(batch, np.full(len(texts), np.nan), [each.brand for each in texts], device)
    values, was_read = np.array([each.rating_value for each in texts]), ~np.isnan(polarity)

    def figures(code: str | None, chosen: Bools) -> Figures:
        ours, theirs = (_correlation(each[chosen], values[chosen]) for each in (polarity, lessons.stars))
        return Figures(code, int(chosen.sum()), ours, float((polarity - values)[chosen].mean()), theirs)

    spoken = {code: np.array(batch.codes) == code for code in market.languages} if len(market.languages) > 1 else {}
    groups = {None: was_read} | {code: was_read & chosen for code, chosen in spoken.items()}
    return [figures(code, chosen) for code, chosen in groups.items() if chosen.any()]


def _correlation(read: Floats, values: Floats) -> float | None:
    pairs = np.stack([read, values])[:, ~np.isnan(read)]
    return float(np.corrcoef(pairs)[0, 1]) if pairs.size and np.ptp(pairs, axis=1).all() else None
