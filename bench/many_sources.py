"""Times betweenness from many sources on a GPU, on all cores and on one, and checks each answer.

The processors must agree. On each, some of the sources are also searched one at a time, by
separate code.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
from network import read_matrix, timed

import yoke

CASES = ("kron-13", "road-12", "kron-22:256", "urand-22:256", "road-22:256")
ONE_CORE_ARCS = 10**6
CHECKED_SOURCES = 12


def measure(case: str, devices: list[str], threads: int) -> bool:
    """Prints a line of the table, and says whether the answers were right."""
    name, _, samples = case.partition(":")
    matrix = read_matrix(name)
    size = matrix.shape[0]
    sources = np.random.default_rng(1).choice(size, int(samples or size), replace=False)
    some = sources[:CHECKED_SOURCES].tolist()

    cells, answers, is_right = [], [], True
    for device, count in [("cpu", 1), *((device, threads) for device in devices)]:
        if count == 1 and matrix.nnz > ONE_CORE_ARCS:
            cells.append("")
            continue
        graph = yoke.Graph(matrix, directed=False, device=device, threads=count)
        call = partial(graph.betweenness, sources=sources) if samples else graph.betweenness
        seconds, found = timed(call, 0.5, warm_up=device != "cpu")
        answers.append(np.asarray(found))
        one_by_one = sum(np.asarray(graph.betweenness(source=source)) for source in some)
        agrees = np.allclose(graph.betweenness(sources=some), one_by_one, 1e-9, 0)
        agrees = agrees and np.allclose(answers[-1], answers[0], 1e-9, 0)
        cells.append(f"{seconds * 1e3:.4g}" if agrees else "WRONG")
        is_right &= agrees
    print(f"| {Path(name).stem}, {samples or 'all'} sources | {' | '.join(cells)} |", flush=True)
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help="GRAPH, or GRAPH:SAMPLES")
    parser.add_argument("--devices", nargs="+", default=yoke.devices()[:2])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    names = [f"{options.threads} cores" if each == "cpu" else each for each in options.devices]
    print(f"| betweenness, ms | 1 core | {' | '.join(names)} |\n|{' --- |' * (len(names) + 2)}")
    are_right = [measure(case, options.devices, options.threads) for case in options.cases]
    sys.exit(0 if all(are_right) else "some answers were wrong")


if __name__ == "__main__":
    main()
