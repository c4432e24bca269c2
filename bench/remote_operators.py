"""Compares PyTorch's operators on the GPU with the CPU, on the samples of PyTorch's own tests.

It checks their results, and any gradients, in single precision. It prints each name before it runs,
and then "ok" or the error. It needs the package expecttest.
"""

import argparse
import itertools
import sys
import warnings
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

SAMPLES = 3
# These are random, leave memory unfilled, or have results that are not unique.
NOT_COMPARABLE = (
    *("rand", "normal", "bernoulli", "multinomial", "uniform", "cauchy", "exponential"),
    *("geometric", "dropout", "rrelu", "fractional", "empty", "resize", "lowrank", "jiterator"),
    *("svd.", "eig.", "eigh.", "qr.", "geqrf", "ldl_", "max_unpool", "multi_head", "sparse"),
)


def results(op: Any, arguments: Any, device: str) -> list[Any]:
    def moved(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach().to(device, copy=True).requires_grad_(tensor.requires_grad)

    x, args, kwargs = tree_map_only(torch.Tensor, moved, arguments)
    outputs = tree_leaves(
        op(x, *args, **(kwargs | {"device": device} if "device" in kwargs else kwargs))
    )
    sums = [each.real.sum() for each in outputs if getattr(each, "requires_grad", False)]
    if sums and getattr(x, "requires_grad", False):
        outputs += torch.autograd.grad(sum(sums), x, allow_unused=True)
    return list(outputs)


def check(op: Any) -> None:
    has_gradient = op.supports_autograd and torch.float32 in op.supported_backward_dtypes("cuda")
    samples = op.sample_inputs("cpu", torch.float32, requires_grad=has_gradient)
    for sample in itertools.islice(samples, SAMPLES):
        arguments = (sample.input, sample.args, sample.kwargs)
        ours, expected = (results(op, arguments, device) for device in ("cuda", "cpu"))
        torch.testing.assert_close(
            ours, expected, rtol=1e-2, atol=1e-2, equal_nan=True, check_device=False
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="all operators unless given")
    parser.add_argument("--shard", type=int, nargs=2, default=[0, 1], metavar=("INDEX", "COUNT"))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # PyTorch's tests would have Numba look for a GPU, which ends a job.
    sys.modules["numba"] = None  # type: ignore[assignment]
    from torch.testing._internal.common_methods_invocations import op_db

    chosen = [
        op
        for op in op_db
        if all(op.supports_dtype(torch.float32, device) for device in ("cpu", "cuda"))
        and not any(part in f"{op.full_name}." for part in NOT_COMPARABLE)
        and (op.full_name in options.names or not options.names)
    ]
    for op in chosen[options.shard[0] :: options.shard[1]]:
        print(op.full_name, end=" ", flush=True)
        try:
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                check(op)
            print("ok", flush=True)
        except Exception as error:  # The other operators still run.
            print(repr(error)[:200], flush=True)


if __name__ == "__main__":
    main()
