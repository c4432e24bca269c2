"""Gathers what `Graph.report` is given into the arrays that the library takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._array import on_host
from ._errors import InputError
from ._ids import Ids
from ._vertex_values import VertexColumns, VertexValues


def in_order(name: str, ids: Ids, given: Any) -> NDArray[Any]:
    """A value for each vertex, from a mapping or a Series by id, or from an array."""
    if isinstance(given, VertexValues) and given._keys is ids:
        return np.asarray(given)
    if hasattr(given, "items"):
        by_id = dict(given.items())
        if missing := [vertex for vertex in ids if vertex not in by_id]:
            raise InputError(f"{name} has no value for the vertex {missing[0]!r}")
        return np.fromiter((by_id[vertex] for vertex in ids), object, len(ids))
    values = np.asarray(on_host(given))
    if values.shape != (len(ids),):
        raise InputError(f"{name} must have {len(ids)} values, not the shape {values.shape}")
    return values


def community_numbers(ids: Ids, given: Any) -> NDArray[np.uint32]:
    labels = in_order("communities", ids, given)
    if labels.dtype != object:
        return np.unique(labels, return_inverse=True)[1].astype(np.uint32)
    numbers: dict[Any, int] = {}
    return np.fromiter((numbers.setdefault(each, len(numbers)) for each in labels), np.uint32)


def named_scores(ids: Ids, given: Any) -> list[tuple[str, NDArray[np.float64]]]:
    if isinstance(given, VertexValues):
        given = {given.name: given}
    if isinstance(given, (list, tuple)) and all(
        isinstance(each, (VertexValues, VertexColumns)) for each in given
    ):
        return [score for each in given for score in named_scores(ids, each)]
    if not isinstance(given, Mapping):
        raise InputError("scores must be results, or a mapping from a name to each score's values")
    return [
        (str(name), in_order(name, ids, values).astype(np.float64))
        for name, values in given.items()
    ]
