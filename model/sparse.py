"""The three sparse products that everything is fitted with, on CPU or CUDA."""

import warnings
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from model.arrays import Ints


class Sparse:
    """A fixed [rows, columns] pattern of entries. The products take the entries' values as an argument."""

    def __init__(self, matrix: csr_array, device: torch.device) -> None:
        self._matrix = matrix
        self._offsets = torch.tensor(matrix.indptr, dtype=torch.int32, device=device)
        self._columns = torch.tensor(matrix.indices, dtype=torch.int32, device=device)
        self.values = torch.tensor(matrix.data, dtype=torch.float32, device=device)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            self._pattern = torch.sparse_csr_tensor(
                self._offsets, self._columns, self.values, matrix.shape, check_invariants=False
            )

    def sample(self, left: Tensor, right: Tensor) -> Tensor:
        """Return `left @ right.T` at the entries alone."""
        product: Tensor = torch.sparse.sampled_addmm(self._pattern, left, right.T, beta=0.0)
        return product.values()

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        return _weighted_sums(dense, self._columns, self._offsets, values)

    def transposed_times(self, values: Tensor, dense: Tensor) -> Tensor:
        offsets, rows, entries = self._by_column
        return _weighted_sums(dense, rows, offsets, values.index_select(0, entries))

    def row_sums(self, values: Tensor) -> Tensor:
        return self.times(values, values.new_ones(self._matrix.shape[1], 1))[:, 0]

    @cached_property
    def _by_column(self) -> list[Tensor]:
        matrix = self._matrix
        numbered = csr_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape).tocsc()
        parts = numbered.indptr, numbered.indices, numbered.data
        return [torch.tensor(part, dtype=torch.int32, device=self.values.device) for part in parts]


def _weighted_sums(dense: Tensor, picks: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    return embedding_bag(
        picks, dense.contiguous(), offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


def carried(rows: Tensor, source: Ints) -> Tensor:
    """Rearrange rows for a changed vocabulary: row i comes from `source[i]`, or is zero where that is -1."""
    padded = torch.cat([rows, rows.new_zeros(1, *rows.shape[1:])])
    return padded[torch.as_tensor(source, device=rows.device)]
