"""What the tests of both kinds of installation share."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("YOKE_BUILD", ROOT / "build"))


def run(*words, cwd=None, status=0, **environment):
    """The standard output of a program that knows nothing of the checkout."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env=inherited | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def libraries_of(program):
    """Where the loader finds each of a program's libraries."""
    lines = (line.split(" => ") for line in run("ldd", program).splitlines() if " => " in line)
    return {name.strip(): Path(place.rpartition(" (")[0]).resolve() for name, place in lines}


def check_command(yoke, folder):
    """A graph, a product, a fit and a plan, which between them need every library."""

    def answer(words):
        return json.loads(run(yoke, *words.split(), "--json", cwd=folder))

    (folder / "g.txt").write_text("a b\nb c\nc a\nc d\n")
    assert answer("graph triangles g.txt")["triangles"] == 1
    (folder / "a.mtx").write_text("%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n")
    assert answer("spgemm a.mtx")["sum"] == 54
    answer("geo simulate --points 300 --range 0.1 --smoothness 0.5 --seed 1 -o f.csv")
    fit = answer("geo fit f.csv --smoothness 0.5 --nugget 0")
    assert fit["converged"]
    assert 0.03 < fit["range"] < 0.3
    answer("geo probe -o cluster.json")
    assert answer("geo plan cluster.json --points 5000")["predicted_seconds"] > 0
