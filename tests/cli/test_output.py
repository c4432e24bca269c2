"""Tables, summaries, JSON, notes and progress."""

from pathlib import Path

import pytest
from support import ALGORITHMS

COLUMNS = "depth distance component component centrality rank triangles core coefficient label"


@pytest.mark.parametrize(
    ("algorithm", "column"), list(zip(ALGORITHMS, COLUMNS.split(), strict=True))
)
def test_the_table_has_a_row_for_each_vertex(yoke, algorithm, column):
    header, *rows = yoke.rows(f"graph {algorithm} g.txt")
    assert header == ["vertex", column]
    assert [row[0] for row in rows] == ["1", "2", "3", "4", "5", "8", "9"]


def test_a_csv_name_gives_commas_and_quotes(yoke):
    yoke.write("a.tsv", "source\ttarget\nDoe, J\tRoe\n")
    yoke.run("graph cc a.tsv -o out.csv")
    expected = 'vertex,component\n"Doe, J","Doe, J"\nRoe,"Doe, J"\n'
    assert (yoke.folder / "out.csv").read_text() == expected


def test_a_formula_in_csv_is_defused_with_a_note(yoke):
    yoke.write("a.tsv", "source\ttarget\n=1+1\tb\n")
    assert "apostrophe before 1 id" in yoke.run("graph kcore a.tsv -o out.csv").stderr
    assert yoke.read_table("out.csv")[1] == ["'=1+1", "1"]


def test_numbers_read_back_exactly(either):
    either.write("a.txt", "1 2 0.1\n2 3 0.2\n")
    report = either.json("graph sssp a.txt --source 1 -o out.tsv")
    assert float(either.read_table("out.tsv")[3][1]) == report["max_distance"] == 0.1 + 0.2


def test_json_tells_the_cost_of_a_computation(either):
    report = either.json("graph bfs g.txt --source 1 --repeat 3 --threads 2")
    assert report["device"].startswith(either.device)
    assert report["threads"] == 2
    assert 0 < report["parse_seconds"] <= report["load_seconds"]
    assert 0 < report["seconds"] != report["first_seconds"] > 0
    assert report["peak_bytes"] >= 4 * report["vertices"]
    assert report["gteps"] == pytest.approx(6 / report["seconds"] / 1e9)


def test_without_repeats_the_first_time_is_the_time(yoke):
    report = yoke.json("graph cc g.txt")
    assert report["seconds"] == report["first_seconds"]


def test_peak_memory_leaves_out_the_graph_and_earlier_results(yoke):
    arcs = yoke.json("generate urand-14 -o u.npz")["arcs"]
    once, often = (yoke.json(f"graph pagerank u.npz --repeat {n}")["peak_bytes"] for n in (0, 3))
    assert often == once
    assert yoke.json("graph cc u.npz")["peak_bytes"] < 4 * arcs


def test_the_summary_ranks_the_top_vertices(yoke):
    lines = yoke.run("graph triangles g.txt").stdout.splitlines()
    assert lines[:2] == ["g.txt: 7 vertices and 7 undirected edges.", "Found 2 triangles."]
    assert [line.split() for line in lines[4:7]] == [
        ["vertex", "triangles"],
        ["3", "2"],
        ["1", "1"],
    ]


def test_json_ranks_the_largest_components(yoke):
    assert yoke.json("graph cc g.txt")["top"] == [
        {"component": "1", "vertices": 5},
        {"component": "8", "vertices": 2},
    ]


def test_a_search_without_a_source_says_where_it_starts(yoke):
    done = yoke.run("graph sssp g.txt")
    assert "starting from 3" in done.stderr
    assert "Reached 5 vertices from 3; the farthest is 2, at distance 5.5." in done.stdout


def test_pagerank_warns_only_if_it_gave_up(yoke):
    assert "did not converge in 2 it" in yoke.run("graph pagerank g.txt --max-iterations 2").stderr
    assert yoke.run("graph pagerank g.txt --iterations 2").stderr == ""
    loose, tight = (yoke.json(f"graph pagerank g.txt --tolerance {t}") for t in (1e-2, 1e-6))
    assert loose["converged"]
    assert loose["iterations"] < tight["iterations"]


def test_a_full_disk_is_a_failure(yoke):
    assert "No space left" in yoke.run("graph cc g.txt -o /dev/full", status=1).stderr
    with Path("/dev/full").open("w") as full:
        assert "standard output" in yoke.run("graph cc g.txt", status=1, stdout=full).stderr


@pytest.mark.skipif(not Path("/dev/pts/ptmx").exists(), reason="needs pseudo-terminals")
def test_long_work_shows_progress_on_a_terminal(yoke):
    endless = "graph pagerank g.txt --repeat 2000000000"
    assert b"computing" in yoke.first_on_terminal(endless, b"computing")
