"""The back end's copy of a NetworkX graph, which every call checks against the graph.

NetworkX would keep a converted graph until a method such as `add_edge` is called. That misses
`G[u][v]["weight"] = 2`, and every change to the graph beneath a view.
"""

import functools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from .._adjacency import Adjacency, Weights
from .._graph import Graph, Repeats
from .._ids import objects

ByNode = dict[Hashable, Any]
Positions = NDArray[np.int64]
_Made = TypeVar("_Made")

# What NetworkX's algorithms read a graph through. Yoke reads the dictionaries beneath.
_ACCESSORS = (
    *("__contains__", "__getitem__", "__iter__", "__len__", "adj", "adjacency", "degree", "edges"),
    *("nbunch_iter", "neighbors", "nodes", "pred", "predecessors", "succ", "successors"),
)


class Converted:
    """What NetworkX passes in place of a graph. It is only a handle, so it costs nothing to make
    and cannot be stale. Pickles of graphs that an earlier version has run on name this class."""

    __networkx_backend__ = "yoke"

    def __init__(self, graph: Any) -> None:
        self.original = graph

    # NetworkX's decorators ask these.
    def is_directed(self) -> bool:
        return bool(self.original.is_directed())

    def is_multigraph(self) -> bool:
        return bool(self.original.is_multigraph())

    def leave_cache(self) -> None:
        """NetworkX would warn of staleness each time that it found the handle in its cache."""
        if cache := getattr(self.original, "__networkx_cache__", None):
            cache.get("backends", {}).pop("yoke", None)


class Forms:
    """What is made from some arrays when it is first needed, such as a `Graph` on a device."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def get(self, name: Hashable, make: Callable[[], _Made]) -> _Made:
        key = (name, *place().values())
        if key not in self._made:
            self._made[key] = make()
        made: _Made = self._made[key]
        return made


class _Kept:
    """What stays in the graph's `__networkx_cache__` between calls."""

    def __init__(self, graph: Any) -> None:
        self.adjacency = Adjacency(graph)
        sources = self.adjacency.sources
        if (sources[1:] < sources[:-1]).any():
            raise NotImplementedError("the graph lists its nodes and their edges in two orders")
        self.forms = Forms()
        self.weighted: dict[Hashable, tuple[NDArray[np.float64], Forms]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()  # A copy or a pickle of the graph holds nothing of Yoke's.


class _Backwards:
    """What `Adjacency` reads of a directed graph, with each node's predecessors as neighbours."""

    def __init__(self, graph: Any) -> None:
        self._graph, self._adj = graph, graph._pred
        self.is_directed, self.is_multigraph = graph.is_directed, graph.is_multigraph

    def __iter__(self) -> Iterator[Hashable]:
        yield from self._graph


@functools.lru_cache
def _has_usual_accessors(kind: type) -> bool:
    return any(
        all(getattr(kind, name, None) is getattr(usual, name, None) for name in _ACCESSORS)
        for usual in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)
    )


def has_copy(graph: Any) -> bool:
    """Whether an earlier call has left a copy, which a later one will most likely find valid."""
    return isinstance((getattr(graph, "__networkx_cache__", None) or {}).get("yoke"), _Kept)


