"""Paths to a target, from several sources, with a cutoff, and with negative weights."""

import itertools
import json
import math
import os
import subprocess

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import yoke


def seeded(directed, step=1):
    graph = nx.gnm_random_graph(90, 160, 3, directed)
    random = np.random.default_rng(3)
    for _, _, data in graph.edges(data=True):
        data["weight"] = int(random.integers(0, 9)) * step
    return graph


def with_negative_weights(graph):
    """Adds the difference of two heights to each weight, which leaves every cycle's as it is."""
    heights = np.random.default_rng(4).integers(0, 30, len(graph)).tolist()
    for source, target, data in graph.edges(data=True):
        data["weight"] += heights[source] - heights[target]
    return graph


def reached(lengths):
    return {v: length for v, length in lengths.items() if 0 <= length < math.inf}


@pytest.fixture(params=[1, 3], ids=["whole", "in_parts"])
def load(request, device):
    place = {"device": "cpu", "parts": 3} if request.param > 1 else {"device": device}
    return lambda graph: yoke.Graph.from_networkx(graph, **place)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("name", "step"), [("bfs", 1), ("sssp", 1), ("sssp", 0.25)])
@pytest.mark.parametrize("cutoff", [None, 0, 2.5])
def test_searches_agree_with_networkx(load, directed, name, step, cutoff):
    theirs = seeded(directed, step)
    search = getattr(load(theirs), name)
    weight = "weight" if name == "sssp" else "absent"
    sources = [*range(4, 90, 9), 4]

    expected = nx.multi_source_dijkstra_path_length(theirs, set(sources), cutoff, weight)
    assert reached(search(sources, cutoff=cutoff)) == expected
    for target in (4, 11, 50, 77):
        found = search(sources, cutoff=cutoff, target=target)
        if target not in expected:
            assert not found.path
            continue
        assert found.path[0] in sources
        assert found.path[-1] == target
        steps = (theirs.edges[edge].get(weight, 1) for edge in itertools.pairwise(found.path))
        assert sum(steps) == found.length == expected[target]

    for some in (sources, sources[:1]):
        rows = np.asarray(search(some, cutoff=cutoff, each=True))
        for source, row in zip(some, rows.tolist(), strict=True):
            expected = nx.single_source_dijkstra_path_length(theirs, source, cutoff, weight)
            assert reached(dict(zip(theirs, row, strict=True))) == expected


def awkward_graph(kind, random):
    """Each kind unbalances the two ends of a search, or makes them meet early on a poor path."""
    if kind == "hubs":
        graph = nx.barabasi_albert_graph(1500, 3, 1)
    elif kind == "grid":
        graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(40, 40))
    else:
        graph = nx.gnm_random_graph(1500, 3000, 1, directed=True)
    for _, _, data in graph.edges(data=True):
        data["weight"] = int(random.integers(0, 3) * 30 ** random.integers(0, 3))
    if kind == "grid":
        graph.add_edges_from(random.integers(0, 1600, (200, 2)).tolist(), weight=10**4)
    return graph


@pytest.mark.parametrize("kind", ["hubs", "grid", "directed"])
@pytest.mark.parametrize("step", [1, 0.1])
def test_a_search_from_both_ends_finds_a_shortest_simple_path(device, kind, step):
    random = np.random.default_rng(5)
    theirs = awkward_graph(kind, random)
    for _, _, data in theirs.edges(data=True):
        data["weight"] *= step
    ours = yoke.Graph.from_networkx(theirs, device=device)
    for source in (0, 700, 1499):
        expected = nx.single_source_dijkstra_path_length(theirs, source)
        for target in [source, *random.integers(0, 1500, 25).tolist()]:
            found = ours.sssp(source, target=target)
            assert found[target] == pytest.approx(expected.get(target, math.inf), rel=1e-12)
            if target in expected:
                assert (found.path[0], found.path[-1]) == (source, target)
                assert nx.is_simple_path(theirs, found.path)
                assert nx.path_weight(theirs, found.path, "weight") == found.length
                assert ours.sssp(source, target=target, cutoff=found.length * (1 + 1e-12)).path


