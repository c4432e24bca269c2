"""Runs every test that needs a GPU, most of them side by side, and a sample of them under memcheck.

`pack BUILD ARCHIVE` puts all that this needs into one file, for a machine that has a GPU, a driver,
the CUDA toolkit, Open MPI, and the same version of Python with NumPy, SciPy, pandas and NetworkX.
There, unpack it and run `python3 tests/gpu_check.py run build`.
"""

import argparse
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = (ROOT / os.environ.get("YOKE_TEST_DATA", "../shared/data")).resolve()

ON_GPU = "*/cuda*:*AGpu*"
# Tests that fill the GPU's memory need it to themselves. So do graphs in parts: they wait for the
# GPU at every step, and each wait lasts a time slice of every other process.
ALONE = ["core_test", "graph_test", "cli/test_geo_gpus.py"]
# The tests of these programs are dealt to so many processes.
SHARDS = {"core_test": 1, "graph_test": 1, "partition_test": 1, "spgemm_test": 2, "geo_test": 3}
MEMCHECK = {
    "core_test": "*/cuda",
    "graph_test": "*EveryAlgorithm*/cuda:*AnAdvance*/cuda_two_parts:*WithoutEdges/cuda_three_parts",
    "spgemm_test": "*EachMethod*/cuda:*ByAPlan*/cuda",
    "geo_test": "*Krig*/cuda",
}

PROGRAMS = [
    *("yoke", "remote/*.so*", "remote/driver/*.so*", "python/yoke/*.so"),
    *(f"tests/{name}" for name in (*SHARDS, "ranks_test", "geo_ranks_test", "cuda_programs")),
    "tests/fake_job",
    *(f"examples/{name}" for name in ("markov_clustering", "multigrid")),
]
LOADED_ON_DEMAND = ["YOKE_OPENBLAS_LIBRARY", "YOKE_CLP_LIBRARY"]
# The other machine's own: the C and C++ runtimes, NVIDIA's libraries, and MPI.
NOT_PACKED = re.compile(
    r"ld-linux|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|cu\w+|nv\w+|mpi\w*|open-\w+)\.so"
)
PYTEST_PACKAGES = ["pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"]
LARGE_DATA = shutil.ignore_patterns("large", "satellite_*", "simulated_*", "faults", "cluster")


def output_of(*words: object) -> str:
    return subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, check=True
    ).stdout


def copy_libraries(programs: list[Path], build: Path, folder: Path) -> None:
    folder.mkdir()
    cache = (build / "CMakeCache.txt").read_text()
    loaded = [
        Path(re.findall(rf"^{name}:\w+=(.*)", cache, re.MULTILINE)[0]) for name in LOADED_ON_DEMAND
    ]
    for library in loaded:
        name = re.findall(r"SONAME +(\S+)", output_of("objdump", "-p", library))[0]
        shutil.copy(library, folder / name)
    for name, path in re.findall(r"(\S+) => (/\S+)", output_of("ldd", *programs, *loaded)):
        if not NOT_PACKED.match(name) and not (folder / name).exists():
            shutil.copy(path, folder / name)


def pack(build: Path, archive: Path) -> None:
    no_caches = shutil.ignore_patterns("__pycache__", "CMakeFiles", "*.a", "*.cmake")
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        shutil.copytree(ROOT / "tests", top / "tests", ignore=no_caches)
        shutil.copytree(ROOT / "bench", top / "bench", ignore=no_caches)
        shutil.copy(ROOT / "pyproject.toml", top)
        shutil.copytree(build / "python", top / "build/python", ignore=no_caches)
        programs = [file for pattern in PROGRAMS for file in build.glob(pattern)]
        for program in programs:
            copy = top / "build" / program.relative_to(build)
            copy.parent.mkdir(parents=True, exist_ok=True)
            output_of("strip", "-o", copy, program)
        copy_libraries(programs, build, top / "libraries")
        if DATA.is_dir():
            shutil.copytree(DATA, top / "data", ignore=LARGE_DATA, copy_function=shutil.copyfile)
        (top / "packages").mkdir()
        for spec in filter(None, map(importlib.util.find_spec, PYTEST_PACKAGES)):
            source = Path(str(spec.origin))
            if source.name == "__init__.py":
                shutil.copytree(source.parent, top / "packages" / spec.name, ignore=no_caches)
            else:
                shutil.copy(source, top / "packages")
        # The programs share most of their code, which a long window finds.
        output_of(
            "tar",
            "-C",
            top,
            "-I",
            "zstd -T0 -9 --long=28",
            "--mode=u+w",
            "-cf",
            archive.resolve(),
            ".",
        )
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")


