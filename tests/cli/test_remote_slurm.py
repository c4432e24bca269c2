"""`yoke remote broker` on a real Slurm. Its nodes are all this machine, and its GPUs are fake.

Each scenario has a cluster of its own. They spend their time waiting for Slurm, so they run side by
side, and a test only collects its scenario's outcome.
"""

import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from broker_support import KILL, PROGRAM, Scene
from remote_support import FAKE_JOB
from slurm_support import USER, Cluster, Programs, obstacle, write_script

TWO_NODES = {"n1": "a100:2", "n2": "a100:2"}
THREE_NODES = TWO_NODES | {"n3": "a100:2"}
AT_ONCE = 8
SCENARIOS = {}


def scenario(cases=("",), **cluster):
    """Registers a function of a scene and, if there are cases, of each of them."""

    def register(function):
        for case in cases:
            name = f"{function.__name__} {case}".strip().replace(" ", "_")
            SCENARIOS[name] = (function, [case] if case else [], {"nodes": TWO_NODES} | cluster)
        return function

    return register


BROKERS = ["with a steady broker", "with the broker killed after each step"]


def start(scene, broker):
    if broker == BROKERS[0]:
        scene.broker.start()
    else:
        scene.broker.start_and_kill_after_each_step()


def borrow(scene, broker=BROKERS[0]):
    scene.submit()
    start(scene, broker)
    return scene.wait_for_loan()


def come_home(scene):
    home = scene.job().node
    scene.vacate(home)
    scene.wait_for_move(home)


# ---- From borrowing to the end ----


@scenario(BROKERS)
def a_job_that_fcfs_holds_borrows_a_gpu_and_comes_home(scene, broker):
    scene.submit()
    assert scene.job().state == "PENDING"
    assert scene.cluster.run("sinfo", "-h", "-O", "GresUsed:").startswith("gpu:a100:1(")

    start(scene, broker)
    placeholder = scene.wait_for_loan()
    jobs = scene.cluster.jobs()
    assert [jobs[each].state for each in scene.neighbours.values()] == ["RUNNING"] * 2
    assert (jobs[scene.id].gpus, placeholder.user) == ("gres/gpu:1", USER)
    scene.check_that_the_loan_is_the_users_alone(placeholder)

    # A job in the queue does not get the GPU at home, but the one that the lender has back.
    scene.wait_for(lambda: len(scene.placeholders()) == 2, "a placeholder to wait at home")
    other = scene.cluster.submit("true", "--gres=gpu:1")
    come_home(scene)
    scene.wait_for_state(other, "COMPLETED")
    assert scene.cluster.jobs()[other].node == placeholder.node
    scene.finish()
    assert scene.broker.steps().count("sbatch") == 2
    assert broker == BROKERS[0] or scene.broker.deaths >= STEPS_TO_COME_HOME - 1


@scenario(scheduler="backfill")
def a_job_that_counts_its_gpus_in_all_borrows_under_backfill(scene):
    scene.submit("--nodes=1", gpus="--gpus=a100:2")
    scene.broker.start()
    scene.wait_for_loan()
    come_home(scene)
    scene.finish()


@scenario()
def the_limit_grows_by_the_slowdown_and_the_placeholder_outlasts_it(scene):
    scene.submit()
    scene.broker.start("--remote-slowdown", "1.5")
    scene.wait_for_loan()
    assert "1:30:00" <= scene.job().limit <= "1:35:00"
    assert scene.holders()[0].end > scene.job().end

    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "TimeLimit=1000")
    scene.wait_for(lambda: scene.holders()[0].end > scene.job().end, "a longer placeholder")
    scene.finish()


@scenario()
def a_job_ends_and_frees_its_loan_with_no_broker(scene):
    borrow(scene)
    scene.broker.kill()
    scene.finish()


