"""SciPy's and CuPy's sparse matrices, going in and coming out. Neither is imported until needed."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._arguments import MAX_32
from ._array import Array, adopt
from ._context import ExecutionContext, context_for
from ._errors import InputError
from ._progress import ProgressReporter

_MAX_INT32 = 2**31 - 1
_MAY_REPEAT = ("coo", "csr", "csc", "bsr")


def is_scipy(matrix: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(matrix))


def is_cupy(matrix: object) -> bool:
    sparse = sys.modules.get("cupyx.scipy.sparse")
    return sparse is not None and bool(sparse.issparse(matrix))


def gpu_of_sparse(name: str, matrix: Any) -> int:
    """Where a sparse matrix is: -1 for the host. Refuses anything else."""
    if not is_scipy(matrix) and not is_cupy(matrix):
        raise TypeError(
            f"{name} must be a sparse matrix of SciPy's, CuPy's or PyTorch's, "
            f"not {type(matrix).__name__}; "
            "scipy.sparse.csr_array() makes one"
        )
    if matrix.ndim != 2:
        raise InputError(f"{name} must have two dimensions, not the shape {matrix.shape}")
    if max(matrix.shape) >= MAX_32:
        raise InputError(f"{name} is {matrix.shape}, but the most rows or columns is {MAX_32 - 1}")
    return -1 if is_scipy(matrix) else int(matrix.data.device.id)


def is_by_sorted_rows(matrix: Any) -> bool:
    """Whether a sound matrix's values are in the order of ours, whatever its own flags say."""
    if matrix.format != "csr":
        return False
    # A new object shares the arrays, and looks at them afresh.
    fresh = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
    return bool(fresh.has_canonical_format) and fresh.data.size == matrix.data.size


def _converted(name: str, matrix: Any, convert: Callable[[Any], Any]) -> Any:
    """`convert` of a checked copy in SciPy, whose own conversions trust the indices."""
    try:
        copy = matrix.get() if is_cupy(matrix) else matrix.copy()
        if hasattr(copy, "check_format"):
            copy.check_format(full_check=True)
        return convert(copy)
    except ValueError as error:
        raise InputError(f"{name} is malformed: {error}") from None


def _by_rows(copy: Any) -> Any:
    if copy.dtype.kind in "iu" and copy.format in _MAY_REPEAT:
        copy.data = copy.data.astype(np.float64)  # A sum of repeats in their own type could wrap.
    return copy.tocsr()


def canonical(name: str, matrix: Any) -> Any:
    """A copy in SciPy, by rows, sorted and with repeats summed. Integers may become doubles."""
    rows = _converted(name, matrix, _by_rows)
    # Flags that say so may be out of date.
    rows = type(rows)((rows.data, rows.indices, rows.indptr), shape=rows.shape)
    rows.sum_duplicates()
    return rows


def require_exact_values(name: str, integers: Any, dtype: Any) -> None:
    wide = {"i": np.int64, "u": np.uint64}.get(integers.dtype.kind, np.float64)
    try:
        _core.require_exact_values(np.ascontiguousarray(integers, wide), dtype == np.float32)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _require_exact_sums(name: str, matrix: Any, context: ExecutionContext) -> None:
    """Refuses integers that `canonical` would round."""
    entries = _converted(name, matrix, lambda copy: copy.tocoo())
    require_exact_values(name, entries.data, np.float64)
    row_of, column_of, values = (
        adopt(np.ascontiguousarray(array, dtype), context)
        for array, dtype in (
            (entries.row, np.uint32),
            (entries.col, np.uint32),
            (entries.data, np.float64),
        )
    )
    rows, cols = entries.shape
    with context.lock(), ProgressReporter() as on_progress:
        _core.require_exact_sums(
            context.native, on_progress, name, rows, cols, row_of, column_of, values
        )


def _arrays_of(rows: Any, dtype: Any, context: ExecutionContext, xp: Any) -> _core.Matrix:
    """The arrays of a compressed matrix, copied only where their types differ from ours."""
    indices = rows.indices
    if indices.dtype != np.int32:
        if indices.size and not 0 <= int(indices.min()) <= int(indices.max()) < MAX_32:
            raise InputError("a column is out of range")
        indices = indices.astype(np.uint32)
    data = xp.ascontiguousarray(rows.data, dtype)
    if indices.ndim != 1 or indices.shape != data.shape[:1]:
        raise InputError("there are not as many values as columns")
    is_complex = data.dtype.kind == "c"
    arrays = (
        xp.ascontiguousarray(rows.indptr, np.int64),
        xp.ascontiguousarray(indices),
        data.ravel().view(np.float64) if is_complex else data.ravel(),
    )
    offsets, columns, values = (adopt(array, context) for array in arrays)
    height, width = rows.shape[::-1] if rows.format == "csc" else rows.shape
    matrix = _core.Matrix(height, width, offsets, columns, values, False)
    matrix.is_complex = is_complex
    return matrix


def _view(rows: Any, dtype: Any, context: ExecutionContext, xp: Any) -> _core.Matrix:
    """The arrays of a CSR matrix, checked."""
    if rows.data.ndim != 1:
        raise InputError("there are not as many values as columns")
    matrix = _arrays_of(rows, dtype, context, xp)
    with context.lock(), ProgressReporter() as on_progress:
        matrix.validate(context.native, on_progress)
    return matrix


