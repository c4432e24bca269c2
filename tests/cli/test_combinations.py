"""Several algorithms on one load, and the flags that list vertices, pairs and counts."""

import pytest

# The repeated edge has one weight as a length, and another as an amount.
REPEATS = "a b 2\nb c 1\nc a 4\nc d 1\na b 7\na d 3\ne f 1\n"


def test_each_algorithm_gives_what_it_gives_alone(yoke):
    yoke.write("r.txt", REPEATS)
    flags = {"sssp": "--source a", "pagerank": "--weighted", "kcore": "", "leiden": "--weighted"}
    together = yoke.rows(f"graph {','.join(flags)} r.txt --source a --weighted")
    assert together[0] == ["vertex", "distance", "rank", "core", "community"]
    for place, (name, own) in enumerate(flags.items(), 1):
        alone = yoke.rows(f"graph {name} r.txt {own}")
        assert [[row[0], row[place]] for row in together] == alone


@pytest.mark.parametrize("names", ["sssp", "mst", "sssp,pagerank --weighted"])
def test_an_unclear_weight_is_refused_once(yoke, names):
    yoke.write("km.csv", "from,to,km\na,b,2\n")
    assert yoke.refusal(f"graph {names} km.csv").count("\n") == 1


def test_names_that_clash_start_with_their_algorithm(yoke):
    report = yoke.json("graph cc,scc,pagerank,cdlp g.txt --iterations 3 -o t.tsv")
    header = yoke.read_table("t.tsv")[0]
    assert header == ["vertex", "cc_component", "scc_component", "rank", "label"]
    assert (report["cc_components"], report["scc_components"]) == (2, 3)
    assert (report["pagerank_iterations"], report["cdlp_iterations"]) == (3, 3)
    assert report["top"] == report["top_cc_component"] != report["top_rank"]


def test_a_flag_skips_an_algorithm_that_has_no_use_for_it(yoke):
    assert yoke.column("graph bc,leiden g.txt --seed 3") == yoke.column("graph bc g.txt")


def test_rows_for_edges_need_a_table_of_their_own(yoke):
    assert "mst gives a row for each edge" in yoke.refusal("graph cc,mst g.txt")
    assert "bc gives a row for each edge" in yoke.refusal("graph bc,cc g.txt --edges")
    report = yoke.json("graph cc,mst g.txt")
    assert (report["components"], report["rows"], report["weight"]) == (2, 5, 7.5)


def test_a_path_is_printed_by_its_ids(yoke):
    assert "Path: 1 -> 2 -> 3 -> 4\n" in yoke.run("graph sssp g.txt --source 1 --target 4").stdout
    assert yoke.json("graph bfs g.txt --source 8 --target 9")["path"] == ["8", "9"]
    assert yoke.json("graph bfs g.txt --source 8 --target 1")["path"] == []


def test_vertices_are_listed_in_three_ways(yoke):
    yoke.write("list.txt", "vertex\n2\n8\n")
    for flags in ("--source 2,8", "--source 2 --source 8", "--source-file list.txt"):
        assert yoke.json(f"graph bfs g.txt {flags}")["source"] == ["2", "8"]
    yoke.write("names.csv", 'from,to\n"a,b",a\na,b\n')
    assert yoke.json("graph bfs names.csv --source a,b")["source"] == "a,b"


@pytest.mark.parametrize(
    "text",
    [
        "1 4\n5 2\n",
        "u,v\n1,4\n5,2\n",
        ",target,source,note\n0,4,1,x\n1,2,5,y\n",
        "# a comment\n1\t4\t0.5\n\n5\t2\t7\n",
    ],
)
def test_pairs_are_read_as_edges_are(yoke, text):
    yoke.write("pairs.txt", text)
    rows = yoke.rows("graph similarity g.txt --pairs pairs.txt")
    assert [row[:2] for row in rows[1:]] == [["1", "4"], ["5", "2"]]


def test_ids_in_a_table_of_edges_cannot_run_as_formulas(yoke):
    yoke.write("odd.txt", "=1+1 b\n")
    assert "apostrophe before 1 id" in yoke.run("graph mst odd.txt -o t.csv").stderr
    assert yoke.read_table("t.csv")[1][:2] == ["'=1+1", "b"]


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("cc,cc g.txt", "", "cc is listed twice"),
        ("cc, g.txt", "", "'' is not one of"),
        ("cc,kcore g.txt --damping 0.5", "", "--damping is for pagerank, not for cc,kcore"),
        ("cc,layout g.txt --parts 2", "", "layout needs the whole graph"),
        ("cc g.txt --parts 2 --report r.html", "", "--report needs the whole graph"),
        ("cc g.txt --report r.pdf", "", "does not write this result as .pdf"),
        ("cc g.txt --report g.txt", "", "this is an input"),
        ("bfs g.txt --source 1,6", "", "'6' is not a vertex, nor is the whole of '1,6'"),
        ("bfs g.txt --source 8 --largest-component", "", "not a vertex of the largest component"),
        ("kcore,betweenness g.txt", "", "in the command, betweenness is called bc"),
        ("bfs g.txt --source 1 --target 2,3", "", "bfs takes one --target, and not 2"),
        ("bfs g.txt --source-file f.txt", "1\n6\n", "f.txt:2: the graph has no vertex '6'"),
        ("bfs g.txt --source-file f.txt", "1,2\n", "f.txt:1: "),
        ("bfs g.txt --source-file f.txt", "# none\n", "lists no vertex"),
        ("similarity g.txt --pairs f.txt", "x y\n1 2\n", "f.txt:1: the graph has no vertex 'x'"),
        ("similarity g.txt --pairs f.txt", "1 2\n3\n", "f.txt:2: "),
        ("similarity g.txt --measure dice", "", "--measure: 'dice' is not one of jaccard"),
        ("sample g.txt --fanouts 3,,2", "", "--fanouts: '' is not a whole number"),
        ("sssp f.txt --source a", "a b 1\nb c 1\nc b -2\n", "b -> c"),
    ],
)
def test_bad_usage_is_explained(yoke, arguments, text, message):
    yoke.write("f.txt", text)
    assert message in yoke.refusal(f"graph {arguments}")
