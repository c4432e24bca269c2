"""Leiden and Louvain. The notes give each library's modularity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import Network, Row

GRAPHS = (*Row.graphs, "kron-18", "road-20")
SEEDS = range(8)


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


def networkit_by_seed(network: Network) -> Any:
    import networkit

    found = []
    for seed in SEEDS:
        networkit.setSeed(seed, False)
        found.append(of_networkit("ParallelLeiden")(network))
    return lambda: [labels() for labels in found]


def compare_seeds(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str:
    found = {
        name: np.array([modularity(network, labels) for labels in runs])
        for name, runs in {"Yoke": ours, **theirs}.items()
    }
    np.testing.assert_allclose([each.modularity for each in ours], found["Yoke"], atol=1e-9)
    return ", ".join(
        f"{name} {each.mean():.6f} ({each.min():.6f} to {each.max():.6f})"
        for name, each in found.items()
    )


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
        "leiden-seeds",
        yoke=lambda graph, _: [graph.leiden(seed=seed) for seed in SEEDS],
        peers={"networkit": networkit_by_seed},
        check=compare_seeds,
        graphs=("USA-road-d-NY",),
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
