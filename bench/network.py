"""Times Yoke's network analyses beside igraph's and NetworKit's on the same cores, and checks them.

The rows are in network_rows/. A graph is a file, the name of one under YOKE_TEST_DATA/graph without
its extension, or a name for `yoke generate`. Without YOKE_TEST_DATA, the defaults are generated.
"""

import argparse
import importlib
import multiprocessing
import os
import pkgutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import network_rows
import numpy as np
import scipy.sparse
from network_rows import Network, Row

import yoke

COMMAND = os.environ.get("YOKE_COMMAND", Path(__file__).resolve().parent.parent / "build/yoke")
DATA = os.environ.get("YOKE_TEST_DATA")
GENERATED = ("kron-12", "road-12")


def all_rows() -> dict[str, Row]:
    modules = pkgutil.iter_modules(network_rows.__path__, "network_rows.")
    return {row.name: row for each in modules for row in importlib.import_module(each.name).ROWS}


def read_matrix(name: str) -> Any:
    found = sorted(Path(DATA, "graph").glob(f"*/{name}.*")) if DATA else []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(name) if Path(name).is_file() else next(iter(found), Path(folder, "g.npz"))
        if not file.exists():
            subprocess.run([COMMAND, "generate", name, "-o", file], check=True, capture_output=True)
        if file.suffix == ".npz":
            return scipy.sparse.csr_array(scipy.sparse.load_npz(file), dtype=float)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", yoke.ResultWarning)
            return scipy.sparse.csr_array(yoke.Graph.read(file, device="cpu").to_scipy())


def network_of(name: str, given: Any, *, directed: bool, weighted: bool) -> Network:
    matrix = scipy.sparse.csr_array(given - scipy.sparse.diags(given.diagonal()))
    matrix.eliminate_zeros()
    directed = directed and (matrix != matrix.T).nnz > 0
    if not weighted:
        matrix.data[:] = 1
    elif (matrix.data == 1).all():
        matrix.data = np.random.default_rng(1).integers(1, 101, matrix.nnz).astype(float)
    matrix = matrix if directed else scipy.sparse.csr_array(matrix.maximum(matrix.T))
    matrix.sort_indices()
    return Network(name, matrix, directed=directed, weighted=weighted)


def timed(call: Callable[[], Any], budget: float, *, warm_up: bool = False) -> tuple[float, Any]:
    """The median time of up to five runs, as many as start within `budget` seconds."""
    times: list[float] = []
    while len(times) < 5 + warm_up and (len(times) <= warm_up or sum(times) < budget):
        result = None
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:]), result


class Peer:
    """A library with the network loaded, in a process that is ended if a call takes too long."""

    def __init__(self, library: str, network: Network, threads: int) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=self.serve, args=(theirs, library, network, threads), daemon=True
        )
        self.process.start()
        theirs.close()

    @staticmethod
    def serve(pipe: Connection, library: str, network: Network, threads: int) -> None:
        if library == "networkit":
            importlib.import_module(library).setNumberOfThreads(threads)
        getattr(network, library)
        pipe.send(None)
        while True:
            row, peer, budget = pipe.recv()
            seconds, answer = timed(partial(all_rows()[row].peers[peer], network), budget)
            pipe.send(seconds)
            pipe.send(answer() if callable(answer) else answer)

    def run(self, row: str, peer: str, budget: float, limit: float) -> tuple[float, Any] | None:
        self.pipe.send((row, peer, budget))
        if self.pipe.poll(limit + budget):
            return self.pipe.recv(), self.pipe.recv()
        self.stop()
        return None

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


class Bench:
    """Measures rows on one network, which each library loads once."""

    def __init__(self, network: Network, options: argparse.Namespace) -> None:
        self.network = network
        self.options = options
        self.peers: dict[str, Peer] = {}
        self.graphs = {
            device: yoke.Graph(
                network.matrix, directed=network.directed, device=device, threads=options.threads
            )
            for device in options.devices
        }

    def run_peers(self, row: Row) -> tuple[dict[str, float], dict[str, Any]]:
        times, answers = {}, {}
        for name in row.peers if self.options.limit > 0 else []:
            library = name.split()[0]
            if library not in self.peers or not self.peers[library].process.is_alive():
                self.peers[library] = Peer(library, self.network, self.options.threads)
                self.peers[library].pipe.recv()
            done = self.peers[library].run(row.name, name, self.options.budget, self.options.limit)
            if done is not None:
                times[name], answers[name] = done
        return times, answers

    def measure(self, row: Row) -> bool:
        """Prints a line of the table, and says whether the answers were right."""
        times, answers = self.run_peers(row)
        ours, notes, is_right = {}, [], True
        for device, graph in self.graphs.items():
            call = partial(row.yoke, graph, self.network)
            ours[device], result = timed(call, self.options.budget, warm_up=device != "cpu")
            try:
                notes.append(row.check(self.network, result, answers))
            except AssertionError as error:
                notes.append(f"WRONG on {device}: {' '.join(str(error).split())[:200]}")
                is_right = False
        best = min(times, key=times.__getitem__, default=None)
        limit = self.options.limit * 1e3
        peer = f"{times[best] * 1e3:.4g}, {best}" if best else f"over {limit:.0f}"
        cells = [row.name, self.network.name, *(f"{each * 1e3:.4g}" for each in ours.values())]
        cells += [
            peer if limit and row.peers else "",
            "; ".join(dict.fromkeys(filter(None, notes))),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        return is_right

    def close(self) -> None:
        for peer in self.peers.values():
            peer.stop()


def parse_options(rows: dict[str, Row]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"by default all: {', '.join(rows)}")
    parser.add_argument("--graphs", nargs="+", help="in place of each row's own")
    parser.add_argument("--devices", nargs="+", default=yoke.devices()[:2])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--limit", type=float, default=60, help="seconds for a peer; 0 runs none")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds to spend on repeats")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"there is no row {unknown.pop()!r}")
    return options


def main() -> None:
    rows = all_rows()
    options = parse_options(rows)
    plan: dict[str, dict[tuple[bool, bool], list[Row]]] = {}
    for row in (rows[name] for name in options.rows or rows):
        for name in options.graphs or (row.graphs if DATA else GENERATED):
            plan.setdefault(name, {}).setdefault((row.directed, row.weighted), []).append(row)

    names = ["ms", "graph", *(f"Yoke, {each}" for each in options.devices), "fastest peer", "notes"]
    print(f"On {options.threads} threads.\n\n| {' | '.join(names)} |\n|{' --- |' * len(names)}")
    are_right: list[bool] = []
    for name, forms in plan.items():
        matrix = read_matrix(name)
        for (directed, weighted), chosen in forms.items():
            bench = Bench(network_of(name, matrix, directed=directed, weighted=weighted), options)
            are_right += map(bench.measure, chosen)
            bench.close()
    sys.exit(0 if all(are_right) else "some answers were wrong")


if __name__ == "__main__":
    main()
