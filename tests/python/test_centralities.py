"""Centralities against NetworkX on seeded graphs, and against igraph on real ones."""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

import yoke

DATA = Path(os.environ.get("YOKE_TEST_DATA", "/nonexistent"), "graph")


def seeded(directed, seed=1, vertices=70, edges=210):
    """With loops, lone vertices, a second component, and weights that make paths tie."""
    graph = nx.gnm_random_graph(vertices - 6, edges, seed, directed)
    graph.add_nodes_from(range(vertices))
    graph.add_edges_from(
        [(0, 0), (5, 5), (vertices - 1, vertices - 2), (vertices - 2, vertices - 3)]
    )
    random = np.random.default_rng(seed)
    for _, _, data in graph.edges(data=True):
        data["weight"] = int(random.integers(1, 6)) / 4
    return graph


def same(found, expected, tolerance=1e-11):
    assert found.to_dict() == pytest.approx(expected, rel=tolerance, abs=tolerance)


@pytest.fixture(params=[False, True], ids=["undirected", "directed"])
def theirs(request):
    return seeded(request.param)


@pytest.fixture
def ours(theirs, device):
    return yoke.Graph.from_networkx(theirs, device=device)


@pytest.fixture(params=[None, "weight"])
def weight(request):
    return request.param


def test_closeness_and_harmonic(ours, theirs, weight):
    weighted = bool(weight)
    for improved in (True, False):
        expected = nx.closeness_centrality(theirs, distance=weight, wf_improved=improved)
        same(ours.closeness(weighted=weighted, wf_improved=improved), expected)
    same(ours.harmonic(weighted=weighted), nx.harmonic_centrality(theirs, distance=weight))
    for sources in ([3], [*range(20), 3]):
        expected = nx.harmonic_centrality(theirs, distance=weight, sources=sources)
        same(ours.harmonic(weighted=weighted, sources=sources), expected)


def test_samples_are_scaled_up_to_all_sources(device):
    complete = yoke.Graph.from_networkx(nx.complete_graph(30), device=device)
    np.testing.assert_allclose(complete.closeness(samples=9), 1)
    np.testing.assert_allclose(complete.harmonic(samples=9), 29)
    graph = yoke.Graph.from_networkx(seeded(False, 2, 400, 2000), device=device)
    for measure in (graph.closeness, graph.harmonic):
        exact, estimate = np.asarray(measure()), np.asarray(measure(samples=200))
        assert 0 < np.abs(estimate - exact).mean() < 0.03 * exact.mean()
        assert list(estimate) != list(np.asarray(measure(samples=200, seed=2)))


def test_edges_of_no_length_add_nothing_to_closeness(device):
    theirs = nx.Graph([(0, 1, {"weight": 0}), (1, 2, {"weight": 2}), (3, 4, {"weight": 0})])
    ours = yoke.Graph.from_networkx(theirs, device=device)
    same(ours.closeness(weighted=True), nx.closeness_centrality(theirs, distance="weight"))
    same(ours.harmonic(weighted=True), nx.harmonic_centrality(theirs, distance="weight"))


def edge_values(table):
    columns = (np.asarray(table[name]).tolist() for name in ("source", "target", "centrality"))
    return {(source, target): value for source, target, value in zip(*columns, strict=True)}


def test_betweenness_of_vertices_and_edges(ours, theirs, weight):
    weighted = bool(weight)
    for endpoints in (False, True):
        expected = nx.betweenness_centrality(theirs, None, False, weight, endpoints)
        same(ours.betweenness(weighted=weighted, endpoints=endpoints), expected)
    expected = nx.edge_betweenness_centrality(theirs, None, False, weight)
    if not theirs.is_directed():
        expected = {(min(edge), max(edge)): value for edge, value in expected.items()}
    assert edge_values(ours.betweenness(weighted=weighted, edges=True)) == pytest.approx(expected)


def test_betweenness_from_listed_sources_is_never_halved(ours, theirs, weight):
    for sources in ([7], list(range(1, 30, 2))):
        some = nx.betweenness_centrality_subset(theirs, sources, list(theirs), weight=weight)
        expected = {v: value * (1 if theirs.is_directed() else 2) for v, value in some.items()}
        same(ours.betweenness(sources=sources, weighted=bool(weight)), expected)


