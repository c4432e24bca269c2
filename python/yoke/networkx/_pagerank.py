"""NetworkX's PageRank, iteration for iteration, so that it stops or fails where NetworkX does."""

import math
import operator
from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np

from .._arguments import MAX_32
from ._converted import ByNode, Snapshot
from ._local import LeftToNetworkXError
from ._offers import offer
from ._preferences import one_pass

_Shares = Mapping[Hashable, float] | None
_EXTREME = 1e280


@offer(when=one_pass(200))
def pagerank(
    G: Snapshot,
    alpha: float,
    personalization: _Shares,
    max_iter: int,
    tol: float,
    nstart: _Shares,
    weight: Hashable | None,
    dangling: _Shares,
) -> ByNode:
    count = len(G.nodes)
    if count == 0:
        return {}
    weights, forms = G.weights(weight)
    sizes = np.abs(weights.values)
    if ((sizes > _EXTREME) | (sizes > 0) & (sizes < 1 / _EXTREME)).any():
        raise NotImplementedError("the sums or reciprocals of these weights could overflow")
    given = {"personalization": personalization, "start": nstart, "dangling": dangling}
    shares = {
        name: np.array([values.get(node, 0) for node in G.nodes], float)
        for name, values in given.items()
        if values is not None
    }
    if "personalization" in shares:
        shares.setdefault("start", np.ones(count))  # Yoke would start where walks restart.
    is_a_random_walk = (
        0 <= alpha <= 1
        and (weights.values >= 0).all()
        and all((each >= 0).all() and 0 < each.sum() < math.inf for each in shares.values())
    )
    if not (
        is_a_random_walk and 0 < count * tol < math.inf and 1 <= operator.index(max_iter) <= MAX_32
    ):
        raise LeftToNetworkXError

    graph = forms.get("edges", lambda: G.of_edges(weights, "sum"))
    options = {
        "damping": alpha,
        "weighted": True,
        "tolerance": count * tol,
        "max_iterations": max_iter,
    }
    (ranks,), facts, _ = graph._run("pagerank", options | shares)
    if not facts["converged"]:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return G.by_node(ranks)
