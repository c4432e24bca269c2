"""Converts the arguments of graph algorithms to what the library's registry takes."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import number, whole
from ._array import on_host
from ._columns import real_numbers
from ._errors import InputError
from ._ids import Ids
from ._results import ResultValues
from ._table import ResultArray, Table
from ._vertex_values import VertexValues

Convert = Callable[[Ids, Any], Any]


def _per_vertex(name: str, ids: Ids, given: Any) -> NDArray[np.float64]:
    if not hasattr(given, "items"):
        return real_numbers(name, given, len(ids))
    pairs = list(given.items())
    positions = [ids.position(name, vertex) for vertex, _ in pairs]
    values = real_numbers(name, [value for _, value in pairs], len(pairs))
    return np.bincount(np.array(positions, int), values, len(ids)).astype(np.float64)


def _positions(name: str, ids: Ids, listed: Any) -> NDArray[np.uint32]:
    """Integers among integer ids are looked up all at once."""
    if isinstance(listed, np.ndarray) and listed.dtype.kind == "i" and len(ids):
        known = ids.all
        if isinstance(known, range) or known.dtype != object:
            is_range = isinstance(known, range)
            found = (
                listed.astype(np.int64) - known[0] if is_range else np.searchsorted(known, listed)
            )
            found = found.clip(0, len(ids) - 1)
            if (ids.take(found) == listed).all():
                return np.asarray(found, np.uint32)
    items = listed.tolist() if isinstance(listed, np.ndarray) else listed
    return np.fromiter((ids.position(name, vertex) for vertex in items), np.uint32)


def _with_ids(given: Any) -> Any:
    """Another library's array in NumPy, and a result with its ids."""
    if isinstance(given, VertexValues) and not given._are_vertices:
        return list(given)
    if isinstance(given, ResultValues):
        return given.to_numpy()
    given = on_host(given)
    return np.asarray(given) if hasattr(given, "__array__") else given


def _vertices(name: str, ids: Ids, given: Any) -> NDArray[np.uint32]:
    """One id, a collection of them, or a mask. A tuple that is an id is not a collection."""
    is_one = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    if is_one or (isinstance(given, tuple | frozenset) and ids.find(given) is not None):
        return np.array([ids.position(name, given)], np.uint32)
    listed = _with_ids(given)
    if not isinstance(listed, np.ndarray):
        return _positions(name, ids, listed)
    if listed.ndim > 1:
        raise InputError(f"{name} must have one dimension, not the shape {listed.shape}")
    if listed.dtype != bool:
        return _positions(name, ids, np.atleast_1d(listed))
    if listed.shape != (len(ids),):
        raise InputError(f"{name}: a mask needs {len(ids)} values, and not {listed.size}")
    return np.flatnonzero(listed).astype(np.uint32)


def _pairs(name: str, ids: Ids, given: Any) -> NDArray[np.uint32]:
    """The two vertices of each pair in turn. A frame has two columns, or names them."""
    if hasattr(given, "columns"):
        names = list(given.column_names if hasattr(given, "column_names") else given.columns)
        if {"source", "target"} <= set(names):
            names = ["source", "target"]
        if len(names) != 2 and not isinstance(given, Table):
            raise InputError(f"{name} must have two columns, or name a source and a target")
        ends = [_positions(name, ids, _with_ids(given[column])) for column in names[:2]]
        return np.column_stack(ends).ravel()
    rows = _with_ids(given) if isinstance(given, ResultArray) or hasattr(given, "shape") else given
    if isinstance(rows, np.ndarray) and rows.shape[1:] == (2,):
        return _positions(name, ids, rows.ravel())
    vertices: list[Hashable] = []
    for row in rows:
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != 2:
            raise InputError(f"{name} must hold pairs of ids, and not {row!r}")
        vertices += list(row)
    return _positions(name, ids, vertices)


def _word(parameter: _core.Parameter, given: Any) -> str:
    word = given.replace("_", "-") if isinstance(given, str) else None
    for known in parameter.choices:
        if known.replace("_", "-") == word:
            return known
    names = ", ".join(map(repr, parameter.choices))
    raise InputError(f"{parameter.name} must be one of {names}, not {given!r}")


def _counts(parameter: _core.Parameter, given: Any) -> list[int]:
    least, most = int(parameter.least), parameter.largest_count
    listed = given if isinstance(given, Iterable) else [given]
    return [most if each == -1 else whole(parameter.name, each, least, most) for each in listed]


def converter(parameter: _core.Parameter) -> Convert:
    name, least, most = parameter.name, parameter.least, parameter.most
    largest = parameter.largest_count
    converters: dict[str, Convert] = {
        "flag": lambda _, value: bool(value),
        "count": lambda _, value: whole(name, value, int(least), largest),
        "number": lambda _, value: number(name, value, least, most),
        "vertex": lambda ids, value: ids.position(name, value),
        "vertex_values": lambda ids, value: _per_vertex(name, ids, value),
        "choice": lambda _, value: _word(parameter, value),
        "counts": lambda _, value: _counts(parameter, value),
        "vertices": lambda ids, value: _vertices(name, ids, value),
        "pairs": lambda ids, value: _pairs(name, ids, value),
    }
    return converters[parameter.type.name]
