"""Runs the command as a user would, and reads what it wrote."""

import csv
import json
import os
import pty
import select
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("YOKE_COMMAND", ROOT / "build/yoke")).resolve()
DATA = ROOT / os.environ.get("YOKE_TEST_DATA", "../shared/data")

ALGORITHMS = ["bfs", "sssp", "cc", "scc", "bc", "pagerank", "triangles", "kcore", "lcc", "cdlp"]
"""Those of the first release, for which tests have the expected results."""

# More ranks than cores, perhaps as root, on this machine alone. Open MPI neither looks for displays
# and network cards, nor waits before it ends the ranks of a failed run.
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "oob_tcp_if_include", "lo", "--mca", "odls_base_sigkill_timeout", "0"),
]
os.environ |= {
    "HWLOC_COMPONENTS": "-gl",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def messages(stderr):
    """The command's own lines, without those that mpirun adds."""
    return [line for line in stderr.splitlines() if line.startswith("yoke: ")]


@dataclass
class Yoke:
    """The command, in a folder of its own. Arguments are words in one string, then any paths."""

    folder: Path
    device: str | None = "cpu"
    ranks: tuple[str, ...] = ()

    def on_ranks(self, ranks):
        """The same under mpirun: so many ranks, or one for each of a list of shell commands, such
        as `cd other`, which that rank runs before it becomes the command."""
        return replace(self, ranks=("",) * ranks if isinstance(ranks, int) else tuple(ranks))

    def command_line(self, words, *paths):
        arguments = [*words.split(), *map(str, paths)]
        computes = len(arguments) > 1 and arguments[0] in ("graph", "spgemm", "mcl", "geo")
        if self.device and computes and "--device" not in arguments:
            arguments += ["--device", self.device]
        if not self.ranks:
            return [BINARY, *arguments]
        line = []
        for first in self.ranks:
            line += [":", "-n", "1", "sh", "-c", f'{first}\nexec "$@"', "sh", BINARY, *arguments]
        return MPIRUN + line[1:]

    def run(self, words, *paths, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        done = subprocess.run(
            self.command_line(words, *paths), cwd=self.folder, timeout=120, check=False, **options
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, words, *paths):
        return json.loads(self.run(f"{words} --json", *paths).stdout)

    def first_on_terminal(self, words, wanted):
        """What an endless run has drawn on its terminal by the time that `wanted` shows."""
        screen, terminal = pty.openpty()
        shown = b""
        with subprocess.Popen(
            self.command_line(words), cwd=self.folder, stderr=terminal
        ) as process:
            try:
                while wanted not in shown and len(shown) < 1000:
                    assert select.select([screen], [], [], 60)[0]
                    shown += os.read(screen, 200)
            finally:
                process.kill()
                os.close(screen)
                os.close(terminal)
        return shown

    def rows(self, words, *paths):
        """The output table as lists of text, header first."""
        self.run(f"{words} -o table.tsv", *paths)
        return self.read_table("table.tsv")

    def column(self, words, *paths, kind=str):
        """The output table's first result, by vertex."""
        return {row[0]: kind(row[1]) for row in self.rows(words, *paths)[1:]}

    def read_table(self, name):
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file, delimiter="," if name.endswith(".csv") else "\t"))

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def refusal(self, words, *paths, status=2, **options):
        """The message of a run that must fail, print nothing and leave its folder as it was."""
        self.write("earlier.tsv", "an earlier result\n")
        before = self.contents()
        if "-o" not in words.split():
            words += " -o earlier.tsv"
        done = self.run(words, *paths, status=status, **options)
        assert not done.stdout
        assert self.contents() == before
        return done.stderr

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}
