"""The published answers: LDBC Graphalytics' outputs, and figures for real graphs."""

import csv
import math

import pytest
from support import ALGORITHMS

UPSTREAM_NAMES = {"bfs": "bfs", "sssp": "sssp", "cc": "wcc", "pagerank": "pr"}
UNREACHED = {"9223372036854775807", "Infinity"}
GRAPHS = ["dir", "undir", "example-directed", "example-undirected"]


def parameters(algorithm, graph):
    by_graph = {
        "bfs": ("--source", [1, 1, 1, 2]),
        "sssp": ("--source", [1, 1, 1, 2]),
        "pagerank": ("--iterations", [14, 26, 2, 2]),
        "cdlp": ("--iterations", [5, 5, 2, 2]),
    }
    flags = "--undirected" if "undir" in graph else ""
    if algorithm in by_graph:
        flag, values = by_graph[algorithm]
        flags += f" {flag} {values[GRAPHS.index(graph)]}"
    return flags


def graphalytics_files(data, algorithm, graph):
    """The arguments that name the input, and the file of answers."""
    name = UPSTREAM_NAMES.get(algorithm, algorithm)
    if graph.startswith("example"):
        stem = data / "graphalytics/example" / graph
        return [f"{stem}.e", "--vertices", f"{stem}.v"], stem.with_name(f"{graph}-{name.upper()}")
    stem = data / "graphalytics" / name / f"{graph}-input"
    answers = stem.with_name(f"{graph}-output")
    if algorithm == "sssp":
        return [f"{stem}.e", "--vertices", f"{stem}.v"], answers
    return [stem, "--format", "adjacency"], answers


def partition(labels):
    return {frozenset(v for v in labels if labels[v] == label) for label in labels.values()}


def check_graphalytics(command, data, algorithm, graph):
    inputs, answers = graphalytics_files(data, algorithm, graph)
    rows = [line.split() for line in answers.read_text().splitlines()]
    expected = {vertex: math.inf if value in UNREACHED else float(value) for vertex, value in rows}
    found = command.column(f"graph {algorithm} {parameters(algorithm, graph)}", *inputs, kind=float)
    if algorithm == "cc":
        assert partition(found) == partition(expected)
    elif algorithm == "lcc":
        assert found == pytest.approx(expected, abs=1e-6)
    else:
        assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("algorithm", ["bfs", "sssp", "cc", "pagerank", "cdlp", "lcc"])
def test_graphalytics(yoke, data, algorithm, graph):
    check_graphalytics(yoke, data, algorithm, graph)


@pytest.mark.parametrize("algorithm", ["sssp", "pagerank", "lcc"])
def test_graphalytics_on_each_device(either, data, algorithm):
    check_graphalytics(either, data, algorithm, "example-directed")


@pytest.mark.parametrize(
    "name",
    [
        "Wiki-Vote.txt",
        "p2p-Gnutella31.txt",
        "facebook_combined.txt",
        "email-Eu-core.txt",
        "rome99.gr",
    ],
)
def test_real_graph(yoke, data, name):
    with (data / "expected.tsv").open() as file:
        table = {row.pop("file"): row for row in csv.DictReader(file, delimiter="\t")}
    expected = {key: float(value) for key, value in table[f"real/{name}"].items() if value != "NA"}
    inputs = [data / "real" / name] + ([] if expected["directed"] else ["--undirected"])

    def report(algorithm):
        return yoke.json(f"graph {algorithm} -o {algorithm}.tsv", *inputs)

    def finite_sum(algorithm):
        rows = yoke.read_table(f"{algorithm}.tsv")[1:]
        return sum(float(value) for _, value in rows if value != "inf")

    reports = {a: report(a) for a in ALGORITHMS if a not in {"bc", "lcc", "cdlp"}}
    found = {
        **{key: reports["bfs"][key] for key in ("directed", "vertices", "edges", "source")},
        "bfs_reached": reports["bfs"]["reached"],
        "bfs_max_depth": reports["bfs"]["max_depth"],
        "bfs_depth_sum": finite_sum("bfs"),
        "weak_components": reports["cc"]["components"],
        "largest_weak_component": reports["cc"]["top"][0]["vertices"],
        "strong_components": reports["scc"]["components"],
        "triangles": reports["triangles"]["triangles"],
        "max_core": reports["kcore"]["top"][0]["core"],
        "pagerank_top_id": reports["pagerank"]["top"][0]["vertex"],
        "sssp_distance_sum": finite_sum("sssp"),
    }
    top_score = expected.pop("pagerank_top_score")
    assert reports["pagerank"]["top"][0]["rank"] == pytest.approx(top_score, rel=1e-6)
    assert {key: float(found[key]) for key in expected} == expected