@pytest.mark.parametrize("weighted", [False, True])
def test_counts_of_paths_from_many_sources_do_not_overflow(device, weighted):
    stages = 600  # Of four ways each, which makes 2^1200 paths.
    middles = np.flatnonzero(np.arange(5 * stages) % 5)
    ends = np.append(middles // 5 * 5, middles), np.append(middles, middles // 5 * 5 + 5)
    graph = yoke.Graph.from_edges(*ends, np.full(len(ends[0]), 0.5), device=device)
    found = np.asarray(graph.betweenness(sources=list(range(0, 50, 5)), weighted=weighted))
    beyond = 5.0 * (stages - np.arange(10, stages))
    np.testing.assert_allclose(found[50:-1:5], 10 * beyond)
    np.testing.assert_allclose(found[51::5], 10 * (beyond - 4) / 4)


def test_eigenvector(ours, theirs, weight):
    expected = nx.eigenvector_centrality(theirs, 5000, 1e-13, weight=weight)
    found = ours.eigenvector(weighted=bool(weight))
    same(found, expected, 1e-8)
    values = np.linalg.eigvals(nx.to_numpy_array(theirs, weight=weight))
    assert found.converged
    assert found.eigenvalue == pytest.approx(values.real.max())


def test_eigenvector_of_a_long_path_needs_few_iterations(device):
    size = 400  # It is bipartite, and power iteration would need about 300,000.
    found = yoke.Graph.from_networkx(nx.path_graph(size), device=device).eigenvector()
    expected = np.sin(np.pi * np.arange(1, size + 1) / (size + 1))
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-8)
    assert found.iterations < size


