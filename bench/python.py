"""Times calls from Python on resident data, beside the same calls from C++ through the command.

Needs a build with YOKE_PYTHON. Without a GPU, or with --small, the inputs are small ones.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from timing import timed

import yoke

BUILD = Path(__file__).resolve().parent.parent / "build"
LARGE = "kron-22 urand-22 road-22", "lap7-160 lap27-100 fem-50 er-20 rmat-18"
SMALL = "kron-14 road-14", "er-14 lap27-16"
FIELD = {"variance": 1.0, "range": 0.03, "smoothness": 0.8, "nugget": 0.01}


@dataclass
class Bench:
    command: Path
    device: str

    def cpp(self, *words: object, repeats: int = 0) -> dict[str, Any]:
        flags = ["--device", self.device, "--json", *(["--repeat", repeats] if repeats else [])]
        line = [str(word) for word in (self.command, *words, *flags)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return dict(json.loads(done.stdout))

    def compare(
        self,
        name: str,
        cpp_seconds: float,
        call: Callable[[], Any],
        repeats: int,
        agrees: Callable[[Any], object],
    ) -> None:
        milliseconds, result = timed(call, repeats)
        if not agrees(result):
            sys.exit(f"{name}: Python's answer is not the command's")
        seconds = milliseconds / 1e3
        more = seconds / cpp_seconds - 1
        print(
            f"| {name} | {cpp_seconds * 1e3:.4g} | {seconds * 1e3:.4g} | {more:+.1%} |", flush=True
        )

    def search(self, graph: yoke.Graph, file: Path, name: str, column: str, repeats: int) -> None:
        report = self.cpp("graph", name, file, repeats=repeats)

        def agrees(result: yoke.VertexValues) -> object:
            lengths = np.asarray(result)
            lengths = lengths[np.isfinite(lengths) & (lengths >= 0)]
            return (len(lengths), lengths.max()) == (report["reached"], report[f"max_{column}"])

        call = partial(getattr(graph, name), int(report["source"]))
        self.compare(f"{name}, {file.stem}", report["seconds"], call, repeats, agrees)

    def graph(self, file: Path) -> None:
        is_road = file.name.startswith("road")
        self.search(yoke.Graph.read(file, device=self.device), file, "sssp", "distance", 31)
        # The command too leaves out weights that the algorithm does not use.
        graph = yoke.Graph.read(file, weighted=False, device=self.device)
        self.search(graph, file, "bfs", "depth", 11 if is_road else 501)
        report = self.cpp("graph", "cc", file, repeats=301)
        self.compare(
            f"components, {file.stem}",
            report["seconds"],
            graph.connected_components,
            301,
            lambda labels: len(np.unique(np.asarray(labels))) == report["components"],
        )
        if is_road:
            self.quickest_on_roads(graph, file)

    def quickest_on_roads(self, graph: yoke.Graph, file: Path) -> None:
        report = self.cpp("graph", "pagerank", file, "--iterations", 20, repeats=101)
        self.compare(
            f"20 iterations of PageRank, {file.stem}",
            report["seconds"],
            partial(graph.pagerank, iterations=20),
            101,
            lambda ranks: all(
                np.isclose(ranks[int(top["vertex"])], top["rank"], 1e-7, 0) for top in report["top"]
            ),
        )
        report = self.cpp("graph", "triangles", file, repeats=1001)
        self.compare(
            f"triangles, {file.stem}",
            report["seconds"],
            graph.triangles,
            1001,
            lambda counts: np.asarray(counts).sum() == 3 * report["triangles"],
        )

    def product(self, file: Path) -> None:
        report = self.cpp("spgemm", file, "--reuse", repeats=21)
        a = yoke.Matrix(scipy.sparse.load_npz(file), device=self.device)

        def agrees(c: yoke.Matrix) -> object:
            return c.nnz == report["nnz"] and np.isclose(np.sum(c.data), report["sum"], 1e-10)

        self.compare(
            f"product, {file.stem}", report["seconds"], partial(yoke.spgemm, a, a), 21, agrees
        )
        update = partial(yoke.Plan(a, a).update, a, a)
        self.compare(f"plan's update, {file.stem}", report["reuse_seconds"], update, 21, agrees)

    def likelihood(self, file: Path, points: int) -> None:
        field: dict[str, Any] = FIELD | {"device": self.device}
        places = np.random.default_rng(1).random((points, 2))
        values = yoke.geo.simulate(places, **field)
        np.savetxt(file, np.c_[places, values], "%.17g", ",", header="x,y,value", comments="")
        flags = [f"--{name}={value}" for name, value in FIELD.items()]
        report = self.cpp("geo", "fit", file, *flags, repeats=5)
        self.compare(
            f"likelihood, {points:,} points",
            report["seconds"],
            partial(yoke.geo.Kriging(**field).fit, places, values),
            5,
            lambda model: np.isclose(model.loglik_, report["loglik"], 1e-9),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yoke", type=Path, default=BUILD / "yoke", help="the command")
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    bench = Bench(arguments.yoke, yoke.devices()[:2][-1])
    is_small = arguments.small or bench.device == "cpu"

    with tempfile.TemporaryDirectory() as folder:
        graph_names, matrix_names = SMALL if is_small else LARGE
        # Matrix Market can say that a graph is undirected.
        graphs = [Path(folder, f"{name}.mtx") for name in graph_names.split()]
        matrices = [Path(folder, f"{name}.npz") for name in matrix_names.split()]
        lines = [[arguments.yoke, "generate", file.stem, "-o", file] for file in graphs + matrices]
        with ThreadPoolExecutor() as pool:
            list(pool.map(partial(subprocess.run, check=True, stdout=subprocess.DEVNULL), lines))
        print(f"| ms on {bench.device} | C++ | Python | more |\n| --- | --- | --- | --- |")
        for file in graphs:
            bench.graph(file)
        for file in matrices:
            bench.product(file)
        bench.likelihood(Path(folder, "field.csv"), 2000 if is_small else 32768)


if __name__ == "__main__":
    main()
