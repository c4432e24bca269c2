"""`yoke graph` in parts and as ranks, beside its answer on one device."""

import itertools
import json
import random
from dataclasses import replace

import pytest
from support import messages

ALGORITHMS = ["bfs", "sssp", "cc", "scc", "bc --samples 5", "pagerank", "kcore", "cdlp"]
PARTITIONERS = ["block", "random", "metis"]
COUNTS = [1, 2, 3, 5]

# Each algorithm meets each count and each partitioner, and each count each partitioner. A start of
# mpirun or CUDA takes up to a second, so there each algorithm has one of these turns.
CASES = [
    (algorithm, count, PARTITIONERS[(i + j) % 3])
    for (i, algorithm), (j, count) in itertools.product(enumerate(ALGORITHMS), enumerate(COUNTS))
]
FEW_CASES = [
    *(
        (algorithm, COUNTS[1 + i // 3], PARTITIONERS[i % 3])
        for i, algorithm in enumerate(ALGORITHMS)
    ),
    ("bfs --direction pull", 5, "metis"),
    ("pagerank --weighted", 1, "random"),
    ("triangles", 3, "random"),
    ("lcc --weighted", 2, "metis"),
    ("leiden --weighted", 2, "block"),
]


@pytest.fixture(autouse=True)
def _graphs(yoke):
    """r.txt has hubs, dead ends, gaps in its ids and two components."""
    draw = random.Random(11)
    ids = sorted(draw.sample(range(10**6), 90))
    edges = {
        (part[int(len(part) * draw.random() ** 2)], draw.choice(part)): draw.randrange(1, 40) / 4
        for part in (ids[::2] + ids[1:60:2], ids[61::2])
        for _ in range(3 * len(part))
    }
    yoke.write("r.txt", "".join(f"{a} {b} {weight}\n" for (a, b), weight in edges.items()))
    yoke.write("tiny.txt", "1 2\n2 3\n")


def assert_same_answer(split, words, flags=""):
    """Only sums of floating-point numbers may differ, by the order of their terms."""
    whole = replace(split, ranks=(), device="cpu").column(f"graph {words}", kind=float)
    tolerance = 1e-9 if words.startswith(("bc", "pagerank", "lcc --weighted")) else 0
    found = split.column(f"graph {words} {flags}", kind=float)
    assert list(found) == list(whole)
    assert found == pytest.approx(whole, rel=tolerance, abs=tolerance)


def parts_on(device, count):
    return f"--parts {count}" if device == "cpu" else "--device cuda:" + ",".join("0" * count)


@pytest.mark.parametrize(("algorithm", "count", "partitioner"), CASES)
def test_parts_change_no_answer(yoke, algorithm, count, partitioner):
    assert_same_answer(yoke, f"{algorithm} r.txt", f"--parts {count} --partitioner {partitioner}")


@pytest.mark.parametrize(("algorithm", "count", "partitioner"), FEW_CASES)
def test_a_device_in_parts_changes_no_answer(either, algorithm, count, partitioner):
    flags = f"{parts_on(either.device, count)} --partitioner {partitioner}"
    assert_same_answer(either, f"{algorithm} r.txt --undirected", flags)


@pytest.mark.parametrize(("algorithm", "count", "partitioner"), FEW_CASES)
def test_ranks_change_no_answer(either, algorithm, count, partitioner):
    assert_same_answer(either.on_ranks(count), f"{algorithm} r.txt", f"--partitioner {partitioner}")


@pytest.mark.parametrize(("algorithm", "partitioner"), [case[::2] for case in FEW_CASES])
def test_parts_may_outnumber_vertices(either, algorithm, partitioner):
    flags = f"{parts_on(either.device, 5)} --partitioner {partitioner}"
    assert_same_answer(either, f"{algorithm} tiny.txt", flags)


@pytest.mark.parametrize(
    ("algorithm", "partitioner"), [("bc", "block"), ("cc", "random"), ("pagerank", "metis")]
)
def test_ranks_may_outnumber_vertices(either, algorithm, partitioner):
    assert_same_answer(either.on_ranks(5), f"{algorithm} tiny.txt", f"--partitioner {partitioner}")


@pytest.mark.parametrize(
    "partition", ["2\n2\n2\n0\n0\n0\n0\n", "vertex,part\n9,0\n8,0\n5,0\n4,0\n3,2\n2,2\n1,2\n"]
)
def test_a_partition_file_is_followed_and_may_leave_a_part_empty(yoke, partition):
    yoke.write("p.txt", partition)
    assert_same_answer(yoke, "sssp g.txt", "--parts 3 --partition p.txt")
    report = yoke.json("graph cc g.txt --undirected --parts 3 --partition p.txt")
    sizes = [(part["vertices"], part["ghosts"], part["arcs"]) for part in report["per_part"]]
    assert sizes == [(4, 1, 6), (0, 0, 0), (3, 2, 8)]
    assert report["edge_cut"] == 2
    assert report["balance"] == pytest.approx(11 / 7)


def test_ranks_follow_a_partition_file(either):
    either.write("p.txt", "2\n1\n2\n1\n1\n2\n1\n")
    assert_same_answer(either.on_ranks(3), "sssp g.txt", "--partition p.txt")


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        ("0\n1\n", "p.txt:2: the file ends after 2 lines, but the graph has 3 vertices"),
        ("0\n1\n0\n1\n", "p.txt:4: there are too many lines"),
        ("0\n2\n0\n", "p.txt:2: there is no part 2: this run has 2 parts"),
        ("0\n-1\n0\n", "p.txt:2: "),
        ("1 0\n7 1\n", "p.txt:2: the graph has no vertex"),
        ("1 0\n2 1\n1 1\n", "p.txt:3: vertex '1' has a part already"),
        ("1 0\n3 1\n", "vertex '2' has no part"),
        ("", "p.txt"),
    ],
)
def test_a_bad_partition_file_is_refused_with_its_line(yoke, partition, message):
    yoke.write("p.txt", partition)
    assert message in yoke.refusal("graph cc tiny.txt --parts 2 --partition p.txt")


def test_the_report_is_of_one_computation(yoke):
    words = "graph pagerank r.txt --iterations 5 --parts 3"
    once, repeated = yoke.json(words), yoke.json(f"{words} --repeat 3")
    assert once["bytes_exchanged"] == sum(part["bytes_sent"] for part in once["per_part"]) > 0
    assert repeated["bytes_exchanged"] == once["bytes_exchanged"]
    assert once["peak_bytes"] == sum(part["peak_bytes"] for part in once["per_part"])
    assert all(part["busy_seconds"] > 0 for part in once["per_part"])


def test_ranks_report_as_parts_do_and_only_once(yoke):
    words = "graph bfs r.txt --partitioner random"
    done = yoke.on_ranks(3).run(f"{words} --json")
    ranks, parts = json.loads(done.stdout), yoke.json(f"{words} --parts 3")
    for key in ("vertices", "edges", "arcs", "parts", "edge_cut", "balance", "source", "reached"):
        assert ranks[key] == parts[key]
    assert (ranks["ranks"], parts["ranks"]) == (3, 1)
    assert all(part["peak_resident_bytes"] > 2**20 for part in ranks["per_part"])
    assert messages(done.stderr) == messages(yoke.run(words).stderr)
