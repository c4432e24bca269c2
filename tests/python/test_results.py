"""Results compare and do arithmetic as arrays do, and go to data frames with their ids."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import yoke


@pytest.fixture
def graph(device):
    return yoke.Graph.from_edges(
        ["AAE", "ALG", "ORY", "SYD"], ["ALG", "ORY", "AAE", "WLG"], device=device
    )


def test_vertices_compare_by_their_ids(graph):
    components = graph.connected_components()
    assert (components == "AAE").tolist() == [True, True, True, False, False]
    assert (components != "AAE").sum() == 2
    assert list(graph.ids[components == "SYD"]) == list(components[components == "SYD"])
    assert components.isin(["SYD", "ORY"]).tolist() == [False, False, False, True, True]
    assert (components == graph.ids).tolist() == [True, False, False, True, False]
    assert (components == np.asarray(components)).all()
    parents = graph.bfs("AAE", parents=True)[1]
    assert (parents == None).tolist() == [False, False, False, True, True]  # noqa: E711
    with pytest.warns(yoke.ResultWarning, match="no vertex 0"):
        assert not (components == 0).any()
    with pytest.raises(ValueError, match="ambiguous"):
        bool(components == "AAE")


def test_integer_ids_are_not_taken_for_positions(device):
    components = yoke.Graph.from_edges([1, 3], [2, 7], device=device).connected_components()
    for three in (3, np.int64(3), components[7]):
        assert (components == three).tolist() == [False, False, True, True]


def test_numbers_do_what_arrays_do_and_keep_their_ids(graph):
    degrees, ranks = graph.degree(), graph.pagerank()
    d, r = np.asarray(degrees), np.asarray(ranks)
    for found, expected in [
        (2 * ranks - degrees / 4, 2 * r - d / 4),
        (abs(1 - degrees) ** 2 % 3, abs(1 - d) ** 2 % 3),
        (-ranks / ranks.max(), -r / r.max()),
    ]:
        assert found.to_dict() == dict(zip(graph.ids, expected, strict=True))
    np.testing.assert_array_equal((degrees >= 2) & (ranks < degrees), (d >= 2) & (r < d))
    assert (np.sum(degrees), degrees.argmin(), degrees.top(2)) == (8, 3, {"AAE": 2, "ALG": 2})
    assert type(ranks * d) is type(d * ranks) is type(np.log(ranks)) is np.ndarray
    assert type(ranks / np.sum(ranks)) is np.ndarray


def test_what_has_no_meaning_is_refused(graph):
    with pytest.raises(TypeError, match="holds vertices"):
        graph.connected_components() + 1
    with pytest.raises(TypeError, match="holds numbers"):
        _ = graph.degree() == "AAE"
    with pytest.raises(yoke.InputError, match="different vertices"):
        graph.degree() + yoke.Graph.from_edges(range(4), range(1, 5)).degree()


def test_results_of_two_graphs_meet_by_their_ids(device):
    nx = pytest.importorskip("networkx")
    one = yoke.Graph.from_networkx(nx.Graph(["ab", "bc", "bd"]), device=device).degree()
    other = yoke.Graph.from_networkx(nx.Graph(["bd", "cb", "ab"]), device=device).degree()
    assert (one - other).to_dict() == dict.fromkeys("abcd", 0)
    assert one == other


def test_whole_results_are_still_equal_or_not_as_mappings_are(graph):
    degrees = graph.degree()
    other = degrees + [0, 0, 0, 0, 1]  # noqa: RUF005
    assert (degrees == other).tolist() == [True, True, True, True, False]
    assert [bool(degrees == other), bool(degrees != other)] == [False, True]
    assert [bool(degrees == graph.degree()), bool(degrees != graph.degree())] == [True, False]
    assert (degrees == degrees.to_dict()) is (degrees != {}) is True
    assert type((degrees == other).sum()) is np.int64


def test_results_go_to_data_frames_with_their_ids(graph):
    search = graph.bfs("ALG", parents=True)
    expected = {
        "vertex": ["AAE", "ALG", "ORY", "SYD", "WLG"],
        "depth": [2, 0, 1, -1, -1],
        "parent": ["ORY", "ALG", "ALG", None, None],
    }
    assert search.to_arrow().to_pydict() == expected
    assert search.to_pandas().loc["AAE"].tolist() == [2, "ORY"]
    del expected["depth"]
    assert pa.table(search[1]).to_pydict() == expected
    assert pd.DataFrame({"depth": search[0]})["depth"].tolist() == [2, 0, 1, -1, -1]
    assert pickle.loads(pickle.dumps(search)) == tuple(column.to_dict() for column in search)


def test_facts_are_attributes(graph):
    assert graph.triangles().triangles == 1
    assert graph.pagerank(iterations=3).facts == {"iterations": 3, "converged": False}
    assert not hasattr(graph.degree(), "modularity")


def test_the_example_in_the_help_runs():
    text = yoke.VertexValues.__doc__
    example = doctest.DocTestParser().get_doctest(text, {"yoke": yoke}, "VertexValues", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 3)


def test_a_table_of_edges_gives_ids_and_its_arrays_positions(device):
    graph = yoke.Graph.from_edges([10, 20, 30], [20, 30, 10], [1.0, 2.0, 5.0], device=device)
    forest = graph.mst()
    assert (list(forest), forest.weight) == ([(10, 20, 1.0), (20, 30, 2.0)], 3.0)
    assert (forest.columns, forest.device) == (["source", "target", "weight"], device)
    assert np.asarray(forest["source"]).tolist() == [0, 1]
    assert forest["target"][forest["weight"] * 2 > 3].tolist() == [30]
    assert (forest["source"] == 20).tolist() == [False, True]
    assert forest.to_pandas().to_dict("list") == forest.to_arrow().to_pydict()
    assert pickle.loads(pickle.dumps(forest))["target"].tolist() == [20, 30]
    assert yoke.Graph.from_pandas(forest.to_pandas(), device=device).mst() == forest


def test_results_go_to_polars(graph):
    pytest.importorskip("polars")
    for result in (graph.bfs("ALG", parents=True), graph.degree(), graph.mst(), graph.walks()):
        assert result.to_polars().to_dict(as_series=False) == result.to_arrow().to_pydict()


def test_a_matrix_has_two_dimensions_and_names_its_rows(graph):
    walks = graph.walks(starts=["SYD", "AAE"], length=2)
    assert walks.tolist() == [["SYD", "WLG", None], ["AAE", "ALG", "ORY"]]
    assert (walks.shape, walks.dtype, walks[1, 2]) == ((2, 3), np.int64, "ORY")
    assert np.asarray(walks).tolist() == [[3, 4, -1], [0, 1, 2]]
    depths = graph.bfs(["SYD", "ALG"], each=True)
    assert depths.to_pandas().loc["ALG"].to_dict() == graph.bfs("ALG").to_dict()


def test_walks_and_samples_go_to_pytorch_without_a_copy(graph):
    torch = pytest.importorskip("torch")
    features = torch.arange(5.0, device=graph.device) * 10
    for found in (graph.walks(starts="AAE", length=4), graph.sample(starts="AAE")["target"]):
        indices = torch.from_dlpack(found)
        assert indices.data_ptr() == torch.from_dlpack(found).data_ptr()
        assert features[indices].tolist() == (np.asarray(found) * 10).tolist()


def test_vertices_are_given_in_any_form(device):
    graph = yoke.Graph.from_edges([5, 7, 40], [7, 9, 41], device=device)
    expected = {5: -1, 7: 0, 9: 1, 40: 0, 41: 1}
    mask = np.array([False, True, False, True, False])
    forms = [[7, 40], (7, 40), {40, 7}, np.array([7, 40]), pd.Series([7, 40]), mask]
    for sources in [*forms, graph.degree()[mask]]:
        assert graph.bfs(sources) == expected
    for pairs in ([(5, 9)], np.array([[5, 9]]), pd.DataFrame({"target": [9], "source": [5]})):
        assert [row[:2] for row in graph.similarity(pairs=pairs)] == [(5, 9)]
    grid = yoke.Graph.from_edges([0, (0, 1)], [1, 0], device=device)
    assert (grid.bfs((0, 1))[0], grid.bfs([0, 1])[(0, 1)]) == (1, -1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: graph.bfs(np.array([5, 6])), "source: the graph has no vertex 6"),
        (lambda graph: graph.bfs([]), "source must be one or more vertices"),
        (lambda graph: graph.bfs(np.array([True])), "a mask needs 3 values"),
        (lambda graph: graph.similarity(pairs=(5, 7)), "must hold pairs of ids"),
        (lambda graph: graph.similarity(measure="dice"), "must be one of 'jaccard'"),
        (lambda graph: graph.sample(fanouts=[2, -2]), "fanouts must be from"),
    ],
)
def test_a_bad_list_is_explained(call, message):
    with pytest.raises(yoke.InputError, match=message):
        call(yoke.Graph.from_edges([5, 7], [7, 9]))


def test_an_error_names_vertices_by_their_ids(device):
    graph = yoke.Graph.from_edges(list("abc"), list("bcb"), [1.0, 1.0, -2.0], device=device)
    with pytest.raises(yoke.InputError, match="'b' -> 'c'") as raised:
        graph.sssp("a")
    assert set(raised.value.vertices) == {"b", "c"}
