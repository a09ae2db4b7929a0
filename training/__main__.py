"""Train the word vectors with the student, and then the model that finds where clauses end."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, dropout
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from model.arrays import Ints
from model.settings import STUDENT
from model.text.clauses import windows
from model.text.embeddings import EDGE, SPECIAL_WORDS, UNKNOWN, WordIndex
from model.verdicts import Verdict
from training import examples, teachers
from training.meanings import save_meanings

FOLDER = Path(__file__).parents[1] / "model" / "text" / "weights"
EPOCHS, EXAMPLES = 12, 16_000  # each epoch has new ones
_OWN_VECTORS = 600  # the commonest words, mostly grammar, also get a vector that owes nothing to the teachers
_WORD_DROPOUT = 0.05


class Embedder(nn.Module):
    """Makes a word's vector from the teachers' features, so that it serves words that no sentence holds."""

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        features[: len(SPECIAL_WORDS)] = 0
        self.features, self.project = features, nn.Linear(features.shape[1], STUDENT.word_width)
        self.own = nn.Embedding(_OWN_VECTORS + 1, STUDENT.word_width, padding_idx=_OWN_VECTORS)
        nn.init.zeros_(self.own.weight)

    def forward(self, rows: Tensor) -> Tensor:
        features = self.features[rows]
        if self.training:  # half the time a word is not listed, so that the teachers are heeded too
            features[..., -2:] *= torch.rand(*rows.shape, 1) < 0.5
            features += 0.3 * torch.randn_like(features)
        return dropout(self.project(features) + self.own(rows.clamp(max=_OWN_VECTORS)), 0.1, self.training)


class Student(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(STUDENT.word_width, STUDENT.state_width, bidirectional=True)
        self.dropout, self.head = nn.Dropout(0.2), nn.Linear(2 * STUDENT.state_width, len(Verdict))

    def forward(self, vectors: Tensor) -> Tensor:
        """From [words, passages, width] to logits [passages, verdicts]."""
        return self.head(self.dropout(self.lstm(vectors)[0].amax(dim=0)))


def batches_by_length(lengths: Ints, words: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield passages of one length, which need no padding, and the places [length, passages] of their words."""
    starts, read = lengths.cumsum() - lengths, lengths.clip(max=STUDENT.most_words)
    for length in np.unique(read[read > 0]):
        alike = np.flatnonzero(read == length)
        for some in np.array_split(alike, -(-len(alike) * length // words)):
            yield some, starts[some] + np.arange(length)[:, None]


def train_student(index: WordIndex, features: Tensor, chance: Random) -> tuple[Tensor, nn.Module]:
    network = nn.Sequential(Embedder(features), Student())
    optimiser = torch.optim.AdamW(network.parameters(), lr=4e-3, weight_decay=0.05, fused=True)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.998))
    for _ in range(EPOCHS):
        passages, verdicts = zip(*(examples.passage(chance) for _ in range(EXAMPLES)), strict=True)
        rows = _with_gaps(torch.tensor([index.row_as_spelled(word) for words in passages for word in words]))
        batches, labels = list(batches_by_length(np.array(list(map(len, passages))), 600)), torch.tensor(verdicts)
        chance.shuffle(batches)
        for some, places in batches:
            optimiser.zero_grad()
            loss = cross_entropy(network(rows[places]), labels[some], label_smoothing=0.03, reduction="sum")
            (loss / len(some) ** 0.5 / 8).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            average.update_parameters(network)
    embedder, student = average.module.eval()
    return embedder(torch.arange(len(features))).detach(), student


def train_clause_model(index: WordIndex, vectors: Tensor, chance: Random) -> nn.Module:
    inputs, edge = 2 * STUDENT.clause_window * STUDENT.word_width, [EDGE] * STUDENT.clause_window
    network = nn.Sequential(nn.Linear(inputs, STUDENT.clause_width), nn.ReLU(), nn.Linear(STUDENT.clause_width, 1))
    optimiser = torch.optim.AdamW(network.parameters(), lr=3e-3, weight_decay=0.05, fused=True)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.998))
    for _ in range(EPOCHS):
        texts = [examples.run_on(chance) for _ in range(EXAMPLES)]
        flat = np.array(edge + [row for words, _ in texts for row in (*map(index.row_as_spelled, words), *edge)])
        rows = windows(flat, np.flatnonzero(flat != EDGE))
        labels = torch.tensor([float(each) for _, begins in texts for each in begins])
        for some in torch.randperm(len(labels)).split(512):
            optimiser.zero_grad()
            logits = network(dropout(vectors[_with_gaps(torch.from_numpy(rows)[some])].flatten(1), 0.1))[:, 0]
            binary_cross_entropy_with_logits(logits, labels[some]).backward()
            optimiser.step()
            average.update_parameters(network)
    return average.module


def _with_gaps(rows: Tensor) -> Tensor:
    return rows.masked_fill(torch.rand(rows.shape) < _WORD_DROPOUT, UNKNOWN)


def main() -> None:
    torch.manual_seed(0)
    words, chance = teachers.vocabulary(), Random(0)
    index = WordIndex(words)
    features = torch.from_numpy(teachers.features(words))
    vectors, student = train_student(index, features, chance)
    clauses, scale = train_clause_model(index, vectors, chance), vectors.abs().amax(dim=0) / 127
    arrays = student.state_dict() | clauses.state_dict(prefix="clauses.")
    arrays |= {"vectors": (vectors / scale).round().to(torch.int8), "scale": scale}
    arrays["sides"] = (features[:, -2] - features[:, -1]).sign().to(torch.int8)
    save_file(arrays, FOLDER / "english.safetensors")
    save_meanings(teachers.outputs(teachers.ENCODER, words), FOLDER)
    (FOLDER / "words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
