"""The pretrained models' part in a round: they read a sample of the texts, once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, groupby

import numpy as np
import torch
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from model.arrays import Floats
from model.reading.english import english_outputs
from model.reading.pretrained import Teachers
from model.teacher_outputs import Sampling, TeacherOutputs
from model.topics.meaning import Encode
from service.base.bulk import Row, in_chunks, insert_rows
from service.base.database import Database
from service.readings.fits import TeacherOutput
from service.readings.parses import CutText, cut_texts
from service.readings.texts import Texts, read_texts
from service.records.markets import Market
from service.records.reviews import Review
from worker.jobs import Job, TurnOver
from worker.learning.teachers import encoder_for, teachers_for

_CHARACTERS_AT_ONCE = 60_000
_TURN_SECONDS = 30
_READING = "The pretrained models are reading a sample of the texts."


def cutoff(share: float) -> bytes:
    """Return the digest below which this share of all texts lie."""
    return int(share * 2**32).to_bytes(4) if share < 1 else b"\xff" * 16


class Sample:
    """Those of some texts that the models are to read, and what they made of them, as the table holds it."""

    def __init__(self, session: Session, market: Market, texts: Texts, sampling: Sampling) -> None:
        """Each of the texts' rows must have its `text_digest`."""
        self._texts, self._digests, self.rows = texts, [row.text_digest for row in texts.rows], dict[int, Row]()
        self._is_rated, is_encoded = ([each < cutoff(share) for each in self._digests] for share in sampling[:2])
        is_stray = ~np.isin(texts.codes, texts.masks.languages)  # nothing else can read those
        is_stray &= sampling.encoded > 0 or np.array(self._is_rated, dtype=bool)  # where only stars are wanted
        self._cut = cut_texts(session, market, texts.ids[is_stray | np.array(is_encoded, dtype=bool)].tolist())
        for some in in_chunks(list(self._cut)):
            stored = session.execute(select(TeacherOutput.__table__).where(TeacherOutput.review_id.in_(some)))
            self.rows |= {row.review_id: row._asdict() for row in stored}
        counts = np.diff(texts.unmasked.first_passage).tolist()
        pairs = zip(texts.ids.tolist(), counts, strict=True)
        # One that has been cut anew since it was loaded is left out.
        self._chosen = [
            at for at, (key, count) in enumerate(pairs) if key in self._cut and len(self._cut[key].passages) == count
        ]

    def read_missing(self, teachers: Callable[[], Teachers]) -> Iterator[tuple[float, list[Row]]]:
        """Yield the new rows a few seconds' work at a time, with the share of all that is done."""
        missing = sorted(
            filter(self._is_missing, self._chosen), key=self._digests.__getitem__
        )  # the rated come together
        running = np.cumsum([len(self._cut_of(at).text) + 20 for at in missing]).tolist()
        for _, part in groupby(zip(running, missing, strict=True), lambda pair: pair[0] // _CHARACTERS_AT_ONCE):
            ends, some = zip(*part, strict=True)
            rows = self._read(teachers(), some)
            self.rows |= {row["review_id"]: row for row in rows}
            yield ends[-1] / running[-1], rows

    def outputs(self) -> TeacherOutputs:
        rows, stars = [self.rows[self._texts.ids[at]] for at in self._chosen], np.full(len(self._texts), np.nan)
        stars[self._chosen] = [row["stars"] for row in rows]
        review = np.repeat(np.array(self._chosen, dtype=np.int64), [row["passages"] for row in rows])
        flat = np.frombuffer(b"".join(row["vectors"] for row in rows), np.float16)
        vectors = flat.reshape(len(review), len(flat) // max(len(review), 1)).astype(np.float32)
        return TeacherOutputs(np.where(self._is_rated, stars, np.nan), review, vectors)

    def _cut_of(self, at: int) -> CutText:
        return self._cut[self._texts.ids[at]]

    def _is_missing(self, at: int) -> bool:
        row = self.rows.get(self._texts.ids[at])
        return (
            not row
            or row["passages"] != len(self._cut_of(at).passages)
            or (self._is_rated[at] and row["stars"] is None)
        )

    def _own_words(self, at: int) -> str:
        is_boilerplate = self._texts.is_boilerplate[slice(*self._texts.unmasked.first_passage[at : at + 2])]
        text, passages = self._cut_of(at)
        return " ".join(compress(passages, ~is_boilerplate)) if is_boilerplate.any() else text

    def _read(self, teachers: Teachers, places: Sequence[int]) -> list[Row]:
        cut, to_rate = [self._cut_of(at).passages for at in places], [at for at in places if self._is_rated[at]]
        vectors = np.split(teachers.encode(list(chain(*cut))).astype(np.float16), np.cumsum(list(map(len, cut))))
        stars = teachers.rate(list(map(self._own_words, to_rate))).tolist() if to_rate else []
        by_place = dict(zip(to_rate, stars, strict=True))
        return [
            {
                "review_id": int(self._texts.ids[at]),
                "passages": len(own),
                "stars": by_place.get(at),
                "vectors": own.tobytes(),
            }
            for at, own in zip(places, vectors, strict=False)
        ]


def has_built_in_teachers(market: Market) -> bool:
    """`always` asks for the large models, in English too."""
    return market.languages == ["en"] and market.pretrained != "always"


def teacher_outputs_of(job: Job, device: torch.device, texts: Texts, sampling: Sampling) -> TeacherOutputs:
    if sampling.rated:
        return _by_large_models(job, device, texts, sampling)
    of_strays = (
        _by_large_models(job, device, texts, Sampling(sampling.strays, 0, 0)).stars if sampling.strays else np.nan
    )
    encode = encoder_for(job, device, ["en"]).encode if sampling.encoded else None
    return taught_in_english(job.db, job.market, texts, encode, of_strays)


def taught_in_english(
    db: Database, market: Market, texts: Texts, encode: Encode | None, of_strays: Floats | float = np.nan
) -> TeacherOutputs:
    """Nothing is stored: the encoder reads only a small market, and keeps its latest vectors."""
    everything = np.arange(texts.tokens.passages)
    encoded = encode(read_texts(db, market, texts, everything)) if encode and texts else None
    return english_outputs(texts, encoded, of_strays)


def _by_large_models(job: Job, device: torch.device, texts: Texts, sampling: Sampling) -> TeacherOutputs:
    """Have them read those of the sample that they have not read yet."""
    with job.reading() as (session, market):
        sample, turn_ends = Sample(session, market, texts, sampling), job.seconds + _TURN_SECONDS
    for done, rows in sample.read_missing(partial(teachers_for, job, device)):
        _store(job, rows, done)
        if job.seconds > turn_ends and job.worker.others_are_waiting(job):
            raise TurnOver
    return sample.outputs()


def _store(job: Job, rows: Sequence[Row], done: float) -> None:
    job.worker.on_progress(done, _READING)
    with job.writing(done, _READING) as (session, _):
        existing = set(session.scalars(select(Review.id).where(Review.id.in_(row["review_id"] for row in rows))))
        session.execute(delete(TeacherOutput).where(TeacherOutput.review_id.in_(existing)))
        insert_rows(
            session.connection(), TeacherOutput.__table__, [row for row in rows if row["review_id"] in existing]
        )
