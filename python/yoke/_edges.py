"""Lists of edges, from columns of ids to the numbered edges that a graph is built from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import Array, gpu_of, on_host
from ._columns import arrow_cells, id_column, is_plain, vector, weight_column, whole_numbers
from ._context import ExecutionContext, Placement
from ._errors import InputError
from ._ids import Ids, number_objects, objects
from ._progress import ProgressReporter


@dataclass
class Edges:
    """Edges between positions in `ids`, on the context's device or its host."""

    context: ExecutionContext
    ids: Ids
    native: _core.EdgeList
    directed: bool = True
    weight_error: str = ""
    """Why it is unclear what the weights are, for the algorithms that need them."""

    @classmethod
    def of_positions(
        cls, context: ExecutionContext, ids: Ids, sources: NDArray[Any], targets: NDArray[Any]
    ) -> "Edges":
        ends = (np.ascontiguousarray(end, np.uint32) for end in (sources, targets))
        return cls(context, ids, _core.EdgeList.of_positions(context.native, len(ids), *ends))

    def set_weights(self, name: str, given: Any) -> None:
        weights = weight_column(name, given, len(self.native))
        with self.context.lock(), ProgressReporter() as on_progress:
            self.native.set_weights(on_progress, name, vector(weights, self.context))

    def separate_sides(self) -> None:
        with self.context.lock(), ProgressReporter() as on_progress:
            sides = [Array(side, self.context) for side in self.native.separate_sides(on_progress)]
        joint = self.ids

        def names() -> NDArray[Any]:
            return objects(
                f"{prefix}{vertex}"
                for prefix, side in zip(_core.SIDES, sides, strict=True)
                for vertex in joint.take(np.asarray(side)).tolist()
            )

        self.ids = Ids.later(sum(map(len, sides)), names)

    def mirror(self, both_ways: NDArray[np.bool_]) -> None:
        """Adds the reverse of some edges."""
        sources, targets, weights = (
            np.asarray(Array(array, self.context)) for array in self.native.take_arrays()
        )
        again = both_ways & (sources != targets)
        ends = np.concatenate([sources, targets[again]]), np.concatenate([targets, sources[again]])
        self.native = Edges.of_positions(self.context, self.ids, *ends).native
        if len(weights):
            self.set_weights("weights", np.concatenate([weights, weights[again]]))


def _number_integers(columns: list[Any], context: ExecutionContext) -> Edges | None:
    with context.lock(), ProgressReporter() as on_progress:
        vectors = (vector(column, context) for column in columns)
        numbered = _core.number_integers(context.native, on_progress, *vectors)
    if numbered is None:
        return None
    native, listed, first, last = numbered
    if listed.dtype == "int64" and last - first + 1 == listed.size:
        return Edges(context, Ids(range(first, last + 1)), native)
    return Edges(context, Ids.later(listed.size, Array(listed, context).__array__), native)


def _is_text(column: Any) -> bool:
    """Whether it may be. The library looks at all the objects."""
    if isinstance(column, _core.ArrowData) or len(column) == 0:
        return True
    return not is_plain(column) and isinstance(column[0], str)


def _number_texts(columns: list[Any], context: ExecutionContext) -> Edges | None:
    def readable(column: Any) -> Any:
        if len(column) == 0:
            return objects(())
        if isinstance(column, _core.ArrowData):
            return column
        return np.require(column, column.dtype.newbyteorder("="), ["C", "A"])

    with context.lock(), ProgressReporter() as on_progress:
        numbered = _core.number_texts(context.native, on_progress, *map(readable, columns))
    return None if numbered is None else Edges(context, Ids(numbered[1]), numbered[0])


def _number_objects(columns: dict[str, Any], context: ExecutionContext) -> Edges:
    listed: list[Any] = []
    for name, column in columns.items():
        is_arrow = isinstance(column, _core.ArrowData)
        ids = arrow_cells(name, column, len(column)) if is_arrow else on_host(column)
        listed += (whole_numbers(name, ids) if ids.dtype.kind == "f" else ids).tolist()
    distinct, positions = number_objects(listed)
    edges = len(columns["sources"])
    return Edges.of_positions(context, distinct, positions[:edges], positions[edges : 2 * edges])


def edges_of_arrays(
    sources: Any,
    targets: Any,
    vertices: Any,
    directed: bool | None,
    bipartite: bool,
    placement: Placement,
) -> Edges:
    """The ids are sorted if they can be, and otherwise in the order of their first mention."""
    if bipartite and vertices is not None:
        raise InputError("the graph is bipartite, and vertices cannot say on which side an id is")
    if isinstance(vertices, range):
        Ids(vertices)  # Refuses too many before they are listed.
    given = {
        "sources": sources,
        "targets": targets,
        "vertices": () if vertices is None else vertices,
    }
    named = {name: id_column(name, column) for name, column in given.items()}
    columns = list(named.values())
    count = len(columns[0])
    if len(columns[1]) != count:
        raise InputError(f"there are {count} sources but {len(columns[1])} targets")
    is_directed = not bipartite if directed is None else bool(directed)
    gpu = next((gpu for gpu in map(gpu_of, (sources, targets)) if gpu >= 0), -1)
    context = placement.for_edges(count, is_directed, gpu)

    edges = None
    if all(map(is_plain, columns)):
        edges = _number_integers(columns, context)
    elif all(map(_is_text, columns)):
        edges = _number_texts(columns, context)
    edges = edges or _number_objects(named, context)
    edges.directed = is_directed
    if bipartite:
        edges.separate_sides()
    return edges
