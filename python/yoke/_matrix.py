"""A sparse matrix that stays on its device."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _sparse, _torch
from ._array import Array, device_name
from ._context import ExecutionContext, context_for
from ._errors import InputError
from ._progress import ProgressReporter


class Matrix:
    """A sparse matrix by rows that is checked once and stays on a device, for repeated products.

    It is made from a sparse matrix of SciPy's, CuPy's or PyTorch's, a `Graph`, or another
    `Matrix`, which it copies. `dtype` is float32
    or float64; by default, the first for float32 values and the second for any other.

    `@` multiplies it, on its device, by a sparse matrix or by a dense array.

    A `Matrix` that is made from integers has `integers` set. Its values and its products with other
    such matrices are then exact, or else raise `InputError`.

    Examples
    --------
    >>> import scipy.sparse, yoke
    >>> a = yoke.Matrix(scipy.sparse.csr_array([[1.0, 2.0], [0.0, 3.0]]))
    >>> cube = a @ a @ a  # The square never leaves the device.
    >>> cube.to_scipy().toarray().tolist()
    [[1.0, 26.0], [0.0, 27.0]]
    >>> (a.T @ [1, 1]).tolist()
    [1.0, 5.0]
    """

    __slots__ = ("_context", "_native")
    __array_ufunc__ = None  # So that NumPy leaves `array @ matrix` to this class.
    _native: _core.Matrix
    _context: ExecutionContext

    def __init__(
        self,
        matrix: Any,
        *,
        dtype: DTypeLike | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        matrix = as_operand("the matrix", matrix)
        self._context = one_context(device, threads, gpu_of_matrix("the matrix", matrix))
        refuse_complex(matrix.dtype)
        chosen = np.dtype(working_type(matrix.dtype) if dtype is None else dtype)
        if chosen not in (np.float32, np.float64):
            raise InputError(f"dtype must be float32 or float64, not {chosen}")
        self._native = place("the matrix", matrix, chosen, self._context, copy=True)

    @classmethod
    def _of(cls, native: _core.Matrix, context: ExecutionContext) -> "Matrix":
        matrix = cls.__new__(cls)
        matrix._native = native
        matrix._context = context
        return matrix

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self._native.rows, self._native.cols

    @property
    def nnz(self) -> int:
        """The number of entries, those that are zero included."""
        return self._native.columns.size

    @property
    def dtype(self) -> np.dtype[Any]:
        """float32 or float64."""
        return _SINGLE if self._native.single else _DOUBLE

    @property
    def integers(self) -> bool:
        """Whether the values stand for integers. `Matrix(self.to_scipy())` makes them real."""
        return self._native.integers

    @property
    def device(self) -> str:
        """Where the entries are: "cpu" or "cuda:N"."""
        return device_name(self._native.gpu)

    @property
    def data(self) -> Array:
        """The entries' values, row by row."""
        return Array(self._native.values, self._context)

    @property
    def indices(self) -> Array:
        """A copy of the entries' columns, as int32."""
        return self._copy_of(self._native.columns)

    @property
    def indptr(self) -> Array:
        """A copy of where each row starts, and the last one ends, as int64."""
        return self._copy_of(self._native.offsets)

    @property
    def T(self) -> "Matrix":  # noqa: N802
        """The transpose, as a new matrix on the same device."""
        with self._context.lock(), ProgressReporter() as on_progress:
            native = self._native.transposed(self._context.native, on_progress)
        return Matrix._of(native, self._context)

    def __matmul__(self, other: Any) -> Any:
        """A `Matrix` if the other operand is sparse, and otherwise an array of its kind."""
        from ._dense import multiply_dense
        from ._spgemm import spgemm

        return spgemm(self, other) if is_sparse(other) else multiply_dense(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        from ._dense import multiply_dense
        from ._spgemm import spgemm

        return spgemm(other, self) if is_sparse(other) else multiply_dense(self, other, left=True)

    def _copy_of(self, array: _core.Array) -> Array:
        # The kernels trust a matrix's indices, and not every importer honours a read-only flag.
        with self._context.lock(), ProgressReporter() as on_progress:
            return Array(
                array.copy(self._context.native, on_progress, array.gpu < 0), self._context
            )

    def to_scipy(self) -> Any:
        """A copy, as a `scipy.sparse.csr_array`."""
        return _sparse.to_scipy(self._native, self._context, copy=True)

    def to_cupy(self) -> Any:
        """A copy, as a `cupyx.scipy.sparse.csr_matrix` on the same GPU, or else on the first."""
        return _sparse.to_cupy(self._native, self._context, max(self._context.gpu, 0), copy=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Matrix, (self.to_scipy(),), {"integers": True} if self.integers else None

    def __setstate__(self, state: dict[str, bool]) -> None:
        self._native.integers = state["integers"]

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<yoke.Matrix of {rows:,} by {cols:,}, {self.nnz:,} {self.dtype} on {self.device}>"


_SINGLE = np.dtype(np.float32)
_DOUBLE = np.dtype(np.float64)


def refuse_complex(dtype: np.dtype[Any]) -> None:
    if dtype.kind == "c":
        raise InputError(
            "a Matrix or a Plan holds real numbers; give complex matrices to spgemm as they are"
        )


def working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type that arithmetic on such values is done in."""
    refuse_complex(dtype)
    if dtype.kind not in "biuf" or dtype.itemsize > _DOUBLE.itemsize:
        raise InputError(f"there is no arithmetic in {dtype}; convert with astype(float)")
    return _SINGLE if dtype.kind == "f" and dtype.itemsize <= _SINGLE.itemsize else _DOUBLE


def one_context(device: str | None, threads: int | None, gpu: int) -> ExecutionContext:
    context = context_for(device, threads, gpu=gpu)
    if context.parts > 1:
        raise InputError(f"a product runs on one device, not on {context.name}")
    return context


def is_sparse(matrix: object) -> bool:
    return (
        isinstance(matrix, Matrix)
        or hasattr(matrix, "_as_matrix")
        or any(test(matrix) for test in (_sparse.is_scipy, _sparse.is_cupy, _torch.is_sparse))
    )


def as_operand(name: str, matrix: Any) -> Any:
    """A graph or a tensor as a `Matrix` or as SciPy's, sharing what memory it can."""
    if hasattr(matrix, "_as_matrix"):
        return matrix._as_matrix()
    if not _torch.is_sparse(matrix):
        return matrix
    rows = _torch.by_rows(name, matrix)
    resident = _torch.on_gpu(rows)
    return _torch.to_scipy(name, rows) if resident is None else Matrix._of(*resident)


def gpu_of_matrix(name: str, matrix: Any) -> int:
    return (
        matrix._context.gpu if isinstance(matrix, Matrix) else _sparse.gpu_of_sparse(name, matrix)
    )


def place(
    name: str,
    matrix: Any,
    dtype: np.dtype[Any],
    context: ExecutionContext,
    *,
    copy: bool = False,
    exact: bool = True,
) -> _core.Matrix:
    """A matrix of any kind, on the context's device and in `dtype`, copied only if need be.

    Unless `exact`, integers may be rounded on the way.
    """
    if isinstance(matrix, Matrix) and matrix.dtype == dtype:
        native = matrix._native
    else:
        sparse = matrix.to_scipy() if isinstance(matrix, Matrix) else matrix
        integers = matrix.integers if isinstance(matrix, Matrix) else matrix.dtype.kind in "biu"
        native = _sparse.borrow(name, sparse, dtype, context, integers=integers and exact)
    return on_device(native, context, copy=copy)


def on_device(
    native: _core.Matrix, context: ExecutionContext, *, copy: bool = False
) -> _core.Matrix:
    if native.gpu == context.gpu and not copy:
        return native
    with context.lock(), ProgressReporter() as on_progress:
        offsets, columns, values = (
            array.copy(context.native, on_progress, False)
            for array in (native.offsets, native.columns, native.values)
        )
    moved = _core.Matrix(native.rows, native.cols, offsets, columns, values, native.integers)
    moved.is_complex = native.is_complex
    return moved
