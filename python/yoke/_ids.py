"""The user's own names for vertices, and the positions 0, 1, 2, … that stand for them."""

import contextlib
import numbers
import operator
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import MAX_VERTICES
from ._errors import InputError


class Ids:
    """Distinct ids in order: a range, ascending integers of 64 bits, or any hashable objects.

    Text, and ids that are on a GPU, become Python's own only when all of them are asked for.
    """

    def __init__(self, ids: range | NDArray[Any] | _core.TextIds) -> None:
        self._count = _checked(len(ids))
        self._text = ids if isinstance(ids, _core.TextIds) else None
        self._all: range | NDArray[Any] | Callable[[], NDArray[Any]]
        if isinstance(ids, _core.TextIds):
            self._all = lambda: objects(ids.to_list())
        else:
            self._all = _compact(ids)
        self._positions: dict[Hashable, int] | None = None

    @classmethod
    def later(cls, count: int, make: Callable[[], NDArray[Any]]) -> "Ids":
        ids = cls(range(count))
        ids._all = make
        return ids

    @property
    def all(self) -> range | NDArray[Any]:
        ids = self._all
        if callable(ids):
            ids = self._all = _compact(ids())
        return ids

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        ids = self.all
        return iter(ids if isinstance(ids, range) else ids.tolist())

    def at(self, position: int) -> Any:
        if self._text is not None and position >= 0:
            return self._text.at(position)
        ids = self.all
        return ids[position] if isinstance(ids, range) else ids.item(position)

    def take(self, positions: NDArray[Any]) -> NDArray[Any]:
        if self._text is not None and callable(self._all) and positions.size < len(self) / 4:
            return objects(map(self.at, positions.ravel().tolist())).reshape(positions.shape)
        ids = self.all
        if isinstance(ids, range):
            return np.asarray(positions.astype(np.int64) + ids.start)
        return np.asarray(ids[positions])

    def find(self, vertex: Any) -> int | None:
        if self._text is not None:
            try:
                return self._text.find(vertex.encode(errors="surrogateescape"))
            except (AttributeError, UnicodeError):
                return None
        ids = self.all
        if not isinstance(ids, range) and ids.dtype == object:
            if self._positions is None:
                self._positions = {vertex: position for position, vertex in enumerate(ids)}
            position = self._positions.get(vertex)
            if position is None and isinstance(vertex, str):
                forms = (unicodedata.normalize(form, vertex) for form in ("NFC", "NFD"))
                return next((self._positions[f] for f in forms if f in self._positions), None)
            return position
        try:
            vertex = operator.index(vertex)
        except TypeError:
            if not isinstance(vertex, numbers.Real) or not float(vertex).is_integer():
                return None
            vertex = int(float(vertex))
        if isinstance(ids, range):
            return vertex - ids.start if vertex in ids else None
        if not len(ids) or not ids.item(0) <= vertex <= ids.item(-1):
            return None
        position = int(ids.searchsorted(ids.dtype.type(vertex)))
        return position if ids.item(position) == vertex else None

    def position(self, name: str, vertex: Any) -> int:
        position = self.find(vertex)
        if position is None:
            example = f"; ids are such as {self.at(0)!r}" if len(self) else ""
            raise InputError(f"{name}: the graph has no vertex {vertex!r}{example}")
        return position


def _checked(count: int) -> int:
    if count > MAX_VERTICES:
        raise InputError(f"a graph has at most {MAX_VERTICES:,} vertices, not {count:,}")
    return count


def _compact(ids: range | NDArray[Any]) -> range | NDArray[Any]:
    if isinstance(ids, range):
        return ids
    ids.flags.writeable = False
    if ids.dtype == np.int64 and len(ids) and int(ids[-1]) - int(ids[0]) + 1 == len(ids):
        return range(int(ids[0]), int(ids[-1]) + 1)
    return ids


def objects(items: Iterable[Any]) -> NDArray[np.object_]:
    """Unlike `np.array`, this leaves tuples whole, and numbers beside strings as they are."""
    return np.fromiter(items, object)


def _is_missing(vertex: Any) -> bool:
    try:
        return vertex is None or bool(vertex != vertex)
    except TypeError:  # pandas.NA
        return True


def _other_unicode_forms(distinct: list[Any]) -> dict[str, str]:
    """As in a file, two spellings of the same letters are one id, composed if one of them is."""
    odd = [v for v in distinct if isinstance(v, str) and not unicodedata.is_normalized("NFC", v)]
    known = set(distinct) if odd else set()
    kept: dict[str, str] = {}
    same_as = {}
    for vertex in sorted(odd):
        form = unicodedata.normalize("NFC", vertex)
        same_as[vertex] = form if form in known else kept.setdefault(form, vertex)
    return {other: vertex for other, vertex in same_as.items() if other != vertex}


def number_objects(listed: Sequence[Any]) -> tuple[Ids, NDArray[Any]]:
    """The distinct ids, sorted if they can be, and the position of each that is listed."""
    distinct = list(dict.fromkeys(listed))
    for vertex in distinct:
        if _is_missing(vertex):
            raise InputError(f"a vertex id is missing ({vertex!r}); leave those edges out")
    same_as = _other_unicode_forms(distinct)
    distinct = [vertex for vertex in distinct if vertex not in same_as] if same_as else distinct
    with contextlib.suppress(TypeError):
        distinct = sorted(distinct)
    position_of = {vertex: position for position, vertex in enumerate(distinct)}
    position_of |= {other: position_of[vertex] for other, vertex in same_as.items()}
    return Ids(objects(distinct)), np.fromiter(map(position_of.__getitem__, listed), np.uint32)
