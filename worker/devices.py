import torch

from service.base.errors import Invalid
from service.base.settings import Device


def count_gpus(setting: Device) -> int:
    """Return how many CUDA devices are to be used."""
    gpus = torch.cuda.device_count() if setting != "cpu" and torch.cuda.is_available() else 0
    if setting == "cuda" and not gpus:
        raise Invalid("BRANDTIDE_DEVICE is cuda, but torch finds no CUDA device.")
    return gpus


def pick_device(setting: Device, gpu: int = 0) -> torch.device:
    return torch.device("cuda", gpu) if count_gpus(setting) else torch.device("cpu")
