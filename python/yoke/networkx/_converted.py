"""A NetworkX graph as the back end holds it. NetworkX caches this until the graph changes."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from .._graph import Graph, Repeats

_Made = TypeVar("_Made")


class Weights(NamedTuple):
    values: NDArray[np.float64]
    types: set[type]


class Converted:
    """Each form of the graph is made when an algorithm first needs it. Its ids are positions."""

    __networkx_backend__ = "yoke"

    def __init__(self, graph: Any) -> None:
        self.original = graph
        self._forms: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Converted, (self.original,)  # The cache is pickled and copied with its graph.

    # NetworkX's decorators ask these.
    def is_directed(self) -> bool:
        return bool(self.original.is_directed())

    def is_multigraph(self) -> bool:
        return bool(self.original.is_multigraph())

    @functools.cached_property
    def position_of(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.original)}

    @functools.cached_property
    def nodes(self) -> list[Hashable]:
        return list(self.position_of)

    @functools.cached_property
    def ends(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The edges' sources and targets. An undirected edge is there once."""
        position_of = self.position_of
        ends = np.fromiter(
            (position_of[end] for edge in self.original.edges() for end in edge), int
        )
        return ends[0::2], ends[1::2]

    def weights(self, attribute: Hashable | None) -> Weights:
        """In the order of `ends`. Raises NotImplementedError unless they are finite numbers."""

        def read() -> Weights:
            if attribute is None:
                return Weights(np.ones(len(self.ends[0])), {int})
            given = [data.get(attribute, 1) for _, _, data in self.original.edges(data=True)]
            types = set(map(type, given))
            if all(issubclass(kind, int | float | np.integer | np.floating) for kind in types):
                values = np.array([_as_float(weight) for weight in given])
                if np.isfinite(values).all():
                    return Weights(values, types)
            raise NotImplementedError("Yoke takes only weights that are finite ints or floats")

        return self.form(("weights", attribute), read)

    def pattern(self) -> Graph:
        """Without weights, and with parallel edges as one."""
        return self.form("pattern", lambda: self._graph(None, "min"))

    def weighted(self, attribute: Hashable | None, repeats: Repeats) -> Graph:
        weights = self.weights(attribute).values
        return self.form((repeats, attribute), lambda: self._graph(weights, repeats))

    def form(self, name: Hashable, make: Callable[[], _Made]) -> _Made:
        key = (name, *place().values())
        if key not in self._forms:
            self._forms[key] = make()
        made: _Made = self._forms[key]
        return made

    def by_node(self, values: Any) -> dict[Hashable, Any]:
        return dict(zip(self.nodes, np.asarray(values).tolist(), strict=True))

    def _graph(self, weights: NDArray[np.float64] | None, repeats: Repeats) -> Graph:
        return Graph.from_edges(
            *self.ends,
            weights,
            vertices=range(len(self.nodes)),
            directed=self.is_directed(),
            repeats=repeats,
            **place(),
        )


def place() -> dict[str, Any]:
    """Where the user has told the back end to run."""
    config = nx.config.backends.yoke
    return {"device": config.device, "threads": config.threads}


def _as_float(weight: Any) -> float:
    try:
        return float(weight)
    except OverflowError:
        return np.inf
