"""Bad files and bad usage. `refusal` also checks that an earlier output file stays whole."""

import gzip
import os
import re

import pytest

BANNER = "%%MatrixMarket matrix coordinate real general\n"
PACKED = gzip.compress("".join(f"{i} {i * i}\n" for i in range(999)).encode())

# The file's name, its content, the place of the fault, and something that the cause must name.
BAD_FILES = [
    ("cut.mtx", BANNER + "3 3 3\n1 2 1.000\n2 3 1.000\n", "cut.mtx:4", "2 of the 3"),
    ("mid-line.mtx", BANNER + "3 3 2\n1 2 1.00000\n2", "mid-line.mtx:4", "cut off"),
    ("extra.mtx", BANNER + "3 3 1\n1 2 1\n2 3 1\n", "extra.mtx:4", "goes on"),
    ("range.mtx", BANNER + "3 3 2\n1 2 1\n2 77 1\n", "range.mtx:4", "77"),
    ("zero.mtx", BANNER + "3 3 1\n0 2 1\n", "zero.mtx:3", "counts from 1"),
    ("number.mtx", BANNER + "3 3 2\n1 2 1\n2 3 1.5x\n", "number.mtx:4", "1.5x"),
    ("promise.mtx", BANNER + "3 3 999999999999\n1 2 1\n", "promise.mtx:2", "999999999999"),
    ("oblong.mtx", BANNER + "3 4 1\n1 2 1\n", "oblong.mtx:2", "square"),
    ("range.gr", "p sp 3 2\na 1 2 1\na 2 3400 1\n", "range.gr:3", "3400"),
    ("cut.gr", "p sp 3 3\na 1 2 1000000\na 2 3 1000000\n", "cut.gr:3", "2 of the 3"),
    ("range.graph", "2 1\n2\n9\n", "range.graph:3", "9"),
    ("short.txt", "1 2 1\n2 3 1\n4\n", "short.txt:3", "target is missing"),
    ("number.txt", "1 2 1\n2 3 1\n3 4 heavy\n", "number.txt:3", "heavy"),
    ("nan.txt", "1 2 1\n2 3 nan\n", "nan.txt:2", "nan"),
    ("negative.txt", "1 2 1\n2 3 -4\n", "negative.txt:2", "negative"),
    ("cut.txt.gz", PACKED[: len(PACKED) // 2], r"cut.txt.gz:\d+", "cut off"),
    ("cut.npz", b"PK\x03\x04 and no more", "cut.npz", "cut off"),
    ("empty.txt", "", "empty.txt:1", "no edges"),
]


@pytest.mark.parametrize(
    ("name", "content", "place", "cause"), BAD_FILES, ids=[case[0] for case in BAD_FILES]
)
def test_a_bad_file_is_refused_with_its_place_and_cause(yoke, name, content, place, cause):
    yoke.write(name, content)
    algorithm = "bc --weighted" if cause == "negative" else "sssp"
    message = yoke.refusal(f"graph {algorithm} {name} --source 1").splitlines()[-1]
    assert re.match(rf"yoke: {place}: .*{cause}", message), message


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bfs missing.txt", "missing.txt: "),
        ("bfs . --source 1", ".: "),
        ("bfs g.txt --vertices missing.v", "missing.v: "),
        ("bfs g.txt --source 6", "g.txt: --source '6' is not a vertex"),
        ("bc g.txt --source 01", "g.txt: --source '01' is not a vertex"),
        ("pagerank g.txt --personalize g.txt.missing", "g.txt.missing: "),
        ("walk g.txt", "'walk' is not one of bfs, sssp"),
        ("bfs", "FILE is required"),
        ("bfs g.txt --frobnicate", "--frobnicate; see `yoke graph --help`"),
        ("bfs g.txt --damping 0.5", "--damping is for pagerank, not for bfs"),
        ("cc g.txt --source 1", "--source is for bfs, sssp and bc, not for cc"),
        ("bc g.txt --parents", "--parents is for bfs and sssp, not for bc"),
        ("bc g.txt --source 1 --samples 2", "not both"),
        ("bc g.txt --seed 4", "--samples"),
        ("pagerank g.txt --iterations 3 --tolerance 1e-3", "not both"),
        ("pagerank g.txt --damping 1.5", "--damping: '1.5' is not a number from 0 to 1"),
        ("pagerank g.txt --tolerance nan", "--tolerance: 'nan'"),
        ("cdlp g.txt --iterations -1", "--iterations: '-1' is not a whole number"),
        ("cc g.txt --threads 0", "--threads: '0'"),
        ("cc g.txt --repeat 2x", "--repeat: '2x'"),
        ("cc g.txt --memory lots", "--memory: 'lots' is not a size"),
        ("cc g.txt --format xml", "--format: 'xml'"),
        ("cc g.txt --device tpu", "--device: 'tpu'"),
        ("cc g.txt --device cuda:", "--device: ''"),
        ("cc g.txt --device cuda --parts 2", "--device cuda:0,1"),
        ("cc g.txt --parts 257", "--parts: '257'"),
        ("cc g.txt --partitioner best", "--partitioner: 'best'"),
        ("cc g.txt --partitioner metis --partition p.txt", "not both"),
        ("truss missing.txt --device cuda:0,1", "split into parts"),
        ("mst g.txt --parts 2", "split into parts"),
        ("cc g.txt -o ./g.txt", "this is an input"),
        ("cc g.txt -o out.xlsx", "does not write this result as .xlsx; name it .csv or .tsv"),
        ("cc g.txt -o out.JSON.gz", "does not write this result as .json"),
        ("cc g.txt --directed --undirected", "not both"),
        ("cc g.txt -o - --json", "cannot both have standard output"),
    ],
)
def test_bad_usage_is_explained(yoke, arguments, message):
    assert message in yoke.refusal(f"graph {arguments}")


