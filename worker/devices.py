import torch

from service.errors import Invalid
from service.settings import Device


def pick_device(setting: Device) -> torch.device:
    if setting == "cuda" and not torch.cuda.is_available():
        raise Invalid("BRANDTIDE_DEVICE is cuda, but torch finds no CUDA device.")
    return torch.device("cuda" if setting != "cpu" and torch.cuda.is_available() else "cpu")