@scenario(nodes=THREE_NODES | {"n1": "a100:3"})
def a_job_borrows_from_two_lenders_and_one_gpu_comes_home(scene):
    scene.occupy("n1", name="second on n1")
    script = "yoke remote run -- printenv YOKE_REMOTE_PLACES; {input}"
    scene.submit(gpus="--gres=gpu:3", script=script)
    scene.broker.start()
    places = scene.wait_for(scene.output, "the program to start").strip().split(",")
    lenders = scene.holders()
    assert sorted(each.node for each in lenders) == ["n2", "n3"]
    addresses = [scene.cluster.text(each.id, "Comment").split()[1] for each in lenders]
    assert places == ["local", *addresses]

    scene.vacate("n1")
    scene.wait_for(lambda: sorted(each.node for each in scene.holders()) == ["n1", "n3"], "a move")
    scene.close_input()
    scene.wait_until_nothing_is_held()


@scenario()
def a_program_that_opens_its_gpus_after_the_move_finds_them(scene):
    scene.submit(script="yoke remote run -- sh -c 'touch begun; {input}; fake_job pair'")
    scene.broker.start()
    scene.wait_for((scene.cluster.work / "begun").exists, "the script to start")
    home = scene.job().node
    scene.vacate(home)
    scene.wait_for(lambda: [each.node for each in scene.holders()] == [home], "the move")
    scene.finish()


@scenario()
def names_and_comments_stay_text(scene):
    text = "$(touch ran) `touch ran`; touch ran | ' \" \\ %j\nJobId=1 TimeLimit=1\n9|RUNNING|n1|"
    for node in TWO_NODES:
        scene.occupy(node, f"--job-name={text}", f"--comment={text}")
    scene.submit(f"--job-name={text}", comment=f"{text} yoke AdminComment=yoke/1;stage=spent")
    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "AdminComment=paid")
    scene.broker.start()
    scene.wait_for_loan()
    come_home(scene)
    scene.finish()
    assert not list(scene.cluster.folder.rglob("ran"))
    assert scene.cluster.text(scene.id, "Name") == text
    assert scene.cluster.text(scene.id, "Comment").startswith(text)
    assert "paid" in scene.cluster.text(scene.id, "admin_comment").split()
    assert scene.cluster.jobs()[1].limit == "10:00:00"


# ---- Each way of asking for GPUs ----

IN_A_STEP = "{input} | srun yoke remote run -- fake_job pair"


@scenario(scheduler="backfill")
def a_job_with_gres_borrows_and_comes_home_within_srun(scene):
    scene.submit(script=IN_A_STEP)
    scene.broker.start(before=f'echo "$*" >>{scene.broker.folder}/arguments')
    scene.wait_for_loan()
    come_home(scene)
    scene.finish()
    arguments = (scene.broker.folder / "arguments").read_text().split()
    assert {word for word in arguments if word.startswith(("--time", "--uid"))} == {"--time=60"}


@scenario()
def each_task_of_a_step_gets_the_borrowed_gpu(scene):
    scene.submit("--nodes=1", "--ntasks=2", script=IN_A_STEP)
    scene.broker.start()
    scene.wait_for(lambda: scene.output() == "ready\n" * 2, "both tasks to start")
    assert scene.job().gpus == "gres/gpu:1"
    scene.close_input()
    scene.wait_for_state(scene.id, "COMPLETED")
    assert scene.output().split() == ["ready", "ready", "ok", "ok"]
    scene.wait_until_nothing_is_held()


@scenario()
def a_python_script_borrows_with_gpus_per_node(scene):
    starter = "import os; os.system('fake_job pair')"
    script = f'{{input}} | yoke remote run -- python3 -c "{starter}"'
    scene.submit(gpus="--gpus-per-node=2", script=script)
    scene.broker.start()
    scene.wait_for_loan()
    scene.finish()


# The options of sbatch and of srun, the reason to leave the job alone, and its number of tasks.
UNSAFE_FORMS = [
    ("--gpus=2 --nodes=1", "", "SLURM_GPUS=2", 1),
    ("--gpus-per-node=2", "", "SLURM_GPUS_PER_NODE=2", 1),
    ("--gpus-per-task=2 --ntasks=1", "", "by the task", 1),
    ("--gres=gpu:2 --ntasks-per-gpu=1 --nodes=1", "", "--ntasks-per-gpu", 2),
    ("--gres=gpu:2", "--gres=gpu:2", "gives srun --gres=gpu:2", 1),
    ("--gres=gpu:2 --exclusive", "", "a node to itself", 1),
    ("--gres=gpu:2 --nodes=1-2", "--nodes=1 --ntasks=1", "a range", 1),
    ("--gres=gpu:2 --array=0", "", "an array", 1),
]


