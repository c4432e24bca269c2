"""Under mpirun each rank reads and writes its own share of a file, and the user cannot tell."""

import gzip
import itertools
import json
import random
import re
import shutil
from dataclasses import replace

import pytest
from support import messages

EDGES = 20_000


def edge_lines(spell):
    """Lines that are padded so that each of three ranks gets a stretch."""
    draw = random.Random(5).randint
    return [f"{spell(draw(1, 900), draw(1, 900), draw(1, 50)):<100}\n" for _ in range(EDGES)]


def market():
    head = ["%%MatrixMarket matrix coordinate real symmetric\n", f"900 900 {EDGES}\n"]
    return head + edge_lines(lambda i, j, weight: f"{max(i, j)} {min(i, j)} {weight}")


def table():
    return ["\ufeffsource,target,weight\r\n", *edge_lines('"Zoë, {0}","Zoë, {1}",{2}'.format)]


def only_message(stderr):
    (message,) = messages(stderr)
    return message


@pytest.mark.parametrize(("name", "lines"), [("g.mtx", market), ("g.csv", table), ("g.gz", table)])
def test_ranks_read_the_same_graph_as_one_process(yoke, name, lines):
    text = "".join(lines()).encode()
    yoke.write(name, gzip.compress(text) if name.endswith(".gz") else text)
    words = f"graph sssp {name} --repeats sum --source"
    source = "7" if name == "g.mtx" else "Zoë, 7"
    alone = yoke.run(words, source, "-o", "alone.tsv")
    shared = yoke.on_ranks(3).run(words, source, "-o", "shared.tsv")
    merged = "repeated or reversed edges" if name == "g.mtx" else "repeated edges"
    assert merged in only_message(shared.stderr)
    assert messages(shared.stderr) == messages(alone.stderr)
    distances = [[row[:2] for row in yoke.read_table(t)] for t in ("alone.tsv", "shared.tsv")]
    assert distances[0] == distances[1]


def test_the_first_rank_reads_standard_input(yoke):
    yoke.on_ranks(2).run("graph cc - -o shared.tsv", input=(yoke.folder / "g.txt").read_text())
    assert yoke.read_table("shared.tsv") == yoke.rows("graph cc g.txt")


def test_the_first_bad_line_is_named_once_whichever_rank_meets_it(yoke):
    lines = market()
    lines[EDGES // 2] = "901 1 1\n"
    lines[-1] = "1 x 1\n"
    yoke.write("g.mtx", "".join(lines))
    message = only_message(yoke.on_ranks(3).refusal("graph cc g.mtx"))
    assert f"g.mtx:{EDGES // 2 + 1}: entry is in row 901" in message


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("1 2\n3 4\n", "ranks 0 and 1 see different files, of 4 and 8 bytes"),
        ("1 3\n", "ranks 0 and 1 see different files of the same size"),
        (None, "rank 0 can read this file, but rank 1 cannot"),
    ],
)
def test_ranks_that_see_different_files_are_refused(yoke, other, cause):
    yoke.write("g.el", "1 2\n")
    (yoke.folder / "other").mkdir()
    if other:
        yoke.write("other/g.el", other)
    stderr = yoke.on_ranks(["", "cd other"]).refusal("graph cc g.el")
    assert f"g.el: {cause}" in only_message(stderr)


def named_edges():
    """Two components with ties of every kind, and ids that need quotes or an apostrophe."""
    draw = random.Random(3)
    names = [f"{draw.choice(['n', '=', 'Zoë, '])}{i}" for i in range(400)]
    tree = [(names[draw.randrange(i // 2, i)], names[i]) for i in range(1, 390)]
    edges = [*tree, *itertools.pairwise(names[390:])]
    rows = "".join(f'"{a}","{b}",{draw.randint(1, 3)}\n' for a, b in edges)
    return "source,target,weight\n" + rows, names


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("bfs,sssp,cc,kcore,degree g.csv --parents --partitioner random", "out.csv"),
        ("sssp g.csv --target TARGET", "out.tsv.gz"),
        ("bfs,cc g.csv --each --source-file sources.txt --partitioner metis", "out.tsv"),
    ],
)
def test_ranks_write_and_report_what_one_process_does(either, words, name):
    text, names = named_edges()
    either.write("g.csv", text)
    plain = [each for each in names[:390] if each.startswith("n")]
    either.write("sources.txt", f"{plain[0]}\n{plain[9]}\n")
    words = f"graph {words.replace('TARGET', plain[-1])} --undirected --json -o {name}"
    alone = replace(either, device="cpu").run(words)
    expected = (either.folder / name).read_bytes()
    (either.folder / name).unlink()
    # The last rank has the inputs, but not the first's folder.
    (either.folder / "other").mkdir()
    for each in ("g.csv", "sources.txt"):
        shutil.copy(either.folder / each, either.folder / "other")
    shared = either.on_ranks(["", "", "cd other"]).run(words)
    assert (either.folder / name).read_bytes() == expected
    assert not (either.folder / "other" / name).exists()
    assert messages(shared.stderr) == messages(alone.stderr)
    assert results_in(shared.stdout) == results_in(alone.stdout)


def results_in(report):
    of_the_run = "seconds|bytes|device|threads|part|^ranks|edge_cut|balance|gteps"
    return {key: fact for key, fact in json.loads(report).items() if not re.search(of_the_run, key)}


def test_ranks_name_a_negative_cycle_and_write_to_a_pipe(yoke):
    yoke.write("g.el", "ann bo 1\nbo cy -3\ncy ann 1\ncy di 1\n")
    words = "graph sssp g.el --source ann"
    assert only_message(yoke.on_ranks(3).refusal(words)) == only_message(yoke.refusal(words))
    assert (
        yoke.on_ranks(3).run("graph scc g.el -o -").stdout == yoke.run("graph scc g.el -o -").stdout
    )
