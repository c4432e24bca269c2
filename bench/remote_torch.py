"""Measures PyTorch on a borrowed GPU over loopback, beside native runs, and prints tables.

speed      a training step: native, over TCP, with TLS, with delays, and after moving home
home       a step after moving home, more closely: two native processes and two jobs take turns
overlap    copy, kernel and copy on four borrowed devices, against four native streams
no-driver  deterministic training in a client that cannot see the GPU or its driver
moves      deterministic training through random moves and a killed target, against native losses
operators  PyTorch's operators against the CPU, on a borrowed GPU and natively

Run it with a Python that has PyTorch's CUDA 13 wheel, torchvision and expecttest.
"""

import argparse
import json
import math
import multiprocessing
import queue
import random
import socket
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from remote import BUILD, ask, print_header, print_row
from remote_jobs import JobError, Json, Process, Site, TorchSite, wait_until

HERE = Path(__file__).parent
TRAINING = [sys.executable, str(HERE / "remote_training.py")]


def carry(source: socket.socket, target: socket.socket, seconds: float) -> None:
    """Passes bytes on, each so many seconds after it came."""
    waiting: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def deliver() -> None:
        with suppress(OSError):
            while (item := waiting.get())[1]:
                time.sleep(max(item[0] - time.perf_counter(), 0))
                target.sendall(item[1])
            target.shutdown(socket.SHUT_WR)

    threading.Thread(target=deliver, daemon=True).start()
    with suppress(OSError):
        while data := source.recv(1 << 22):
            waiting.put((time.perf_counter() + seconds, data))
    waiting.put((0, b""))


def relay(listener: socket.socket, server: str, seconds: float) -> None:
    host, port = server.split(":")
    while True:
        ends = [listener.accept()[0], socket.create_connection((host, int(port)))]
        for end in ends:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=carry, args=(*ends, seconds), daemon=True).start()
        threading.Thread(target=carry, args=(*reversed(ends), 0), daemon=True).start()


def delayed(server: str, milliseconds: float) -> str:
    """An address for the server that adds at least so much to each round trip."""
    listener = socket.create_server(("127.0.0.1", 0))
    arguments = (listener, server, milliseconds / 1000)
    multiprocessing.Process(target=relay, args=arguments, daemon=True).start()
    return f"127.0.0.1:{listener.getsockname()[1]}"


def measure_run(site: Site, run: str, places: dict[str, str], flags: list[str]) -> Json:
    """All start together, and then take turns on the GPU. Returns the move home."""
    command = [*TRAINING, run, "--full", "--again", "--steps", "9", *flags]
    native = site.start(command)
    jobs = {name: site.run(command, place) for name, place in places.items()}
    firsts = [
        float.fromhex(json.loads(each.line())["losses"][0]) for each in [native, *jobs.values()]
    ]
    if not all(math.isclose(loss, firsts[0], rel_tol=1e-3) for loss in firsts):
        raise JobError(f"the first losses of {run} differ: {firsts}")

    def row(name: str, job: Process) -> None:
        turns = [json.loads(ask(each)) for _ in range(3) for each in (native, job)]
        theirs, ours = (statistics.median(each["step_ms"] for each in turns[i::2]) for i in (0, 1))
        change = f"{100 * (ours / theirs - 1):+.1f}%"
        print_row(run, name, f"{theirs:.1f}", f"{ours:.1f}", change, turns[-1]["round_trips"])

    for name, job in jobs.items():
        row(name, job)
    [move] = site.migrate(jobs["TCP"], "local")
    row("after moving home", jobs["TCP"])
    for each in [native, *jobs.values()]:
        each.kill()
    return move


