"""A real Slurm cluster of this machine alone, in a temporary folder, whose GPUs are fake.

It has its own configuration, key and ports, so it never meets another cluster. To try things by
hand, run this file: it prints the settings for a shell, and lasts until it is interrupted.
"""

import os
import platform
import pwd
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from contextlib import ExitStack, suppress
from pathlib import Path

from remote_support import DRIVER, FAKE_JOB, is_alive
from support import BINARY, ROOT

SUITE = os.environ.get("YOKE_TEST_SLURM_SUITE", "trixie")
OWN_SUITE = platform.freedesktop_os_release().get("VERSION_CODENAME")
UNPACKED = ROOT / f"build/slurm-{SUITE}"  # By ./dev test, as is the next.
MATCHING = ROOT / f"build/slurm-{OWN_SUITE}"  # It is built for this machine's PMIx.
CLIENTS = ["sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"]
DAEMONS = ["munged", "slurmctld", "slurmd", "slurmstepd"]
NODES = {"n1": "a100:2", "n2": "a100:2", "n3": "v100:2"}
OPERATOR = pwd.getpwuid(os.geteuid()).pw_name
USER = "nobody" if OPERATOR == "root" else OPERATOR  # Only root can start jobs as another.
PATIENCE = 60
MARK = "YOKE_TEST_CLUSTER"  # In the environment of all that a cluster starts, and of nothing else.

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost({address})
SlurmctldPort={port}
SlurmUser={operator}
SlurmdUser={operator}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
{plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/nodes/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
TmpFS={folder}
MailProg=/bin/true
TaskProlog={folder}/task-prolog

# The nodes are as declared, whatever this machine has, and nothing confines their jobs.
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none

# Quick to act, but patient with a busy machine.
SchedulerType=sched/{scheduler}
SchedulerParameters=sched_interval=1,sched_min_interval=0,batch_sched_delay=0,bf_interval=1
MessageTimeout=60
ReturnToService=2
MinJobAge=3600

SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu,shard
{nodes}
PartitionName=main Nodes=ALL Default=YES DefaultTime=60 MaxTime=1-0
PartitionName=lend Nodes=ALL PriorityTier=2
{settings}
"""

# What it prints goes into each job's environment, so a node has a driver, with the job's GPUs.
TASK_PROLOG = """\
#!/bin/sh
IFS=,
set -- $CUDA_VISIBLE_DEVICES
echo "export {mark}={folder}"
echo "export YOKE_REMOTE_RUNTIME_DIR={folder}/work/sockets"
echo "export FAKE_GPUS=$#"
echo "export LD_LIBRARY_PATH={driver}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"
"""

COLUMNS = {
    "id": "JobID",
    "state": "State",
    "reason": "Reason",
    "partition": "Partition",
    "user": "UserName",
    "node": "NodeList",
    "pin": "ReqNodes",
    "gpus": "tres-per-node",
    "limit": "TimeLimit",
    "end": "EndTime",
    "restarts": "RestartCnt",
}
Job = namedtuple("Job", COLUMNS)


def find(program, unpacked):
    """Among Debian's unpacked packages if they are there, else in the installed Slurm."""
    folders = f"{os.environ['PATH']}:/usr/sbin"
    if unpacked.exists():
        folders = f"{unpacked}/usr/bin:{unpacked}/usr/sbin"
    return shutil.which(program, path=folders) or shutil.which(f"{program}-wlm", path=folders)


def own_address():
    """Slurm listens either everywhere, or at the address of the machine's name."""
    return socket.gethostbyname(socket.gethostname())


def obstacle(unpacked=UNPACKED):
    """Why no cluster can run here, if so."""
    if missing := [program for program in CLIENTS + DAEMONS if not find(program, unpacked)]:
        return f"there is no {missing[0]}; ./dev test fetches Slurm"
    if unpacked.exists() and not shutil.which("patchelf"):
        return "there is no patchelf; ./dev test installs it"
    return None


def wait_for(condition, what):
    """Returns the condition's first true value. Most conditions cost a process, hence the pace."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {PATIENCE} s for {what}"
        time.sleep(0.2)
    return value


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def public_folder(stack):
    """Unlike pytest's folders, it is open to the jobs' user, and short enough to hold sockets."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="yoke-", dir="/tmp")))
    folder.chmod(0o755)
    return folder


def processes_with(variable):
    """The ids of the processes that have inherited `NAME=value`."""
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if variable.encode() in file.read_bytes().split(b"\0"):
                found.append(int(file.parent.name))
    return found


class Programs(ExitStack):
    """Copies of Slurm, the command and the fake GPU that any user can run, unlike the build."""

    def __init__(self, unpacked=UNPACKED):
        super().__init__()
        self.unpacked = unpacked

    def __enter__(self):
        self.folder = public_folder(self)
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        self.yoke = self.bin / "yoke"
        self.driver = self.folder / "driver"
        self.plugins = None
        self._copy_slurm()
        said = subprocess.check_output([self.bin / "slurmd", "-V"], text=True)
        self.version = tuple(map(int, re.search(r"(\d+)\.(\d+)", said).groups()))
        if FAKE_JOB.exists():
            self._copy_yoke()
        subprocess.run(["chmod", "-R", "a+rX", self.folder], check=True)
        return self

    def _copy_slurm(self):
        if not self.unpacked.exists():
            for program in CLIENTS + DAEMONS:
                (self.bin / program).symlink_to(find(program, self.unpacked))
            return
        root = shutil.copytree(self.unpacked, self.folder / "slurm", symlinks=True)
        [self.plugins] = root.glob("usr/lib/*/slurm-wlm")
        [loader] = (file for file in root.rglob("ld-linux*") if not file.is_symlink())
        libraries = f"{self.plugins}:{self.plugins.parent}:{loader.parent}"
        for program in CLIENTS + DAEMONS:
            # By another name, a daemon ignores GPUs.
            real = Path(find(program, root)).rename(self.bin / program)
            # LD_LIBRARY_PATH would also give the suite's C library to every job.
            for change in [
                ("--set-interpreter", loader),
                ("--force-rpath", "--set-rpath", libraries),
            ]:
                subprocess.run(["patchelf", *change, real], check=True)

    def _copy_yoke(self):
        shutil.copy(BINARY, self.yoke)
        shutil.copy(FAKE_JOB, self.bin)
        shutil.copytree(BINARY.parent / "remote", self.bin / "remote", symlinks=True)
        shutil.copytree(DRIVER, self.driver, symlinks=True)
        needs = subprocess.run(["ldd", BINARY], capture_output=True, text=True, check=True).stdout
        for library in map(Path, re.findall(r"=> (/.*) \(0x", needs)):
            if not all(folder.stat().st_mode & stat.S_IXOTH for folder in library.parents):
                shutil.copy(library, self.driver)  # Such as StarPU, in the builder's home.


class Cluster(ExitStack):
    """Runs for the `with` block. `nodes` gives each node's GPUs as MODEL:COUNT.

    Jobs go to the partition `main`. `lend` comes before it. `settings` are added to slurm.conf,
    and each GPU is also offered as so many `shards`.
    """

    def __init__(self, programs, nodes=NODES, scheduler="builtin", settings="", shards=0):
        super().__init__()
        self.programs = programs
        self.nodes = nodes
        self.scheduler = scheduler
        self.settings = settings
        self.shards = shards
        self.daemons = {}

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = public_folder(stack)
            self.conf = self.folder / "slurm.conf"
            self.work = self.folder / "work"
            self.env = {
                "SLURM_CONF": str(self.conf),
                "PATH": f"{self.programs.bin}:/usr/bin:/bin",
                "LD_LIBRARY_PATH": str(self.programs.driver),
                "YOKE_REMOTE_RUNTIME_DIR": str(self.work / "sockets"),
            }
            stack.callback(self._stop)
            self._configure(stack)
            self._start()
            self.push(stack.pop_all())
        return self

    def _configure(self, stack):
        address = own_address()

        def reserve_port():
            """Bound but not listening: Slurm can take it, and the kernel gives it to no one."""
            holder = stack.enter_context(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((address, 0))
            return holder.getsockname()[1]

        for name in ["state", "nodes", "work"]:
            (self.folder / name).mkdir()
            (self.folder / name).chmod(0o755)
        shutil.chown(self.work, USER)
        nodes, devices = [], []
        for node, gpus in self.nodes.items():
            model, count = gpus.split(":")
            shards = self.shards * int(count)
            gres = f"gpu:{gpus},shard:{shards}" if shards else f"gpu:{gpus}"
            nodes.append(
                f"NodeName={node} NodeHostname={node} NodeAddr={address} Port={reserve_port()} "
                f"CPUs=8 RealMemory=8000 Gres={gres}"
            )
            gpu = self.folder / "nodes" / node / "gpu"
            gpu.parent.mkdir()
            for index in range(int(count)):
                Path(f"{gpu}{index}").symlink_to(os.devnull)  # Slurm wants a device.
            devices.append(f"NodeName={node} Name=gpu Type={model} File={gpu}[0-{index}]\n")
            if shards:
                devices.append(f"NodeName={node} Name=shard Count={shards}\n")
        plugins = self.programs.plugins
        # Slurm 22.05 loads one even if nothing uses it, and v2 would ask systemd for a scope.
        cgroups = "disabled" if self.programs.version >= (24, 5) else "cgroup/v1"
        files = {
            "slurm.conf": SLURM_CONF.format(
                folder=self.folder,
                operator=OPERATOR,
                address=address,
                port=reserve_port(),
                plugins=f"PluginDir={plugins}" if plugins else "",
                scheduler=self.scheduler,
                nodes="\n".join(nodes),
                settings=self.settings,
            ),
            "gres.conf": "".join(devices),
            "cgroup.conf": f"CgroupPlugin={cgroups}\n",
            "task-prolog": TASK_PROLOG.format(
                mark=MARK, folder=self.folder, driver=self.programs.driver
            ),
        }
        for name, text in files.items():
            write_script(self.folder / name, text)
        (self.folder / "munge.key").touch(0o600)
        (self.folder / "munge.key").write_bytes(os.urandom(128))

    def _spawn(self, name, program, *words):
        with (self.folder / f"{name}.log").open("ab") as log:
            self.daemons[name] = subprocess.Popen(
                [self.programs.bin / program, *words],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.env | {MARK: str(self.folder)},
                start_new_session=True,
            )

    def _await(self, condition, what):
        def is_ready():
            for name, daemon in self.daemons.items():
                assert daemon.poll() is None, (self.folder / f"{name}.log").read_text()
            return condition()

        wait_for(is_ready, what)

    def _start(self):
        files = [f"--{kind}-file={self.folder}/munge.{kind}" for kind in ["key", "pid", "seed"]]
        self._spawn(
            "munged", "munged", "--foreground", f"--socket={self.folder}/munge.socket", *files
        )
        self._await((self.folder / "munge.socket").exists, "munged")
        self._spawn("slurmctld", "slurmctld", "-D", "-i")
        log = self.folder / "slurmctld.log"
        self._await(lambda: "Running as primary" in log.read_text(), "slurmctld")
        for node in self.nodes:
            self._spawn(node, "slurmd", "-D", "-N", node, "-d", self.programs.bin / "slurmstepd")
        self._await(lambda: self.run("sinfo", "-h", "-o", "%t").split() == ["idle"], "idle nodes")

    def processes(self):
        """Slurm's steps leave their parents, so these are known by their mark."""
        found = processes_with(f"{MARK}={self.folder}")
        # A newer slurmstepd overwrites its environment, but stays in the cluster's folder.
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_here = (process / "cwd").readlink() == self.folder
                if is_here and (process / "comm").read_text().startswith("slurmstepd"):
                    found.append(int(process.name))
        return found

    def _stop(self):
        def kill_the_rest():
            pids = self.processes()
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not any(map(is_alive, pids))

        for daemon in self.daemons.values():
            daemon.kill()
            daemon.wait()
        wait_for(kill_the_rest, "the cluster's processes to end")

    def run(self, *words, user=OPERATOR, script=None):
        """One of Slurm's commands, or of ours. Returns its output."""
        account = pwd.getpwnam(user)
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        done = subprocess.run(
            [str(word) for word in words],
            input=script or "",
            capture_output=True,
            text=True,
            cwd=self.work,
            env=self.env,
            timeout=PATIENCE,
            check=False,
            **({} if user == OPERATOR else identity),
        )
        assert done.returncode == 0, f"{words}: {done.stderr}"
        return done.stdout

    def submit(self, script, *options, user=USER):
        """Returns the job's id."""
        script = f"#!/bin/sh\n{script}\n"
        return int(self.run("sbatch", "--parsable", *options, user=user, script=script))

    def jobs(self):
        """All that there have been, by id."""
        columns = ",".join(f"{column}:|" for column in COLUMNS.values())
        lines = self.run("squeue", "--noheader", "--states=all", "--Format", columns).splitlines()
        rows = (Job(*line.split("|")[:-1]) for line in lines)
        # Before 23.11, Slurm writes gres:gpu.
        return {int(row.id): row._replace(gpus=row.gpus.replace("gres:", "gres/")) for row in rows}

    def text(self, job, column):
        """For a column that may have any character."""
        words = ["--noheader", "--states=all", f"--jobs={job}", f"--Format={column}:"]
        return self.run("squeue", *words).removesuffix("\n")


def main():
    if reason := obstacle():
        sys.exit(f"Slurm cannot run here: {reason}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    nodes = dict(word.split("=") for word in sys.argv[1:]) or NODES
    with suppress(KeyboardInterrupt), Programs() as programs, Cluster(programs, nodes) as cluster:
        print(f"export SLURM_CONF={cluster.conf} PATH={programs.bin}:$PATH; cd {cluster.work}")
        print(f"# To stop it: kill {os.getpid()}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
