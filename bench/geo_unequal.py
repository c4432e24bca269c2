"""One likelihood on unequal ranks: what the plan gains, and what overlapping the phases gains."""

import argparse
import contextlib
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geo_topology import Core, physical_cores
from ranks import launch

Run = dict[str, Any]

# Writes its process id to a file, pins itself to some cores, and becomes the command.
PIN = (
    "import os, sys; _, file, cpus, *command = sys.argv;"
    "print(os.getpid(), file=open(file, 'w'), flush=True);"
    "os.sched_setaffinity(0, map(int, cpus.split(','))); os.execv(command[0], command)"
)

MATERN = "--variance 1 --range 0.05 --smoothness 0.8 --nugget 0.01"
# An entry's cost is in the tables that it reads, whatever the family. The Matérn reads one, and
# this reads nine, the most that any model does.
NESTED_GNEITING = (
    "--time t --covariance gneiting+gneiting+gneiting --variance 0.5,0.3,0.2 --nugget 0.01 "
    "--range 0.02,0.05,0.2 --time-range 0.1,0.3,1 --smoothness 0.8,0.8,0.8 "
    "--time-power 1,1,1 --interaction 0.5,0.5,0.5"
)
GPU_THREADS = 8  # Seven drive the GPU's streams, and one generates.


@dataclass
class Rank:
    cpus: list[int]
    threads: int
    device: str = "cpu"
    mpi_cpus: list[int] | None = None  # For StarPU's MPI thread, if it has others than the workers.

    def __str__(self) -> str:
        mpi = f", and its MPI thread on {self.mpi_cpus}" if self.mpi_cpus else ""
        return f"- `--device {self.device} --threads {self.threads}` on {self.cpus}{mpi}"


def pin_mpi_thread(pid_file: Path, cpus: list[int]) -> bool:
    """Whether the rank had started that thread. StarPU cannot pin it and not the workers."""
    with contextlib.suppress(OSError, ValueError):
        for thread in Path(f"/proc/{int(pid_file.read_text())}/task").iterdir():
            if (thread / "comm").read_text().strip() == "MPI":
                os.sched_setaffinity(int(thread.name), cpus)
                return True
    return False


