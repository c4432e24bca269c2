"""How ranks start, share a machine, and fail."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import BINARY, MPIRUN, messages


def only_message(ranks, words, status=2):
    found = messages(ranks.refusal(words, status=status))
    assert len(found) == 1, found
    return found[0]


def test_the_library_passes_its_tests_on_ranks(either):
    program = BINARY.parent / "tests/ranks_test"
    if not program.exists():
        pytest.skip(f"{program} is not built")
    chosen = "*/cuda" if either.device == "cuda" else "-*/cuda"
    line = [*MPIRUN, "-n", "3", program, f"--gtest_filter={chosen}"]
    subprocess.run(line, check=True, timeout=120)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("graph cc missing.txt", "missing.txt"),
        ("graph cc g.txt --no-such-flag", "--no-such-flag"),
        ("graph cc g.txt -o no-folder/out.tsv", "no-folder/out.tsv"),
        ("graph cc g.txt --parts 2", "each rank is a part"),
        ("graph truss missing.txt", "cannot be split"),
        ("generate kron-4", "without mpirun"),
    ],
)
def test_bad_usage_has_one_message(yoke, words, message):
    assert message in only_message(yoke.on_ranks(2), words)


def test_a_bad_line_in_the_last_share_ends_all(yoke):
    yoke.write("bad.txt", "".join(f"{i} {i + 1} 1\n" for i in range(3000)) + "1 2 five\n")
    assert "bad.txt:3001: " in only_message(yoke.on_ranks(3), "graph sssp bad.txt --source 1")


@pytest.fixture
def two_folders(yoke):
    """Three ranks, of which the last runs in the folder `other`."""
    (yoke.folder / "other").mkdir()
    return yoke.on_ranks(["", "", "cd other"])


def test_a_rank_that_lacks_the_file_is_named(two_folders):
    message = only_message(two_folders, "graph cc g.txt")
    assert "g.txt" in message
    assert "rank 2" in message


@pytest.mark.parametrize("flag", ["--partition", "--personalize"])
def test_ranks_that_see_different_files_are_refused(two_folders, flag):
    for folder, value in ((".", 1), ("other", 2)):
        two_folders.write(f"{folder}/g.txt", "1 2\n")
        two_folders.write(f"{folder}/p.txt", f"1 1\n2 {value}\n")
    assert "different files" in only_message(two_folders, f"graph pagerank g.txt {flag} p.txt")


def test_command_lines_may_differ_only_in_what_is_a_ranks_own(yoke):
    yoke.on_ranks(["", 'set -- "$@" --threads 2']).run("graph bfs g.txt")
    ranks = yoke.on_ranks(["", 'set -- "$@" --source 2'])
    assert "rank 1 has `--source 2`" in only_message(ranks, "graph bfs g.txt")


def test_running_out_of_memory_has_one_message(either):
    either.run("generate road-12 -o road.mtx")
    message = only_message(either.on_ranks(2), "graph pagerank road.mtx --memory 1K", status=1)
    assert "out of memory" in message


def test_one_rank_running_out_of_memory_ends_all(yoke):
    yoke.write("wide.mtx", "%%MatrixMarket matrix coordinate pattern general\n4000 4000 0\n")
    yoke.write("p.txt", "1\n" * 4000)
    words = "graph pagerank wide.mtx --partition p.txt --memory 48K"
    assert "(rank 1 on " in only_message(yoke.on_ranks(2), words, status=1)


@pytest.mark.parametrize("variable", ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_lone_copies_are_refused(yoke, variable):
    assert "4 lone copies" in yoke.refusal("graph cc g.txt", env=os.environ | {variable: "4"})


def test_a_batch_script_may_run_one_copy(yoke):
    yoke.run("graph cc g.txt", env=os.environ | {"SLURM_NTASKS": "4"})


def test_a_copy_that_the_other_ranks_do_not_start_runs_alone(yoke, monkeypatch):
    monkeypatch.setenv("YOKE_JOIN_TIMEOUT", "0.2")
    done = yoke.on_ranks(["", "exit 0"]).run("graph cc g.txt --json")
    assert json.loads(done.stdout)["ranks"] == 1
    assert "runs alone; unset OMPI_COMM_WORLD_SIZE" in done.stderr


def test_the_time_to_join_must_be_a_number(yoke):
    launched = os.environ | {"PMI_SIZE": "2", "YOKE_JOIN_TIMEOUT": "soon"}
    assert "YOKE_JOIN_TIMEOUT: give a number" in yoke.refusal("graph cc g.txt", env=launched)


def test_ranks_share_the_cores_however_they_are_bound(yoke, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = sorted(os.sched_getaffinity(0))
    alone = yoke.json("graph cc g.txt")["threads"]
    if not 2 <= alone == len(cores):
        pytest.skip("needs two cores, and no quota")
    assert yoke.on_ranks(2).json("graph cc g.txt")["threads"] == alone // 2
    shares = [",".join(map(str, share)) for share in (cores[1:], cores[:1])]
    bound = yoke.on_ranks([f"taskset -pc {share} $$ >/dev/null" for share in shares])
    assert bound.json("graph cc g.txt")["threads"] == alone - 1


@pytest.mark.parametrize("victim", [0, 2])
def test_a_killed_rank_ends_all_and_leaves_no_file(yoke, victim):
    (yoke.folder / "pids").mkdir()
    ranks = yoke.on_ranks([f"echo $$ >pids/{rank}" for rank in range(3)])
    before = yoke.contents()
    line = ranks.command_line(
        "graph pagerank g.txt --repeats sum --iterations 4000000000 -o out.tsv"
    )
    with subprocess.Popen(line, cwd=yoke.folder, stderr=subprocess.PIPE, text=True) as mpirun:
        try:
            while not messages(note := mpirun.stderr.readline()):  # One comes once it has loaded.
                assert note
            pids = [int((yoke.folder / f"pids/{rank}").read_text()) for rank in range(3)]
            time.sleep(0.1)
            os.kill(pids[victim], signal.SIGKILL)
            _, errors = mpirun.communicate(timeout=60)
        finally:
            mpirun.terminate()
    assert mpirun.returncode != 0
    assert "signal 9" in errors
    assert yoke.contents() == before
    # The launcher does not wait for the ranks that it has signalled to be gone.
    deadline = time.monotonic() + 30
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


# Runs in namespaces of its own, which vanish with it: the machine's network is not touched. It
# makes two more, joined by a cable, and has mpirun in the first start its daemon in the second.
TWO_MACHINES = """
set -e
mount -t tmpfs none /run
ip netns add one
ip netns add two
ip link add cable netns one type veth peer name cable netns two
ip -n one address add 192.0.2.1/24 dev cable
ip -n two address add 192.0.2.2/24 dev cable
for space in one two; do
  ip -n $space link set lo up
  ip -n $space link set cable up