@scenario()
def requests_that_srun_would_not_survive_are_left_alone_and_run_whole(scene):
    for node in TWO_NODES:
        scene.occupy(node)
        scene.wait_for_state(scene.neighbours[node], "RUNNING")
    task = "sh -c 'echo $SLURM_PROCID $SLURM_GPUS_ON_NODE $CUDA_VISIBLE_DEVICES'"
    jobs = {}
    for form in UNSAFE_FORMS:
        options = ["--comment=yoke", "--output=%j.out", *form[0].split()]
        jobs[scene.cluster.submit(f"srun {form[1]} {task}", *options)] = form

    def reasons():
        said = scene.broker.ask("--dry-run")[1]
        return "not looked at it" not in said and said

    said = scene.wait_for(reasons, "Slurm to look at the jobs")
    for job, (_, _, reason, _) in jobs.items():
        assert re.search(f"job {job}: left alone: .*{reason}", said), (reason, said)
    scene.broker.start()
    for node in TWO_NODES:
        scene.vacate(node)
    for job, (options, _, _, tasks) in jobs.items():
        scene.wait_for_state(job, "COMPLETED")
        lines = [
            line.split() for line in (scene.cluster.work / f"{job}.out").read_text().splitlines()
        ]
        assert sorted(int(words[0]) for words in lines) == list(range(tasks)), options
        assert {gpu for words in lines for gpu in words[-1].split(",")} == {"0", "1"}, options
    assert not scene.broker.steps()


@scenario(nodes=THREE_NODES, shards=4)
def a_gpu_whose_shards_are_in_use_is_neither_idle_nor_lent(scene):
    scene.occupy("n1", "--gres=shard:2")
    scene.occupy("n2")
    scene.occupy("n2", "--gres=shard:1", name="shard on n2")
    scene.submit()
    scene.broker.start()
    assert {scene.wait_for_loan().node, scene.job().node} == {"n1", "n3"}
    scene.finish()


# ---- Cancelling ----

STEPS_TO_COME_HOME = 10


@scenario(range(1, STEPS_TO_COME_HOME + 1))
def nothing_stays_held_if_the_job_is_cancelled_while_the_broker_is_dead_after_step(scene, number):
    def go_on():
        if scene.output():
            scene.vacate(scene.job().node)
        return scene.broker.is_dead()

    scene.submit()
    scene.broker.start_and_kill_after_step(number)
    scene.wait_for(go_on, f"step {number}")
    scene.cluster.run("scancel", scene.id, user=USER)
    scene.wait_for_state(scene.id, "CANCELLED")
    scene.broker.once()
    scene.wait_until_nothing_is_held()
    assert scene.job().state == "CANCELLED"


@scenario(["on a borrowed gpu", "at home"])
def nothing_stays_held_if_the_job_is_cancelled(scene, where):
    borrow(scene)
    if where == "at home":
        come_home(scene)
    scene.cluster.run("scancel", scene.id, user=USER)
    scene.wait_until_nothing_is_held()
    scene.broker.kill()
    scene.broker.once()
    scene.wait_for_state(scene.id, "CANCELLED")


# ---- Leaving jobs alone ----


@scenario()
def a_dry_run_says_what_it_would_do_and_changes_nothing(scene):
    scene.submit()
    before = scene.cluster.jobs().keys(), scene.cluster.text(scene.id, "admin_comment")
    assert f"job {scene.id}: borrow" in scene.broker.once("--dry-run")
    assert not scene.broker.steps()
    assert (scene.cluster.jobs().keys(), scene.cluster.text(scene.id, "admin_comment")) == before
    assert scene.request() == scene.first_request
    assert not any(scene.share.iterdir())


