import doctest
import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import yoke
from yoke import Matrix, Plan, spgemm


def sample(rows, cols, seed, dtype=float):
    """Small whole numbers, so that every order of adding gives the same."""
    rng = np.random.default_rng(seed)
    values = rng.integers(1, 20, (rows, cols)) * (rng.random((rows, cols)) < 0.2)
    if np.dtype(dtype).kind == "c":
        values = values * (1 + 1j * rng.integers(-2, 3, (rows, cols)))
    return sp.csr_array(values.astype(dtype))


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    np.testing.assert_array_equal(found.toarray(), expected.toarray())


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_any_format_gives_rows_of_the_same_kind(device, form, kind):
    a, b = sample(12, 16, 1), sample(16, 9, 2)
    product = spgemm(getattr(sp, f"{form}_{kind}")(a), b.asformat(form), device=device)
    assert type(product) is getattr(sp, f"{form if form == 'bsr' else 'csr'}_{kind}")
    assert_same(product, a @ b)
    product.data[:] = 0
    product.eliminate_zeros()


@pytest.mark.parametrize("left", ["bool", "int8", "uint16", "int64", "float32", "complex64"])
@pytest.mark.parametrize("right", ["bool", "int8", "float32", "float64", "complex128"])
def test_types_combine_as_in_scipy(left, right):
    a, b = sample(12, 16, 1, left), sample(16, 9, 2, right)
    expected, wide = a @ b, a.astype(complex) @ b.astype(complex)
    if expected.dtype.kind in "iu" and (expected != wide).nnz:  # SciPy has wrapped.
        expected = wide.real.astype(np.int64)
    assert_same(spgemm(a, b), expected)


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_unsorted_and_repeated_entries_are_summed_and_left_as_they_were(device, index):
    a = sp.csr_array(([1.0, 2, 3, 4], np.array([1, 0, 1, 0], index), np.array([0, 3, 4], index)))
    a.has_canonical_format = True
    assert spgemm(a, a, device=device).toarray().tolist() == [[20, 8], [8, 16]]
    assert (a.indices.tolist(), a.data.tolist()) == ([1, 0, 1, 0], [1, 2, 3, 4])


def test_columns_past_32_bits_with_a_sign_keep_their_places():
    b = sp.csr_array(([2.0], [2**31 + 5], [0, 1]), shape=(1, 2**32 - 2))
    assert spgemm(sp.csr_array([[3.0]]), b).indices.tolist() == [2**31 + 5]


@pytest.mark.parametrize("shape", [(0, 3, 2), (3, 0, 2), (3, 2, 0), (2, 2, 2)])
def test_empty_operands_give_an_empty_product(device, shape):
    a, b = sp.csr_array(shape[:2], dtype="f4"), sp.csr_array(shape[1:], dtype="f4")
    resident = spgemm(Matrix(a, device=device), Matrix(b, device=device))
    for product in (spgemm(a, b, device=device), resident.to_scipy()):
        assert (product.shape, product.nnz, product.dtype) == (shape[::2], 0, np.float32)


def test_options_agree_with_dense_arithmetic(device):
    a, b, mask = sample(20, 20, 1), sample(20, 20, 2), sample(20, 20, 3, bool)
    x, y, allowed = a.toarray(), b.toarray(), mask.toarray()

    def check(expected, **options):
        np.testing.assert_array_equal(spgemm(a, b, device=device, **options).toarray(), expected)

    sums = np.where(x, x, np.inf)[:, :, None] + np.where(y, y, np.inf)
    check(np.nan_to_num(sums.min(axis=1), posinf=0), semiring="min-plus")
    check((x[:, :, None] * y).max(axis=1), semiring="max-times")
    check(np.minimum(x[:, :, None], y).max(axis=1), semiring="max-min")
    check(x @ y > 0, semiring="or-and")
    check(x.T @ y, transpose_a=True)
    check(x @ y.T, transpose_b=True, deterministic=True)
    check(x @ y * allowed, mask=mask)
    check(x @ y * ~allowed, mask=Matrix(mask, dtype="f4"), complement_mask=True)
    check(x @ y * (x @ y >= 99), drop_below=99)
    best = spgemm(a, b, keep_top=1, device=device)
    np.testing.assert_array_equal(best.sum(axis=1), (x @ y).max(axis=1))


