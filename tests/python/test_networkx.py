import copy
import json
import os
import pickle
import random
import subprocess
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import networkx as nx
import pytest

import _yoke_networkx

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

OFFERED = set(_yoke_networkx.info()["functions"])
THEIR_TESTS = [
    "centrality.tests.test_betweenness_centrality",
    "components.tests.test_connected",
    "components.tests.test_strongly_connected",
    "components.tests.test_weakly_connected",
    "link_analysis.tests.test_pagerank",
    "shortest_paths.tests.test_unweighted",
    "shortest_paths.tests.test_weighted",
    "tests.test_cluster",
    "tests.test_core",
]


def test_networkxs_own_tests_pass_through_the_back_end(tmp_path):
    # NetworkX runs what we do not offer or decline. It leaves those calls to no other back end.
    environment = os.environ | {
        "NETWORKX_TEST_BACKEND": "yoke",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path]),
        "YOKE_TALLY": str(tmp_path / "tally.json"),
    }
    root = Path(nx.__file__).parent
    files = [root / "algorithms" / f"{name.replace('.', '/')}.py" for name in THEIR_TESTS]
    flags = ["-q", "-p", "no:cacheprovider", "-p", "networkx_tally", f"--confcutdir={root}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *flags, *files],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    tally = json.loads((tmp_path / "tally.json").read_text())
    print(done.stdout.splitlines()[-1], tally)
    assert set(tally["answered"]) == OFFERED


def odd_graph(kind, seed):
    """With loops, repeats, lone nodes, missing and zero weights, and nodes of several types."""
    rng = random.Random(seed)
    nodes = rng.sample([*range(6), "a", "b", (1, 2), 2.5], rng.choice([0, 1, 2, 3, 7, 10]))
    graph = kind()
    graph.add_nodes_from(nodes)
    for _ in range(rng.randrange(2 * len(nodes) + 1)):
        u, v = rng.choices(nodes, k=2)
        if u != v or seed % 2:
            graph.add_edge(
                u, v, **rng.choice([{}, {"weight": 0}, {"weight": (3, 0.3)[seed % 3 > 0]}])
            )
    return graph


def calls_on(graph):
    first = next(iter(graph), "absent")
    some = dict(zip(graph, [1, 0, 3], strict=False))
    yield from ((name, {}) for name in sorted(OFFERED) if not name.startswith("single_source"))
    for cutoff in (None, -1, 0, 1.5):
        yield "single_source_shortest_path_length", {"source": first, "cutoff": cutoff}
        yield "single_source_dijkstra_path_length", {"source": first, "cutoff": cutoff}
    for options in ("personalization", "nstart", "dangling"):
        yield "pagerank", {options: some, "tol": 1e-3}
    yield "pagerank", {"weight": None, "alpha": 0.5, "max_iter": 4, "tol": 1e-3}
    for k in (1, 2):
        yield "betweenness_centrality", {"k": k, "seed": 1, "normalized": k == 1}
    for nodes in (first, [first, "absent"]):
        yield "triangles", {"nodes": nodes}
        yield "clustering", {"nodes": nodes}


def outcome(name, graph, options, backend):
    try:
        result = getattr(nx, name)(graph, **options, backend=backend)
        return list(result) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, NotImplementedError, ValueError, ZeroDivisionError) as error:
        return type(error)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_odd_graphs_give_what_networkx_gives(device, kind, monkeypatch):
    monkeypatch.setattr(nx.config.backends.yoke, "device", device)
    for graph in (odd_graph(kind, seed) for seed in range(14)):
        for name, options in calls_on(graph):
            ours, theirs = (outcome(name, graph, options, by) for by in ("yoke", "networkx"))
            case = name, options, graph.edges(data=True)
            if ours is NotImplementedError:
                assert graph.is_directed(), case
                assert name in {"clustering", "core_number"}, case
            elif name == "strongly_connected_components" and graph.is_directed():
                assert set(map(frozenset, ours)) == set(map(frozenset, theirs)), case
                turn = {node: turn for turn, nodes in enumerate(ours) for node in nodes}
                assert all(turn[u] >= turn[v] for u, v in graph.edges()), case
            elif isinstance(theirs, dict):
                assert ours == pytest.approx(theirs, abs=1e-12, nan_ok=True), case
                assert type(ours) is dict
                if "dijkstra" not in name:
                    assert all(type(ours[node]) is type(theirs[node]) for node in ours), case
            else:
                assert (ours, type(ours)) == (theirs, type(theirs)), case


@pytest.mark.parametrize("weight", [-1, None, Fraction(1, 3), 2**60, float("inf")])
def test_weights_that_doubles_would_get_wrong_are_declined(weight):
    graph = nx.Graph([(0, 1, {"weight": weight})])
    with pytest.raises(NotImplementedError):
        nx.single_source_dijkstra_path_length(graph, 0, backend="yoke")


def test_a_graph_that_has_been_converted_can_still_be_copied_and_changed():
    graph = nx.path_graph(3)
    assert nx.is_connected(graph, backend="yoke")
    for twin in (copy.deepcopy(graph), pickle.loads(pickle.dumps(graph)), graph):
        assert nx.is_connected(twin, backend="yoke")
        twin.add_node(9)
        assert not nx.is_connected(twin, backend="yoke")
