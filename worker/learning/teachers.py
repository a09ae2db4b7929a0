"""Get the pretrained models for a job, or say why they cannot be had."""

import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import torch

from model.reading.pretrained import Pretrained, Teachers
from worker.jobs import Job, Superseded
from worker.models import ENCODER, MEGABYTES, MODELS, STAR_MODEL, Unavailable, download

RETRY = timedelta(minutes=10)
_DOWNLOADING = f"The pretrained models are being downloaded ({MEGABYTES:,} MB)."
_ADVICE = (
    "The download is tried again every ten minutes, and meanwhile the market has what its own ratings allow. "
    "To do without, set the market's pretrained models to never."
)

_refusals: dict[Path, tuple[datetime, str]] = {}  # so that not every new review waits for a dead network


def teachers_for(job: Job, device: torch.device) -> Teachers:
    """Download what is missing or broken. Raises Unavailable, and has the job run again later."""
    if (folder := job.worker.models) is None:
        raise Unavailable("The pretrained models are turned off, by BRANDTIDE_PRETRAINED.")
    if not all(model.is_in(folder) for model in MODELS):
        again, reason = _refusals.get(folder, (job.now, ""))
        if again <= job.now or not reason:
            again, reason = _refusals[folder] = job.now + RETRY, _download(job, folder)
        if reason:
            job.due_at = min(again, job.due_at or again)
            raise Unavailable(f"{reason} {_ADVICE}")
    return load_teachers(folder, device)


@cache
def load_teachers(folder: Path, device: torch.device) -> Teachers:
    return Pretrained(STAR_MODEL.folder(folder), ENCODER.folder(folder), device)


def _download(job: Job, folder: Path) -> str:
    """Return what went wrong, if anything."""
    told = 0.0

    def tell(done: float) -> None:
        nonlocal told
        job.worker.on_progress(done, _DOWNLOADING)
        if time.monotonic() > told + 1:
            told = time.monotonic()
            with (
                suppress(Superseded),
                job.writing(done, _DOWNLOADING),
            ):
                pass

    try:
        download(folder, tell)
    except Unavailable as reason:
        return str(reason)
    return ""
