"""Times the way from a user's data to a graph, and the command's whole job. It checks each graph.

The peers are a few lines of CuPy, if there is a GPU, and `pandas.factorize` for text ids.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from timing import timed

import yoke

BUILD = Path(__file__).resolve().parent.parent / "build"
EDGES_PER_VERTEX = 16


def require(holds: object, name: str) -> None:
    if not holds:
        sys.exit(f"{name}: the answer is wrong")


def kronecker_edges(scale: int, xp: Any) -> tuple[Any, Any]:
    """Graph500's draws, with their loops and repeats."""
    random = xp.random.default_rng(1)
    sources, targets = xp.zeros((2, EDGES_PER_VERTEX << scale), xp.int64)
    for _ in range(scale):
        draw = random.random(len(sources), xp.float32)
        sources = 2 * sources + (draw >= 0.76)
        targets = 2 * targets + (((draw >= 0.57) & (draw < 0.76)) | (draw >= 0.95))
    shuffled = xp.argsort(random.random(1 << scale))
    return shuffled[sources], shuffled[targets]


def by_hand(sources: Any, targets: Any, xp: Any) -> tuple[Any, Any]:
    """Numbers the ids, mirrors, sorts, and drops repeats. Gives the offsets and the columns."""
    ids, ends = xp.unique(xp.concatenate([sources, targets]), return_inverse=True)
    size, rows, columns = len(ids), ends[: len(sources)], ends[len(sources) :]
    keys = xp.unique(xp.concatenate([rows * size + columns, columns * size + rows]))
    offsets, columns = xp.searchsorted(keys, xp.arange(size + 1) * size), keys % size
    int(columns[-1])  # Waits for a GPU.
    return offsets, columns


def from_arrays(scale: int, device: str, repeats: int, folder: Path) -> None:
    xp, sparse = np, scipy.sparse
    if device != "cpu":
        import cupy
        import cupyx.scipy.sparse

        xp, sparse = cupy, cupyx.scipy.sparse
    on_host = getattr(xp, "asnumpy", np.asarray)
    sources, targets = kronecker_edges(scale, xp)
    print(f"| {len(sources):,} edges into an undirected graph on {device} | ms |\n| --- | --- |")
    milliseconds, (offsets, columns) = timed(partial(by_hand, sources, targets, xp), repeats)
    print(f"| by hand, in {xp.__name__} | {milliseconds:.1f} |")
    offsets, columns = on_host(offsets), on_host(columns.astype(xp.int32))
    degrees = np.diff(offsets)

    def row(name: str, make: Callable[..., yoke.Graph], *data: Any) -> yoke.Graph:
        milliseconds, graph = timed(partial(make, *data, directed=False, device=device), repeats)
        require(graph.arcs == len(columns), name)
        # A loop is one arc, but counts twice in a degree.
        found = np.asarray(graph.degree())
        found = np.sort(found[found > 0])
        require(len(found) == len(degrees) and np.abs(found - np.sort(degrees)).max() <= 1, name)
        print(f"| {name} | {milliseconds:.1f} |", flush=True)
        made: yoke.Graph = graph
        return made

    ones = xp.ones(len(sources), xp.float32)
    listed = sparse.coo_matrix((ones, (sources, targets)), (1 << scale, 1 << scale))
    rows = listed.copy().tocsr()
    matrices = {"COO": listed, "CSR": rows, "symmetric CSR": (rows + rows.T).tocsr()}
    spread = np.int64(0x9E3779B97F4A7C15 - 2**64)  # Odd, so no two ids become one.
    if xp is not np:
        row("CuPy arrays", yoke.Graph.from_edges, sources, targets)
        row("CuPy arrays, any 64-bit ids", yoke.Graph.from_edges, sources * spread, targets * spread)
        for name, matrix in matrices.items():
            row(f"a CuPy matrix, {name}", yoke.Graph, matrix)
        matrices = {name: matrix.get() for name, matrix in matrices.items()}
    ends = on_host(sources), on_host(targets)
    found = row("NumPy arrays", yoke.Graph.from_edges, *ends).to_scipy()
    require(np.array_equal(found.indptr, offsets) and np.array_equal(found.indices, columns), "arcs")
    ends = on_host(sources * spread), on_host(targets * spread)
    row("NumPy arrays, any 64-bit ids", yoke.Graph.from_edges, *ends)
    for name, matrix in matrices.items():
        row(f"a SciPy matrix, {name}", yoke.Graph, matrix)
    scipy.sparse.save_npz(folder / "kron.npz", matrices["symmetric CSR"], compressed=False)


def from_text(edges: int, repeats: int) -> None:
    import pyarrow

    print(f"| {edges:,} edges with text ids, 2 threads, ms | `factorize` | Yoke |")
    print("| --- | --- | --- |")
    for vertices in (edges // 1000, edges // 10):
        names = np.array([f"user_{n * 7919 % 10**8}" for n in range(vertices)], object)
        ends = np.random.default_rng(1).integers(0, vertices, (2, edges))
        arcs = np.count_nonzero(np.diff(np.sort(ends[0] * vertices + ends[1]))) + 1
        for kind in ("pyarrow", "objects"):
            columns = [
                pd.Series(pyarrow.array(names).take(end), dtype="string[pyarrow]")
                if kind == "pyarrow"
                else pd.Series(names[end], dtype=object)
                for end in ends
            ]
            frame = pd.DataFrame(dict(zip(("source", "target"), columns, strict=True)))
            both = pd.concat(columns, ignore_index=True)
            peer, (_, distinct) = timed(partial(pd.factorize, both), repeats)
            own, graph = timed(partial(yoke.Graph.from_pandas, frame, device="cpu", threads=2), repeats)
            require(graph.arcs == arcs and list(graph.ids) == sorted(distinct), kind)
            print(f"| {vertices:,} ids, held as {kind} | {peer:.0f} | {own:.0f} |", flush=True)


def whole_jobs(command: Path, devices: list[str], repeats: int, folder: Path) -> None:
    def run(file: str, device: str) -> Any:
        line = [str(command), "graph", "pagerank", str(folder / file), "--device", device, "--json"]
        done = subprocess.run([*line, "-o", folder / "ranks.tsv"], capture_output=True, check=True)
        return json.loads(done.stdout)

    (folder / "tiny.txt").write_text("1 2\n2 3\n3 1\n")
    print("| the command, from a file to a table of ranks | `--device` | ran on | ms |")
    print("| --- | --- | --- | --- |")
    for file in ("tiny.txt", "kron.npz"):
        tops = []
        for device in devices:
            milliseconds, report = timed(partial(run, file, device), repeats)
            tops.append([top["rank"] for top in report["top"]])
            require(np.allclose(tops[0], tops[-1]), file)
            print(f"| {file} | {device} | {report['device']} | {milliseconds:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="arrays, text; by default, both")
    parser.add_argument("--yoke", type=Path, default=os.environ.get("YOKE_COMMAND", BUILD / "yoke"))
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    tables = arguments.tables or ["arrays", "text"]
    if "arrays" in tables:
        device = yoke.devices()[:2][-1]
        scale = 14 if arguments.small else 18 if device == "cpu" else 22
        with tempfile.TemporaryDirectory() as folder:
            from_arrays(scale, device, arguments.repeats, Path(folder))
            print()
            devices = list(dict.fromkeys(["auto", "cpu", device]))
            whole_jobs(arguments.yoke, devices, arguments.repeats, Path(folder))
    if "text" in tables:
        print()
        from_text(10**5 if arguments.small else 10**7, arguments.repeats)


if __name__ == "__main__":
    main()
