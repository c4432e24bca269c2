"""Products that keep their best entries, against a selection from the whole product."""

import numpy as np
import pytest
import scipy.sparse as sp

import yoke
from yoke import spgemm


def draw(rows, cols, per_row, seed, *, skew=1.0, dtype=float):
    """Small whole numbers of both signs, and zeros, so that sums are exact and many are tied."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(0, 2 * per_row, rows) * (rng.random(rows) < 0.9)
    columns = (cols * rng.random(lengths.sum()) ** skew).astype(int)
    values = rng.integers(-3, 4, len(columns)).astype(dtype)
    return sp.csr_array((values, (np.repeat(np.arange(rows), lengths), columns)), (rows, cols))


def selected(whole, keep_top=None, rank_by="magnitude", drop_below=0, drop_diagonal=False):
    rows = np.repeat(np.arange(whole.shape[0]), np.diff(whole.indptr))
    stays = (abs(whole.data) >= drop_below) & ~(drop_diagonal & (rows == whole.indices))
    rows, columns, values = rows[stays], whole.indices[stays], whole.data[stays]
    score = {"magnitude": abs(values), "value": values, "least": -values}[rank_by]
    order = np.lexsort((-score, rows))  # It is stable, so ties stay in the order of the columns.
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    best = np.sort(order[places < (keep_top or whole.shape[1])])
    return rows[best], columns[best], values[best]


def assert_entries(found, expected):
    entries = found.tocoo()
    for one, other in zip((entries.row, entries.col, entries.data), expected, strict=True):
        np.testing.assert_array_equal(one, other)


# Each kind takes another way through the kernels: A's rows, its row length, and B's shape.
KINDS = {
    "short rows": (300, 4, (300, 300, 4)),
    "dense rows": (12, 12, (30, 40_000, 9000)),
    "wide and scattered": (8, 60, (400, 3_000_000, 400)),
    "wide and clustered": (8, 60, (400, 3_000_000, 400, 12)),
    "long rows of A": (6, 500, (2000, 50_000, 40)),
}
RULES = [
    {"keep_top": 1},
    {"keep_top": 10, "rank_by": "value", "drop_diagonal": True},
    {"keep_top": 700, "drop_below": 2},
    {"keep_top": 5000, "rank_by": "value"},
    {"drop_below": 1},
    {"drop_diagonal": True},
]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kind", KINDS)
def test_pruning_keeps_exactly_the_best_of_the_whole_product(device, kind, dtype):
    rows, per_row, (inner, cols, length, *skew) = KINDS[kind]
    a = draw(rows, inner, per_row, 1, dtype=dtype)
    b = draw(inner, cols, length, 2, skew=skew[0] if skew else 1, dtype=dtype)
    whole = spgemm(a, b, device="cpu")
    assert (whole != a @ b).nnz == 0
    for rule in RULES:
        assert_entries(spgemm(a, b, device=device, **rule), selected(whole, **rule))


@pytest.mark.parametrize("semiring", ["min-plus", "max-times", "or-and", "max-min"])
def test_every_semiring_is_pruned_under_a_complemented_mask(device, semiring):
    a, b, mask = draw(40, 200, 40, 1), draw(200, 900, 100, 2), draw(40, 900, 200, 3)
    options = {"semiring": semiring, "mask": mask, "complement_mask": True}
    whole = spgemm(a, b, device="cpu", **options)
    best = "least" if semiring == "min-plus" else "magnitude"
    for given, meant in (("magnitude", best), ("value", "value")):
        found = spgemm(a, b, keep_top=30, rank_by=given, device=device, **options)
        assert_entries(found, selected(whole, 30, meant))


def test_rounding_breaks_ties_alike_on_every_device(device):
    a = draw(300, 80, 40, 1)
    a.data = np.random.default_rng(2).random(a.nnz)
    a = sp.vstack([a, a, a], format="csr")
    found = spgemm(a, a, transpose_b=True, keep_top=4, device=device)
    assert_entries(found, selected(spgemm(a, a, transpose_b=True, device="cpu"), 4))


def test_nan_ranks_first_and_infinities_in_their_places(device):
    b = np.tile(np.arange(1.0, 2001), (20, 1))
    b[0, [5, 9, 1500]] = np.nan, -np.inf, np.inf
    a, b = sp.csr_array(np.ones((1, 20))), sp.csr_array(b)
    assert spgemm(a, b, keep_top=3, device=device).indices.tolist() == [5, 9, 1500]
    by_value = spgemm(a, b, keep_top=3, rank_by="value", device=device)
    assert by_value.indices.tolist() == [5, 1500, 1999]


@pytest.mark.parametrize("rule", [{"keep_top": 400}, {"drop_below": 3}, {"drop_zeros": True}])
def test_a_pruned_product_is_not_held_twice(device, rule):
    a, b = draw(1500, 200, 30, 1), draw(200, 1000, 100, 2)
    expected = spgemm(a, b, device="cpu", **rule)
    found = spgemm(a, b, memory=int(1.4 * 12 * expected.nnz), device=device, threads=2, **rule)
    assert_entries(found, selected(expected))


@pytest.mark.parametrize("factor", [1, 1j])
def test_a_sink_gets_every_row_in_order_and_may_keep_them(device, factor):
    a = draw(400, 400, 30, 1) * factor
    batches = {}
    options = {"memory": 300_000, "device": device, "threads": 2}
    assert spgemm(a, a, sink=batches.__setitem__, **options) is None
    heights = [rows.shape[0] for rows in batches.values()]
    assert len(batches) > 3
    assert list(batches) == np.cumsum([0, *heights[:-1]]).tolist()
    assert (sp.vstack(list(batches.values())) != a @ a).nnz == 0
    with pytest.raises(ZeroDivisionError):
        spgemm(a, a, sink=lambda *_: 1 / 0, **options)


@pytest.mark.parametrize("options", [{}, {"transpose_a": True}, {"transpose_b": True}])
@pytest.mark.parametrize("shape", [(300, 300, 30), (3000, 3000, 3)])
def test_a_refusal_names_a_cap_that_is_enough(device, shape, options):
    a = draw(*shape, 1, skew=3)
    options = options | {"sink": lambda *_: None, "device": device, "keep_top": 50}
    with pytest.raises(yoke.OutOfMemoryError, match="no more than --memory") as refusal:
        spgemm(a, a, memory=100, **options)
    spgemm(a, a, memory=int(str(refusal.value).split()[-1].removesuffix("K")) << 10, **options)
