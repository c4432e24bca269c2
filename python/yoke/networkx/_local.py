"""Tells the calls that concern a small part of a graph, without reading the rest of it.

Any call of Yoke's takes time in proportion to the whole graph, so NetworkX answers these sooner.
"""

import math
from collections.abc import Collection, Hashable, Iterator
from typing import Any

import networkx as nx

from ._converted import Snapshot

# A part is small if the graph has this many times its nodes. NetworkX does less at each node of a
# search than for other calls.
_FEW = 16
_FEW_TO_SEARCH = 4


class LeftToNetworkXError(Exception):
    """NetworkX answers the call, even if it names the back end. That is for a call about a small
    part of the graph, and for one that is an error or has a meaning that only NetworkX gives it."""

    def __init__(self, **arguments: Any) -> None:
        """`arguments` take the place of the caller's."""
        super().__init__()
        self.arguments = arguments


def require(condition: object) -> None:
    if not condition:
        raise LeftToNetworkXError


def require_many(G: Snapshot, nodes: Any) -> None:
    """For what NetworkX calls an nbunch: None for all nodes, one node, or some."""
    if nodes is not None:
        is_several = nodes not in G.original and isinstance(nodes, Collection)
        require(is_several and _FEW * len(nodes) > len(G))


def require_shared_attributes(G: Snapshot) -> None:
    """An undirected view of a directed graph may show other attributes at each end of an edge."""
    beneath = G.original
    while isinstance(getattr(beneath, "_graph", None), nx.Graph):
        beneath = beneath._graph
        require(G.is_directed or not beneath.is_directed())


def _require_searchable(G: Snapshot, nodes: Collection[Hashable]) -> None:
    require(all(node in G.original for node in nodes))
    # To walk a filtered view takes as long as to search all of it.
    require(isinstance(G.neighbours, dict))


def require_far(
    G: Snapshot, sources: Collection[Hashable], cutoff: float | None = None, target: Any = None
) -> None:
    """That a search meets a good part of the nodes, before it meets any target."""
    _require_searchable(G, sources)
    require(target is None or (target in G.original and target not in sources))
    last = math.inf if cutoff is None else cutoff
    for depth, seen in enumerate(balls(G.neighbours, sources)):
        if _FEW_TO_SEARCH * len(seen) > len(G):
            return
        require(depth < last and target not in seen)
    raise LeftToNetworkXError


def require_apart(G: Snapshot, source: Hashable, target: Hashable) -> None:
    """That searches from both ends meet a good part of the nodes before they meet each other."""
    _require_searchable(G, [source, target])
    require(source != target)
    searches = balls(G.neighbours, [source]), balls(G.backwards().neighbours, [target])
    seen, newest = [next(search) for search in searches], [1, 1]
    while _FEW_TO_SEARCH * (len(seen[0]) + len(seen[1])) <= len(G):
        side = int(newest[0] > newest[1])
        before = len(seen[side])
        require(next(searches[side], None) and seen[0].isdisjoint(seen[1]))
        newest[side] = len(seen[side]) - before


def balls(neighbours: Any, sources: Collection[Hashable]) -> Iterator[set[Hashable]]:
    """The nodes within 0, 1, 2 and more steps, in one set that grows."""
    seen, level = set(sources), set(sources)
    while level:
        yield seen
        level = set().union(*map(neighbours.__getitem__, level)) - seen
        seen |= level
