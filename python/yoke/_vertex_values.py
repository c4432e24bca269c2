"""Results with a value for each vertex."""

from collections.abc import Hashable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._array import adopt
from ._errors import InputError
from ._ids import Ids
from ._results import ResultValues, Tabular


class _Agreement(np.ndarray):
    """Where two results are equal, or differ. As a condition, it is that of two mappings."""

    is_true: bool | None = None

    def __bool__(self) -> bool:
        return super().__bool__() if self.is_true is None else self.is_true

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


class VertexValues(ResultValues, Mapping[Hashable, Any]):
    """A value for each vertex: a mapping from the graph's ids, and an `Array` in their order.

    The values stay on the graph's device until they are read. Where they are vertices, as parents
    and components are, the mapping and the data frames give ids, with None for none; the array
    gives positions in `Graph.ids`, with -1 for none.

    A comparison gives a NumPy array of bool in the order of the ids, and `values[mask]` selects
    with one. Arithmetic gives new `VertexValues`, on the host.

    Examples
    --------
    >>> graph = yoke.Graph.from_edges(["ann", "bo", "di"], ["bo", "cy", "ed"])
    >>> with_ann = graph.connected_components() == "ann"
    >>> (graph.degree() * 10)[with_ann].to_dict()
    {'ann': 10, 'bo': 20, 'cy': 10}
    """

    __slots__ = ("_keys",)

    def __init__(self, *positional: Any, keys: Ids | None = None, **named: Any) -> None:
        super().__init__(*positional, **named)
        self._keys = self._ids if keys is None else keys

    def __getitem__(self, vertex: Hashable | NDArray[np.bool_]) -> Any:
        if isinstance(vertex, np.ndarray) and vertex.dtype == bool:
            values = self._on_host()[vertex]
            keys = Ids(self._keys.take(np.flatnonzero(vertex)))
            return self._with(values, keys, self._are_vertices)
        position = self._keys.find(vertex)
        if position is None:
            raise KeyError(vertex)
        value = self._on_host().item(position)
        if self._are_vertices:
            return None if value < 0 else self._ids.at(value)
        return value

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._keys)

    def __contains__(self, vertex: object) -> bool:
        return self._keys.find(vertex) is not None

    __hash__ = None  # type: ignore[assignment]

    def __eq__(self, other: object) -> Any:
        return self._agreement(other, is_negated=False)

    def __ne__(self, other: object) -> Any:
        return self._agreement(other, is_negated=True)

    def values(self) -> ValuesView[Any]:
        return self.to_dict().values()

    def items(self) -> ItemsView[Hashable, Any]:
        return self.to_dict().items()

    def to_dict(self) -> dict[Hashable, Any]:
        """A plain dictionary, which is quicker than `dict(values)`."""
        return dict(zip(self._keys, self.tolist(), strict=True))

    def to_pandas(self) -> Any:
        """A `pandas.Series` whose index is the ids."""
        import pandas as pd

        index = pd.Index(self._keys.all, name="vertex", tupleize_cols=False)
        return pd.Series(self._named(self._on_host()), index, name=self._name, copy=True)

    def top(self, count: int = 10) -> dict[Hashable, Any]:
        """The vertices with the highest values, highest first. A tie goes to the earlier id."""
        values = self._numbers()
        order = np.argsort(-values, kind="stable")[:count]
        return dict(zip(self._keys.take(order).tolist(), values[order].tolist(), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.to_dict(),)

    def __repr__(self) -> str:
        shown = [self._keys.at(position) for position in range(min(len(self), 4))]
        pairs = [f"{vertex!r}: {self[vertex]!r}" for vertex in shown] + ["..."] * (len(self) > 4)
        return f"<{self._name} of {len(self):,} vertices on {self.device}: {{{', '.join(pairs)}}}>"

    def _agreement(self, other: Any, *, is_negated: bool) -> Any:
        is_result = isinstance(other, VertexValues)
        if isinstance(other, Mapping) and not (
            isinstance(other, VertexValues) and self._order_in(other) is not None
        ):
            return (self.to_dict() == dict(other.items())) != is_negated
        same = self._equals(other)
        if same is NotImplemented:
            return same
        answer = ~same if is_negated else same
        if is_result:
            answer = answer.view(_Agreement)
            answer.is_true = bool(same.all()) != is_negated
        return answer

    def _order_in(self, other: "VertexValues") -> NDArray[Any] | slice | None:
        """Where each of these vertices is in `other`; None unless both have the same vertices."""
        if other._keys is self._keys or np.array_equal(other._keys.all, self._keys.all):
            return slice(None)
        positions = [other._keys.find(vertex) for vertex in self._keys]
        return None if len(other) != len(self) or None in positions else np.array(positions)

    def _aligned(self, other: ResultValues) -> ResultValues:
        if not isinstance(other, VertexValues):
            return other
        order = self._order_in(other)
        if order is None:
            raise InputError(
                f"{self._name} and {other._name} are of different vertices; "
                "to_pandas() gives Series, which can be joined by their ids"
            )
        if isinstance(order, slice):
            return other
        return other._with(other._on_host()[order], self._keys, other._are_vertices)

    def _derived(self, values: NDArray[Any]) -> Any:
        is_like_these = values.shape == self.shape and values.dtype.kind in "iuf"
        return self._with(values, self._keys, are_vertices=False) if is_like_these else values

    def _with(self, values: NDArray[Any], keys: Ids, are_vertices: bool) -> "VertexValues":
        native = adopt(values, self._context)
        return VertexValues(native, self._context, self._ids, self._name, are_vertices, keys=keys)

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {"vertex": np.asarray(self._keys.all), self._name: self._named(self._on_host())}


class VertexColumns(tuple[VertexValues, ...], Tabular):
    """A tuple of `VertexValues`, such as depths and parents, that goes to a data frame whole."""

    def __new__(cls, columns: Iterable[VertexValues]) -> "VertexColumns":
        self = super().__new__(cls, columns)
        self._facts = self[0]._facts
        return self

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` whose index is the ids."""
        import pandas as pd

        return pd.DataFrame({column.name: column.to_pandas() for column in self})

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {name: values for column in self for name, values in column._columns().items()}
