"""Calls of every function of the NetworkX back end, and a strict comparison of their outcomes."""

import inspect
import itertools
import random
import warnings
from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from yoke.networkx._offers import NETWORKX_VERSION, OFFERS

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
RANDOMISED = {"forceatlas2_layout", "leiden_communities", "louvain_communities"}


def odd_graph(kind, seed):
    """With loops, repeats, lone nodes, missing and zero weights, and nodes of several types."""
    rng = random.Random(seed)
    nodes = rng.sample([*range(6), "a", "b", (1, 2), 2.5], rng.choice([0, 1, 2, 3, 7, 10]))
    graph = kind(name="odd")
    graph.add_nodes_from(nodes, colour="red")
    for _ in range(rng.randrange(2 * len(nodes) + 1)):
        u, v = rng.choices(nodes, k=2)
        if u != v or seed % 2:
            graph.add_edge(
                u, v, **rng.choice([{}, {"weight": 0}, {"weight": (3, 0.3)[seed % 3 > 0]}])
            )
    return graph


def tied_graph(kind, seed, lightest=1):
    """With many equal paths, in an order that is not that of the nodes. If odd, it has no cycle."""
    rng = random.Random(seed)
    graph = kind()
    graph.add_nodes_from(rng.sample(range(24), 24))
    for _ in range(70):
        u, v = rng.sample(range(24), 2)
        graph.add_edge(*(sorted((u, v)) if seed % 2 else (u, v)), weight=rng.randint(lightest, 3))
    return graph


def variants(graph):
    """For each of NetworkX's parameters, the values to try in place of its default."""
    nodes = list(graph)
    first, last = (nodes[0], nodes[-1]) if nodes else ("absent", "absent")
    most, every = nodes[:0:-1], dict(zip(nodes[::-1], itertools.cycle([1, 0, 3])))
    starts = [dict(zip(nodes, [1, 0, 3], strict=False)), every]
    ends = [first, last, "absent"]
    return {
        **dict.fromkeys(["source", "n", "node1", "u"], ends),
        **dict.fromkeys(["target", "node2"], (last, *nodes[1:4], "absent")),
        **dict.fromkeys(["nodes", "nbunch", "sources"], (most, first, [first, "absent"])),
        **dict.fromkeys(["cutoff", "radius"], (-1, 0, 1.5, 2)),
        **dict.fromkeys(["personalization", "nstart", "dangling"], starts),
        **dict.fromkeys(["normalized", "center", "count_zeros", "wf_improved"], (False,)),
        **dict.fromkeys(["endpoints", "reverse", "undirected"], (True,)),
        "alpha": [0.05],
        "beta": [2, every],
        "column_order": [nodes[1::2]],
        "depth_limit": [0, 2],
        "distance": ["weight", 0, 2],
        "dtype": [np.float32, int, bool],
        "ebunch": [list(itertools.product(nodes[:6], repeat=2)), [(first, "absent")]],
        "first_label": [-2],
        "format": ["coo", "csc", "no such"],
        "k": [3, 1, 2, 4, len(graph)],
        "label_attribute": ["old"],
        "mapping": [repr, {first: "new"}, {first: last}],
        "max_iter": [4],
        "method": ["bellman-ford", "svd"],
        "nodelist": [nodes[::-1], most, nodes + most],
        "nonedge": [-1, 0.5],
        "ordering": ["sorted", "increasing degree", "decreasing degree"],
        "row_order": [nodes[::2], most],
        "tol": [1e-3],
        "weight": [None, "weight"],
    }


def calls_on(graph, rng, count):
    """For each function, its plainest call and so many with random options."""
    choices = variants(graph)
    for name, offered in OFFERS.items():
        parameters = inspect.signature(offered.theirs).parameters
        if "G" not in parameters or name in RANDOMISED:
            continue
        known = [each for each in parameters if each in choices]
        plain = {p: choices[p][0] for p in known if parameters[p].default is parameters[p].empty}
        plain |= {"seed": 1} if "seed" in parameters else {}
        yield name, plain
        for _ in range(count if known else 0):
            yield name, plain | {p: rng.choice(choices[p]) for p in known if rng.random() < 0.5}


def calls_that_build(graph):
    frame = pd.DataFrame(
        [(u, v, weight, "x") for u, v, weight in graph.edges(data="weight", default=2)] * 2,
        columns=["source", "target", "weight", "note"],
    )
    frame["weight"] += np.arange(len(frame))
    for kind in (None, nx.DiGraph, nx.MultiGraph):
        lists = {node: list(graph[node]) for node in list(graph)[1:]}
        yield "from_dict_of_lists", {"d": lists, "create_using": kind}
        for names in (None, True, "weight", ["note", "absent"]):
            yield "from_pandas_edgelist", {"df": frame, "edge_attr": names, "create_using": kind}
        for form in ("csr", "csc", "coo") if graph else ():
            matrix = nx.to_scipy_sparse_array(graph, format=form)
            yield "from_scipy_sparse_array", {"A": matrix, "create_using": kind}
            yield "from_biadjacency_matrix", {"A": matrix.tocsc()[:, 1:], "create_using": kind}


