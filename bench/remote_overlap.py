"""Prints the seconds of one turn of copy, kernel and copy, and then of a loop of four turns.

Each turn has a stream of its own, and the turns are dealt out among the devices. The kernel only
watches the clock, so turns that start together end together, even if they share a GPU.
"""

import time

import torch

CYCLES = 10**9
WORDS = 1 << 20


def seconds_of(streams: list[torch.cuda.Stream], cycles: int) -> float:
    arrays = [torch.full((WORDS,), turn).pin_memory() for turn in range(len(streams))]
    start = time.perf_counter()
    for stream, array in zip(streams, arrays, strict=True):
        with torch.cuda.device(stream.device), torch.cuda.stream(stream):
            on_device = array.to(stream.device, non_blocking=True)
            torch.cuda._sleep(cycles)
            array.copy_(on_device.add_(1), non_blocking=True)
    for stream in streams:
        stream.synchronize()
    seconds = time.perf_counter() - start
    if not all(bool((array == turn + 1).all()) for turn, array in enumerate(arrays)):
        raise SystemExit("an array came back wrong")
    return seconds


def main() -> None:
    streams = [torch.cuda.Stream(turn % torch.cuda.device_count()) for turn in range(4)]
    seconds_of(streams, 1)
    print("ready", flush=True)
    input()
    print(f"{seconds_of(streams[:1], CYCLES):.2f} {seconds_of(streams, CYCLES):.2f}")


if __name__ == "__main__":
    main()
