"""How files, and the flags for reading them, become a graph."""

import gzip

import pytest
import scipy.sparse

# The path 1 → 2 → 3 weighs 2 and 5, and the short cut from 1 to 3 weighs 9.
EDGES = "1 2 2\n2 3 5\n1 3 9\n"
MATRIX = "%%MatrixMarket matrix coordinate real general\n3 3 3\n" + EDGES
DISTANCES = {"1": 0, "2": 2, "3": 7}


def distances(yoke, arguments):
    return yoke.column(f"graph sssp {arguments}", kind=float)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# a comment\n" + EDGES),
        ("a.csv", "source,target,weight\r\n1,2,2\r\n2,3,5\r\n1,3,9\r\n"),
        ("a.mtx", MATRIX),
        ("no-extension", MATRIX),
        ("a.gr", "c roads\np sp 3 3\na 1 2 2\na 2 3 5\na 1 3 9\n"),
        ("a.graph", "3 3 1\n2 2 3 9\n1 2 3 5\n1 9 2 5\n"),
        pytest.param("a.mtx.gz", gzip.compress(MATRIX.encode()), id="a.mtx.gz"),
    ],
)
def test_the_format_is_found_from_the_file(yoke, name, content):
    yoke.write(name, content)
    assert distances(yoke, f"{name} --source 1") == DISTANCES


def test_npz_counts_from_zero(yoke):
    matrix = scipy.sparse.csr_matrix([[0, 2, 9], [0, 0, 5], [0, 0, 0]])
    scipy.sparse.save_npz(yoke.folder / "a.npz", matrix)
    assert distances(yoke, "a.npz --source 0") == {"0": 0, "1": 2, "2": 7}


def test_format_settles_what_the_file_cannot(yoke):
    yoke.write("a.txt", "1 2 3\n2 3 4\n")
    assert yoke.json("graph cc a.txt --format edges")["arcs"] == 2
    assert yoke.json("graph cc a.txt --format adjacency")["arcs"] == 4


def test_a_dash_is_standard_input(yoke):
    done = yoke.run("graph bfs - --source 1 -o -", input=EDGES)
    assert done.stdout == "vertex\tdepth\n1\t0\n2\t1\n3\t1\n"


def test_edges_hold_one_way_unless_undirected(yoke):
    yoke.write("a.mtx", MATRIX)
    assert yoke.column("graph bfs a.mtx --source 3") == {"1": "inf", "2": "inf", "3": "0"}
    assert distances(yoke, "a.mtx --source 3 --undirected") == {"1": 7, "2": 5, "3": 0}


@pytest.mark.parametrize(
    "ids",
    [
        pytest.param(["9", "10", "200"], id="numbers in numeric order"),
        pytest.param(["-5", "9007199254740992", "9007199254740993"], id="beyond a double"),
        pytest.param(["1", str(2**64), str(2**64 + 1)], id="beyond 64 bits"),
        pytest.param(["007", "07", "7"], id="leading zeros"),
        pytest.param(["0e1f-77", "Zürich", "東京"], id="text"),
    ],
)
def test_ids_are_the_files_own(yoke, ids):
    first, second, third = ids
    yoke.write("a.txt", f"{second} {third}\n{first} {second}\n")
    rows = yoke.rows(f"graph bfs a.txt --header no --source {first} --parents")
    assert rows[1:] == [[first, "0", first], [second, "1", first], [third, "2", second]]
    assert yoke.json(f"graph bfs a.txt --header no --source {third}")["source"] == third


def test_json_survives_ids_that_are_not_utf8(yoke):
    yoke.write("a.txt", b"caf\xe9 bar\nbar caf\xe9\nbar inn\n")
    assert len(yoke.json("graph pagerank a.txt")["top"]) == 3


def test_only_listed_ids_are_vertices(yoke):
    yoke.write("a.txt", "10 1000\n")
    yoke.write("a.v", "10\n55\n1000\n")
    assert yoke.column("graph cc a.txt") == {"10": "10", "1000": "10"}
    assert yoke.column("graph cc a.txt --vertices a.v") == {"10": "10", "55": "55", "1000": "10"}


def test_header_settles_a_doubt(yoke):
    yoke.write("a.txt", "ann bob\nbob cy\n")
    assert yoke.json("graph cc a.txt --header yes")["edges"] == 1
    assert yoke.json("graph cc a.txt --header no")["edges"] == 2


def test_a_timestamp_is_a_weight_only_if_chosen(yoke):
    yoke.write("a.csv", "from,to,time\n1,2,1700000000\n")
    assert "every edge weighs 1" in yoke.run("graph sssp a.csv --source 1").stderr
    assert distances(yoke, "a.csv --source 1")["2"] == 1
    assert distances(yoke, "a.csv --source 2 --columns to,from,time")["1"] == 1700000000


@pytest.mark.parametrize(
    ("flag", "weight"),
    [("", 4), ("--repeats max", 6), ("--repeats sum", 15), ("--repeats count", 3)],
)
def test_repeated_edges_merge_with_a_note(yoke, flag, weight):
    yoke.write("a.txt", "1 2 5\n1 2 4\n1 2 6\n")
    done = yoke.run(f"graph sssp a.txt --source 1 {flag} -o -")
    assert done.stdout.endswith(f"2\t{weight}\n")
    assert "a.txt: merged 2 repeated edges" in done.stderr


def test_the_note_says_that_an_undirected_edge_merges_with_its_reverse(yoke):
    yoke.write("a.txt", "1 2\n2 1\n2 3\n")
    assert "merged 1 repeated or reversed edge" in yoke.run("graph triangles a.txt").stderr


