"""Writes remote-calls.md from the shim libraries that a build made.

A call that is not supported is a weak stub there, so the strong symbols are the supported calls.
"""

import argparse
import difflib
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PAGE = Path(__file__).with_name("remote-calls.md")

INTRODUCTION = """\
# The calls that a job can make

These are the calls that work under [`yoke remote run`](remote-command.md). A name also stands for
its `_v2`, `_64`, `_ptds` and `_ptsz` forms, unless it says otherwise. Any other call prints its
name on standard error, once, and returns its library's status for "not supported". There are three
exceptions:

- Any other call of the driver [ends the job](remote-command.md#which-programs-can-run).
- Most other functions of NVML are not found when a program looks them up.
- The versions and error texts of the libraries after cuBLAS come from the program's own copies of
  them.

[Where a job differs](remote.md#where-a-job-differs-from-a-native-run) lists the arguments that are
not supported.

`python3 docs/remote_calls.py` writes this page from the libraries in `build/remote`.
"""

# A call goes under the first heading whose pattern it has.
RUNTIME_GROUPS = {
    "Errors": "Error",
    "Capture and graphs": "Graph|Captur",
    "Symbols": "Symbol",
    "Copies": "Memcpy",
    "Sets": "Memset",
    "Streams": "Stream|HostFunc",
    "Events": "Event",
    "Kernels": "Launch|Func|Kernel|Occupancy|Library",
    "Memory": "Malloc|Free|Mem|Host|Pointer",
    "Devices": "Device",
    "Other": "",
}
BLAS_GROUPS = {
    "Handles, modes and copies": "^cublas(Create|Destroy|Get|Set|Log)",
    "Matrix and matrix": "(?i)gemm|symm|hemm|(sy|he)r2?k|tr[sm]m|geam|dgmm|ge(tr|qr|ls)|matinv",
    "Matrix and vector": "(?i)[ms]v|ger|syr|her|[sh]pr",
    "Vectors": "",
}
DRIVER_GROUPS = {
    "Modules and kernels": "Module|Func|Launch|Occupancy",
    "Memory": "Mem|Pointer|TensorMap",
    "Devices, contexts and streams": "",
}
CUDNN_GROUPS = {
    "Backend, for convolutions and attention": "Backend",
    "Batch normalisation": "BatchNorm",
    "Recurrent networks": "RNN|Dropout",
    "Spatial transformers": "Spatial",
    "Handles and descriptors": "",
}
SOLVER_GROUPS = {"Handles and settings": "Create|Destroy|Set", "Dense routines": ""}

RUNTIME = "libcudart.so.13"
# Each has a title, the shim that defines its functions, how their names start there, and groups.
SECTIONS = [
    ("The runtime", RUNTIME, "cuda", RUNTIME_GROUPS),
    ("The driver", RUNTIME, "yoke_cu", DRIVER_GROUPS),
    ("NVML", RUNTIME, "yoke_nvml", {"Queries": ""}),
    ("cuBLAS", "libcublas.so.13", "cublas", BLAS_GROUPS),
    ("cuBLASLt", RUNTIME, "cublasLt", {"Products of matrices": ""}),
    ("cuDNN", RUNTIME, "cudnn", CUDNN_GROUPS),
    ("cuSOLVER", RUNTIME, "cusolver", SOLVER_GROUPS),
    ("cuSPARSE", RUNTIME, "cusparse", {"Handles, for MAGMA": ""}),
    ("cuFFT", RUNTIME, "cufft", {"Plans and transforms": ""}),
]

FORM = re.compile(r"(_v2|_64|_ptds|_ptsz)+$")


def functions(library: Path, start: str) -> dict[str, bool]:
    """Whether each of a shim's public functions is supported."""
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    found = re.findall(rf" ([TWi]) ({start}\w+)", symbols)
    return {name.removeprefix("yoke_"): kind != "W" for kind, name in found}


def entries(supported: dict[str, bool]) -> dict[str, str]:
    """The page's words for each call that has a supported form."""
    forms = defaultdict(list)
    for name in sorted(supported):
        # Beside NAME_v2, a plain NAME is from the interface before it, which headers rename.
        if supported[name] or f"{name}_v2" not in supported:
            forms[FORM.sub("", name)].append(name)
    words = {}
    for call, names in forms.items():
        lacking = [f"`{name.removeprefix(call) or name}`" for name in names if not supported[name]]
        if len(lacking) < len(names):
            words[call] = f"`{call}`" + (f" (not {', '.join(lacking)})" if lacking else "")
    return words


def section(title: str, library: Path, start: str, groups: dict[str, str]) -> str:
    calls = entries(functions(library, start))
    rows = defaultdict(list)
    for call, words in sorted(calls.items()):
        rows[next(name for name, mark in groups.items() if re.search(mark, call))].append(words)
    table = "".join(f"| {name} | {', '.join(rows[name])} |\n" for name in groups if rows[name])
    return f"\n## {title}: {len(calls)} calls\n\n| for | calls |\n| --- | --- |\n{table}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=PAGE.parents[1] / "build/remote")
    parser.add_argument("--check", action="store_true", help="only fail if the page is stale")
    args = parser.parse_args()

    page = INTRODUCTION
    for title, shim, start, groups in SECTIONS:
        if functions(args.folder / shim, start):
            page += section(title, args.folder / shim, start, groups)
        else:  # This build lacks cuDNN's headers, so its section stays as it is.
            page += re.findall(rf"\n## {title}: .*\n\n(?:\|.*\n)+", PAGE.read_text())[0]
    if not args.check:
        PAGE.write_text(page)
    elif changes := list(difflib.unified_diff(PAGE.read_text().split(), page.split(), n=0)):
        print(*changes, f"{PAGE.name} is stale; run python3 docs/remote_calls.py", sep="\n")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