@pytest.mark.parametrize(
    "words", ["graph cc -", "graph pagerank g.txt --personalize -", "spgemm -"]
)
def test_the_file_on_standard_input_is_not_overwritten(yoke, words):
    yoke.write("in.txt", "1 2\n")
    with (yoke.folder / "in.txt").open() as file:
        assert "this is an input" in yoke.refusal(f"{words} -o in.txt", stdin=file)


@pytest.mark.parametrize(
    "words",
    [
        "geo predict g.txt --model g.txt --grid 5x5 -o map.xlsx",
        "geo simulate --points 9 -o field.nc",
        "geo fit g.txt -o model.csv",
        "geo fit g.txt -o model.json.gz",
        "geo fit g.txt -o model.json --report fit.pdf",
        "spgemm g.txt -o c.mat",
        "generate kron-4 -o k.graphml",
    ],
)
def test_an_output_is_not_named_for_a_format_that_it_lacks(yoke, words):
    assert "does not write this result as" in yoke.refusal(words)


def test_an_unknown_id_to_restart_from_is_refused_with_its_line(yoke):
    yoke.write("p.txt", "1 1\n66 1\n")
    assert re.search("p.txt:2: .*66", yoke.refusal("graph pagerank g.txt --personalize p.txt"))


@pytest.mark.parametrize("path", ["no-folder/out.tsv", "."])
def test_the_output_path_is_checked_before_the_input_is_read(yoke, path):
    assert yoke.refusal(f"graph cc missing.txt -o {path}").startswith(f"yoke: {path}: ")


def test_cuda_without_a_gpu_is_a_failure_and_not_a_fallback(yoke):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "GPU" in yoke.refusal("graph cc g.txt --device cuda", status=1, env=hidden)
    assert " on cpu " in yoke.run("graph cc g.txt --device auto", env=hidden).stdout


def test_parts_choose_the_cpu(yoke):
    report = yoke.json("graph bfs g.txt --device auto --parts 2 --partitioner block")
    assert (report["device"], report["parts"]) == ("cpu", 2)


def test_too_little_memory_says_how_much_was_needed(either):
    either.run("generate road-12 -o road.mtx")
    message = either.refusal("graph pagerank road.mtx --memory 1K", status=1)
    assert re.search(r"[\d.]+ KiB.* 1 KiB", message), message


def test_the_reported_peak_is_enough_memory(yoke):
    peak = yoke.json("graph pagerank g.txt")["peak_bytes"]
    assert yoke.json(f"graph pagerank g.txt --memory {peak} -o out.tsv")["peak_bytes"] == peak


def test_no_command_is_bad_usage(yoke):
    assert "graph" in yoke.run("", status=2).stderr
    assert "grpah" in yoke.run("grpah bfs g.txt", status=2).stderr


@pytest.mark.parametrize("command", ["graph", "generate"])
def test_help_ends_with_an_example(yoke, command):
    assert (
        yoke.run(f"{command} --help")
        .stdout.rstrip()
        .splitlines()[-1]
        .startswith(f"  yoke {command} ")
    )


def test_version(yoke):
    assert re.fullmatch(r"yoke \d+\.\d+\.\d+\n", yoke.run("--version").stdout)
