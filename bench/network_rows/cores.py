"""Core numbers, which show what a row looks like at its simplest."""

from typing import Any

from . import Network, Row, same_values


def networkit_cores(network: Network) -> Any:
    import networkit

    return networkit.centrality.CoreDecomposition(network.networkit).run().scores


ROWS = [
    Row(
        "kcore",
        yoke=lambda graph, _: graph.kcore(),
        peers={"igraph": lambda network: network.igraph.coreness(), "networkit": networkit_cores},
        check=same_values(),
    )
]
