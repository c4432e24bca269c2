"""Spanning forests and trusses, against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from networks import RANDOM, REAL, both, simple, with_long_lists

import yoke


@pytest.mark.parametrize("name", RANDOM + REAL)
def test_the_forest_is_that_of_kruskal(device, name):
    plain, graph = both(name, device)
    ranked = sorted((w, min(u, v), max(u, v), u, v) for u, v, w in plain.edges(data="weight"))
    links = nx.Graph()
    for rank, (*_, u, v) in reversed(list(enumerate(ranked))):
        links.add_edge(u, v, rank=rank, row=(u, v, plain[u][v]["weight"]))
    expected = sorted(data["row"] for *_, data in nx.minimum_spanning_edges(links, weight="rank"))
    forest = graph.mst()
    assert list(forest) == expected
    assert forest.weight == sum(weight for *_, weight in expected)


def test_weights_may_be_negative_huge_or_all_but_equal(device):
    weights = [-1e308, 1 + 2**-52, 1, 1e308, -0.0, 0.0, 0.0]
    graph = yoke.Graph.from_edges(
        [0, 0, 1, 2, 4, 4, 5], [1, 2, 2, 3, 6, 5, 6], weights, directed=False, device=device
    )
    assert [row[:2] for row in graph.mst()] == [(0, 1), (1, 2), (2, 3), (4, 5), (4, 6)]


def test_a_repeated_edge_has_its_least_weight(device):
    assert list(yoke.Graph.from_edges([0, 0], [1, 1], [5, 2], device=device).mst()) == [(0, 1, 2)]


def test_a_long_path_is_its_own_forest(device):
    steps = np.arange(200_000)
    assert yoke.Graph.from_edges(steps, steps + 1, device=device).mst().weight == len(steps)


def test_every_device_finds_the_same_forest_and_trusses(device):
    alone, shared = with_long_lists("cpu", threads=1), with_long_lists(device, threads=3)
    assert shared.mst() == alone.mst()
    assert shared.mst().weight == alone.mst().weight
    assert shared.truss() == alone.truss()


@pytest.mark.parametrize("name", RANDOM + REAL[1:])
def test_trusses_are_those_of_networkx(device, name):
    graph = both(name, device)[1]
    numbers = list(graph.truss())
    highest = max(number for *_, number in numbers)
    levels = range(highest + 2) if name in RANDOM else [2, 12, highest, highest + 1]
    truss = simple(name)
    for k in levels:
        truss = nx.k_truss(truss, k)
        expected = sorted((min(edge), max(edge)) for edge in truss.edges)
        assert [(u, v) for u, v, number in numbers if number >= k] == expected
        assert list(graph.truss(k=k)) == expected