done
exec ip netns exec one "$@"
"""
REMOTE_SHELL = """#!/bin/sh
shift
exec ip netns exec two unshare --uts sh -c "hostname two; $*"
"""


def test_ranks_work_across_network_namespaces(yoke):
    apart = ["unshare", "--net", "--mount", "sh", "-c", TWO_MACHINES, "sh"]
    trial = subprocess.run([*apart, "true"], capture_output=True, text=True, check=False)
    if trial.returncode != 0:
        pytest.skip(f"cannot make network namespaces: {trial.stderr.strip()}")
    yoke.write("remote", REMOTE_SHELL)
    (yoke.folder / "remote").chmod(0o755)
    yoke.run("generate kron-10 -o k.mtx")
    words = "graph sssp k.mtx --partitioner random"
    mpirun = [
        *(
            "mpirun",
            "--allow-run-as-root",
            "--bind-to",
            "none",
            "--host",
            "192.0.2.1:2,192.0.2.2:1",
        ),
        *("--mca", "plm_rsh_agent", yoke.folder / "remote", "--mca", "btl", "self,tcp"),
        *("--mca", "mpi_yield_when_idle", "1"),
    ]
    line = [*apart, *mpirun, *yoke.command_line(f"{words} --json -o across.tsv")]
    done = subprocess.run(line, cwd=yoke.folder, stdout=subprocess.PIPE, check=True, timeout=120)
    assert json.loads(done.stdout)["ranks"] == 3
    assert yoke.read_table("across.tsv") == yoke.rows(words)


def test_ranks_refuse_a_partition_on_standard_input(two_folders):
    assert "only the first has" in only_message(two_folders, "graph cc g.txt --partition -")
