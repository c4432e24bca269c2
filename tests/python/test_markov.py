"""Markov clustering, against a dense implementation of the same rules."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

import yoke
from yoke import markov_clustering


def families(sizes, seed, noise=0.01):
    """Random similarities, most of them within families."""
    rng = np.random.default_rng(seed)
    family = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    chance = np.where(family[:, None] == family, 0.25, noise)
    return np.triu(rng.random(chance.shape) * (rng.random(chance.shape) < chance), 1)


def by_dense_matrices(upper, inflation=2, cutoff=1e-4, select=1100, recover=1400, mass=0.9):
    walk = np.maximum(upper, upper.T)
    np.fill_diagonal(walk, np.where(walk.any(axis=1), walk.max(axis=1), 1))
    for _ in range(35):
        walk /= walk.sum(axis=1, keepdims=True)
        walk = walk @ walk
        for row in walk:
            best = np.sort(row)[::-1]
            kept = np.count_nonzero(best >= cutoff)
            if best[:kept].sum() < mass and kept < recover:
                kept = recover
            elif kept > select:
                kept = min(kept, recover) if best[:select].sum() < mass else select
            row[row < best[:kept][-1]] = 0
        walk **= inflation
    return connected_components(walk > 1e-3 * walk.max(axis=1, keepdims=True), directed=False)[1]


def assert_same_partition(one, other):
    assert len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"inflation": 1.4},
        {"inflation": 3, "cutoff": 0.01, "select": 20, "recover": 30},
        {"cutoff": 0.001, "select": 6, "recover": 9},
    ],
)
def test_clusters_are_those_of_the_dense_process(device, options):
    upper = families([50, 30, 20, 9, 5, 1, 1], 1)
    found = markov_clustering(sp.csr_array(upper), device=device, **options)
    assert_same_partition(found, by_dense_matrices(upper, **options))
    assert np.all(np.diff(np.bincount(found)) <= 0)


def test_devices_parts_and_forms_of_input_agree(device):
    upper = sp.csr_array(families([260, 150, 100, 20], 2, 0.002))
    cut = {"select": 100, "recover": 130}
    expected = markov_clustering(upper, device="cpu", threads=1, **cut)
    both = upper + upper.T + 50 * sp.eye_array(upper.shape[0])
    divided = {"parts": 3} if device == "cpu" else {"device": "cuda:0,0"}
    for found in (
        markov_clustering(yoke.Matrix(both, device=device), directed=True, **cut),
        markov_clustering(upper.T, **divided, **cut),
    ):
        np.testing.assert_array_equal(found, expected)


def test_a_vertex_between_two_clusters_joins_only_one(device):
    path = sp.eye_array(5, k=1, format="csr")
    assert markov_clustering(path, device=device).tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("vertices", [0, 1, 3])
def test_vertices_without_edges_are_alone(device, vertices):
    found = markov_clustering(sp.csr_array((vertices, vertices)), device=device)
    assert found.tolist() == list(range(vertices))


def test_stopping_early_warns():
    with pytest.warns(yoke.ResultWarning, match="not converged"):
        assert len(markov_clustering(sp.csr_array(families([40, 9], 1)), max_iterations=2)) == 49


@pytest.mark.parametrize(
    ("matrix", "options", "words"),
    [
        ([[0, -1.0], [1, 0]], {}, "negative"),
        ([[0, np.nan], [1, 0]], {"parts": 2}, "NaN"),
        ([[0, 1j], [1, 0]], {}, "complex"),
        ([[0, 1.0]], {}, "square"),
        ([[1.0]], {"inflation": 1}, "above 1"),
        ([[1.0]], {"recover_mass": 90}, "from 0 to 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(matrix, options, words):
    with pytest.raises(yoke.InputError, match=words):
        markov_clustering(sp.csr_array(matrix), **options)
