"""The build back end: scikit-build-core's, and then auditwheel, so that any `pip install` gives a
package that carries its libraries. NVIDIA's are the exception: the wheel depends on those."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, list[str] | str]

NVIDIA_PACKAGES = {
    12: [
        "nvidia-cuda-runtime-cu12",
        "nvidia-cublas-cu12",
        "nvidia-cusolver-cu12",
        "nvidia-cusparse-cu12",
    ],
    13: [
        "nvidia-cuda-runtime>=13,<14",
        "nvidia-cublas>=13,<14",
        "nvidia-cusolver>=12,<13",
        "nvidia-cusparse>=12,<13",
    ],
}


def find_toolkit() -> tuple[str, int] | None:
    """The path and major version of nvcc, if the GPU code is to be built."""
    nvcc = shutil.which(
        os.environ.get("CUDACXX") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    )
    if nvcc is None or os.environ.get("YOKE_CUDA") == "OFF":
        return None
    banner = subprocess.run([nvcc, "--version"], capture_output=True, text=True, check=False).stdout
    release = re.search(r"release (\d+)", banner)
    return (nvcc, int(release[1])) if release and int(release[1]) >= min(NVIDIA_PACKAGES) else None


def dynamic_metadata(_settings: Mapping[str, Any], _project: Mapping[str, Any]) -> dict[str, Any]:
    """With a toolkit newer than we know, the package uses that toolkit's own libraries."""
    toolkit = find_toolkit()
    nvidia = NVIDIA_PACKAGES.get(toolkit[1], []) if toolkit else []
    return {"dependencies": ["numpy>=1.24", "scipy>=1.11", *nvidia]}


def dynamic_wheel(_settings: Mapping[str, Any]) -> dict[str, bool]:
    return {"dependencies": True}


def with_toolkit(settings: Settings | None) -> Settings:
    toolkit = find_toolkit()
    if toolkit:
        os.environ["CUDACXX"] = toolkit[0]
    return {"cmake.define.YOKE_CUDA": "ON" if toolkit else "OFF", **(settings or {})}


def build_editable(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    return build.build_editable(wheel_directory, with_toolkit(config_settings), metadata_directory)


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as folder:
        try:
            bare = build.build_wheel(folder, with_toolkit(config_settings), metadata_directory)
        except SystemExit:
            print("If a library is missing, run `./dev prepare` in a checkout.", file=sys.stderr)
            raise
        whole = Path(folder, "whole")
        repair = ["repair", "--exclude=libcudart.so.*", f"--wheel-dir={whole}", f"{folder}/{bare}"]
        subprocess.run([sys.executable, "-m", "auditwheel", *repair], check=True)
        (wheel,) = whole.iterdir()
        shutil.move(wheel, Path(wheel_directory, wheel.name))
        return wheel.name
