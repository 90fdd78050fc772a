"""The first layer's sparse sums against dense ones, on each path that a build has."""

import numpy as np
import pytest
import torch

from ninja_agents.training import sparse
from ninja_env import COMPILED
from ninja_env.engine.runtime.kernels import add_by_column, allow_avx2, list_nonzero


@pytest.fixture(autouse=True, params=["plain", "avx2", "no kernels"] if COMPILED else ["python"])
def _path(request, monkeypatch):
    allow_avx2(request.param == "avx2")
    if request.param == "no kernels":
        for name in ("list_nonzero", "add_by_column"):
            monkeypatch.setattr(sparse, name, lambda *_: False)
    yield
    allow_avx2(True)


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
@pytest.mark.parametrize(("size", "width"), [(1, 1), (63, 7), (64, 64), (200, 150)])
def test_the_product_and_its_gradient_equal_the_dense_ones(size, width, dtype):
    rng = np.random.default_rng(0)
    rows = (rng.random((9, size)) < np.linspace(0, 1, 9)[:, None]).astype(dtype)
    tables = np.array([rng.permutation(size) for _ in range(3)], np.int32)
    choices = rng.integers(3, size=9)
    dense = np.zeros((9, size), np.float32)
    np.put_along_axis(dense, tables[choices], rows, 1)
    lister = sparse.Lister(tables)
    ones = lister.ones_in(rows, choices)
    lister.ones_in(rows[::-1], choices)  # A later call must leave the earlier result alone.
    assert np.array_equal(ones.toarray(), dense)

    weights = torch.tensor(rng.normal(size=(size, width)), dtype=torch.float32, requires_grad=True)
    pull = torch.tensor(rng.normal(size=(9, width)), dtype=torch.float32)
    ours, theirs = sparse.product(ones, weights), torch.from_numpy(dense) @ weights
    assert torch.allclose(ours, theirs, atol=1e-4)
    gradients = [torch.autograd.grad(each, weights, pull)[0] for each in (ours, theirs)]
    assert torch.allclose(*gradients, atol=1e-4)


@pytest.mark.skipif(not COMPILED, reason="needs the compiled build")
def test_the_kernels_refuse_arrays_that_do_not_fit():
    rows, tables = np.ones((2, 4), np.int8), np.zeros((1, 4), np.int32)
    for choices, room in (([0, 1], 11), ([0, -1], 11), ([0, 0], 10), ([0], 11)):
        with pytest.raises(ValueError, match="do not fit"):
            list_nonzero(rows, tables, np.int64(choices), np.empty(room, np.int32), 4)
    dense, out = np.ones((2, 3), np.float32), np.zeros((2, 3), np.float32)
    for columns, starts in (([0, 2], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([0, 1], [0, 3, 2])):
        with pytest.raises(ValueError, match="do not fit"):
            add_by_column(np.int32(columns), np.int32(starts), dense, out, 3)
