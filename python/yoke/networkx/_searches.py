"""Distances from Yoke's searches, and from those the order and the tree of NetworkX's own."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._graph import Graph
from ._converted import ByNode, Snapshot

# The distances of several searches are held at once, up to this many.
_BATCH = 1 << 22


class Lengths:
    """A graph whose arcs have lengths that doubles add as NetworkX does. With no attribute, each
    is 1."""

    def __init__(self, G: Snapshot, weight: Hashable | None = None, *, least: float = 0) -> None:
        self.snapshot = G
        weights, forms = G.weights(weight)
        self.values, types = weights
        self.is_weighted = bool(types)
        are_whole = [issubclass(kind, int | np.integer) for kind in types]
        self.are_whole = all(are_whole)
        self.shortest = float(self.values.min(initial=math.inf))
        if not all(issubclass(kind, int | float | np.int64) for kind in types):
            raise NotImplementedError("Yoke takes only weights of 64 bits")
        if self.shortest < least:
            raise NotImplementedError("a weight is negative")
        with np.errstate(over="ignore"):
            self.total = float(np.abs(self.values).sum())
        if self.total >= (2**53 if any(are_whole) else math.inf):
            raise NotImplementedError("these weights are too large to add as NetworkX would")
        self.graph: Graph = forms.get("arcs", lambda: G.of_arcs(weights)) if types else G.pattern()

    def search(self, sources: Sequence[Hashable], cutoff: float | None = None) -> "Search":
        """From the nearest of the sources. A cutoff counts arcs."""
        return Search(self, sources, self._distances(self.snapshot.positions(sources), cutoff))

    def search_from_each(self, cutoff: float | None = None) -> Iterator["Search"]:
        """In batches that grow, so that the first search comes soon."""
        nodes, first = self.snapshot.nodes, 0
        while first < len(nodes):
            end = min(len(nodes), first + max(1, min(8 * first, _BATCH // len(nodes))))
            rows = self._distances(np.arange(first, end), cutoff, each=True)
            for node, row in zip(nodes[first:end], rows.reshape(end - first, -1), strict=True):
                yield Search(self, [node], row)
            first = end

    def _distances(self, sources: Any, cutoff: float | None, **options: Any) -> NDArray[np.float64]:
        if self.is_weighted:
            return np.asarray(self.graph.sssp(sources, **options))
        if cutoff is not None and not cutoff >= len(self.snapshot):
            # NetworkX goes one level further for as long as the last is below the cutoff.
            options["cutoff"] = math.ceil(cutoff) if cutoff > 0 else 0
        depths = np.asarray(self.graph.bfs(sources, **options))
        return np.where(depths < 0, math.inf, depths)


def search_with_negatives(G: Snapshot, weight: Hashable | None, source: Hashable) -> "Search":
    lengths = Lengths(G, weight, least=-math.inf)
    try:
        return lengths.search([source])
    except InputError as error:
        if not getattr(error, "vertices", None):
            raise
    raise nx.NetworkXUnbounded("Negative cycle detected.")


class Search:
    """The outcome of one search. `distances` is infinite where it did not reach."""

    def __init__(
        self, lengths: Lengths, sources: Sequence[Hashable], distances: NDArray[np.float64]
    ) -> None:
        self._lengths, self._snapshot = lengths, lengths.snapshot
        self.sources, self.distances = sources, distances

    def reaches(self, node: Hashable) -> bool:
        return bool(self.distances[self._snapshot.position(node)] < math.inf)

    def reached(self) -> list[Hashable]:
        return self._snapshot.nodes_at(self.distances < math.inf)

    def length(self, node: Hashable) -> float:
        distance = float(self.distances[self._snapshot.position(node)])
        return int(distance) if self._lengths.are_whole else distance

    def lengths(self, order: Any = None) -> ByNode:
        """In the given order of positions, or else nearest first and then in the graph's."""
        if order is None:
            order = np.flatnonzero(self.distances < math.inf)
            keys = self.distances[order]
            if self._lengths.are_whole and self._lengths.shortest >= 0 and keys.max() < 2**16:
                keys = keys.astype(np.uint16)  # NumPy sorts these by counting.
            order = order[np.argsort(keys, kind="stable")]
        values = self.distances[order]
        values = values.astype(np.int64) if self._lengths.are_whole else values
        found: ByNode = dict.fromkeys(self.sources)
        found.update(zip(self._snapshot.nodes_at(order), values.tolist(), strict=True))
        found.update(dict.fromkeys(self.sources, 0))
        return found

    def tree(self) -> tuple[list[int], list[int]]:
        """The positions in the order in which NetworkX settles them, and each position's parent.

        NetworkX settles nodes at one distance in the order in which it first reached them by a
        shortest path. The distances say which arcs lie on such paths, and which places in the
        order each distance has, so one walk over those arcs fills the places. Negative lengths
        give no such order, and then the walk is breadth-first.
        """
        distances, (sources, targets) = self.distances, self._snapshot.arcs
        count = len(distances)
        is_reached = distances < math.inf
        known = np.where(is_reached, distances, math.nan)
        tight = np.flatnonzero(known[sources] + self._lengths.values == known[targets])
        heads = targets[tight].tolist()
        ends = np.bincount(sources[tight] + 1, minlength=count + 1).cumsum().tolist()
        first_place = [0] * count
        if self._lengths.is_weighted and self._lengths.shortest >= 0:
            first_place = np.sort(distances).searchsorted(distances).tolist()

        roots = self._snapshot.positions(self.sources).tolist()
        order = roots + roots[:1] * (int(is_reached.sum()) - len(roots))
        parents = [-1] * count
        for root in roots:
            parents[root] = root
        taken = [len(roots)] + [0] * count
        for parent in order:
            for child in heads[ends[parent] : ends[parent + 1]]:
                if parents[child] < 0:
                    parents[child] = parent
                    place = first_place[child]
                    order[place + taken[place]] = child
                    taken[place] += 1
        if sum(taken) < len(order):
            raise NotImplementedError("rounding hides a shortest path")
        return order, parents

    def edges(self) -> list[tuple[Hashable, Hashable]]:
        """Those of the tree, in its order."""
        order, parents = self.tree()
        nodes = self._snapshot.nodes
        return [(nodes[parents[child]], nodes[child]) for child in order[len(self.sources) :]]

    def paths(self, *, to_source: bool = False) -> ByNode:
        return self._paths(*self.tree(), to_source=to_source)

    def lengths_and_paths(self) -> tuple[ByNode, ByNode]:
        order, parents = self.tree()
        return self.lengths(np.array(order)), self._paths(order, parents, to_source=False)

    def path(self, node: Hashable, parents: list[int] | None = None) -> list[Hashable]:
        parents = parents or self.tree()[1]
        steps = [self._snapshot.position(node)]
        while parents[steps[-1]] != steps[-1]:
            steps.append(parents[steps[-1]])
        return self._snapshot.nodes_at(steps[::-1])

    def _paths(self, order: list[int], parents: list[int], *, to_source: bool) -> ByNode:
        nodes = self._snapshot.nodes
        found: list[list[Hashable]] = [[]] * len(nodes)
        paths = {}
        for child in order:
            node, before = nodes[child], found[parents[child]]
            paths[node] = found[child] = [node, *before] if to_source else [*before, node]
        return paths
