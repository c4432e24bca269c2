"""Eigenvector centrality, Katz centrality and HITS.

NetworkX stops its iterations far from their limits, and fails if they are slow. So to give its
answers, these take its very steps, as products with the graph's matrix. `Graph.eigenvector` and its
kin give the limits themselves.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from .._arguments import MAX_32
from ._converted import ByNode, Snapshot
from ._local import require, require_shared_attributes
from ._matrices import arc_matrix
from ._offers import offer
from ._preferences import many_passes, one_pass

_Values = Mapping[Hashable, float] | None
# One iteration of ARPACK's, which `max_iter` counts for the SVD, is at least so many of Yoke's.
_STEPS_PER_RESTART = 10


def _vector(G: Snapshot, values: Any) -> NDArray[np.float64]:
    require(isinstance(values, Mapping) and values.keys() == set(G.original))
    require(all(isinstance(value, int | float) for value in values.values()))
    return np.array([values[node] for node in G.nodes], float)


def _in_order_of(start: _Values, values: ByNode) -> ByNode:
    return values if start is None else {node: values[node] for node in start}


def _unit(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    """Divided by its length, whose square may be too large or small for a double."""
    largest = np.abs(vector).max()
    return vector / largest / np.sqrt(np.square(vector / largest).sum()) if largest else vector


@offer(when=many_passes(500))
def eigenvector_centrality(
    G: Snapshot, max_iter: int, tol: float, nstart: _Values, weight: Hashable | None
) -> ByNode:
    require(len(G))
    values = np.ones(len(G)) if nstart is None else _vector(G, nstart)
    require(values.sum())
    values /= values.sum()
    incoming = arc_matrix(G, weight or None).T
    with np.errstate(all="ignore"):
        for _ in range(max_iter):
            last, values = values, _unit(values + incoming @ values)
            if np.abs(values - last).sum() < len(G) * tol:
                return _in_order_of(nstart, G.by_node(values))
    raise nx.PowerIterationFailedConvergence(max_iter)


@offer(when=many_passes(500))
def katz_centrality(
    G: Snapshot,
    alpha: float,
    beta: Any,
    max_iter: int,
    tol: float,
    nstart: _Values,
    normalized: bool,
    weight: Hashable | None,
) -> ByNode:
    require(len(G) and isinstance(alpha, int | float))
    betas = beta if isinstance(beta, int | float) else _vector(G, beta)
    values = np.zeros(len(G)) if nstart is None else _vector(G, nstart)
    incoming = arc_matrix(G, weight).T
    with np.errstate(all="ignore"):
        for _ in range(max_iter):
            last, values = values, alpha * (incoming @ values) + betas
            if np.abs(values - last).sum() < len(G) * tol:
                return _in_order_of(nstart, G.by_node(_unit(values) if normalized else values))
    raise nx.PowerIterationFailedConvergence(max_iter)


@offer(when=one_pass(1000))
def hits(
    G: Snapshot, max_iter: int, tol: float, nstart: _Values, normalized: bool, method: str = "svd"
) -> tuple[ByNode, ByNode]:
    require(len(G) and max_iter > 0 and method in ("power_iteration", "svd"))
    require_shared_attributes(G)
    if method == "svd":
        hubs, authorities = _singular_vectors(G, max_iter, tol, nstart)
    else:
        hubs, authorities = _iterated_hits(G, max_iter, tol, nstart)
    if normalized:
        hubs, authorities = hubs / hubs.sum(), authorities / authorities.sum()
    return G.by_node(hubs), G.by_node(authorities)


def _iterated_hits(G: Snapshot, max_iter: int, tol: float, nstart: _Values) -> tuple[Any, Any]:
    hubs = np.ones(len(G)) if nstart is None else _vector(G, nstart)
    matrix = arc_matrix(G, "weight")
    require(hubs.sum() and matrix.data.any())
    hubs /= hubs.sum()
    incoming = matrix.T
    for _ in range(max_iter):
        authorities = incoming @ hubs
        last, hubs = hubs, matrix @ authorities
        hubs /= hubs.max()
        if np.abs(hubs - last).sum() < tol:
            return hubs, authorities / authorities.max()
    raise nx.PowerIterationFailedConvergence(max_iter)


def _singular_vectors(G: Snapshot, max_iter: int, tol: float, nstart: _Values) -> tuple[Any, Any]:
    """NetworkX's SVD does reach the limit, so Yoke's own method can stand in for it."""
    require(nstart is None and len(G) > 2 and tol > 0)
    graph, weights = G.with_strengths("weight")
    require(weights.any() and (weights >= 0).all())
    steps = min(_STEPS_PER_RESTART * max_iter, MAX_32)
    options = {"weighted": True, "tolerance": min(tol, 1e-10), "max_iterations": steps}
    (_, shares), facts, _ = graph._run("hits", options)
    require(facts["converged"])
    authorities = _unit(np.asarray(shares))
    return arc_matrix(G, "weight") @ authorities, authorities
