"""Measures remote GPUs over loopback, beside native CUDA in the same run, and prints tables.

calls  launches, copies and a compute-bound job: native, remote, and after migrating to local
move   migrations of 4 GiB of random bytes, idle and while a kernel keeps rewriting 16 MiB
soak   migrations of six programs at seeded random moments, and two migrations that must fail
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from remote_jobs import COMPUTATIONS, Computation, JobError, Process, Repeater, Site

BUILD = Path(__file__).resolve().parent.parent / "build"
MIB = 1 << 20
WORKLOADS = ["sort", "blas", "list"]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def ask(process: Process, question: str = "") -> str:
    answered = process.stdout.count("\n")
    process.tell(question)
    return process.line(answered)


@dataclass
class Bench:
    site: Site
    options: argparse.Namespace
    failures: list[str] = field(default_factory=list)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Reports a failure and goes on, so that it hides no other result."""
        try:
            yield
        except (JobError, OSError, LookupError, ValueError) as error:
            self.failures.append(what)
            print(f"FAILED: {what}: {type(error).__name__}: {error}", file=sys.stderr, flush=True)

    def cases(self, mode: str, mebibytes: int) -> list[str]:
        return [str(self.options.build / "bench/remote_bench"), mode, str(mebibytes)]

    def workload(self, *words: str) -> list[str]:
        return [str(self.options.build / "tests/cuda_programs"), *words]


# Calls


@dataclass(frozen=True)
class Case:
    name: str
    label: str
    samples: int
    figure: Callable[[float], float]  # From seconds.


def call_cases(copy_bytes: int) -> list[Case]:
    copies = [
        Case(f"{way}-{kind}", f"copy {words}, {kind}, GB/s", 3, lambda s: copy_bytes / s / 1e9)
        for way, words in [("up", "to the GPU"), ("down", "from the GPU")]
        for kind in ["pinned", "pageable"]
    ]
    return [
        Case("launch", "launch, µs", 5, lambda s: 1e6 * s),
        Case("wait", "launch and wait, µs", 5, lambda s: 1e6 * s),
        Case("compute", "compute-bound job, ms", 3, lambda s: 1e3 * s),
        *copies,
    ]


def time_case(bench: Bench, case: Case, runs: dict[str, Process]) -> dict[str, float]:
    """Medians after a first sample. The runs take turns, and one that fails drops out."""
    samples: dict[str, list[float]] = {way: [] for way in runs}
    for _ in range(1 + case.samples):
        for way in list(runs):
            process = runs.pop(way)
            with bench.attempt(f"{case.name}, {way}"):
                samples[way].append(float(ask(process, case.name)))
                runs[way] = process
    return {way: statistics.median(samples[way][1:]) for way in runs}


def measure_calls(bench: Bench) -> None:
    site, mebibytes = bench.site, bench.options.copy_mib
    command = bench.cases("calls", mebibytes)
    server = site.serve().address
    started = {
        "native": site.start(command),
        "remote": site.run(command, server),
        "remote by TCP alone": site.run(["env", "YOKE_REMOTE_SHARED_MEMORY=0", *command], server),
        "migrated to local": site.run(command, server),
    }
    runs = {}
    for way, process in started.items():
        with bench.attempt(f"starting {way}"):
            process.line()
            if way == "migrated to local":
                site.migrate(process, "local")
            runs[way] = process

    others = list(started)[1:]
    print_header("", *started, *(f"time, {way} / native" for way in others))
    for case in call_cases(mebibytes * MIB):
        taken = time_case(bench, case, runs)
        figures = [
            f"{case.figure(taken[way]):.2f}" if way in taken else "failed" for way in started
        ]
        ratios = [
            f"{taken[way] / taken['native']:.3f}" if {way, "native"} <= taken.keys() else ""
            for way in others
        ]
        print_row(case.label, *figures, *ratios)


# Moves


def check_bytes(holder: Process) -> None:
    if (wrong := ask(holder)) != "0":
        raise holder.error(f"has {wrong} wrong words")


def measure_moves(bench: Bench) -> None:
    site, mebibytes = bench.site, bench.options.move_mib
    first, second = site.serve().address, site.serve().address
    print_header(
        *(f"{mebibytes} MiB", "GB/s while copying", "in all, s", "copied, MiB"),
        *("pause, ms", "of it for kernels, ms", "copied in it, MiB"),
    )
    for mode in ["idle", "busy"]:
        holder = site.run(bench.cases(mode, mebibytes), first)
        here = first
        for to in [second, "local", first]:
            if to == here:
                continue
            route = " to ".join(end if end == "local" else "server" for end in (here, to))
            with bench.attempt(f"{route}, {mode}"):
                holder.line()
                [move] = site.migrate(holder, to)
                here = to
                check_bytes(holder)
                print_row(
                    f"{route}, {mode}",
                    f"{mebibytes * MIB / move['copy_seconds'] / 1e9:.2f}",
                    f"{move['seconds']:.2f}",
                    f"{move['bytes'] / MIB:.0f}",
                    f"{1e3 * move['pause_seconds']:.1f}",
                    f"{1e3 * move['kernel_wait_seconds']:.1f}",
                    f"{move['paused_bytes'] / MIB:.1f}",
                )
        with bench.attempt(f"ending the {mode} job"):
            holder.finish()


# The soak