class Launcher:
    """Starts the ranks. All launches share one new cache, so only the first of each set of ranks
    times its kernels, and the others are planned from the same times."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.trace = folder / "trace.json"
        self.end = time.monotonic() + options.limit

    def data(self, points: int) -> Path:
        """The time of a likelihood does not depend on the values, so they are noise."""
        file = self.folder / f"{points}.csv"
        draw = random.Random(1).random
        rows = (f"{draw():.7f},{draw():.7f},{draw():.7f},{draw():.7f}\n" for _ in range(points))
        file.write_text("x,y,t,z\n" + "".join(rows))
        return file

    def fit(self, ranks: list[Rank], data: Path, flags: str) -> Run:
        fit = [self.options.build / "yoke", "geo", "fit", data, "--trace", self.trace]
        fit += f"--coords x,y --value z --method exact --json --repeat {self.options.runs}".split()
        pid_files = [self.folder / f"{number}.pid" for number in range(len(ranks))]
        for file in pid_files:
            file.unlink(missing_ok=True)
        commands = [
            [
                *(sys.executable, "-S", "-c", PIN, file, ",".join(map(str, rank.cpus))),
                *fit,
                *f"{flags} --device {rank.device} --threads {rank.threads}".split(),
            ]
            for rank, file in zip(ranks, pid_files, strict=True)
        ]
        unpinned = [(f, r.mpi_cpus) for f, r in zip(pid_files, ranks, strict=True) if r.mpi_cpus]
        environment = os.environ | {"XDG_CACHE_HOME": str(self.folder)}
        start = time.monotonic()
        with subprocess.Popen(launch(commands), stdout=subprocess.PIPE, env=environment) as mpirun:
            # The threads start with the first evaluation, which is not timed.
            while unpinned and mpirun.poll() is None and time.monotonic() < self.end:
                time.sleep(0.02)
                unpinned = [each for each in unpinned if not pin_mpi_thread(*each)]
            try:
                printed, _ = mpirun.communicate(timeout=self.end - time.monotonic())
            except subprocess.TimeoutExpired:
                mpirun.terminate()  # Unlike a kill, this lets it end the ranks.
                raise SystemExit(f"stopped at the limit of {self.options.limit} s") from None
        if mpirun.returncode != 0:
            raise SystemExit(f"mpirun ended with status {mpirun.returncode}")
        if unpinned:
            print(f"{len(unpinned)} MPI threads stayed on their workers' cores.", file=sys.stderr)
        run: Run = json.loads(printed.splitlines()[-1])
        run["times"] = [each["seconds"] for each in run["runs"][1:]]
        run["launch_seconds"] = time.monotonic() - start
        return run

    def tasks(self) -> list[dict[str, Any]]:
        """Of the last evaluation, with their times in microseconds."""
        events = json.loads(self.trace.read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(title: str, ranks: list[Rank], *more: str) -> None:
    print("", "The ranks:", "", *ranks, "", sep="\n")
    cells = [title, "tile", "median, s", "range, s", "predicted, s", "idle", *more, "launch, s"]
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_run(name: str, run: Run, *more: str) -> None:
    times = run["times"]
    print_row(
        name,
        str(run["tile"]),
        f"{statistics.median(times):.3f}",
        f"{min(times):.3f} to {max(times):.3f}",
        f"{run['predicted_seconds']:.3f}" if "predicted_seconds" in run else "",
        f"{run['trace']['idle_fraction']:.1%}",
        *more,
        f"{run['launch_seconds']:.1f}",
    )


def by_rank(run: Run, key: str) -> str:
    return ", ".join(str(rank[key]) for rank in run.get("per_rank", []))


def check_agreement(name: str, run: Run, reference: Run) -> None:
    if not math.isclose(run["loglik"], reference["loglik"], rel_tol=1e-9):
        raise SystemExit(f"{name}: the log-likelihood {run['loglik']} is not {reference['loglik']}")


def speed_ups(run: Run, baseline: Run) -> list[float]:
    """Between the medians, and then between the least and the most favourable two runs."""
    ours, theirs = run["times"], baseline["times"]
    median = statistics.median(theirs) / statistics.median(ours)
    return [median, min(theirs) / max(ours), max(theirs) / min(ours)]


def deal(cores: list[Core], counts: list[int]) -> list[list[Core]]:
    """So many cores for each rank, in order. If there are too few, they are dealt again."""
    if sum(counts) > len(cores):
        print(f"\nThe ranks need {sum(counts)} cores and must share, so the times mean little.")
    firsts = [sum(counts[:rank]) for rank in range(len(counts))]
    return [
        [cores[(first + i) % len(cores)] for i in range(count)]
        for first, count in zip(firsts, counts, strict=True)
    ]


def product_speeds(tasks: list[dict[str, Any]], tile: int) -> str:
    """A worker's GFLOP/s on each rank, which shows whether the ranks slow each other down."""
    times: dict[int, list[float]] = {}
    for task in tasks:
        if task["name"] == "gemm":
            times.setdefault(task["pid"], []).append(task["dur"])
    return ", ".join(f"{2e-3 * tile**3 / statistics.median(times[r]):.0f}" for r in sorted(times))


