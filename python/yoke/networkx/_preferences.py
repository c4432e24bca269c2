"""When Yoke takes a call that does not name it: only if it should be quicker, conversion included.

A graph's size here is its nodes plus its arcs. Each function's least size is where Yoke's fixed
costs are repaid, as `bench/networkx_backend.py` shows them.
"""

import itertools
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from ._converted import has_copy
from ._local import balls
from ._offers import Preference

_NODES_TO_SEARCH = 2000
# With fewer arcs at each node, a search is no quicker than the dictionaries of its result are made.
_DEGREE_TO_SEARCH = 4.5


def _has_size(graph: Any, size: int) -> bool:
    return len(graph) >= size or len(graph) + sum(map(len, graph._adj.values())) >= size


def _is_plain(graph: Any, given: Mapping[str, Any]) -> bool:
    """Yoke walks a graph several times, which is slow through a view's filters."""
    return isinstance(graph._adj, dict) and not callable(given.get("weight"))


def _has_degree(graph: Any, degree: float) -> bool:
    """On average, by a sample of the nodes."""
    rows = list(itertools.islice(graph._adj.values(), 0, None, len(graph) // 256 + 1))
    return sum(map(len, rows)) >= degree * len(rows)


def _reaches(graph: Any, source: Hashable, share: float) -> bool:
    """Gives up on a thin graph, where this search would cost as much as the call."""
    enough = share * len(graph)
    for depth, seen in enumerate(balls(graph._adj, [source])):
        if len(seen) >= enough or len(seen) < 8 * (depth - 8):
            return len(seen) >= enough
    return False


def many_passes(size: int) -> Preference:
    """For work that NetworkX does in many passes over the graph."""
    return lambda graph, given: _has_size(graph, size)


def one_pass(size: int, *, some: str = "") -> Preference:
    """For work on each edge that takes NetworkX longer than the conversion takes Yoke. The argument
    `some` may choose nodes, which must then be most of them."""

    def is_quicker(graph: Any, given: Mapping[str, Any]) -> bool:
        nodes = given.get(some)
        if nodes is not None and (
            nodes in graph or not isinstance(nodes, Collection) or 4 * len(nodes) < 3 * len(graph)
        ):
            return False
        return _is_plain(graph, given) and _has_size(graph, size)

    return is_quicker


def one_search(graph: Any, given: Mapping[str, Any]) -> bool:
    """For a search by weights, which must reach most of the graph to repay reading all of it.

    Each check costs a small share of what those before it have shown that the call will cost.
    """
    if given.get("cutoff") is not None or given.get("target") is not None:
        return False
    source, neighbours = given.get("source"), graph._adj
    return (
        type(neighbours) is dict
        and len(neighbours) >= _NODES_TO_SEARCH
        and source in graph
        and len(neighbours[source]) >= _DEGREE_TO_SEARCH
        and not callable(given.get("weight"))
        and _reaches(graph, source, 1 / 64)
        and _has_degree(graph, _DEGREE_TO_SEARCH)
        and _reaches(graph, source, 0.5 if has_copy(graph) else 0.8)
    )


def all_searches(size: int) -> Preference:
    """For a search from each node. NetworkX's cost only what they reach, so two of a sample of
    three must reach far."""

    def reaches_far(graph: Any, source: Hashable) -> bool:
        return any(4 * len(seen) >= len(graph) for seen in balls(graph._adj, [source]))

    def is_quicker(graph: Any, given: Mapping[str, Any]) -> bool:
        if len(graph) < size or given.get("cutoff") is not None:
            return False
        early, middle, late = list(graph)[len(graph) // 6 :: len(graph) // 3][:3]
        verdict = reaches_far(graph, early)
        return verdict if verdict == reaches_far(graph, middle) else reaches_far(graph, late)

    return is_quicker