@dataclass
class Lane:
    """One program's share of the migrations."""

    bench: Bench
    name: str
    wanted: int
    places: list[str]
    completed: int = 0
    refused: int = 0
    overtaken: int = 0  # By the job's own end.
    runs: int = 0
    right: int = 0

    def __post_init__(self) -> None:
        self._random = random.Random(f"{self.bench.options.seed} {self.name}")
        self._deadline = time.monotonic() + self.bench.options.soak_seconds

    @property
    def goes_on(self) -> bool:
        in_time = time.monotonic() < self._deadline
        return self.completed < self.wanted and self.refused < 3 and in_time

    def chase(self, job: Process, here: str) -> None:
        """Moves a job from place to place until it ends, or has moved enough."""
        while self.goes_on and job.running:
            time.sleep(self._random.uniform(0, 0.1))
            to = self._random.choice([place for place in self.places if place != here])
            moved = None
            with self.bench.attempt(f"moving {self.name} from {here} to {to}"):
                moved = self.bench.site.try_migration(job, to)
            if moved is None:
                self.refused += 1
            elif moved:
                self.completed += 1
                here = to
            else:
                self.overtaken += 1
                return

    def soak_workload(self) -> None:
        site, command = self.bench.site, self.bench.workload(self.name)
        here = self._random.choice(self.places)
        job = site.run(command, here)
        native = site.start(command).finish()
        self.runs += 1
        job.line()
        self.chase(job, here)
        self.right += job.finish() == native

    def soak_computation(self, computation: Computation) -> None:
        repeater = Repeater(self.bench.site, computation)
        self.runs += 1
        self.right += repeater.finish(repeater.start(self.places[-1]))
        while self.goes_on:
            here = self._random.choice(self.places)
            job = repeater.start(here, seconds=min(6, 1 + self.wanted - self.completed))
            self.runs += 1
            self.bench.site.wait_for_memory(job)
            self.chase(job, here)
            self.right += repeater.finish(job)

    def soak(self) -> None:
        with self.bench.attempt(self.name):
            if self.name in WORKLOADS:
                self.soak_workload()
            else:
                self.soak_computation(next(c for c in COMPUTATIONS if c.name == self.name))
            if self.completed < self.wanted or self.right < self.runs:
                raise JobError(
                    f"{self.completed} of {self.wanted} migrations were completed, "
                    f"and {self.right} of {self.runs} results right"
                )
        print_row(self.name, *self.counts())

    def counts(self) -> list[int]:
        return [self.completed, self.refused, self.overtaken, self.runs, self.right]


def migrate_at_random(bench: Bench) -> None:
    places = ["local", bench.site.serve().address, bench.site.serve().address]
    names = WORKLOADS + [computation.name for computation in COMPUTATIONS]
    shares = [len(range(i, bench.options.migrations, len(names))) for i in range(len(names))]
    lanes = [Lane(bench, name, share, places) for name, share in zip(names, shares, strict=True)]
    print_header("program", "migrations", "refused", "job had ended", "runs", "same as native")
    with ThreadPoolExecutor(len(lanes)) as pool:
        list(pool.map(Lane.soak, lanes))
    print_row("all", *map(sum, zip(*(lane.counts() for lane in lanes), strict=True)))


def migrate_in_vain(bench: Bench) -> None:
    site, mebibytes = bench.site, bench.options.move_mib
    home, doomed = site.serve(), site.serve()
    small = site.serve("--job-memory", f"{mebibytes // 2}M")
    holder = site.run(bench.cases("busy", mebibytes), "local")
    holder.line()
    [rehearsal] = site.migrate(holder, home.address)

    def report(label: str, reason: str) -> None:
        check_bytes(holder)
        if (place := site.devices(holder)[0]["place"]) != home.address:
            raise holder.error(f"is now at {place}")
        print_row(label, "where it was, and right", " ".join(reason.split()))

    print_header("target", "the job", "what `migrate` said")
    with bench.attempt("a target that is killed"):
        migration = site.start_migration(holder, doomed.address)
        time.sleep(rehearsal["seconds"] - rehearsal["copy_seconds"] / 2)
        doomed.process.kill()
        if migration.wait() == 0:
            raise migration.error("was over before its target was killed")
        report("killed in mid-move", migration.stderr)
    with bench.attempt("a target with too little memory"):
        report("too little memory", site.refusal(holder, small.address))
    site.migrate(holder, "local")
    check_bytes(holder)
    holder.finish()


PARTS = {
    "calls": [measure_calls],
    "move": [measure_moves],
    "soak": [migrate_at_random, migrate_in_vain],
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="all of them unless given")
    parser.add_argument("--build", type=Path, default=BUILD, help="the build folder")
    parser.add_argument("--copy-mib", type=int, default=1024, help="the size of a copy")
    parser.add_argument("--move-mib", type=int, default=4096, help="the memory that is moved")
    parser.add_argument("--migrations", type=int, default=100, help="in the soak")
    parser.add_argument("--seed", type=int, default=1, help="of the soak's moments and places")
    parser.add_argument("--soak-seconds", type=float, default=75, help="before the soak gives up")
    parser.add_argument("--patience", type=float, default=20, help="seconds for any one step")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no part is called {min(unknown)}; choose among {', '.join(PARTS)}")
    options.build = options.build.resolve()
    return options


def main() -> int:
    options = parse_arguments()
    failures: list[str] = []
    for part in options.parts or PARTS:
        for step in PARTS[part]:
            with (
                tempfile.TemporaryDirectory() as folder,
                Site(options.build / "yoke", Path(folder), patience=options.patience) as site,
            ):
                bench = Bench(site, options, failures)
                with bench.attempt(part):
                    step(bench)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
