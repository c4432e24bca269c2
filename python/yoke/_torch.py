"""PyTorch's sparse tensors, going in and coming out. PyTorch is used only if it is loaded."""

import sys
import warnings
from typing import Any

from . import _core
from ._arguments import MAX_VERTICES
from ._array import Array, adopt
from ._context import ExecutionContext, context_for
from ._errors import InputError
from ._progress import ProgressReporter


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_sparse(value: Any) -> bool:
    return is_tensor(value) and value.layout != sys.modules["torch"].strided


def detached(name: str, tensor: Any) -> Any:
    """The tensor, in a type that NumPy has. One that is being differentiated is refused."""
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise InputError(f"{name} requires a gradient, which Yoke would lose; pass it detach()ed")
    tensor = tensor.detach()
    return tensor.to(torch.float32) if tensor.dtype in (torch.float16, torch.bfloat16) else tensor


def by_rows(name: str, tensor: Any) -> Any:
    """The tensor in the CSR layout."""
    torch = sys.modules["torch"]
    if tensor.dim() != 2 or tensor.dense_dim() != 0:
        raise InputError(f"{name} must have two sparse dimensions and no others")
    rows = detached(name, tensor)
    if rows.layout in (torch.sparse_bsr, torch.sparse_bsc):
        rows = rows.to_sparse_coo()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        return rows.to_sparse_csr()


def on_gpu(rows: Any) -> tuple[_core.Matrix, ExecutionContext] | None:
    """A CSR tensor where it is. None unless it is on a GPU, real, sorted and sound."""
    torch = sys.modules["torch"]
    if not rows.is_cuda or not rows.is_floating_point() or max(rows.shape) > MAX_VERTICES:
        return None
    context = context_for(None, None, gpu=rows.device.index)
    with torch.cuda.device(rows.device):
        # A column that is out of range must not become a valid one in 32 bits.
        columns = rows.col_indices().clamp(-1, MAX_VERTICES).int()
        arrays = (rows.crow_indices().long(), columns, rows.values())
        offsets, indices, values = (adopt(array.contiguous(), context) for array in arrays)
    matrix = _core.Matrix(rows.shape[0], rows.shape[1], offsets, indices, values, False)
    try:
        with context.lock(), ProgressReporter() as on_progress:
            matrix.validate(context.native, on_progress)
    except InputError:
        return None
    return matrix, context


def to_scipy(name: str, rows: Any) -> Any:
    """A CSR tensor as SciPy's array, which shares its memory if that is on the host."""
    import scipy.sparse

    arrays = (rows.values().resolve_conj(), rows.col_indices(), rows.crow_indices())
    try:
        return scipy.sparse.csr_array(
            tuple(array.cpu().numpy() for array in arrays), shape=tuple(rows.shape)
        )
    except ValueError as error:
        raise InputError(f"{name} is malformed: {error}") from None


def share(array: _core.Array, context: ExecutionContext) -> Any:
    """An array of Yoke's as a tensor, without a copy."""
    torch = sys.modules["torch"]
    if array.size == 0:
        return torch.empty(0, dtype=getattr(torch, array.dtype))
    return torch.from_dlpack(Array(array, context))


def like(model: Any, arrays: list[Any], shape: tuple[int, int], blocks: tuple[int, int]) -> Any:
    """A tensor with the model's layout and device, from the offsets, columns and values of CSR."""
    torch = sys.modules["torch"]
    offsets, columns, values = (torch.as_tensor(array).to(model.device) for array in arrays)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (.* tensor support is in beta|invariant checks)")
        rows = torch.sparse_csr_tensor(
            offsets.long(), columns.long(), values, shape, check_invariants=False
        )
        if model.layout in (torch.sparse_bsr, torch.sparse_bsc):
            return rows.to_sparse_coo().to_sparse(layout=model.layout, blocksize=blocks)
        return rows.to_sparse(layout=model.layout)
