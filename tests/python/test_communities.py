"""Leiden, Louvain and modularity, against NetworkX."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from networks import LARGER, RANDOM, REAL, both, network, with_long_lists

import yoke

METHODS = ["leiden", "louvain"]


def sets_of(communities):
    members = {}
    for vertex, label in communities.items():
        members.setdefault(label, set()).add(vertex)
    return members


@pytest.mark.parametrize("name", RANDOM + REAL)
@pytest.mark.parametrize(("weight", "resolution"), [(None, 1), ("weight", 1), ("weight", 2.5)])
def test_communities_are_connected_and_as_good_as_those_of_networkx(
    device, name, weight, resolution
):
    plain, graph = both(name, device)
    options = {"weight": weight, "resolution": resolution}
    theirs = nx.community.louvain_communities(plain, seed=1, **options)
    to_beat = nx.community.modularity(plain, theirs, **options)
    ours = {"weighted": weight is not None, "resolution": resolution}
    assert graph.modularity(theirs, **ours) == pytest.approx(to_beat, abs=1e-12)
    for method, slack in [("leiden", 0.003), ("louvain", 0.015)]:
        found = getattr(graph, method)(**ours)
        members = sets_of(found)
        assert found.communities == len(members)
        assert all(label == min(each) for label, each in members.items())
        links = nx.Graph((u, v) for u, v in plain.edges if found[u] == found[v])
        links.add_nodes_from(plain)
        assert nx.number_connected_components(links) == len(members)
        expected = nx.community.modularity(plain, members.values(), **options)
        assert found.modularity == pytest.approx(expected, abs=1e-12)
        assert found.modularity == graph.modularity(found, **ours)
        assert found.modularity > to_beat - slack


@pytest.mark.parametrize(("name", "least"), list(zip(LARGER, [0.835, 0.425, 0.49], strict=True)))
def test_leiden_reaches_the_modularity_that_igraph_does(device, name, least):
    assert both(name, device)[1].leiden().modularity > least


def test_leiden_improves_on_louvain_in_a_road_map_and_alike_on_any_device(device):
    roads = nx.grid_2d_graph(90, 90)
    is_closed = np.random.default_rng(1).random(roads.number_of_edges()) < 0.33
    roads.remove_edges_from(list(itertools.compress(roads.edges, is_closed)))
    matrix = nx.to_scipy_sparse_array(roads)
    graph, alone = yoke.Graph(matrix, device=device), yoke.Graph(matrix, device="cpu", threads=1)
    for seed in range(3):
        found = graph.leiden(seed=seed)
        assert found.tolist() == alone.leiden(seed=seed).tolist()
        assert found.modularity > graph.louvain(seed=seed).modularity + 0.0005


def test_leiden_finds_the_best_partition_of_the_karate_club(device):
    graph = yoke.Graph.from_networkx(nx.karate_club_graph(), device=device)
    assert {round(graph.leiden(seed=seed).modularity, 4) for seed in range(10)} == {0.4198}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_seed_gives_the_same_communities_on_any_device_and_threads(device, method, weighted):
    alone = getattr(with_long_lists("cpu", threads=1), method)
    shared = getattr(with_long_lists(device, threads=3), method)
    expected, found = alone(seed=5, weighted=weighted), shared(seed=5, weighted=weighted)
    assert np.array_equal(np.asarray(found), np.asarray(expected))
    assert found.modularity == expected.modularity
    assert not np.array_equal(np.asarray(shared(seed=6, weighted=weighted)), np.asarray(found))


@pytest.mark.parametrize("method", METHODS)
def test_the_resolution_goes_from_components_to_single_vertices(device, method):
    plain, graph = both("sparse", device)
    search = getattr(graph, method)
    assert search(resolution=0) == graph.connected_components()
    assert search(resolution=1e300).communities == len(plain)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**70, 2.0**1000])
def test_the_unit_of_the_weights_does_not_matter(device, scale):
    sources, targets, weights = np.array(list(network("clustered").edges(data="weight"))).T
    ends = sources.astype(int), targets.astype(int)
    usual, scaled = (
        yoke.Graph.from_edges(*ends, each, directed=False, device=device).leiden(weighted=True)
        for each in (weights, weights * scale)
    )
    assert scaled == usual
    assert scaled.modularity == pytest.approx(usual.modularity, abs=1e-6)


def test_a_very_light_edge_still_joins_a_vertex_and_one_of_no_weight_does_not(device):
    graph = yoke.Graph.from_edges(
        [0, 2, 1, 3], [1, 3, 4, 5], [1e9, 1e9, 1e-30, 0], directed=False, device=device
    )
    assert graph.leiden(weighted=True).tolist() == [0, 0, 2, 2, 0, 5]


def test_a_graph_without_edges_has_single_vertices(device):
    found = yoke.Graph.from_networkx(nx.empty_graph(3), device=device).leiden()
    assert (found.tolist(), found.modularity) == ([0, 1, 2], 0)


def test_a_partition_may_come_in_any_form(device):
    graph = yoke.Graph.from_edges(["a", "c"], ["b", "d"], directed=False, device=device)
    labels = {"d": "y", "c": "y", "b": "x", "a": "x"}
    forms = [labels, pd.Series(labels), ["x", "x", "y", "y"], np.array([-7, -7, 99, 99])]
    forms += [[{"a", "b"}, ["c", "d"]], graph.connected_components(), graph.leiden() == "a"]
    assert [graph.modularity(each) for each in forms] == [0.5] * len(forms)


@pytest.mark.parametrize(
    ("communities", "cause"),
    [
        ([{"a", "b"}], "'c' is in none"),
        ([{"a", "b"}, {"b", "c"}], "'b' is in more than one"),
        ([{"a", "b", "c", "z"}], "'z'"),
        ([0, 1], "needs 3 labels"),
        (np.array([0, np.nan, 1]), "'b' is in none"),
        ({"a": 1, "b": 1, "c": None}, "'c' is in none"),
    ],
)
def test_what_is_no_partition_is_refused(communities, cause):
    with pytest.raises(yoke.InputError, match=cause):
        yoke.Graph.from_edges(["a", "b"], ["b", "c"]).modularity(communities)


def test_bad_weights_and_resolutions_are_refused():
    graph = yoke.Graph.from_edges([0, 1], [1, 2], [1, -2])
    assert graph.leiden().modularity == 0
    for call in (graph.leiden, graph.louvain, lambda **named: graph.modularity([0] * 3, **named)):
        with pytest.raises(yoke.InputError, match="negative weight"):
            call(weighted=True)
        with pytest.raises(yoke.InputError, match="resolution"):
            call(resolution=float("inf"))


def test_modularity_takes_a_graph_in_parts():
    graph = yoke.Graph.from_edges([0, 2], [1, 3], device="cpu", parts=2)
    assert graph.modularity([{0, 1}, {2, 3}]) == 0.5


def test_label_propagation_counts_lists_of_any_length(device):
    expected = with_long_lists("cpu", threads=1).label_propagation()
    assert np.array_equal(
        np.asarray(with_long_lists(device).label_propagation()), expected.__array__()
    )