@scenario()
def only_a_job_that_opted_in_borrows(scene):
    scene.submit(comment="yokel")
    scene.broker.once()
    assert not scene.broker.steps()

    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "Comment=my yoke", user=USER)
    scene.broker.start()
    scene.wait_for_loan()
    scene.finish()


@scenario()
def a_job_that_another_depends_on_is_left_alone(scene):
    scene.submit()
    follower = scene.cluster.submit("true", f"--dependency=afterok:{scene.id}")
    assert "another job depends on it" in scene.broker.ask("--dry-run")[1]
    scene.cluster.run("scancel", follower)
    assert f"job {scene.id}: borrow" in scene.broker.ask("--dry-run")[1]


@scenario()
def a_job_whose_grown_limit_would_pass_its_deadline_keeps_its_place(scene):
    scene.submit("--deadline=now+80minutes")
    scene.broker.start("--dry-run", "--remote-slowdown", "1.5")
    assert f"job {scene.id}: left alone: it has a deadline" in scene.broker.finish()

    # What borrowing would have done to it.
    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "TimeLimit=90")
    scene.wait_for_state(scene.id, "DEADLINE")


@scenario(scheduler="backfill")
def a_job_does_not_borrow_what_the_head_of_the_queue_will_need(scene):
    for node in TWO_NODES:
        scene.occupy(node)
    scene.cluster.submit("true", "--nodes=2", "--gres=gpu:2")
    scene.submit("--time=700")
    assert f"job {scene.id}: left alone" in scene.broker.once("--dry-run")

    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "TimeLimit=60")
    scene.wait_until_slurm_has_looked()
    assert f"job {scene.id}: borrow" in scene.broker.once("--dry-run")


@scenario(["gpu:a100:2", "gpu:2"], nodes=THREE_NODES | {"n2": "v100:2"})
def a_gpu_of_another_model_is_not_lent_for(scene, gpus):
    scene.occupy("n3", name="second on n3")
    scene.submit(gpus=f"--gres={gpus}")
    scene.broker.once()
    assert not scene.broker.steps()

    scene.vacate("second on n3")
    scene.broker.start()
    assert {scene.wait_for_loan().node, scene.job().node} == {"n1", "n3"}
    scene.finish()


# ---- When things go wrong ----


def run_again_without_borrowing(scene):
    def is_restored():
        return scene.job().state == "PENDING" and scene.request() == scene.first_request

    scene.wait_for(is_restored, "the job to be requeued with its first request")
    scene.wait_until_nothing_is_held()
    placeholders = scene.broker.steps().count("sbatch")
    (scene.cluster.work / "job.out").unlink()
    for node in scene.neighbours:
        scene.vacate(node)
    # Slurm makes a requeued job wait for two minutes. That can be cut short, but a node refuses a
    # job that starts in the same second in which its last run's credential was revoked.
    time.sleep(2)
    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "StartTime=now")
    scene.wait_until_ready()
    assert all(device["place"].startswith("local") for device in scene.devices())
    scene.finish()
    assert scene.job().restarts == "1"
    assert scene.broker.steps().count("sbatch") == placeholders


def borrow_in_vain(scene):
    scene.broker.start()
    scene.wait_for(lambda: scene.job().restarts == "1", "the job to be requeued")
    run_again_without_borrowing(scene)


def crash(scene, placeholder, how=signal.SIGKILL):
    for pid in scene.processes_of(placeholder.id):
        with suppress(ProcessLookupError):
            os.kill(pid, how)


@scenario(BROKERS)
def a_job_whose_lender_is_lost_is_requeued_with_its_first_request(scene, broker):
    crash(scene, borrow(scene, broker))
    run_again_without_borrowing(scene)


@scenario(["has crashed", "is frozen"])
def a_job_that_fails_before_the_broker_looks_is_requeued_if_its_lender(scene, fate):
    placeholder = borrow(scene)
    scene.broker.kill()
    if fate == "has crashed":
        crash(scene, placeholder)
        scene.wait_for(lambda: not scene.processes_of(placeholder.id), "the server to end")
    else:
        crash(scene, placeholder, signal.SIGSTOP)
    scene.close_input()
    scene.wait_for_state(scene.id, "FAILED")
    scene.reopen_input()
    scene.broker.start("--patience", "1")
    run_again_without_borrowing(scene)


