"""Public matrices: their published products, and the corners of the Matrix Market format."""

import csv

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from support import DATA

SPARSE = DATA / "sparse"
FORMAT = SPARSE / "format"

pytestmark = pytest.mark.usefixtures("data")


def check_published(yoke, row):
    transposed = row["product"] == "A*A^T"
    report = yoke.json(f"spgemm -o c.npz {'--transpose-b' * transposed}", SPARSE / row["file"])
    c = scipy.sparse.load_npz(yoke.folder / "c.npz")
    assert report["nnz"] == c.nnz == int(row["product_nnz"])
    assert report["sum"] == pytest.approx(float(row["product_sum"]), rel=1e-9)
    assert np.linalg.norm(c.data) == pytest.approx(float(row["product_frobenius"]), rel=1e-9)

    a = scipy.sparse.csr_matrix(scipy.io.mmread(SPARSE / row["file"]), dtype=float)
    b = a.T if transposed else a
    assert c.has_canonical_format
    assert (abs(c - a @ b) > 1e-12 * abs(a) @ abs(b)).nnz == 0


@pytest.fixture
def published():
    with (SPARSE / "expected.tsv").open() as file:
        return {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}


def test_every_published_product(yoke, published):
    assert published
    for row in published.values():
        check_published(yoke, row)


def test_a_product_with_very_long_rows_on_each_device(either, published):
    check_published(either, published["real/rajat01.mtx"])


def as_read(yoke, path, cols):
    """The matrix in a file, as its product with the identity."""
    scipy.sparse.save_npz(yoke.folder / "eye.npz", scipy.sparse.eye(cols, format="csr"))
    yoke.run("spgemm -o read.npz", path, "eye.npz")
    return scipy.sparse.load_npz(yoke.folder / "read.npz")


def diagonal(*values):
    return np.diag(np.array(values, dtype=float))


def column(*values):
    return np.array([values], dtype=float).T


# Valid files that SciPy does not read, or not in every version.
MEANT = {
    "vector_array": column(101, 202, 0, 404),
    "vector_coordinate": column(101, 202, 0, 404),
    "vector_coordinate_dupes": column(101, 202, 0, 404),
    "permissive_banner_leading_spaces_eye3": diagonal(1, 1, 1),
    "permissive_banner_one_percent_eye3": diagonal(1, 1, 1),
    "permissive_lines_indented": diagonal(1),
    "overflow_value_gt_int32": diagonal(0, 2**33, 0),
    "overflow_value_gt_int64": diagonal(1, 2**31, 19223372036854775808),
}

# Each file that must be refused, less its first word, with the line and the cause.
REFUSED = {
    "bad_banner": (1, "banner is missing"),
    "bad_banner_2": (1, "banner is missing"),
    "bad_field": (1, "field is '____'"),
    "bad_format": (1, "format is '____'"),
    "bad_object": (1, "object is '___'"),
    "bad_symmetry": (1, "symmetry is '___'"),
    "bad_value": (3, "'not_a_double' is not a number"),
    "bad_value_2": (5, "'foooooo' is not a number"),
    "bad_value_3": (4, "'ffsafdsafas' is not a number"),
    "bad_value_4": (4, "'ffsafdsafas' is not a whole number"),
    "dimensions_out_of_range_1": (3, "rows '-3' is negative"),
    "dimensions_out_of_range_2": (3, "columns '-3' is negative"),
    "dimensions_out_of_range_3": (3, "entries '-3' is negative"),
    "indices_out_of_range_1": (5, "row 5000, but the header declares 7"),
    "indices_out_of_range_2": (6, "column 2000, but the header declares 7"),
    "indices_out_of_range_3": (5, "row 0, but Matrix Market counts from 1"),
    "indices_out_of_range_4": (6, "column 0, but Matrix Market counts from 1"),
    "indices_out_of_range_5": (5, "row '-1' is negative"),
    "indices_out_of_range_6": (6, "column '-2' is negative"),
    "matrix_coord_too_long": (7, "3 entries, but the file goes on to 4"),
    "symmetry_vector": (1, "a vector cannot be symmetric"),
    "truncated_header_1": (2, "ends before the line that gives its size"),
    "truncated_header_2": (1, "symmetry is missing"),
    "truncated_line_1": (5, "cut off"),
    "truncated_line_2": (5, "cut off"),
    "truncated_lines": (4, "ends after 2 of the 12 entries"),
    "vector_array_too_long": (7, "4 entries, but the file goes on to 5"),
    "vector_coord_too_long": (6, "3 entries, but the file goes on to 4"),
    "vector_index_out_of_range_1": (4, "row 0, but Matrix Market counts from 1"),
    "vector_index_out_of_range_2": (4, "row 200, but the header declares 4"),
    "vector_negative_length": (2, "rows '-4' is negative"),
    "dim_gt_int64": (2, "too large"),
    "index_gt_int64": (6, "too large"),
    "value_gt_float128": (4, "'1E9999' is not a finite number"),
    "value_gt_float64": (4, "'1E310' is not a finite number"),
}


def short_name(path):
    return path.stem.partition("_")[2]


def is_complex(path):
    return b" complex " in path.read_bytes().partition(b"\n")[0]


def is_refused(path):
    return path.parent.name == "invalid" or short_name(path) in REFUSED


def samples(keep):
    paths = [path for path in sorted(FORMAT.rglob("*.mtx*")) if keep(path)]
    return pytest.mark.parametrize("path", paths or [None], ids=lambda path: path and path.name)


@samples(lambda path: not is_refused(path) and not is_complex(path))
def test_a_real_file_reads_as_its_authors_meant(yoke, path):
    meant = scipy.sparse.csr_matrix(
        MEANT[path.stem] if path.stem in MEANT else scipy.io.mmread(path), dtype=float
    )
    read = as_read(yoke, path, meant.shape[1])
    assert read.shape == meant.shape
    assert (read != meant).nnz == 0


@samples(is_complex)
def test_a_complex_file_is_refused(yoke, path):
    assert f"{path}:1: complex values" in yoke.refusal("spgemm", path)


@samples(is_refused)
def test_an_invalid_file_is_refused_with_its_line_and_cause(yoke, path):
    line, cause = REFUSED[short_name(path)]
    message = yoke.refusal("spgemm", path)
    assert f"{path}:{line}: " in message
    assert cause in message
