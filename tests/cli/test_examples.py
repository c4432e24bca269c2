"""The example programs of sparse products, which run on a GPU if there is one."""

import itertools
import subprocess

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from support import BINARY


def run(name, *arguments, status=0):
    program = BINARY.parent / "examples" / name
    if not program.exists():
        pytest.skip("the examples are not built")
    done = subprocess.run(
        [program, *arguments], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == status, done.stderr
    return done


def diffusion(side, seed):
    """The 5-point operator on a square grid, with random conductivities."""
    step = scipy.sparse.eye(side + 1, side) - scipy.sparse.eye(side + 1, side, k=-1)
    same = scipy.sparse.eye(side)
    gradient = scipy.sparse.vstack([scipy.sparse.kron(step, same), scipy.sparse.kron(same, step)])
    conductivity = np.random.default_rng(seed).uniform(1, 10, gradient.shape[0])
    return gradient.T @ scipy.sparse.diags(conductivity) @ gradient


def bilinear_interpolation(coarse_side):
    line = np.zeros((2 * coarse_side + 1, coarse_side))
    for point in range(coarse_side):
        line[2 * point : 2 * point + 3, point] = 0.5, 1, 0.5
    return scipy.sparse.csr_matrix(np.kron(line, line))


def test_multigrid_gives_the_coarse_operator_of_each_matrix(tmp_path):
    p = bilinear_interpolation(7)
    matrices = [diffusion(15, seed) for seed in range(3)]
    files = [tmp_path / "p.mtx"]
    scipy.io.mmwrite(files[0], p)
    for i, a in enumerate(matrices):
        files += [tmp_path / f"a{i}.mtx", tmp_path / f"coarse{i}.mtx"]
        scipy.io.mmwrite(files[-2], a)
    run("multigrid", *files)
    for a, file in zip(matrices, files[2::2], strict=True):
        coarse = scipy.io.mmread(file)
        assert coarse.nnz == (3 * 7 - 2) ** 2  # Nine points, fewer at the border.
        np.testing.assert_allclose(coarse.toarray(), (p.T @ a @ p).toarray(), atol=1e-12)


def test_multigrid_refuses_a_matrix_of_another_pattern(tmp_path):
    scipy.io.mmwrite(tmp_path / "p.mtx", bilinear_interpolation(3))
    scipy.io.mmwrite(tmp_path / "a.mtx", diffusion(7, 0))
    scipy.io.mmwrite(tmp_path / "b.mtx", scipy.sparse.eye(49))
    files = [tmp_path / f"{name}.mtx" for name in ["p", "a", "first", "b", "second"]]
    assert "pattern" in run("multigrid", *files, status=1).stderr
    assert not files[-1].exists()


def test_markov_clustering_finds_planted_families(tmp_path):
    sizes = [2, 5, 12, 40, 260]
    families = [[f"F{size}_protein{i}" for i in range(size)] for size in sizes]
    random = np.random.default_rng(1)
    pairs = [
        (one, other, random.uniform(50, 100))
        for family in families
        for one, other in itertools.combinations(family, 2)
        if len(family) < 10 or random.random() < 0.7
    ]
    for family, other in itertools.permutations(families, 2):
        pairs.append((random.choice(family), random.choice(other), random.uniform(1, 10)))
    lines = ["\t".join(map(str, pairs[i])) + "\n" for i in random.permutation(len(pairs))]
    (tmp_path / "similar.abc").write_text("".join(lines))

    printed = run("markov_clustering", tmp_path / "similar.abc").stdout
    found = [sorted(line.split("\t")) for line in printed.splitlines()]
    assert sorted(found) == sorted(map(sorted, families))