def test_entries_that_cancel_stay_unless_dropped():
    a, b = sp.csr_array([[1.0, -1]]), sp.csr_array([[1.0], [1]])
    assert (spgemm(a, b).nnz, spgemm(a, b, drop_zeros=True).nnz) == (1, 0)


def test_a_matrix_is_a_copy_and_its_products_stay_resident(device):
    a = sample(20, 20, 1)
    cube = a @ a @ a
    resident = Matrix(a, device=device)
    a.indices[:] = 10**6
    product = spgemm(spgemm(resident, resident), resident)
    assert (product.device, product.shape, product.nnz) == (device, (20, 20), cube.nnz)
    product.to_scipy().indices[:] = 0
    assert_same(pickle.loads(pickle.dumps(product)).to_scipy(), cube)
    assert np.asarray(product.data).sum() == cube.sum()


def test_a_plan_follows_new_values_and_refuses_a_new_pattern(device):
    a, b = sample(20, 20, 1), sample(20, 20, 2)
    plan = Plan(a, b, device=device)
    assert_same(plan.matrix.to_scipy(), a @ b)
    assert_same(plan.update(Matrix(2 * a), b).to_scipy(), 2 * a @ b)
    with pytest.raises(yoke.InputError, match="another pattern"):
        plan.update(b, b)
    with pytest.raises(yoke.InputError, match="own product"):
        plan.update(plan.matrix, b)


def test_a_long_product_on_the_cpu_is_filled_in_slices_that_make_the_whole():
    column = np.arange(1.0, 701)[:, None]
    a = sp.csr_array(column * np.ones(700))
    seen = []
    product = spgemm(a, a, device="cpu", threads=1, progress=seen.append)
    np.testing.assert_array_equal(product.toarray(), column * np.full(700, column.sum()))
    assert {(progress.unit, progress.total) for progress in seen} <= {("rows", 700)}


def test_a_memory_cap_holds_for_its_own_call_only():
    a = sample(300, 300, 1)
    with pytest.raises(MemoryError) as raised:
        spgemm(a, a, memory=10_000, device="cpu")
    assert isinstance(raised.value, yoke.OutOfMemoryError)
    assert_same(spgemm(a, a, device="cpu"), a @ a)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("index", [-1, 10**6])
def test_an_index_out_of_range_is_refused(form, index):
    a = sample(20, 20, 1).asformat(form)
    (a.col if form == "coo" else a.indices)[3] = index
    with pytest.raises(yoke.InputError, match="a is malformed"):
        spgemm(a, a)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda a: spgemm(a, a[:3]), "3"),
        (lambda a: spgemm(a, a, mask=a[:3]), "mask"),
        (lambda a: spgemm(a, a, complement_mask=True), "needs a mask"),
        (lambda a: spgemm(a, a, semiring="tropical"), "'min-plus'"),
        (lambda a: spgemm(a, a, keep_top=0), "keep_top"),
        (lambda a: spgemm(a, sp.coo_array(np.ones(20))), "two dimensions"),
        (lambda a: spgemm(a.astype(np.longdouble), a), "astype"),
        (lambda a: spgemm(a.astype(int) * 2**50, a.astype(int)), r"2\^53"),
        (lambda a: spgemm(a * 1j, a, keep_top=1), "complex"),
        (lambda a: Plan(a * 1j, a), "give complex matrices to spgemm"),
        (lambda a: Matrix(a, dtype=int), "float32 or float64"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, words):
    with pytest.raises(yoke.InputError, match=words):
        call(sample(20, 20, 1))


def test_a_dense_array_is_refused():
    with pytest.raises(TypeError, match="sparse matrix"):
        spgemm(np.eye(2), np.eye(2))


@pytest.mark.parametrize(
    "documented", [spgemm, Plan, Matrix, yoke.galerkin, yoke.GalerkinPlan, yoke.markov_clustering]
)
def test_the_examples_in_a_docstring_are_right(documented):
    examples = doctest.DocTestParser().get_doctest(documented.__doc__, {}, "docstring", None, None)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0
    assert failed == 0