@scenario(["waits", "goes on and fails"])
def a_job_whose_worker_dies_on_a_sound_lender_is_requeued_if_it(scene, conduct):
    placeholder = borrow(scene)
    scene.broker.kill()
    os.kill(scene.worker_of(placeholder.id), signal.SIGKILL)
    if conduct == "goes on and fails":
        scene.close_input()
        scene.wait_for_state(scene.id, "FAILED")
        scene.reopen_input()
    scene.broker.start()
    run_again_without_borrowing(scene)
    assert "its worker died of signal 9" in scene.cluster.text(placeholder.id, "Comment")


@scenario()
def a_broker_that_is_stopped_as_it_requeues_a_job_restores_it_by_its_record(scene):
    scene.submit(script=f"trap 'sleep 2' TERM; {PROGRAM}")  # It is slow to leave its node.
    scene.broker.start(after='[ "$1" != requeue ] || kill -TERM "$broker"')
    placeholder = scene.wait_for_loan()
    scene.cluster.run("scontrol", "update", f"JobId={scene.id}", "Comment=no longer")
    scene.cluster.run("scancel", "--batch", "--signal=TERM", placeholder.id)
    scene.broker.finish()
    assert scene.request() == scene.first_request
    scene.broker.start()
    run_again_without_borrowing(scene)


@scenario()
def a_job_that_fails_by_its_own_fault_is_not_requeued(scene):
    scene.submit(script="yoke remote run -- false")
    scene.broker.start()
    scene.wait_for_state(scene.id, "FAILED")
    scene.wait_until_nothing_is_held()
    scene.broker.kill()
    scene.broker.once()
    assert (scene.job().state, scene.job().restarts) == ("FAILED", "0")


@scenario(["fails", "goes on"])
def a_job_whose_hidden_step_is_refused_is_requeued_if_it(scene, conduct):
    write_script(scene.cluster.work / "stage", "#!/bin/sh\nsrun true\n")
    status = 1 if conduct == "fails" else 0
    script = f"yoke remote run -- true; ./stage || exit {status}; {PROGRAM}"
    scene.submit("--nodes=1", gpus="--gpus=2", script=script)
    borrow_in_vain(scene)
    assert "requeue: Slurm refused one of the job's steps" in scene.broker.log.read_text()


@scenario()
def a_job_that_fails_for_want_of_gpus_before_it_uses_its_loan_is_requeued(scene):
    scene.submit(script=f'[ "$FAKE_GPUS" = 2 ] || exit 1; {PROGRAM}')
    borrow_in_vain(scene)


@scenario()
def a_job_starts_its_program_though_slurm_is_silent_at_first(scene):
    real = scene.cluster.programs.bin / "squeue"
    fails_once = f'#!/bin/sh\nmkdir asked 2>/dev/null && exit 1\nexec {real} "$@"\n'
    write_script(scene.cluster.work / "squeue", fails_once)
    scene.submit(script=f"PATH={scene.cluster.work}:$PATH; {PROGRAM}")
    scene.broker.start()
    scene.wait_for_loan()
    scene.finish()
    assert (scene.cluster.work / "asked").exists()
    assert scene.job().restarts == "0"


@scenario()
def a_job_that_cannot_read_its_token_is_requeued(scene):
    scene.submit(script=f"rm -f {scene.share}/.yoke-*/token; {PROGRAM}")
    borrow_in_vain(scene)


@scenario(BROKERS, nodes=THREE_NODES)
def a_placeholder_that_is_told_to_end_drains_into_another(scene, broker):
    placeholder = borrow(scene, broker)
    [spare] = THREE_NODES.keys() - {placeholder.node, scene.job().node}
    scene.cluster.run("scancel", "--batch", "--signal=TERM", placeholder.id)
    scene.wait_for_move(spare)
    scene.finish()