def _from_compressed(matrix: Any, dtype: Any, context: ExecutionContext) -> _core.Matrix | None:
    """SciPy's CSR, CSC or BSR matrix by sorted rows. None if it has repeated entries."""
    arrays = _arrays_of(matrix, dtype, context, np)
    height, width = matrix.blocksize if matrix.format == "bsr" else (1, 1)
    is_sorted = matrix.data.size == matrix.indices.size
    with context.lock(), ProgressReporter() as on_progress:
        try:
            if is_sorted:
                arrays.validate(context.native, on_progress)
        except InputError:
            is_sorted = False
        rows = arrays if is_sorted else arrays.expanded(context.native, on_progress, height, width)
        if rows is None or matrix.format != "csc":
            return rows
        return rows.transposed(context.native, on_progress)


def of_blocks(matrix: Any, context: ExecutionContext) -> _core.Matrix:
    """SciPy's BSR matrix of doubles, checked and sorted, with a whole block for each entry."""
    height, width = matrix.blocksize
    if matrix.shape[0] % height or matrix.shape[1] % width:
        raise InputError("the size of a block must divide the size of the matrix")

    def checked(blocks: Any) -> _core.Matrix:
        flat = _arrays_of(blocks, np.float64, context, np)
        shape = flat.rows // height, flat.cols // width
        native = _core.Matrix(*shape, flat.offsets, flat.columns, flat.values, False)
        with context.lock(), ProgressReporter() as on_progress:
            native.validate(context.native, on_progress)
        return native

    try:
        return checked(matrix)
    except InputError:
        return checked(_converted("the matrix", matrix, lambda copy: copy.sorted_indices()))


def _without_scipy(
    matrix: Any, dtype: Any, context: ExecutionContext, gpu: int
) -> _core.Matrix | None:
    """None if the matrix needs SciPy to convert it, or to say what is wrong with it."""
    try:
        if gpu < 0:
            is_compressed = matrix.format in ("csr", "csc", "bsr")
            return _from_compressed(matrix, dtype, context) if is_compressed else None
        cupy = sys.modules["cupy"]
        home = context if context.gpu == gpu else context_for(None, context.threads, gpu=gpu)
        with cupy.cuda.Device(gpu):
            return _view(matrix.tocsr(), dtype, home, cupy)
    except InputError:
        return None


def borrow(
    name: str, matrix: Any, dtype: Any, context: ExecutionContext, *, integers: bool
) -> _core.Matrix:
    """A sparse matrix where it is, sharing what memory it can. `integers` must stay exact."""
    rows = matrix
    native = _without_scipy(matrix, dtype, context, gpu_of_sparse(name, matrix))
    if native is None:
        # CuPy's kernels trust the indices, so the host checks and sorts those too.
        if matrix.dtype.kind in "iu" and integers:
            _require_exact_sums(name, matrix, context)
        rows = canonical(name, matrix)
        native = _view(rows, dtype, context, np)
    if integers and rows.dtype != dtype and rows.dtype.itemsize >= np.dtype(dtype).itemsize:
        require_exact_values(name, rows.data.ravel(), dtype)
    native.integers = integers
    return native


def to_scipy(matrix: _core.Matrix, context: ExecutionContext, *, copy: bool) -> Any:
    import scipy.sparse

    arrays = (matrix.values, matrix.columns, matrix.offsets)
    data, indices, indptr = (
        np.array(Array(array, context)) if copy and array.gpu < 0 else in_numpy(array, context)
        for array in arrays
    )
    if matrix.is_complex:
        data = data.view(np.complex128)
    index = np.int32 if max(matrix.rows, matrix.cols, len(data)) <= _MAX_INT32 else np.int64
    if index is np.int64:
        indices = indices.view(np.uint32).astype(index)
    shape = (matrix.rows, matrix.cols)
    result = scipy.sparse.csr_array((data, indices, indptr.astype(index)), shape=shape)
    result.has_canonical_format = True
    return result


def in_numpy(array: _core.Array, context: ExecutionContext) -> Any:
    """A writable array, which shares the memory if that is on the host."""
    return np.asarray(array.lend() if array.gpu < 0 else Array(array, context))


def in_cupy(array: _core.Array, context: ExecutionContext, gpu: int, *, copy: bool) -> Any:
    """`gpu` must be CuPy's current one."""
    import cupy

    if array.size == 0:
        return cupy.empty(0, array.dtype)
    if array.gpu != gpu:
        return cupy.asarray(in_numpy(array, context))
    shared = cupy.from_dlpack(Array(array, context))
    return shared.copy() if copy else shared


def to_cupy(matrix: _core.Matrix, context: ExecutionContext, gpu: int, *, copy: bool) -> Any:
    import cupy
    import cupyx.scipy.sparse

    if max(matrix.rows, matrix.cols, matrix.columns.size) > _MAX_INT32:
        raise InputError("CuPy's indices have 32 bits, too few for this matrix; use yoke.Matrix")

    with cupy.cuda.Device(gpu):
        data, indices, indptr = (
            in_cupy(array, context, gpu, copy=copy)
            for array in (matrix.values, matrix.columns, matrix.offsets)
        )
        if matrix.is_complex:
            data = data.view(np.complex128)
        arrays = data, indices, indptr.astype(np.int32)
        result = cupyx.scipy.sparse.csr_matrix(arrays, shape=(matrix.rows, matrix.cols))
    result.has_canonical_format = True
    return result
