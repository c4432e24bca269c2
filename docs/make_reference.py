"""Makes the API reference for C++ and Python, and rewrites the table of algorithms in graph.md.

`./dev docs` runs this with the built package on PYTHONPATH. It needs Doxygen and pdoc.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import yoke
from yoke import _core

ROOT = Path(__file__).resolve().parents[1]
TABLE_START = "<!-- ./dev docs writes this table from the registry of algorithms. -->\n"
TABLE_END = "<!-- End of the table. -->\n"

INDEX = """<!doctype html>
<meta charset="utf-8">
<title>Yoke's API reference</title>
<h1>Yoke's API reference</h1>
<ul>
  <li><a href="cpp/files.html">C++, by header</a></li>
  <li><a href="cpp/namespaces.html">C++, by namespace</a></li>
  <li><a href="python/yoke.html">Python</a></li>
</ul>
"""


def header_of(call: str) -> str:
    declaration = re.compile(rf"^\w+ {call}\(const Graph&", re.MULTILINE)
    for header in sorted(ROOT.glob("yoke/graph/*.hpp")):
        if declaration.search(header.read_text(encoding="utf-8")):
            return header.name
    sys.exit(f"no header in yoke/graph declares {call}")


def in_parts(algorithm: _core.Algorithm) -> str:
    if algorithm.needs_whole_graph:
        return "no"
    names = " or ".join(f"`{name}`" for name in algorithm.whole_graph_with)
    return f"yes, but not with {names}" if names else "yes"


def row_of(algorithm: _core.Algorithm) -> list[str]:
    return [
        f"`{algorithm.call}`",
        f"`{algorithm.name}`",
        f"`{header_of(algorithm.call)}`",
        algorithm.details,
        ", ".join(f"`{parameter.name}`" for parameter in algorithm.parameters),
        algorithm.method,
        in_parts(algorithm),
    ]


def with_current_table(page: str) -> str:
    """The text of graph.md, with what stands between the two markers made anew."""
    names = ["C++ and Python", "command", "header", "result", "parameters", "method", "in parts"]
    rows = [names, ["---"] * len(names), *map(row_of, _core.algorithms())]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    before, after = page[: page.index(TABLE_START)], page[page.index(TABLE_END) :]
    return f"{before}{TABLE_START}\n{table}\n{after}"


def make_cpp_reference(folder: Path) -> None:
    headers = " ".join(str(path.relative_to(ROOT)) for path in sorted(ROOT.glob("yoke/*/*.hpp")))
    settings = {"YOKE_HEADERS": headers, "YOKE_OUTPUT": str(folder), "YOKE_VERSION": _core.version}
    subprocess.run(["doxygen", "docs/Doxyfile"], cwd=ROOT, env=os.environ | settings, check=True)


def make_python_reference(folder: Path) -> None:
    import pdoc  # Only here, as the test of the table does not need it.

    # pdoc leaves out what a class inherits from a private base, as Graph does its algorithms.
    for algorithm in _core.algorithms():
        setattr(yoke.Graph, algorithm.call, getattr(yoke.Graph, algorithm.call))
    pdoc.render.configure(docformat="numpy", show_source=False)
    pdoc.pdoc("yoke", *(["yoke.geo"] if _core.has_geo else []), output_directory=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for the reference")
    output = parser.parse_args().output.resolve()

    page = ROOT / "docs/graph.md"
    page.write_text(with_current_table(page.read_text(encoding="utf-8")), encoding="utf-8")

    for name, make in (("cpp", make_cpp_reference), ("python", make_python_reference)):
        (output / name).mkdir(parents=True, exist_ok=True)
        make(output / name)
    (output / "index.html").write_text(INDEX, encoding="utf-8")
    print(f"The reference starts at {output / 'index.html'}")


if __name__ == "__main__":
    main()
