"""Measures each reader at two sizes, and how soon it refuses a tiny file that claims to be huge.

Each command is made to stop once it has read its file: by a last row that is wrong, or by a source
that is no vertex. Its message is checked, so a reader that gave up early cannot pass for fast.
"""

import argparse
import gzip
import io
import resource
import struct
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
BANNER = "%%MatrixMarket matrix coordinate real general\n"
GRAPH = "graph sssp FILE --source none"
FIT = "geo fit FILE --coords x,y --value z"
TRACE = "remote simulate FILE --nodes 1 --gpus-per-node 1"


@dataclass
class Reader:
    """A file is a head, `thousands` times a block of 1,000 items, and a tail. In an item, @ is the
    number of its block, and # and ! are three digits: its own, and those of its twin. In the head,
    N is above every such number, and M counts the items."""

    name: str
    item: str
    head: str = ""
    tail: str = ""
    command: str = GRAPH
    message: str = "is not a vertex"
    suffix: str = ".txt"
    thousands: int = 200

    def pieces(self, thousands: int) -> Iterator[str]:
        items = 1000 * thousands
        yield self.head.format(N=items + 999, M=items, HALF=items // 2)
        block = "".join(
            self.item.replace("#", f"{i:03}").replace("!", f"{i ^ 1:03}") for i in range(1000)
        )
        for number in range(1, thousands + 1):
            yield block.replace("@", str(number))
        yield self.tail

    def write(self, folder: Path, thousands: int) -> Path:
        path = folder / f"input{self.suffix}"
        with path.open("wb") as file:
            for piece in self.pieces(thousands):
                data = piece.encode("utf-16-le" if "UTF-16" in self.name else "utf-8")
                file.write(gzip.compress(data, 1) if self.suffix == ".gz" else data)
        return path


def faulty(name: str, item: str, head: str, tail: str, command: str, thousands: int) -> Reader:
    return Reader(name, item, head, tail, command, "oops", thousands=thousands)


MATRIX = Reader("Matrix Market", "@# @! 0.#\n", BANNER + "{N} {N} {M}\n", suffix=".mtx")
SACCT = "JobID|Submit|Elapsed|AllocTRES\n"
VALUES = "graph pagerank tiny.txt --personalize FILE"
READERS = [
    Reader("edge list", "@# @! 0.#\n"),
    Reader("edge list, gzip", "@# @! 0.#\n", suffix=".gz"),
    Reader("edge list, UTF-16", "@# @! 0.#\r\n"),
    Reader("edge list, ids as `12.0`", "@#.0,@!.0\n", thousands=100),
    Reader("edge list, ids of 200 bytes", f"{'a' * 193}@#,{'a' * 193}@!\n", thousands=10),
    Reader("edge list, mostly comments", "% one\n% two\n% three\n@# @!\n"),
    Reader("edge list, very many columns", " @#", "1 2 3", "\n", thousands=200),
    Reader("neighbours, one long line", " @#", "1", "\n", suffix=".adj", thousands=100),
    MATRIX,
    Reader("`.npz`", MATRIX.item, MATRIX.head, suffix=".npz"),
    Reader("DIMACS", "a @# @! 7\n", "p sp {N} {M}\n"),
    Reader("METIS", "@!\n", "{N} {HALF}\n" + "\n" * 999, suffix=".graph"),
    Reader("`--vertices`", "@#\n", command="graph bfs tiny.txt --source none --vertices FILE"),
    faulty("`--personalize`", "1 0.#\n", "", "oops 1\n", VALUES, 600),
    faulty("geo data", "@.#1,0.!1,#\n", "x,y,z\n", "1,2,oops\n", FIT, 100),
    faulty("geo data, many columns", ",c@#", "x,y,z", "\n" + "1,2,3\n" * 999 + "1,2,oops", FIT, 80),
    faulty("job trace", "@#,@#,1#,1\n", "job,submit,duration,gpus\n", "a,oops,1,1\n", TRACE, 100),
    faulty(
        "sacct",
        "@#|2025-03-01T10:00:00|01:00:00|gres/gpu=1\n",
        SACCT,
        "1|oops|01:00|a=1\n",
        TRACE,
        50,
    ),
    faulty(
        "JSON, many objects",
        '{"points": @#},',
        '{{"version": 1, "oops": [',
        "0]}",
        "geo plan FILE --points 9",
        50,
    ),
]


def zstd_of_zeros(size: int, blocks: int) -> bytes:
    """A frame that declares `size`, and has so many runs of 128 KiB."""
    run = ((1 << 17) << 3 | 2).to_bytes(3, "little") + b"0"
    return b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", size) + run * blocks


def npy(kind: str, shape: str, data: bytes) -> bytes:
    header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape})}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def npz(side: int, entries: int, claimed_bytes: int = 0) -> bytes:
    members = {name: npy("<i4", f"{entries},", b"") for name in ("row", "col", "data")}
    members["format"] = npy("|S3", "", b"coo")
    members["shape"] = npy("<i8", "2,", struct.pack("<2q", side, side))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.npy", content)
        archive.getinfo("row.npy").file_size += claimed_bytes
    return file.getvalue()


