"""Columns of ids and weights, as other libraries hold them. They stay where they are."""

import contextlib
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import gpu_of, on_host
from ._context import ExecutionContext, context_for
from ._errors import InputError
from ._ids import objects

_PLAIN_TYPES = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_PLAIN_TYPES |= {"float32", "float64"}


def _type_name(array: Any) -> str:
    dtype = array.dtype
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


def is_plain(column: Any) -> bool:
    """Whether the library reads these numbers as they are."""
    return hasattr(column, "dtype") and _type_name(column) in _PLAIN_TYPES


def vector(array: Any, context: ExecutionContext) -> Any:
    """Plain numbers for a native call. The context's stream waits for their producer's work."""
    if context.gpu >= 0 and gpu_of(array) == context.gpu:
        array = array.detach() if hasattr(array, "detach") else array
        return array.__dlpack__(stream=context.native.stream)
    host = np.asarray(on_host(array))
    is_readable = host.dtype.isnative and host.flags.aligned and not host.strides[0] % host.itemsize
    return host if is_readable else host.astype(host.dtype.newbyteorder("="))


def arrow_of(given: Any) -> _core.ArrowData | None:
    """A table or a column that is in Arrow's layout already."""
    if isinstance(given, _core.ArrowData):
        return given
    if type(given).__module__.startswith(("pandas", "cudf")) or hasattr(given, "iloc"):
        # pandas offers any column as a stream, but must convert those that pyarrow does not hold.
        if getattr(getattr(given, "dtype", None), "storage", None) != "pyarrow":
            return None
        given = getattr(given, "array", given).__arrow_array__()
    if hasattr(given, "__arrow_c_stream__"):
        return _core.ArrowData.of_stream(given.__arrow_c_stream__())
    if hasattr(given, "__arrow_c_array__"):
        return _core.ArrowData.of_array(*given.__arrow_c_array__())
    return None


def arrow_cells(name: str, column: _core.ArrowData, count: int) -> NDArray[Any]:
    """The first values in NumPy, with text as objects."""
    if column.kind == _core.ArrowKind.text:
        return objects(column.strings(count))
    if column.kind != _core.ArrowKind.numbers:
        raise InputError(
            f"{name} has the Arrow type {column.format!r}, which is neither numbers nor text; "
            "cast it to one of those"
        )
    values = column.numbers(context_for("cpu", None).native, count)
    return values == 1 if column.format == "b" and column.first_null() is None else values


def _in_numpy(given: Any) -> NDArray[Any]:
    dtype = getattr(given, "dtype", None)
    if not hasattr(given, "__array__"):
        return objects(given)
    if not hasattr(dtype, "na_value"):
        return np.asarray(given)
    # pandas' own types would come as floats if they had a gap.
    kind = getattr(dtype, "kind", "")
    if kind in {"i", "u"} and not np.any(given.isna()):
        return np.asarray(given, f"{kind}8")
    return np.asarray(given, object) if kind == "O" else objects(given)


def whole_numbers(name: str, ids: NDArray[Any]) -> NDArray[np.int64]:
    exact = (ids == np.floor(ids)) & (np.abs(ids) <= 2.0 ** min(np.finfo(ids.dtype).nmant + 1, 62))
    if not exact.all():
        row = int(exact.argmin())
        raise InputError(f"{name}[{row}] is {ids[row]}, not an exact whole number, so no id")
    return ids.astype(np.int64)


def id_column(name: str, given: Any) -> Any:
    """Plain numbers on any device, Arrow's text, or a NumPy array of str or of objects."""
    if gpu_of(given) >= 0 and is_plain(given) and getattr(given, "ndim", 1) == 1:
        return given
    given = on_host(given)
    if isinstance(given, str | bytes | numbers.Number):
        raise TypeError(f"{name} must be a sequence of ids, such as range(n), not {given!r}")
    if isinstance(given, range) and max(abs(given.start), abs(given.stop)) < 2**53:
        return np.arange(given.start, given.stop, given.step)
    if (arrow := arrow_of(given)) is not None:
        if (row := arrow.first_null()) is not None:
            raise InputError(f"a vertex id is missing ({name}[{row}]); leave those edges out")
        if arrow.kind == _core.ArrowKind.text:
            return arrow
        if arrow.kind == _core.ArrowKind.numbers or arrow is given:
            given = arrow_cells(name, arrow, len(arrow))
    ids = _in_numpy(given)
    if ids.ndim != 1:
        raise InputError(f"{name} must have one dimension, not the shape {ids.shape}")
    if is_plain(ids) or ids.dtype.kind == "U":
        return ids
    if ids.dtype.kind == "f":
        return whole_numbers(name, ids)
    if ids.dtype.kind in "mM":
        return objects(ids)
    ids = ids.astype(object, copy=False)
    kinds = {str} if len(ids) and isinstance(ids[0], str) else set(map(type, ids))
    if all(issubclass(kind, int | np.integer) and kind is not bool for kind in kinds):
        exact = ids if kinds == {int} else objects(map(int, ids))
        for dtype in (np.int64, np.uint64):
            with contextlib.suppress(OverflowError):
                if dtype is np.int64 or exact.min() >= 0:
                    return exact.astype(dtype)
    return ids


def real_numbers(name: str, given: Any, count: int) -> NDArray[np.float64]:
    values = np.asarray(on_host(given))
    if values.shape != (count,):
        raise InputError(f"{name} must have the shape ({count},), not {values.shape}")
    if values.dtype.kind not in "biufO":
        raise InputError(f"{name} must all be real numbers, not {values.dtype}")
    try:
        numbers = np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must all be real numbers: {error}") from None
    if not (finite := np.isfinite(numbers)).all():
        row = int(finite.argmin())
        raise InputError(f"{name}[{row}] is {values[row]}, but must be finite")
    return numbers


def weight_column(name: str, given: Any, count: int) -> Any:
    """So many plain numbers or booleans, on any device. The library checks that they are finite."""
    if gpu_of(given) < 0:
        arrow = arrow_of(on_host(given))
        given = np.asarray(given) if arrow is None else arrow_cells(name, arrow, len(arrow))
    is_readable = is_plain(given) or _type_name(given) == "bool"
    if is_readable and getattr(given, "ndim", 1) == 1 and len(given) == count:
        return given
    return real_numbers(name, given, count)
