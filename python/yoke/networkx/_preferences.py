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

_SAMPLES = 8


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
        if len(seen) >= enough or len(seen) < 2 * depth:
            return len(seen) >= enough
    return False


def many_passes(size: int) -> Preference:
    """For work that NetworkX does in many passes over the graph."""
    return lambda graph, given: _has_size(graph, size)


def one_pass(size: int, *, degree: float = 0, some: str = "") -> Preference:
    """For work on each edge that takes NetworkX longer than the conversion takes Yoke. The argument
    `some` may choose nodes, which must then be most of them."""

    def is_quicker(graph: Any, given: Mapping[str, Any]) -> bool:
        nodes = given.get(some)
        if nodes is not None and (
            nodes in graph or not isinstance(nodes, Collection) or 4 * len(nodes) < 3 * len(graph)
        ):
            return False
        is_large = _is_plain(graph, given) and _has_size(graph, size)
        return is_large and (not degree or _has_degree(graph, degree))

    return is_quicker


def once_converted(size: int, *, some: str = "") -> Preference:
    """For a pass so light that Yoke gains only if it has a copy already."""
    is_large = one_pass(size, some=some)
    return lambda graph, given: has_copy(graph) and is_large(graph, given)


def one_search(size: int) -> Preference:
    """For a search by weights, which must reach most of the graph to repay reading all of it."""

    def is_quicker(graph: Any, given: Mapping[str, Any]) -> bool:
        source = given.get("source")
        if given.get("cutoff") is not None or given.get("target") is not None:
            return False
        if not _is_plain(graph, given) or len(graph) < size or source not in graph:
            return False
        return _reaches(graph, source, 0.5 if has_copy(graph) else 0.8)

    return is_quicker


def all_searches(size: int) -> Preference:
    """For a search from each node. NetworkX's cost only what they reach, so many must reach far."""

    def is_quicker(graph: Any, given: Mapping[str, Any]) -> bool:
        limits = ("cutoff", "u", "nbunch", "sources")
        if any(given.get(name) is not None for name in limits) or len(graph) < size:
            return False
        sources = itertools.islice(graph, 0, None, len(graph) // _SAMPLES)
        far = (
            any(4 * len(seen) >= len(graph) for seen in balls(graph._adj, [source]))
            for source in sources
        )
        return sum(far) >= _SAMPLES // 2

    return is_quicker
