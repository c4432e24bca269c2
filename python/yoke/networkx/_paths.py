"""Shortest paths and their lengths: by hops, by Dijkstra's rules, and by Bellman and Ford's."""

import itertools
import math
from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from ._converted import ByNode, Snapshot
from ._local import LeftToNetworkXError, require, require_apart, require_far
from ._offers import NETWORKX_VERSION, offer
from ._preferences import all_searches, one_search
from ._searches import Lengths, Search, search_with_negatives

_Path = list[Hashable]
_Weight = Hashable | None
_FromEach = Iterator[tuple[Hashable, Any]]


def by_hops(G: Snapshot, source: Hashable, cutoff: float | None = None) -> Search:
    require_far(G, [source], cutoff)
    return Lengths(G).search([source], cutoff)


def _between(G: Snapshot, source: Hashable, target: Hashable, weight: _Weight = None) -> Search:
    """For the calls that NetworkX answers by searching from both ends."""
    require_apart(G, source, target)
    search = Lengths(G, weight).search([source])
    return _require_path(search, target, f"No path between {source} and {target}.")


def _by_weights(
    G: Snapshot, source: Hashable, weight: _Weight, cutoff: Any = None, target: Hashable = None
) -> Search:
    require(cutoff is None)  # To see how far it reaches would take the search itself.
    require_far(G, [source], target=target)
    return Lengths(G, weight).search([source])


def _by_any_weights(G: Snapshot, source: Hashable, weight: _Weight) -> Search:
    require_far(G, [source])
    return search_with_negatives(G, weight, source)


