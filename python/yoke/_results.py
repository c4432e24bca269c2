"""What all results of graph algorithms share: facts, ids, operators, and the way to data frames."""

import numbers
import operator
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import Array, gpu_of, on_host
from ._context import ExecutionContext
from ._errors import ResultWarning
from ._ids import Ids


class Tabular:
    """A result that has facts, and named columns with ids in place of positions."""

    __slots__ = ()
    _facts: Mapping[str, Any]

    @property
    def facts(self) -> dict[str, Any]:
        """What the algorithm found beside the values, such as `modularity` or `path`.

        Each is also an attribute of the result.
        """
        return dict(self._facts)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._facts:
            return self._facts[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`, in which vertices are given by their ids."""
        import pandas as pd

        return pd.DataFrame(self._columns(), copy=True)

    def to_polars(self) -> Any:
        """A `polars.DataFrame`, in which vertices are given by their ids."""
        import polars as pl

        return pl.DataFrame({name: _plain(values) for name, values in self._columns().items()})

    def to_arrow(self) -> Any:
        """A `pyarrow.Table`, in which vertices are given by their ids."""
        import pyarrow as pa

        return pa.table({name: _plain(values) for name, values in self._columns().items()})

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _columns(self) -> dict[str, NDArray[Any]]:
        raise NotImplementedError


def _plain(values: NDArray[Any]) -> Any:
    """Polars and Arrow find the type of objects only in a list. Others must not share memory."""
    return values.tolist() if values.dtype == object else values.copy()


def _arithmetic(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Any:
    def method(self: "ResultValues", other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        if isinstance(other, np.ndarray):
            operands = np.asarray(self), other
        else:
            operands = (
                self._numbers(),
                self._aligned(other)._numbers() if _is_result(other) else other,
            )
        result = operation(*(operands[::-1] if reflected else operands))
        return result if isinstance(other, np.ndarray) else self._derived(result)

    return method


def _comparison(operation: Callable[[Any, Any], Any]) -> Any:
    def method(self: "ResultValues", other: Any) -> Any:
        if not _is_operand(other):
            return NotImplemented
        if isinstance(other, np.ndarray):
            return operation(self._on_host(), other)
        theirs = self._aligned(other)._numbers() if _is_result(other) else other
        return operation(self._numbers(), theirs)

    return method


def _reduction(name: str) -> Any:
    def method(self: "ResultValues", *positional: Any, **named: Any) -> Any:
        return getattr(self._on_host(), name)(*positional, **named)

    method.__name__ = name
    method.__doc__ = f"As `numpy.asarray(self).{name}`."
    return method


def _is_result(value: object) -> bool:
    return isinstance(value, ResultValues)


def _is_operand(value: object) -> bool:
    """Others, such as a pandas Series or a CuPy array, are left to do the work their own way."""
    return isinstance(value, ResultValues | numbers.Real | np.ndarray | np.bool_ | list | tuple)


class ResultValues(Array, Tabular):
    """An array of results, which may be vertices. Its operators work on a copy on the host."""

    __slots__ = ("_are_vertices", "_facts", "_host", "_ids", "_name")

    def __init__(
        self,
        native: _core.Array,
        context: ExecutionContext,
        ids: Ids,
        name: str,
        are_vertices: bool = False,
        facts: Mapping[str, Any] | None = None,
    ) -> None:
        self._native = native
        self._context = context
        self._ids = ids
        self._name = name
        self._are_vertices = are_vertices
        self._facts = facts or {}
        self._host: NDArray[Any] | None = None

    @property
    def name(self) -> str:
        """The name of the column in the command's table."""
        return self._name

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the array."""
        size, width = self._native.size, self._native.width
        return (size // width, width) if width else (size,)

    def __len__(self) -> int:
        return self.shape[0]

    def to_numpy(self) -> NDArray[Any]:
        """A new array on the host. Unlike `numpy.asarray`, it gives vertices by their ids."""
        return np.array(self._named(self._on_host()))

    def tolist(self) -> list[Any]:
        """The values, with vertices given by their ids."""
        return list(self._named(self._on_host()).tolist())

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, reflected=True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, reflected=True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, reflected=True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, reflected=True)
    __pow__, __rpow__ = _arithmetic(operator.pow), _arithmetic(operator.pow, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)
    __floordiv__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, reflected=True)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    sum, mean, std = _reduction("sum"), _reduction("mean"), _reduction("std")
    min, max = _reduction("min"), _reduction("max")
    argmin, argmax = _reduction("argmin"), _reduction("argmax")
    any, all = _reduction("any"), _reduction("all")
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> Any:
        return self._derived(-self._numbers())

    def __pos__(self) -> Any:
        return self._derived(+self._numbers())

    def __abs__(self) -> Any:
        return self._derived(abs(self._numbers()))

    def __eq__(self, other: object) -> Any:
        return self._equals(other)

    def __ne__(self, other: object) -> Any:
        same = self._equals(other)
        return same if same is NotImplemented else ~same

    def isin(self, values: Iterable[Hashable]) -> NDArray[np.bool_]:
        """Which of the values are among `values`, which are ids if these are vertices."""
        wanted = [self._position(each) for each in values] if self._are_vertices else list(values)
        return np.isin(self._on_host(), np.array(wanted))

    def _equals(self, other: Any) -> Any:
        mine = self._on_host()
        if isinstance(other, ResultValues):
            theirs = self._aligned(other)
            if theirs._ids is self._ids and theirs._are_vertices == self._are_vertices:
                return mine == theirs._on_host()
            return self._named(mine) == theirs._named(theirs._on_host())
        if self._are_vertices and isinstance(other, Hashable) and gpu_of(other) < 0:
            return mine == self._position(other)
        if self._are_vertices and (other is self._ids.all or isinstance(other, list | range)):
            return mine == np.array([self._position(each) for each in other], np.int64)
        if isinstance(other, np.ndarray) and other.dtype.kind in "OUS":
            return self._named(mine) == other
        if isinstance(other, str | bytes):
            raise TypeError(f"{self._name} holds numbers, which cannot be compared with {other!r}")
        return mine == on_host(other) if _is_operand(other) else NotImplemented

    def _position(self, vertex: Hashable) -> int:
        """-1 for None, and -2, which equals no value, for an unknown id."""
        position = -1 if vertex is None else self._ids.find(vertex)
        if position is None:
            message = f"the graph has no vertex {vertex!r}, so no {self._name} equals it"
            warnings.warn(message, ResultWarning, stacklevel=4)
        return -2 if position is None else position

    def _numbers(self) -> NDArray[Any]:
        if self._are_vertices:
            raise TypeError(
                f"{self._name} holds vertices, which can only be compared with == and !=; "
                "numpy.asarray gives their positions"
            )
        return self._on_host()

    def _aligned(self, other: "ResultValues") -> "ResultValues":
        """`other`, with its values in the order of these."""
        return other

    def _derived(self, values: NDArray[Any]) -> Any:
        """The outcome of arithmetic on these values."""
        return values

    def _on_host(self) -> NDArray[Any]:
        if self._host is None:
            self._host = self.__array__()
        return self._host

    def _named(self, values: NDArray[Any]) -> NDArray[Any]:
        if not self._are_vertices:
            return values
        named = self._ids.take(np.maximum(values, 0))
        return np.where(values < 0, None, named) if (values < 0).any() else named  # type: ignore[call-overload]
