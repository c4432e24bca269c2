"""The GPU's shortcuts that only a large product takes, against SciPy."""

import numpy as np
import pytest
import scipy.sparse

import yoke

pytestmark = pytest.mark.cuda


def diagonals(offsets, flaws, seed):
    """Over a million entries, less some that are drawn at random."""
    random = np.random.default_rng(seed)
    size = 1_200_000 // len(offsets) + max(map(abs, offsets))
    values = [random.integers(1, 9, size - abs(each)).astype(float) for each in offsets]
    matrix = scipy.sparse.diags_array(values, offsets=offsets, format="csr")
    matrix.data[random.integers(0, matrix.nnz, flaws)] = 0
    matrix.eliminate_zeros()
    return matrix


def assert_same(found, expected):
    expected.sort_indices()
    for array in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(found, array), getattr(expected, array)), array


@pytest.mark.parametrize(
    "offsets",
    [
        [-3000, -50, -1, 0, 1, 50, 3000],
        [z * 1024 + y * 32 + x for z in (-1, 0, 1) for y in (-1, 0, 1) for x in (-1, 0, 1)],
        [40 * k * k for k in range(13)],  # A shift leaves the numeric bin in doubt.
        [5 * k**3 + 37 * k * k for k in range(22)],  # A warp's table overflows.
    ],
    ids=["short", "cube", "scattered", "very_scattered"],
)
def test_rows_that_are_shifted_copies_and_those_that_nearly_are(gpu, offsets):
    a, b = diagonals(offsets, 200, 1), diagonals(offsets, 200, 2)
    expected = a @ b
    assert_same(yoke.spgemm(a, b, device=gpu), expected)
    batches = []
    yoke.spgemm(a, b, device=gpu, memory=24 << 20, sink=lambda _, rows: batches.append(rows))
    assert_same(scipy.sparse.vstack(batches, format="csr"), expected)


@pytest.mark.parametrize("threads", [1, 2, 5, 40])
def test_large_copies_arrive_whole_on_any_number_of_threads(gpu, threads):
    a = diagonals(list(range(-40, 90, 11)), 1000, 3)
    assert_same(yoke.Matrix(a, device=gpu, threads=threads).to_scipy(), a)
    assert_same(yoke.spgemm(a, a, device=gpu, threads=threads), a @ a)
