import numba
import numpy as np
import pytest

from bgbench.kernels.lanes import LANES
from bgbench.kernels.views import blocked, wide


@numba.njit
def read_after_another_allocation(rows):
    first, second = np.zeros((rows, 1, LANES), np.float32), np.zeros((rows, 1, LANES), np.float32)
    views = wide(first), blocked(second, 1)  # the last mention of either array
    others = np.ones((rows, 1, LANES), np.float32), np.ones((rows, 1, LANES), np.float32)
    seen = np.empty((2, LANES), np.float32)
    wide(seen)[0, 0], wide(seen)[1, 0] = views[0][1, 0, 0], views[1][1, 0, 0]
    return seen, others


@pytest.mark.parametrize("rows", [4, 30, 300])
def test_a_view_keeps_its_array_alive(rows):
    seen, others = read_after_another_allocation(rows)
    assert not seen.any() and np.all(others)
