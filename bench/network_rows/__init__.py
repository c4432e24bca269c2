"""The rows of bench/network.py. Each module here has a list `ROWS`, which is found by itself.

A row says how Yoke and each peer compute one thing, and how to tell that they agree:

    Row(
        "kcore",
        yoke=lambda graph, network: graph.kcore(),
        peers={"igraph": lambda network: network.igraph.coreness()},
        check=same_values(),
    )
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse


class Network:
    """A graph on the vertices 0 to n - 1, without loops, in the forms that the libraries take."""

    def __init__(self, name: str, matrix: Any, *, directed: bool, weighted: bool) -> None:
        """`matrix` is SciPy's CSR: symmetric unless `directed`, and all ones unless `weighted`."""
        self.name = name
        self.matrix = matrix
        self.directed = directed
        self.weighted = weighted
        self.vertices: int = matrix.shape[0]

    @functools.cached_property
    def edges(self) -> Any:
        """A COO array with each edge once, in the order in which both peers number them."""
        return (self.matrix if self.directed else scipy.sparse.triu(self.matrix, 1, "csr")).tocoo()

    @functools.cached_property
    def igraph(self) -> Any:
        """Any weights are the edges' attribute "weight"."""
        import igraph

        ends = np.column_stack([self.edges.row, self.edges.col])
        graph = igraph.Graph(self.vertices, ends, self.directed)
        if self.weighted:
            graph.es["weight"] = self.edges.data.tolist()
        return graph

    @functools.cached_property
    def networkit(self) -> Any:
        import networkit

        ends = self.edges.row.astype(np.uint64), self.edges.col.astype(np.uint64)
        return networkit.GraphFromCoo(
            (self.edges.data, ends), self.vertices, weighted=self.weighted, directed=self.directed
        )


Check = Callable[[Network, Any, Mapping[str, Any]], str | None]
"""Gets Yoke's result, and the answers of the peers that finished in time, by their names. Raises
AssertionError if the result is wrong. Text that it returns, such as a modularity, is shown."""


@dataclass(frozen=True)
class Row:
    name: str
    yoke: Callable[[Any, Network], Any]
    """Gets a `yoke.Graph` of the network, on the device that is being timed."""
    peers: Mapping[str, Callable[[Network], Any]]
    """By "igraph" or "networkit", perhaps with more words after it. Each runs in another process,
    so it returns what can be pickled, or a function that makes that without being timed."""
    check: Check
    directed: bool = False
    """Whether a directed graph stays so."""
    weighted: bool = False
    """Whether the edges have weights: the file's, or else seeded whole numbers from 1 to 100."""
    graphs: Sequence[str] = ("tolokers", "soc-Slashdot0902", "cnr-2000", "USA-road-d-NY", "mdual")


def same_values(rtol: float = 1e-7, atol: float = 1e-12) -> Check:
    def check(_: Network, ours: Any, theirs: Mapping[str, Any]) -> str | None:
        for peer, values in theirs.items():
            np.testing.assert_allclose(np.asarray(ours), values, rtol, atol, err_msg=peer)
        return None if theirs else "not checked"

    return check
