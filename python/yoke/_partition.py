"""The forms in which users give a partition of a graph's vertices."""

from collections.abc import Hashable, Iterable, Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._array import on_host
from ._errors import InputError
from ._ids import Ids
from ._vertex_values import VertexValues


def labels_of(ids: Ids, communities: Any) -> NDArray[np.uint32]:
    """For each vertex, the number of its community."""
    if isinstance(communities, VertexValues) and communities._keys is ids:
        return _numbered(ids, np.asarray(communities), are_positions=communities._are_vertices)
    if hasattr(communities, "items"):
        return _placed(ids, communities.items())
    given = on_host(communities)
    if hasattr(given, "__array__") and np.asarray(given).dtype.kind in "biuf":
        return _numbered(ids, np.asarray(given), are_positions=False)
    listed = list(given)
    if any(isinstance(each, Set | list | tuple | range | np.ndarray) for each in listed):
        return _placed(ids, _members(listed))
    _require_one_each(ids, (len(listed),))
    return _placed(ids, zip(ids, listed, strict=True))


def _members(communities: Iterable[Iterable[Hashable]]) -> Iterator[tuple[Hashable, int]]:
    return ((vertex, label) for label, members in enumerate(communities) for vertex in members)


def _require_one_each(ids: Ids, shape: tuple[int, ...]) -> None:
    if shape != (len(ids),):
        raise InputError(f"communities needs {len(ids)} labels, and has the shape {shape}")


def _require_all(ids: Ids, is_missing: NDArray[np.bool_]) -> None:
    if is_missing.any():
        raise InputError(f"communities: the vertex {ids.at(int(is_missing.argmax()))!r} is in none")


def _numbered(ids: Ids, labels: NDArray[Any], *, are_positions: bool) -> NDArray[np.uint32]:
    _require_one_each(ids, labels.shape)
    _require_all(ids, labels < 0 if are_positions else np.isnan(labels))
    numbers = labels if are_positions else np.unique(labels, return_inverse=True)[1]
    return numbers.astype(np.uint32)


def _placed(ids: Ids, pairs: Iterable[tuple[Hashable, Hashable]]) -> NDArray[np.uint32]:
    labels = [-1] * len(ids)
    numbers: dict[Hashable, int] = {}
    for vertex, label in pairs:
        position = ids.position("communities", vertex)
        if label is None or (isinstance(label, float) and np.isnan(label)):
            continue
        number = numbers.setdefault(label, len(numbers))
        if labels[position] not in {-1, number}:
            raise InputError(f"communities: the vertex {vertex!r} is in more than one")
        labels[position] = number
    _require_all(ids, np.array(labels) < 0)
    return np.array(labels, np.uint32)
