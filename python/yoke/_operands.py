"""The operands of a product: where they are put, and what kind of object the result becomes."""

import copy
import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _sparse, _torch
from ._context import ExecutionContext, context_for
from ._dense import flat_on_device
from ._errors import InputError
from ._matrix import (
    Matrix,
    as_operand,
    gpu_of_matrix,
    is_sparse,
    on_device,
    one_context,
    place,
    working_type,
)

_COMPLEX = np.dtype(np.complex128)


def _each_once(convert: Callable[[str, Any], Any], given: dict[str, Any]) -> dict[str, Any]:
    """`convert(name, value)` of each value. One that is given twice is converted once."""
    done: dict[int, Any] = {}
    for name, value in given.items():
        if id(value) not in done:
            done[id(value)] = convert(name, value)
    return {name: done[id(value)] for name, value in given.items()}


def block_shape(matrix: Any, transposed: bool = False) -> tuple[int, int]:
    """The height and width of a matrix's blocks, which are 1 unless it is in a block format."""
    shape = getattr(matrix, "blocksize", (1, 1))
    if _torch.is_sparse(matrix) and "bs" in str(matrix.layout):
        shape = matrix.values().shape[1:]
    return (shape[1], shape[0]) if transposed else (shape[0], shape[1])


def require_same_vertices(given: dict[str, Any]) -> None:
    """A product matches rows and columns by position, so graphs must agree on their ids."""
    graphs = [(name, each) for name, each in given.items() if hasattr(each, "_as_matrix")]
    for (name, graph), (other_name, other) in itertools.pairwise(graphs):
        if graph._ids is not other._ids and not np.array_equal(graph.ids, other.ids):
            raise InputError(
                f"the graphs {name} and {other_name} must have the same ids in the same order; "
                "make both with the same `vertices`, or multiply their `to_scipy()` by position"
            )


class Operands:
    """The matrices of one call, by their names. Unless `exact`, integers may be rounded."""

    def __init__(self, given: dict[str, Any], *, exact: bool = True) -> None:
        require_same_vertices(given)
        self._given = list(given.values())
        self._exact = exact
        self.matrices = _each_once(as_operand, given)
        self._gpu = next(
            (gpu for gpu in [gpu_of_matrix(*each) for each in self.matrices.items()] if gpu >= 0),
            -1,
        )
        self._resident = next((m for m in self.matrices.values() if isinstance(m, Matrix)), None)
        self.dtype = functools.reduce(np.promote_types, [m.dtype for m in self.matrices.values()])
        if self.dtype.kind != "c":
            self.working = working_type(self.dtype)
        elif any(isinstance(matrix, Matrix) for matrix in self._given):
            raise InputError("a Matrix holds real numbers, and cannot multiply complex ones")
        else:
            working_type(np.finfo(self.dtype).dtype)
            self.working = _COMPLEX

    def place(
        self, device: str | None, threads: int | None, suits_gpu: Callable[..., bool] | None = None
    ) -> tuple[ExecutionContext, list[_core.Matrix]]:
        """Chooses the device, and puts the matrices there.

        By default it is that of a resident operand, or else the GPU that an operand is on. For
        operands on the host it is a GPU, if there is one and `suits_gpu(*matrices, threads)`.
        """
        weighs = device is None and self._resident is None and self._gpu < 0
        if weighs and suits_gpu is not None:
            host = context_for("cpu", threads)
            matrices = self._placed(host)
            if not suits_gpu(*matrices.values(), host.threads):
                return host, list(matrices.values())
            context = context_for(None, threads)
            return context, list(_each_once(lambda _, m: on_device(m, context), matrices).values())
        if device is None and self._resident is not None:
            context = self._resident._context
            if threads is not None:
                context = one_context(context.name, threads, self._gpu)
        else:
            context = one_context(device, threads, self._gpu)
        return context, list(self._placed(context).values())

    def _placed(self, context: ExecutionContext) -> dict[str, _core.Matrix]:
        return _each_once(
            lambda name, matrix: place(name, matrix, self.working, context, exact=self._exact),
            self.matrices,
        )

    def result(
        self,
        product: _core.Matrix,
        context: ExecutionContext,
        blocks: tuple[int, int],
        *,
        keeps_booleans: bool = True,
    ) -> Any:
        """The product as the same kind of object as the first operand, which takes its memory."""
        model = self._given[0]
        if isinstance(model, Matrix) or hasattr(model, "_as_matrix"):
            return Matrix._of(product, context)
        # Adding bools is a logical or, as in SciPy; but in min-plus they are lengths.
        is_whole = self.dtype.kind in "iu" or (self.dtype.kind == "b" and not keeps_booleans)
        if _torch.is_sparse(model) and self.dtype == self.working and not product.is_complex:
            arrays = [product.offsets, product.columns, product.values]
            return self._tensor([_torch.share(a, context) for a in arrays], product, blocks)
        if _sparse.is_cupy(model):
            result = _sparse.to_cupy(product, context, model.data.device.id, copy=False)
        else:
            result = _sparse.to_scipy(product, context, copy=False)
        if not is_whole:
            result.data = result.data.astype(self.dtype, copy=False)
        elif not _sparse.is_cupy(result):  # Its matrices cannot hold integers.
            result.data = _without_wrapping(result.data, self.dtype)
        if _torch.is_sparse(model):
            return self._tensor([result.indptr, result.indices, result.data], product, blocks)
        return result if _sparse.is_cupy(model) else _in_scipys_class(model, result, blocks)

    def _tensor(self, arrays: list[Any], product: _core.Matrix, blocks: tuple[int, int]) -> Any:
        torch = sys.modules["torch"]
        model = self._given[0]
        if product.cols > 2**31:
            arrays[1] = torch.as_tensor(arrays[1]).long() % 2**32
        if model.is_floating_point() and all(m.dtype == model.dtype for m in self._given):
            arrays[2] = arrays[2].to(model.dtype)
        return _torch.like(model, arrays, (product.rows, product.cols), blocks)


