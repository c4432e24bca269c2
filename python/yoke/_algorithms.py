"""The algorithms of `Graph`: a method for each entry in the library's registry.

The build writes their type stubs, `_algorithms.pyi`, from the same entries.
"""

import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from . import _core, _signatures
from ._context import ExecutionContext
from ._errors import ResultWarning
from ._ids import Ids
from ._parameters import Convert, converter
from ._progress import ProgressReporter, ShowProgress
from ._table import ResultArray, Table
from ._vertex_values import VertexColumns, VertexValues


class Algorithms:
    """The base of `Graph`, which holds what the algorithms need of it."""

    __slots__ = ("_context", "_ids", "_native")
    _ids: Ids
    _native: _core.Graph
    _context: ExecutionContext

    def _run(
        self, call: str, given: Mapping[str, Any], progress: ShowProgress = None
    ) -> tuple[list[Any], dict[str, Any], str]:
        """The result's columns, its facts, and any warning. None stands for a default."""
        algorithm, converters = _ALGORITHMS[call]
        arguments = {}
        for name, value in given.items():
            if name not in converters:
                raise TypeError(f"{call}() got an unexpected keyword argument {name!r}")
            convert, is_optional = converters[name]
            if value is not None or not is_optional:
                arguments[name] = convert(self._ids, value)
        graph = self._for_work(algorithm.passes(len(self._ids), arguments))
        with graph._context.lock(), ProgressReporter(call, progress) as on_progress:
            columns, facts, warning = _core.run_algorithm(
                graph._native, on_progress, algorithm, arguments, self._ids.at
            )
            if graph is not self:  # Results are on the graph's own device, wherever they were made.
                there = graph._context.native
                columns = [(array.copy(there, on_progress, True), each) for array, each in columns]
        values: list[Any] = []
        for array, column in columns:
            described = array, graph._context, self._ids, column.name, column.holds_vertices, facts
            if array.width or column.rows:
                values.append(ResultArray(*described, sources=arguments.get(column.per)))
            else:
                values.append(VertexValues(*described))
        return values, facts, warning

    def _for_work(self, passes: float) -> "Algorithms":
        """This graph on the device that suits so many passes over it."""
        return self

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...


def _as_result(columns: list[Any]) -> Any:
    if len(columns) == 1:
        return columns[0]
    if all(isinstance(column, VertexValues) for column in columns):
        return VertexColumns(columns)
    is_table = all(isinstance(each, ResultArray) and each._sources is None for each in columns)
    return Table(columns) if is_table else tuple(columns)


def _method(algorithm: _core.Algorithm) -> Callable[..., Any]:
    call = algorithm.call
    required = [parameter.name for parameter in algorithm.parameters if parameter.is_required]
    names_of_flags = {parameter.flag: parameter.name for parameter in algorithm.parameters}
    signature = _signatures.signature(algorithm)

    def method(
        self: Algorithms, *positional: Any, progress: ShowProgress = None, **named: Any
    ) -> Any:
        given = dict(zip(required, positional, strict=False), **named)
        if len(given) < len(positional) + len(named) or not all(name in given for name in required):
            signature.bind(self, *positional, **named)  # Raises Python's own TypeError.
        columns, _, warning = self._run(call, given, progress)
        if warning:
            words = (names_of_flags.get(word, word) for word in warning.split(" "))
            warnings.warn(" ".join(words), ResultWarning, stacklevel=2)
        return _as_result(columns)

    method.__name__, method.__qualname__ = call, f"Graph.{call}"
    method.__doc__ = _signatures.docstring(algorithm)
    method.__signature__ = signature  # type: ignore[attr-defined]
    return method


_ALGORITHMS: dict[str, tuple[_core.Algorithm, dict[str, tuple[Convert, bool]]]] = {}
for _algorithm in _core.algorithms():
    _converters = {
        each.name: (converter(each), each.default is None and not each.is_required)
        for each in _algorithm.parameters
    }
    _ALGORITHMS[_algorithm.call] = _algorithm, _converters
    setattr(Algorithms, _algorithm.call, _method(_algorithm))
