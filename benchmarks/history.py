"""A set of reviews as the model takes them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from math import ceil
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import torch

from benchmarks.data import SETS, Row, read_set
from model.evaluation.replay import Part
from model.text.cleaning import whole_text
from model.text.corpus import Corpus, Masks
from service.readings.texts import MOST_REVIEWS
from service.records.calendar import Calendar

CPU = torch.device("cpu")
WARM_UP = 3000


def rows_with_text(folder: Path, name: str) -> list[Row]:
    return [row for row in read_set(folder, name) if row["title"] or row["text"]]


def texts_of(rows: Sequence[Row]) -> list[str]:
    return [whole_text(row["title"], row["text"]) for row in rows]


def as_corpus(rows: Sequence[Row], language: str, brand_names: Sequence[str]) -> Corpus:
    values = np.array([(float(row["rating"]) - 3) / 2 for row in rows])
    corpus = Corpus.of_texts(texts_of(rows), Masks([language], brand_names), values)
    return replace(
        corpus,
        brands=np.unique([*brand_names, *(row["brand"] for row in rows)], return_inverse=True)[1][len(brand_names) :],
    )


def brands_of(rows: Sequence[Row]) -> list[str]:
    return sorted({row["brand"] for row in rows})


def as_parts(rows: Sequence[Row], language: str, length: str, warm_up: int = WARM_UP) -> Iterator[Part]:
    """Pool the first slices until they hold `warm_up` reviews, as workers do, and split large ones into batches."""
    calendar, names = Calendar(length, ZoneInfo("UTC")), brands_of(rows)
    moments = (calendar.moment(datetime.fromisoformat(row["posted_at"])) for row in rows)
    days = np.array([calendar.middle_day(calendar.slice_at(moment)) for moment in moments])
    last_pooled = days[warm_up - 1]
    for period, group in groupby(range(len(rows)), lambda at: max(days[at], last_pooled)):
        places = list(group)
        batches = ceil(len(places) / MOST_REVIEWS)
        for some in (places[first::batches] for first in range(batches)):
            reviews = as_corpus([rows[at] for at in some], language, names)
            yield Part(reviews, days[some], warm_up=bool(period == last_pooled))


def parts_of(folder: Path, name: str) -> list[Part]:
    return list(as_parts(rows_with_text(folder, name), SETS[name].language, SETS[name].slice))
