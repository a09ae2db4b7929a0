"""Run a BERT model from its folder. Importing `transformers` would take longer than most of the models' jobs."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from model.arrays import Floats, Ints

_BATCH_TOKENS = 1024
_GPU_BATCHES = 16  # times as large
_CHARACTERS_PER_TOKEN = 12  # at most: the tokenizer need not go through the rest
_WORDS = "embeddings.word_embeddings.weight"


class Bert:
    def __init__(self, folder: Path, most_tokens: int, device: torch.device) -> None:
        self._folder, self._most_tokens, self._device = folder, most_tokens, device

    def run(self, texts: Sequence[str], finish: Callable[[Tensor, Tensor], Tensor]) -> Floats:
        """`finish` takes a batch's last hidden states and its mask. Equal texts are read once. Give at least one."""
        cut = np.array([text[: self._most_tokens * _CHARACTERS_PER_TOKEN] for text in texts], object)
        distinct, place = np.unique(cut, return_inverse=True)
        ids = [each.ids for each in self._tokenizer.encode_batch(distinct.tolist())]
        lengths = np.array(list(map(len, ids)))
        order, outputs = np.argsort(-lengths, kind="stable"), []
        with torch.inference_mode():
            for some in self._batches(order, lengths):
                padded = torch.tensor([ids[at] + [0] * (lengths[some[0]] - lengths[at]) for at in some])
                mask = torch.as_tensor(np.arange(lengths[some[0]]) < lengths[some, None], device=self._device)
                outputs.append(finish(self._hidden(padded, mask), mask).cpu())
        return np.asarray(torch.cat(outputs).numpy()[np.argsort(order)[place]])

    def dense(self, states: Tensor, name: str) -> Tensor:
        return linear(states, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _batches(self, order: Ints, lengths: Ints) -> Iterator[Ints]:
        tokens = _BATCH_TOKENS * (_GPU_BATCHES if self._device.type == "cuda" else 1)
        while len(order):
            some, order = np.split(order, [tokens // lengths[order[0]]])
            yield some

    def _hidden(self, ids: Tensor, mask: Tensor) -> Tensor:
        places = self._weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        places = places + self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._norm(self._weights[_WORDS][ids].to(self._device, places.dtype) + places, "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._config["num_hidden_layers"])):
            parts = (self.dense(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
            query, key, value = (
                torch.unflatten(part, 2, (self._config["num_attention_heads"], -1)).transpose(1, 2) for part in parts
            )
            attended = scaled_dot_product_attention(query, key, value, mask[:, None, None]).transpose(1, 2).flatten(2)
            states = self._added(states, attended, f"{layer}.attention.output")
            states = self._added(states, gelu(self.dense(states, f"{layer}.intermediate.dense")), f"{layer}.output")
        return states

    def _added(self, states: Tensor, update: Tensor, name: str) -> Tensor:
        return self._norm(states + self.dense(update, f"{name}.dense"), name)

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return layer_norm(states, weight.shape, weight, bias, eps=1e-12)

    @cached_property
    def _config(self) -> dict[str, int]:
        return dict(json.loads((self._folder / "config.json").read_text()))

    @cached_property
    def _weights(self) -> dict[str, Tensor]:
        """The words' table stays mapped from its file: it is most of a model, and few of its rows are ever read."""
        stored = {
            name.removeprefix("bert."): each for name, each in load_file(self._folder / "model.safetensors").items()
        }
        dtype = _fastest_type(self._device)
        return {name: each if name == _WORDS else each.to(self._device, dtype) for name, each in stored.items()}

    @cached_property
    def _tokenizer(self) -> Tokenizer | BertWordPieceTokenizer:
        whole, words = self._folder / "tokenizer.json", self._folder / "vocab.txt"
        tokenizer = Tokenizer.from_file(str(whole)) if whole.exists() else BertWordPieceTokenizer(str(words))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self._most_tokens)
        return tokenizer


def _fastest_type(device: torch.device) -> torch.dtype:
    """bfloat16 is four times as fast where the hardware has it, and all but exact. int8 is far from exact."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    has = torch.cpu.get_capabilities()
    return torch.bfloat16 if has.get("avx512_bf16") or has.get("amx_bf16") else torch.float32