def test_a_target_gives_the_distances_on_its_path_and_no_wrong_ones(load):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([(0, 1, 2), (1, 2, 3), (0, 3, 1), (4, 0, 1)])
    ours, nan = load(graph), math.nan
    np.testing.assert_array_equal(np.asarray(ours.sssp(0, target=2)), [0, 2, 5, nan, nan])
    np.testing.assert_array_equal(np.asarray(ours.sssp(0, target=4)), [*[nan] * 4, math.inf])
    assert ours.sssp(0, target=2, cutoff=5).path == [0, 1, 2]
    assert ours.sssp(0, target=2, cutoff=5 - 1e-12)[2] == math.inf
    whole = ours.sssp(0, target=2, parents=True)
    assert (whole[0].tolist(), whole.path) == ([0, 2, 5, 1, math.inf], [0, 1, 2])


def test_negative_weights_agree_with_bellman_ford(load):
    theirs = with_negative_weights(seeded(True))
    ours = load(theirs)
    sources = [1, 2, 30]
    rows = np.asarray(ours.sssp(sources, each=True))
    for source, row in zip(sources, rows, strict=True):
        expected = nx.single_source_bellman_ford_path_length(theirs, source)
        assert row.tolist() == [expected.get(v, math.inf) for v in theirs]
        target = min(expected, key=expected.get)
        path = ours.sssp(source, target=target).path
        assert nx.path_weight(theirs, path, "weight") == expected[target]
    assert rows.min() < 0
    assert np.asarray(ours.sssp(sources)).tolist() == rows.min(axis=0).tolist()
    with pytest.raises(yoke.InputError, match="a cutoff needs weights of 0 or more"):
        ours.sssp(1, cutoff=5)


@pytest.mark.parametrize(
    ("kind", "edges", "cycle"),
    [
        (nx.DiGraph, [("s", "a", 1), ("a", "b", 2), ("b", "c", -4), ("c", "a", 1)], "abca"),
        (nx.DiGraph, [("s", "a", 1), ("a", "s", -2)], "sas"),
        (nx.DiGraph, [("s", "a", 1), ("a", "a", -1)], "aa"),
        (nx.DiGraph, [("s", "s", -1), ("s", "a", 1)], "ss"),
        (nx.Graph, [("s", "a", 5), ("a", "b", -1)], "aba"),
    ],
)
def test_a_negative_cycle_is_named(load, kind, edges, cycle):
    graph = kind()
    graph.add_weighted_edges_from(edges)
    with pytest.raises(yoke.InputError, match=r"negative cycle: .*->") as error:
        load(graph).sssp("s")
    assert error.value.vertices == list(cycle)


def test_a_long_negative_cycle_is_found_only_if_it_is_reached(device):
    graph = nx.cycle_graph(300, nx.DiGraph)
    nx.set_edge_attributes(graph, 1, "weight")
    graph.add_weighted_edges_from([(299, 0, -300), (0, 300, -2)])
    ours = yoke.Graph.from_networkx(graph, device=device)
    assert ours.sssp(300)[0] == math.inf
    with pytest.raises(yoke.InputError, match="negative cycle") as error:
        ours.sssp(17)
    assert error.value.vertices == [*range(300), 0]


def test_a_table_too_large_for_memory_says_how_many_sources_fit(device):
    graph = yoke.Graph(scipy.sparse.csr_array((10**6, 10**6)), device=device)
    with pytest.raises(
        MemoryError, match=r"from 1000000 sources to 1000000 vertices.*fewer sources"
    ):
        graph.sssp(np.arange(10**6), each=True)


def test_the_command_prints_paths_and_cycles_by_their_ids(tmp_path):
    def run(rows, *flags):
        (tmp_path / "g.txt").write_text(rows)
        words = [os.environ.get("YOKE_COMMAND", "yoke"), "graph", "sssp", "g.txt", *flags]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)

    rows = "ann bo 4\nann cy 5\ncy bo -3\nbo di 1\n"
    found = json.loads(run(rows, "--source", "ann", "--target", "di", "--json").stdout)
    assert (found["path"], found["length"]) == (["ann", "cy", "bo", "di"], 3)
    assert run(rows, "--source", "ann,cy", "--each", "-o", "-").stdout.split()[-3:] == [
        "di",
        "3",
        "-2",
    ]
    table = run("a b 1\na c 2\n", "--source", "a", "--target", "b", "-o", "-").stdout
    assert table.split() == ["vertex", "distance", "a", "0", "b", "1", "c", "2"]
    refused = run(rows + "bo cy 2\n", "--source", "ann")
    assert refused.returncode == 2
    assert "negative cycle: bo -> cy -> bo" in refused.stderr
