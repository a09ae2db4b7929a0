import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from model.packing import pack_rows, unpack_rows

NUMBERS = st.integers(0, 9) | st.sampled_from([2**15 - 1, 2**15, 2**16]) | st.integers(0, 2**30 - 1)


@given(st.lists(st.lists(NUMBERS, max_size=5), max_size=5))
def test_rows_come_back_as_they_were_packed(rows):
    flat = [number for row in rows for number in row]
    packed = pack_rows(np.array(flat, dtype=np.int64), np.cumsum([0, *map(len, rows)]))
    assert [unpack_rows([each]).tolist() for each in packed] == rows
    assert unpack_rows(packed).tolist() == flat
