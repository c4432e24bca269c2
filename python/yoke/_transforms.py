"""What a graph gives back: other graphs, its edges, and its pickle."""

from collections.abc import Callable, Hashable
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._algorithms import Algorithms
from ._array import Array
from ._context import ExecutionContext, Placement, best_gpu_context
from ._errors import InputError, OutOfMemoryError
from ._ids import Ids
from ._matrix import Matrix
from ._parameters import _vertices
from ._progress import ProgressReporter, ShowProgress

_Graph = TypeVar("_Graph", bound="Transforms")
_Result = TypeVar("_Result")
Weights = Literal["min", "sum"] | None

_PICKLE_VERSION = 1


def _weight_choice(weights: Weights) -> _core.WeightChoice:
    if weights not in {"min", "sum", None}:
        raise InputError(f"weights must be 'min', 'sum' or None, not {weights!r}")
    return _core.WeightChoice[weights or "none"]


class Transforms(Algorithms):
    """The methods of `Graph` that make other graphs and tables from it."""

    __slots__ = ("_may_use_gpu", "_on_gpu", "_passes")
    _may_use_gpu: bool
    """The user named no device, and the graph was small enough for the CPU."""
    _on_gpu: Algorithms | None
    _passes: float

    def _hold(
        self: _Graph, native: _core.Graph, context: ExecutionContext, ids: Ids, is_auto: bool
    ) -> _Graph:
        self._native, self._context, self._ids = native, context, ids
        self._may_use_gpu = is_auto and context.gpu < 0
        self._on_gpu = None
        self._passes = 0
        return self

    def _like(self: _Graph, native: _core.Graph, ids: Ids) -> _Graph:
        return type(self).__new__(type(self))._hold(native, self._context, ids, self._may_use_gpu)

    def _call(self, method: Callable[..., _Result], *arguments: Any) -> _Result:
        with self._context.lock(), ProgressReporter() as on_progress:
            return method(on_progress, *arguments)

    def _for_work(self, passes: float) -> Algorithms:
        """The graph is copied to a GPU once the calls that one would speed up have earned that."""
        if not self._may_use_gpu or not self._native.is_worth_a_gpu(passes, True):
            return self
        self._passes += passes
        if self._on_gpu is None and self._native.is_worth_a_gpu(self._passes, False):
            self._on_gpu = self._copy_on_gpu()
            self._may_use_gpu = self._on_gpu is not None
        return self if self._on_gpu is None or self._on_gpu._context.lock.is_lost else self._on_gpu

    def _copy_on_gpu(self) -> Algorithms | None:
        context = best_gpu_context(self._context.threads)
        if context is None:
            return None
        try:
            with self._context.lock(), context.lock(), ProgressReporter() as on_progress:
                native = self._native.copy_to(context.native, on_progress)
        except OutOfMemoryError:
            return None
        return Transforms()._hold(native, context, self._ids, is_auto=False)

    def neighbors(self, vertex: Hashable, *, incoming: bool = False) -> list[Any]:
        """The ids that a vertex has arcs to, or with `incoming`, arcs from, in the order of `ids`.

        >>> yoke.Graph.from_edges(["a", "a", "b"], ["c", "b", "a"]).neighbors("a")
        ['b', 'c']
        """
        position = self._ids.position("vertex", vertex)
        found = self._call(self._native.neighbors, position, bool(incoming))
        return list(self._ids.take(np.asarray(Array(found, self._context))).tolist())

    def subgraph(self: _Graph, vertices: Any) -> _Graph:
        """Some vertices, with their ids and all the edges among them.

        `vertices` is a collection of ids, or a mask in the order of `ids`.

        >>> graph = yoke.Graph.from_edges([1, 2, 3, 3], [2, 3, 1, 4], directed=False)
        >>> graph.subgraph(graph.kcore() >= 2).ids
        range(1, 4)
        """
        if hasattr(vertices, "iloc") and vertices.dtype == bool and vertices.index.name == "vertex":
            vertices = vertices.index[vertices]  # A result's series may have been sorted.
        positions = _vertices("vertices", self._ids, vertices)
        return self._part(*self._call(self._native.subgraph, positions))

    def largest_component(
        self: _Graph, *, strong: bool = False, progress: ShowProgress = None
    ) -> _Graph:
        """The subgraph of the component with the most vertices, or of several, the earliest id.

        It ignores directions, unless `strong` asks for vertices that can all reach each other.
        """
        with self._context.lock(), ProgressReporter("largest_component", progress) as on_progress:
            return self._part(*self._native.largest_component(on_progress, bool(strong)))

    def _part(self: _Graph, native: _core.Graph, positions: _core.Array) -> _Graph:
        ids, kept = self._ids, Array(positions, self._context)
        if len(kept) == len(ids):
            return self._like(native, ids)
        return self._like(native, Ids.later(len(kept), lambda: ids.take(np.asarray(kept))))

    def reverse(self: _Graph) -> _Graph:
        """The graph with every arc turned round."""
        return self._like(self._call(self._native.reverse), self._ids)

    def to_undirected(self: _Graph) -> _Graph:
        """The graph in which every arc holds both ways.

        Two arcs between the same vertices become a repeated edge, as in `from_edges`.
        """
        return self._like(self._call(self._native.to_undirected), self._ids)

    def _matrix(self, weights: Weights) -> Matrix:
        """It may share the graph's arrays, so it must not reach the user."""
        arrays = self._call(self._native.matrix, _weight_choice(weights), True)
        native = _core.Matrix(len(self._ids), len(self._ids), *arrays, False)
        return Matrix._of(native, self._context)

    def _as_matrix(self) -> Matrix:
        """The graph as an operand of a product."""
        return self._matrix("min") if self._context.parts == 1 else Matrix(self.to_scipy())

    def to_scipy(self, weights: Weights = "min") -> Any:
        """The adjacency matrix, as a `scipy.sparse.csr_array` in the order of `ids`.

        An arc without a weight is 1. `weights` says whether an edge that was repeated has the least
        of its weights or their sum, unless `repeats` settled that. With None, every arc is 1.
        """
        return self._matrix(weights).to_scipy()

    def _edge_columns(self, weights: Weights) -> dict[str, NDArray[Any]]:
        arrays = self._call(self._native.edges, _weight_choice(weights))
        sources, targets, values = (np.asarray(Array(array, self._context)) for array in arrays)
        columns = {"source": self._ids.take(sources), "target": self._ids.take(targets)}
        return columns | {"weight": values} if len(values) else columns

    def to_pandas(self, weights: Weights = "min") -> Any:
        """A frame with a row for each edge: `source`, `target`, and `weight` if there are weights.

        An undirected edge is there once. `weights` is as for `to_scipy`.
        """
        import pandas as pd

        return pd.DataFrame(self._edge_columns(weights))

    def to_networkx(self, weights: Weights = "min") -> Any:
        """A `networkx.DiGraph` or `networkx.Graph` with all the vertices, in the order of `ids`.

        Any weights are in the attribute `weight`. `weights` is as for `to_scipy`.
        """
        import networkx as nx

        columns = [column.tolist() for column in self._edge_columns(weights).values()]
        graph = nx.DiGraph() if self._native.directed else nx.Graph()
        graph.add_nodes_from(self._ids)
        add = graph.add_weighted_edges_from if len(columns) == 3 else graph.add_edges_from
        add(zip(*columns, strict=True))
        return graph

    def __getstate__(self) -> dict[str, Any]:
        def matrix(weights: Weights) -> list[NDArray[Any]]:
            arrays = self._call(self._native.matrix, _weight_choice(weights), False)
            return [np.asarray(Array(array, self._context)) for array in arrays]

        weight_error = self._native.weight_error
        offsets, columns, weights = matrix(None if weight_error else "min")
        sums, sums_error = None, ""
        if self._native.has_open_repeats and not weight_error:
            try:
                sums = matrix("sum")[2]
            except InputError as error:
                sums_error = str(error)
        return {
            "version": _PICKLE_VERSION,
            "ids": self._ids.all,
            "directed": self._native.directed,
            "offsets": offsets.view(np.uint64),
            "columns": columns.view(np.uint32),
            "weights": weights,
            "weight_error": weight_error,
            "sums": sums,
            "sums_error": sums_error,
            "device": "cpu" if self._context.gpu < 0 and not self._may_use_gpu else None,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise InputError(
                f"the graph was pickled in format {state['version']}, but this version of Yoke "
                f"reads only format {_PICKLE_VERSION}; upgrade Yoke"
            )
        placement = Placement(state["device"], None, 1)
        context = placement.for_edges(len(state["columns"]), directed=True)
        ids = Ids(state["ids"])
        with context.lock(), ProgressReporter() as on_progress:
            native = _core.Graph.restore(
                context.native,
                on_progress,
                len(ids),
                state["offsets"],
                state["columns"],
                state["weights"],
                state["directed"],
                state["weight_error"].encode(errors="replace"),
                state["sums"],
                state["sums_error"].encode(errors="replace"),
            )
        self._hold(native, context, ids, placement.is_auto)
