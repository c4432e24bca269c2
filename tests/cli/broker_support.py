"""A test cluster whose idle GPUs are scattered, and a broker that can be killed at any step."""

import fcntl
import json
import pwd
import shlex
import shutil
import signal
import stat
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from slurm_support import MARK, OPERATOR, PATIENCE, USER, wait_for, write_script

ACTIVE = {"PENDING", "CONFIGURING", "RUNNING", "COMPLETING"}
PROGRAM = "{input} | yoke remote run -- fake_job pair"

# Stands on the broker's PATH for each command that can change Slurm's state. Placeholders inherit
# that PATH, so it looks at who is calling.
WRAPPER = """\
#!/bin/sh
read -r broker <{folder}/pid
case " $* " in *" show "* | *" --version "* | *" --test-only "*) broker= ;; esac
[ "$PPID" = "$broker" ] || exec {real} "$@"
. {folder}/before
{real} "$@"
status=$?
echo {name} >>{folder}/steps
. {folder}/after
exit $status
"""
KILL = 'kill -KILL "$broker"'


class Broker:
    """`yoke remote broker`. A step is a command of Slurm's by which it changes something."""

    def __init__(self, cluster, share):
        self.cluster = cluster
        self.folder = cluster.folder / "broker"
        self.log = cluster.folder / "broker.log"
        self.process = None
        self.revives = False
        self.deaths = 0
        self.flags = [
            *("--partition", "lend", "--interval", "0.5", "--share", share),
            *("--lock-file", self.folder / "lock"),
            *("--placeholder-log", cluster.work / "placeholder-%j.out"),
        ]
        self.folder.mkdir()
        self.folder.chmod(0o755)
        # Root submits through setpriv, after which a wrapper could not kill the broker.
        submitter = "sbatch" if USER == OPERATOR else "setpriv"
        steps = {submitter: "sbatch", "scancel": "scancel", "scontrol": "scontrol"}
        for name, step in steps.items():
            real = shutil.which(name, path=cluster.env["PATH"])
            write_script(
                self.folder / name, WRAPPER.format(folder=self.folder, real=real, name=step)
            )
        for name in ["pid", "steps"]:
            write_script(self.folder / name, "")

    def start(self, *flags, before="", after=""):
        """`before` and `after` are shell commands to run around each step, with its arguments."""
        (self.folder / "before").write_text(before)
        (self.folder / "after").write_text(after)
        path = f"{self.folder}:{self.cluster.env['PATH']}"
        command = [self.cluster.programs.yoke, "remote", "broker", *self.flags, *flags]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", f'echo $$ >{self.folder}/pid; exec "$@"', "sh", *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.cluster.work,
                env=self.cluster.env | {"PATH": path, MARK: str(self.cluster.folder)},
            )

    def start_and_kill_after_each_step(self):
        self.revives = True
        self.start(after=KILL)

    def start_and_kill_after_step(self, number):
        self.start(after=f'[ "$(wc -l <{self.folder}/steps)" -lt {number} ] || {KILL}')

    def is_dead(self):
        status = self.process.poll()
        assert status in (None, -signal.SIGKILL), f"the broker ended with status {status}"
        return status is not None

    def tend(self):
        if self.process and self.is_dead() and self.revives:
            self.deaths += 1
            self.start(after=KILL)

    def finish(self):
        """Waits for it to end with status 0, and returns all that brokers have said."""
        process, self.process = self.process, None
        assert process.wait(PATIENCE) == 0
        return self.log.read_text()

    def once(self, flag="--once"):
        self.start(flag)
        return self.finish()

    def ask(self, *flags):
        """The exit status and the output of a broker that ends by itself."""
        said = self.log.stat().st_size if self.log.exists() else 0
        self.start(*flags)
        process, self.process = self.process, None
        return process.wait(PATIENCE), self.log.read_bytes()[said:].decode()

    def kill(self):
        self.revives = False
        if self.process:
            self.process.kill()
            self.process.wait()

    def steps(self):
        return (self.folder / "steps").read_text().split()


