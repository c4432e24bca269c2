"""Finds which of this process's virtual cores are threads of one physical core."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

Core = list[int]
"""The virtual cores of one physical core."""


def listed_cores(allowed: list[int]) -> list[Core]:
    """As the kernel has them."""
    by_siblings: dict[str, Core] = {}
    for cpu in allowed:
        file = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        by_siblings.setdefault(file.read_text() if file.exists() else str(cpu), []).append(cpu)
    return list(by_siblings.values())


def count_loops(cpu: int, start: float) -> int:
    os.sched_setaffinity(0, [cpu])
    time.sleep(max(start - time.monotonic(), 0))
    loops = 0
    while time.monotonic() < start + 0.04:
        sum(range(1000))
        loops += 1
    return loops


def probed_cores(allowed: list[int]) -> tuple[list[Core], float]:
    """Pairs the virtual cores, and says how much faster that is than the other usual pairing.

    Hypervisors number the two threads of a core either in turn or half the list apart. With one
    thread of each pair busy, the right pairing has every core at work, and the wrong one only half.
    """
    half = len(allowed) // 2
    pairings = [
        [allowed[2 * i : 2 * i + 2] for i in range(half)],
        [[allowed[i], allowed[half + i]] for i in range(half)],
    ]
    speeds = [1, 1]
    with ProcessPoolExecutor(half) as pool:
        for which in [0, 1] * 3:  # The first round also starts the processes.
            firsts = [core[0] for core in pairings[which]]
            loops = sum(pool.map(count_loops, firsts, [time.monotonic() + 0.01] * half))
            speeds[which] = max(speeds[which], loops)
    return pairings[speeds.index(max(speeds))], max(speeds) / min(speeds)


def physical_cores() -> tuple[list[Core], str]:
    """The cores, and a sentence on how they were found."""
    allowed = sorted(os.sched_getaffinity(0))
    cores = listed_cores(allowed)
    is_virtual = "hypervisor" in Path("/proc/cpuinfo").read_text()
    if len(cores) < len(allowed) or len(allowed) == 1 or not is_virtual:
        return cores, f"The kernel lists {len(cores)} physical cores for {len(allowed)} threads."
    cores, gain = probed_cores(allowed)
    return cores, (
        f"The virtual machine lists no sibling threads, so its {len(allowed)} cores count as pairs "
        f"such as {cores[0]}. That ran {gain:.2f} times as fast as the other usual pairing."
    )
