"""Spanning forests and trusses. Neither igraph's nor NetworKit's Python package has trusses."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph

from . import Network, Row


def igraph_forest(network: Network) -> Any:
    edges = network.igraph.spanning_tree(weights="weight", return_tree=False)
    return network.edges.data[edges].sum()


def networkit_forest(network: Network) -> Any:
    import networkit

    return networkit.graph.KruskalMSF(network.networkit).run().getTotalWeight()


@functools.cache
def least_weight(network: Network) -> float:
    """By SciPy, which sorts the edges. So it first gets the light ones, to rule out most others."""
    edges = network.edges

    def forest_of(chosen: Any) -> Any:
        some = edges.data[chosen], (edges.row[chosen], edges.col[chosen])
        return scipy.sparse.csgraph.minimum_spanning_tree(scipy.sparse.csr_array(some, edges.shape))

    is_light = edges.data <= np.quantile(edges.data, min(network.vertices / edges.nnz, 1))
    _, tree_of = scipy.sparse.csgraph.connected_components(forest_of(is_light), directed=False)
    return float(forest_of(is_light | (tree_of[edges.row] != tree_of[edges.col])).sum())


def is_least_forest(network: Network, ours: Any, theirs: Mapping[str, Any]) -> None:
    """It must be a spanning forest of the graph, and as light as a peer's, or else SciPy's."""
    sources, targets, weights = (np.asarray(ours[column]) for column in ours.columns)
    np.testing.assert_array_equal(network.matrix[sources, targets], weights)
    forest = scipy.sparse.csr_array((weights, (sources, targets)), network.matrix.shape)
    trees, tree_of = scipy.sparse.csgraph.connected_components(forest, directed=False)
    assert len(weights) == network.vertices - trees, "there is a cycle"
    assert (tree_of[network.edges.row] == tree_of[network.edges.col]).all(), "it does not span"
    np.testing.assert_allclose(ours.weight, weights.sum())
    for peer, weight in (theirs or {"SciPy": least_weight(network)}).items():
        np.testing.assert_allclose(ours.weight, weight, 1e-12, err_msg=peer)


def is_top_truss(network: Network, ours: Any, _: Mapping[str, Any]) -> str:
    """The edges with the highest number must have enough triangles among themselves."""
    sources, targets, numbers = (np.asarray(ours[column]) for column in ours.columns)
    assert len(numbers) == network.edges.nnz
    k = numbers.max()
    ends = sources[numbers == k], targets[numbers == k]
    top = scipy.sparse.csr_array((np.ones(len(ends[0])), ends), network.matrix.shape)
    top = top + top.T
    assert (top @ top)[ends].min() >= k - 2
    return f"up to k = {k}"


ROWS = [
    Row(
        "mst",
        yoke=lambda graph, _: graph.mst(),
        peers={"igraph": igraph_forest, "networkit": networkit_forest},
        check=is_least_forest,
        weighted=True,
        graphs=(*Row.graphs, "road-22", "kron-22", "urand-22"),
    ),
    Row("truss", yoke=lambda graph, _: graph.truss(), peers={}, check=is_top_truss),
]
