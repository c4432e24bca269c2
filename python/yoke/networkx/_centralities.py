"""The centralities that come from shortest paths: betweenness, closeness and harmonic."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._converted import ByNode, Positions, Snapshot
from ._local import require, require_many, require_shared_attributes
from ._offers import NETWORKX_VERSION, offer
from ._preferences import many_passes
from ._searches import Lengths

_is_large = many_passes(100)
_is_very_large = many_passes(2000)


def _has_enough_sources(graph: Any, given: Mapping[str, Any]) -> bool:
    k = given.get("k")
    if k is None:
        return len(graph) >= 32 and _is_large(graph, given)
    return isinstance(k, int) and k >= 4 and _is_very_large(graph, given)


def _is_about_all_pairs(graph: Any, given: Mapping[str, Any]) -> bool:
    return len(graph) >= 64 and all(given.get(name) is None for name in ("u", "nbunch", "sources"))


def _sums(
    G: Snapshot, k: int | None, weight: Hashable | None, seed: Any, **options: Any
) -> tuple[Any, Lengths, Positions | None]:
    """Yoke's result, the lengths, and any sample of sources, which is NetworkX's own."""
    require(len(G) and (k is None or (isinstance(k, int | np.integer) and 0 < k <= len(G))))
    lengths = Lengths(G, weight)
    # This must be known before the sample is drawn, or NetworkX would draw another.
    if lengths.shortest <= lengths.total * 2**-52:
        raise NotImplementedError("a weight is 0, or too small to change the length of a path")
    sample = None if k is None or k == len(G) else G.positions(seed.sample(G.nodes, k))
    result = lengths.graph.betweenness(sources=sample, weighted=lengths.is_weighted, **options)
    return result, lengths, sample


def _over_ordered_pairs(sums: Any, lengths: Lengths, sample: Positions | None) -> NDArray[Any]:
    """Yoke halves the sums of an undirected graph, unless it was given sources."""
    return np.asarray(np.asarray(sums) * (1 if lengths.graph.directed or sample is not None else 2))


def _scale(G: Snapshot, ends: int, normalized: bool) -> float:
    """For the mean over the sources, of which there would be `ends` without a sample."""
    return 1 / (ends - 1) if normalized else ends / (1 if G.is_directed else 2)


@offer(when=_has_enough_sources)
def betweenness_centrality(
    G: Snapshot,
    k: int | None,
    normalized: bool,
    weight: Hashable | None,
    endpoints: bool,
    seed: Any,
) -> ByNode:
    result, lengths, sample = _sums(G, k, weight, seed, endpoints=endpoints)
    sums = _over_ordered_pairs(result, lengths, sample)
    # Without endpoints, a vertex's sum is over the sources other than itself.
    ends = len(G) if endpoints else len(G) - 1
    sources = np.full(len(G), float(ends))
    if sample is not None and NETWORKX_VERSION >= (3, 5):
        sources[:] = len(sample)
        if not endpoints:
            sources[sample] = len(sample) - 1 or math.nan
    elif sample is not None and (normalized or not G.is_directed):
        sources *= len(sample) / len(G)  # Before 3.5, all sums were scaled alike, or not at all.
    return G.by_node(sums / sources * _scale(G, ends, normalized) if ends > 1 else sums)


@offer(when=_has_enough_sources)
def edge_betweenness_centrality(
    G: Snapshot, k: int | None, normalized: bool, weight: Hashable | None, seed: Any
) -> ByNode:
    table, lengths, sample = _sums(G, k, weight, seed, edges=True)
    count = len(G)

    def codes(sources: Any, targets: Any) -> Positions:
        ends = np.array([sources, targets], np.int64)
        return np.asarray([count, 1] @ (ends if G.is_directed else np.sort(ends, axis=0)))

    pairs, pair_of = np.unique(codes(*G.ends), return_inverse=True)
    rows = pairs.searchsorted(codes(np.asarray(table["source"]), np.asarray(table["target"])))
    sums = np.bincount(rows, _over_ordered_pairs(table["centrality"], lengths, sample), len(pairs))
    sources = len(sample) if sample is not None and NETWORKX_VERSION >= (3, 6) else count
    scale = _scale(G, count, normalized) / sources if count > 1 else 1

    # The lightest of parallel edges share their pair's sum.
    weights, lightest = lengths.values[G.edges], np.full(len(pairs), math.inf)
    np.minimum.at(lightest, pair_of, weights)
    is_used = weights == lightest[pair_of]
    shares = is_used / np.bincount(pair_of, is_used)[pair_of]
    return dict(zip(G.original.edges, (sums[pair_of] * scale * shares).tolist(), strict=True))


@offer("bipartite.betweenness_centrality")
def bipartite_betweenness_centrality(G: Snapshot, nodes: Any) -> ByNode:
    top = set(nodes)
    require(0 < len(top) < len(G) and all(node in G.original for node in top))
    sizes = len(top), len(G) - len(top)
    largest = _largest_betweenness(*sizes), _largest_betweenness(*sizes[::-1])
    require(all(largest))
    divisors = np.full(len(G), largest[1])
    divisors[G.positions(top)] = largest[0]
    return G.by_node(np.asarray(G.pattern().betweenness()) / divisors)


def _largest_betweenness(own: int, other: int) -> float:
    """That a node can have, by the sizes of the two sides (Borgatti and Halgin, 2011)."""
    each, rest = divmod(own - 1, other)
    spread = other * (each + 1)
    return (spread * (spread + 2 * rest - each - 1) - rest * (2 * each - rest + 3)) / 2


@offer(when=_is_about_all_pairs)
def closeness_centrality(
    G: Snapshot, u: Hashable, distance: Hashable | None, wf_improved: bool
) -> ByNode:
    require(u is None and len(G))
    require_shared_attributes(G)
    lengths = Lengths(G, distance)
    return G.by_node(lengths.graph.closeness(weighted=lengths.is_weighted, wf_improved=wf_improved))


@offer(when=_is_about_all_pairs)
def harmonic_centrality(
    G: Snapshot, nbunch: Any, distance: Hashable | None, sources: Any
) -> ByNode:
    require_many(G, nbunch)
    require_many(G, sources)
    chosen = None if sources is None else set(G.original.nbunch_iter(sources))
    require(len(G) and chosen != set())
    require_shared_attributes(G)
    lengths = Lengths(G, distance)
    sums = lengths.graph.harmonic(
        weighted=lengths.is_weighted, sources=None if chosen is None else G.positions(chosen)
    )
    values = G.by_node(sums)
    return {node: values[node] or 0 for node in set(G.original.nbunch_iter(nbunch))}