def measure_speed(site: Site, options: argparse.Namespace) -> None:
    server = site.serve().address
    places = {"TCP": server}
    if not options.tcp_only:
        places["TLS"] = site.serve("--tls").address
        places |= {f"TCP + {ms} ms": delayed(server, ms) for ms in (0.1, 1)}
    print_header("run", "place", "native, ms", "job, ms", "change", "round trips")
    runs = options.runs or ["resnet50:bfloat16:eager", "gpt2:bfloat16:eager"]
    moves = {run: measure_run(site, run, places, options.flags) for run in runs}
    print_header("moving home between steps", "GB copied", "in all, s", "pause, s")
    for run, move in moves.items():
        figures = (move["bytes"] / 1e9, move["seconds"], move["pause_seconds"])
        print_row(run, *(f"{figure:.2f}" for figure in figures))


def measure_at_home(site: Site, options: argparse.Namespace) -> None:
    server = site.serve().address
    print_header("run", "native, ms", "jobs, ms", "change")
    for run in options.runs or ["gpt2:bfloat16:eager"]:
        command = [*TRAINING, run, "--full", "--again", "--steps", "9", *options.flags]
        jobs = [site.run(command, server) for _ in range(2)]
        everyone = [site.start(command), jobs[0], site.start(command), jobs[1]]
        firsts = [float.fromhex(json.loads(each.line())["losses"][0]) for each in everyone]
        if not math.isclose(min(firsts), max(firsts), rel_tol=1e-3):
            raise JobError(f"the first losses of {run} differ: {firsts}")
        for job in jobs:
            site.migrate(job, "local")
        turns = [json.loads(ask(each))["step_ms"] for _ in range(12) for each in everyone]
        steps = [statistics.median(turns[i::4]) for i in range(4)]
        theirs, ours = (" and ".join(f"{step:.2f}" for step in steps[i::2]) for i in (0, 1))
        print_row(run, theirs, ours, f"{100 * (sum(steps[1::2]) / sum(steps[::2]) - 1):+.1f}%")
        for each in everyone:
            each.kill()


def measure_overlap(site: Site, _options: argparse.Namespace) -> None:
    command = [sys.executable, str(HERE / "remote_overlap.py")]
    ways = {
        "four native streams": site.start(command),
        "four borrowed devices": site.run(command, *(site.serve().address for _ in range(4))),
    }
    for process in ways.values():
        process.line()
    print_header("copy, kernel and copy", "one turn, s", "four turns, s")
    for way, process in ways.items():
        print_row(way, *ask(process).split())


def train_without_driver(site: Site, options: argparse.Namespace) -> None:
    runs = options.runs or [f"{model}:bfloat16:eager" for model in ("resnet50", "gpt2", "lstm")]
    command = [*TRAINING, *runs, "--deterministic", *options.flags]
    hidden = [str(HERE / "without_driver.sh")]
    flags = ["--server", site.serve().address, "--token-file", str(site.token)]
    job = site.start([*hidden, site.yoke, "remote", "run", *flags, "--", *command])
    native, control = site.start(command), site.start([*hidden, *command])
    if control.wait() == 0:
        raise JobError("the GPU could not be hidden")
    print(f"Without Yoke, the client says: {control.stderr.splitlines()[-1]}")
    ours, expected = (
        [json.loads(line)["losses"] for line in each.finish().splitlines()]
        for each in (job, native)
    )
    if ours != expected:
        raise JobError("the losses are not the native ones")
    print_header("run", "steps with the native loss")
    for run, losses in zip(runs, ours, strict=True):
        print_row(run, len(losses))


def kill_a_target(site: Site, job: Process) -> None:
    doomed = site.serve()
    migration = site.start_migration(job, doomed.address)
    wait_until(lambda: "starts on GPU" in doomed.process.stderr, "the move to begin", site.patience)
    doomed.process.kill()
    if migration.wait() == 0:
        raise JobError("the move had ended before its target was killed")