@dataclass
class Claim:
    name: str
    content: bytes
    command: str = "graph cc FILE"
    message: str = "declares"


# Without a cap, a large machine could hold this many vertices.
MANY = 100_000_000
HUGE = 10**12
MANY_ROWS = f"{BANNER}{MANY} {MANY} 1\n1 1 1\n".encode()
ARRAY = b"%%MatrixMarket matrix array real general\n"
PLAN = b"""{"format": "yoke-geo-plan", "version": 1, "points": 4000000000, "tile": 1,
"distribution": "1d1d", "lp_objective": 1, "lp_seconds": 1, "predicted_seconds": 1,
"block_cyclic_seconds": 1, "transfers": 0, "transfers_lower_bound": 0, "generation": [[0]],
"nodes": [{"name": "a", "generated_tiles": 1, "factorised_tiles": 1, "bytes": 1}]}"""
CLUSTER = b'{"version": 1, "tile": 9, "nodes": [{"count": 1e12}]}'
CLAIMS = [
    Claim("Matrix Market rows", MANY_ROWS),
    Claim("Matrix Market rows, as a matrix", MANY_ROWS, "spgemm FILE"),
    Claim(
        "Matrix Market columns",
        f"{BANNER}1 4000000000 1\n1 1 1\n".encode(),
        "spgemm FILE --transpose-a",
        "memory",
    ),
    Claim("Matrix Market entries", f"{BANNER}9 9 {HUGE}\n1 1 1\n".encode()),
    Claim("Matrix Market array", ARRAY + b"1000000 1000000\n1\n"),
    Claim("DIMACS vertices", f"p sp {MANY} 1\na 1 2 3\n".encode()),
    Claim("DIMACS arcs", f"p sp 9 {HUGE}\na 1 2 3\n".encode()),
    Claim("METIS vertices", f"{MANY} 1\n2\n1\n".encode(), "graph cc FILE --format metis"),
    Claim("METIS edges", f"2 {HUGE}\n2\n1\n".encode(), "graph cc FILE --format metis"),
    Claim("SNAP edges", f"# Nodes: {HUGE} Edges: {HUGE}\n1 2".encode()),
    Claim("npz shape", npz(MANY, 0)),
    Claim("npz array", npz(9, HUGE)),
    Claim("npz member", npz(9, 10**9, 4 * 10**9), message="claims"),
    Claim("rows within gzip", gzip.compress(MANY_ROWS)),
    Claim("gzip length", gzip.compress(b"1 2\n")[:-4] + b"\xff" * 4, message="damaged"),
    Claim("zstd length", zstd_of_zeros(HUGE, 1)),
    Claim("zstd that does hold 4 GiB", zstd_of_zeros(1 << 32, 1 << 15)),
    Claim("zstd, as geo data", zstd_of_zeros(1 << 32, 1 << 15), FIT),
    Claim("zstd, as JSON", zstd_of_zeros(1 << 32, 1 << 15), "geo plan FILE --points 9"),
    Claim("cluster nodes", CLUSTER, "geo plan FILE --points 9", "whole number from 1"),
    Claim("plan tiles", PLAN, "geo simulate --points 9 --plan FILE", "4000000000 rows"),
]


