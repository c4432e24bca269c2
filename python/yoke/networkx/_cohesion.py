"""What follows from shared neighbours: triangles, clustering, cores, trusses and similarity."""

import itertools
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Any

import networkx as nx
import numpy as np

from .._spgemm import spgemm
from ._builders import copy_of
from ._converted import ByNode, Snapshot, place
from ._local import require, require_many, require_shared_attributes
from ._matrices import arc_matrix
from ._offers import offer
from ._preferences import one_pass

_PAIRS_PER_BATCH = 1 << 16
_is_large = one_pass(2000)


def _require_simple(G: Snapshot, nodes: Any = None) -> None:
    require_many(G, nodes)
    require(not G.original.is_multigraph())


def _require_no_loops(G: Snapshot) -> None:
    sources, targets = G.arcs
    require((sources != targets).all())


def _chosen(G: Snapshot, values: ByNode, nodes: Any) -> ByNode:
    return values if nodes is None else {n: values[n] for n in G.original.nbunch_iter(nodes)}


@offer(when=one_pass(3000, some="nodes"))
def triangles(G: Snapshot, nodes: Any) -> ByNode:
    if nodes is not None:
        _require_simple(G, nodes)
    return _chosen(G, G.by_node(G.pattern().triangles()), nodes)


@offer(when=one_pass(1000, some="nodes"))
def clustering(G: Snapshot, nodes: Any, weight: Hashable | None) -> ByNode:
    _require_simple(G, nodes)
    if weight is None:
        # With `weighted`, a directed graph has NetworkX's definition, and not LDBC's.
        coefficients = G.pattern().local_clustering(weighted=G.is_directed)
    else:
        require_shared_attributes(G)
        graph, weights = G.with_strengths(weight)
        require(weights.any() and (weights >= 0).all())
        coefficients = graph.local_clustering(weighted=True)
    return _chosen(G, {node: value or 0 for node, value in G.by_node(coefficients).items()}, nodes)


@offer(when=one_pass(1000, some="nodes"))
def average_clustering(G: Snapshot, nodes: Any, weight: Hashable | None, count_zeros: bool) -> Any:
    values = [value for value in clustering(G, nodes, weight).values() if value or count_zeros]
    return sum(values) / len(values)


@offer(when=one_pass(1000))
def transitivity(G: Snapshot) -> float:
    """Of the ordered pairs of a node's successors, the share that an arc joins."""
    _require_simple(G)
    sources, targets = G.arcs
    others = np.bincount(sources[sources != targets])
    if G.is_directed:
        arcs = arc_matrix(G, None).copy()
        arcs.data[sources == targets] = 0
        arcs.eliminate_zeros()
        closed = int(spgemm(arcs, arcs, mask=arcs, **place()).sum())
    else:
        closed = 2 * int(np.asarray(G.pattern().triangles()).sum())
    return closed and closed / int(others @ (others - 1))


def _is_large_and_undirected(graph: Any, given: Mapping[str, Any]) -> bool:
    """Most large directed graphs have an edge in both directions, and would be declined."""
    return not graph.is_directed() and _is_large(graph, given)


@offer(when=_is_large_and_undirected)
def core_number(G: Snapshot) -> ByNode:
    _require_no_loops(G)
    if G.is_directed and G.has_arcs(*G.arcs[::-1]).any():
        raise NotImplementedError("Yoke counts an edge in both directions once, and NetworkX twice")
    return G.by_node(G.pattern().kcore())


@offer(when=one_pass(1000))
def k_truss(G: Snapshot, k: int) -> Any:
    require(isinstance(k, int | np.integer) and k < 2**32)
    require_shared_attributes(G)
    _require_no_loops(G)
    count, (sources, targets) = len(G), G.ends
    table = G.pattern().truss(k=max(k, 2))
    ends = np.sort(
        np.array([np.asarray(table["source"]), np.asarray(table["target"])], np.int64), 0
    )
    is_kept = np.isin(sources * count + targets, [count, 1] @ ends)
    return copy_of(G, np.bincount(ends.ravel(), minlength=count) > 0, is_kept)


def _has_many_pairs(graph: Any, given: Mapping[str, Any]) -> bool:
    pairs = given.get("ebunch")
    if pairs is None:
        return len(graph) >= 64
    is_long = hasattr(pairs, "__len__") and len(pairs) >= 500 and len(pairs) >= len(graph)
    return is_long and _is_large(graph, given)


@offer(when=_has_many_pairs)
def jaccard_coefficient(G: Snapshot, ebunch: Any) -> Iterator[tuple[Hashable, Hashable, float]]:
    if ebunch is None:
        return _jaccard(G, G.pattern(), nx.non_edges(G.original))
    require(isinstance(ebunch, Collection))
    require(16 * len(ebunch) > len(G))
    require(all(u in G.original and v in G.original for u, v in ebunch))
    return _jaccard(G, G.pattern(), iter(ebunch))


def _jaccard(G: Snapshot, graph: Any, pairs: Iterator[Any]) -> Iterator[Any]:
    """In NetworkX, a node with a loop is its own neighbour in the union, but is never shared."""
    sources, targets = G.arcs
    sizes = np.bincount(sources, minlength=len(G.nodes))
    loops = np.bincount(sources[sources == targets], minlength=len(G.nodes))
    size = 256
    while batch := list(itertools.islice(pairs, size)):
        size = min(4 * size, _PAIRS_PER_BATCH)
        firsts, seconds = zip(*batch, strict=True)
        u, v = G.positions(firsts), G.positions(seconds)
        table = graph.similarity(measure="common", pairs=np.column_stack([u, v]))
        shared = np.asarray(table["similarity"])
        unions = sizes[u] + sizes[v] - shared
        if loops.any():
            unions -= G.has_arcs(u, v) * (loops[u] + loops[v] * (u != v))
        scores = (shared / np.maximum(unions, 1)).astype(object)
        scores[unions == 0] = 0
        yield from zip(firsts, seconds, scores.tolist(), strict=True)
