"""Products of two sparse matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _sparse
from ._arguments import MAX_32, memory_cap, number, whole
from ._context import ExecutionContext
from ._errors import InputError
from ._matrix import Matrix, as_operand, gpu_of_matrix, place
from ._operands import Operands, PlannedOperands, block_shape, require_same_vertices
from ._progress import ProgressReporter, ShowProgress


def spgemm(
    a: Any,
    b: Any,
    *,
    semiring: str = "plus-times",
    transpose_a: bool = False,
    transpose_b: bool = False,
    mask: Any = None,
    complement_mask: bool = False,
    drop_diagonal: bool = False,
    drop_zeros: bool = False,
    drop_below: float = 0.0,
    keep_top: int | None = None,
    rank_by: str = "magnitude",
    sink: Callable[[int, Any], object] | None = None,
    deterministic: bool = False,
    device: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    progress: ShowProgress = None,
) -> Any:
    """Multiplies two sparse matrices, which are SciPy's, CuPy's or PyTorch's, or `Matrix`.

    The product has sorted columns, and is the same kind of object as `a`. It is in CSR format,
    unless `a` is in BSR or is a tensor, whose layout it keeps. Its dtype is the one that NumPy
    would give, or int64 where that would wrap. A product of integers is exact, or else raises
    `InputError`. The operands are never changed.

    Parameters
    ----------
    semiring
        What adding and multiplying mean, such as "min-plus" for shortest paths. The manual lists
        the names, and so does the error for an unknown one.
    transpose_a, transpose_b
        Use the operand's transpose.
    mask, complement_mask
        Compute only where this matrix has an entry, whatever its value; or only where it has none.
    drop_diagonal
        Drop the entries (i, i), such as each item's similarity to itself.
    drop_zeros
        Drop entries that equal the semiring's zero. Unlike in SciPy, they otherwise stay.
    drop_below
        Drop entries of smaller magnitude.
    keep_top, rank_by
        Keep so many entries of each row. By "magnitude", they are the largest in magnitude, or for
        min-plus the least. By "value", they are the greatest, signs included.
    sink
        Streams the product: `sink(first_row, rows)` is called for each batch of rows in order, and
        nothing is returned.
    deterministic
        The same bits on every run on a GPU, as there always are on the CPU.
    device, threads, memory, progress
        See `help(yoke)`. On a GPU, a product too large for it or for `memory` is made in batches.
        Without a `sink`, it must still fit on the host.

    Examples
    --------
    >>> import scipy.sparse, yoke
    >>> a = scipy.sparse.csr_array([[1, 2], [0, 3]])
    >>> yoke.spgemm(a, a).toarray().tolist()
    [[1, 8], [0, 9]]
    >>> yoke.spgemm(a, a, semiring="min-plus").toarray().tolist()
    [[2, 3], [0, 6]]
    """
    arithmetic = _core.find_semiring(str(semiring))
    options = _core.ProductOptions(
        arithmetic,
        bool(transpose_a),
        bool(transpose_b),
        bool(complement_mask),
        bool(deterministic),
        memory_cap(memory),
    )
    if rank_by not in ("magnitude", "value"):
        raise InputError(f"rank_by must be 'magnitude' or 'value', not {rank_by!r}")
    options.drop_diagonal = bool(drop_diagonal)
    options.drop_zeros = bool(drop_zeros)
    options.drop_below = number("drop_below", drop_below)
    options.keep_top = 0 if keep_top is None else min(whole("keep_top", keep_top, 1, 2**63), MAX_32)
    options.rank_by_value = rank_by == "value"
    if sink is not None and not callable(sink):
        raise TypeError(f"sink must be a function of a row's number and a matrix, not {sink!r}")

    operands = Operands({"a": a, "b": b}, exact=arithmetic.needs_exact_values)
    require_same_vertices({"a": a, "b": b, "mask": mask})
    mask = as_operand("mask", mask)

    def suits_gpu(left: _core.Matrix, right: _core.Matrix, cores: int) -> bool:
        most_kept = options.keep_top * (left.cols if transpose_a else left.rows)
        if mask is not None and not complement_mask:
            most_kept = max(getattr(mask, "nnz", 0), 1)
        return _core.product_suits_gpu(
            left, right, bool(transpose_a), bool(transpose_b), most_kept, cores
        )

    # Only a GPU can make a product that is larger than its cap.
    context, (left, right) = operands.place(device, threads, suits_gpu if memory is None else None)
    pattern = _pattern_of(mask, context)

    def finish(product: _core.Matrix, blocks: tuple[int, int] = (1, 1)) -> Any:
        return operands.result(product, context, blocks, keeps_booleans=arithmetic.keeps_booleans)

    with context.lock(), ProgressReporter("spgemm", progress) as on_progress:
        if sink is not None:
            return _core.multiply_in_batches(
                context.native,
                on_progress,
                left,
                right,
                pattern,
                options,
                lambda first_row, rows: sink(first_row, finish(rows)),
            )
        product = _core.multiply(
            context.native, on_progress, left, right, pattern, options, to_host=_sparse.is_scipy(a)
        )
    if mask is not None or drop_diagonal or drop_zeros or drop_below or keep_top:
        return finish(product)  # Larger blocks would be filled up with zeros.
    return finish(product, (block_shape(a, transpose_a)[0], block_shape(b, transpose_b)[1]))


class Plan:
    """Computes a product repeatedly, for operands whose values change but whose patterns do not.

    The arguments are those of `spgemm`, less pruning, which would make the pattern depend on the
    values. The first product is computed at once. Operands that are `Matrix` are the quickest.

    Examples
    --------
    >>> import scipy.sparse, yoke
    >>> a = scipy.sparse.csr_array([[1.0, 2.0], [0.0, 3.0]])
    >>> plan = yoke.Plan(a, a)
    >>> plan.update(10 * a.data, a.data).to_scipy().toarray().tolist()
    [[10.0, 80.0], [0.0, 90.0]]
    """

    def __init__(
        self,
        a: Any,
        b: Any,
        *,
        semiring: str = "plus-times",
        transpose_a: bool = False,
        transpose_b: bool = False,
        mask: Any = None,
        complement_mask: bool = False,
        deterministic: bool = False,
        device: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
        progress: ShowProgress = None,
    ) -> None:
        arithmetic = _core.find_semiring(str(semiring))
        options = _core.ProductOptions(
            arithmetic,
            bool(transpose_a),
            bool(transpose_b),
            bool(complement_mask),
            bool(deterministic),
            memory_cap(memory),
        )
        self._operands = PlannedOperands(
            {"a": a, "b": b}, device, threads, exact=arithmetic.needs_exact_values
        )
        context = self._operands.context
        require_same_vertices({"a": a, "b": b, "mask": mask})
        pattern = _pattern_of(as_operand("mask", mask), context)
        left, right = self._operands.latest
        with context.lock(), ProgressReporter("plan", progress) as on_progress:
            self._native = _core.Plan(context.native, on_progress, left, right, pattern, options)
        self._matrix = Matrix._of(self._native.matrix, context)
        self._operands.keep_only_patterns()

    @property
    def matrix(self) -> Matrix:
        """The latest product. It is one object, whose values each `update` overwrites."""
        return self._matrix

    def update(self, a: Any, b: Any) -> Matrix:
        """Multiplies operands that have the planned patterns, and returns `matrix`.

        Each is a matrix, or a bare array of values in the order of the planned matrix's `data`.
        """
        left, right = self._operands.renewed({"a": a, "b": b})
        with self._operands.context.lock(), ProgressReporter() as on_progress:
            self._native.update(on_progress, left, right)
            self._matrix._native = self._native.matrix
        return self._matrix


def _pattern_of(mask: Any, context: ExecutionContext) -> _core.Matrix | None:
    if mask is None:
        return None
    gpu_of_matrix("mask", mask)
    wide = np.dtype(complex if mask.dtype.kind == "c" else float)
    return place(
        "mask", mask, mask.dtype if isinstance(mask, Matrix) else wide, context, exact=False
    )
