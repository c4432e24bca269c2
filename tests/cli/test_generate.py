"""The example graphs and matrices, which must not change: published figures rest on them."""

import re
import zlib

import numpy as np
import pytest
import scipy.io
import scipy.sparse


# From an independent NumPy version of the same definitions. The checksum adds up
# row * column * weight over the arcs.
@pytest.mark.parametrize(
    ("name", "arcs", "checksum"),
    [
        ("kron-10", 21028, 760990040032),
        ("kron-11", 45534, 5787906987240),
        ("urand-10", 32254, 1077765850798),
        ("road-10", 2764, 118751441670),
        ("road-11", 5584, 1006157369244),
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_name_means_one_graph(yoke, name, arcs, checksum, threads):
    report = yoke.json(f"generate {name} --threads {threads} -o out.mtx")
    matrix = scipy.sparse.coo_matrix(scipy.io.mmread(yoke.folder / "out.mtx"), dtype=np.int64)
    assert report["vertices"] == matrix.shape[0] == 2 ** int(name[-2:])
    assert report["arcs"] == 2 * report["edges"] == matrix.nnz == arcs
    assert (matrix.data * matrix.row * matrix.col).sum() == checksum


# From the same NumPy version. The checksum is the CRC-32 of the offsets, columns and values.
@pytest.mark.parametrize(
    ("name", "rows", "entries", "checksum"),
    [
        ("lap7-1", 1, 1, 0x05883EB1),
        ("lap7-9", 729, 4617, 0xB38579AB),
        ("lap27-8", 512, 10648, 0x8EE81AC9),
        ("fem-6", 648, 36864, 0x3E7466A7),
        ("er-11", 2048, 16355, 0x72E2BAE3),
        ("rmat-12", 4096, 14999, 0x0F8FB06C),
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_name_means_one_matrix(yoke, name, rows, entries, checksum, threads):
    report = yoke.json(f"generate {name} --threads {threads} -o out.npz")
    matrix = scipy.sparse.load_npz(yoke.folder / "out.npz")
    assert (report["rows"], report["cols"], report["nnz"]) == (rows, rows, entries)
    arrays = [matrix.indptr, matrix.indices, matrix.data]
    assert zlib.crc32(b"".join(array.tobytes() for array in arrays)) == checksum


def test_every_kind_of_file_holds_the_same_graph(yoke):
    names = ["k.mtx", "k.mtx.gz", "k.mtx.zst", "k.npz"]
    for name in names:
        yoke.run(f"generate kron-8 -o {name}")
    lengths = [list(yoke.column(f"graph sssp {name}").values()) for name in names]
    assert lengths == [lengths[0]] * len(names)
    difference = scipy.sparse.load_npz(yoke.folder / "k.npz") - scipy.io.mmread(
        yoke.folder / "k.mtx"
    )
    assert difference.count_nonzero() == 0


def test_the_smallest_graph_is_one_vertex(yoke):
    yoke.run("generate kron-0 -o one.mtx")
    assert yoke.column("graph pagerank one.mtx", kind=float) == {"1": pytest.approx(1)}


@pytest.mark.parametrize(
    "name", ["kron", "kron-", "kron-1x", "kron--1", "kron-32", "mesh-4", "fem-1128", "er-32"]
)
def test_an_unknown_name_is_refused(yoke, name):
    assert re.search(f"no example (graph |matrix )?'{name}'", yoke.refusal(f"generate {name}"))


def test_a_graph_that_cannot_fit_is_refused_with_its_whole_size(yoke):
    assert "768 GiB" in yoke.refusal("generate kron-31 --memory 1G", status=1)