def distributions(launcher: Launcher, cores: list[Core]) -> None:
    """Each worker has a physical core. The MPI threads have their siblings, and one more core."""
    unit = max(len(cores) // 8, 1)
    *shares, (spare,) = deal(cores, [4 * unit, 2 * unit, unit, 1])
    ranks = [
        Rank(
            sorted({core[0] for core in own}),
            len(own),
            mpi_cpus=sorted({*spare, *(cpu for core in own for cpu in core[1:])}),
        )
        for own in shares
    ]
    points = launcher.options.points
    data = launcher.data(points)
    print_header(f"{points} points", ranks, "tiles factorised", "a worker's GFLOP/s")
    runs: dict[str, Run] = {}
    for name, started, flags in [
        ("planned", ranks, ""),
        ("the largest alone", [Rank(ranks[0].cpus, ranks[0].threads)], ""),
        ("1d1d", ranks, "--distribution 1d1d"),
    ]:
        run = runs[name] = launcher.fit(started, data, f"{MATERN} {flags}")
        check_agreement(name, run, runs["planned"])
        speeds = product_speeds(launcher.tasks(), run["tile"])
        print_run(name, run, by_rank(run, "factorised_tiles"), speeds)
    print()
    for name in ["the largest alone", "1d1d"]:
        median, least, most = speed_ups(runs["planned"], runs[name])
        print(f"The plan is {median:.2f} times as fast as {name} ({least:.2f} to {most:.2f}).")


def overlap(launcher: Launcher, cores: list[Core]) -> None:
    """The setting of Nesi, Legrand and Schnorr, in which only CPUs generate."""
    unit = max(len(cores) // 8, 1)
    first, *others = (
        sorted({cpu for core in own for cpu in core})
        for own in deal(cores, [4, 2 * unit, 2 * unit])
    )
    ranks = [Rank(first, GPU_THREADS, launcher.options.device)]
    ranks += [Rank(cpus, max(len(cpus) - 1, 1)) for cpus in others]  # One is for the MPI thread.
    columns = ["tiles generated", "tiles factorised", "generation ends, s", "overlap gains"]
    print_header("model and points", ranks, *columns)
    for family, model, points in [
        ("Matérn", MATERN, launcher.options.gpu_points),
        ("three Gneiting structures", NESTED_GNEITING, launcher.options.costly_points),
    ]:
        name, data = f"{family}, {points}", launcher.data(points)
        flags = f"{model} --generate-on cpu --tile {launcher.options.gpu_tile}"
        apart = launcher.fit(ranks, data, f"{flags} --synchronous")
        share = generation_end(launcher) / apart["trace"]["seconds"]
        # Overlapping can hide no more than the shorter phase.
        print_phases(
            f"{name}, synchronous", apart, launcher, f"{min(share, 1 - share):.0%} at most"
        )

        together = launcher.fit(ranks, data, flags)
        check_agreement(name, together, apart)
        median, least, most = (1 - 1 / ratio for ratio in speed_ups(together, apart))
        gain = f"{median:.0%} ({least:.0%} to {most:.0%})"
        print_phases(f"{name}, overlapped", together, launcher, gain)
    print("\nThe gain is the share of the time saved. Nesi and others report 36 to 50%.")


def generation_end(launcher: Launcher) -> float:
    ends = (task["ts"] + task["dur"] for task in launcher.tasks() if task["name"] == "generate")
    return float(max(ends)) / 1e6


def print_phases(name: str, run: Run, launcher: Launcher, gain: str) -> None:
    tiles = [by_rank(run, key) for key in ["generated_tiles", "factorised_tiles"]]
    print_run(name, run, *tiles, f"{generation_end(launcher):.3f}", gain)


def add_flags(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument_group("unequal").add_argument
    flag("--points", type=int, default=12_000, help="for the table of CPU ranks; 0 leaves it out")
    flag("--gpu-points", type=int, default=57_600, help="for the table with a GPU; 0 leaves it out")
    flag("--costly-points", type=int, default=12_288, help="for the costly model in that table")
    flag("--gpu-tile", type=int, default=1024, help="the side of a tile in that table")
    flag("--device", default="cuda", help="of the first rank in that table")
    flag("--runs", type=int, default=5, help="timed evaluations in each row, after a first")
    flag("--limit", type=float, default=3600, help="stop after so many seconds")


def unequal(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        launcher = Launcher(options, Path(folder))
        cores, how_found = physical_cores()
        print(how_found, flush=True)
        if options.points > 0:
            distributions(launcher, cores)
        if options.gpu_points > 0:
            overlap(launcher, cores)