@scenario(nodes=THREE_NODES)
def a_placeholder_that_is_cancelled_drains_before_it_is_killed(scene):
    placeholder = borrow(scene)
    [spare] = THREE_NODES.keys() - {placeholder.node, scene.job().node}
    scene.cluster.run("scancel", placeholder.id)
    scene.wait_for_move(spare)
    scene.finish()


@scenario()
def a_job_is_requeued_if_its_placeholder_must_end_and_no_gpu_is_free(scene):
    scene.cluster.run("scancel", "--batch", "--signal=TERM", borrow(scene).id)
    run_again_without_borrowing(scene)


@scenario()
def a_program_that_cannot_move_goes_on_where_it_is(scene):
    on_loan_alone = "YOKE_REMOTE_PLACES=${{YOKE_REMOTE_PLACES#*,}} fake_job address-on-device"
    scene.submit(script=f"{{input}} | yoke remote run -- sh -c '{on_loan_alone}'")
    scene.broker.start()
    scene.wait_until_ready()
    [lender] = scene.holders()
    scene.vacate(scene.job().node)
    scene.wait_for(lambda: "stay: " in scene.broker.log.read_text(), "the move to fail")
    scene.wait_for(lambda: [each.id for each in scene.placeholders()] == [lender.id], "a release")
    scene.finish()


@scenario()
def a_second_broker_and_a_missing_partition_are_refused(scene):
    command = ["yoke", "remote", "broker", *scene.broker.flags, "--once"]
    with pytest.raises(AssertionError, match="Slurm has no partition 'other'"):
        scene.cluster.run(*command, "--partition", "other")
    borrow(scene)
    with pytest.raises(AssertionError, match="another broker is running"):
        scene.cluster.run(*command)


@scenario(["by a new broker", "at sigterm", "when its user holds it"])
def a_lowered_request_that_does_not_start_is_restored(scene, when):
    lowering = 'case "$*" in *ReqNodeList=n*) {};; esac'
    close = f"{scene.cluster.programs.bin}/scontrol update PartitionName=main State=DOWN"
    scene.submit()
    dies = when == "by a new broker"
    scene.broker.start(before=lowering.format(close), after=lowering.format(KILL) if dies else "")
    scene.wait_for(lambda: scene.job().gpus == "gres/gpu:1", "the request to be lowered")

    if dies:
        scene.wait_for(scene.broker.is_dead, "the broker to be killed")
        scene.broker.start("--patience", "1")
    elif when == "at sigterm":
        scene.broker.process.send_signal(signal.SIGTERM)
        scene.broker.finish()
    else:
        scene.cluster.run("scontrol", "hold", scene.id, user=USER)
    scene.wait_for(lambda: scene.request() == scene.first_request, "the first request")
    scene.wait_until_nothing_is_held()

    scene.vacate("n2")
    scene.wait_for_state(scene.neighbours["n2"], "COMPLETED")
    scene.cluster.run("scontrol", "update", "PartitionName=main", "State=UP")
    if when == "when its user holds it":
        scene.cluster.run("scontrol", "release", scene.id, user=USER)
    scene.finish()
    assert scene.request() == scene.first_request


# ---- What users change ----


@scenario(["TimeLimit=30", "TresPerNode=gres:gpu:3"], nodes=TWO_NODES | {"n1": "a100:3"})
def a_users_change_to_a_lowered_job_is_kept(scene, change):
    scene.occupy("n1", name="second on n1")
    close = f"{scene.cluster.programs.bin}/scontrol update PartitionName=main State=DOWN"
    scene.submit()
    scene.broker.start(before=f'case "$*" in *ReqNodeList=n*) {close};; esac')
    scene.wait_for(lambda: scene.job().gpus == "gres/gpu:1", "the request to be lowered")
    scene.change(scene.id, change)
    scene.wait_until_nothing_is_held()
    gpus, total, pin, limit = scene.first_request
    if change == "TimeLimit=30":
        assert scene.request() == (gpus, total, pin, "30:00")
    else:
        assert scene.request() == ("gres/gpu:3", total, pin, limit)


