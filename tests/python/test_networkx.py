import copy
import functools
import inspect
import itertools
import pickle
import random
from collections import Counter, OrderedDict
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from networkx_calls import (
    KINDS,
    assert_all_agree,
    assert_all_calls_agree,
    assert_same,
    calls_that_build,
    odd_graph,
    outcome,
    tied_graph,
)

import _yoke_networkx
import yoke
from yoke import _core
from yoke.networkx._offers import OFFERS

pytestmark = pytest.mark.filterwarnings("error:Note. conversions to backend graphs")


def test_networkx_is_told_of_every_function():
    listed = set(_yoke_networkx.info()["functions"])
    dispatched = set(nx.utils.backends._registered_algorithms)
    assert listed & dispatched == set(OFFERS)
    manual = (Path(__file__).parents[2] / "docs/networkx.md").read_text()
    assert not [name for name in listed if f"`{name}`" not in manual]


@pytest.mark.parametrize("kind", KINDS)
def test_odd_graphs_give_what_networkx_gives(device, kind, monkeypatch):
    monkeypatch.setattr(nx.config.backends.yoke, "device", device)
    for seed in (2, 1, 7, 6, 19):  # These have 0, 1, 2, 7 and 10 nodes.
        assert_all_calls_agree(odd_graph(kind, seed), seed)


