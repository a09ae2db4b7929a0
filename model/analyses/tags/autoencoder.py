"""The attention auto-encoder of He and others (2017), over phrases rather than words."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

_BATCH, _NEGATIVES = 128, 20
_EPOCHS, _MOST_STEPS = 15, 400
_LEARNING_RATE = 1e-3
_ORTHOGONALITY = 1.0  # λ


class AutoEncoder(nn.Module):
    def __init__(self, aspects: Tensor) -> None:
        """Start from `aspects` [K, 2d], with an encoder that already points each input to its nearest."""
        super().__init__()
        self.aspects = nn.Parameter(aspects.clone())  # T
        self.attention = nn.Parameter(torch.eye(aspects.shape[1], device=aspects.device))  # M
        self.weights, self.bias = nn.Parameter(10 * aspects), nn.Parameter(aspects.new_zeros(len(aspects)))

    def loss(self, phrases: Tensor, present: Tensor) -> Tensor:
        """Take [N, P, 2d] phrase embeddings, padded where not `present`. The other inputs serve as negatives."""
        mean = (phrases * present[:, :, None]).sum(dim=1) / present.sum(dim=1, keepdim=True)  # y_s
        fits = (phrases @ (mean @ self.attention.T)[:, :, None])[:, :, 0].masked_fill(~present, -torch.inf)
        attended = normalize((torch.softmax(fits, dim=1)[:, :, None] * phrases).sum(dim=1), dim=1)  # z_s
        rebuilt = normalize(torch.softmax(attended @ self.weights.T + self.bias, dim=1) @ self.aspects, dim=1)  # r_s
        against = rebuilt @ normalize(mean[:_NEGATIVES], dim=1).T
        hinge = (1 - (rebuilt * attended).sum(dim=1, keepdim=True) + against).fill_diagonal_(0).relu()
        directions = normalize(self.aspects, dim=1)
        overlap = directions @ directions.T - torch.eye(len(directions), device=directions.device)
        return hinge.sum(dim=1).mean() + _ORTHOGONALITY * overlap.square().sum()


def train_aspects(start: Tensor, embeddings: Tensor, inputs: Tensor, generator: torch.Generator) -> Tensor:
    """Return unit aspects [K, 2d]. Each row of `inputs` holds rows of `embeddings`, padded with -1."""
    encoder = AutoEncoder(start)
    optimiser = torch.optim.Adam(encoder.parameters(), _LEARNING_RATE)
    for _ in range(min(_MOST_STEPS, _EPOCHS * (1 + len(inputs) // _BATCH))):
        batch = inputs[torch.randint(len(inputs), (_BATCH,), generator=generator)]
        optimiser.zero_grad()
        encoder.loss(embeddings[batch], batch >= 0).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return normalize(encoder.aspects.detach(), dim=1)
