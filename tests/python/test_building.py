"""Graphs from arrays, matrices and tables, against plain Python and SciPy."""

import datetime
import decimal
import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import yoke
from yoke import Graph


@pytest.fixture(
    params=["cpu", *(pytest.param(p, marks=pytest.mark.cuda) for p in ("cuda", "cupy"))]
)
def place(request):
    """The device, and what puts an array or a matrix where it is to come from."""
    if request.param == "cpu":
        return "cpu", lambda given: given
    gpu = request.getfixturevalue("gpu")
    if request.param == "cuda":
        return gpu, lambda given: given
    cupy, sparse = pytest.importorskip("cupy"), pytest.importorskip("cupyx.scipy.sparse")

    def upload(given):
        if isinstance(given, np.ndarray):
            return cupy.asarray(given)
        # CuPy's constructors would sort and merge the entries.
        kind = getattr(sparse, f"{given.format}_matrix")
        if given.format == "coo":
            return kind((upload(given.data), (upload(given.row), upload(given.col))), given.shape)
        return kind(tuple(map(upload, (given.data, given.indices, given.indptr))), given.shape)

    return gpu, upload


def arcs_of(graph, weights="min"):
    ids, matrix = list(graph.ids), graph.to_scipy(weights).tocoo()
    return {
        (ids[i], ids[j]): w for i, j, w in zip(matrix.row, matrix.col, matrix.data, strict=True)
    }


def merged(sources, targets, weights, directed, rule):
    listed = {}
    for source, target, weight in zip(sources, targets, weights, strict=True):
        for arc in {(source, target)} | (set() if directed else {(target, source)}):
            listed.setdefault(arc, []).append(weight)
    return {arc: rule(values) for arc, values in listed.items()}


ID_POOLS = {
    "dense": np.arange(-20, 60),
    "gaps": np.arange(0, 900, 7).astype(np.int16),
    "bytes": np.arange(-128, 127, 3).astype(np.int8),
    "far": np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 3000),
    "ends": np.array([-(2**63), -1, 0, 2**63 - 1]),
    "unsigned": np.array([0, 5, 2**63, 2**64 - 2, 2**64 - 1], np.uint64),
    "wide": np.array([3, 2**31, 2**32 - 1], np.uint32),
    "reals": np.array([-4.0, 0.0, 9.0, 2.0**24], np.float32),
}


@pytest.mark.parametrize("pool", ID_POOLS)
@pytest.mark.parametrize("directed", [False, True])
def test_integer_ids_of_every_type_and_spread(place, pool, directed):
    device, put = place
    rng = np.random.default_rng(1)
    ends, weights = rng.choice(ID_POOLS[pool], (2500, 2)), rng.random(2500).astype(np.float32)
    there = put(ends)
    graph = Graph.from_edges(
        there[:, 0], there[:, 1], put(weights), directed=directed, device=device
    )
    sources, targets = ([int(v) for v in end] for end in ends.T)
    assert [int(v) for v in graph.ids] == sorted({*sources, *targets})
    assert arcs_of(graph) == merged(sources, targets, weights.tolist(), directed, min)
    sums = merged(sources, targets, weights.tolist(), directed, sum)
    assert arcs_of(graph, "sum") == pytest.approx(sums, rel=1e-12)
    assert graph.bfs(max(sources))[max(sources)] == 0


def test_arrays_follow_the_rules_for_lists(place):
    device, put = place

    def graph(*columns, **options):
        return Graph.from_edges(*(put(np.array(c)) for c in columns), device=device, **options)

    both_ways = graph([1, 2, 2], [2, 1, 2], [5, 5, 1], directed=False, repeats="sum")
    assert arcs_of(both_ways) == {(1, 2): 5, (2, 1): 5, (2, 2): 1}
    assert arcs_of(graph([1, 1, 2], [2, 2, 1]), "sum") == {(1, 2): 2, (2, 1): 1}
    assert list(graph([5], [7], vertices=put(np.array([10**15, 5]))).ids) == [5, 7, 10**15]
    sides = graph([10, 9, 9], [9, 9, 30], bipartite=True)
    assert list(sides.ids) == ["left:9", "left:10", "right:9", "right:30"]
    assert sides.neighbors("right:9") == ["left:9", "left:10"]
    pasted = graph([1, 2, 3] * 2, [2, 3, 4] * 2, [2, 3, 4] * 2)
    assert pasted.sssp(1)[4] == 9
    for call, words in {
        lambda: pasted.pagerank(weighted=True): "edges 1 to 3 .* pasted twice",
        lambda: graph([1, 2], [2, 2.5]): r"targets\[1\] is 2.5",
        lambda: graph([2.0**60], [1]): "not an exact whole number",
        lambda: graph([1, 2], [2, 3], [1, -np.inf]): r"weights\[1\] is -inf",
        lambda: graph([1, 2], [2, 3], [1]): "shape",
    }.items():
        with pytest.raises(yoke.InputError, match=words):
            call()


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "unsorted", "symmetric"])
@pytest.mark.parametrize("directed", [False, True])
def test_a_matrix_in_any_layout(place, form, directed):
    device, put = place
    rng = np.random.default_rng(2)
    rows, columns = np.sort(rng.integers(0, 38, 400)), rng.integers(0, 40, 400)
    values = rng.integers(0, 9, 400).astype(np.float32)
    matrix = scipy.sparse.coo_array((values, (rows, columns)), (40, 40))
    if form == "unsorted":
        matrix = scipy.sparse.csr_array((values, columns, rows.searchsorted(range(41))), (40, 40))
    else:
        matrix = (matrix + matrix.T).tocsr() if form == "symmetric" else matrix.asformat(form)
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    listed = entries.row.tolist(), entries.col.tolist(), entries.data.tolist()
    graph = Graph(put(matrix), directed=directed, device=device)
    for name, rule in {"min": min, "sum": sum}.items():
        assert arcs_of(graph, name) == merged(*listed, directed or form == "symmetric", rule)


