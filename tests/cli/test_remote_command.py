"""`yoke remote` as a user meets it. The tests that make CUDA calls are in tests/remote."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import BINARY

PROGRAMS = BINARY.parent / "tests/remote"
CAN_LEND = (BINARY.parent / "remote/libcudart.so.13").exists()
needs_shims = pytest.mark.skipif(not CAN_LEND, reason="built without YOKE_REMOTE")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("YOKE_REMOTE_RUNTIME_DIR", str(tmp_path / "jobs"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def start(yoke):
    """Starts a command, and returns it with its first line. It is killed when the test ends."""
    with ExitStack() as stack:

        def start_command(words, *paths):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            line = yoke.command_line(words, *paths)
            process = stack.enter_context(
                subprocess.Popen(line, cwd=yoke.folder, text=True, **pipes)
            )
            stack.callback(process.kill)
            first = process.stdout.readline()
            assert first, process.stderr.read()
            return process, first.strip()

        yield start_command


@pytest.fixture
def job(start):
    return start("remote run --name train --", PROGRAMS / "pretend_job")[0]


def serve(start, flags=""):
    return json.loads(start(f"remote serve --listen 127.0.0.1:0 --json {flags}")[1])


def write_program(yoke, name, content):
    yoke.write(name, content)
    (yoke.folder / name).chmod(0o755)


@pytest.mark.parametrize("command", ["serve", "run", "migrate", "drain", "status", "broker"])
def test_the_help_has_examples(yoke, command):
    assert f"Examples:\n  yoke remote {command}" in yoke.run(f"remote {command} --help").stdout


def test_the_worker_is_not_listed(yoke):
    assert "worker" not in yoke.run("remote --help").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run --name a", "PROGRAM is required"),
        ("run --server a:b -- true", "--server: 'a:b' is not a place"),
        ("run --sever a -- true", "--sever"),
        ("migrate train", "--to local"),
        ("migrate a/b --to local", "cannot name a job"),
        ("drain local --to local", "not a server's address"),
        ("serve --listen 127.0.0.1:0 --max-jobs 0", "--max-jobs"),
        ("broker --dry-run --env PATH", "write NAME=VALUE"),
    ],
)
def test_bad_usage_is_named(yoke, words, cause):
    assert cause in yoke.run(f"remote {words}", status=2).stderr


def test_there_may_be_no_jobs(yoke):
    assert yoke.json("remote status") == {"jobs": []}
    assert "no jobs" in yoke.run("remote status").stdout


@pytest.mark.skipif(CAN_LEND, reason="built with YOKE_REMOTE")
@pytest.mark.parametrize("words", ["serve --listen 127.0.0.1:0", "run -- true"])
def test_a_build_without_shims_says_what_it_lacks(yoke, words):
    assert "CUDA 13 toolkit" in yoke.run(f"remote {words}", status=1).stderr


@needs_shims
class TestServe:
    @pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
    def test_it_prints_its_address_and_ends_cleanly(self, yoke, start, stop):
        server, line = start("remote serve --listen 127.0.0.1:0")
        address = re.findall(r"127\.0\.0\.1:[1-9]\d*", line)[0]
        assert (yoke.folder / "config/yoke/token").stat().st_mode & 0o777 == 0o600
        assert yoke.json(f"remote status --server {address}") == {"jobs": [], "loans": []}
        assert yoke.json(f"remote drain {address} --to local")["jobs"] == []
        server.send_signal(stop)
        assert server.wait(30) == 0
        assert server.stdout.read() == ""

    def test_tls_is_for_the_asking_on_loopback(self, yoke, start):
        assert not serve(start)["tls"]
        server = serve(start, "--tls")
        assert server["tls"]
        assert yoke.run(f"remote run --server {server['address']} echo in").stdout == "in\n"
        both = yoke.run("remote serve --listen 127.0.0.1:0 --tls --no-tls", status=2)
        assert "only one" in both.stderr

    def test_a_wrong_token_or_address_keeps_the_program_from_starting(self, yoke, start):
        address = serve(start)["address"]
        serve(start, "--token-file other")
        done = yoke.run(f"remote run --server {address} --token-file other -- echo in", status=1)
        assert "token" in done.stderr
        assert not done.stdout
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            nobody = f"127.0.0.1:{deaf.getsockname()[1]}"
            done = yoke.run(f"remote run --server {address} --server {nobody} -- echo in", status=1)
        assert nobody in done.stderr
        assert not done.stdout


@needs_shims
class TestRun:
    @pytest.mark.parametrize("mark", ["--", ""])
    def test_the_programs_words_arrive_as_they_are(self, yoke, mark):
        words = ["--name", "", "[a,b]", "--", "status", "++", "-h", "{}", "a b"]
        done = yoke.run(f"remote run --name=x --server local/1 {mark} printf %s\\n", *words)
        assert (done.stdout.splitlines(), done.stderr) == (words, "")

    def test_input_status_and_signals_are_the_programs(self, yoke):
        assert yoke.run("remote run -- sh -c", "cat; exit 7", input="in", status=7).stdout == "in"
        yoke.run("remote run -- sh -c", "kill -PIPE $$", status=-signal.SIGPIPE)

    def test_a_script_needs_no_first_line(self, yoke):
        write_program(yoke, "my script", "echo $YOKE_REMOTE_JOB $YOKE_REMOTE_PLACES")
        done = yoke.run("remote run --server local --server local/1 --", "./my script")
        assert done.stdout == "my_script local,local/1\n"

    def test_the_program_may_use_all_cores_under_omp_proc_bind(self, yoke, monkeypatch):
        monkeypatch.setenv("OMP_PROC_BIND", "true")
        count = "import os; print(len(os.sched_getaffinity(0)))"
        done = yoke.run("remote run --", sys.executable, "-c", count)
        assert int(done.stdout) == len(os.sched_getaffinity(0))

    def test_yoke_itself_can_be_a_job(self, yoke):
        assert yoke.run("remote run --", BINARY, "--version").stdout.startswith("yoke ")

    @pytest.mark.parametrize(
        ("words", "cause"),
        [
            ("./absent", "No such file"),
            ("./g.txt", "chmod +x"),
            ("./", "not a program"),
            ("orphan", "write ./orphan"),
            ("./orphan", "interpreter is missing"),
            ("--name \x1b[2J true", r"'\x1b[2J' cannot name a job"),
            ("--server local " * 33 + "true", "at most 32 devices"),
        ],
        ids=lambda text: ascii(text[:20]),
    )
    def test_what_cannot_start_is_refused(self, yoke, words, cause):
        write_program(yoke, "orphan", "#!./absent\n")
        assert cause in yoke.run(f"remote run {words}", status=2).stderr

    def test_a_stripped_program_with_the_static_runtime_is_told_how_to_relink(self, yoke):
        done = yoke.run("remote run --", PROGRAMS / "with_static_runtime", status=2)
        assert "-cudart shared" in done.stderr
        assert "CMAKE_CUDA_RUNTIME_LIBRARY" in done.stderr

    def test_nvidia_smi_runs_without_the_shims(self, yoke):
        write_program(yoke, "nvidia-smi", Path("/bin/sh").read_bytes())
        done = yoke.run("remote run --server local -- ./nvidia-smi -c", "cat /proc/$$/maps")
        assert "libc.so" in done.stdout
        assert "libcudart" not in done.stdout

    def test_a_static_runtime_that_a_script_starts_ends_the_job_unless_it_is_allowed(self, yoke):
        write_program(yoke, "script", f"exec {PROGRAMS / 'with_static_runtime'} count")
        done = yoke.run("remote run ./script", status=1)
        assert not done.stdout
        assert "with_static_runtime went to the CUDA driver" in done.stderr
        assert "--allow-local-driver" in done.stderr
        assert yoke.run("remote run --allow-local-driver ./script").stdout.startswith("cuda")

    @pytest.mark.parametrize(
        ("library", "status", "cause"),
        [
            (b"libcudart.so.12", 2, "rebuild it with CUDA 13"),
            (
                b"libcurand.so.0\0",
                127,
                "warning: ./a needs libcurand.so.0, and there is no shim",
            ),
        ],
    )
    def test_a_library_without_a_shim_is_named(self, yoke, library, status, cause):
        program = (PROGRAMS / "with_rpath").read_bytes()
        write_program(yoke, "a", program.replace(b"libcudart.so.13", library))
        assert cause in yoke.run("remote run ./a", status=status).stderr

    def test_the_shim_comes_before_an_rpath_and_names_a_call_that_it_lacks(self, yoke):
        done = yoke.run("remote run --", PROGRAMS / "with_rpath", "unsupported")
        assert done.stdout == "cudaErrorNotSupported\n"
        assert "cudaGraphicsUnregisterResource" in done.stderr

    def test_errors_have_the_real_runtimes_words(self, yoke):
        real = subprocess.check_output([PROGRAMS / "with_rpath"], text=True)
        assert "cudaErrorMemoryAllocation: out of memory" in real
        assert yoke.run("remote run --", PROGRAMS / "with_rpath").stdout == real

    def test_a_name_is_taken_from_the_start_until_the_end(self, yoke, start):
        script = "echo $YOKE_REMOTE_JOB; read line"
        first, name = start("remote run -- sh -c", script)
        assert (name, start("remote run -- sh -c", script)[1]) == ("sh", "sh-2")
        assert "already have a job 'sh'" in yoke.run("remote run --name sh true", status=2).stderr
        first.kill()
        first.wait()
        yoke.run("remote run --name sh true")

    def test_ranks_share_a_name_and_can_start_mpi_themselves(self, yoke):
        done = yoke.on_ranks(2).run(
            "remote run --name all --", BINARY, "graph", "cc", "g.txt", "--device", "cpu", "--json"
        )
        assert json.loads(done.stdout)["vertices"] == 7


@needs_shims
class TestControl:
    def test_the_status_shows_each_device(self, yoke, job):
        (shown,) = yoke.json("remote status")["jobs"]
        assert (shown["name"], shown["pid"], len(shown["devices"])) == ("train", job.pid, 2)
        assert shown["devices"][0] == {
            "device": 0,
            "place": "gpu1:7463/1",
            "model": "Model \x1b[2J\x9b",
            "memory_bytes": 3 << 20,
            "bytes_sent": 2048,
            "bytes_received": 10,
            "migrations": 4,
            "moving_to": None,
            "trouble": None,
        }
        row = rf"train +{job.pid} +0 +gpu1:7463/1 +Model \\x1b\[2J\\x9b +3\S* MiB +2\S* KiB"
        assert re.search(row, yoke.run("remote status").stdout)

    def test_a_migration_tells_what_it_moved(self, yoke, job):
        assert yoke.json("remote migrate train --gpu 1 --to local")["moves"] == [
            {
                "pid": job.pid,
                "device": 1,
                "from": "gpu1:7463/1",
                "to": "local",
                "bytes": 4096,
                "paused_bytes": 1024,
                "seconds": 2,
                "copy_seconds": 1,
                "pause_seconds": 0.5,
                "kernel_wait_seconds": 0.25,
            }
        ]
        assert "from gpu1:7463/1 to local" in yoke.run("remote migrate train --to local").stdout
        failed = yoke.run("remote migrate train --to local/1", status=1)
        assert failed.stderr == "yoke: no room \\x1b[2J there\n"

    def test_each_process_of_a_job_moves(self, yoke, start):
        twice = 'exec 3<&0; "$0" <&3 & "$0"'
        shell, _ = start("remote run --name pair -- sh -c", twice, PROGRAMS / "pretend_job")
        shell.stdout.readline()
        moves = yoke.json("remote migrate pair --to local")["moves"]
        assert len({move["pid"] for move in moves}) == 2
        assert "2 of the job's 2" in yoke.run("remote migrate pair --to local/1", status=1).stderr

    def test_a_job_that_dies_as_it_moves_is_reported_and_forgotten(self, yoke, job):
        assert "'train' ended" in yoke.run("remote migrate train --to fatal", status=1).stderr
        job.wait()
        assert yoke.json("remote status") == {"jobs": []}
        assert not list((yoke.folder / "jobs").iterdir())

    def test_a_stopped_job_holds_nothing_up(self, yoke, job):
        job.send_signal(signal.SIGSTOP)
        os.waitpid(job.pid, os.WUNTRACED)
        assert yoke.json("remote status")["jobs"][0]["trouble"] == "it is stopped"
        assert "kill -CONT" in yoke.run("remote migrate train --to local", status=1).stderr
        job.send_signal(signal.SIGCONT)
        assert yoke.json("remote status")["jobs"][0]["trouble"] is None

    def test_a_job_that_is_not_there_is_named(self, yoke):
        assert "no job 'typo'" in yoke.run("remote migrate typo --to local", status=2).stderr
