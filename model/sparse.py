"""The two sparse products that everything is fitted with, on CPU or CUDA."""

import warnings
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from model.arrays import Ints


class Sparse:
    def __init__(self, matrix: csr_array, device: torch.device) -> None:
        self._matrix, self.rows = matrix, matrix.shape[0]
        self._offsets = torch.as_tensor(matrix.indptr, dtype=torch.int32, device=device)
        self._columns = torch.as_tensor(matrix.indices, dtype=torch.int32, device=device)
        self.values = torch.as_tensor(matrix.data, dtype=torch.float32, device=device)

    @cached_property
    def transposed(self) -> Self:
        return type(self)(csr_array(self._matrix.T), self.values.device)

    def times(self, dense: Tensor, values: Tensor | None = None) -> Tensor:
        """Return `self @ dense`, with `values` in place of the matrix's own if they are given."""
        weights = self.values if values is None else values
        table = dense.flatten(1).contiguous()
        sums = embedding_bag(
            self._columns, table, self._offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
        )
        return sums.unflatten(1, dense.shape[1:])  # type: ignore[no-untyped-call,no-any-return]

    def sample(self, left: Tensor, right: Tensor) -> Tensor:
        """Return `left @ right.T` at the entries alone."""
        if not len(self.values):  # CUDA's sparse library is not to be trusted with a matrix without entries
            return self.values
        product: Tensor = torch.sparse.sampled_addmm(self._pattern, left, right.T, beta=0.0)
        return product.values()

    def split(self, own: Tensor, other: Tensor) -> Tensor:
        """Return what, times `own`, splits each row's counts among topics in proportion to `own · other`."""
        return self.times(other, self.values / self.sample(own, other))

    @cached_property
    def _pattern(self) -> Tensor:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            return torch.sparse_csr_tensor(
                self._offsets, self._columns, self.values, self._matrix.shape, check_invariants=False
            )


def carried(rows: Tensor, source: Ints) -> Tensor:
    """Rearrange rows for a changed vocabulary: row i comes from `source[i]`, or is zero where that is -1."""
    if not len(rows):
        return rows.new_zeros(len(source), *rows.shape[1:])
    moved = rows.index_select(0, torch.as_tensor(source.clip(min=0), device=rows.device))
    return moved.index_fill_(0, torch.as_tensor(np.flatnonzero(source < 0), device=rows.device), 0)