def test_a_matrix_is_checked_before_it_is_used(place):
    device, put = place
    assert not Graph(put(scipy.sparse.eye_array(3, format="csr")), device=device).weighted
    for name, at, value, words in [
        ("indices", 1, 3, "index 3"),
        ("indices", 1, -1, "index -1"),
        ("indptr", 1, 9, "offsets"),
        ("indptr", 0, 1, "offsets"),
        ("data", 2, np.nan, r"weights\[2\] is nan"),
    ]:
        matrix = put(scipy.sparse.eye_array(3, format="csr"))
        getattr(matrix, name)[at] = value
        with pytest.raises(yoke.InputError, match=words):
            Graph(matrix, device=device)


def test_repeats_in_a_matrix_add_up_as_in_scipy_but_never_wrap():
    def repeated(values):
        return scipy.sparse.coo_array((values, ([0, 0], [1, 1])), (2, 2))

    assert not Graph(repeated(np.array([True, True]))).weighted
    assert arcs_of(Graph(repeated(np.array([100, 100], np.int8)))) == {(0, 1): 200}
    assert arcs_of(Graph(repeated(np.array([1.5, 2])).tolil())) == {(0, 1): 3.5}


def test_a_graph_does_not_share_the_arrays_that_it_came_from(place):
    device, put = place
    ends, weights = put(np.array([0, 1], np.uint32)), put(np.array([2.0, 3.0]))
    matrix = put(scipy.sparse.csr_array([[0, 2.0], [3.0, 0]]))
    graphs = (
        Graph.from_edges(ends, ends[::-1], weights, device=device),
        Graph(matrix, device=device),
    )
    ends[:] = weights[:] = matrix.data[:] = matrix.indices[:] = 0
    assert arcs_of(graphs[0]) == arcs_of(graphs[1]) == {(0, 1): 2, (1, 0): 3}


def text_columns():
    """Each way to hold a list of strings."""
    pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    return {
        "list": list,
        "numpy": np.array,
        "objects": lambda ids: pd.Series(ids, dtype=object),
        "pandas": lambda ids: pd.Series(ids, dtype="string[pyarrow]"),
        "chunks": lambda ids: pa.chunked_array([pa.array(["x", *ids[:7]])[1:], [], ids[7:]]),
        "dictionary": lambda ids: pa.array(["unused", *ids]).dictionary_encode()[1:],
        "polars": pl.Series,
        "categorical": lambda ids: pl.Series(ids, dtype=pl.Categorical),
    }


@pytest.mark.parametrize(
    "form", ["list", "numpy", "objects", "pandas", "chunks", "dictionary", "polars", "categorical"]
)
def test_text_ids_in_any_column_are_sorted_as_python_sorts_them(form):
    rng = np.random.default_rng(3)
    pool = [
        f"{start}{n}" for start in ("", "https://example.org/a/long/name/") for n in range(5000)
    ]
    pool += ["", "a", "a\0b", "ab", "é", "日本", "\U0001f600", "twelve bytes", "thirteen byte"]
    sources, targets = (rng.permutation(np.array(pool, object)).tolist() for _ in range(2))
    column = text_columns()[form]
    graph = Graph.from_edges(column(sources), column(targets), vertices=["é", "z"], threads=3)
    assert graph.bfs("日本")["日本"] == 0
    assert list(graph.ids) == sorted([*pool, "z"])
    assert set(arcs_of(graph)) == set(zip(sources, targets, strict=True))


def test_two_spellings_of_a_letter_are_one_id_and_odd_strings_are_kept():
    assert list(Graph.from_edges(["e\u0301"], ["\xe9"]).ids) == ["\xe9"]
    assert Graph.from_edges(["e\u0301"], ["x"]).neighbors("\xe9") == ["x"]
    assert list(Graph.from_edges(np.array(["\ud800"]), ["a"]).ids) == ["a", "\ud800"]


