import copy
import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import yoke
from yoke import Graph


def named_graph(directed):
    graph = nx.relabel_nodes(nx.gnm_random_graph(60, 110, seed=1, directed=directed), "v{}".format)
    for index, (_, _, data) in enumerate(graph.edges(data=True)):
        data["weight"] = 0.5 + index % 7
    return graph


def groups_of(labels):
    return {frozenset(v for v in labels if labels[v] == label) for label in labels.values()}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("parts", [1, 3])
def test_algorithms_agree_with_networkx_by_the_users_ids(device, directed, parts):
    plain = named_graph(directed)
    where = device if device == "cpu" else "cuda:" + ",".join("0" * parts)
    graph = Graph.from_networkx(plain, device=where, parts=parts, partitioner="random")
    assert (graph.device, graph.parts, graph.directed) == (where, parts, directed)

    depths, parents = graph.bfs("v0", parents=True)
    assert depths == dict.fromkeys(plain, -1) | nx.shortest_path_length(plain, "v0")
    for vertex, parent in parents.items():
        if depths[vertex] > 0:
            assert plain.has_edge(parent, vertex)
            assert depths[parent] == depths[vertex] - 1
        else:
            assert parent == ("v0" if vertex == "v0" else None)
    lengths = nx.shortest_path_length(plain, "v0", weight="weight")
    assert graph.sssp("v0") == dict.fromkeys(plain, math.inf) | lengths
    restarts = {"v3": 2, "v9": 1}
    ranks = nx.pagerank(plain, personalization=restarts, tol=1e-13, max_iter=999)
    found = graph.pagerank(weighted=True, personalization=restarts).to_dict()
    assert found == pytest.approx(ranks, abs=1e-9)
    centralities = nx.betweenness_centrality(plain, normalized=False)
    assert graph.betweenness().to_dict() == pytest.approx(centralities)
    simple = nx.Graph(plain)
    assert graph.kcore() == nx.core_number(simple)
    components = nx.connected_components(simple)
    assert groups_of(graph.connected_components()) == set(map(frozenset, components))
    components = nx.strongly_connected_components(nx.DiGraph(plain))
    assert groups_of(graph.strong_components()) == set(map(frozenset, components))
    assert graph.triangles() == nx.triangles(simple)


def test_clustering_and_labels_of_two_triangles_that_a_bridge_joins(device):
    graph = Graph.from_edges([*"abcdefc"], [*"bcaefdd"], directed=False, device=device)
    assert list(graph.local_clustering().values()) == pytest.approx([1, 1, 1 / 3, 1 / 3, 1, 1])
    assert "".join(graph.label_propagation(iterations=1).values()) == "baacdd"


@pytest.mark.parametrize(
    ("sources", "targets", "ids"),
    [
        ([7, -2], [-2, 10**12], [-2, 7, 10**12]),
        (np.array([7, 5], np.uint8), np.array([5.0, 9.0]), [5, 7, 9]),
        (np.array([2**63 + 1, 1], np.uint64), np.array([1, -1]), [-1, 1, 2**63 + 1]),
        ([10**30, 2], [2, 3], [2, 3, 10**30]),
        ([1, "1"], ["1", (2, 3)], [1, "1", (2, 3)]),
        (np.array(["b", "é"]), ["é", "a"], ["a", "b", "é"]),
        ([(0, 1), (0, 0)], [(0, 0), (5, 5)], [(0, 0), (0, 1), (5, 5)]),
        (pd.Series(["x", "y"], dtype="category"), pd.Series(["y", "z"]), ["x", "y", "z"]),
        (pd.Series([2**60 + 1, 4], dtype="Int64"), pd.Series([4, 5], [9, 8]), [4, 5, 2**60 + 1]),
    ],
)
def test_ids_of_any_kind_come_back_as_they_went_in(sources, targets, ids):
    graph = Graph.from_edges(sources, targets)
    assert list(graph.ids) == ids
    (first, second), third = sources, list(targets)[1]
    depths, parents = graph.bfs(first, parents=True)
    assert depths == {first: 0, second: 1, third: 2}
    assert parents[third] == second
    assert parents.to_pandas().to_dict() == {first: first, second: first, third: second}


def test_listed_vertices_are_kept_and_repeats_are_merged_as_asked():
    frame = pd.DataFrame({"a": [1, 1], "b": [3, 3], "km": [2.0, 5.0]})
    for repeats, length in {"min": 2, "max": 5, "sum": 7, "count": 2}.items():
        graph = Graph.from_pandas(frame, "a", "b", "km", vertices=range(5), repeats=repeats)
        assert graph.ids == range(5)
        assert np.asarray(graph.sssp(1)).tolist() == [np.inf, 0, np.inf, length, np.inf]


