"""Vertex similarity, against NetworkX and the definitions."""

import math

import networkx as nx
import numpy as np
import pytest
from networks import RANDOM, REAL, both, simple, with_long_lists

import yoke

OF_NETWORKX = {
    "jaccard": nx.jaccard_coefficient,
    "adamic-adar": nx.adamic_adar_index,
    "resource-allocation": nx.resource_allocation_index,
}
OF_COUNTS = {
    "overlap": lambda a, b, shared: shared / min(a, b),
    "sorensen": lambda a, b, shared: 2 * shared / (a + b),
    "cosine": lambda a, b, shared: shared / math.sqrt(a * b),
    "common": lambda _a, _b, shared: shared,
}
MEASURES = [*OF_NETWORKX, *OF_COUNTS]


def scores_of(plain, measure, pairs):
    if measure in OF_NETWORKX:
        return [score for *_, score in OF_NETWORKX[measure](plain, pairs)]
    counts = ((len(plain[u]), len(plain[v]), len(set(plain[u]) & set(plain[v]))) for u, v in pairs)
    return [OF_COUNTS[measure](*each) if each[2] else 0 for each in counts]


@pytest.mark.parametrize("name", RANDOM + REAL)
def test_given_pairs_have_the_scores_of_networkx(device, name):
    graph, plain = both(name, device)[1], simple(name)
    drawn = np.random.default_rng(3).integers(0, len(plain), (300, 2)).tolist()
    pairs = [(u, v) for u, v in drawn + drawn[:2] if u != v]
    for measure in MEASURES:
        found = graph.similarity(measure=measure, pairs=pairs)
        assert [row[:2] for row in found] == pairs
        np.testing.assert_allclose(found["similarity"], scores_of(plain, measure, pairs), 1e-9)


@pytest.mark.parametrize("name", RANDOM)
def test_without_pairs_every_edge_is_scored(device, name):
    edges = sorted((min(edge), max(edge)) for edge in simple(name).edges)
    assert list(both(name, device)[1].similarity()) == list(
        nx.jaccard_coefficient(simple(name), edges)
    )


@pytest.mark.parametrize("name", RANDOM + REAL[1:])
@pytest.mark.parametrize(("measure", "top"), [("jaccard", 3), ("adamic-adar", 7), ("cosine", 2000)])
def test_the_top_are_the_best_of_those_that_share_a_neighbour(device, name, measure, top):
    graph, plain = both(name, device)[1], simple(name)
    table = graph.similarity(measure=measure, top=top)
    sources, targets, scores = (np.asarray(table[column]) for column in table.columns)
    assert (np.lexsort((targets, -scores, sources)) == np.arange(len(table))).all()
    for u in range(0, len(plain), len(plain) // 15):
        others = sorted({v for w in plain[u] for v in plain[w]} - {u})
        expected = np.array(scores_of(plain, measure, [(u, v) for v in others]))
        best = np.argsort(-expected.round(9), kind="stable")[:top]
        np.testing.assert_allclose(scores[sources == u], expected[best], 1e-9)
        if measure == "jaccard":
            assert targets[sources == u].tolist() == [others[i] for i in best]


def test_batches_and_devices_give_the_same_top(device):
    ends = (2500 * np.random.default_rng(4).random((2, 15_000)) ** 4).astype(int)
    alone, shared = (
        yoke.Graph.from_edges(*ends, device=where, threads=threads)
        for where, threads in [("cpu", 1), (device, 3)]
    )
    options = {"measure": "adamic-adar", "top": 4}
    assert shared.similarity(**options) == alone.similarity(**options)
    assert with_long_lists(device).similarity() == with_long_lists("cpu", 1).similarity()


def test_a_vertex_is_wholly_like_itself_unless_it_is_alone(device):
    graph = yoke.Graph.from_edges([0, 0, 2], [1, 0, 2], device=device)
    assert list(graph.similarity(pairs=[(0, 0), (2, 2)])) == [(0, 0, 1), (2, 2, 0)]


def test_too_many_pairs_are_refused_at_once(device):
    leaves = np.arange(1, 1_000_001)
    star = yoke.Graph.from_edges(np.zeros_like(leaves), leaves, device=device)
    with pytest.raises(MemoryError, match=r"too large for memory: .* pairs .* smaller top"):
        star.similarity(top=1_000_000)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pairs": [("a", "z")]}, "'z'"),
        ({"pairs": [("a", "b")], "top": 1}, "top"),
        ({"top": 0}, "top"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(yoke.InputError, match=cause):
        yoke.Graph.from_edges(["a"], ["b"]).similarity(**options)
