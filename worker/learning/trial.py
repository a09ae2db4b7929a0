"""Try the pretrained start on a market's rated texts, with all their ratings hidden. Nothing is written."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import torch

from model.evaluation.verdicts import LanguageFigures, Readings, correlation
from model.minimums import LEAST_TO_TEACH
from model.reading.pretrained import Encoder, Teachers
from model.reading.taught import TaughtReader
from model.teacher_outputs import Sampling
from service.base.database import Database
from service.base.errors import Invalid
from service.readings.texts import Loader
from service.records.markets import get_market
from service.records.reviews import Review
from worker.learning.teaching import Sample, has_built_in_teachers, taught_in_english


@dataclass(frozen=True)
class Figures(LanguageFigures):
    star_model_correlation: float | None  # on those of the texts that it read. In English it reads none.


def try_the_start(
    db: Database,
    name: str,
    teachers: Callable[[], Teachers],
    english_encoder: Callable[[], Encoder],
    device: torch.device,
    on_progress: Callable[[float], None],
) -> list[Figures]:
    """`teachers` is called only for texts that the market's own fits have not had them read."""
    with db.read() as session:
        loader = Loader(session, market := get_market(session, name), also=[Review.text_digest, Review.text_length])
    texts = loader.first(db, [Review.rating.is_not(None)])
    if len(texts) < LEAST_TO_TEACH:
        raise Invalid(
            f"To be measured, the pretrained start needs {LEAST_TO_TEACH} rated texts. There are {len(texts)}."
        )
    size = len(texts), sum(row.text_length for row in texts.rows)
    sampling = Sampling.in_english(*size, strays=0) if has_built_in_teachers(market) else Sampling.of(*size)
    if sampling.rated:
        # Of a large market, these texts have the lowest digests.
        reach = int.from_bytes(max(row.text_digest for row in texts.rows)[:4]) / 2**32
        rated, encoded = (share * reach if share < 1 else 1 for share in sampling[:2])
        with db.read() as session:
            sample = Sample(session, market, texts, Sampling(rated, encoded, 0))
        for done, _ in sample.read_missing(teachers):
            on_progress(done)
        outputs = sample.outputs()
    else:
        outputs = taught_in_english(db, market, texts, english_encoder().encode if sampling.encoded else None)
    texts, stars = texts.using(teacher_outputs=outputs), outputs.stars * (1 if sampling.rated else np.nan)
    readings = Readings.of(texts, *TaughtReader.fit(texts.using(values=np.full(len(texts), np.nan)), device))
    return [
        Figures(**asdict(figures), star_model_correlation=correlation(stars[chosen], texts.values[chosen]))
        for figures, chosen in readings.by_language(market.languages)
    ]
