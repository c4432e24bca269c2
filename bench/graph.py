"""Measures Yoke's graph code beside its peers, checks every answer, and prints Markdown tables.

Parts:
  cpu    BFS, SSSP and components on all cores, beside scipy.sparse.csgraph
  load   reading a large Matrix Market file, beside scipy.io.mmread
  gpu    every algorithm at scale 22 beside Gunrock and GAP, five beside specialised codes on real
         graphs too, and what each optimisation buys; without a GPU, the algorithms at scale 18
  gap    every algorithm at scale 22 on the CPU, beside GAP; only if asked for
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import scipy.io
import scipy.sparse
from numpy.typing import NDArray
from scipy.sparse import csgraph

BUILD = Path(__file__).resolve().parent.parent / "build"
USUAL_PARTS = ["cpu", "load", "gpu"]

Matrix = Any  # SciPy has no type annotations.
Values = NDArray[np.float64]


@dataclass
class Workload:
    """A generated graph, as a file for the command to read."""

    command: Path
    name: str
    file: Path
    repeats: int

    def yoke(self, algorithm: str, *flags: object) -> dict[str, Any]:
        return run_json(self.command, "graph", algorithm, self.file, "--device", "cpu", *flags)

    def solve(self, algorithm: str, *flags: object) -> tuple[dict[str, Any], Values]:
        """The command's report, and its result for each vertex."""
        table = self.file.with_name("result.tsv")
        report = self.yoke(algorithm, *flags, "-o", table)
        return report, np.loadtxt(table, skiprows=1, usecols=1)


def run_json(*command: object) -> dict[str, Any]:
    done = subprocess.run([*map(str, command), "--json"], stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout))


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = call()  # Held, so that freeing it is not timed.
    seconds = time.perf_counter() - start
    del result
    return seconds


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    call()
    return statistics.median(seconds_of(call) for _ in range(repeats))


def check(what: str, found: object, expected: object) -> None:
    if not np.array_equal(np.asarray(found), np.asarray(expected)):
        sys.exit(f"wrong answer: Yoke and SciPy disagree on {what}")


def print_table(title: str, report: dict[str, Any], method: str, rows: list[list[str]]) -> None:
    hardware = f"{report['device_model']}, {report['threads']} threads; SciPy {scipy.__version__}"
    print(f"## {title}\n\n{hardware}. {method}\n")
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.1f}"


def busiest_vertex(matrix: Matrix) -> int:
    return int(np.argmax(np.diff(matrix.indptr)))


def smallest_member(labels: NDArray[np.int32]) -> NDArray[np.intp]:
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    return first[group]


def fastest_calls(matrix: Matrix, source: int) -> dict[str, dict[str, Callable[[], object]]]:
    """SciPy's ways to each answer. The matrix is symmetric, so `directed` saves a transpose."""
    return {
        "bfs": {
            "breadth_first_order": lambda: csgraph.breadth_first_order(matrix, source, True, False),
        },
        "sssp": {
            "dijkstra": lambda: csgraph.dijkstra(matrix, True, source),
            "dijkstra, min_only": lambda: csgraph.dijkstra(matrix, True, source, min_only=True),
        },
        "cc": {
            "connected_components": lambda: csgraph.connected_components(matrix, False),
            "connected_components, strong": lambda: csgraph.connected_components(
                matrix, True, "strong"
            ),
        },
    }


def measure_cpu(work: Workload, matrix: Matrix) -> None:
    source = busiest_vertex(matrix)
    # Matrix Market counts from 1.
    answers = {
        "bfs": csgraph.dijkstra(matrix, True, source, unweighted=True),
        "sssp": csgraph.dijkstra(matrix, True, source),
        "cc": smallest_member(csgraph.connected_components(matrix, False)[1]) + 1,
    }
    rows = [["algorithm", "Yoke, ms", "SciPy, ms", "times as fast", "SciPy's fastest call"]]
    for algorithm, calls in fastest_calls(matrix, source).items():
        start = [] if algorithm == "cc" else ["--source", source + 1]
        report, values = work.solve(algorithm, *start, "--repeat", work.repeats)
        check(algorithm, values, answers[algorithm])
        ours = report["seconds"]
        theirs, name = min((median_seconds(c, work.repeats), name) for name, c in calls.items())
        rows.append(
            [algorithm, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.1f}", name]
        )
    method = (
        f"Medians of {work.repeats} runs after the first, with the graph in memory. Searches "
        "start at the vertex of highest degree. Every vertex's result equals SciPy's."
    )
    print_table(f"{work.name} on the CPU", report, method, rows)


def measure_load(work: Workload, matrix: Matrix) -> None:
    source = busiest_vertex(matrix)
    start = ["--source", source + 1]
    report, distances = work.solve("sssp", *start)
    check("the size", [report["vertices"], report["arcs"]], [matrix.shape[0], matrix.nnz])
    check("the distances", distances, csgraph.dijkstra(matrix, True, source))

    # In turns, so that a busy spell of the machine slows both.
    reports, scipy_seconds = [], []
    for _ in range(work.repeats):
        reports.append(work.yoke("sssp", *start))
        scipy_seconds.append(seconds_of(lambda: scipy.io.mmread(work.file)))
    theirs = statistics.median(scipy_seconds)
    steps = {
        "scipy.io.mmread": theirs,
        "Yoke, parsed": statistics.median(run["parse_seconds"] for run in reports),
        "Yoke, a ready graph": statistics.median(run["load_seconds"] for run in reports),
    }
    rows = [["step", "ms", "times mmread's"]]
    rows += [[step, milliseconds(taken), f"{taken / theirs:.2f}"] for step, taken in steps.items()]
    method = (
        f"Medians of {work.repeats} readings of a cached file, weights included. The size of the "
        "graph and its shortest paths equal those of SciPy's matrix."
    )
    megabytes = work.file.stat().st_size / 1e6
    print_table(f"Loading {work.name}: Matrix Market, {megabytes:.0f} MB", report, method, rows)


def measure_beside_scipy(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Workload(args.yoke.resolve(), args.graph, Path(folder, "graph.mtx"), args.repeat)
        run_json(work.command, "generate", work.name, "-o", work.file)
        # Doubles by rows are what csgraph works on, so its calls convert nothing.
        matrix = scipy.sparse.csr_matrix(scipy.io.mmread(work.file), dtype=np.float64)
        if "cpu" in args.only:
            measure_cpu(work, matrix)
        if "load" in args.only:
            measure_load(work, matrix)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=[*USUAL_PARTS, "gap"], default=USUAL_PARTS)
    parser.add_argument("--graph", default="kron-20", help="for cpu and load (%(default)s)")
    parser.add_argument("--repeat", type=int, default=5, help="runs to a median (%(default)s)")
    parser.add_argument("--yoke", type=Path, default=BUILD / "yoke", help="the command")
    parser.add_argument("--graph-bench", type=Path, default=BUILD / "bench/graph_bench")
    args = parser.parse_args()
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")
    try:
        if {"cpu", "load"} & set(args.only):
            measure_beside_scipy(args)
        if "gpu" in args.only:
            subprocess.run([args.graph_bench.resolve()], check=True)
        if "gap" in args.only:
            subprocess.run([args.graph_bench.resolve(), "22", "cpu"], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
