"""Simulates what borrowing GPUs gains a cluster, times the simulator, and prints the tables."""

import argparse
import json
import math
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(__file__).resolve().parent.parent / "build"
Result = dict[str, Any]

# The part of the jobs that ask for each number of GPUs.
MIXED = {1: 0.4, 2: 0.3, 3: 0.1, 4: 0.2}
LARGE = {1: 0.5, 2: 0.15, 4: 0.15, 8: 0.13, 12: 0.01, 16: 0.04, 32: 0.015, 64: 0.005}
SLOWDOWNS = [1.1, 1.2, 1.3, 1.5, 2, 3, 5, 10]
LEAST_GAIN = 0.01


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


def simulate(yoke: Path, setting: Setting, policy: str, backfill: bool, *flags: str) -> Result:
    command: list[str | Path] = [yoke, "remote", "simulate", setting.trace, "--json", *flags]
    command += [f"--nodes={setting.nodes}", f"--gpus-per-node={setting.gpus_per_node}"]
    command += [f"--policy={policy}", "--threads=1", *(["--backfill"] if backfill else [])]
    result: Result = json.loads(subprocess.check_output(command))
    if result["jobs"] + result["skipped"] != setting.trace.read_bytes().count(b"\n") - 1:
        raise SystemExit(f"{setting.trace}: the simulator's jobs are not one for each row")
    return result


def change(result: Result) -> float:
    return float(result["mean_lifetime"] / result["fcfs"]["mean_lifetime"] - 1)


def percent(part: float) -> str:
    return f"{part:+.1%}" if round(part, 3) else "0"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)).replace("-", "\N{MINUS SIGN}") + " |", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|" + " --- |" * len(cells))


def settings(philly: Path | None, folder: Path) -> Iterator[Setting]:
    if philly:
        for nodes in [120, 140, 160, 240]:
            yield Setting(f"Philly, {nodes} nodes", philly, nodes, 8)
    for load in [0.5, 0.8, 0.9, 1.1]:
        yield generate(Setting("mixed", folder / f"{load}.csv", 32, 4), MIXED, load, 20_000)
    exact = Setting("mixed, true durations", folder / "exact.csv", 32, 4)
    yield generate(exact, MIXED, 0.9, 20_000, exact=True)
    yield generate(Setting("1 GPU each", folder / "ones.csv", 32, 4), {1: 1}, 0.9, 20_000)


def print_gains(yoke: Path, chosen: list[Setting]) -> list[tuple[Setting, bool]]:
    """Returns the settings, with or without backfill, in which there is a gain."""
    print_header(
        "trace",
        "load",
        "backfill",
        "lifetime under FCFS, h",
        "remote",
        "migrate",
        "occupancy, %: FCFS / remote / migrate",
        "jobs that lose under migrate",
    )
    gainful = []
    for setting in chosen:
        load = f"{load_of(setting):.2f}"
        for backfill in [False, True]:
            runs = [simulate(yoke, setting, policy, backfill) for policy in ["remote", "migrate"]]
            fcfs = runs[0]["fcfs"]
            print_row(
                setting.name,
                load,
                "yes" if backfill else "no",
                f"{fcfs['mean_lifetime'] / 3600:.1f}",
                *(percent(change(run)) for run in runs),
                " / ".join(f"{100 * run['gpu_occupancy']:.1f}" for run in [fcfs, *runs]),
                f"{runs[1]['losers'] / runs[1]['jobs']:.1%}",
            )
            if min(map(change, runs)) < -LEAST_GAIN:
                gainful.append((replace(setting, name=f"{setting.name} ({load})"), backfill))
    return gainful


def print_slowdowns(yoke: Path, gainful: list[tuple[Setting, bool]]) -> None:
    shown = [1.1, 1.3, 2]
    print_header(
        "trace (load)",
        "backfill",
        *(f"at {slowdown}: remote / migrate" for slowdown in shown),
        "the gain ends at",
    )
    for setting, backfill in gainful:
        changes: list[dict[float, float]] = []
        ends = []
        for policy in ["remote", "migrate"]:
            found: dict[float, float] = {}
            end = None
            for slowdown in SLOWDOWNS:
                if end is None or slowdown in shown:
                    flag = f"--remote-slowdown={slowdown}"
                    found[slowdown] = change(simulate(yoke, setting, policy, backfill, flag))
                    if end is None and found[slowdown] > -LEAST_GAIN:
                        end = slowdown
            changes.append(found)
            ends.append(f"{end}" if end else f"over {SLOWDOWNS[-1]}")
        print_row(
            setting.name,
            "yes" if backfill else "no",
            *(" / ".join(percent(found[at]) for found in changes) for at in shown),
            " / ".join(ends),
        )


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(yoke: Path, setting: Setting, policy: str, backfill: bool) -> str:
    wall, cpu = time.perf_counter(), children_cpu_seconds()
    simulate(yoke, setting, policy, backfill)
    return f"{time.perf_counter() - wall:.2f} ({children_cpu_seconds() - cpu:.2f})"


def print_speed(yoke: Path, philly: Path | None, folder: Path) -> None:
    print_header(
        "seconds: wall (CPU)", "remote", "migrate", "remote, backfill", "migrate, backfill"
    )
    chosen = [Setting("Philly, 120 nodes", philly, 120, 8)] if philly else []
    for load in [0.9, 2]:
        name = f"a million jobs on 10,000 nodes, load {load}"
        setting = Setting(name, folder / f"million-{load}.csv", 10_000, 8)
        chosen.append(generate(setting, LARGE, load, 1_000_000))
    ways = [(policy, backfill) for backfill in [False, True] for policy in ["remote", "migrate"]]
    for setting in chosen:
        print_row(setting.name, *(timed(yoke, setting, *way) for way in ways))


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
            print_slowdowns(arguments.yoke, print_gains(arguments.yoke, chosen))
        if arguments.only != "gain":
            print_speed(arguments.yoke, arguments.philly, Path(name))


if __name__ == "__main__":
    main()
