"""Edges in a table: a pandas frame, anything that offers Arrow's C stream, or a Parquet file.

The library chooses the columns.
"""

import enum
import os
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._array import on_host
from ._columns import arrow_cells, arrow_of
from ._context import Placement
from ._edges import Edges, edges_of_arrays
from ._errors import InputError


class Auto(enum.Enum):
    """The default of an argument for which None has a meaning of its own."""

    AUTO = "auto"

    def __repr__(self) -> str:
        return "<auto>"


def _as_text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()


class _Frame:
    """A table whose columns are indexed by name, as those of pandas are."""

    def __init__(self, frame: Any) -> None:
        self.names: list[Any] = list(frame.columns)
        self._frame = frame

    def column(self, position: int) -> Any:
        return self._frame[self.names[position]]

    def cells(self, position: int, count: int | None = None) -> list[Any]:
        rows = self._frame if count is None else self._frame.head(count)
        cells = np.asarray(on_host(rows[self.names[position]]), object)
        # A name that two columns share gives a table, of which the first column will do here.
        return list(cells[:, 0] if cells.ndim > 1 else cells)


class _ArrowTable(_Frame):
    def __init__(self, table: _core.ArrowData) -> None:
        self.names = table.names
        self._table = table

    def column(self, position: int) -> _core.ArrowData:
        if self.names.count(self.names[position]) > 1:
            raise InputError(f"several columns are named {self.names[position]!r}; rename them")
        return self._table.column(position)

    def cells(self, position: int, count: int | None = None) -> list[Any]:
        column = self._table.column(position)
        count = len(column) if count is None else min(count, len(column))
        if column.kind not in {_core.ArrowKind.text, _core.ArrowKind.numbers}:
            # To choose the columns, it is enough to know what kind of value they have.
            return ["2000-01-01" if column.kind == _core.ArrowKind.times else "?"] * count
        cells = arrow_cells(self.names[position], column, count).tolist()
        if column.format != "b":
            return list(cells)
        return [bool(cell) if cell == cell else None for cell in cells]


def _table_of(frame: Any) -> _Frame:
    arrow = arrow_of(frame)
    if arrow is not None and arrow.kind == _core.ArrowKind.table:
        return _ArrowTable(arrow)
    if not hasattr(frame, "head") or not hasattr(frame, "columns"):
        raise TypeError(
            f"a table must be a pandas frame or offer Arrow's C stream, not {type(frame).__name__}"
        )
    return _Frame(frame)


def _position(names: list[Any], name: Hashable) -> int:
    if name not in names:
        raise InputError(f"there is no column {name!r}, only {names}")
    return names.index(name)


def _choose_columns(
    table: _Frame, source: Hashable | Auto, target: Hashable | Auto
) -> _core.EdgeColumns:
    names = table.names
    ends = None
    if source is not Auto.AUTO or target is not Auto.AUTO or len(names) < 2:
        ends = (
            _position(names, "source" if source is Auto.AUTO else source),
            _position(names, "target" if target is Auto.AUTO else target),
        )
    cells = [table.cells(position, _core.SAMPLED_ROWS) for position in range(len(names))]
    rows = [[_as_text(cell) for cell in row] for row in zip(*cells, strict=True)]
    # pandas gives these names to the row numbers that it wrote itself.
    header = [
        "" if name.startswith(("Unnamed: ", "__index_level_")) else name
        for name in map(_as_text, names)
    ]
    if names == list(range(len(names))) and ends is None:
        header = []  # The frame was made without names.
    try:
        return _core.choose_edge_columns(header, rows, ends)
    except InputError as error:
        raise InputError(f"{error} (in Python, the arguments source and target)") from None


def _follow_declared_directions(edges: Edges, cells: list[Any]) -> None:
    meanings = {}
    for cell in dict.fromkeys(cells):
        text = "" if str(cell) in ("nan", "None", "<NA>") else _as_text(cell)
        meanings[cell] = _core.holds_both_ways(text)
        if meanings[cell] is None:
            raise InputError(
                f"{cell!r} says neither that an edge is directed nor that it is undirected; "
                "directed=True or directed=False decides for all edges"
            )
    if all(meanings.values()):
        edges.directed = False
    elif any(meanings.values()):
        edges.mirror(np.fromiter(map(meanings.__getitem__, cells), bool, len(cells)))


def edges_of_frame(
    frame: Any,
    source: Hashable | Auto,
    target: Hashable | Auto,
    weight: Hashable | Auto | None,
    vertices: Any,
    directed: bool | None,
    bipartite: bool,
    placement: Placement,
) -> Edges:
    table = _table_of(frame)
    columns = _choose_columns(table, source, target)
    is_named = weight is not None and weight is not Auto.AUTO
    weights = table.column(_position(table.names, weight)) if is_named else None
    ends = table.column(columns.source), table.column(columns.target)
    edges = edges_of_arrays(*ends, vertices, directed, bipartite, placement)
    if weights is not None:
        edges.set_weights("weights", weights)
    if weight is Auto.AUTO:
        error = columns.weight_error
        if columns.weight is not None:
            try:
                name = f"frame[{table.names[columns.weight]!r}]"
                edges.set_weights(name, table.column(columns.weight))
            except InputError as cause:
                error = str(cause)
        if error:
            edges.weight_error = f"{error} (in Python, weight=NAME or weight=None)"
    if directed is None and columns.direction is not None:
        _follow_declared_directions(edges, table.cells(columns.direction))
    return edges


def is_parquet(path: str | os.PathLike[str]) -> bool:
    file = Path(path)
    if not file.is_file():
        return file.is_dir() and file.suffix == ".parquet"
    with file.open("rb") as stream:
        return stream.read(5) == b"PAR1\x15" or file.suffix == ".parquet"


def edges_of_parquet(
    path: str | os.PathLike[str],
    columns: Sequence[str | int] | None,
    weighted: bool,
    directed: bool | None,
    bipartite: bool,
    placement: Placement,
) -> Edges:
    """`columns` are as for a text file: names, or numbers from 1."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path}: reading Parquet needs pyarrow: pip install pyarrow") from None
    if columns is not None and len(columns) not in {2, 3}:
        raise InputError("give two or three columns: FROM,TO or FROM,TO,WEIGHT")
    try:
        table = pyarrow.parquet.read_table(path)
        numbered = {str(number): name for number, name in enumerate(table.column_names, 1)}
        known = numbered | {name: name for name in table.column_names}
        chosen: list[Any] = [Auto.AUTO] * 3
        if columns is not None:
            chosen = [*(known.get(str(column), column) for column in columns), None]
        weight = chosen[2] if weighted else None
        return edges_of_frame(
            table, chosen[0], chosen[1], weight, None, directed, bipartite, placement
        )
    except pyarrow.ArrowMemoryError:
        raise
    except (InputError, pyarrow.ArrowException, OSError) as error:
        cause = str(error).replace("the arguments source and target", "the argument columns")
        raise InputError(f"{path}: {cause}") from None