@dataclass
class Check:
    name: str
    words: list[str]
    settings: dict[str, str] = field(default_factory=dict)


def checks_of(build: Path) -> list[Check]:
    """The slowest first."""
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-m", "cuda"]
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    memcheck = [sanitizer, "--tool", "memcheck", "--error-exitcode", "1"]
    checks = [
        Check(
            f"memcheck {name}", [*memcheck, str(build / "tests" / name), f"--gtest_filter={tests}"]
        )
        for name, tests in MEMCHECK.items()
    ]
    for name, count in SHARDS.items():
        words = [str(build / "tests" / name), f"--gtest_filter={ON_GPU}"]
        for shard in range(count):
            settings = {"GTEST_TOTAL_SHARDS": str(count), "GTEST_SHARD_INDEX": str(shard)}
            checks.append(Check(f"{name} {shard + 1}/{count}", words, settings))
    for folder in ("cli", "python", "agreement"):
        files = sorted((ROOT / "tests" / folder).glob("test_*.py"))
        on_gpu = [
            file
            for file in files
            if re.search(r"mark\.cuda|\b(either|device|gpu)\b", file.read_text())
        ]
        checks += [Check(f"{folder}/{file.name}", [*pytest, str(file)]) for file in on_gpu]
    return checks


def environment_for(build: Path, links: Path) -> dict[str, str]:
    """Of the packed libraries, only those that this machine lacks are used."""
    installed = output_of("/sbin/ldconfig", "-p")
    for library in (ROOT / "libraries").glob("*"):
        if f"\t{library.name} " not in installed or library.name.startswith("libstarpu"):
            (links / library.name).symlink_to(library)
    paths = {"LD_LIBRARY_PATH": [links], "PYTHONPATH": [build / "python", ROOT / "packages"]}
    return (
        dict(os.environ)
        | {
            name: os.pathsep.join(filter(None, [*map(str, ours), os.environ.get(name)]))
            for name, ours in paths.items()
        }
        | {"YOKE_TEST_DATA": str(ROOT / "data" if (ROOT / "data").is_dir() else DATA)}
        | {"YOKE_COMMAND": str(build / "yoke"), "OMP_NUM_THREADS": "4"}
    )


def passed_tests(check: Check, environment: dict[str, str], deadline: float) -> int | None:
    """None if the check failed."""
    start = time.monotonic()
    limit = ["timeout", "--kill-after=5", f"{max(deadline - start, 1):.0f}"]
    done = subprocess.run(
        [*limit, *check.words],
        env=environment | check.settings,
        cwd=ROOT,
        text=True,
        errors="replace",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    counts = re.findall(r"\[  PASSED  \] (\d+) test|(\d+) passed", done.stdout)
    passed = int("".join(counts[-1])) if counts else 0
    none_selected = done.returncode == 5 and "pytest" in check.words
    saw_no_gpu = re.search("there is no GPU|needs a GPU, and there is none", done.stdout)
    is_good = none_selected or (done.returncode == 0 and not saw_no_gpu)
    if not is_good:
        print(done.stdout[-6000:])
    verdict = "ok" if is_good else "out of time" if done.returncode == 124 else "FAILED"
    print(
        f"{verdict:11} {time.monotonic() - start:4.0f} s {passed:4} tests  {check.name}", flush=True
    )
    return passed if is_good else None


def run(build: Path, only: str, seconds: float) -> int:
    start = time.monotonic()
    checks = [check for check in checks_of(build) if re.search(only, check.name)]
    alone = [check for check in checks if check.name.split()[0] in ALONE]
    together = [check for check in checks if check not in alone]
    with tempfile.TemporaryDirectory() as links, ThreadPoolExecutor(os.cpu_count()) as pool:
        environment = environment_for(build, Path(links))
        attempt = partial(passed_tests, environment=environment, deadline=start + seconds)
        results = list(pool.map(attempt, together))
        results += map(attempt, alone)
    passed, failed = sum(filter(None, results)), results.count(None)
    taken = time.monotonic() - start
    print(f"{passed} tests passed; {failed} of {len(checks)} checks failed; {taken:.0f} s")
    return 1 if failed or not passed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    packing, running = commands.add_parser("pack"), commands.add_parser("run")
    for command in (packing, running):
        command.add_argument("build", type=Path)
    packing.add_argument("archive", type=Path)
    running.add_argument("--only", default="", help="a pattern for the checks' names")
    running.add_argument("--seconds", type=float, default=480, help="fail what is not done by then")
    args = parser.parse_args()
    if args.command == "run":
        return run(args.build.resolve(), args.only, args.seconds)
    pack(args.build.resolve(), args.archive)
    return 0


if __name__ == "__main__":
    sys.exit(main())
