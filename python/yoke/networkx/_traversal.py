"""Breadth-first traversals in NetworkX's own order, and the sets of nodes that they reach."""

import itertools
import operator
from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from ._components import is_acyclic
from ._converted import Snapshot
from ._local import require, require_far
from ._offers import offer
from ._paths import by_hops
from ._searches import Lengths

_Edge = tuple[Hashable, Hashable]


def _tree_edges(
    G: Snapshot, source: Hashable, depth_limit: int | None, reverse: bool = False
) -> list[_Edge]:
    return by_hops(G.backwards() if reverse else G, source, depth_limit).edges()


@offer("bfs_edges", "generic_bfs_edges")
def bfs_edges(
    G: Snapshot, source: Hashable, depth_limit: int | None, reverse: bool = False
) -> Iterator[_Edge]:
    yield from _tree_edges(G, source, depth_limit, reverse)


@offer()
def bfs_tree(G: Snapshot, source: Hashable, reverse: bool, depth_limit: int | None) -> Any:
    tree = nx.DiGraph()
    tree.add_node(source)
    tree.add_edges_from(_tree_edges(G, source, depth_limit, reverse))
    return tree


@offer()
def bfs_predecessors(G: Snapshot, source: Hashable, depth_limit: int | None) -> Iterator[_Edge]:
    edges = _tree_edges(G, source, depth_limit)
    # This gives no edge, but any warning that the function is deprecated.
    yield from nx.bfs_predecessors(G.original, source, 0, backend="networkx")
    yield from ((child, parent) for parent, child in edges)


@offer()
def bfs_successors(
    G: Snapshot, source: Hashable, depth_limit: int | None
) -> Iterator[tuple[Hashable, list[Hashable]]]:
    edges = _tree_edges(G, source, depth_limit)
    if not edges:
        yield source, []
    for parent, own in itertools.groupby(edges, operator.itemgetter(0)):
        yield parent, [child for _, child in own]


@offer()
def bfs_layers(G: Snapshot, sources: Any) -> Iterator[list[Hashable]]:
    # The order of the first layer depends on NetworkX's version.
    first: list[Hashable] = next(nx.bfs_layers(G.original, sources, backend="networkx"), [])
    require_far(G, first)
    search = Lengths(G).search(list(dict.fromkeys(first)))
    order = np.array(search.tree()[0])
    yield first
    for layer in np.split(order, np.flatnonzero(np.diff(search.distances[order])) + 1)[1:]:
        yield G.nodes_at(layer)


@offer()
def descendants_at_distance(G: Snapshot, source: Hashable, distance: int) -> set[Hashable]:
    require(isinstance(distance, int))
    return set(G.nodes_at(by_hops(G, source, distance).distances == distance))


@offer()
def descendants(G: Snapshot, source: Hashable) -> set[Hashable]:
    return set(by_hops(G, source).reached()) - {source}


@offer()
def ancestors(G: Snapshot, source: Hashable) -> set[Hashable]:
    return descendants(G.backwards(), source)


@offer()
def node_connected_component(G: Snapshot, n: Hashable) -> set[Hashable]:
    return set(by_hops(G, n).reached())


@offer()
def lowest_common_ancestor(G: Snapshot, node1: Hashable, node2: Hashable, default: Any) -> Any:
    """Of several, NetworkX gives one below the first of a set. So the sets here are filled in the
    order in which it fills its own."""
    backwards = G.backwards()
    require(node1 in G.original and node2 in G.original and is_acyclic(backwards))
    lengths, lineages = Lengths(backwards), {}
    for node in {node1, node2}:
        lineages[node] = {ancestor for _, ancestor in lengths.search([node]).edges()}
        lineages[node].add(node)
    common = lineages[node1] & lineages[node2]
    lowest, below = default, iter(common)
    while (node := next(below, None)) is not None:
        lowest, below = node, filter(common.__contains__, G.neighbours[node])
    return lowest
