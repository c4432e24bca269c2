"""An ordinary PyTorch training script, which `yoke remote`'s tests and benchmark run as a job.

Each RUN is MODEL:PRECISION:MODE, such as resnet50:bfloat16:eager or gpt2:float32:compile. The model
is gpt2, lstm, or one of torchvision's. For each run it prints one line of JSON, with the losses as
exact hexadecimal numbers and the time of a step. With --again, each line of input then has it train
and report once more.
"""

import argparse
import ctypes
import itertools
import json
import os
import select
import statistics
import sys
import time
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

Batch = tuple[Tensor, Tensor]
WORDS = 50304


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norms[0](x)).unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + functional.dropout(self.out(heads.transpose(1, 2).flatten(2)), 0.1)
        return x + self.mlp(self.norms[1](x))


class Gpt2(nn.Module):
    """With 12 layers, it is the GPT-2 of 124 million parameters."""

    def __init__(self, layers: int, width: int = 768) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, width), nn.Embedding(1024, width)
        nn.init.normal_(self.words.weight, std=0.02)
        self.blocks = nn.Sequential(*(Block(width) for _ in range(layers)), nn.LayerNorm(width))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.blocks(self.words(tokens) + self.places.weight[: tokens.shape[1]])
        return functional.linear(x, self.words.weight).flatten(0, 1)


class Lstm(nn.Module):
    def __init__(self, width: int = 256) -> None:
        super().__init__()
        self.words, self.out = nn.Embedding(WORDS, width), nn.Linear(width, WORDS)
        self.lstm = nn.LSTM(width, width, num_layers=2, dropout=0.1, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.out(self.lstm(self.words(tokens))[0]).flatten(0, 1)


def make(name: str, is_full: bool) -> tuple[nn.Module, Callable[[], Batch]]:
    """A model, and what makes a random batch for it."""
    if name not in ("gpt2", "lstm"):
        import torchvision  # It takes seconds to load.

        count, side = (128, 224) if is_full else (8, 64)
        model = getattr(torchvision.models, name)().to(memory_format=torch.channels_last)
        return model, lambda: (
            torch.randn(count, side, side, 3).permute(0, 3, 1, 2),
            torch.randint(1000, (count,)),
        )
    count, length = (8, 1024) if is_full else (2, 128)
    return Gpt2(12 if is_full else 2) if name == "gpt2" else Lstm(), lambda: (
        torch.randint(WORDS, (count, length)),
        torch.randint(WORDS, (count * length,)),
    )


def round_trips() -> int:
    """How often the process has waited for a server; 0 outside a job."""
    count = getattr(ctypes.CDLL(None), "yoke_round_trips", None)
    return 0 if count is None else int(count())


def steps(count: int) -> Iterator[int]:
    """With a count of 0, it goes on until the input closes."""
    for step in range(count) if count > 0 else itertools.count():
        if count == 0 and step == 3:
            print("training", flush=True)
        if count == 0 and step > 3 and select.select([sys.stdin], [], [], 0)[0]:
            return
        yield step


def train(run: str, options: argparse.Namespace) -> None:
    name, precision, mode = run.split(":")
    torch.manual_seed(1)
    with torch.device("cuda"):
        model, make_batch = make(name, options.full)
        batches = [make_batch() for _ in range(2)]
    if options.from_host:
        batches = [(x.cpu().pin_memory(), y.cpu().pin_memory()) for x, y in batches]
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    forward = torch.compile(model, mode="reduce-overhead") if mode == "compile" else model

    def step(number: int) -> str:
        x, y = (each.cuda(non_blocking=True) for each in batches[number % len(batches)])
        with torch.autocast("cuda", torch.bfloat16, enabled=precision == "bfloat16"):
            loss = functional.cross_entropy(forward(x), y)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return float(loss.item()).hex()

    while True:
        marks = [(step(n), time.perf_counter(), round_trips()) for n in steps(options.steps)]
        last = list(itertools.pairwise(marks[len(marks) // 3 :]))
        report = {
            "run": run,
            "step_ms": 1000 * statistics.median(b[1] - a[1] for a, b in last),
            "round_trips": statistics.median(b[2] - a[2] for a, b in last),
            "losses": [mark[0] for mark in marks],
        }
        print(json.dumps(report), flush=True)
        if not options.again or not sys.stdin.readline():
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--steps", type=int, default=50, help="0 for until the input closes")
    parser.add_argument("--full", action="store_true", help="batches of 128 images, or 8 x 1,024")
    parser.add_argument("--from-host", action="store_true", help="copy each batch from the host")
    parser.add_argument("--again", action="store_true")
    parser.add_argument("--deterministic", action="store_true")
    options = parser.parse_args()
    if options.deterministic:
        os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
        torch.use_deterministic_algorithms(True)
    for run in options.runs:
        train(run, options)


if __name__ == "__main__":
    main()