def train_through_moves(site: Site, options: argparse.Namespace) -> None:
    places = [site.serve().address, site.serve().address, "local"]

    def tour(run: str) -> list[object]:
        command = [*TRAINING, run, "--deterministic", "--steps", "0", *options.flags]
        # Two compilations may give kernels that sum in different orders, even natively. So the job
        # starts later, and finds the native run's kernels in the compiler's cache.
        native = site.start(command)
        native.line()
        job = site.run(command, places[0])
        job.line()
        chance, place, moves = random.Random(f"{options.seed} {run}"), places[0], []
        kill_a_target(site, job)
        for _ in range(options.moves):
            time.sleep(chance.uniform(0, 0.2))
            place = chance.choice([each for each in places if each != place])
            moves += [each for each in site.migrate(job, place) if each["pid"] == job.pid]
        time.sleep(0.5)
        ours, expected = (json.loads(p.finish().splitlines()[-1])["losses"] for p in (job, native))
        count = min(len(ours), len(expected))
        if wrong := [step for step in range(count) if ours[step] != expected[step]]:
            raise JobError(f"its loss is not the native one at step {wrong[0]}")
        pause = max((move["pause_seconds"] for move in moves), default=0)
        gigabytes = max((move["paused_bytes"] for move in moves), default=0) / 1e9
        return [run, len(moves), f"{count} of {len(ours)}", f"{pause:.2f}", f"{gigabytes:.1f}"]

    models, precisions = ["resnet50", "gpt2", "lstm"], ["float32", "bfloat16"]
    runs = options.runs or [f"{model}:{each}:eager" for model in models for each in precisions]
    print_header("run", "moves", "steps compared", "longest pause, s", "most GB in a pause")
    with ThreadPoolExecutor(len(runs)) as pool:
        tours = [pool.submit(tour, run) for run in runs]
        for run, each in zip(runs, tours, strict=True):
            print_row(*([run, each.exception()] if each.exception() else each.result()))
    if any(each.exception() for each in tours):
        raise JobError("a run failed")


def sweep_operators(site: Site, _options: argparse.Namespace) -> None:
    """Those that fail are tried again natively."""

    def outcomes(processes: list[Process]) -> dict[str, str]:
        for process in processes:
            process.wait()
        lines = [line for each in processes for line in each.stdout.splitlines()]
        return {line.partition(" ")[0]: line.partition(" ")[2] for line in lines}

    sweep = [sys.executable, str(HERE / "remote_operators.py")]
    shards, server = 6, site.serve().address
    jobs = [site.run([*sweep, "--shard", i, shards], server) for i in range(shards)]
    ours = outcomes(jobs)
    failed = sorted(name for name, outcome in ours.items() if outcome != "ok")
    print(f"\n{len(ours) - len(failed)} of {len(ours)} operators pass on a borrowed GPU.")
    if stopped := sum(job.wait() != 0 for job in jobs):
        print(f"{stopped} of the {shards} processes ended early.")
    print("\n".join(sorted({line for job in jobs for line in job.stderr.splitlines()})))
    print_header("operator", "natively", "on a borrowed GPU")
    native = outcomes([site.start([*sweep, *failed])]) if failed else {}
    for name in failed:
        print_row(name, "passes" if native.get(name) == "ok" else "fails too", ours[name])


PARTS = {
    "speed": measure_speed,
    "home": measure_at_home,
    "overlap": measure_overlap,
    "no-driver": train_without_driver,
    "moves": train_through_moves,
    "operators": sweep_operators,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("runs", nargs="*", metavar="RUN", help="as remote_training.py takes them")
    parser.add_argument("--build", type=Path, default=BUILD, help="the build folder")
    parser.add_argument("--moves", type=int, default=5, help="of each run")
    parser.add_argument("--tcp-only", action="store_true", help="without TLS or delays")
    parser.add_argument("--seed", type=int, default=1, help="of the moves' moments and places")
    parser.add_argument("--patience", type=float, default=300, help="seconds for any one step")
    for flag in ("--full", "--from-host"):
        parser.add_argument(
            flag, dest="flags", action="append_const", const=flag, default=[], help="for the runs"
        )
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        TorchSite(options.build.resolve() / "yoke", Path(folder), options.patience) as site,
    ):
        try:
            PARTS[options.part](site, options)
        except JobError as error:
            print(f"FAILED: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