@pytest.mark.parametrize("kind", KINDS)
def test_ties_between_paths_are_broken_as_networkx_breaks_them(device, kind, monkeypatch):
    monkeypatch.setattr(nx.config.backends.yoke, "device", device)
    for seed, lightest in enumerate([1] if kind().is_multigraph() else [1, -1, 0]):
        assert_all_calls_agree(tied_graph(kind, seed, lightest), seed)


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.DiGraph])
def test_betweenness_is_scaled_as_this_version_scales_it(kind):
    graph = tied_graph(kind, 0)
    for k, normalized, weight in itertools.product([None, 1, 5], [True, False], [None, "weight"]):
        options = {"G": graph, "k": k, "normalized": normalized, "weight": weight, "seed": 1}
        calls = [("betweenness_centrality", options | {"endpoints": e}) for e in (True, False)]
        assert_all_agree([*calls, ("edge_betweenness_centrality", options)])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_path_between_far_nodes_is_the_one_that_networkx_finds(kind, walks):
    rng = random.Random(1)
    edges = list(nx.grid_2d_graph(9, 6, create_using=kind).edges)
    graph = kind(rng.sample(edges, len(edges) * 9 // 10))
    for _ in range(40):
        ends = dict(zip(["source", "target"], rng.sample(list(graph), 2), strict=True))
        assert_all_agree([("bidirectional_shortest_path", {"G": graph, **ends})])
    assert walks["has_same_arcs"] >= 10  # Near ends are left to NetworkX.


def test_graphs_are_built_as_networkx_builds_them():
    for seed in range(6):
        assert_all_agree(calls_that_build(odd_graph(nx.DiGraph, seed)))


def test_a_graph_that_is_returned_shares_no_attributes_with_the_given_one():
    graph = nx.DiGraph([(0, 1, {"stops": [1]})], stops=[1])
    graph.nodes[0]["stops"] = [1]
    turned = nx.reverse(graph, backend="yoke")
    renamed = nx.relabel_nodes(graph, str, backend="yoke")
    for attributes in (turned.graph, turned.nodes[0], turned[1][0]):
        attributes["stops"].append(2)
    for attributes in (renamed.graph, renamed.nodes["0"], renamed["0"]["1"]):
        attributes["stops"] = None
    assert graph.graph == graph.nodes[0] == graph[0][1] == {"stops": [1]}
    assert renamed.pred["1"]["0"] is renamed["0"]["1"]


@pytest.mark.parametrize("normalized", [True, False])
def test_hits_by_the_svd_is_networkxs_but_for_the_sign(normalized):
    options = {"method": "svd"} if "method" in inspect.signature(nx.hits).parameters else {}
    graph = tied_graph(nx.MultiDiGraph, 0)
    ours, theirs = (
        nx.hits(graph, normalized=normalized, **options, backend=by) for by in ("yoke", "networkx")
    )
    for mine, other in zip(ours, theirs, strict=True):
        assert mine == pytest.approx({node: abs(other[node]) for node in graph}, abs=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", sorted({"leiden_communities", "louvain_communities"} & {*OFFERS}))
def test_communities_follow_the_weights_and_the_seed(kind, name):
    function = OFFERS[name].theirs
    options = {"metric": "modularity"} if "metric" in inspect.signature(function).parameters else {}
    if "leiden" in name and not options and kind().is_directed():
        pytest.skip("this version of NetworkX refuses a directed graph")
    find = functools.partial(function, **options, seed=3, backend="yoke")
    graph = nx.complete_graph("abcdef", kind)
    graph.add_weighted_edges_from([("a", "f", 90), ("b", "d", 90), ("c", "e", 90)])
    assert find(graph) == [{"a", "f"}, {"b", "d"}, {"c", "e"}]
    assert find(graph, resolution=0) == [set("abcdef")]
    assert [find(nx.empty_graph(size, kind)) for size in (0, 2)] == [[], [{0}, {1}]]
    assert find(tied_graph(kind, 0)) == find(tied_graph(kind, 0))
    with pytest.raises(NotImplementedError):
        find(graph, max_level=1)


@pytest.mark.skipif("forceatlas2_layout" not in OFFERS, reason="NetworkX does not dispatch it")
def test_a_layout_keeps_cliques_apart():
    graph = nx.barbell_graph(10, 0)
    places = nx.forceatlas2_layout(graph, seed=1, backend="yoke")
    assert list(places) == list(graph)
    assert (places[0].shape, places[0].dtype) == ((2,), np.float32)
    left, right = np.split(np.array(list(places.values())), 2)
    assert np.linalg.norm(left.mean(0) - right.mean(0)) > 2 * np.linalg.norm(left.std(0))
    assert_same(nx.forceatlas2_layout(graph, seed=1, backend="yoke"), places)


def test_a_declined_call_has_used_up_none_of_its_arguments(preferred):
    graph = nx.cycle_graph(1500)
    graph[0][1]["weight"] = 0
    assert_same(
        *(
            nx.betweenness_centrality(graph, 2, weight="weight", seed=1, backend=by)
            for by in (None, "networkx")
        )
    )
    numbers = itertools.count()
    merged = nx.relabel_nodes(graph, lambda _: next(numbers) // 2, backend="yoke")
    assert list(merged) == list(range(750))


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


def test_a_pickle_of_a_graph_holds_nothing_of_yokes():
    graph = nx.path_graph(3)
    nx.pagerank(graph, backend="yoke")
    assert b"yoke." not in pickle.dumps(graph)


def test_a_pickle_that_holds_the_released_versions_cache_still_opens():
    class Released:
        def __reduce__(self):
            return yoke.networkx._converted.Converted, (graph,)

    graph = nx.path_graph(3)
    nx.is_connected(graph, backend="yoke")
    graph.__networkx_cache__ = {"backends": {"yoke": {(False, False): Released()}}}
    twin = pickle.loads(pickle.dumps(graph))
    del twin._adj[1][2], twin._adj[2][1]
    with pytest.warns(UserWarning, match="conversions to backend graphs"):
        assert not nx.is_connected(twin, backend="yoke")


@pytest.fixture
def preferred(monkeypatch):
    monkeypatch.setattr(nx.config.backend_priority, "algos", ["yoke"])


@pytest.fixture
def always_preferred(preferred, monkeypatch):
    """Even for graphs so small that NetworkX would be quicker."""
    monkeypatch.setattr(yoke.networkx.backend, "should_run", lambda *_: True)


@pytest.fixture
def walks(monkeypatch):
    """Counts the walks over a whole graph, and the graphs that are built."""
    counts = Counter()

    def count(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *args, **kwargs: counts.update([name]) or function(*args, **kwargs)
        )

    for name in ("read_arcs", "has_same_arcs", "read_weights"):
        count(_core, name)
    count(yoke.Graph, "from_edges")
    return counts


def test_a_weight_that_is_set_in_place_counts():
    graph = nx.Graph([("a", "b", {"km": 2}), ("b", "c", {"km": 3})])

    def lengths():
        return nx.single_source_dijkstra_path_length(graph, "a", weight="km", backend="yoke")

    assert lengths() == {"a": 0, "b": 2, "c": 5}
    graph["b"]["a"]["km"] = 40
    assert lengths() == {"a": 0, "b": 40, "c": 43}
    graph["b"]["c"]["km"] = 3.0
    assert type(lengths()["c"]) is float
    graph["b"]["c"]["km"] = None
    with pytest.raises(NotImplementedError):
        lengths()


def attributes_of(graph, rng):
    return rng.choice(list(graph.edges(data=True)))[2]


def move_an_edge(graph, rng):
    u, v = rng.choice(list(graph.edges()))
    graph.remove_edge(u, v)
    graph.add_edge(u, rng.choice([node for node in graph if node != u]), weight=2)


EDITS = [
    lambda graph, rng: attributes_of(graph, rng).update(weight=rng.randrange(5, 50)),
    lambda graph, rng: attributes_of(graph, rng).clear(),
    move_an_edge,
    lambda graph, rng: graph.add_edge(0, 3, weight=0.5),
    lambda graph, rng: graph.add_node("lone"),
    lambda graph, rng: nx.relabel_nodes(graph, {5: "five"}, copy=False),
    lambda graph, rng: graph.remove_node(4),
]
ONE_CALL_FOR_EACH_FORM = [
    ("pagerank", {}),
    ("betweenness_centrality", {}),
    ("single_source_dijkstra", {"source": 0}),
    ("shortest_path", {"target": 0, "weight": "weight"}),
    ("single_target_shortest_path", {"target": 0}),
    ("strongly_connected_components", {}),
    ("overall_reciprocity", {}),
    ("adjacency_matrix", {}),
]
VIEWS = {
    "itself": lambda graph: graph,
    "shallow copy": copy.copy,
    "subgraph": lambda graph: graph.subgraph([0, 1, 3, 4, 5, 6]),
    "restricted": lambda graph: nx.restricted_view(graph, [2], []),
    "turned": lambda graph: (
        graph.reverse(copy=False) if graph.is_directed() else graph.to_directed(as_view=True)
    ),
    "undirected": lambda graph: graph.to_undirected(as_view=True),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("kind", KINDS)
def test_no_edit_leaves_an_answer_stale(kind, view):
    rng = random.Random(view)
    graph = kind()
    for u in range(7):
        for step in (1, 2, 6):
            graph.add_edge(u, (u + step) % 7, weight=rng.randrange(1, 5))
    shown = VIEWS[view](graph)
    calls = [(name, {"G": shown, **options}) for name, options in ONE_CALL_FOR_EACH_FORM]
    assert_all_calls_agree(shown, count=0)
    for edit in EDITS:
        edit(graph, rng)
        assert_all_agree(calls)


def test_a_views_filter_is_asked_at_each_call():
    closed = set()
    view = nx.subgraph_view(nx.path_graph(5), filter_node=lambda node: node not in closed)
    assert nx.number_connected_components(view, backend="yoke") == 1
    closed.add(2)
    assert nx.number_connected_components(view, backend="yoke") == 2


def test_components_are_those_of_the_graph_when_the_first_is_asked_for():
    graph = nx.path_graph(3)
    components = nx.connected_components(graph, backend="yoke")
    graph.remove_edge(0, 1)
    assert list(components) == [{0}, {1, 2}]


def test_a_graph_is_converted_again_only_as_far_as_it_has_changed(walks, monkeypatch):
    graph = nx.relabel_nodes(nx.cycle_graph(9), lambda node: 1000 + node)
    for _ in range(3):
        nx.pagerank(graph, backend="yoke")
    assert (walks["read_arcs"], walks["from_edges"]) == (1, 1)
    graph[1000][1001]["weight"] = 2
    nx.pagerank(graph, backend="yoke")
    assert (walks["read_arcs"], walks["from_edges"]) == (1, 2)
    monkeypatch.setattr(nx.config, "cache_converted_graphs", False)
    nx.pagerank(graph, backend="yoke")
    assert (walks["read_arcs"], walks["from_edges"]) == (2, 3)


@pytest.mark.parametrize("named", [{}, {"backend": "yoke"}])
def test_calls_about_a_few_nodes_do_not_read_the_whole_graph(preferred, walks, named):
    graph = nx.triangular_lattice_graph(30, 30)
    nx.add_path(graph, "xyz")
    node = (5, 5)
    for name, *args in [
        ("clustering", node),
        ("clustering", [node, "x"]),
        ("triangles", node),
        ("single_source_shortest_path_length", node, 2),
        ("single_source_dijkstra_path_length", node, 2.5),
        ("single_source_shortest_path_length", "x"),
        ("single_source_dijkstra_path_length", "x"),
        ("single_source_bellman_ford", "x"),
        ("single_target_shortest_path", node, 2),
        ("shortest_path", node, (5, 7)),
        ("dijkstra_path", node, (5, 7)),
        ("has_path", "x", node),
        ("descendants_at_distance", node, 2),
        ("node_connected_component", "x"),
        ("is_isolate", node),
        ("is_negatively_weighted", ("x", "y")),
    ]:
        function = getattr(nx, name)
        assert function(graph, *args, **named) == function(graph, *args, backend="networkx")
    assert nx.triangles(graph, iter([node]), **named) == {node: 6}
    view = nx.restricted_view(graph, ["y"], [])
    assert nx.single_source_dijkstra_path_length(view, "x", **named) == {"x": 0}
    assert len(nx.ego_graph(graph, node, **named)) == 7
    assert len(list(nx.bfs_edges(graph, node, depth_limit=1, **named))) == 6
    assert len(list(nx.jaccard_coefficient(graph, [(node, "x")], **named))) == 1
    assert len(dict(nx.all_pairs_shortest_path_length(graph, 1, **named))) == len(graph)
    assert not walks

    nx.triangles(graph, list(graph), **named)
    nx.single_source_shortest_path_length(graph, node, 12, backend="yoke")
    assert (walks["read_arcs"], walks["has_same_arcs"]) == (1, 1)


def test_a_preferred_back_end_takes_only_the_calls_that_repay_the_conversion(preferred, walks):
    small, large = nx.path_graph(5), nx.gnm_random_graph(2500, 12_000, seed=1)
    halves = nx.Graph([*large.edges, *((-1 - u, -1 - v) for u, v in large.edges)])
    nx.pagerank(small)
    nx.betweenness_centrality(small)
    nx.degree_centrality(large)
    nx.is_connected(large)
    nx.shortest_path(large, 0, 1, weight="weight")
    nx.single_source_dijkstra_path_length(halves, max(large, key=large.degree))
    assert not walks
    nx.pagerank(large)
    nx.clustering(large)
    nx.shortest_path(large, max(large, key=large.degree), weight="weight")
    assert (walks["read_arcs"], walks["has_same_arcs"]) == (1, 2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("weight", "options"),
    [
        *((weight, {}) for weight in (1e-290, 1e290, 10**30, Fraction(1, 3), np.float32(2), -0.5)),
        (1e-290, {"personalization": {"a": 1}}),
        (1, {"tol": 0}),
        (1, {"tol": float("inf")}),
        (1, {"max_iter": 0}),
        (1, {"alpha": 1.5}),
        (1, {"weight": False}),
        (1, {"nstart": {"a": 0}}),
        (1, {"dangling": {"z": 1}}),
    ],
)
def test_pagerank_ends_as_networkxs_does_whatever_it_is_given(always_preferred, weight, options):
    graph = nx.DiGraph([("a", "b", {"weight": weight}), ("b", "a"), ("a", "c"), ("b", "c")])
    ours, theirs = (outcome("pagerank", {"G": graph, **options}, by) for by in (None, "networkx"))
    assert_same(ours, theirs)


def test_a_failure_of_yokes_leaves_the_call_to_networkx(always_preferred, monkeypatch):
    monkeypatch.setattr(nx.config.backends.yoke, "device", "cuda:9999")
    graph = nx.path_graph(3)
    assert nx.is_connected(graph)
    assert list(nx.connected_components(graph)) == [{0, 1, 2}]
    with pytest.raises(NotImplementedError) as declined:
        nx.is_connected(graph, backend="yoke")
    assert isinstance(declined.value.__cause__.__cause__, yoke.Error)


def test_graphs_whose_dictionaries_do_not_tell_their_edges_are_declined(always_preferred):
    class Complete(nx.Graph):
        def __getitem__(self, node):
            return {other: {} for other in self if other != node}

    one_way = nx.subgraph_view(nx.path_graph(3), filter_edge=lambda u, v: u > v)
    for graph in (nx.path_graph(3, Complete), one_way):
        assert nx.betweenness_centrality(graph) == nx.betweenness_centrality(
            graph, backend="networkx"
        )
        with pytest.raises(NotImplementedError):
            nx.betweenness_centrality(graph, backend="yoke")


def test_a_subclass_with_mappings_of_its_own_is_read():
    class Ordered(nx.Graph):
        adjlist_outer_dict_factory = adjlist_inner_dict_factory = OrderedDict
        edge_attr_dict_factory = OrderedDict

    assert_all_calls_agree(odd_graph(Ordered, 5))


@pytest.mark.parametrize("kind", KINDS)
def test_from_networkx_reads_a_view_and_weights_of_any_real_type(kind):
    graph = kind([("c", "b", {"w": Fraction(1, 2)}), ("b", "a", {"w": Decimal(2)}), ("a", "d")])
    graph.add_edge("c", "x", w="hidden")
    converted = yoke.Graph.from_networkx(graph.subgraph("abcd"), "w")
    assert list(converted.sssp("c").items()) == [("c", 0), ("b", 0.5), ("a", 2.5), ("d", 3.5)]
    assert not yoke.Graph.from_networkx(graph).weighted
    with pytest.raises(yoke.InputError, match=r"edge \('c', 'x'\)"):
        yoke.Graph.from_networkx(graph, "w")
