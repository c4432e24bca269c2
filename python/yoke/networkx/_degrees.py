"""What follows from counting edges: degrees, isolates, loops, reciprocity and signs."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from ._converted import ByNode, Positions, Snapshot
from ._local import require, require_many
from ._offers import offer
from ._preferences import one_pass

_is_large = one_pass(300)


def degrees(G: Snapshot) -> Positions:
    """A loop counts twice."""
    return np.bincount(np.concatenate(G.ends), minlength=len(G))


def _centrality(G: Snapshot, counts: Positions) -> ByNode:
    return G.by_node(counts * (1 / (len(G) - 1)) if len(G) > 1 else np.ones(len(G), int))


@offer()
def degree_centrality(G: Snapshot) -> ByNode:
    return _centrality(G, degrees(G))


@offer()
def out_degree_centrality(G: Snapshot) -> ByNode:
    return _centrality(G, np.bincount(G.arcs[0], minlength=len(G)))


@offer()
def in_degree_centrality(G: Snapshot) -> ByNode:
    return _centrality(G, np.bincount(G.arcs[1], minlength=len(G)))


@offer()
def is_isolate(G: Snapshot, n: Hashable) -> bool:
    """It looks at the one node, and converts nothing."""
    require(n in G.original)
    return not G.neighbours[n] and not G.backwards().neighbours[n]


@offer()
def isolates(G: Snapshot) -> Iterator[Hashable]:
    yield from G.nodes_at(degrees(G) == 0)


@offer()
def number_of_isolates(G: Snapshot) -> int:
    return int(np.count_nonzero(degrees(G) == 0))


@offer()
def number_of_selfloops(G: Snapshot) -> int:
    sources, targets = G.arcs
    return int(np.count_nonzero(sources == targets))


@offer()
def is_negatively_weighted(G: Snapshot, edge: Any, weight: Hashable | None) -> bool:
    require(edge is None)
    return bool((G.weights(weight)[0].values[G.edges] < 0).any())


@offer(when=lambda graph, given: graph.is_directed() and _is_large(graph, given))
def overall_reciprocity(G: Snapshot) -> float:
    require(G.is_directed and not G.original.is_multigraph())
    sources, targets = G.arcs
    require(len(sources))
    return int(np.count_nonzero(G.has_arcs(targets, sources) & (sources != targets))) / len(sources)


@offer()
def reciprocity(G: Snapshot, nodes: Any) -> Any:
    if nodes is None:
        return overall_reciprocity(G)
    require_many(G, nodes)
    require(G.is_directed and not G.original.is_multigraph())
    sources, targets = G.arcs
    returned = np.bincount(sources[G.has_arcs(targets, sources)], minlength=len(G))
    chosen = list(G.original.nbunch_iter(nodes))
    at = G.positions(chosen)
    counts = zip(chosen, returned[at].tolist(), degrees(G)[at].tolist(), strict=True)
    return {node: 2 * both / total if total else None for node, both, total in counts}
