"""Draws docs/benchmarks.svg from the tables of docs/benchmarks.md."""

import argparse
import math
import re
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/benchmarks.md"
WIDTH, LEFT, RIGHT, TOP, STEP = 760, 330, 740, 50, 22
LEAST, MOST = 0.25, 256
GPU, CPU = "#1f6fb2", "#c9650f"

Row = list[str]
Series = tuple[str, str, list[float]]


def tables(page: str, first_cell: str) -> list[list[Row]]:
    """The bodies of the tables whose header starts so."""
    found = re.findall(rf"^\| {re.escape(first_cell)}.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)
    return [[line.strip("| ").split(" | ") for line in body.splitlines()] for body in found]


def row(table: list[Row], name: str) -> Row:
    return next(cells for cells in table if cells[0].startswith(name))


def speedups(*rows: Row) -> list[float]:
    return [
        float(found) for cells in rows for found in re.findall(r"([\d.]+)\xd7", " ".join(cells))
    ]


def ratio(table: list[Row], peer: str, ours: str) -> list[float]:
    theirs, own = (float(row(table, name)[1].split()[0]) for name in (peer, ours))
    return [theirs / own]


def all_series(page: str) -> Iterator[Series]:
    on_gpu, on_cpu = tables(page, "ms (peer's ms")
    for cells in on_gpu:
        yield f"{cells[0].split(',')[0]}, beside Gunrock or GAP", GPU, speedups(cells)
    (table,) = tables(page, "ms (specialist's ms")
    peers = [
        "BFS, beside BLEST",
        "components, beside GConn or ECL-CC",
        "strong components, beside ECL-SCC",
        "triangles, beside WeTriC or TRUST",
        "k-core, beside KCoreGPU",
    ]
    for column, name in enumerate(peers, start=1):
        yield name, GPU, speedups([cells[column] for cells in table])
    yield "four graph algorithms, beside GAP", CPU, speedups(*on_cpu)
    on_gpu, _, on_cpu = tables(page, "A·A, ms")
    yield "sparse products, beside the best of five", GPU, speedups(row(on_gpu, "speed-up"))
    yield "sparse products, beside GraphBLAS", CPU, speedups(row(on_cpu, "speed-up"))
    (table,) = tables(page, "double precision")
    yield (
        "a likelihood, beside cuSOLVER's Cholesky alone",
        GPU,
        ratio(table, "cuSOLVER", "the whole"),
    )
    (table,) = tables(page, "| seconds | log-likelihood")
    yield "a fit, beside R's fields", CPU, ratio(table, "fields", "Yoke")


def x_of(speedup: float) -> int:
    return round(LEFT + (RIGHT - LEFT) * math.log(speedup / LEAST, MOST / LEAST))


def text(x: int, y: int, words: str, anchor: str, colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def shapes(series: list[Series], bottom: int) -> Iterator[str]:
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(LEFT, 22, "Times as fast as the peer, a dot for each input", "start")
    yield text(RIGHT - 40, 22, "GPU", "end", GPU)
    yield text(RIGHT, 22, "CPU", "end", CPU)
    for power in range(round(math.log2(LEAST)), round(math.log2(MOST)) + 1):
        x, colour = x_of(2**power), "#222" if power == 0 else "#ddd"
        yield f'<path d="M{x} {TOP - STEP // 2}V{bottom}" stroke="{colour}"/>'
        yield text(x, bottom + 16, f"{2**power:g}", "middle")
    for index, (name, colour, values) in enumerate(series):
        y = TOP + index * STEP
        yield text(LEFT - 12, y + 4, name, "end")
        for value in values:
            yield f'<circle cx="{x_of(value)}" cy="{y}" r="5" fill="{colour}" opacity="0.75"/>'


def chart(page: str) -> str:
    series = list(all_series(page))
    bottom = TOP + len(series) * STEP - STEP // 2
    size = f'width="{WIDTH}" height="{bottom + 28}" font-family="sans-serif" font-size="13"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>',
        *shapes(series, bottom),
        "</svg>\n",
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the chart is out of date")
    args = parser.parse_args()
    drawn, file = chart(PAGE.read_text(encoding="utf-8")), PAGE.with_suffix(".svg")
    if not args.check:
        file.write_text(drawn, encoding="utf-8")
    elif file.read_text(encoding="utf-8") != drawn:
        sys.exit(f"{file.name} is out of date; run bench/chart.py")


if __name__ == "__main__":
    main()
