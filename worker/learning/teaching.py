"""The pretrained models' part in a round: they read a sample of the texts, once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, groupby
from zlib import crc32

import numpy as np
import torch
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from model.lessons import Lessons, Sampling
from model.reading.pretrained import Teachers
from model.text.languages import language
from model.text.passages import passages
from service.base.bulk import Row, in_chunks, insert_rows
from service.readings.fits import Lesson
from service.readings.texts import Text
from service.records.reviews import Review
from worker.jobs import Job, TurnOver
from worker.learning.teachers import teachers_for

_CHARACTERS_AT_ONCE = 60_000
_TURN_SECONDS = 30
_READING = "The pretrained models are reading a sample of the texts."


def cutoff(share: float) -> bytes:
    """Return the digest below which this share of all texts lie."""
    return int(share * 2**32).to_bytes(4) if share < 1 else b"\xff" * 16


class Sample:
    """Those of some texts that the models are to read, and their lessons as the table holds them."""

    def __init__(self, texts: Sequence[Text], sampling: Sampling) -> None:
        self._texts, self._rated, self.rows = texts, cutoff(sampling.rated), dict[int, Row]()
        chosen = (each for each in texts if each.digest < cutoff(sampling.encoded))
        self.passages = {each.id: passages(each.text, language(each.language)) for each in chosen}

    def recall(self, session: Session) -> None:
        """Take the lessons that are stored."""
        for some in in_chunks(list(self.passages)):
            stored = session.execute(select(Lesson.__table__).where(Lesson.review_id.in_(some)))
            self.rows |= {row.review_id: row._asdict() for row in stored}

    def read_missing(self, teachers: Callable[[], Teachers]) -> Iterator[tuple[float, list[Row]]]:
        """Yield the new rows a few seconds' work at a time, with the share of all that is done."""
        for done, some in _in_parts(list(filter(self._is_missing, self._texts))):
            rows = self._read(teachers(), some)
            self.rows |= {row["review_id"]: row for row in rows}
            yield done, rows

    def lessons(self) -> Lessons:
        stars = [self.rows[each.id]["stars"] if each.digest < self._rated else None for each in self._texts]
        counts = [len(self.passages.get(each.id, ())) for each in self._texts]
        flat = np.frombuffer(b"".join(self.rows[review_id]["vectors"] for review_id in self.passages), np.float16)
        vectors = flat.reshape(sum(counts), len(flat) // max(sum(counts), 1)).astype(np.float32)
        return Lessons(np.array(stars, dtype=np.float64), np.repeat(np.arange(len(counts)), counts), vectors)

    def _is_missing(self, text: Text) -> bool:
        if (row := self.rows.get(text.id)) is None:
            return text.id in self.passages
        return row["digest"] != _digest(self.passages[text.id]) or (text.digest < self._rated and row["stars"] is None)

    def _read(self, teachers: Teachers, texts: Sequence[Text]) -> list[Row]:
        cut, to_rate = [self.passages[each.id] for each in texts], [each for each in texts if each.digest < self._rated]
        vectors = np.split(teachers.encode(list(chain(*cut))).astype(np.float16), np.cumsum(list(map(len, cut))))
        stars = teachers.rate([each.text for each in to_rate]).tolist() if to_rate else []
        by_id = {each.id: figure for each, figure in zip(to_rate, stars, strict=True)}
        return [
            {"review_id": text.id, "digest": _digest(parts), "stars": by_id.get(text.id), "vectors": own.tobytes()}
            for text, parts, own in zip(texts, cut, vectors, strict=False)
        ]


def lessons_of(job: Job, device: torch.device, texts: Sequence[Text], sampling: Sampling) -> Lessons:
    """Have the models read those of the sample that they have not read yet."""
    sample, turn_ends = Sample(texts, sampling), job.seconds + _TURN_SECONDS
    with job.reading() as (session, _):
        sample.recall(session)
    for done, rows in sample.read_missing(partial(teachers_for, job, device)):
        _store(job, rows, done)
        if job.seconds > turn_ends and job.worker.others_are_waiting(job):
            raise TurnOver
    return sample.lessons()


def _store(job: Job, rows: Sequence[Row], done: float) -> None:
    job.worker.on_progress(done, _READING)
    with job.writing(done, _READING) as (session, _):
        existing = set(session.scalars(select(Review.id).where(Review.id.in_(row["review_id"] for row in rows))))
        session.execute(delete(Lesson).where(Lesson.review_id.in_(existing)))
        insert_rows(session.connection(), Lesson.__table__, [row for row in rows if row["review_id"] in existing])


def _in_parts(texts: Sequence[Text]) -> Iterator[tuple[float, list[Text]]]:
    ordered = sorted(texts, key=lambda each: each.digest)  # those that the star model reads come together
    running = np.cumsum([len(each.text) + 20 for each in ordered])
    for _, part in groupby(zip(running.tolist(), ordered, strict=True), lambda pair: pair[0] // _CHARACTERS_AT_ONCE):
        ends, some = zip(*part, strict=True)
        yield ends[-1] / float(running[-1]), list(some)


def _digest(parts: Sequence[str]) -> int:
    return crc32("\0".join(parts).encode())