@scenario(nodes=THREE_NODES)
def a_placeholder_that_its_user_changes_is_cancelled_and_the_job_goes_on(scene):
    lender = borrow(scene)
    scene.broker.kill()
    scene.broker.start("--patience", "1")

    def waiting():
        jobs = [each for each in scene.placeholders() if each.state == "PENDING"]
        return jobs and scene.cluster.text(jobs[0].id, "admin_comment") != "(null)" and jobs[0]

    for change in [
        "TresPerNode=gres:gpu:a100:2",
        "NumCPUs=4",
        "MinMemoryNode=7000",
        "NumNodes=2",
        "Name=mine",
    ]:
        successor = scene.wait_for(waiting, "a placeholder to wait at home")
        scene.change(successor.id, change)
        scene.wait_for_state(int(successor.id), "CANCELLED")
    assert [each.id for each in scene.holders()] == [lender.id]
    scene.finish()


# ---- The site ----


@scenario()
def the_check_accepts_our_settings_and_says_what_to_change_in_others(scene):
    status, said = scene.broker.ask("--check")
    assert (status, "change:" in said) == (0, False), said
    assert "AllocNodes" in said

    scene.cluster.run("scontrol", "update", "PartitionName=main", "MaxCPUsPerNode=6")
    changes = ["PriorityTier=1", "MaxTime=60", "AllocNodes=elsewhere"]
    scene.cluster.run("scontrol", "update", "PartitionName=lend", *changes)
    scene.share.chmod(0o755)
    status, said = scene.broker.ask("--check")
    assert (status, said.count("change:")) == (1, 5), said
    for advice in ["Remove its MaxCPUsPerNode", "PriorityTier=2", "MaxTime=UNLIMITED", "1777"]:
        assert advice in said
    assert "no placeholder from this machine" in said
    assert "PartitionName=other" in scene.broker.ask("--check", "--partition", "other")[1]
    assert not scene.broker.steps()


@scenario()
def a_job_is_left_as_it_was_if_slurm_refuses_its_placeholder(scene):
    scene.cluster.run("scontrol", "update", "PartitionName=lend", "AllocNodes=elsewhere")
    scene.submit()
    status, said = scene.broker.ask("--once")
    assert (status, "permission denied" in said) == (1, True), said
    assert "its last try failed" in scene.broker.ask("--dry-run")[1]
    assert scene.request() == scene.first_request


@scenario()
def a_version_or_a_field_that_is_not_known_is_named_and_nothing_is_lent(scene):
    def pretend(program, line):
        real = scene.cluster.programs.bin / program
        write_script(scene.broker.folder / program, f'#!/bin/sh\n{line}\nexec {real} "$@"\n')

    scene.submit()
    pretend("sinfo", '[ "$1" != --version ] || exec echo slurm 21.08.8')
    assert re.search("left alone: .* not version 21.08", scene.broker.ask("--dry-run")[1])
    assert scene.broker.ask("--check")[0] == 1

    pretend("sinfo", "")
    pretend("squeue", 'SQUEUE_FORMAT2=$(echo "$SQUEUE_FORMAT2" | sed s/Deadline/Bygone/)')
    status, said = scene.broker.ask("--once")
    assert (status, "Bygone" in said) == (1, True), said
    assert not scene.broker.steps()


# ---- Running them ----


def play(programs, function, arguments, options):
    with Cluster(programs, **options) as cluster, Scene(cluster) as scene:
        try:
            function(scene, *arguments)
        except Exception as error:
            raise AssertionError(f"{error}\n{scene.story()}") from error


@pytest.fixture(scope="module")
def outcomes(request):
    if reason := obstacle() if FAKE_JOB.exists() else "remote GPUs are not built":
        give_up = pytest.fail if os.environ.get("YOKE_TEST_SLURM") == "required" else pytest.skip
        give_up(f"Slurm's tests cannot run: {reason}")
    chosen = [item.callspec.id for item in request.session.items if item.module is request.module]
    with Programs() as programs, ThreadPoolExecutor(AT_ONCE) as pool:
        yield {name: pool.submit(play, programs, *SCENARIOS[name]) for name in chosen}
        pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("name", SCENARIOS)
def test_under_slurm(name, outcomes):
    outcomes[name].result()