def limit_address_space() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


CAPS: dict[str, tuple[str, Callable[[], None] | None]] = {
    "ulimit -v": ("", limit_address_space),
    "--memory 1G": (" --memory 1G", None),
}


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def refusal(
    launcher: list[str],
    words: str,
    file: Path,
    message: str,
    prepare: Callable[[], None] | None = None,
) -> str:
    """What a command says that must fail with this message."""
    line = [*launcher, *words.replace("FILE", file.name).split(), "--device=cpu", "--threads=1"]
    done = subprocess.run(
        line, cwd=file.parent, capture_output=True, text=True, preexec_fn=prepare, check=False
    )
    if done.returncode not in (1, 2) or message not in done.stderr:
        raise RuntimeError(f"`{words}` should have failed with '{message}', but: {done.stderr}")
    return done.stderr


def refuse_claim(launcher: list[str], claim: Claim, cap: str, folder: Path) -> str:
    (folder / "claim").write_bytes(claim.content)
    flag, prepare = CAPS[cap]
    return refusal(launcher, claim.command + flag, folder / "claim", claim.message, prepare)


def cost_of(yoke: Path, run: Callable[[list[str]], str]) -> Cost:
    """The peak is from GNU time, as that of a child of Python counts Python's own."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    kilobytes = int(run(["time", "--format=%M", str(yoke)]).split()[-1])
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(seconds, cpu_seconds, kilobytes / 1024)


def measure(yoke: Path, reader: Reader, folder: Path, thousands: int) -> tuple[float, Cost]:
    """The file's megabytes, and the cost of the fastest of three runs."""
    file = reader.write(folder, thousands)
    if reader.suffix == ".npz":
        text = file.rename(file.with_suffix(".mtx"))
        subprocess.run([yoke, "spgemm", text, "-o", file], capture_output=True, check=True)
    run = partial(refusal, words=reader.command, file=file, message=reader.message)
    costs = [cost_of(yoke, run) for _ in range(3)]
    return file.stat().st_size / 2**20, min(costs, key=lambda cost: cost.cpu_seconds)


def print_growth(yoke: Path, folder: Path) -> None:
    (folder / "tiny.txt").write_text("1 2\n")
    print("| reader | file, MiB | CPU ms | growth | peak MiB | growth |")
    print("| --- | --- | --- | --- | --- | --- |")
    for reader in READERS:
        (_, least), (small_size, small), (size, large) = (
            measure(yoke, reader, folder, thousands)
            for thousands in (1, reader.thousands, 10 * reader.thousands)
        )
        # What the first thousand cost is the command's start.
        times = [1000 * (cost.cpu_seconds - least.cpu_seconds) for cost in (small, large)]
        peaks = [cost.megabytes - least.megabytes for cost in (small, large)]
        cells = [f"{a:.0f}, {b:.0f} | {b / a:.0f}\u00d7" for a, b in (times, peaks)]
        print(f"| {reader.name} | {small_size:.1f}, {size:.0f} | {' | '.join(cells)} |", flush=True)


def print_claims(yoke: Path, folder: Path) -> None:
    print("| under | files refused | slowest, ms | largest peak, MiB |\n| --- | --- | --- | --- |")
    for cap in CAPS:
        costs = [
            cost_of(yoke, partial(refuse_claim, claim=claim, cap=cap, folder=folder))
            for claim in CLAIMS
        ]
        slowest = 1000 * max(cost.seconds for cost in costs)
        peak = max(cost.megabytes for cost in costs)
        print(f"| `{cap}` | {len(costs)} | {slowest:.0f} | {peak:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["growth", "claims"])
    parser.add_argument("--yoke", type=Path, default=BUILD / "yoke")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "claims":
            print_growth(arguments.yoke.resolve(), Path(folder))
            print()
        if arguments.only != "growth":
            print_claims(arguments.yoke.resolve(), Path(folder))


if __name__ == "__main__":
    main()
