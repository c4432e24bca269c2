"""What a graph gives back, against NetworkX."""

import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import yoke
from yoke import Graph


def sample(directed):
    graph = nx.gnm_random_graph(70, 80, seed=4, directed=directed)
    graph.add_edge(3, 3)
    for index, (_, _, data) in enumerate(graph.edges(data=True)):
        data["weight"] = 1.0 + index % 5
    return nx.relabel_nodes(graph, "v{}".format)


def same(graph, expected):
    found = graph.to_networkx()
    return found.is_directed() == expected.is_directed() and nx.utils.graphs_equal(found, expected)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("parts", [1, 3])
def test_new_graphs_are_those_of_networkx(device, directed, parts):
    plain = sample(directed)
    where = device if device == "cpu" else "cuda:" + ",".join("0" * parts)
    graph = Graph.from_networkx(plain, device=where, parts=parts, partitioner="random")
    assert same(graph, plain)
    assert (graph.to_scipy() != nx.to_scipy_sparse_array(plain)).nnz == 0
    assert len(graph.to_pandas()) == plain.number_of_edges()
    arcs = nx.DiGraph(plain)
    for vertex in plain:
        assert set(graph.neighbors(vertex)) == set(arcs.successors(vertex))
        assert set(graph.neighbors(vertex, incoming=True)) == set(arcs.predecessors(vertex))

    some = [f"v{n}" for n in (9, 3, 3, *range(30, 65))]
    part = graph.subgraph(some)
    assert (part.device, part.parts) == (where, parts)
    assert same(part, plain.subgraph(some))
    assert same(graph.subgraph(np.isin(graph.ids, some)), plain.subgraph(some))
    assert graph.subgraph([]).vertices == 0
    assert same(graph.reverse(), plain.reverse() if directed else plain)
    weak = max(nx.weakly_connected_components(arcs), key=len)
    assert same(graph.largest_component(), plain.subgraph(weak))
    strong = max(nx.strongly_connected_components(arcs), key=len)
    assert graph.largest_component(strong=True).vertices == len(strong)
    source = min(weak)
    lengths = nx.shortest_path_length(plain.to_undirected(), source)
    assert graph.largest_component().to_undirected().bfs(source) == lengths


def test_of_equal_components_the_earliest_is_the_largest(device):
    graph = Graph.from_edges([9, 2, 50], [8, 40, 50], device=device)
    assert list(graph.largest_component().ids) == [2, 40]
    assert Graph.from_edges([], [], device=device).largest_component().vertices == 0


def test_a_sorted_mask_is_taken_by_its_ids():
    graph = Graph.from_edges([1, 2, 3, 4], [5, 5, 5, 5])
    assert list(
        graph.subgraph(graph.degree().to_pandas().sort_values(ascending=False) > 1).ids
    ) == [5]
    with pytest.raises(yoke.InputError, match="no vertex 6"):
        graph.subgraph([1, 6])


def reopened(graph):
    return pickle.loads(pickle.dumps(graph))


def test_new_graphs_keep_both_readings_of_a_repeated_edge(device):
    graph = Graph.from_edges([*"aabc"], [*"bbad"], [2, 5, 3, 1], device=device)

    def weights(made, source, target):
        frames = (made.to_pandas(rule).set_index(["source", "target"]) for rule in ("min", "sum"))
        return [frame.weight[source, target] for frame in frames]

    assert weights(graph.subgraph([*"ab"]), "a", "b") == [2, 7]
    assert weights(graph.reverse(), "b", "a") == [2, 7]
    assert weights(graph.to_undirected(), "a", "b") == [2, 10]
    assert weights(reopened(graph.largest_component()), "a", "b") == [2, 7]
    assert list(graph.to_pandas(None).columns) == ["source", "target"]


def test_new_graphs_keep_their_doubts_about_weights():
    unclear = Graph.from_pandas(pd.DataFrame({"from": [1], "to": [2], "km": [3]}))
    for graph in (
        unclear.reverse(),
        unclear.subgraph([1]),
        unclear.to_undirected(),
        reopened(unclear),
    ):
        assert graph.to_scipy(None).shape[0] == graph.vertices
        for call in (graph.to_scipy, graph.to_pandas, lambda graph=graph: graph.sssp(1)):
            with pytest.raises(yoke.InputError, match="'km'"):
                call()
    pasted = reopened(Graph.from_edges([1, 2, 3] * 2, [2, 3, 4] * 2, [2, 3, 4] * 2))
    assert pasted.sssp(1)[4] == 9
    with pytest.raises(yoke.InputError, match="pasted twice"):
        pasted.degree(weighted=True)


@pytest.mark.parametrize("ids", [[0, 1, 2], [5, 2**64 - 1, 9], ["é", "b", ""], [(1,), 2, "c"]])
def test_a_pickle_holds_the_whole_graph(device, ids):
    graph = Graph.from_edges(ids[:1], ids[1:2], [1.0], vertices=ids, directed=False, device=device)
    back = reopened(graph)
    assert (list(back.ids), back.weighted) == (list(graph.ids), True)
    assert same(back, graph.to_networkx())


def test_a_stored_pickle_opens_and_a_later_or_damaged_one_is_refused():
    graph = pickle.loads((Path(__file__).parent / "graph_version1.pickle").read_bytes())
    assert graph.sssp("a") == {"a": 0, "b": 2, "c": 3}
    assert graph.degree(weighted=True) == {"a": 7, "b": 8, "c": 1}
    for change, words in [
        ({"version": 2}, "format 2"),
        ({"columns": np.array([1, 0, 2, 7], np.uint32)}, "column 7"),
        ({"ids": range(2)}, "offset"),
    ]:
        with pytest.raises(yoke.InputError, match=words):
            Graph.__new__(Graph).__setstate__(graph.__getstate__() | change)


@pytest.mark.parametrize("parts", [1, 2])
def test_a_graph_is_its_matrix_in_a_product(device, parts):
    where = device if device == "cpu" else "cuda:" + ",".join("0" * parts)
    graph = Graph.from_networkx(sample(True), device=where, parts=parts)
    matrix = graph.to_scipy()
    assert (yoke.spgemm(graph, graph).to_scipy() != matrix @ matrix).nnz == 0


def test_graphs_in_a_product_must_have_the_same_vertices():
    one, same, other = (Graph.from_edges(["a", "b"], ["b", end]) for end in "ccx")
    assert yoke.spgemm(one, same).to_scipy()[0, 2] == 1
    for operands in [{"b": other}, {"b": one, "mask": other}]:
        with pytest.raises(yoke.InputError, match="same ids"):
            yoke.spgemm(one, **operands)


def test_a_weight_that_no_edge_of_a_networkx_graph_has_is_refused():
    plain = nx.Graph([("a", "b", {"km": 2}), ("b", "c")])
    assert Graph.from_networkx(plain, "km").sssp("a")["c"] == 3
    with pytest.raises(yoke.InputError, match="no edge has the attribute 'kms'"):
        Graph.from_networkx(plain, "kms")


@pytest.mark.parametrize("flags", ["", "--parts 2", "--parts 2 --partition parts.txt"])
def test_the_command_keeps_the_largest_component(command, tmp_path, flags):
    (tmp_path / "g.txt").write_text("c y\nd y\na x\n")
    (tmp_path / "parts.txt").write_text("0\n0\n1\n0\n1\n")
    command(f"graph bfs g.txt --bipartite --largest-component --source left:d -o d.csv {flags}")
    assert (tmp_path / "d.csv").read_text().split()[1:] == ["left:c,2", "left:d,0", "right:y,1"]
