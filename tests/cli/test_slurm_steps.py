"""The command within a step of several tasks, under a real Slurm."""

import json
import os
import subprocess

import pytest
from slurm_support import MATCHING, Cluster, Programs, obstacle
from support import BINARY, messages

COMMAND = f"{BINARY} graph cc g.txt --device cpu --json"


@pytest.fixture(scope="module")
def srun():
    if reason := obstacle(MATCHING):
        give_up = pytest.fail if os.environ.get("YOKE_TEST_SLURM") == "required" else pytest.skip
        give_up(f"Slurm's tests cannot run: {reason}")
    with Programs(MATCHING) as programs, Cluster(programs, {"n1": "a100:1"}) as cluster:
        (cluster.work / "g.txt").write_text("1 2\n2 3\n4 5\n")

        def run(options, script):
            return subprocess.run(
                ["srun", *options.split(), "sh", "-c", script],
                cwd=cluster.work,
                env=os.environ | cluster.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
                check=False,
            )

        yield run


def in_first_task(script):
    return f"if [ $SLURM_PROCID = 0 ]; then YOKE_JOIN_TIMEOUT=0.3 {script}; fi"


@pytest.mark.parametrize("script", [f"exec {COMMAND}", f"{COMMAND} && true"])
def test_tasks_that_all_run_the_command_are_its_ranks(srun, script):
    done = srun("-n 4 --mpi=pmix", script)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["ranks"], report["components"]) == (4, 2)


@pytest.mark.parametrize("mpi", ["pmix", "pmi2", "none"])
def test_one_copy_runs_alone_and_the_step_goes_on(srun, mpi):
    done = srun(f"-n 3 --mpi={mpi}", in_first_task(f"{COMMAND} && sleep 0.5"))
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["ranks"], report["components"]) == (1, 2)
    assert "runs alone" in done.stderr


def test_an_interactive_step_does_not_wait(srun):
    done = srun("-n 3 --mpi=pmix", in_first_task(f"SLURM_PTY_PORT=1 {COMMAND} && true"))
    assert json.loads(done.stdout)["ranks"] == 1
    assert not messages(done.stderr)


def test_copies_that_mpi_cannot_join_are_all_refused(srun):
    done = srun("-n 3 --mpi=none", COMMAND)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("3 lone copies") == 3


def test_a_copy_gives_up_on_tasks_of_other_machines(srun):
    # Slurm lists in this variable the tasks that share the machine.
    done = srun("-n 2 --mpi=pmix", in_first_task(f"SLURM_GTIDS=0 {COMMAND}"))
    assert done.returncode != 0
    assert "have not all joined" in done.stderr