class Scene(ExitStack):
    """The job under test is `fake_job pair`. It passes data between its two devices, says "ready",
    waits for its input to end, and then checks that the data has lasted."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster
        self.share = cluster.folder / "share"
        self.share.mkdir()
        self.share.chmod(0o1777)
        self.broker = Broker(cluster, self.share)
        self.callback(self.broker.kill)
        self.neighbours = {}
        self.id = self.first_request = None
        self._gates = {}

    def _gate(self, name):
        """A shell command that lasts until `_open(name)`."""
        path = write_script(self.cluster.folder / f"{name}.gate", "")
        self._gates[name] = self.enter_context(path.open())
        fcntl.flock(self._gates[name], fcntl.LOCK_EX)
        return f"flock --shared {shlex.quote(str(path))} true"

    def _open(self, name):
        fcntl.flock(self._gates[name], fcntl.LOCK_UN)

    def wait_for(self, condition, what):
        def is_met():
            self.broker.tend()
            return condition()

        return wait_for(is_met, what)

    def wait_for_state(self, job, state):
        self.wait_for(lambda: self.cluster.jobs()[job].state == state, f"job {job} to be {state}")

    # ---- What users do ----

    def occupy(self, node, *options, name=None):
        """Takes a GPU there, for so long that borrowing is worth while."""
        name = name or node
        options = [f"--nodelist={node}", "--gres=gpu:1", "--time=600", *options]
        self.neighbours[name] = self.cluster.submit(self._gate(name), *options)

    def vacate(self, name):
        self._open(name)

    def submit(self, *options, gpus="--gres=gpu:2", comment="yoke", script=PROGRAM):
        """Returns once Slurm has looked at the job and has left it waiting."""
        for node in self.cluster.nodes.keys() - self.neighbours.keys():
            self.occupy(node)
        program = script.format(input=self._gate("job"))
        options = [gpus, f"--comment={comment}", "--time=60", "--output=job.out", *options]
        self.id = self.cluster.submit(program, *options)
        self.wait_until_slurm_has_looked()
        for neighbour in self.neighbours.values():
            self.wait_for_state(neighbour, "RUNNING")
        self.first_request = self.request()

    def change(self, job, setting):
        """Slurm may be too busy with the job to take the change at once."""

        def is_taken():
            try:
                self.cluster.run("scontrol", "update", f"JobId={job}", spelled, user=USER)
            except AssertionError as error:
                if "temporarily unavailable" not in str(error):
                    raise
                return False
            return True

        is_old = self.cluster.programs.version < (23, 11)
        spelled = setting if is_old else setting.replace("gres:", "gres/")
        self.wait_for(is_taken, f"Slurm to take {setting}")

    def close_input(self):
        self._open("job")

    def reopen_input(self):
        """For the job's next run."""
        fcntl.flock(self._gates["job"], fcntl.LOCK_EX)

    def finish(self):
        self.close_input()
        self.wait_for(lambda: self.job().state not in ACTIVE, "the job to end")
        assert (self.job().state, self.output()) == ("COMPLETED", "ready\nok\n")
        self.wait_until_nothing_is_held()

    # ---- What they see ----

    def job(self):
        return self.cluster.jobs()[self.id]

    def request(self):
        job = self.job()
        return job.gpus, self.cluster.text(self.id, "tres-per-job"), job.pin, job.limit

    def output(self):
        path = self.cluster.work / "job.out"
        return path.read_text() if path.exists() else ""

    def placeholders(self):
        jobs = self.cluster.jobs().values()
        return [job for job in jobs if job.partition == "lend" and job.state in ACTIVE]

    def holders(self):
        """The placeholders that have a GPU."""
        return [job for job in self.placeholders() if job.state != "PENDING"]

    def devices(self):
        [job] = json.loads(self.cluster.run("yoke", "remote", "status", "--json", user=USER))[
            "jobs"
        ]
        return job["devices"]

    def processes_of(self, job):
        """Those that run a program of ours."""
        found = []
        for pid in self.cluster.processes():
            with suppress(OSError):
                variables = Path(f"/proc/{pid}/environ").read_bytes().split(b"\0")
                is_ours = Path(f"/proc/{pid}/exe").readlink().name in ("yoke", "fake_job")
                if is_ours and f"SLURM_JOB_ID={job}".encode() in variables:
                    found.append(pid)
        return found

    def worker_of(self, placeholder):
        [worker] = [
            pid
            for pid in self.processes_of(placeholder)
            if b"placeholder-worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]
        return worker

    def wait_until_slurm_has_looked(self):
        self.wait_for(lambda: self.job().reason in ("Resources", "Priority"), "a reason to wait")

    def wait_until_ready(self):
        self.wait_for(self.output, "the program to start")
        assert self.output() == "ready\n"

    def wait_for_loan(self):
        """Returns the placeholder, once the program has used its GPU."""
        self.wait_until_ready()
        [placeholder] = self.holders()
        assert placeholder.node != self.job().node
        assert self.devices()[0]["place"].startswith("local")
        self.check_that_it_serves_the_job(placeholder, migrations=0)
        return placeholder

    def wait_for_move(self, node, migrations=1):
        """Until the only GPU that is held for the job is on that node."""
        self.wait_for(lambda: [each.node for each in self.holders()] == [node], "the move")
        [placeholder] = self.holders()
        self.check_that_it_serves_the_job(placeholder, migrations)
        assert (self.job().state, self.job().restarts) == ("RUNNING", "0")

    def check_that_it_serves_the_job(self, placeholder, migrations):
        address = self.cluster.text(placeholder.id, "Comment").split()[1]
        device = self.devices()[1]
        assert (device["place"].removesuffix("/0"), device["migrations"]) == (address, migrations)

    def check_that_the_loan_is_the_users_alone(self, placeholder):
        user = pwd.getpwnam(USER)
        servers = self.processes_of(placeholder.id)
        assert servers
        for pid in servers:
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            status = dict(line.split(":", 1) for line in lines)
            assert set(status["Uid"].split()) == {str(user.pw_uid)}
            assert set(status["Gid"].split()) == {str(user.pw_gid)}
            assert USER == OPERATOR or "0" not in status["Groups"].split()
        [folder] = self.share.iterdir()
        assert (folder.owner(), stat.S_IMODE(folder.stat().st_mode)) == (USER, 0o700)
        token = (folder / "token").read_text().strip()
        assert token not in self.cluster.run("scontrol", "show", "jobs")
        assert token not in self.broker.log.read_text()

    def wait_until_nothing_is_held(self):
        self.wait_for(lambda: not self.placeholders(), "the placeholders to end")
        self.wait_for(lambda: not any(self.share.iterdir()), "the token's folder to go")
        lent = [job.id for job in self.cluster.jobs().values() if job.partition == "lend"]
        self.wait_for(lambda: not any(map(self.processes_of, lent)), "the servers to end")

    def story(self):
        """For a failure's report."""
        files = [self.broker.log, *sorted(self.cluster.work.glob("*.out"))]
        parts = [
            f"{file.name}:\n{file.read_text()}"
            for file in files
            if file.exists() and file.stat().st_size
        ]
        log = (
            (self.cluster.folder / "slurmctld.log").read_text().partition("SchedulerParameters")[2]
        )
        jobs = self.cluster.run(
            "squeue",
            "-t",
            "all",
            "-O",
            "JobID:4,State:11,Reason:12,NodeList:4,Comment: ,admin_comment:",
        )
        return "\n".join([*parts, f"slurmctld:{log[-4000:]}", jobs])