def _in_scipys_class(model: Any, rows: Any, blocks: tuple[int, int]) -> Any:
    import scipy.sparse

    if model.format != "bsr":
        return scipy.sparse.csr_matrix(rows) if scipy.sparse.isspmatrix(model) else rows
    if blocks == (1, 1):
        return type(model)((rows.data.reshape(-1, 1, 1), rows.indices, rows.indptr), rows.shape)
    return type(model)(rows.tobsr(blocks))


def _without_wrapping(values: Any, dtype: np.dtype[Any]) -> Any:
    """Exact integers, as `dtype` if it holds them all, and otherwise as int64."""
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    fits = least <= values.min(initial=0) and values.max(initial=0) <= most
    return values.astype(dtype if fits else np.int64)


def _indices_of(matrix: Any) -> list[Any]:
    """The arrays that say where the values of a SciPy or CuPy matrix belong."""
    names = ("row", "col") if matrix.format == "coo" else ("indptr", "indices")
    return [getattr(matrix, name) for name in names]


class _Layout:
    """Where each of a planned operand's values goes, so that a bare array can replace them."""

    def __init__(self, name: str, given: Any, matrix: Any, native: _core.Matrix) -> None:
        self._name = name
        self._pattern = (native.rows, native.cols, native.offsets, native.columns)
        self._size = native.columns.size
        # Kept only if its values are in another order than ours.
        self._matrix = self._indices = None
        self._has_order = not _torch.is_sparse(given) or "csr" in str(given.layout)
        if isinstance(matrix, Matrix) or not self._has_order:
            return
        self._has_order = matrix.format in ("csr", "csc", "coo", "bsr")
        if self._has_order and not _sparse.is_by_sorted_rows(matrix):
            self._matrix = matrix
            self._indices = [array.copy() for array in _indices_of(matrix)]

    def with_values(
        self, values: Any, dtype: np.dtype[Any], context: ExecutionContext, *, exact: bool
    ) -> _core.Matrix:
        name = self._name
        if not self._has_order:
            raise InputError(f"the values of {name} have no fixed order; plan with it as CSR")
        if self._matrix is not None:
            return place(name, self._refilled(values), dtype, context, exact=exact)
        flat, shape, integers = flat_on_device(name, values, dtype, context, exact=exact)
        if shape != (self._size,):
            raise InputError(
                f"{name} has {self._size} entries, but its values have the shape {shape}"
            )
        return _core.Matrix(*self._pattern, flat, integers and exact)

    def _refilled(self, values: Any) -> Any:
        matrix: Any = copy.copy(self._matrix)
        xp = sys.modules["cupy"] if _sparse.is_cupy(matrix) else np
        if not all(map(xp.array_equal, _indices_of(matrix), self._indices or ())):
            raise InputError(
                f"the entries of {self._name} have been reordered since the plan was made, as "
                "sort_indices() does, so the order of its values is in doubt; give the matrix"
            )
        data = xp.asarray(values)
        if data.shape != matrix.data.shape:
            raise InputError(
                f"the values of {self._name} need the shape {matrix.data.shape}, not {data.shape}"
            )
        working_type(data.dtype)
        matrix.data = data
        return matrix


class PlannedOperands:
    """The operands of a plan, whose values can be renewed from matrices or from bare arrays."""

    def __init__(
        self, given: dict[str, Any], device: str | None, threads: int | None, *, exact: bool = True
    ) -> None:
        operands = Operands(given, exact=exact)
        self._dtype = working_type(operands.dtype)
        self._exact = exact
        self.context, self.latest = operands.place(device, threads)
        natives = dict(zip(given, self.latest, strict=True))
        self._layouts = _each_once(
            lambda name, value: _Layout(name, value, operands.matrices[name], natives[name]), given
        )

    def keep_only_patterns(self) -> None:
        self.latest = []

    def renewed(self, given: dict[str, Any]) -> list[_core.Matrix]:
        """Some of the operands, from new values."""
        done: dict[tuple[int, int], _core.Matrix] = {}
        keys = [
            (id(value), 0 if is_sparse(value) else id(self._layouts[name]))
            for name, value in given.items()
        ]
        for key, (name, value) in zip(keys, given.items(), strict=True):
            if key not in done:
                done[key] = self._renewed(name, value)
        return [done[key] for key in keys]

    def _renewed(self, name: str, value: Any) -> _core.Matrix:
        if not is_sparse(value):
            layout: _Layout = self._layouts[name]
            return layout.with_values(value, self._dtype, self.context, exact=self._exact)
        matrix = as_operand(name, value)
        gpu_of_matrix(name, matrix)
        working_type(matrix.dtype)
        return place(name, matrix, self._dtype, self.context, exact=self._exact)
