"""Galerkin products, complex values, plans from bare arrays, and the operators of Matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
from test_spgemm import assert_same, sample
from test_spgemm_pruning import draw

import yoke
from yoke import GalerkinPlan, Matrix, Plan, galerkin, spgemm


def shuffled(matrix):
    """The same CSR or BSR matrix, with each row backwards."""
    starts = matrix.indptr
    order = np.concatenate([np.arange(*starts[i : i + 2])[::-1] for i in range(len(starts) - 1)])
    return type(matrix)((matrix.data[order], matrix.indices[order], starts), shape=matrix.shape)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "complex128"])
@pytest.mark.parametrize(("in_a", "in_p", "coarse"), [(4, 2, 40), (9, 6, 100), (20, 20, 700)])
def test_a_galerkin_product_is_that_of_two_products(device, dtype, in_a, in_p, coarse):
    a = (draw(900, 900, in_a, 1) * (1 + 2j if dtype == "complex128" else 1)).astype(dtype)
    p, r = draw(900, coarse, in_p, 2, dtype=dtype), draw(30, 900, 12, 3, dtype=dtype)
    for given, meant in ((None, p.T), (r, r)):
        found = galerkin(a, p, given, device=device)
        assert_same(found, meant @ a @ p)
        np.testing.assert_array_equal(found.indices, spgemm(meant, spgemm(a, p)).indices)


@pytest.mark.parametrize("unknowns", [1, 2, 3, 4])
def test_blocks_come_back_as_blocks(device, unknowns):
    def blocked(pattern, shape):
        values = np.random.default_rng(1).integers(-3, 4, (pattern.nnz, *shape)) * 1.0
        size = np.multiply(pattern.shape, shape)
        return shuffled(sp.bsr_array((values, pattern.indices, pattern.indptr), shape=size))

    a = blocked(draw(50, 50, 4, 1), (unknowns, unknowns))
    p = blocked(draw(50, 9, 2, 2), (unknowns, 3))
    for found, expected in (
        (galerkin(a, p, device=device), p.T @ a @ p),
        (spgemm(a, p, device=device), a @ p),
        (spgemm(p, a, transpose_a=True, device=device), p.T @ a),
    ):
        assert (type(found), found.blocksize) == (sp.bsr_array, expected.blocksize)
        assert_same(found, expected)
    best = spgemm(a, p, keep_top=1, device=device)
    assert (best.format, np.diff(best.tocsr().indptr).max()) == ("bsr", 1)


def banded(rows, cols, per_row, reach, seed):
    """Each row's columns lie within `reach` of the diagonal. A stretch of rows is empty."""
    rng = np.random.default_rng(seed)
    row = np.repeat(np.arange(rows), per_row)
    row = row[(row < rows // 5) | (row > rows // 2)]
    column = (row * cols // rows + rng.integers(-reach, reach, row.size)).clip(0, cols - 1)
    return sp.csr_array((rng.normal(size=row.size), (row, column)), shape=(rows, cols))


def assert_same_bits(found, expected):
    assert found.shape == expected.shape
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


@pytest.mark.parametrize("order", ["banded", "backwards", "scattered", "dense first"])
def test_a_galerkin_product_of_many_rounds_has_the_bits_of_two_products(order):
    a, p = banded(60_000, 60_000, 3, 50, 1), banded(60_000, 30_000, 2, 9, 2)
    r = banded(30_000, 60_000, 7, 60_000 if order == "scattered" else 200, 3)
    if order == "backwards":
        r = r[::-1]
    elif order == "dense first":
        r = sp.vstack([r[:6000], sp.csr_array((9000, 60_000))], "csr")
    expected = spgemm(r, spgemm(a, p, device="cpu"), device="cpu")
    for threads in (1, 2):
        assert_same_bits(galerkin(a, p, r, device="cpu", threads=threads), expected)


def test_short_rows_are_sorted_whatever_their_span():
    columns = [5, 70_000, 40_000, 7_232, 72_767, 72_768, 7_231, 0, 65_535, 65_536]
    for count in range(2, 9):
        for first in range(len(columns) - count + 1):
            some = columns[first : first + count]
            row = sp.csr_array((np.array(some, float), some, [0, count]), shape=(1, 80_000))
            found = Matrix(row, device="cpu").to_scipy()
            assert found.indices.tolist() == found.data.tolist() == sorted(some)


def test_a_galerkin_product_on_the_cpu_holds_only_a_band_of_a_p():
    a = sp.diags_array([1.0] * 9, offsets=range(-40, 41, 10), shape=(200_000,) * 2, format="csr")
    rows = np.arange(200_000)
    p = sp.csr_array((np.ones(rows.size), (rows, rows // 10)))
    cap = 12 * (a @ p).nnz // 2
    found = galerkin(a, p, p.T.tocsr(), device="cpu", threads=1, memory=cap)
    assert (found != p.T @ a @ p).nnz == 0


@pytest.mark.parametrize(("fine", "coarse"), [(2, 3), (3, 3), (3, 6), (6, 6), (2, 5)])
def test_blocks_give_the_bits_of_their_entries(fine, coarse):
    def blocked(pattern, shape):
        values = np.random.default_rng(1).normal(size=(pattern.nnz, *shape))
        size = np.multiply(pattern.shape, shape)
        return sp.bsr_matrix((values, pattern.indices, pattern.indptr), shape=size)

    a = blocked(banded(2000, 2000, 3, 20, 1), (fine, fine))
    p = blocked(banded(2000, 300, 2, 4, 2), (fine, coarse))
    r = blocked(banded(400, 2000, 12, 50, 3), (coarse, fine))
    for given, meant in ((None, p.T), (shuffled(r), r)):
        found = galerkin(a, p, given, device="cpu", threads=1)
        assert (type(found), found.blocksize) == (sp.bsr_matrix, (coarse, coarse))
        assert_same_bits(found.tocsr(), galerkin(a.tocsr(), p.tocsr(), meant.tocsr(), device="cpu"))
    with pytest.raises(yoke.InputError, match="R A P"):
        galerkin(a, p, blocked(banded(9, 90, 2, 9, 4), (coarse, fine)), device="cpu")
    p.indices[1] = p.indices[0]
    assert abs(galerkin(a, p, r, device="cpu") - r @ a @ p).max() < 1e-11
    p.indices[0] = 300
    with pytest.raises(yoke.InputError, match="p is malformed"):
        galerkin(a, p, device="cpu")


def test_a_galerkin_plan_follows_new_values(device):
    a, p = sample(30, 30, 1), sample(30, 8, 2)
    plan = GalerkinPlan(a, p, device=device)
    expected = p.T @ a @ p
    assert_same(plan.matrix.to_scipy(), expected)
    assert_same(plan.update(a, 3 * p.data).to_scipy(), 9 * expected)
    p.data[:] = 0
    assert_same(plan.update(2 * a.data).to_scipy(), 18 * expected)
    with pytest.raises(yoke.InputError, match="another pattern"):
        plan.update(sample(30, 30, 3))
    with pytest.raises(yoke.InputError, match="leave r out"):
        plan.update(a, r=p.T)
    p, r = sample(30, 8, 2), sample(5, 30, 3)
    assert_same(GalerkinPlan(a, p, r, device=device).update(a, r=2 * r).to_scipy(), 2 * r @ a @ p)
    with pytest.raises(yoke.InputError, match="R A P"):
        galerkin(a, p, p)


@pytest.mark.parametrize(
    ("per_row", "length", "cols"),
    [(3, 3, 900), (8, 12, 900), (12, 12, 40), (30, 30, 700), (20, 60, 2_000_000), (150, 200, 9000)],
)
def test_complex_products_of_every_size_of_row(device, per_row, length, cols):
    def draw_complex(*arguments):
        matrix = draw(*arguments).astype(complex)
        matrix.data.imag = np.roll(matrix.data.real, 1)
        return matrix

    a, b = draw_complex(60, 400, per_row, 1), draw_complex(400, cols, length, 2)
    mask = draw_complex(60, cols, 30, 3)
    mask.data[:] = 1
    expected = a @ b
    assert (spgemm(a, b, device=device) != expected).nnz == 0
    masked = spgemm(a.T, b, transpose_a=True, mask=mask, deterministic=True, device=device)
    assert (masked != expected * mask).nnz == 0


@pytest.mark.parametrize("form", ["csr", "unsorted", "csc", "coo", "bsr", "resident"])
def test_a_plan_takes_values_in_the_order_of_its_operands_data(device, form):
    a = sample(20, 20, 1)
    if form != "resident":
        a = shuffled(a) if form == "unsorted" else a.asformat(form)
    plan = Plan(*[Matrix(a, device=device) if form == "resident" else a] * 2, device=device)
    new = a.copy()
    new.data = np.arange(a.data.size, dtype=float).reshape(a.data.shape)
    assert_same(plan.update(new.data, new.data).to_scipy(), new @ new)
    assert_same(plan.update(a, new.data.astype(int)).to_scipy(), a @ new)
    with pytest.raises(yoke.InputError, match="shape"):
        plan.update(new.data[1:], new.data)


def test_bare_values_are_refused_once_their_order_is_in_doubt():
    a = shuffled(sample(20, 20, 1))
    plan = Plan(a, a)
    a.sort_indices()
    with pytest.raises(yoke.InputError, match="reordered"):
        plan.update(a.data, a.data)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "complex128"])
@pytest.mark.parametrize("width", [(), (0,), (1,), (23,)])
def test_a_matrix_multiplies_dense_arrays_on_either_side(device, dtype, width):
    a = sample(12, 16, 1, "float32")
    resident = Matrix(a, device=device)
    dense = np.random.default_rng(2).integers(-9, 9, (16, *width)) * (1j if "x" in dtype else 1)
    dense = np.asfortranarray(dense, dtype)
    for found, expected in ((resident @ dense, a @ dense), (dense.T @ resident.T, dense.T @ a.T)):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_array_equal(found, expected)
    with pytest.raises(yoke.InputError, match="shapes do not match"):
        resident @ dense[1:]


def test_a_matrix_multiplies_sparse_ones_where_it_is(device):
    a, b = sample(12, 16, 1), sample(12, 9, 2)
    resident = Matrix(a, device=device)
    product = resident.T @ Matrix(b, device=device)
    assert (product.device, resident.T.shape) == (device, (16, 12))
    assert_same(product.to_scipy(), a.T @ b)
    assert_same((resident @ a.T).to_scipy(), a @ a.T)
    assert_same(b.T @ resident, b.T @ a)


@pytest.mark.parametrize("dtype", ["float64", "float16", "int64", "complex64"])
@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "bsr"])
def test_tensors_come_back_in_kind(device, layout, dtype):
    torch = pytest.importorskip("torch")
    dense = torch.as_tensor(sample(12, 12, 1).toarray() % 4).to(getattr(torch, dtype))
    blocks = (2, 2) if layout == "bsr" else None
    a = dense.to_sparse(layout=getattr(torch, f"sparse_{layout}"), blocksize=blocks).to(device)
    product = spgemm(a, a)
    assert (product.layout, product.dtype, product.device) == (a.layout, a.dtype, a.device)
    np.testing.assert_array_equal(product.cpu().to_dense().numpy(), dense.numpy() @ dense.numpy())


def test_dense_tensors_stay_on_their_device_and_gradients_are_not_lost(device):
    torch = pytest.importorskip("torch")
    dense = torch.as_tensor(sample(12, 12, 1).toarray(), device=device)
    resident = Matrix(dense.to_sparse(), device=device)
    assert torch.equal(resident @ dense.T, dense @ dense.T)
    assert torch.equal(resident @ dense[0], dense @ dense[0])
    with pytest.raises(yoke.InputError, match="gradient"):
        resident @ dense.requires_grad_()


@pytest.mark.parametrize("per_row", [1, 60])
def test_a_plan_under_a_sparse_mask_has_the_entries_of_the_masked_product(device, per_row):
    a, b, mask = draw(80, 300, 4, 1), draw(300, 5000, 600, 2), draw(80, 5000, per_row, 3)
    plan = Plan(a, b, mask=mask, device=device)
    expected = spgemm(a, b, mask=mask, device="cpu")
    assert 0 < expected.nnz < mask.nnz
    np.testing.assert_array_equal(plan.matrix.indices, expected.indices)
    assert_same(plan.matrix.to_scipy(), expected)
    assert_same(plan.update(2 * a.data, b).to_scipy(), 2 * expected)


@pytest.mark.cuda
def test_a_large_product_reaches_scipy_in_slices(gpu):
    rng = np.random.default_rng(1)
    left, right = rng.integers(1, 9, (7500, 2)) * 1.0, rng.integers(1, 9, (2, 7000)) * 1.0
    found = spgemm(sp.csr_array(left), sp.csr_array(right), device=gpu)
    assert np.array_equal(found.indptr, 7000 * np.arange(7501))
    assert (found.indices.reshape(-1, 7000) == np.arange(7000)).all()
    assert np.array_equal(found.data.reshape(-1, 7000), left @ right)
