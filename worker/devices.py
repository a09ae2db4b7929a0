"""Where the models compute. Under `auto`, a GPU that fails costs time, but never a result."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import torch

from service.base.errors import Invalid
from service.base.settings import Device
from worker.cores import usable_cores

_REST_SECONDS = 600  # another program may have let go of the card by then

_Result = TypeVar("_Result")
_rests_until: dict[int, float] = {}  # by GPU

log = logging.getLogger(__name__)


def count_gpus(setting: Device) -> int:
    """Return how many CUDA devices are to be used."""
    gpus = torch.cuda.device_count() if setting != "cpu" and torch.cuda.is_available() else 0
    if setting == "cuda" and not gpus:
        raise Invalid("BRANDTIDE_DEVICE is cuda, but torch finds no CUDA device.")
    return gpus


def limit_threads(most: int) -> None:
    """More threads than cores slow all of them."""
    if most < torch.get_num_threads():
        torch.set_num_threads(most)


def on_best_device(setting: Device, gpu: int, work: Callable[[torch.device], _Result]) -> _Result:
    """Do the work on the GPU if there is one, and again on the CPU if that fails. It must be safe to do twice."""
    limit_threads(usable_cores())
    if count_gpus(setting) and (setting == "cuda" or _is_usable(gpu)):
        # CUDA's libraries report a full or a broken card as plain RuntimeErrors. One of ours will recur on the CPU.
        survivable = RuntimeError if setting == "auto" else torch.OutOfMemoryError
        try:
            return work(torch.device("cuda", gpu))
        except survivable as error:
            _rest(gpu, type(error).__name__)  # its message may repeat a review
        free_gpu_memory()
    return work(torch.device("cpu"))


def free_gpu_memory() -> None:
    """Call this outside an `except` block, where the error has let go of its tensors."""
    with suppress(RuntimeError):  # a broken card refuses even this
        torch.cuda.empty_cache()


def _is_usable(gpu: int) -> bool:
    """torch lists a card that is too old for it, or that is full. Only computing on it shows either."""
    if time.monotonic() < _rests_until.get(gpu, 0):
        return False
    try:
        ones = torch.ones(8, 8, device=torch.device("cuda", gpu))
        (ones @ ones).sum().item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        _rest(gpu, str(error).partition("\n")[0])
        return False
    return True


def _rest(gpu: int, reason: str) -> None:
    _rests_until[gpu] = time.monotonic() + _REST_SECONDS
    log.warning("GPU %d failed (%s). Going on with the CPU.", gpu, reason)
