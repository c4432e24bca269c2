"""ForceAtlas2. Neither peer has it, so igraph runs as many iterations of its fastest layout."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import Network, Row

ITERATIONS = 100


def edge_length(network: Network, places: Any) -> float:
    """The mean length of an edge over that between random vertices: 1 for random places."""
    ends = network.edges.row, network.edges.col
    shuffled = np.random.default_rng(1).permutation(ends[1])
    lengths = [np.hypot(*(places[ends[0]] - places[each]).T).mean() for each in (ends[1], shuffled)]
    return float(lengths[0] / lengths[1])


def check(network: Network, ours: Any, theirs: Mapping[str, Any]) -> str:
    length = edge_length(network, np.column_stack(ours))
    assert length < 0.9, f"edges are {length:.2f} times as long as in a random layout"
    others = "".join(f" / {edge_length(network, places):.2f}" for places in theirs.values())
    return f"edge length {length:.2f}{others}"


def fruchterman_reingold(network: Network) -> Any:
    found = network.igraph.layout_fruchterman_reingold(niter=ITERATIONS, grid=True)
    return lambda: np.array(found.coords)


ROWS = [
    Row(
        "layout",
        yoke=lambda graph, _: graph.layout(iterations=ITERATIONS),
        peers={"igraph": fruchterman_reingold},
        check=check,
    )
]
