"""The algorithms of `Graph`: a method for each entry in the library's registry.

The build writes their type stubs, `_algorithms.pyi`, from the same entries.
"""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _report, _signatures
from ._arguments import number
from ._context import ExecutionContext
from ._errors import ResultWarning
from ._ids import Ids
from ._parameters import Convert, converter
from ._partition import labels_of
from ._progress import ProgressReporter, ShowProgress
from ._table import ResultArray, Table
from ._vertex_values import VertexColumns, VertexValues


class Algorithms:
    """The base of `Graph`, which holds what the algorithms need of it."""

    __slots__ = ("_context", "_ids", "_native")
    _ids: Ids
    _native: _core.Graph
    _context: ExecutionContext

    def modularity(
        self, communities: Any, *, resolution: float = 1.0, weighted: bool = False
    ) -> float:
        """The modularity of a partition, as NetworkX defines it. It is 0 if there are no edges.

        Parameters
        ----------
        communities
            A label for each vertex: a result such as that of `leiden`, a mapping from ids, or an
            array in the order of `ids`. Or, as in NetworkX, a list with a set of ids for each.
        resolution
            Higher values favour smaller communities.
        weighted
            Use the edges' weights, which must not be negative.

        Examples
        --------
        >>> graph = yoke.Graph.from_edges(["ann", "cy"], ["bo", "di"])
        >>> graph.modularity([{"ann", "bo"}, {"cy", "di"}])
        0.5
        """
        labels, resolution = labels_of(self._ids, communities), number("resolution", resolution)
        with self._context.lock(), ProgressReporter() as on_progress:
            return _core.modularity(self._native, on_progress, labels, resolution, bool(weighted))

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

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        communities: Any = None,
        scores: Any = (),
        layout: Sequence[Any] | None = None,
        progress: ShowProgress = None,
    ) -> None:
        """Writes an HTML page: statistics, a drawing by community, degrees, and the top vertices.

        A graph with more than 5,000 vertices or 250,000 edges is drawn as its communities. Values
        for the vertices may be results, mappings or Series by id, or arrays in the order of `ids`.

        Parameters
        ----------
        title
            By default, the file's name without its extension.
        communities
            A label of any kind for each vertex. By default, those of `leiden()`.
        scores
            Results to list the top vertices by, or a dictionary from headings to values. The
            degree is always listed, and by default PageRank too.
        layout
            The x and y of each vertex, as `layout()` gives them. By default, the report makes its
            own.
        """
        ids = self._ids
        labels = np.empty(0, np.uint32)
        if communities is not None:
            labels = _report.community_numbers(ids, communities)
        is_own = isinstance(communities, VertexValues) and communities._keys is ids
        x, y = (
            (np.empty(0), np.empty(0))
            if layout is None
            else (_report.in_order("layout", ids, each).astype(np.float64) for each in layout)
        )
        listed = _report.named_scores(ids, scores)
        graph = self._for_work(_ALGORITHMS["leiden"][0].passes(len(ids), {}))
        with graph._context.lock(), ProgressReporter("report", progress) as on_progress:
            _core.write_graph_report(
                graph._native,
                on_progress,
                path,
                (Path(path).stem if title is None else title).encode(errors="replace"),
                lambda position: str(ids.at(position)).encode(errors="replace"),
                labels,
                communities.facts.get("modularity") if is_own else None,
                listed,
                x,
                y,
            )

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
