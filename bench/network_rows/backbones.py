"""Spanning forests and trusses. Neither igraph's nor NetworKit's Python package has trusses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse

from . import Network, Row


def igraph_forest(network: Network) -> Any:
    edges = network.igraph.spanning_tree(weights="weight", return_tree=False)
    return network.edges.data[edges].sum()


def networkit_forest(network: Network) -> Any:
    import networkit

    return networkit.graph.KruskalMSF(network.networkit).run().getTotalWeight()


def same_weight(_: Network, ours: Any, theirs: Mapping[str, Any]) -> str | None:
    for peer, weight in theirs.items():
        np.testing.assert_allclose(ours.weight, weight, err_msg=peer)
    return None if theirs else "not checked"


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
        check=same_weight,
        weighted=True,
    ),
    Row("truss", yoke=lambda graph, _: graph.truss(), peers={}, check=is_top_truss),
]