@pytest.mark.parametrize("kind", ["pyarrow", "batch", "reader", "polars", "parquet"])
def test_any_arrow_table_means_what_a_frame_does(kind, tmp_path):
    pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")

    def graph(columns, *names):
        table = pa.table(columns)
        table = pa.concat_tables([table, table]).combine_chunks().slice(len(table))
        if kind == "parquet":
            pytest.importorskip("pyarrow.parquet").write_table(
                table, tmp_path / "g", row_group_size=2
            )
            return Graph.read(tmp_path / "g", columns=names or None)
        made = {
            "pyarrow": lambda: table,
            "batch": lambda: table.to_batches()[0],
            "reader": lambda: table.to_reader(max_chunksize=2),
            "polars": lambda: pl.from_arrow(table),
        }[kind]()
        return Graph.from_arrow(made, *names)

    ends = {"to": [2, 3, 1], "from": [1, 2, 3]}
    costs = [decimal.Decimal(text) for text in ("0.25", "12", "3.5")]
    others = {"day": [datetime.date(2020, 1, 2)] * 3, "tags": [[1], [], None]}
    assert arcs_of(graph(ends | others | {"cost": costs})) == {
        (1, 2): 0.25,
        (2, 3): 12,
        (3, 1): 3.5,
    }
    assert not graph(ends | others).weighted
    assert graph(ends | {"directed": [True, False, True]}).arcs == 4
    assert not graph(ends | {"Type": ["Undirected"] * 3}).directed
    assert graph({"a": ["x"], "b": ["y"], "km": [4]}, "b", "a", "km").sssp("y")["x"] == 4
    for call, words in {
        lambda: graph(ends | {"km": [4, 5, 6]}).sssp(1): "whether the column 'km'",
        lambda: graph(ends | {"weight": [4, None, 6]}).sssp(1): r"\[1\] is nan",
        lambda: graph({"from": ["a", None], "to": ["b", "c"]}): r"missing \(sources\[1\]\)",
        lambda: graph(ends | others, "day", "to"): "cast it",
        lambda: graph(ends, "from", "too"): "no column 'too'",
    }.items():
        with pytest.raises(yoke.InputError, match=words):
            call()


def test_a_damaged_parquet_file_is_named(tmp_path):
    pytest.importorskip("pyarrow.parquet")
    (tmp_path / "g.parquet").write_bytes(b"PAR1\x15 and no more")
    with pytest.raises(yoke.InputError, match=r"g\.parquet: "):
        Graph.read(tmp_path / "g.parquet")


@pytest.mark.parametrize("suffix", ["mtx", "npz"])
def test_a_bipartite_matrix_has_a_vertex_for_each_row_and_column(tmp_path, suffix):
    matrix = scipy.sparse.csr_array([[0, 2.0, 0], [0, 0, 0]])
    write = scipy.sparse.save_npz if suffix == "npz" else pytest.importorskip("scipy.io").mmwrite
    write(tmp_path / f"m.{suffix}", matrix)
    graph = Graph.read(tmp_path / f"m.{suffix}", bipartite=True)
    first = 1 if suffix == "mtx" else 0
    left, right = f"left:{first}", f"right:{first + 1}"
    assert (graph.vertices, arcs_of(graph)) == (5, {(left, right): 2, (right, left): 2})


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_a_saved_matrix_is_read_alike_in_any_layout(tmp_path, device, form):
    for dense, is_directed in [([[1, 2], [2, 0]], False), ([[0, 2], [3, 0]], True)]:
        scipy.sparse.save_npz(tmp_path / "m.npz", scipy.sparse.coo_array(dense).asformat(form))
        for weighted in (False, True):
            graph = Graph.read(tmp_path / "m.npz", weighted=weighted, device=device)
            assert (graph.directed, graph.weighted) == (is_directed, weighted)
        assert graph.to_scipy().toarray().tolist() == dense
    assert arcs_of(Graph.read(tmp_path / "m.npz", undirected=True, device=device))[1, 0] == 2


@pytest.mark.cuda
def test_a_gpu_is_started_only_for_work_that_is_worth_it(gpu, python, tmp_path):
    script = f"""
        import numpy as np, yoke
        def has_started():
            return "libcuda.so" in open("/proc/self/maps").read()
        ends = np.random.default_rng(1).integers(0, 4000, (2, 40_000))
        graph = yoke.Graph.from_edges(*ends, directed=False, threads=1)
        graph.pagerank()
        print(graph.device, has_started())
        scores = graph.betweenness()
        print(scores.device, has_started())
        plain = yoke.Graph.from_edges(*ends, directed=False, device="cpu").betweenness()
        print(np.allclose(scores, plain))
        graph.to_pandas().to_csv("{tmp_path}/g.csv", index=False)
    """
    assert python(script) == ["cpu", "False", "cpu", "True", "True"]
    for algorithm, device in {"pagerank": "cpu", "bc": gpu}.items():
        line = [os.environ["YOKE_COMMAND"], "graph", algorithm, tmp_path / "g.csv", "--json"]
        done = subprocess.run([*line, "--threads", "1"], capture_output=True, check=True)
        assert json.loads(done.stdout)["device"] == device
