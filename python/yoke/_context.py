"""The processors that calls run on, and whose turn it is: among threads, after a fork, at exit."""

import atexit
import functools
import os
import re
import threading
from collections.abc import Callable
from typing import NamedTuple

from . import _core
from ._arguments import whole
from ._errors import DeviceError, InputError
from ._progress import exiting


class ExclusiveLock:
    """`with lock():` lets one thread at a time use something."""

    def __init__(self, name: str, *, survives_fork: bool, used: bool = True) -> None:
        self.name = name
        self.survives_fork = survives_fork
        self.used = used
        self.is_lost = False
        self.mutex = threading.RLock()
        _locks.append(self)

    def __call__(self) -> "threading.RLock":
        if self.is_lost:
            raise DeviceError(
                f"{self.name} cannot be used in a forked process once its parent has used it; "
                "start processes with 'spawn'"
            )
        self.used = True
        # The bare lock, as Ctrl-C could cut short an `__exit__` that was written in Python.
        return self.mutex


class ExecutionContext:
    """Some processors, open for as long as the process lives."""

    def __init__(self, gpus: tuple[int, ...], threads: int, parts: int) -> None:
        self.native = _core.ExecutionContext.open(gpus, threads, parts)
        self.gpu = gpus[0] if gpus else -1
        self.name = "cuda:" + ",".join(map(str, gpus)) if gpus else "cpu"
        self.parts = len(gpus) or parts
        self.threads = threads
        what = self.name if parts == 1 else "the CPU in parts"
        self.lock = ExclusiveLock(what, survives_fork=not gpus and parts == 1)


_locks: list[ExclusiveLock] = []
_contexts: dict[tuple[tuple[int, ...], int, int], ExecutionContext] = {}

geo_lock = ExclusiveLock("geostatistics", survives_fork=False, used=False)
"""StarPU is one runtime for the whole process."""


def devices() -> list[str]:
    """The names of the processors here: "cpu", then "cuda:0" and so on."""
    return ["cpu", *(f"cuda:{gpu}" for gpu in range(_core.cuda_count()))]


@functools.cache
def _gpus_named(device: str) -> tuple[int, ...]:
    if device in {"cpu", "cuda"}:
        return () if device == "cpu" else (0,)
    if not re.fullmatch(r"cuda:[0-9]{1,4}(,[0-9]{1,4})*", device):
        raise InputError(f"device must be 'cpu', 'cuda', 'cuda:N' or 'cuda:N,M', not {device!r}")
    return tuple(map(int, device.removeprefix("cuda:").split(",")))


@functools.cache
def _best_gpus() -> tuple[int, ...]:
    try:
        _open((0,), _core.usable_cores(), 1)
    except DeviceError:
        return ()
    return (0,)


def _open(gpus: tuple[int, ...], threads: int, parts: int) -> ExecutionContext:
    key = (gpus, threads, parts)
    return _contexts.get(key) or _contexts.setdefault(key, ExecutionContext(*key))


def context_for(
    device: str | None,
    threads: int | None,
    parts: int = 1,
    *,
    gpu: int = -1,
    wants_gpu: Callable[[int], bool] | None = None,
) -> ExecutionContext:
    """The context that the user's arguments name. `gpu` is where the data are, if on one.

    If that leaves the device open, `wants_gpu(threads)` says whether the job is worth starting one.
    """
    parts = whole("parts", parts, 1, 256)
    # The default is asked for each time, as threadpoolctl may limit it for a while.
    threads = _core.usable_cores() if threads is None else whole("threads", threads, 1)
    if device is not None:
        gpus = _gpus_named(str(device))
        if gpus and parts not in {1, len(gpus)}:
            raise InputError("parts divides the CPU; list a GPU for each part, as in 'cuda:0,1'")
    elif parts > 1:
        gpus = ()
    elif gpu >= 0:
        gpus = (gpu,)
    else:
        gpus = _best_gpus() if wants_gpu is None or wants_gpu(threads) else ()
    return _open(gpus, threads, 1 if gpus else parts)


def best_gpu_context(threads: int) -> ExecutionContext | None:
    """None if there is no GPU, or if it belongs to the parent of this process."""
    if any(context.gpu >= 0 and context.lock.is_lost for context in list(_contexts.values())):
        return None
    return _open(_best_gpus(), threads, 1) if _best_gpus() else None


class Placement(NamedTuple):
    """What the user said of where a graph is to be."""

    device: str | None
    threads: int | None
    parts: int

    @property
    def is_auto(self) -> bool:
        return self.device is None and self.parts == 1

    def for_edges(self, edges: int, directed: bool, gpu: int = -1) -> ExecutionContext:
        wants_gpu = functools.partial(_core.are_edges_worth_a_gpu, edges, directed)
        return context_for(*self, gpu=gpu, wants_gpu=wants_gpu)

    def for_file(self, path: str | os.PathLike[str]) -> ExecutionContext:
        return context_for(*self, wants_gpu=functools.partial(_core.is_file_worth_a_gpu, path))


def _after_fork() -> None:
    """The child has none of its parent's threads, and no use of its GPUs."""
    for lock in _locks:
        lock.mutex = threading.RLock()
        lock.is_lost = lock.used and not lock.survives_fork
    if geo_lock.used:
        _core.skip_exit_handlers()


def _before_exit() -> None:
    """Stops daemon threads' calls and lets no more begin, as the libraries are about to go."""
    exiting.set()
    for lock in _locks:
        lock.mutex.acquire()


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_before_exit)
