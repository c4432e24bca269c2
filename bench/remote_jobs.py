"""Starts servers and jobs on this machine as a user would, for `yoke remote`'s tests and benchmark.

Every wait has a limit, and whatever goes wrong is a `JobError` with the process's own words.
"""

import itertools
import json
import math
import os
import signal
import subprocess
import sysconfig
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path | int]
Json = dict[str, Any]


class JobError(Exception):
    pass


def wait_until(condition: Callable[[], object], what: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise JobError(f"waited {seconds:g} s for {what}")
        time.sleep(0.005)


class Process:
    """A command whose output goes to files, so that it never waits for a reader."""

    def __init__(
        self, name: str, command: Command, log: Path, env: Mapping[str, str], patience: float
    ) -> None:
        self.name = name
        self.patience = patience
        self._out, self._err = log.with_suffix(".out"), log.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self._child = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                env=env,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    @property
    def stdout(self) -> str:
        return self._out.read_text(errors="replace")

    @property
    def stderr(self) -> str:
        return self._err.read_text(errors="replace")

    def error(self, what: str) -> JobError:
        return JobError(f"{self.name} {what}: {self.stderr[-2000:].strip()}")

    def line(self, index: int = 0) -> str:
        """Waits for that line of its output."""
        what = f"line {index + 1} of {self.name}"
        wait_until(lambda: self.stdout.count("\n") > index or not self.running, what, self.patience)
        lines = self.stdout.splitlines()
        if len(lines) <= index:
            raise self.error(f"ended with status {self._child.returncode} before line {index + 1}")
        return lines[index]

    def tell(self, line: str = "") -> None:
        assert self._child.stdin is not None
        try:
            os.write(self._child.stdin.fileno(), f"{line}\n".encode())
        except BrokenPipeError:
            raise self.error("has ended") from None

    def close_input(self) -> None:
        assert self._child.stdin is not None
        self._child.stdin.close()

    def wait(self) -> int:
        """Closes its input, and returns its exit status."""
        self.close_input()
        try:
            return self._child.wait(self.patience)
        except subprocess.TimeoutExpired:
            self.kill()
            last = self.stdout.splitlines()[-1:]
            raise self.error(f"hung for {self.patience:g} s, after printing {last}") from None

    def finish(self, status: int = 0) -> str:
        """Closes its input, and returns its output once it has ended with that status."""
        if self.wait() != status:
            raise self.error(f"ended with status {self._child.returncode}")
        return self.stdout

    def kill(self) -> None:
        """With its children, and with no chance to say goodbye."""
        if self.running:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._child.wait()
        self.close_input()


@dataclass(frozen=True)
class Server:
    process: Process
    address: str


class Site:
    """Servers and jobs that share a token and a folder, and end with the `with` block.

    A place is "local" or a server's address. Several threads may use a site at once.
    """

    def __init__(
        self, yoke: Path, folder: Path, env: Mapping[str, str] | None = None, patience: float = 20
    ) -> None:
        self.yoke = yoke
        self.folder = folder
        self.patience = patience
        self.token = folder / "token"
        self.env = {**os.environ, "YOKE_REMOTE_RUNTIME_DIR": str(folder / "jobs"), **(env or {})}
        (folder / "jobs").mkdir(mode=0o700, exist_ok=True)
        self._numbers = itertools.count()
        self._processes: list[Process] = []

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()

    def start(self, command: Command, name: str = "") -> Process:
        """Any command, as it is: a CUDA program runs natively."""
        name = name or " ".join(Path(str(word)).name for word in command[:5])
        log = self.folder / f"process-{next(self._numbers)}"
        process = Process(name, command, log, self.env, self.patience)
        self._processes.append(process)
        return process

    def remote(self, *words: str | Path | int) -> Process:
        return self.start([self.yoke, "remote", *words])

    def serve(self, *flags: str) -> Server:
        """Returns once it listens. The first server makes the token."""
        listen = ["--listen", "127.0.0.1:0", "--token-file", str(self.token)]
        process = self.remote("serve", *listen, "--json", *flags)
        return Server(process, json.loads(process.line())["address"])

    def run(self, command: Command, *places: str) -> Process:
        """Starts a job with a device at each place. The process's `name` is the job's."""
        name = f"job{next(self._numbers)}"
        flags = ["--name", name, "--token-file", str(self.token)]
        for place in places:
            flags += ["--server", place]
        return self.start([self.yoke, "remote", "run", *flags, "--", *command], name)

    def start_migration(self, job: Process, to: str, *flags: str) -> Process:
        return self.remote("migrate", job.name, "--to", to, "--json", *flags)

    def migrate(self, job: Process, to: str, *flags: str) -> list[Json]:
        """Returns a record of each device's move."""
        moves: list[Json] = json.loads(self.start_migration(job, to, *flags).finish())["moves"]
        return moves

    def refusal(self, job: Process, to: str, *flags: str) -> str:
        """Returns the reason why a migration that must fail did."""
        migration = self.start_migration(job, to, *flags)
        if migration.wait() == 0:
            raise migration.error("succeeded")
        return migration.stderr

    def devices(self, job: Process) -> list[Json]:
        """What `status` says of them; none until the job has made a CUDA call."""
        jobs = json.loads(self.remote("status", "--json").finish())["jobs"]
        return [device for each in jobs if each["name"] == job.name for device in each["devices"]]

    def wait_for_memory(self, job: Process) -> None:
        """Until the job holds some on a GPU, or has ended."""

        def has_begun() -> bool:
            return not job.running or any(each["memory_bytes"] for each in self.devices(job))

        wait_until(has_begun, f"{job.name} to use a GPU", self.patience)

    def try_migration(self, job: Process, to: str) -> bool:
        """For a job that ends when it likes: whether it moved, or else had ended first."""
        try:
            return bool(self.migrate(job, to))
        except JobError as error:
            endings = ["ended before it", "or it has ended", "the program has ended"]
            if not any(words in str(error) for words in endings):
                raise
            return False


class TorchSite(Site):
    """Its servers use the libraries that came with this Python's PyTorch, and calls go over TCP."""

    def __init__(self, yoke: Path, folder: Path, patience: float) -> None:
        path = [str(each) for each in Path(sysconfig.get_path("platlib")).glob("nvidia/*/lib")]
        path += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        settings = {"YOKE_REMOTE_SHARED_MEMORY": "0", "OMP_NUM_THREADS": "1"}
        super().__init__(yoke, folder, settings | {"LD_LIBRARY_PATH": ":".join(path)}, patience)


@dataclass(frozen=True)
class Computation:
    """One of the command's own computations on the GPU, on an input that it generates."""

    name: str
    example: str
    words: str
    flags: str
    tolerance: float = 0

    def generate(self, site: Site) -> Process:
        return site.start([site.yoke, "generate", self.example, "-o", self.input(site)])

    def input(self, site: Site) -> Path:
        return site.folder / f"{self.name}-input.npz"

    def command(self, site: Site, output: Path, repeat: int = 0) -> Command:
        common = ["--device", "cuda", "--threads", "2", "--repeat", str(repeat), "--json"]
        task = [*self.words.split(), str(self.input(site)), *self.flags.split()]
        return [site.yoke, *task, *common, "-o", output]

    def agree(self, ours: Path, native: Path) -> bool:
        """Byte for byte, or within the tolerance if the result is a sum in no fixed order."""
        if ours.read_bytes() == native.read_bytes():
            return True
        first, second = (file.read_text().split() for file in (ours, native))
        return (
            self.tolerance > 0
            and len(first) == len(second)
            and all(
                a == b or math.isclose(float(a), float(b), rel_tol=self.tolerance)
                for a, b in zip(first, second, strict=True)
            )
        )


COMPUTATIONS = [
    Computation("spgemm", "rmat-12", "spgemm", "--deterministic"),
    Computation("bfs", "kron-16", "graph bfs", "--source 1"),
    Computation("pagerank", "kron-16", "graph pagerank", "--iterations 20", tolerance=1e-7),
]


class Repeater:
    """Runs a computation as jobs that last long enough to be migrated, and checks each of them."""

    def __init__(self, site: Site, computation: Computation) -> None:
        self._site = site
        self._computation = computation
        self._native = site.folder / f"{computation.name}-native.txt"
        self._output = site.folder / f"{computation.name}.txt"
        self._repeat_seconds = math.inf
        computation.generate(site).finish()
        site.start(computation.command(site, self._native)).finish()

    def start(self, place: str, seconds: float = 0) -> Process:
        """Repeats it for about so long, at the last job's pace. The first job is a short one."""
        repeat = max(round(seconds / self._repeat_seconds), 20)
        self._output.unlink(missing_ok=True)
        return self._site.run(self._computation.command(self._site, self._output, repeat), place)

    def finish(self, job: Process) -> bool:
        """Whether its result is the native one."""
        self._repeat_seconds = json.loads(job.finish())["seconds"]
        return self._computation.agree(self._output, self._native)
