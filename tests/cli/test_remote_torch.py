"""PyTorch's stock wheel as a job on a real GPU. It is skipped unless this Python has that wheel."""

import importlib.metadata
import json
import socket
import sys

import pytest
from support import BINARY, ROOT

sys.path.append(str(ROOT / "bench"))

from remote_jobs import TorchSite

pytestmark = pytest.mark.cuda

CASES = [sys.executable, ROOT / "tests/remote/torch_cases.py"]
TRAINING = [sys.executable, ROOT / "bench/remote_training.py", "--deterministic"]
# Each group runs in one process.
GROUPS = [
    "basics matmul convolution recurrent attention graph",
    "memory gauges threads loader nvrtc fft linalg lu",
    "compiled",
]
RUNS = [
    f"{model}:{each}:eager"
    for model in ("resnet50", "gpt2", "lstm")
    for each in ("float32", "bfloat16")
]


def rank(case, number, count, port):
    settings = [f"RANK={number}", f"WORLD_SIZE={count}", "MASTER_ADDR=127.0.0.1"]
    settings += [f"MASTER_PORT={port}", "GLOO_SOCKET_IFNAME=lo", "NCCL_SOCKET_IFNAME=lo"]
    return ["env", *settings, *CASES, case]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def jobs(has_gpu, tmp_path_factory):
    """Starting PyTorch is slow, so all the jobs start side by side."""
    installed = {each.name for each in importlib.metadata.distributions()}
    if not has_gpu or not {"torch", "torchvision", "nvidia-cudnn-cu13"} <= installed:
        pytest.skip("needs a GPU, and PyTorch and torchvision for CUDA 13")
    with TorchSite(BINARY, tmp_path_factory.mktemp("torch"), patience=120) as site:
        servers = [site.serve().address for _ in range(2)]
        started = {"native": site.start([*TRAINING, *RUNS])}
        for way, place in [("remote", servers[0]), ("local", "local")]:
            started[way] = site.run([*TRAINING, *RUNS], place)
            started |= {(way, group): site.run([*CASES, *group.split()], place) for group in GROUPS}
        started["two_devices"] = site.run([*CASES, "two_devices"], *servers)
        port = free_port()
        started["ranks"] = [site.run(rank("distributed", i, 2, port), servers[i]) for i in (0, 1)]
        started["nccl"] = site.run(rank("nccl", 0, 1, free_port()), servers[0])
        yield started


@pytest.mark.parametrize("way", ["remote", "local"])
@pytest.mark.parametrize("group", GROUPS)
def test_each_kind_of_work_gives_what_the_cpu_does(jobs, way, group):
    job = jobs[way, group]
    assert job.finish().splitlines() == [f"{case} ok" for case in group.split()], job.stderr


@pytest.mark.parametrize("way", ["remote", "local"])
def test_training_gives_the_native_losses_to_the_bit(jobs, way):
    ours, native = (
        [json.loads(line)["losses"] for line in jobs[each].finish().splitlines()]
        for each in (way, "native")
    )
    assert [len(losses) for losses in native] == [50] * len(RUNS)
    assert ours == native


def test_two_devices_on_different_servers_exchange_tensors(jobs):
    assert jobs["two_devices"].finish() == "two_devices ok\n"


def test_ranks_train_together_over_gloo(jobs):
    for job in jobs["ranks"]:
        assert job.finish().endswith("distributed ok\n")


def test_nccl_ends_the_job_with_the_way_out(jobs):
    jobs["nccl"].finish(status=1)
    assert "gloo" in jobs["nccl"].stderr
