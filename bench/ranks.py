"""Measures four MPI ranks on the CPU beside one, checks that they agree, and prints a table.

It needs 16 cores, as each rank has 4 threads.
"""

import argparse
import filecmp
import json
import math
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
RANKS = 4
PRODUCTS = ["lap27-100", "fem-50", "rmat-18", "er-20"]


def launch(ranks: Sequence[Sequence[str | Path]]) -> list[str | Path]:
    """The command that starts a rank for each of these commands."""
    line: list[str | Path] = ["mpirun", "--bind-to", "none", "--oversubscribe"]
    if os.geteuid() == 0:
        line.append("--allow-run-as-root")
    for command in ranks:
        line += ["-n", "1", *command, ":"]
    return line[:-1]


def on_ranks(yoke: Path, ranks: int, *arguments: str | Path) -> dict[str, Any]:
    command = launch([[yoke, *arguments, "--device", "cpu", "--threads", "4", "--json"]] * ranks)
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    return result


def generate(yoke: Path, name: str, file: Path) -> Path:
    subprocess.run([yoke, "generate", name, "-o", file], stdout=subprocess.DEVNULL, check=True)
    return file


def print_row(name: str, one: dict[str, Any], many: dict[str, Any]) -> None:
    resident = [max(part["peak_resident_bytes"] for part in run["per_part"]) for run in (one, many)]
    cells = [
        name,
        f"{1e3 * one['seconds']:.0f}",
        f"{1e3 * many['seconds']:.0f}",
        f"{one['seconds'] / many['seconds']:.2f}",
        f"{resident[1] / 1e6:.0f} of {resident[0] / 1e6:.0f} ({resident[1] / resident[0]:.0%})",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def measure_graph(yoke: Path, folder: Path, name: str) -> None:
    file = generate(yoke, name, folder / "graph.mtx")
    ranking = ["graph", "pagerank", str(file), "--iterations", "20", "--repeat", "3"]
    one, many = (on_ranks(yoke, ranks, *ranking) for ranks in (1, RANKS))
    for ours, theirs in zip(many["top"], one["top"], strict=True):
        if ours["vertex"] != theirs["vertex"] or not math.isclose(
            ours["rank"], theirs["rank"], rel_tol=1e-6
        ):
            raise SystemExit("the ranks disagree with one process about PageRank")
    print_row(f"PageRank, {name}", one, many)

    for search in ["bfs", "sssp", "cc"]:
        tables = [folder / "one.tsv", folder / "many.tsv"]
        one, many = (
            on_ranks(yoke, ranks, "graph", search, file, "--repeat", "3", "-o", table)
            for ranks, table in zip((1, RANKS), tables, strict=True)
        )
        if not filecmp.cmp(tables[0], tables[1], shallow=False):
            raise SystemExit(f"the ranks disagree with one process about {search}")
        print_row(f"{search.upper()}, {name}", one, many)


def measure_product(yoke: Path, folder: Path, name: str) -> None:
    file = generate(yoke, name, folder / "matrix.npz")
    one, many = (on_ranks(yoke, ranks, "spgemm", file, "--repeat", "3") for ranks in (1, RANKS))
    if one["nnz"] != many["nnz"] or not math.isclose(one["sum"], many["sum"]):
        raise SystemExit(f"the ranks disagree with one process about {name}")
    print_row(f"A·A, {name}", one, many)


def check_projection(program: Path, scale: int) -> None:
    """Prints the searches on real ranks, beside what parts that take turns project for them."""
    command: list[str | Path] = [program, "cpu", str(scale)]
    ones, manys = (
        [json.loads(line) for line in subprocess.check_output(words, text=True).splitlines()]
        for words in (command, launch([command] * RANKS))
    )
    names = [f"kron-{scale}", "1 rank, ms", f"{RANKS} ranks, ms", "speed-up", "first call"]
    names += ["with gathering", "projected, ms", "its error"]
    print("| " + " | ".join(names) + " |\n" + "| --- " * len(names) + "|")
    for one, many in zip(ones, manys, strict=True):
        if one["digest"] != many["digest"]:
            raise SystemExit(f"the ranks disagree with one process about {one['name']}")
        cells = [
            one["name"],
            f"{1e3 * one['seconds']:.0f}",
            f"{1e3 * many['seconds']:.0f}",
            f"{one['seconds'] / many['seconds']:.2f}",
            f"{one['first_seconds'] / many['first_seconds']:.2f}",
            f"{one['seconds'] / many['with_gathering']:.2f}",
            f"{1e3 * one['projected']:.0f}",
            f"{one['projected'] / many['seconds'] - 1:+.0%}",
        ]
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", default="kron-22")
    parser.add_argument("--products", nargs="*", default=PRODUCTS)
    parser.add_argument("--build", type=Path, default=BUILD, help="where the command is")
    parser.add_argument(
        "--searches", type=int, metavar="SCALE", help="time only the searches, without any files"
    )
    args = parser.parse_args()
    if args.searches:
        check_projection(args.build / "bench" / "graph_scaling", args.searches)
        return

    print(f"| | 1 rank, ms | {RANKS} ranks, ms | speed-up | a rank's peak resident MB |")
    print("| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        measure_graph(args.build / "yoke", Path(folder), args.graph)
        for name in args.products:
            measure_product(args.build / "yoke", Path(folder), name)


if __name__ == "__main__":
    main()
