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
    assert search.to_arrow().to_pydict() == search.to_polars().to_dict(as_series=False) == expected
    assert search.to_pandas().loc["AAE"].tolist() == [2, "ORY"]
    del expected["depth"]
    assert pa.table(search[1]).to_pydict() == expected
    assert search[1].to_polars().to_dict(as_series=False) == expected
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