def outcome(name, options, backend):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            result = OFFERS[name].theirs(**options, backend=backend)
            return list(result) if isinstance(result, Iterator) else result
    except Exception as error:
        return error


def assert_same(ours, theirs, *, is_ordered=True, is_typed=True):
    if isinstance(theirs, int | float):
        assert ours == theirs or ours == pytest.approx(theirs, abs=1e-9, nan_ok=True)
        assert not is_typed or type(ours) is type(theirs)
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, nx.Graph):
        parts = ("graph", "_node", "_adj", "_pred")
        ours, theirs = ([getattr(graph, p, None) for p in parts] for graph in (ours, theirs))
    if scipy.sparse.issparse(theirs):
        assert ours.nnz == theirs.nnz
        ours, theirs = ours.toarray(), theirs.toarray()
    if isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(ours, theirs, strict=True, rtol=1e-6)
    elif isinstance(theirs, dict):
        assert list(ours) == list(theirs) if is_ordered else ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key], is_ordered=is_ordered, is_typed=is_typed)
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, is_ordered=is_ordered, is_typed=is_typed)
    else:
        assert str(ours) == str(theirs) if isinstance(theirs, Exception) else ours == theirs


def as_lengths(result, graph, weight):
    """With each path replaced by its ends and its length."""
    if isinstance(result, dict):
        return {node: as_lengths(value, graph, weight) for node, value in result.items()}
    if not isinstance(result, list | tuple):
        return result
    if isinstance(result, tuple) or not result or not all(each in graph for each in result):
        return [as_lengths(each, graph, weight) for each in result]
    steps = (graph[u][v] for u, v in itertools.pairwise(result))
    steps = (step.values() if graph.is_multigraph() else [step] for step in steps)
    return result[0], result[-1], sum(min(edge.get(weight, 1) for edge in step) for step in steps)


def may_decline(name, options):
    """As the manual lists."""
    graph = options["G"]
    weights = [weight for *_, weight in graph.edges(data="weight", default=1)]
    if "betweenness" in name:
        return min(weights, default=1) <= 0
    if name == "core_number":
        return graph.is_directed()
    is_a_search = "dijkstra" in name or "shortest" in name or name.startswith(("clo", "harm"))
    return is_a_search and min(weights, default=1) < 0


def assert_agrees(name, options):
    graph = options.get("G")
    ours, theirs = (outcome(name, options, backend) for backend in ("yoke", "networkx"))
    if isinstance(ours, NotImplementedError):
        assert may_decline(name, options) or isinstance(options.get("distance"), bool), ours
        return
    if name == "strongly_connected_components" and graph.is_directed():
        turn = {node: turn for turn, nodes in enumerate(ours) for node in nodes}
        assert all(turn[u] >= turn[v] for u, v in graph.edges())
        ours, theirs = (set(map(frozenset, each)) for each in (ours, theirs))
    if name == "hits" and (NETWORKX_VERSION < (3, 7) or options.get("method") == "svd"):
        return  # ARPACK starts at random, so this has a test of its own.
    if name == "single_target_shortest_path_length" and isinstance(theirs, list):
        ours, theirs = dict(ours), dict(theirs)
    has_both_ends = name == "shortest_path" and {"source", "target"} <= options.keys()
    is_bellman_ford = "bellman" in name or options.get("method") == "bellman-ford"
    if is_bellman_ford or (has_both_ends and options.get("weight")):
        weight = options.get("weight", None if name == "shortest_path" else "weight")
        ours, theirs = (as_lengths(each, graph, weight) for each in (ours, theirs))
    is_mixed = graph is not None and any(type(e[-1]) is float for e in graph.edges(data="weight"))
    has_old_order = NETWORKX_VERSION < (3, 6) and ("dijkstra" in name or name == "shortest_path")
    assert_same(
        ours,
        theirs,
        is_ordered=not (is_bellman_ford or has_old_order or name.endswith("_length")),
        is_typed=not (is_mixed and ("path" in name or "dijkstra" in name or is_bellman_ford)),
    )


def assert_all_agree(calls):
    try:
        for call in calls:
            assert_agrees(*call)
    except AssertionError as error:
        raise AssertionError(f"the outcomes differ for {call}") from error


def assert_all_calls_agree(graph, seed=0, count=1):
    calls = calls_on(graph, random.Random(seed), count)
    assert_all_agree((name, {"G": graph, **options}) for name, options in calls)
