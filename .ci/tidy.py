"""Runs clang-tidy, in parallel, on every file that a CMake build compiles.

clang cannot read nvcc's command lines, which is why run-clang-tidy will not do. Each file gets
only its macros and include folders, and a CUDA file the flags that make clang parse it. A header
that the build precompiles is precompiled for clang too, and files that it compiles as one are read
as one. A unit that has passed is not read again until it, a file of ours that it includes, its
flags or the linter changes.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "yoke/clang-tidy")
COMMON_FLAGS = ["-std=c++20", "-fopenmp"]


def cuda_flags(build: Path) -> list[str]:
    findings = next(build.glob("CMakeFiles/*/CMakeCUDACompiler.cmake")).read_text()
    toolkit = re.findall(r'CMAKE_CUDA_COMPILER_TOOLKIT_ROOT "(.*)"', findings)[0]
    return [
        "-xcuda",
        f"--cuda-path={toolkit}",
        "--cuda-gpu-arch=sm_80",
        "--cuda-host-only",
        "-nocudalib",
        "-Wno-unknown-cuda-version",
        f"-isystem{toolkit}/include/cccl",
    ]


@cache
def precompiled(header: Path) -> Path:
    result = header.with_suffix(".clang")
    if not result.exists() or result.stat().st_mtime < header.stat().st_mtime:
        flags = [*COMMON_FLAGS, "-fpch-instantiate-templates", "-w", "-xc++-header"]
        subprocess.run(["clang-22", *flags, header, "-o", result], check=True)
    return result


def clang_flags(command: str, build: Path) -> list[str]:
    words = shlex.split(re.sub(r" (-isystem|-include)[ =]", r" \1", command))
    kept = [word for word in words if word.startswith(("-D", "-I", "-isystem"))]
    for word in words:
        if word.startswith("-include"):
            kept += ["-include-pch", str(precompiled(Path(word.removeprefix("-include"))))]
    language = cuda_flags(build) if " -x cu " in command else ["-xc++"]
    return [*language, *COMMON_FLAGS, *kept]


def members(unit: Path) -> list[Path]:
    """The sources that CMake has joined in this file, or else the file itself."""
    names = (
        re.findall(r'#include "(.*)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
    )
    return [Path(name).resolve() for name in names]


@cache
def included(file: Path) -> list[Path]:
    """The files of ours that this one names."""
    names = re.findall(r'^\s*#\s*include ["<](.*)[">]', file.read_text(), re.MULTILINE)
    places = (folder / name for name in names for folder in (file.parent, ROOT))
    return [place.resolve() for place in places if place.is_file()]


@cache
def linter_state() -> str:
    version = subprocess.run(
        ["clang-tidy-22", "--version"], capture_output=True, text=True, check=True
    )
    settings = [ROOT / ".clang-tidy", *sorted(ROOT.glob("[!b.]*/**/.clang-tidy"))]
    return version.stdout + "".join(file.read_text() for file in settings)


def fingerprint(file: Path, flags: list[str]) -> str:
    joined = [Path(flag.removeprefix("-include")) for flag in flags if flag.startswith("-include/")]
    files = [file, *joined]
    for each in files:  # The list grows as it is read.
        files.extend([other for other in dict.fromkeys(included(each)) if other not in files])
    words = " ".join([str(file), *flags]).replace(str(ROOT), "")
    text = "\0".join([linter_state(), words, *(each.read_text() for each in files)])
    return hashlib.sha256(text.encode()).hexdigest()


def passes(file: Path, flags: list[str]) -> bool:
    record = PASSED / fingerprint(file, flags)
    if record.exists():
        return True
    command = ["clang-tidy-22", "--quiet", "--experimental-custom-checks", str(file), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout, done.stderr, sep="", end="", flush=True)
    else:
        PASSED.mkdir(parents=True, exist_ok=True)
        record.touch()
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("only", type=Path, nargs="*", default=[ROOT], help="files or folders")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    flags = {
        last: clang_flags(entry["command"], args.build) + [f"-include{file}" for file in others]
        for entry in json.loads((args.build / "compile_commands.json").read_text())
        for *others, last in [members(Path(entry["file"]))]
        if any(
            file.is_relative_to(path.resolve()) for file in [*others, last] for path in args.only
        )
        # What the build generates only includes sources that are read by themselves too.
        and not last.is_relative_to(args.build.resolve())
    }
    if not flags:
        parser.error("the build compiles none of these files")
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(passes, flags, flags.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
