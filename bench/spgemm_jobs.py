"""Times the jobs that are built on sparse products, from Python, beside their peers.

Each table checks its answers. Those for a GPU need CuPy, and `top` needs PyTorch too.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from timing import timed

import yoke

ROOT = Path(__file__).resolve().parent.parent
COMMAND = os.environ.get("YOKE_COMMAND", ROOT / "build/yoke")
GRAPHS = ROOT / os.environ.get("YOKE_TEST_DATA", "../shared/data") / "graph"
HAS_GPU = len(yoke.devices()) > 1
CORES = len(os.sched_getaffinity(0))


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells), "|")


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"{what}: the answers differ")


def require_same(found: Any, expected: Any, what: str) -> None:
    """Compares two matrices by what they do to a random vector."""
    vector = np.random.default_rng(0).random(found.shape[1])
    one, other = found @ vector, expected @ vector
    require(np.allclose(one, other, rtol=1e-9, atol=1e-9 * abs(other).max()), what)


def command(*words: object) -> dict[str, Any]:
    line = [str(word) for word in (COMMAND, *words, "--json")]
    return dict(json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout))


def generated(name: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.npz")
        subprocess.run([COMMAND, "generate", name, "-o", path], capture_output=True, check=True)
        return sp.csr_array(sp.load_npz(path))


def documents(rows: int = 200_000) -> Any:
    """Rows of 20 terms, whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(1)
    terms = np.minimum((30_000 ** rng.random(20 * rows)).astype(np.int32) + 40, 29_999)
    places = (np.arange(20 * rows, dtype=np.int32) // 20, terms)
    return sp.csr_array((rng.random(20 * rows), places), shape=(rows, 30_000))


def top_ten_by_dense_blocks(t: Any, block: int = 2048) -> Any:
    import cupy
    import torch

    best = []
    for first in range(0, t.shape[0], block):
        scores = (t @ t[first : first + block].toarray().T).T
        best.append(torch.topk(torch.from_dlpack(scores), 10, dim=1).values)
    cupy.cuda.runtime.deviceSynchronize()
    return torch.cat(best).cpu().numpy()


def top() -> None:
    """The ten nearest of 200,000 documents to each, on a GPU."""
    import cupyx.scipy.sparse

    t = documents()
    resident, theirs = yoke.Matrix(t, device="cuda"), cupyx.scipy.sparse.csr_matrix(t)
    # The cap shows that a gigabyte is enough.
    call = partial(yoke.spgemm, resident, resident, transpose_b=True, keep_top=10, memory=10**9)
    ours, found = timed(call)
    top_ten_by_dense_blocks(theirs[:4096])
    dense, expected = timed(lambda: top_ten_by_dense_blocks(theirs), 0)
    require(np.allclose(-np.sort(-np.asarray(found.data).reshape(-1, 10)), expected), "top 10")
    header("top 10 of T·Tᵀ", "Yoke, ms", "dense blocks, ms", "speed-up")
    row("200,000 documents", ours, dense, dense / ours)


def tf_idf(texts: list[str]) -> Any:
    """Unit rows of the TF-IDF weights of each text's runs of three characters."""
    numbers: dict[str, int] = {}
    grams = [
        (i, numbers.setdefault(text[at : at + 3], len(numbers)))
        for i, text in enumerate(texts)
        for at in range(len(text) - 2)
    ]
    counts = sp.csr_array((np.ones(len(grams)), np.array(grams, np.int32).T))
    weights = counts * (1 + np.log(len(texts) / np.bincount(counts.indices)))
    return sp.csr_matrix(weights / np.sqrt((weights * weights).sum(axis=1))[:, None])


def names() -> None:
    """The ten nearest names to each, on the CPU, beside sparse_dot_topn."""
    from sparse_dot_topn import sp_matmul_topn

    known = (unicodedata.name(chr(code), "") for code in range(0x20000))
    t = tf_idf([f" {name} " for name in known if name and not name.startswith("CJK")][::3])
    transposed = t.T.tocsr()
    header("top 10 of TF-IDF", "threads", "Yoke, ms", "sparse_dot_topn, ms", "speed-up")
    for threads in sorted({1, CORES}):
        call = partial(yoke.spgemm, t, transposed, keep_top=10, device="cpu", threads=threads)
        ours, found = timed(call, 1)
        theirs, expected = timed(partial(sp_matmul_topn, t, transposed, 10, n_threads=threads), 1)
        require(np.allclose(found.sum(axis=1), expected.sum(axis=1)), "TF-IDF")
        row(f"{t.shape[0]:,} names of Unicode characters", threads, ours, theirs, theirs / ours)


def host() -> None:
    """A·A with SciPy's matrices in and out, on each device and by default."""
    header(
        "A·A, SciPy in and out", "entries of A", "CPU, ms", "GPU, ms", "default, ms", "over best"
    )
    sizes = "er-7 er-10 er-12 er-13 er-14 er-17 er-20 lap7-10 lap7-20 lap7-40 lap7-60 lap7-100"
    sizes += " lap27-8 lap27-14 lap27-30 rmat-10 rmat-14 lap27-100 lap7-245"
    for name in sizes.split():
        a = generated(name)
        repeats = 1 if a.nnz > 5e7 else 3 if a.nnz > 1e6 else 15
        times, sums = [], []
        for device in ("cpu", "cuda", None):
            milliseconds, product = timed(partial(yoke.spgemm, a, a, device=device), repeats)
            times.append(milliseconds)
            sums.append(product.data.sum())
            del product
        require(np.allclose(sums, a.sum(axis=0) @ a.sum(axis=1)), name)
        row(name, f"{a.nnz:,}", *times, times[2] / min(times[:2]))


def download() -> None:
    """A·A from a GPU to SciPy, with the download beside the product and after it."""
    header("A·A, SciPy in and out", "entries of C", "overlapped, ms", "in turn, ms", "product, ms")
    for name in ("lap27-100", "rmat-16"):
        a = generated(name)
        resident = yoke.Matrix(a, device="cuda")

        def in_turn(a: Any = a) -> Any:
            uploaded = yoke.Matrix(a, device="cuda")
            return (uploaded @ uploaded).to_scipy()

        overlapped, found = timed(partial(yoke.spgemm, a, a, device="cuda"), 5)
        apart, expected = timed(in_turn, 5)
        require_same(found, expected, name)
        alone, _ = timed(partial(yoke.spgemm, resident, resident), 5)
        row(name, f"{found.nnz:,}", overlapped, apart, alone)


def smoothed_aggregates(a: Any, side: int) -> Any:
    """The prolongation from cubes of 27 points, after a step of Jacobi's method."""
    coarse = np.indices((side,) * 3).reshape(3, -1) // 3
    cubes = np.ravel_multi_index(tuple(coarse), (-(-side // 3),) * 3).astype(np.int32)
    tentative = sp.csr_array((np.ones(side**3), cubes, np.arange(side**3 + 1, dtype=np.int32)))
    smoothed = sp.csr_array(tentative - sp.diags_array(2 / 3 / a.diagonal()) @ (a @ tentative))
    return smoothed.sorted_indices()


def galerkin() -> None:
    """R·A·P for lap27-100 on a GPU, beside cuSPARSE through CuPy."""
    import cupy
    import cupyx.scipy.sparse

    fine = generated("lap27-100")
    up = smoothed_aggregates(fine, 100)
    a, p, r = (cupyx.scipy.sparse.csr_matrix(m) for m in (fine, up, up.T.tocsr()))

    def by_cusparse() -> Any:
        product = r @ (a @ p)
        cupy.cuda.runtime.deviceSynchronize()
        return product

    theirs, expected = timed(by_cusparse, 9)
    level = [yoke.Matrix(m) for m in (a, p, r)]
    plan = yoke.GalerkinPlan(*level)
    header("R·A·P, lap27-100", "Yoke, ms", "cuSPARSE, ms", "speed-up")
    for name, call in (
        ("galerkin(a, p, r)", lambda: yoke.galerkin(*level)),
        ("galerkin(a, p), which transposes P", lambda: yoke.galerkin(*level[:2])),
        ("a plan's update", lambda: plan.update(level[0])),
    ):
        ours, found = timed(call, 9)
        require_same(found.to_scipy(), expected.get(), name)
        row(name, ours, theirs, theirs / ours)


def hierarchies() -> Iterator[tuple[str, Any]]:
    import pyamg

    poisson = pyamg.gallery.poisson((60, 60, 60), format="csr")
    yield "smoothed aggregation, Poisson 60³", pyamg.smoothed_aggregation_solver(poisson)
    yield (
        "Ruge-Stüben, Poisson 500²",
        pyamg.ruge_stuben_solver(pyamg.gallery.poisson((500, 500), format="csr")),
    )
    yield "Ruge-Stüben, Poisson 60³", pyamg.ruge_stuben_solver(poisson)
    stiffness, modes = pyamg.gallery.linear_elasticity((250, 250))
    yield "elasticity 250², in blocks", pyamg.smoothed_aggregation_solver(stiffness, B=modes)


def one_core() -> None:
    """PyAMG's hierarchies and complex products on one core, SciPy in and out, beside SciPy."""
    alone: dict[str, Any] = {"device": "cpu", "threads": 1}
    header("one core", "Yoke, ms", "SciPy, ms", "speed-up")
    for name, solver in hierarchies():
        ours = theirs = 0.0
        for level in solver.levels[:-1]:
            mine, found = timed(partial(yoke.galerkin, level.A, level.P, level.R, **alone))
            peers, expected = timed(partial(lambda it: it.R @ (it.A @ it.P), level))
            require_same(found, expected, name)
            ours, theirs = ours + mine, theirs + peers
        row(name, ours, theirs, theirs / ours)
    for name in ("lap7-50", "lap27-30", "er-15", "rmat-13"):
        a = generated(name)
        a.data = a.data + 1j * a.data[::-1]
        ours, found = timed(partial(yoke.spgemm, a, a, **alone))
        theirs, expected = timed(partial(a.__matmul__, a))
        require_same(found, expected, name)
        row(f"complex {name}, squared", ours, theirs, theirs / ours)


def protein_families(vertices: int, degree: int = 100) -> Any:
    """A graph of similarities, with families of up to 400 and a weak edge in 50 between them."""
    rng = np.random.default_rng(1)
    sizes = np.minimum(20 * (1 + rng.pareto(0.8, vertices // 20)), 400).astype(int)
    family = np.repeat(np.arange(len(sizes)), sizes)[:vertices]
    first, size = np.searchsorted(family, family), np.bincount(family)[family]
    one = np.repeat(np.arange(vertices), np.minimum(degree, size))
    other = first[one] + rng.integers(0, size[one])
    weights = rng.uniform(20, 200, len(one))
    stray = rng.random(len(one)) < 0.02
    other[stray], weights[stray] = rng.integers(0, vertices, stray.sum()), weights[stray] / 10
    number = rng.permutation(vertices)
    pairs = np.sort([number[one], number[other]], axis=0)
    return sp.triu(sp.csr_array((weights, pairs), shape=(vertices,) * 2), 1, "csr")


def by_mcl(graph: Any, folder: Path) -> tuple[float, Any]:
    """The milliseconds that mcl takes on all cores, from its binary format, and its clusters."""
    symmetric = sp.csr_array(graph.maximum(graph.T))
    size = symmetric.shape[0]
    pairs = np.empty(symmetric.nnz, [("index", "i4"), ("value", "f4")])
    pairs["index"], pairs["value"] = symmetric.indices, symmetric.data
    starts = 8 * symmetric.indptr.astype("i8") + 24 * np.arange(size + 1)
    with (folder / "graph.mcx").open("wb") as file:
        file.write(
            b"\x1b\xc2\x4d\xe8" + np.array([size, size, 3], "i8").tobytes() + starts.tobytes()
        )
        for vertex in range(size):
            entries = pairs[symmetric.indptr[vertex] : symmetric.indptr[vertex + 1]]
            file.write(np.array([len(entries), vertex, 0], "i8").tobytes() + entries.tobytes())
    line = ["mcl", "graph.mcx", "-te", str(CORES), "-q", "x", "-V", "all", "-o", "-"]
    milliseconds, done = timed(
        lambda: subprocess.run(line, cwd=folder, capture_output=True, text=True, check=True), 0
    )
    clusters = np.full(size, -1)
    for cluster in done.stdout.split("begin")[1].split("$")[:-1]:
        number, *members = map(int, cluster.split())
        clusters[members] = number
    return milliseconds, clusters


def adjusted_rand_index(one: Any, other: Any) -> float:
    def pairs(labels: Any) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(labels).values())

    both, left, right = pairs(zip(one, other, strict=True)), pairs(one), pairs(other)
    chance = left * right / pairs([0] * len(one))
    return (both - chance) / ((left + right) / 2 - chance)


def compare_with_mcl(graphs: Iterator[tuple[str, Any]]) -> None:
    devices = ["cpu", "cuda"][: 1 + HAS_GPU]
    columns = [f"{device}, {what}" for device in devices for what in ("ms", "speed-up", "ARI")]
    header("Markov clustering", "edges", "clusters", "mcl, ms", *columns)
    for name, graph in graphs:
        with tempfile.TemporaryDirectory() as folder:
            theirs, expected = by_mcl(graph, Path(folder))
        cells = []
        for device in devices:
            call = partial(yoke.markov_clustering, graph, device=device)
            ours, found = timed(call, int(device == "cuda"))
            cells += [ours, theirs / ours, adjusted_rand_index(found.tolist(), expected.tolist())]
        row(name, f"{sp.triu(graph + graph.T, 1).nnz:,}", expected.max() + 1, theirs, *cells)
        require(min(cells[2::3]) >= 0.99, name)


def real_graphs(*chosen: str) -> Iterator[tuple[str, Any]]:
    for name in chosen:
        if (path := GRAPHS / f"large/{name}.npz").exists():
            yield name, sp.csr_array(sp.load_npz(path)).astype(float)
        elif (path := GRAPHS / f"real/{name}.txt").exists():
            ids, ends = np.unique(np.loadtxt(path, int, usecols=(0, 1)), return_inverse=True)
            places = ends.reshape(-1, 2).T
            yield name, sp.csr_array((np.ones(len(places[0])), places), (len(ids),) * 2).sign()


def mcl() -> None:
    """Markov clustering of ten million edges, beside mcl."""
    compare_with_mcl(iter([("protein families", protein_families(180_000))]))


def mcl_real() -> None:
    """Markov clustering of the real graphs in the reference data, beside mcl."""
    chosen = "email-Eu-core facebook_combined Wiki-Vote p2p-Gnutella31 tolokers USA-road-d-NY"
    compare_with_mcl(real_graphs(*chosen.split()))


def squares() -> None:
    """A·A of the real graphs in the reference data on a GPU, beside cuSPARSE through CuPy."""
    import cupy
    import cupyx.scipy.sparse

    def by_cusparse(a: Any) -> Any:
        product = a @ a
        cupy.cuda.runtime.deviceSynchronize()
        return product

    header("A·A", "entries of C", "Yoke, ms", "cuSPARSE, ms", "speed-up")
    for name, a in real_graphs(
        "tolokers", "cnr-2000", "USA-road-d-NY", "soc-Slashdot0902", "mdual"
    ):
        resident = yoke.Matrix(a, device="cuda")
        ours, found = timed(partial(yoke.spgemm, resident, resident), 9)
        theirs, expected = timed(partial(by_cusparse, cupyx.scipy.sparse.csr_matrix(a)), 5)
        product = found.to_cupy()
        same = cupy.array_equal(product.indices, expected.indices)
        require(same and cupy.allclose(product.data, expected.data), name)
        row(name, f"{found.nnz:,}", ours, theirs, theirs / ours)


def main() -> None:
    on_gpu = [top, host, download, galerkin, squares]
    tables = {t.__name__.replace("_", "-"): t for t in [*on_gpu, names, one_core, mcl, mcl_real]}
    listing = "\n".join(f"  {name:9} {table.__doc__}" for name, table in tables.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="by default, all that can run")
    chosen = parser.parse_args().tables
    if unknown := set(chosen) - set(tables):
        parser.error(f"there is no table {unknown.pop()}")
    for name, table in tables.items():
        if name in chosen or (not chosen and (HAS_GPU or table not in on_gpu)):
            table()


if __name__ == "__main__":
    main()
