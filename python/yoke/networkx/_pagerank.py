"""NetworkX's PageRank, iteration for iteration, so that it stops or fails where NetworkX does."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from .._arguments import MAX_32
from .._matrix import Matrix
from .._spgemm import Plan
from ._converted import Converted, place

_Shares = Mapping[Hashable, float] | None
_Vector = NDArray[np.float64]


def pagerank(
    G: Converted,
    alpha: float = 0.85,
    personalization: _Shares = None,
    max_iter: int = 100,
    tol: float = 1e-06,
    nstart: _Shares = None,
    weight: Hashable | None = "weight",
    dangling: _Shares = None,
) -> dict[Hashable, Any]:
    count = len(G.nodes)
    if count == 0:
        return {}
    is_uniform = personalization is None and nstart is None and dangling is None
    is_usual = 0 <= alpha <= 1 and tol >= 0 and 1 <= max_iter <= MAX_32
    if is_uniform and is_usual and (G.weights(weight).values >= 0).all():
        ranks, converged = G.weighted(weight, "sum")._pagerank(
            alpha, True, None, count * tol, max_iter, None, None
        )
        if converged:
            return G.by_node(ranks)
        raise nx.PowerIterationFailedConvergence(max_iter)

    # The library's own walk starts where it restarts, and leaves dead ends for the same places.
    walk = G.form(("walk", weight), lambda: _Walk(G, weight))
    if personalization is not None and sum(personalization.get(node, 0) for node in G.nodes) == 0:
        raise ZeroDivisionError
    restarts = _shares(G, personalization)
    exits = restarts if dangling is None else _shares(G, dangling)
    now = _shares(G, nstart)
    plan = Plan(walk.inflows, _column(now), progress=False)
    for _ in range(max_iter):
        flow = np.zeros(count)
        flow[walk.is_reached] = plan.update(walk.inflows, _column(now)).data
        last, now = (
            now,
            alpha * (flow + now[walk.is_dead_end].sum() * exits) + (1 - alpha) * restarts,
        )
        if np.abs(now - last).sum() < count * tol:
            return G.by_node(now)
    raise nx.PowerIterationFailedConvergence(max_iter)


class _Walk:
    """Entry (j, i) of `inflows` is the chance of a step from i to j."""

    def __init__(self, graph: Converted, weight: Hashable | None) -> None:
        (sources, targets), weights = graph.ends, graph.weights(weight).values
        if not graph.is_directed():
            back = sources != targets
            sources, targets = np.r_[sources, targets[back]], np.r_[targets, sources[back]]
            weights = np.r_[weights, weights[back]]
        count = len(graph.nodes)
        totals = np.bincount(sources, weights, count)
        self.is_dead_end = totals == 0
        chances = weights / np.where(self.is_dead_end, np.inf, totals)[sources]
        inflows = scipy.sparse.coo_array((chances, (targets, sources)), shape=(count, count))
        self.inflows = Matrix(inflows, **place())
        self.is_reached = np.bincount(targets, minlength=count) > 0


def _shares(graph: Converted, given: _Shares) -> _Vector:
    shares = np.array([1 if given is None else given.get(node, 0) for node in graph.nodes], float)
    shares /= shares.sum()
    return shares


def _column(values: _Vector) -> Any:
    """With an entry in every row, even for a zero, so that the pattern stays the plan's."""
    count = len(values)
    arrays = values, np.zeros(count, np.int32), np.arange(count + 1, dtype=np.int32)
    return scipy.sparse.csr_array(arrays, shape=(count, 1))
