"""Small uses of PyTorch, which tests/cli/test_remote_torch.py runs as jobs: torch_cases.py CASE...

Each case checks itself, mostly against the CPU, and prints a line that ends in "ok" or the error.
"""

import copy
import sys
import threading

import torch
from torch import nn
from torch.nn import functional

torch.backends.cudnn.allow_tf32 = False


def close(ours, expected, tolerance=2e-3):
    torch.testing.assert_close(ours, expected, rtol=tolerance, atol=tolerance, check_device=False)


def as_on_cpu(function, *inputs):
    close(function(*(each.cuda() for each in inputs)), function(*inputs))


def trains_as_on_cpu(module, x):
    gradients = []
    for each, given in [(copy.deepcopy(module).cuda(), x.cuda()), (module, x)]:
        each.zero_grad()
        result = each(given)
        (result[0] if isinstance(result, tuple) else result).sin().mean().backward()
        gradients.append([parameter.grad for parameter in each.parameters()])
    close(*gradients)


def basics():
    as_on_cpu(lambda x: (x.sort().values.cumsum(0), x.topk(3).values), torch.randn(100_000) / 100)
    assert torch.cuda.device_count() >= 1
    assert torch.rand(1000, device="cuda").std().item() > 0.2


def matmul():
    as_on_cpu(lambda a, b: a @ b, torch.randn(3, 65, 33), torch.randn(3, 33, 17))
    as_on_cpu(functional.linear, torch.randn(64, 32), torch.randn(16, 32), torch.randn(16))
    x = torch.randn(64, 64).bfloat16()
    close(functional.linear(x.cuda(), x.cuda(), x[0].cuda()), functional.linear(x, x, x[0]), 0.1)


def convolution():
    layers = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ConvTranspose2d(8, 4, 2, groups=2)]
    trains_as_on_cpu(nn.Sequential(*layers), torch.randn(4, 3, 16, 16))
    trains_as_on_cpu(nn.Sequential(*layers).eval(), torch.randn(4, 3, 16, 16))
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
        trains_as_on_cpu(nn.Conv3d(2, 4, 3), torch.randn(2, 2, 8, 8, 8))


def recurrent():
    for kind in [nn.LSTM, nn.GRU]:
        trains_as_on_cpu(kind(8, 16, 2, bidirectional=True), torch.randn(5, 3, 8))


def attention():
    q, k, v = torch.randn(3, 2, 4, 128, 64)
    expected = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    for name in ["CUDNN", "FLASH", "EFFICIENT"]:
        with nn.attention.sdpa_kernel(getattr(nn.attention.SDPBackend, f"{name}_ATTENTION")):
            given = [each.cuda().bfloat16().requires_grad_() for each in (q, k, v)]
            ours = functional.scaled_dot_product_attention(*given, is_causal=True)
            ours.sum().backward()
            close(ours.float(), expected, 0.05)


def linalg():
    a = torch.randn(40, 40, dtype=torch.float64)
    positive = a @ a.T + torch.eye(40)
    for function in [torch.linalg.cholesky, torch.linalg.inv, torch.linalg.eigvalsh]:
        as_on_cpu(function, positive)
    as_on_cpu(torch.linalg.svdvals, a)
    as_on_cpu(lambda x: torch.linalg.qr(x).R.abs(), a)


def lu():
    torch.backends.cuda.preferred_linalg_library("cusolver")
    for shape in [(5, 3), (3, 3, 5), (2, 600, 600)]:
        as_on_cpu(lambda x: torch.linalg.lu(x).U, torch.randn(shape, dtype=torch.float64))


def fft():
    as_on_cpu(torch.fft.rfft2, torch.randn(3, 32, 48))
    as_on_cpu(torch.fft.ifft, torch.randn(1000, dtype=torch.complex128))


def nvrtc():
    as_on_cpu(torch.special.i1, torch.randn(1000))


def compiled():
    def function(x):
        return x.sin().softmax(1) * 3

    x = torch.randn(64, 100)
    close(torch.compile(function)(x.cuda()), function(x))


def graph():
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.Flatten(), nn.Linear(8 * 36, 4)).cuda()
    x = torch.randn(4, 3, 8, 8, device="cuda")
    model(x)
    captured = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(captured):
        y = model(x)
    x.normal_()
    captured.replay()
    close(y, model(x))


def loader():
    data = torch.arange(64 * 100_000.0).reshape(64, -1)
    total = torch.zeros(100_000, device="cuda")
    for batch in torch.utils.data.DataLoader(data, 8, num_workers=2, pin_memory=True):
        total += batch.cuda(non_blocking=True).sum(0)
    close(total, data.sum(0))


def threads():
    totals = {}

    def work(number):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.full((1000,), float(number), device="cuda", requires_grad=True)
            (x * x).sum().backward()
            totals[number] = x.grad.sum().item()

    workers = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for step in [threading.Thread.start, threading.Thread.join]:
        list(map(step, workers))
    assert totals == {number: 2000 * number for number in range(4)}


def memory():
    free, total = torch.cuda.mem_get_info()
    assert 0 < free <= total
    try:
        torch.empty(2 * total, dtype=torch.uint8, device="cuda")
    except torch.OutOfMemoryError:
        torch.cuda.empty_cache()
    else:
        raise AssertionError("the GPU has more memory than it says")


def gauges():
    assert 0 <= torch.cuda.utilization() <= 100
    assert min(torch.cuda.temperature(), torch.cuda.power_draw(), torch.cuda.clock_rate()) > 0


def two_devices():
    x = torch.randn(1000, 1000)
    as_on_cpu(lambda y: (y.to(1) @ y.to(1)).to(0) if y.is_cuda else y @ y, x)


def distributed(backend="gloo"):
    """Two ranks, which torchrun's variables describe. Each takes half of a batch."""
    torch.distributed.init_process_group(backend)
    model, x = nn.Linear(300, 300), torch.randn(2, 16, 300)
    parallel = nn.parallel.DistributedDataParallel(copy.deepcopy(model).cuda())
    parallel(x[torch.distributed.get_rank()].cuda()).square().mean().backward()
    model(x).square().mean().backward()
    close(parallel.module.weight.grad, model.weight.grad, 1e-5)
    torch.distributed.destroy_process_group()


def nccl():
    distributed("nccl")


def main():
    for name in sys.argv[1:]:
        torch.manual_seed(0)
        try:
            globals()[name]()
            print(name, "ok", flush=True)
        except Exception as error:  # The other cases still run.
            print(name, repr(error)[:500], flush=True)


if __name__ == "__main__":
    main()
