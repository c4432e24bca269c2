"""Loads the CUDA runtime if its wheel is installed apart from this one, where _core cannot see it."""

import ctypes
import os

from _yoke_launch import in_package


def load() -> None:
    # With no libraries of its own, this is a developer's build, which uses the toolkit's.
    if not in_package("yoke", "../yoke.libs") or in_package(
        "yoke", "../nvidia/*/lib/libcudart.so.*"
    ):
        return
    for runtime in in_package("nvidia", "*/lib/libcudart.so.*"):
        try:  # One that is there already, such as the stand-in of `yoke remote run`, comes first.
            ctypes.CDLL(runtime.name, mode=os.RTLD_NOLOAD)
        except OSError:
            ctypes.CDLL(str(runtime))


load()
