"""Products of tables whose rows and columns have names."""

import csv
import gzip

import pytest
import scipy.io

RATINGS = 'user,item,rating\nann,tea,2\nann,"milk, whole",-3\nbob,tea,1\nbob,jam,4\nbob,jam,1\n'


def entries(yoke, words, name="c.csv"):
    yoke.json(f"spgemm {words} -o {name}")
    with (gzip.open if name.endswith(".gz") else open)(yoke.folder / name, "rt") as file:
        header, *rows = csv.reader(file, delimiter="," if ".csv" in name else "\t")
    assert header == ["row", "column", "value"]
    return [(row, column, float(value)) for row, column, value in rows]


@pytest.mark.parametrize("more", ["", "--parts 2", "--memory 1M --repeat 2", "--precision single"])
def test_items_are_compared_by_their_names(yoke, more):
    yoke.write("r.csv", RATINGS)
    words = f"r.csv --transpose-a --keep-top 1 --drop-diagonal {more}"
    expected = [("jam", "tea", 5), ("milk, whole", "tea", -6)]
    assert entries(yoke, words) == [*expected, ("tea", "milk, whole", -6)]
    assert entries(yoke, f"{words} --rank-by value", "c.tsv.gz") == [*expected, ("tea", "jam", 5)]


def test_two_tables_are_matched_by_name_and_not_by_position(yoke):
    yoke.write("r.csv", RATINGS)
    yoke.write("prices.tsv", "tea\t10\t0.5\ntea\t9\t2\negg\t9\t7\njam\t10\t3\n")
    expected = [("ann", "9", 4), ("ann", "10", 1), ("bob", "9", 2), ("bob", "10", 15.5)]
    assert entries(yoke, "r.csv prices.tsv") == expected
    yoke.write("m.csv", "source,target\nbob,10\neve,9\n")
    assert entries(yoke, "r.csv prices.tsv --mask m.csv") == expected[3:]
    yoke.json("spgemm r.csv prices.tsv -o c.mtx")
    assert scipy.io.mmread(yoke.folder / "c.mtx").toarray().tolist() == [[4, 1], [2, 15.5]]


def test_a_table_times_itself_is_a_graph(yoke):
    yoke.write("roads.txt", "1 2 3\n2 7 4\n2 1 5\n")
    assert "--triples" in yoke.refusal("spgemm roads.txt")
    words = "roads.txt --triples --semiring min-plus"
    assert entries(yoke, words) == [("1", "1", 8), ("1", "7", 7), ("2", "2", 8)]
    assert entries(yoke, f"{words} --drop-diagonal") == [("1", "7", 7)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("r.csv", "--transpose-a"),
        ("r.csv a.mtx", "one form"),
        ("a.mtx --columns 1,2", "--triples"),
        ("big.csv", "--real"),
    ],
)
def test_what_cannot_be_matched_or_held_is_refused(yoke, words, cause):
    yoke.write("r.csv", RATINGS)
    yoke.write("big.csv", f"1,1,{2**53 + 1}\n")
    yoke.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 0\n")
    assert cause in yoke.refusal(f"spgemm {words}")