def test_the_start_decides_among_equal_components(device):
    theirs = nx.disjoint_union(nx.path_graph(9), nx.path_graph(9))
    start = {v: 1 + v // 9 + v % 3 for v in theirs}
    found = yoke.Graph.from_networkx(theirs, device=device).eigenvector(start=start)
    same(found, nx.eigenvector_centrality(theirs, 5000, 1e-13, start), 1e-8)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_eigenvectors_do_not_depend_on_the_scale_of_weights(theirs, ours, device, scale):
    matrix = nx.to_scipy_sparse_array(theirs, range(len(theirs))) * scale
    scaled = yoke.Graph(matrix, directed=theirs.is_directed(), device=device)
    same(scaled.eigenvector(weighted=True), ours.eigenvector(weighted=True).to_dict(), 1e-8)
    same(scaled.hits(weighted=True)[0], ours.hits(weighted=True)[0].to_dict(), 1e-8)


def test_doubtful_eigenvectors_come_with_a_warning(ours, device):
    with pytest.warns(yoke.ResultWarning, match="did not converge in 2 iterations"):
        ours.eigenvector(max_iterations=2)
    acyclic = yoke.Graph.from_edges([0, 1, 0, 2], [1, 2, 2, 3], device=device)
    with pytest.warns(yoke.ResultWarning, match="no cycle"):
        same(acyclic.eigenvector(), {0: 0, 1: 0, 2: 0, 3: 1}, 1e-8)


def test_katz(ours, theirs, weight):
    same(ours.katz(weighted=bool(weight)), nx.katz_centrality_numpy(theirs, weight=weight), 1e-8)
    betas = {v: v % 4 for v in theirs}
    found = ours.katz(alpha=0.05, betas=betas, normalized=False, start=betas, weighted=bool(weight))
    same(found, nx.katz_centrality(theirs, 0.05, betas, 999, 1e-13, None, False, weight), 1e-8)


@pytest.mark.parametrize("excess", [1, 1.3, 1e6])
def test_a_katz_series_that_diverges_says_how_small_alpha_must_be(theirs, ours, excess):
    value = np.linalg.eigvals(nx.to_numpy_array(theirs, weight=None)).real.max()
    with pytest.raises(yoke.InputError, match=r"diverges.*alpha") as error:
        ours.katz(alpha=excess / value, max_iterations=2000)
    advised = float(str(error.value).split("an alpha of ")[1].split()[0])
    assert 0.5 < advised * value < 1


def test_a_katz_series_may_grow_before_it_ends(device):
    graph = yoke.Graph.from_networkx(nx.path_graph(40, nx.DiGraph), device=device)
    same(graph.katz(alpha=2, normalized=False), {v: 2 ** (v + 1) - 1 for v in range(40)})


def test_hits(ours, theirs, weight):
    matrix = nx.to_numpy_array(theirs, weight=weight)
    left, _, right = np.linalg.svd(matrix)
    for found, vector in zip(ours.hits(weighted=bool(weight)), (left[:, 0], right[0]), strict=True):
        same(found, dict(zip(theirs, vector / vector.sum(), strict=True)), 1e-8)


def test_weighted_clustering(ours, theirs):
    same(ours.local_clustering(weighted=True), nx.clustering(theirs, weight="weight"))


def test_a_graph_in_parts_gives_the_same_or_says_that_it_cannot(theirs):
    whole, split = (yoke.Graph.from_networkx(theirs, device="cpu", parts=k) for k in (1, 3))
    for name in ("closeness", "harmonic", "eigenvector", "katz"):
        same(
            getattr(split, name)(weighted=True), getattr(whole, name)(weighted=True).to_dict(), 1e-9
        )
    for flag in ("weighted", "edges", "endpoints"):
        with pytest.raises(yoke.InputError, match="split into parts"):
            split.betweenness(**{flag: True})


@pytest.mark.parametrize(
    ("weights", "name", "cause"),
    [
        ([1, -2, 1], "closeness", "0 or more, but the edge 1 - 2 has the negative weight -2"),
        ([1, -2, 1], "harmonic", "0 or more, but the edge 1 - 2 has the negative weight -2"),
        ([1, -2, 1], "betweenness", "0 or more, but the edge 1 - 2 has the negative weight -2"),
        ([1, -2, 1], "eigenvector", "0 or more, but the edge 1 - 2 has the negative weight -2"),
        ([1, -2, 1], "hits", "0 or more, but the edge 1 - 2 has the negative weight -2"),
        ([1, 0, 1], "betweenness", "weight of 0"),
        ([1e30, 1, 1], "betweenness", "too small to add"),
    ],
)
def test_unusable_weights_are_refused(device, weights, name, cause):
    graph = yoke.Graph.from_edges([0, 1, 2], [1, 2, 3], weights, directed=False, device=device)
    with pytest.raises(yoke.InputError, match=cause):
        getattr(graph, name)(weighted=True)


def read_real(name):
    """The matrix of a published graph, with seeded weights if it has none, and its direction."""
    if not DATA.exists():
        pytest.skip("needs YOKE_TEST_DATA")
    if name.endswith(".gr"):
        lines = (DATA / "real" / name).read_text().splitlines()
        rows = np.array([line.split()[1:] for line in lines if line.startswith("a")], int)
    else:
        ends = np.loadtxt(DATA / "real" / name, int)
        rows = np.column_stack([ends, np.random.default_rng(1).integers(1, 9, len(ends))])
    ends = np.unique(rows[:, :2], return_inverse=True)[1].reshape(-1, 2)
    matrix = scipy.sparse.csr_array((rows[:, 2].astype(float), ends.T), (ends.max() + 1,) * 2)
    directed = not name.startswith("facebook")
    return (matrix if directed else matrix + matrix.T), directed


@pytest.mark.parametrize(
    "name", ["email-Eu-core.txt", "facebook_combined.txt", "Wiki-Vote.txt", "rome99.gr"]
)
def test_real_graphs_agree_with_igraph(name, device, weight):
    igraph = pytest.importorskip("igraph")
    matrix, directed = read_real(name)
    ours = yoke.Graph(matrix, directed=directed, device=device)
    edges = (matrix if directed else scipy.sparse.triu(matrix, format="csr")).tocoo()
    theirs = igraph.Graph(matrix.shape[0], np.transpose([edges.row, edges.col]).tolist(), directed)
    weights = edges.data.tolist() if weight else None
    sources = list(range(0, matrix.shape[0], matrix.shape[0] // 70))
    asked = {"sources": sources, "weighted": bool(weight)}
    halving = 1 if directed else 2

    expected = theirs.betweenness(weights=weights, sources=sources)
    np.testing.assert_allclose(ours.betweenness(**asked), halving * np.array(expected), 1e-9)
    expected = theirs.edge_betweenness(weights=weights, sources=sources)
    found = ours.betweenness(edges=True, **asked)["centrality"]
    np.testing.assert_allclose(found, halving * np.array(expected), 1e-9)
    lengths = np.array(theirs.distances(sources, weights=weights))
    expected = np.divide(1, lengths, where=lengths > 0, out=0 * np.isinf(lengths) + 0.0).sum(axis=0)
    np.testing.assert_allclose(ours.harmonic(**asked), expected, 1e-9)

    entries = matrix if weight else (matrix != 0).astype(float)
    start = np.ones(matrix.shape[0])
    [value], vectors = scipy.sparse.linalg.eigs(entries.T, 1, which="LR", v0=start)
    found = ours.eigenvector(weighted=bool(weight))
    np.testing.assert_allclose(found, np.abs(vectors[:, 0]), atol=1e-6)
    assert found.eigenvalue == pytest.approx(value.real)
