"""Leiden and Louvain. The notes give each library's modularity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import Network, Row

GRAPHS = (*Row.graphs, "kron-18", "road-20")


def modularity(network: Network, labels: Any) -> float:
    labels, edges = np.asarray(labels, int), network.edges
    inside = np.count_nonzero(labels[edges.row] == labels[edges.col]) / edges.nnz
    shares = np.bincount(labels, np.diff(network.matrix.indptr)) / network.matrix.nnz
    return float(inside - shares @ shares)


def compare(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str:
    found = modularity(network, ours)
    np.testing.assert_allclose(ours.modularity, found, atol=1e-9)
    others = {peer: modularity(network, labels) for peer, labels in theirs.items()}
    assert found > max(others.values(), default=0) - 0.005, f"{found} against {others}"
    return ", ".join(f"{name} {each:.5f}" for name, each in ({"Yoke": found} | others).items())


def of_networkit(method: str) -> Callable[[Network], Any]:
    def run(network: Network) -> Any:
        import networkit

        partition = getattr(networkit.community, method)(network.networkit).run().getPartition()
        return partition.getVector

    return run


ROWS = [
    Row(
        "leiden",
        yoke=lambda graph, _: graph.leiden(),
        peers={
            "igraph": lambda network: network.igraph.community_leiden("modularity").membership,
            "networkit": of_networkit("ParallelLeiden"),
        },
        check=compare,
        graphs=GRAPHS,
    ),
    Row(
        "louvain",
        yoke=lambda graph, _: graph.louvain(),
        peers={
            "igraph": lambda network: network.igraph.community_multilevel().membership,
            "networkit": of_networkit("PLM"),
        },
        check=compare,
        graphs=GRAPHS,
    ),
]