def test_a_symmetric_npz_counts_its_edges_as_matrix_market_does(yoke):
    made = yoke.json("generate kron-6 -o a.mtx")
    yoke.run("generate kron-6 -o a.npz")
    assert (
        yoke.json("graph cc a.npz")["edges"]
        == yoke.json("graph cc a.mtx")["edges"]
        == made["edges"]
    )
    scipy.sparse.save_npz(yoke.folder / "loop.npz", scipy.sparse.csr_matrix([[1, 2], [2, 0]]))
    assert yoke.json("graph cc loop.npz")["edges"] == 2


@pytest.mark.parametrize("name", ["big.csv", "big.csv.gz"])
def test_ranks_follow_what_a_file_declares(yoke, name):
    rows = "".join(
        f"{i % 30_011},{i % 977},{'Und' if i % 3 else 'D'}irected,{i % 13}\n" for i in range(60_000)
    )
    text = ("Source,Target,Type,km\n" + rows).encode()
    yoke.write(name, gzip.compress(text) if name.endswith(".gz") else text)
    for words in (f"graph bfs {name} --source 5", f"graph cc {name} --bipartite"):
        assert yoke.on_ranks(2).rows(words) == yoke.rows(words)
    assert "'km' is the weight" in yoke.on_ranks(2).refusal(f"graph sssp {name} --source 5")


def test_ranks_find_rows_that_were_pasted_twice(yoke):
    rows = [f"{i} {i + 1} {i % 7}\n" for i in range(90_000)]
    yoke.write("a.txt", "".join(rows + rows[10:20]))
    for command in (yoke, yoke.on_ranks(2)):
        assert "edges 11 to 13" in command.refusal("graph pagerank a.txt --weighted")


def test_the_readers_warnings_are_passed_on(yoke):
    yoke.write("one-way.graph", "3 3\n2\n3\n1\n")
    assert yoke.run("graph cc one-way.graph").stderr.startswith("yoke: one-way.graph:1: ")


def test_weighted_pagerank_sums_repeated_edges(yoke):
    yoke.write("repeats.txt", "1 2 1\n1 2 2\n1 3 3\n")
    ranks = yoke.column("graph pagerank repeats.txt --weighted", kind=float)
    assert ranks["2"] == pytest.approx(ranks["3"])


def test_json_counts_edges_as_listed_and_arcs_as_stored(yoke):
    yoke.write("a.txt", "1 2\n1 2\n2 3\n3 3\n")
    counts = ["vertices", "edges", "arcs", "directed"]
    directed, undirected = (yoke.json(f"graph cc a.txt {flag}") for flag in ("", "--undirected"))
    assert [directed[key] for key in counts] == [3, 4, 3, True]
    assert [undirected[key] for key in counts] == [3, 4, 5, False]


def test_a_negative_weight_is_no_fault_where_weights_are_ignored(yoke):
    yoke.write("a.txt", "1 2 -1\n")
    assert yoke.column("graph bfs a.txt --source 1") == {"1": "0", "2": "1"}


def test_damaged_rows_do_not_turn_an_edge_list_into_lists_of_neighbours(yoke):
    rows = [f"{i} {i + 1} 1000" for i in range(500)]
    rows[10], rows[20] = "10 11", "20 21 7 9"
    yoke.write("e.tsv", "\n".join(rows) + "\n")
    assert "e.tsv:11: " in yoke.refusal("graph sssp e.tsv --source 0")


@pytest.mark.parametrize("header", ["follower,followed", "User,Item", "protein1,protein2"])
def test_a_usual_header_above_text_ids_is_no_edge(yoke, header):
    yoke.write("e.csv", f"{header}\nalice,bob\nbob,carol\n")
    assert yoke.column("graph bfs e.csv --source alice") == {"alice": "0", "bob": "1", "carol": "2"}


def test_a_date_in_the_place_of_a_weight_gets_the_way_out(yoke):
    yoke.write("e.csv", "1,2,2020-01-01\n")
    assert "--columns 1,2" in yoke.refusal("graph sssp e.csv --source 1")


def test_a_metis_file_without_its_last_lines_gets_a_warning(yoke):
    yoke.write("short.graph", "5 1\n2\n1\n")
    assert "no lines" in yoke.run("graph cc short.graph").stderr


def test_standard_input_cannot_serve_for_two_inputs(yoke):
    with (yoke.folder / "g.txt").open() as file:
        assert "only one input can be -" in yoke.refusal("graph cc - --vertices -", stdin=file)


def test_ranks_agree_on_ids_that_are_written_with_a_point(yoke):
    yoke.write("a.csv", "".join(f"{i},{i + 1}.0\n" for i in range(90_000)))
    assert yoke.on_ranks(2).json("graph cc a.csv")["top"] == [
        {"component": "0", "vertices": 90_001}
    ]


def test_a_sum_that_skips_mirror_images_says_so(yoke):
    yoke.write("a.txt", "1 2 100\n2 1 100\n")
    done = yoke.run("graph degree a.txt --undirected --weighted --repeats sum -o -")
    assert done.stdout.split()[2:] == ["1", "100", "2", "100"]
    assert "each such pair counts as one edge" in done.stderr


def test_a_named_weight_that_is_not_used_gets_a_note(yoke):
    yoke.write("a.csv", "from,to,seats\na,b,5\n")
    pagerank = "graph pagerank a.csv --columns from,to,seats"
    assert "give --weighted" in yoke.run(pagerank).stderr
    assert "give --weighted" not in yoke.run(f"{pagerank} --weighted").stderr
