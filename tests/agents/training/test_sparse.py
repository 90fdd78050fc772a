"""The first layer's sparse sums against dense ones, on each path that a build has."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from ninja_agents.trained.symmetry import SymmetryEncoder
from ninja_agents.training import sparse
from ninja_env import COMPILED
from ninja_env.engine.runtime.kernels import (
    add_by_column,
    allow_avx2,
    list_bits,
    pack_nonzero,
    sum_by_row,
)
from ninja_env.envs import NinjaEnv


@pytest.fixture(autouse=True, params=["plain", "avx2", "no kernels"] if COMPILED else ["python"])
def _path(request, monkeypatch):
    allow_avx2(request.param == "avx2")
    if request.param == "no kernels":
        for name in ("sum_by_row", "add_by_column", "pack_nonzero", "list_bits"):
            monkeypatch.setattr(sparse, name, lambda *_: False)
    yield
    allow_avx2(True)


def assert_same_products(times, dense, width):
    torch.manual_seed(0)
    weights = torch.randn(dense.shape[1], width, requires_grad=True)
    pull = torch.randn(width, len(dense)).T
    ours, theirs = times(weights), torch.from_numpy(dense).float() @ weights
    assert torch.allclose(ours, theirs, atol=1e-3)
    gradients = [torch.autograd.grad(each, weights, pull)[0] for each in (ours, theirs)]
    assert torch.allclose(*gradients, atol=1e-4)


@pytest.mark.parametrize("numbers", [0, 3])
@pytest.mark.parametrize(("size", "width"), [(1, 1), (63, 7), (64, 64), (200, 150)])
def test_the_product_and_its_gradient_equal_the_dense_ones(size, width, numbers):
    rng = np.random.default_rng(0)
    ones = rng.random((9, size)) < np.linspace(0, 1, 9)[:, None]
    numbers = rng.normal(size=(9, numbers)).astype(np.float32)
    matrix = sparse.Sparse.of_ones(ones.nonzero()[1], ones.sum(1))._replace(numbers=numbers)
    assert_same_products(lambda weights: matrix @ weights, np.hstack((ones, numbers)), width)


def test_every_path_rounds_as_scipy_does():
    rng = np.random.default_rng(0)
    ones = rng.random((300, 200)) < 0.3
    numbers = rng.normal(size=(300, 7)).astype(np.float32)
    matrix = sparse.Sparse.of_ones(ones.nonzero()[1], ones.sum(1))._replace(numbers=numbers)
    plain = csr_array(np.hstack((ones, numbers)))
    table, sums = (rng.normal(size=(rows, 83)).astype(np.float32) for rows in (207, 300))
    assert np.array_equal(matrix @ torch.from_numpy(table), plain @ table)
    assert np.array_equal(matrix.transposed_times(torch.from_numpy(sums), 207), plain.T @ sums)


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
@pytest.mark.parametrize("reads_corners", [False, True])
@pytest.mark.parametrize(
    ("env", "view"), [("Maze", 9), ("Maze", 3), ("Tiny", "full"), ("Depths", 9)]
)
def test_the_bits_stand_for_the_encoders_inputs(env, view, reads_corners, dtype):
    encoder = SymmetryEncoder(NinjaEnv(f"Ninja/{env}-v0", view=view).layout, reads_corners)
    rng, density = np.random.default_rng(0), np.linspace(0, 1, 24)[:, None]
    grids = (rng.random((len(density), encoder.grid_size)) < density).astype(dtype)
    stats = rng.normal(size=(len(grids), len(encoder.layout.stats))).astype(np.float32)
    stats *= np.indices(stats.shape).sum(0) % 2  # No heading is diagonal.
    inputs, symmetries = encoder.encode(np.hstack((grids, stats)))
    coder = sparse.BitCoder(encoder)
    matrix = coder.matrix(coder.pack(grids, symmetries), encoder.move_stats(stats)[0])
    dense = np.hstack((inputs, np.eye(8)[symmetries]))
    assert_same_products(lambda rows: matrix @ (coder.inputs_of_columns @ rows), dense, 5)


@pytest.mark.skipif(not COMPILED, reason="needs the compiled build")
def test_the_kernels_refuse_arrays_that_do_not_fit():
    rows, tables = np.ones((2, 4), np.int8), np.zeros((1, 4), np.int32)
    for choices, room in (([0, 1], 16), ([0, -1], 16), ([0, 0], 15), ([0], 16)):
        with pytest.raises(ValueError, match="do not fit"):
            pack_nonzero(rows, tables, np.int64(choices), np.zeros(room, np.uint8), 4)
    cramped, misshapen = [(67, 1, 0), (19, 1, 1), (2, 1, 0)], [(99, 1, 2), (99, 0, 0), (999, 3, 0)]
    for room, words, grouped in cramped + misshapen:
        with pytest.raises(ValueError, match="do not fit"):
            list_bits(np.ones(2, np.uint64), np.empty(room, np.int32), words, grouped)
    given, out = np.ones((2, 3), np.float32), np.zeros((2, 3), np.float32)
    for columns, starts, numbers in (
        ([0, 2], [0, 1, 2], 0),
        ([0, 1], [0, 1, 2], 1),
        ([0, -1], [0, 1, 2], 0),
        ([0, 1], [0, 3, 2], 0),
        ([], [0, 0, 0], 3),
    ):
        matrix = np.int32(columns), np.int32(starts), np.ones((2, numbers), np.float32)
        for kernel in (sum_by_row, add_by_column):
            with pytest.raises(ValueError, match="do not fit"):
                kernel(*matrix, given, out, 3)
