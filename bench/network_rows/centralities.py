"""Centralities, weighted clustering and paths."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

from . import Check, Network, Row, same_values

SMALL = ("facebook_combined", "Wiki-Vote", "rome99")
"""For exact centralities, which search from every vertex."""
LARGE = ("tolokers", "soc-Slashdot0902", "USA-road-d-NY")
SAMPLES = 64


def weights(network: Network) -> str | None:
    return "weight" if network.weighted else None


def some_vertices(network: Network) -> list[int]:
    chosen: list[int] = np.random.default_rng(1).choice(network.vertices, SAMPLES, False).tolist()
    return chosen


def centrality(network: Network, name: str, *arguments: Any, **named: Any) -> Any:
    import networkit

    return getattr(networkit.centrality, name)(network.networkit, *arguments, **named).run()


def distance(network: Network, name: str, *arguments: Any) -> Any:
    import networkit

    return getattr(networkit.distance, name)(network.networkit, *arguments).run()


def same_shape(pick: Callable[[Any], Any] = np.asarray, atol: float = 1e-9) -> Check:
    """For a centrality that the libraries scale differently."""

    def check(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str | None:
        scaled = {peer: np.asarray(each) / np.max(each) for peer, each in theirs.items()}
        values = np.asarray(pick(ours))
        return same_values(1e-7, atol)(network, values / values.max(), scaled)

    return check


def igraph_closeness(network: Network) -> Any:
    """igraph gives 1 over the mean distance, without the share of the vertices that are reached."""
    values = network.igraph.closeness(weights=weights(network))

    def finish() -> Any:
        _, labels = scipy.sparse.csgraph.connected_components(network.matrix)
        return np.nan_to_num(values) * (np.bincount(labels)[labels] - 1) / (network.vertices - 1)

    return finish


def networkit_edges(network: Network) -> Any:
    network.networkit.indexEdges()
    found = centrality(network, "Betweenness", computeEdgeCentrality=True)

    def finish() -> Any:
        ends = zip(network.edges.row.tolist(), network.edges.col.tolist(), strict=True)
        return np.array(found.edgeScores())[[network.networkit.edgeId(*each) for each in ends]]

    return finish


def all_sources(*, weighted: bool) -> list[Row]:
    row = functools.partial(Row, weighted=weighted, graphs=SMALL)
    suffix = "-weighted" if weighted else ""
    return [
        row(
            "closeness" + suffix,
            lambda graph, _: graph.closeness(weighted=weighted),
            {
                "igraph": igraph_closeness,
                "networkit": lambda network: centrality(network, "Closeness", True, 1).scores,
            },
            same_values(),
        ),
        row(
            "harmonic" + suffix,
            lambda graph, _: graph.harmonic(weighted=weighted),
            {
                "igraph": lambda net: net.igraph.harmonic_centrality(weights=weights(net)),
                "networkit": lambda net: centrality(net, "HarmonicCloseness", False).scores,
            },
            same_shape(),
        ),
        row(
            "bc" + suffix,
            lambda graph, _: graph.betweenness(weighted=weighted),
            {
                "igraph": lambda network: network.igraph.betweenness(weights=weights(network)),
                "networkit": lambda network: centrality(network, "Betweenness").scores,
            },
            same_shape(),
        ),
    ]


@functools.cache
def katz_alpha(network: Network) -> float:
    """NetworKit's bounds hold only below 1 over the largest degree."""
    return 1 / (1 + float(np.diff(network.matrix.indptr).max()))


