"""The Galerkin product of multigrid."""

from functools import partial
from typing import Any

import numpy as np

from . import _core, _sparse
from ._arguments import memory_cap
from ._context import ExecutionContext, context_for
from ._errors import InputError
from ._matrix import Matrix, on_device
from ._operands import Operands, PlannedOperands, block_shape
from ._progress import ProgressReporter


def _named(a: Any, p: Any, r: Any) -> dict[str, Any]:
    return {"a": a, "p": p} if r is None else {"a": a, "p": p, "r": r}


def galerkin(
    a: Any,
    p: Any,
    r: Any = None,
    *,
    deterministic: bool = False,
    device: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
) -> Any:
    """Computes R A P, the coarse operator of a multigrid level.

    The operands are those of `spgemm`, and the result is the same kind of object as `a`. By
    default R is the transpose of P, which is not conjugated.

    Examples
    --------
    >>> import scipy.sparse, yoke
    >>> a = scipy.sparse.csr_array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]])
    >>> p = scipy.sparse.csr_array([[1.0, 0], [1, 0], [0, 1]])
    >>> yoke.galerkin(a, p).toarray().tolist()
    [[2.0, -1.0], [-1.0, 2.0]]
    """
    operands = Operands(_named(a, p, r))
    cap = memory_cap(memory)
    if (blocks := _galerkin_of_blocks(a, p, r, device, threads, cap)) is not None:
        return blocks
    context, (fine, prolongation, *given) = operands.place(
        device, threads, lambda fine, up, *rest: _core.galerkin_suits_gpu(fine, up, rest[-1])
    )
    restriction = given[0] if given else None
    multiply = _complex_galerkin if fine.is_complex else _real_galerkin
    coarse = multiply(context, fine, prolongation, restriction, bool(deterministic), cap)
    height = block_shape(p)[1] if r is None else block_shape(r)[0]
    return operands.result(coarse, context, (height, block_shape(p)[1]))


def _galerkin_of_blocks(
    a: Any, p: Any, r: Any, device: str | None, threads: int | None, cap: int
) -> Any:
    """R A P on the CPU without expanding BSR operands. None leaves it to the general way."""
    given = _named(a, p, r).values()
    if device not in (None, "cpu") or not all(
        _sparse.is_scipy(m) and m.format == "bsr" and m.dtype == np.float64 for m in given
    ):
        return None
    fine, coarse = p.blocksize
    if (
        fine == 1
        or a.blocksize != (fine, fine)
        or (r is not None and r.blocksize != (coarse, fine))
    ):
        return None
    host = context_for("cpu", threads)
    try:
        level, up = _sparse.of_blocks(a, host), _sparse.of_blocks(p, host)
        down = _sparse.of_blocks(p.T if r is None else r, host)
    except InputError:
        return None  # The general way adds up repeated blocks, and names any other fault.
    if (
        context_for(device, threads, wants_gpu=partial(_core.galerkin_suits_gpu, level, up)).gpu
        >= 0
    ):
        return None
    with host.lock(), ProgressReporter() as on_progress:
        found = _core.galerkin_of_blocks(
            host.native, on_progress, level, up, down, fine, coarse, cap
        )
    if found is None:
        return None
    data, indices, indptr = (
        _sparse.in_numpy(array, host) for array in (found.values, found.columns, found.offsets)
    )
    if indptr[-1] < 2**31:
        indptr = indptr.astype(np.int32)  # Or SciPy would widen the columns too.
    arrays = data.reshape(-1, coarse, coarse), indices, indptr
    return type(a)(arrays, shape=(found.rows * coarse, found.cols * coarse))


def _real_galerkin(
    context: ExecutionContext,
    a: _core.Matrix,
    p: _core.Matrix,
    r: _core.Matrix | None,
    deterministic: bool,
    cap: int,
) -> _core.Matrix:
    with context.lock(), ProgressReporter() as on_progress:
        return _core.galerkin(context.native, on_progress, a, p, r, deterministic, cap)


def _complex_galerkin(
    context: ExecutionContext,
    a: _core.Matrix,
    p: _core.Matrix,
    r: _core.Matrix | None,
    deterministic: bool,
    cap: int,
) -> _core.Matrix:
    def multiply(left: _core.Matrix, right: _core.Matrix, *, transposed: bool) -> _core.Matrix:
        arithmetic = _core.find_semiring("plus-times")
        options = _core.ProductOptions(arithmetic, transposed, False, False, deterministic, cap)
        with context.lock(), ProgressReporter() as on_progress:
            return _core.multiply(context.native, on_progress, left, right, None, options)

    right = on_device(multiply(a, p, transposed=False), context)
    return multiply(p if r is None else r, right, transposed=r is None)


class GalerkinPlan:
    """Computes R A P repeatedly, for operands whose values change but whose patterns do not.

    The arguments are those of `galerkin`. The first product is computed at once.

    Examples
    --------
    >>> import scipy.sparse, yoke
    >>> a = scipy.sparse.csr_array([[2.0, -1, 0], [-1, 2, -1], [0, -1, 2]])
    >>> plan = yoke.GalerkinPlan(a, scipy.sparse.csr_array([[1.0, 0], [1, 0], [0, 1]]))
    >>> plan.update(10 * a.data).to_scipy().toarray().tolist()
    [[20.0, -10.0], [-10.0, 20.0]]
    """

    def __init__(
        self,
        a: Any,
        p: Any,
        r: Any = None,
        *,
        deterministic: bool = False,
        device: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
    ) -> None:
        self._operands = PlannedOperands(_named(a, p, r), device, threads)
        context = self._operands.context
        fine, *transfers = self._operands.latest
        self._transfers: dict[str, _core.Matrix] = {}
        self._keep(dict(zip("pr", transfers, strict=False)))
        with context.lock(), ProgressReporter() as on_progress:
            self._native = _core.GalerkinPlan(
                context.native,
                on_progress,
                fine,
                self._transfers["p"],
                self._transfers.get("r"),
                bool(deterministic),
                memory_cap(memory),
            )
        self._matrix = Matrix._of(self._native.matrix, context)
        self._operands.keep_only_patterns()

    def _keep(self, transfers: dict[str, _core.Matrix]) -> None:
        """Copies P and R for later updates, as the caller may change the arrays that they share."""
        context = self._operands.context
        copies = {name: on_device(each, context, copy=True) for name, each in transfers.items()}
        self._transfers |= copies

    @property
    def matrix(self) -> Matrix:
        """The latest product. It is one object, whose values each `update` overwrites."""
        return self._matrix

    def update(self, a: Any, p: Any = None, r: Any = None) -> Matrix:
        """Computes the product for new values, and returns `matrix`.

        Each operand is a matrix with the planned pattern, or a bare array of values in the order
        of the planned matrix's `data`. P and R stay as they were unless they are given.
        """
        given = {"a": a} | {name: each for name, each in (("p", p), ("r", r)) if each is not None}
        if not given.keys() <= {"a", *self._transfers}:
            raise InputError("the plan was made with the transpose of P for R; leave r out")
        renewed = dict(zip(given, self._operands.renewed(given), strict=True))
        fine = renewed.pop("a")
        transfers = self._transfers | renewed
        with self._operands.context.lock(), ProgressReporter() as on_progress:
            self._native.update(on_progress, fine, transfers["p"], transfers.get("r"))
            self._matrix._native = self._native.matrix
        self._keep(renewed)
        return self._matrix
