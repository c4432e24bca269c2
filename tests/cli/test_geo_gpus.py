"""`yoke geo` beside other programs' work on a GPU."""

import contextlib
import ctypes
import os

import pytest
from geo_support import CLEAN, HELD, loglik

GIB = 1 << 30


@pytest.fixture
def gpu(yoke, has_gpu):
    if not has_gpu:
        pytest.skip("needs a GPU, and there is none")
    yoke.write("d.csv", CLEAN)
    return yoke


@contextlib.contextmanager
def filled_but_for(spare):
    """Takes the first GPU's memory, through the driver's interface."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context, address = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(free.value - spare)) == 0
    try:
        yield
    finally:
        cuda.cuMemFree_v2(address)
        cuda.cuDevicePrimaryCtxRelease_v2(0)


def first_run(yoke):
    """An environment in which StarPU has not timed the machine yet."""
    return os.environ | {"XDG_CACHE_HOME": str(yoke.folder / "cache")}


def test_the_cpu_alone_never_loads_the_gpu_driver(yoke):
    yoke.write("d.csv", CLEAN)
    done = yoke.run(f"geo fit d.csv {HELD}", env=first_run(yoke) | {"LD_DEBUG": "libs"})
    assert "find library=libopenblas" in done.stderr
    assert "libcuda.so" not in done.stderr


@pytest.mark.cuda
def test_the_cpu_works_beside_a_full_gpu(gpu):
    with filled_but_for(16 << 20):
        done = gpu.run(f"geo fit d.csv {HELD}", env=first_run(gpu))
    assert f"{loglik():.6f}" in done.stdout


@pytest.mark.cuda
def test_a_matrix_larger_than_the_free_memory_spills(gpu):
    draw = "geo simulate --points 26000 --nugget 0.1 --device cuda"  # It takes 2.5 GiB.
    assert not gpu.json(f"{draw} -o roomy.csv")["spilled"]
    with filled_but_for(3 * GIB):
        result = gpu.json(f"{draw} -o tight.csv")
    assert result["spilled"]
    roomy, tight = (gpu.read_table(name)[-1] for name in ["roomy.csv", "tight.csv"])
    assert float(tight[2]) == pytest.approx(float(roomy[2]), abs=1e-8)


@pytest.mark.cuda
def test_a_gpu_without_room_is_refused_with_the_size_needed(gpu):
    with filled_but_for(GIB):
        done = gpu.run(f"geo fit d.csv {HELD} --device cuda", status=1, env=first_run(gpu))
    assert "is needed" in done.stderr
