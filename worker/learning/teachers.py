"""Get the pretrained models for a job, or say why they cannot be had."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import torch

from model.reading.pretrained import Encoder, Pretrained, Teachers
from worker.jobs import Job, Superseded
from worker.models import ENCODER, ENGLISH_ENCODER, STAR_MODEL, Model, Unavailable, download

RETRY = timedelta(minutes=10)
_ADVICE = (
    "The download is tried again every ten minutes, and meanwhile the market has what its own ratings allow. "
    "To do without, set the market's pretrained models to never."
)

_refusals: dict[Path, tuple[datetime, str]] = {}  # so that not every new review waits for a dead network


def teachers_for(job: Job, device: torch.device) -> Teachers:
    return load_teachers(_folder_with(job, [STAR_MODEL, ENCODER]), device)


def encoder_for(job: Job, device: torch.device, languages: Sequence[str]) -> Encoder:
    """The English one is a fifth of the size, twice as fast, and better at English."""
    model = ENGLISH_ENCODER if list(languages) == ["en"] else ENCODER
    return load_encoder(model.folder(_folder_with(job, [model])), device)


@cache
def load_teachers(folder: Path, device: torch.device) -> Teachers:
    return Pretrained(STAR_MODEL.folder(folder), load_encoder(ENCODER.folder(folder), device), device)


@cache
def load_encoder(folder: Path, device: torch.device) -> Encoder:
    return Encoder(folder, device)


def _folder_with(job: Job, models: Sequence[Model]) -> Path:
    """Download what is missing or broken. Raises Unavailable, and has the job run again later."""
    if (folder := job.worker.models) is None:
        raise Unavailable("The pretrained models are turned off, by BRANDTIDE_PRETRAINED.")
    if missing := [model for model in models if not model.is_in(folder)]:
        again, reason = _refusals.get(folder, (job.now, ""))
        if again <= job.now or not reason:
            again, reason = _refusals[folder] = job.now + RETRY, _download(job, folder, missing)
        if reason:
            job.due_at = min(again, job.due_at or again)
            raise Unavailable(f"{reason} {_ADVICE}")
    return folder


def _download(job: Job, folder: Path, models: Sequence[Model]) -> str:
    """Return what went wrong, if anything."""
    told, doing = 0.0, f"The pretrained models are being downloaded ({sum(each.megabytes for each in models):,} MB)."

    def tell(done: float) -> None:
        nonlocal told
        job.worker.on_progress(done, doing)
        if time.monotonic() > told + 1:
            told = time.monotonic()
            with (
                suppress(Superseded),
                job.writing(done, doing),
            ):
                pass

    try:
        download(folder, tell, which=models)
    except Unavailable as reason:
        return str(reason)
    return ""