class Snapshot:
    """A graph as it is at one call. The ids of its `Graph`s are the nodes' positions.

    The graph is not read until an attribute needs that, so a function may first look at its other
    arguments and give the call up at no cost.
    """

    def __init__(self, graph: Any, *, is_backwards: bool = False) -> None:
        if not _has_usual_accessors(graph.__class__):
            raise NotImplementedError("the graph's class has its own way to list nodes or edges")
        self.original = graph
        self.is_directed = bool(graph.is_directed())
        self._read = _Backwards(graph) if is_backwards else graph
        self._key = "yoke backwards" if is_backwards else "yoke"

    def __len__(self) -> int:
        return len(self.original)

    def backwards(self) -> "Snapshot":
        """With the arcs reversed, in the order of the graph's own lists of predecessors."""
        return Snapshot(self.original, is_backwards=True) if self.is_directed else self

    @functools.cached_property
    def _kept(self) -> _Kept:
        cache = getattr(self.original, "__networkx_cache__", None)
        if cache is None or not nx.config.cache_converted_graphs:
            cache = {}
        kept = cache.get(self._key)
        if not isinstance(kept, _Kept) or not kept.adjacency.matches(self._read):
            kept = cache[self._key] = _Kept(self._read)
        return kept

    @property
    def neighbours(self) -> Any:
        """The graph's own mapping from each node to those that it leads to."""
        return self._read._adj

    @property
    def nodes(self) -> list[Hashable]:
        return self._kept.adjacency.nodes

    def position(self, node: Hashable) -> int:
        return int(self._kept.adjacency.position_of[node])

    def positions(self, nodes: Iterable[Hashable]) -> Positions:
        return np.fromiter(map(self._kept.adjacency.position_of.__getitem__, nodes), np.int64)

    def nodes_at(self, positions: Any) -> list[Hashable]:
        """For an array of positions, or a mask."""
        return list(self._kept.forms.get("nodes", lambda: objects(self.nodes))[positions].tolist())

    def by_node(self, values: Any) -> ByNode:
        return dict(zip(self.nodes, np.asarray(values).tolist(), strict=True))

    @functools.cached_property
    def arcs(self) -> tuple[Positions, Positions]:
        """Sources, which ascend, and targets. An undirected edge is there from both ends."""
        arcs = self._kept.adjacency
        return arcs.sources.astype(np.int64), arcs.targets.astype(np.int64)

    @functools.cached_property
    def edges(self) -> slice | NDArray[np.bool_]:
        """An index that picks the arcs that `G.edges` lists, in its order."""
        return self._kept.adjacency.edges()

    @functools.cached_property
    def ends(self) -> tuple[Positions, Positions]:
        """The edges' sources and targets."""
        sources, targets = self.arcs
        return sources[self.edges], targets[self.edges]

    def has_arcs(self, sources: Positions, targets: Positions) -> NDArray[np.bool_]:
        count = len(self.nodes)
        known = self._kept.forms.get("codes", lambda: np.sort(self.arcs[0] * count + self.arcs[1]))
        codes = sources * count + targets
        return np.asarray(known.searchsorted(codes, "right") > known.searchsorted(codes))

    def weights(self, attribute: Hashable | None) -> tuple[Weights, Forms]:
        """The arcs' weights, and what has been made from these very values. Raises
        NotImplementedError unless they are finite ints or floats."""
        adjacency = self._kept.adjacency
        if attribute is None:
            weights = Weights(np.ones(len(adjacency.sources)), set())
        else:
            weights = adjacency.weights(self._read, attribute)
        usual = int | float | np.integer | np.floating
        are_usual = all(issubclass(kind, usual) for kind in weights.types)
        if not are_usual or not np.isfinite(weights.values).all():
            raise NotImplementedError("Yoke takes only weights that are finite ints or floats")
        last = self._kept.weighted.get(attribute)
        if last is None or not np.array_equal(last[0], weights.values):
            last = self._kept.weighted[attribute] = weights.values, Forms()
        return weights, last[1]

    def pattern(self) -> Graph:
        """Without weights, and with parallel edges as one."""
        return self._kept.forms.get("pattern", lambda: self.of_edges(None, "min"))

    def with_strengths(self, attribute: Hashable | None) -> tuple[Graph, NDArray[np.float64]]:
        """With the sum of parallel edges' weights. The arcs' weights come with it."""
        weights, forms = self.weights(attribute)
        return forms.get("edges", lambda: self.of_edges(weights, "sum")), weights.values

    def of_edges(self, weights: Weights | None, repeats: Repeats) -> Graph:
        values = None if weights is None else weights.values[self.edges]
        return self._graph(*self.ends, values, directed=self.is_directed, repeats=repeats)

    def of_arcs(self, weights: Weights) -> Graph:
        """Directed, with the lightest of parallel arcs, as NetworkX's searches see any graph."""
        return self._graph(*self.arcs, weights.values, directed=True, repeats="min")

    def _graph(self, sources: Any, targets: Any, weights: Any, **options: Any) -> Graph:
        vertices = range(len(self.nodes))
        return Graph.from_edges(sources, targets, weights, vertices=vertices, **options, **place())


def place() -> dict[str, Any]:
    """Where the user has told the back end to run."""
    config = nx.config.backends.yoke
    return {"device": config.device, "threads": config.threads}
