"""Connected components of each kind, and the tests for trees and forests that count them."""

import graphlib
from collections.abc import Hashable, Iterator

import numpy as np

from ._converted import Positions, Snapshot
from ._local import require
from ._offers import offer


def _labels(G: Snapshot, *, strong: bool = False) -> Positions:
    """The first position in each node's component."""
    pattern = G.pattern()
    labels = pattern.strong_components() if strong else pattern.connected_components()
    return np.asarray(labels).astype(np.int64)


def groups(G: Snapshot, labels: Positions) -> dict[int, set[Hashable]]:
    """The nodes that have each label, in the order of the labels."""
    order = np.argsort(labels, kind="stable")
    nodes, ascending = G.nodes_at(order), labels[order]
    starts = np.flatnonzero(np.diff(ascending, prepend=-1)).tolist()
    members = map(nodes.__getitem__, map(slice, starts, [*starts[1:], None]))
    return dict(zip(ascending[starts].tolist(), map(set, members), strict=True))


def _count(labels: Positions) -> int:
    return int(np.count_nonzero(labels == np.arange(len(labels))))


def is_acyclic(G: Snapshot) -> bool:
    sources, targets = G.arcs
    return _count(_labels(G, strong=True)) == len(G) and not (sources == targets).any()


@offer("connected_components", "weakly_connected_components")
def connected_components(G: Snapshot) -> Iterator[set[Hashable]]:
    yield from groups(G, _labels(G)).values()


@offer("number_connected_components", "number_weakly_connected_components")
def number_connected_components(G: Snapshot) -> int:
    return _count(_labels(G))


@offer("is_connected", "is_weakly_connected")
def is_connected(G: Snapshot) -> bool:
    require(len(G))
    return not _labels(G).any()


@offer()
def strongly_connected_components(G: Snapshot) -> Iterator[set[Hashable]]:
    """Each after those that it leads to. NetworkX's method gives that, and callers rely on it."""
    labels = _labels(G, strong=True)
    members = groups(G, labels)
    order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter(dict.fromkeys(members, ()))
    sources, targets = (labels[end] for end in G.ends)
    for link in np.unique((sources * len(labels) + targets)[sources != targets]).tolist():
        order.add(*divmod(link, len(labels)))
    yield from (members[label] for label in order.static_order())


@offer()
def number_strongly_connected_components(G: Snapshot) -> int:
    return _count(_labels(G, strong=True))


@offer()
def is_strongly_connected(G: Snapshot) -> bool:
    require(len(G))
    return not _labels(G, strong=True).any()


@offer()
def is_forest(G: Snapshot) -> bool:
    require(len(G))
    return len(G.ends[0]) < len(G) and len(G.ends[0]) + number_connected_components(G) == len(G)


@offer()
def is_tree(G: Snapshot) -> bool:
    require(len(G))
    return len(G.ends[0]) == len(G) - 1 and is_connected(G)


def _has_single_parents(G: Snapshot) -> bool:
    return bool(np.bincount(G.arcs[1]).max(initial=0) <= 1)


@offer()
def is_branching(G: Snapshot) -> bool:
    return is_forest(G) and _has_single_parents(G)


@offer()
def is_arborescence(G: Snapshot) -> bool:
    return is_tree(G) and _has_single_parents(G)
