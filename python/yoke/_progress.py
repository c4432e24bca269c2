"""Showing how far a long call has come."""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """How far a long call has come."""

    unit: str
    """What is counted, such as "bytes" or "sources"."""
    done: int
    total: int | None
    """None if it is not known."""


ShowProgress = Callable[[Progress], object] | bool | None


def shows_bar(progress: ShowProgress) -> bool:
    if progress is not None:
        return bool(progress)
    is_terminal = getattr(sys.stderr, "isatty", None)
    return is_terminal is not None and bool(is_terminal())


class Bar:
    """One line of standard error, which appears after a second and is wiped at the end."""

    _DELAY = 1.0
    _WIDTH = 24

    def __init__(self, label: str, started: float) -> None:
        self._label = label
        self._started = started
        self._shown = 0

    def __call__(self, progress: Progress) -> None:
        seconds = time.monotonic() - self._started
        if seconds < self._DELAY:
            return
        unit, done, total = progress
        amount = f"{done:,} {unit}"
        if total:
            share = min(done / total, 1)
            amount = f"[{'#' * int(share * self._WIDTH):<{self._WIDTH}}] {share:4.0%} of the {unit}"
        line = f"{self._label}: {amount}, {seconds:.0f} s"
        print(f"\r{line:<{self._shown}}", end="", file=sys.stderr, flush=True)
        self._shown = len(line)

    def wipe(self) -> None:
        if self._shown:
            print(f"\r{'':<{self._shown}}\r", end="", file=sys.stderr, flush=True)
