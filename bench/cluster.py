"""Simulates what borrowing GPUs gains a cluster, times the simulator, and prints the tables."""

import argparse
import json
import math
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(__file__).resolve().parent.parent / "build"
Result = dict[str, Any]

# The part of the jobs that ask for each number of GPUs.
MIXED = {1: 0.4, 2: 0.3, 3: 0.1, 4: 0.2}
LARGE = {1: 0.5, 2: 0.15, 4: 0.15, 8: 0.13, 12: 0.01, 16: 0.04, 32: 0.015, 64: 0.005}
EVEN = {1: 0.25, 2: 0.25, 3: 0.25, 4: 0.25}
SLOWDOWNS = [1.15, 1.3, 2]


@dataclass(frozen=True)
class Setting:
    name: str
    trace: Path
    nodes: int
    gpus_per_node: int


def generate(
    setting: Setting, sizes: Mapping[int, float], load: float, jobs: int, exact: bool = False
) -> Setting:
    """Writes a trace of Poisson arrivals and log-normal durations with a median of an hour.

    Limits are 1 to 3 times the duration, or if `exact`, are left out.
    """
    draw = np.random.default_rng(1)
    gpus = draw.choice(list(sizes), jobs, p=list(sizes.values()))
    duration = np.ceil(draw.lognormal(math.log(3600), 1, jobs))
    span = (gpus * duration).sum() / (load * setting.nodes * setting.gpus_per_node)
    columns = {
        "submit": np.sort(draw.uniform(0, span, jobs)),
        "duration": duration,
        "gpus": gpus,
    }
    if not exact:
        columns["limit"] = duration * draw.uniform(1, 3, jobs)
    table = np.column_stack(list(columns.values()))
    np.savetxt(setting.trace, table, "%d", ",", header=",".join(columns), comments="")
    return setting


def load_of(setting: Setting) -> float:
    """The work submitted, over what the cluster could do while it was."""
    jobs = np.genfromtxt(setting.trace, delimiter=",", names=True)
    capacity = np.ptp(jobs["submit"]) * setting.nodes * setting.gpus_per_node
    return float((jobs["duration"] * jobs["gpus"]).sum() / capacity)


def simulate(yoke: Path, setting: Setting, *flags: str) -> Result:
    command: list[str | Path] = [yoke, "remote", "simulate", setting.trace, "--json", *flags]
    command += [f"--nodes={setting.nodes}", f"--gpus-per-node={setting.gpus_per_node}"]
    result: Result = json.loads(subprocess.check_output([*command, "--threads=1"]))
    if result["jobs"] + result["skipped"] != setting.trace.read_bytes().count(b"\n") - 1:
        raise SystemExit(f"{setting.trace}: the simulator's jobs are not one for each row")
    return result


def percent(part: float) -> str:
    return f"{part:+.1%}".replace("-", "\N{MINUS SIGN}") if round(part, 3) else "0"


def change(result: Result, jobs: str = "all_jobs") -> str:
    return percent(result[jobs]["change"])


def change_with_range(result: Result) -> str:
    least, greatest = (result["all_jobs"][key] for key in ["least_change", "greatest_change"])
    if least == greatest:
        return change(result)
    return f"{change(result)} ({percent(least)} to {percent(greatest)})"


def pooled_change(result: Result) -> str:
    return percent(result["all_jobs"]["pooled_lifetime"] / result["all_jobs"]["fcfs_lifetime"] - 1)


def hours(result: Result) -> str:
    return f"{result['all_jobs']['fcfs_lifetime'] / 3600:.1f}"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|" + " --- |" * len(cells))


def settings(philly: Path | None, folder: Path) -> Iterator[Setting]:
    if philly:
        for nodes in [100, 120, 140, 160, 240]:
            yield Setting(f"Philly, {nodes} nodes", philly, nodes, 8)
    for load in [0.5, 0.8, 0.9, 1.1]:
        yield generate(Setting("mixed", folder / f"{load}.csv", 32, 4), MIXED, load, 20_000)
    yield generate(Setting("even", folder / "even.csv", 32, 4), EVEN, 0.9, 20_000)


def print_without_backfill(yoke: Path, chosen: list[Setting]) -> None:
    print_header(
        "trace",
        "load",
        "FCFS, h",
        "migrate",
        "remote",
        "pooled",
        *(f"migrate at {slowdown}" for slowdown in SLOWDOWNS),
    )
    for setting in chosen:
        result = simulate(yoke, setting, "--runs=3")
        others = ["--policy=remote", *(f"--remote-slowdown={each}" for each in SLOWDOWNS)]
        remote, *slowed = (change(simulate(yoke, setting, "--runs=3", flag)) for flag in others)
        load = f"{load_of(setting):.2f}"
        print_row(
            setting.name,
            load,
            hours(result),
            change(result),
            remote,
            pooled_change(result),
            *slowed,
        )


def print_with_backfill(yoke: Path, chosen: list[Setting]) -> None:
    print_header(
        "trace",
        "load",
        "reservations",
        "FCFS, h",
        "migrate",
        "weighted by GPUs",
        "pooled",
        "with --always-borrow",
    )
    for setting in chosen:
        for reservations, runs in [(1, 10), (100, 4)]:
            flags = [f"--reservations={reservations}", f"--runs={runs}"]
            result = simulate(yoke, setting, *flags)
            always = simulate(yoke, setting, *flags, "--always-borrow")
            print_row(
                setting.name,
                f"{load_of(setting):.2f}",
                reservations,
                hours(result),
                change_with_range(result),
                change(result, "gpu_weighted"),
                pooled_change(result),
                "the same"
                if always["all_jobs"] == result["all_jobs"]
                else change_with_range(always),
            )


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(yoke: Path, setting: Setting, *flags: str) -> str:
    wall, cpu = time.perf_counter(), children_cpu_seconds()
    simulate(yoke, setting, *flags)
    return f"{time.perf_counter() - wall:.2f} ({children_cpu_seconds() - cpu:.2f})"


def print_speed(yoke: Path, philly: Path | None, folder: Path) -> None:
    print_header("seconds: wall (CPU)", "no backfill", "one reservation")
    chosen = [Setting("Philly, 120 nodes", philly, 120, 8)] if philly else []
    for load in [0.9, 2]:
        name = f"a million jobs on 10,000 nodes, load {load}"
        setting = Setting(name, folder / f"million-{load}.csv", 10_000, 8)
        chosen.append(generate(setting, LARGE, load, 1_000_000))
    for setting in chosen:
        print_row(setting.name, timed(yoke, setting), timed(yoke, setting, "--backfill"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cluster", description=__doc__)
    parser.add_argument("--only", choices=["gain", "speed"], help="make only these tables")
    parser.add_argument(
        "--philly", type=Path, metavar="CSV", help="the Philly trace; see docs/benchmarks.md"
    )
    parser.add_argument("--yoke", type=Path, default=BUILD / "yoke", help="the command to run")
    arguments = parser.parse_args()
    if arguments.philly and not arguments.philly.is_file():
        parser.error(f"--philly: there is no file {arguments.philly}")
    with tempfile.TemporaryDirectory() as name:
        if arguments.only != "speed":
            chosen = list(settings(arguments.philly, Path(name)))
            print_without_backfill(arguments.yoke, chosen)
            print_with_backfill(arguments.yoke, chosen)
        if arguments.only != "gain":
            print_speed(arguments.yoke, arguments.philly, Path(name))


if __name__ == "__main__":
    main()
