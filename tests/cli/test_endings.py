"""Every command that writes, under every way of being cut short."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from geo_support import CLEAN, HELD
from support import Yoke, messages

CLUSTER = """{"version": 1, "tile": 10, "nodes": [{"workers": [{"seconds":
    {"generate": 1, "potrf": 1, "trsm": 1, "syrk": 1, "gemm": 1}}]}]}"""
MODEL = """{"version": 1, "variance": 1, "range": 0.3, "smoothness": 1.5, "nugget": 0.1,
    "coordinates": ["x", "y"], "value": "z"}"""
PAGE = "--report page.html"
COMMANDS = {
    "graph": "graph pagerank m.mtx -o out",
    "spgemm": "spgemm m.mtx -o out",
    "spgemm in batches": "spgemm m.mtx --memory 1M -o out",
    "generate": "generate urand-8 -o out",
    "geo fit": f"geo fit data.csv {HELD} -o out {PAGE}",
    "geo predict": f"geo predict data.csv --model model.json --grid 9x9 -o out {PAGE}",
    "geo simulate": f"geo simulate --points 50 {HELD} -o out",
    "geo plan": f"geo plan cluster.json --points 50 -o out {PAGE}",
    "geo probe": "geo probe --tile 16 -o out",
    "remote simulate": f"remote simulate jobs.csv --nodes 1 --gpus-per-node 1 -o out {PAGE}",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    yoke = Yoke(tmp_path_factory.mktemp("inputs"))
    yoke.run("generate urand-8 -o m.mtx")
    yoke.write("data.csv", CLEAN)
    yoke.write("model.json", MODEL)
    yoke.write("cluster.json", CLUSTER)
    yoke.write("jobs.csv", "job,submit,duration,gpus\na,0,5,1\nb,1,5,1\n")
    yoke.run(COMMANDS["geo simulate"])  # StarPU's first start writes files of its own.
    yoke.write("out", "an earlier result\n")
    yoke.write("page.html", "an earlier page\n")
    return yoke.folder


@pytest.fixture(params=COMMANDS)
def words(request, yoke, inputs, monkeypatch):
    """A command, which must leave all as it was, in a folder that is also its TMPDIR."""
    shutil.copytree(inputs, yoke.folder, dirs_exist_ok=True)
    monkeypatch.setenv("TMPDIR", str(yoke.folder))
    names, contents = set(yoke.folder.iterdir()), yoke.contents()
    yield COMMANDS[request.param] + " --threads 1"
    assert set(yoke.folder.iterdir()) == names
    assert yoke.contents() == contents


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_a_disk_that_fills_is_named(yoke, words):
    done = yoke.run(words, status=1, preexec_fn=limited(resource.RLIMIT_FSIZE, 40))
    assert messages(done.stderr)[-1].startswith("yoke: out: cannot be written")
    assert "File too large" in done.stderr


def test_a_full_device_is_named(yoke, words):
    done = yoke.run(words.replace("-o out", "-o /dev/full"), status=1)
    assert "/dev/full: cannot be written: No space left" in done.stderr


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_it_ends_quietly_if_nobody_reads_standard_output(yoke, words, closed_pipe):
    done = yoke.run(words.replace("-o out", "-o -"), status=-signal.SIGPIPE, stdout=closed_pipe)
    assert "pipe" not in done.stderr


def test_any_other_closed_pipe_is_named(yoke, words, closed_pipe):
    words = words.replace("-o out", f"-o /dev/fd/{closed_pipe}")
    assert "Broken pipe" in yoke.run(words, status=1, pass_fds=[closed_pipe]).stderr


def ticks_of(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


@pytest.mark.parametrize(
    ("number", "message"), [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "told to end")]
)
def test_a_signal_ends_the_work_and_says_so(yoke, words, number, message):
    with subprocess.Popen(
        yoke.command_line(f"{words} --repeat 2000000000"),
        cwd=yoke.folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        try:
            while process.poll() is None and ticks_of(process) < 15:
                time.sleep(0.01)
            process.send_signal(number)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == -number
    assert messages(said)[-1] == f"yoke: {message}"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_during_metis_ends_the_command_and_metis(yoke, number, send):
    yoke.run("generate urand-16 -o g.npz")
    before = yoke.contents()
    with subprocess.Popen(
        yoke.command_line("graph cc g.npz --parts 4 --partitioner metis -o out"),
        cwd=yoke.folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        try:
            while not Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text():
                assert process.poll() is None
                time.sleep(0.001)
            send(process.pid, number)
            # METIS's process shares the pipe, so this waits for it too.
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == -number
    assert messages(said) == [
        f"yoke: {'interrupted' if number == signal.SIGINT else 'told to end'}"
    ]
    assert yoke.contents() == before


# Inputs that need more than 64 MiB, in place of the small ones.
LARGER = {
    "urand-8": "urand-22",
    "--points 50 --var": "--points 9000 --method exact --var",
    "16": "4000",
}


def test_a_lack_of_memory_is_named(yoke, words):
    for small, large in LARGER.items():
        words = words.replace(small, large)
    with subprocess.Popen(["yes", "1 2 3"], stdout=subprocess.PIPE) as endless:
        for name in ("m.mtx", "data.csv", "cluster.json", "jobs.csv"):
            words = words.replace(name, "-")
        limit = limited(resource.RLIMIT_DATA, 64 << 20)
        done = yoke.run(words, status=1, stdin=endless.stdout, preexec_fn=limit)
    assert "memory" in messages(done.stderr)[-1]


def test_a_closed_standard_error_does_not_lose_the_result(yoke, closed_pipe):
    yoke.run("graph bfs g.txt -o out.tsv", stderr=closed_pipe)
    assert len(yoke.read_table("out.tsv")) == 8