def check_katz(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str | None:
    """NetworKit leaves out the walks of no length."""
    values = np.asarray(ours)
    np.testing.assert_allclose(values, 1 + katz_alpha(network) * (network.matrix.T @ values), 1e-6)
    return same_shape(atol=1e-5)(network, values - 1, theirs)


def check_eigenvector(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str | None:
    """NetworKit stops when the eigenvalue settles, long before the vector does."""
    values = np.asarray(ours)
    np.testing.assert_allclose(network.matrix.T @ values / ours.eigenvalue, values, atol=1e-9)
    exact = {peer: each for peer, each in theirs.items() if peer == "igraph"}
    same_shape(atol=1e-6)(network, values, exact)
    return f"{ours.iterations} iterations"


def check_clustering(network: Network, ours: Any, _: Mapping[str, Any]) -> str:
    roots = (network.matrix / network.matrix.max()).power(1 / 3)
    some = some_vertices(network)
    degrees = np.diff(network.matrix.indptr)[some]
    sums = (roots[some] @ roots).multiply(roots[some]).sum(axis=1)
    expected = sums / np.maximum(degrees * (degrees - 1.0), 1)
    np.testing.assert_allclose(np.asarray(ours)[some], expected, 1e-9)
    return "igraph's is Barrat's"


def check_table(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str | None:
    finite = {peer: np.where(np.array(each) < 1e300, each, np.inf) for peer, each in theirs.items()}
    return same_values()(network, ours, finite)


def far_ends(network: Network) -> tuple[int, int]:
    return int(np.diff(network.matrix.indptr).argmax()), some_vertices(network)[0]


def some_pairs(network: Network) -> list[tuple[int, int]]:
    vertices = some_vertices(network)
    return list(zip(vertices[:16], vertices[-16:], strict=True))


def networkit_pairs(network: Network) -> Any:
    found = [distance(network, "BidirectionalDijkstra", *pair) for pair in some_pairs(network)]
    return [each.getDistance() for each in found]


def igraph_path(network: Network) -> Any:
    path = network.igraph.get_shortest_path(*far_ends(network), weights="weight")
    return lambda: float(network.matrix[path[:-1], path[1:]].sum())


@functools.cache
def tilted(network: Network) -> Any:
    """Adds a difference of heights to each weight, so that many are negative, but no cycle is."""
    arcs = network.matrix.tocoo()
    heights = np.random.default_rng(1).integers(0, 2 * arcs.data.mean(), network.vertices)
    values = arcs.data + heights[arcs.row] - heights[arcs.col]
    return Network(
        network.name,
        scipy.sparse.csr_array((values, (arcs.row, arcs.col)), arcs.shape),
        directed=True,
        weighted=True,
    )


@functools.cache
def tilted_graph(network: Network, device: str) -> Any:
    import yoke

    return yoke.Graph(tilted(network).matrix, device=device)


ROWS = [
    *all_sources(weighted=False),
    *all_sources(weighted=True),
    Row(
        "bc-edges",
        lambda graph, _: graph.betweenness(edges=True),
        {"igraph": lambda network: network.igraph.edge_betweenness(), "networkit": networkit_edges},
        same_shape(lambda table: table["centrality"]),
        graphs=SMALL,
    ),
    Row(
        "eigenvector",
        lambda graph, _: graph.eigenvector(),
        {
            "igraph": lambda network: network.igraph.eigenvector_centrality(),
            "networkit": lambda network: centrality(network, "EigenvectorCentrality").scores,
        },
        check_eigenvector,
        graphs=LARGE,
    ),
    Row(
        "katz",
        lambda graph, network: graph.katz(alpha=katz_alpha(network), normalized=False),
        {"networkit": lambda net: centrality(net, "KatzCentrality", katz_alpha(net), 0).scores},
        check_katz,
        graphs=LARGE,
    ),
    Row(
        "hits",
        lambda graph, _: graph.hits(),
        {"igraph": lambda network: network.igraph.hub_score()},
        same_shape(lambda both: both[0], 1e-6),
        directed=True,
        graphs=("Wiki-Vote", "soc-Slashdot0902", "cnr-2000"),
    ),
    Row(
        "lcc-weighted",
        lambda graph, _: graph.local_clustering(weighted=True),
        {"igraph": lambda network: network.igraph.transitivity_local_undirected(weights="weight")},
        check_clustering,
        weighted=True,
        graphs=LARGE,
    ),
    Row(
        "sssp-each",
        lambda graph, network: graph.sssp(some_vertices(network), each=True),
        {
            "igraph": lambda net: net.igraph.distances(some_vertices(net), weights="weight"),
            "networkit": lambda net: distance(net, "SPSP", some_vertices(net)).getDistances,
        },
        check_table,
        weighted=True,
        graphs=LARGE,
    ),
    Row(
        "sssp-target",
        lambda graph, network: graph.sssp(far_ends(network)[0], target=far_ends(network)[1]).length,
        {
            "igraph": igraph_path,
            "networkit": lambda net: (
                distance(net, "BidirectionalDijkstra", *far_ends(net)).getDistance
            ),
        },
        same_values(),
        weighted=True,
        graphs=LARGE,
    ),
    Row(
        "sssp-pairs",
        lambda graph, network: [graph.sssp(u, target=v)[v] for u, v in some_pairs(network)],
        {"networkit": networkit_pairs},
        check_table,
        weighted=True,
        graphs=LARGE,
    ),
    Row(
        "sssp-negative",
        lambda graph, network: tilted_graph(network, graph.device).sssp(far_ends(network)[0]),
        {"igraph": lambda net: tilted(net).igraph.distances(far_ends(net)[0], weights="weight")[0]},
        same_values(),
        weighted=True,
        graphs=LARGE,
    ),
]