def test_a_matrix_has_its_repeats_summed_and_its_zeros_kept():
    matrix = scipy.sparse.coo_array(([1, 2, 0], ([0, 0, 1], [1, 1, 2])), shape=(3, 3))
    assert Graph(matrix).sssp(0) == {0: 0, 1: 3, 2: 3}
    assert Graph(yoke.Matrix(matrix), directed=False).sssp(2) == {0: 3, 1: 0, 2: 0}
    assert matrix.nnz == 3


@pytest.mark.parametrize(
    ("text", "depths"),
    [
        ("10 20\n20 5\n", {5: 2, 10: 0, 20: 1}),
        ("from,to\nÅs,007\n007,7\n", {"007": 1, "7": 2, "Ås": 0}),
        (f"1 {10**25}\n", {1: 0, 10**25: 1}),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 1\n", {1: 1, 2: 0, 3: -1}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*007:yoke.ResultWarning")
def test_a_file_keeps_its_ids(tmp_path, text, depths):
    (tmp_path / "g").write_text(text, encoding="utf-8")
    source = next(vertex for vertex, depth in depths.items() if depth == 0)
    assert Graph.read(tmp_path / "g").bfs(source) == depths


def test_a_bad_file_is_named_with_its_line(tmp_path):
    with pytest.raises(FileNotFoundError):
        Graph.read(tmp_path / "g.txt")
    (tmp_path / "g.txt").write_text("1 2 1\n2 3 1\n3 4 heavy\n")
    with pytest.raises(yoke.InputError, match=r"g\.txt:3"):
        Graph.read(tmp_path / "g.txt")


def test_results_outlive_their_graph_and_are_shared_without_a_copy():
    depths = Graph.from_edges([0, 1], [1, 2], device="cpu").bfs(0)
    assert np.shares_memory(np.from_dlpack(depths), np.asarray(depths))
    assert not np.shares_memory(np.array(depths), np.asarray(depths))
    assert pickle.loads(pickle.dumps(depths)) == {0: 0, 1: 1, 2: 2}
    assert (depths[1.0], depths.get(-1), "1" in depths) == (1, None, False)


def test_a_graph_is_its_own_copy_and_points_to_its_other_constructors():
    graph = Graph.from_edges([0], [1])
    assert copy.deepcopy(graph) is graph
    with pytest.raises(TypeError, match="from_networkx"):
        Graph(nx.path_graph(3))
    with pytest.raises(TypeError, match=r"range\(n\)"):
        Graph.from_edges([0], [1], vertices=5)


def test_a_graph_without_vertices_has_empty_results(device):
    graph = Graph.from_edges([], [], device=device)
    for values in (graph.pagerank(), graph.connected_components(), graph.betweenness()):
        assert (values.to_dict(), np.asarray(values).shape) == ({}, (0,))


def test_pagerank_warns_if_it_stops_early():
    with pytest.warns(yoke.ResultWarning, match="did not converge in 2"):
        Graph.from_networkx(named_graph(True)).pagerank(max_iterations=2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Graph.from_edges([1], [2, 3]), "1 sources but 2 targets"),
        (lambda: Graph.from_edges(np.array([1.5]), [2]), r"sources\[0\] is 1.5"),
        (lambda: Graph.from_edges(["a", None], ["b", "c"]), "missing"),
        (lambda: Graph.from_edges(pd.array([1, None]), [2, 3]), "missing"),
        (lambda: Graph.from_edges([1], [2], [np.nan]), r"weights\[0\] is nan"),
        (lambda: Graph.from_edges([1], [2], ["3"]), "real numbers"),
        (lambda: Graph.from_edges([1], [2], vertices=range(2**40)), "at most"),
        (lambda: Graph.from_edges([1], [2], [-1]).sssp(1, cutoff=1), "0 or more"),
        (lambda: Graph.from_edges([1], [2], np.ma.masked_all(1)), "masked"),
        (lambda: Graph.from_edges([1], [2]).bfs("1"), "no vertex '1'"),
        (lambda: Graph.from_edges([1], [2]).pagerank(damping=2), "damping"),
        (lambda: Graph.from_edges([1], [2]).pagerank(personalization=[1]), "shape"),
        (lambda: Graph.from_edges([1], [2], parts=2).truss(), "part"),
        (lambda: Graph.from_edges([1], [2], device="gpu"), "'cuda'"),
        (lambda: Graph.from_edges([1], [2], repeats="mean"), "one of 'min'"),
        (lambda: Graph.from_pandas(pd.DataFrame({"a": [1]})), "no column 'source'"),
        (lambda: Graph(scipy.sparse.csr_array((2, 3))), "square"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, words):
    with pytest.raises(yoke.InputError, match=words):
        call()


def test_a_file_that_is_said_not_to_be_directed_is_undirected(tmp_path):
    (tmp_path / "g.txt").write_text("1 2\n")
    assert Graph.read(tmp_path / "g.txt").directed
    assert not Graph.read(tmp_path / "g.txt", directed=False).directed