def _from_each(
    G: Snapshot, weight: _Weight = None, cutoff: float | None = None, least: float = 0
) -> Iterator[tuple[Hashable, Search]]:
    """NetworkX answers if a sample of the searches all stay in small parts of the graph."""
    for source in itertools.islice(G.original, 0, None, len(G) // 8 + 1):
        try:
            if cutoff is not None or isinstance(G.neighbours, dict):
                require_far(G, [source], cutoff)
        except LeftToNetworkXError:
            continue
        searches = Lengths(G, weight, least=least).search_from_each(cutoff)
        return ((search.sources[0], search) for search in searches)
    raise LeftToNetworkXError


def _require_path(search: Search, target: Hashable, message: str) -> Search:
    if not search.reaches(target):
        raise nx.NetworkXNoPath(message)
    return search


def _lengths_and_paths(search: Search, target: Hashable, message: str) -> tuple[Any, Any]:
    """Those of all nodes, or with a target, its own."""
    if target is None:
        return search.lengths_and_paths()
    return _require_path(search, target, message).length(target), search.path(target)


@offer()
def single_source_shortest_path_length(
    G: Snapshot, source: Hashable, cutoff: float | None
) -> ByNode:
    return by_hops(G, source, cutoff).lengths()


@offer()
def single_source_shortest_path(G: Snapshot, source: Hashable, cutoff: float | None) -> ByNode:
    return by_hops(G, source, cutoff).paths()


@offer()
def single_target_shortest_path_length(G: Snapshot, target: Hashable, cutoff: float | None) -> Any:
    lengths = by_hops(G.backwards(), target, cutoff).lengths()
    if NETWORKX_VERSION >= (3, 5):
        return lengths
    # This gives the version's warning that its result will change.
    nx.single_target_shortest_path_length(G.original, target, 0, backend="networkx")
    return iter(lengths.items())


@offer()
def single_target_shortest_path(G: Snapshot, target: Hashable, cutoff: float | None) -> ByNode:
    return by_hops(G.backwards(), target, cutoff).paths(to_source=True)


@offer(when=all_searches(128))
def all_pairs_shortest_path_length(G: Snapshot, cutoff: float | None) -> _FromEach:
    for source, search in _from_each(G, None, cutoff):
        yield source, search.lengths()


@offer()
def all_pairs_shortest_path(G: Snapshot, cutoff: float | None) -> _FromEach:
    for source, search in _from_each(G, None, cutoff):
        yield source, search.paths()


@offer()
def has_path(G: Snapshot, source: Hashable, target: Hashable) -> bool:
    require_apart(G, source, target)
    return Lengths(G).search([source]).reaches(target)


@offer()
def bidirectional_shortest_path(G: Snapshot, source: Hashable, target: Hashable) -> _Path:
    """NetworkX searches from both ends, a level at a time, from the end whose last level is the
    smaller. The path goes through the first node that one search reaches and the other has seen."""
    forward = _between(G, source, target)
    searches = forward, Lengths(G.backwards()).search([target])
    sizes = [np.bincount(s.distances[s.distances < math.inf].astype(np.int64)) for s in searches]
    depths, last = [0, 0], 0
    for _ in range(int(forward.length(target))):
        last = int(sizes[0][depths[0]] > sizes[1][depths[1]])
        depths[last] += 1
    is_middle = (searches[0].distances == depths[0]) & (searches[1].distances == depths[1])
    trees = [search.tree() for search in searches]
    order = np.array(trees[last][0])
    middle = G.nodes[order[is_middle[order].argmax()]]
    there, back = (
        search.path(middle, tree[1]) for search, tree in zip(searches, trees, strict=True)
    )
    return there + back[-2::-1]


@offer(when=one_search)
def single_source_dijkstra_path_length(
    G: Snapshot, source: Hashable, cutoff: Any, weight: _Weight
) -> ByNode:
    return _by_weights(G, source, weight, cutoff).lengths()


@offer(when=one_search)
def single_source_dijkstra_path(
    G: Snapshot, source: Hashable, cutoff: Any, weight: _Weight
) -> ByNode:
    return _by_weights(G, source, weight, cutoff).paths()


@offer(when=one_search)
def single_source_dijkstra(
    G: Snapshot, source: Hashable, target: Hashable, cutoff: Any, weight: _Weight
) -> tuple[Any, Any]:
    search = _by_weights(G, source, weight, cutoff, target)
    return _lengths_and_paths(search, target, f"No path to {target}.")


@offer()
def dijkstra_path(G: Snapshot, source: Hashable, target: Hashable, weight: _Weight) -> Any:
    return single_source_dijkstra(G, source, target, None, weight)[1]


@offer()
def dijkstra_path_length(G: Snapshot, source: Hashable, target: Hashable, weight: _Weight) -> float:
    require(target is not None)
    search = _by_weights(G, source, weight, target=target)
    return _require_path(search, target, f"Node {target} not reachable from {source}").length(
        target
    )


@offer(when=all_searches(64))
def all_pairs_dijkstra_path_length(G: Snapshot, cutoff: Any, weight: _Weight) -> _FromEach:
    require(cutoff is None)
    for source, search in _from_each(G, weight):
        yield source, search.lengths()


@offer(when=all_searches(128))
def all_pairs_dijkstra_path(G: Snapshot, cutoff: Any, weight: _Weight) -> _FromEach:
    require(cutoff is None)
    for source, search in _from_each(G, weight):
        yield source, search.paths()


@offer(when=all_searches(128))
def all_pairs_dijkstra(G: Snapshot, cutoff: Any, weight: _Weight) -> _FromEach:
    require(cutoff is None)
    for source, search in _from_each(G, weight):
        yield source, search.lengths_and_paths()


@offer(when=one_search)
def single_source_bellman_ford_path_length(
    G: Snapshot, source: Hashable, weight: _Weight
) -> ByNode:
    return _by_any_weights(G, source, weight).lengths()


# Of several shortest paths, the functions that give Bellman-Ford paths may pick another than
# NetworkX's. So they run only when they are named.
@offer()
def single_source_bellman_ford_path(G: Snapshot, source: Hashable, weight: _Weight) -> ByNode:
    return _by_any_weights(G, source, weight).paths()


@offer()
def single_source_bellman_ford(
    G: Snapshot, source: Hashable, target: Hashable, weight: _Weight
) -> tuple[Any, Any]:
    require(target is None or (target in G.original and target != source))
    search = _by_any_weights(G, source, weight)
    message = f"Target {target} cannot be reached from given sources"
    return _lengths_and_paths(search, target, message)


@offer()
def bellman_ford_path(G: Snapshot, source: Hashable, target: Hashable, weight: _Weight) -> Any:
    return single_source_bellman_ford(G, source, target, weight)[1]


@offer()
def bellman_ford_path_length(
    G: Snapshot, source: Hashable, target: Hashable, weight: _Weight
) -> float:
    require(target in G.original and target != source)
    search = _by_any_weights(G, source, weight)
    return _require_path(search, target, f"node {target} not reachable from {source}").length(
        target
    )


@offer(when=all_searches(64))
def all_pairs_bellman_ford_path_length(G: Snapshot, weight: _Weight) -> _FromEach:
    for source, search in _from_each(G, weight, least=-math.inf):
        yield source, search.lengths()


@offer()
def all_pairs_bellman_ford_path(G: Snapshot, weight: _Weight) -> _FromEach:
    for source, search in _from_each(G, weight, least=-math.inf):
        yield source, search.paths()


def _from_one_end(
    G: Snapshot, source: Hashable, target: Hashable, weight: _Weight, method: str
) -> Search:
    graph, end = (G.backwards(), target) if source is None else (G, source)
    return (_by_weights if method == "dijkstra" else _by_any_weights)(graph, end, weight)


def _all_pairs(G: Snapshot, weight: _Weight, method: str, result: str) -> Any:
    if weight is None:
        return getattr(nx, f"all_pairs_shortest_{result}")(G.original, backend="yoke")
    function = getattr(nx, f"all_pairs_{method.replace('-', '_')}_{result}")
    return function(G.original, weight=weight, backend="yoke")


# NetworkX's own two general functions pass each call to one of those above, which then chooses.
@offer()
def shortest_path(
    G: Snapshot, source: Hashable, target: Hashable, weight: _Weight, method: str
) -> Any:
    require(method in ("dijkstra", "bellman-ford"))
    if source is None and target is None:
        require(NETWORKX_VERSION >= (3, 5))
        return _all_pairs(G, weight, method, "path")
    if source is None or target is None:
        return _from_one_end(G, source, target, weight, method).paths(to_source=source is None)
    if weight is None:
        return bidirectional_shortest_path(G, source, target)
    if method == "bellman-ford":
        return bellman_ford_path(G, source, target, weight)
    return _between(G, source, target, weight).path(target)


@offer()
def shortest_path_length(
    G: Snapshot, source: Hashable, target: Hashable, weight: _Weight, method: str
) -> Any:
    require(method in ("dijkstra", "bellman-ford"))
    if source is None and target is None:
        return _all_pairs(G, weight, method, "path_length")
    if source is None or target is None:
        return _from_one_end(G, source, target, weight, method).lengths()
    if weight is not None:
        length = dijkstra_path_length if method == "dijkstra" else bellman_ford_path_length
        return length(G, source, target, weight)
    return _between(G, source, target).length(target)
