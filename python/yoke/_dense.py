"""Dense arrays as operands: of `Matrix @ array`, and as the values of a plan's update."""

import sys
from typing import Any

import numpy as np

from . import _core, _sparse, _torch
from ._array import Array, adopt, gpu_of, on_host
from ._context import ExecutionContext
from ._errors import InputError
from ._matrix import Matrix, place, working_type
from ._progress import ProgressReporter


def _is_cupy(array: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(array, cupy.ndarray)


def _as_array(name: str, array: Any) -> tuple[Any, np.dtype[Any]]:
    """An array of NumPy's, CuPy's or PyTorch's, and its type as NumPy names it."""
    if _torch.is_tensor(array):
        tensor = _torch.detached(name, array)
        return tensor, np.dtype(str(tensor.dtype).removeprefix("torch."))
    if not _is_cupy(array):
        array = np.asarray(on_host(array))
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must be a sparse matrix or an array of numbers")
    return array, array.dtype


def flat_on_device(
    name: str, array: Any, dtype: np.dtype[Any], context: ExecutionContext, *, exact: bool = False
) -> tuple[_core.Array, tuple[int, ...], bool]:
    """An array's values by rows on the context's device, its shape, and whether they are integers.

    With `exact`, integers that `dtype` would round are refused.
    """
    if isinstance(array, Array) and array.dtype == dtype and array._native.gpu == context.gpu:
        return array._native, (len(array),), False
    array, given = _as_array(name, array)
    working_type(given)
    shape = tuple(array.shape)
    integers = given.kind in "biu"
    if gpu_of(array) == context.gpu >= 0 and not (integers and exact) and 0 not in shape:
        if _is_cupy(array):
            with array.device:
                return adopt(array.astype(dtype, "C", copy=False).ravel(), context), shape, integers
        torch = sys.modules["torch"]
        with torch.cuda.device(array.device):
            flat = array.to(getattr(torch, dtype.name)).contiguous().view(-1)
            return adopt(flat, context), shape, integers
    values = np.asarray(on_host(array)).ravel()
    if integers and exact:
        _sparse.require_exact_values(name, values, dtype)
    native = adopt(np.ascontiguousarray(values, dtype), context)
    if context.gpu >= 0:
        with context.lock(), ProgressReporter() as on_progress:
            native = native.copy(context.native, on_progress, False)
    return native, shape, integers


def multiply_dense(matrix: Matrix, dense: Any, *, left: bool = False) -> Any:
    """`matrix @ dense`, or with `left`, `dense @ matrix`, as the same kind of array as `dense`."""
    array, given = _as_array("the other operand", dense)
    inner = array.shape[-1 if left else 0] if array.ndim in (1, 2) else None
    if inner != matrix.shape[0 if left else 1]:
        shapes = (tuple(array.shape), matrix.shape) if left else (matrix.shape, tuple(array.shape))
        raise InputError(f"the shapes do not match: {shapes[0]} times {shapes[1]}")
    if left:
        product = multiply_dense(matrix.T, array.T if array.ndim == 2 else array)
        return product.T if array.ndim == 2 else product
    if given.kind == "c":
        return multiply_dense(matrix, array.real) + 1j * multiply_dense(matrix, array.imag)

    context = matrix._context
    dtype = working_type(np.promote_types(matrix.dtype, given))
    a = place("the matrix", matrix, dtype, context, exact=False)
    b, shape, _ = flat_on_device("the dense operand", array, dtype, context)
    with context.lock(), ProgressReporter() as on_progress:
        c = _core.multiply_dense(context.native, on_progress, a, b, (*shape, 1)[1])
    if _torch.is_tensor(array):
        flat = _torch.share(c, context).to(array.device)
    elif _is_cupy(array):
        with array.device:
            flat = _sparse.in_cupy(c, context, array.device.id, copy=False)
    else:
        flat = _sparse.in_numpy(c, context)
    return flat.reshape((matrix.shape[0], *shape[1:]))
