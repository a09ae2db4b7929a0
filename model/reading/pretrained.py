"""The two pretrained models, run from their folders. They are hundreds of times slower than our own reader."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from model.arrays import Floats, Ints
from model.levels import POLARITIES
from model.reading.idioms import put_plainly

_REVIEW_TOKENS, _PASSAGE_TOKENS, _BATCH_TOKENS = 128, 64, 1024
_CHARACTERS_PER_TOKEN = 12  # at most: the tokenizer need not go through the rest
_GPU_BATCHES = 16  # times as large


class Teachers(Protocol):
    def rate(self, texts: Sequence[str]) -> Floats:
        """Return each text's expected stars, from -1 to 1."""

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return unit vectors, in one space for all languages."""


class Pretrained:
    def __init__(self, star_folder: Path, encoder_folder: Path, device: torch.device) -> None:
        self._star_model = _Transformer(star_folder, "AutoModelForSequenceClassification", device)
        self._encoder = _Transformer(encoder_folder, "AutoModel", device)

    def rate(self, texts: Sequence[str]) -> Floats:
        plain = list(map(put_plainly, texts))
        chances = self._star_model.run(plain, _REVIEW_TOKENS, lambda output, _: output.logits.float().softmax(dim=1))
        return np.asarray(chances @ np.array(POLARITIES))

    def encode(self, texts: Sequence[str]) -> Floats:
        def pooled(output: Any, mask: Tensor) -> Tensor:
            return normalize((output.last_hidden_state.float() * mask[..., None]).sum(dim=1), dim=1)

        return self._encoder.run(texts, _PASSAGE_TOKENS, pooled)


class _Transformer:
    def __init__(self, folder: Path, kind: str, device: torch.device) -> None:
        self._folder, self._kind, self._device = folder, kind, device
        self._lock = threading.Lock()  # a tokenizer serves one thread at a time

    def run(self, texts: Sequence[str], most_tokens: int, finish: Callable[[Any, Tensor], Tensor]) -> Floats:
        """Take at least one text. Equal ones are read once, and those of like length together."""
        distinct, place = np.unique(
            np.array([text[: most_tokens * _CHARACTERS_PER_TOKEN] for text in texts], object), return_inverse=True
        )
        with self._lock, torch.inference_mode():
            tokenizer, model = self._loaded
            ids = tokenizer(distinct.tolist(), truncation=True, max_length=most_tokens)["input_ids"]
            lengths = np.array(list(map(len, ids)))
            order, outputs = np.argsort(-lengths, kind="stable"), []
            for some in self._batches(order, lengths):
                padded = [ids[at] + [tokenizer.pad_token_id] * (lengths[some[0]] - lengths[at]) for at in some]
                mask = torch.as_tensor(np.arange(lengths[some[0]]) < lengths[some, None], device=self._device)
                output = model(input_ids=torch.tensor(padded, device=self._device), attention_mask=mask)
                outputs.append(finish(output, mask).cpu())
        return np.asarray(torch.cat(outputs).numpy()[np.argsort(order)[place]])

    def _batches(self, order: Ints, lengths: Ints) -> Iterator[Ints]:
        tokens = _BATCH_TOKENS * (_GPU_BATCHES if self._device.type == "cuda" else 1)
        while len(order):
            some, order = np.split(order, [tokens // lengths[order[0]]])
            yield some

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers  # takes seconds

        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        model = getattr(transformers, self._kind).from_pretrained(
            self._folder, dtype=_fastest_type(self._device), use_safetensors=True, **safely
        )
        return transformers.AutoTokenizer.from_pretrained(self._folder, **safely), model.to(self._device).eval()


def _fastest_type(device: torch.device) -> torch.dtype:
    """bfloat16 is four times as fast where the hardware has it, and all but exact. int8 is far from exact."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    has = torch.cpu.get_capabilities()
    return torch.bfloat16 if has.get("avx512_bf16") or has.get("amx_bf16") else torch.float32
