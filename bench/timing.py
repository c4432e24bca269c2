"""The timing loop that the benchmarks of calls from Python share."""

import statistics
import time
from collections.abc import Callable
from typing import Any


def timed(call: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The median milliseconds of some calls after a first, or of that alone, and the last result.

    As with the command's `--repeat`, freeing a result is not timed.
    """
    times = []
    for _ in range(repeats + 1):
        result = None
        start = time.perf_counter()
        result = call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:] or times), result
