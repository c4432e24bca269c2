"""Random walks and neighbour samples: their distributions, and their arrays."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from networks import RANDOM, REAL, both, with_long_lists
from scipy.stats import chisquare

import yoke


def assert_drawn_from(counts, chances):
    """Pearson's test, with the rare outcomes pooled. The seeds are fixed, so it cannot flicker."""
    assert all(chances.get(outcome, 0) > 0 for outcome in counts)
    cells = np.array([(counts[each], chance * counts.total()) for each, chance in chances.items()])
    is_rare = cells[:, 1] < 5
    cells = np.vstack([cells[~is_rare], cells[is_rare].sum(axis=0)])
    assert chisquare(*cells[cells[:, 1] > 0].T).pvalue > 1e-4


def chances_of_walks(plain, start, steps, weighted, p, q):
    chances = {(start,): 1.0}
    for _ in range(steps):
        longer = {}
        for walk, chance in chances.items():
            odds = {}
            for target, data in (plain[walk[-1]] if walk[-1] >= 0 else {}).items():
                odds[target] = data["weight"] if weighted else 1
                if len(walk) > 1:
                    odds[target] /= (
                        p if target == walk[-2] else 1 if target in plain[walk[-2]] else q
                    )
            total = sum(odds.values())
            longer |= {(*walk, v): chance * odd / total for v, odd in odds.items() if odd > 0}
            longer |= {} if total else {(*walk, -1): chance}
        chances = longer
    return chances


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (3, 0.5), (2, 1), (1e9, 1e8), (1e-9, 1)])
def test_walks_have_the_distribution_of_node2vec(device, directed, weighted, p, q):
    plain = nx.gnm_random_graph(9, 26 if directed else 17, seed=3, directed=directed)
    plain.add_edges_from([(0, 0), (0, 9), (0, 1), (1, 9)])
    for index, (*_, data) in enumerate(plain.edges(data=True)):
        data["weight"] = (index + 1) % 5 * 0.3
    graph = yoke.Graph.from_networkx(plain, device=device)
    walks = graph.walks(starts=0, length=3, per_start=30_000, weighted=weighted, p=p, q=q)
    counts = Counter(map(tuple, np.asarray(walks).tolist()))
    assert_drawn_from(counts, chances_of_walks(plain, 0, 3, weighted, p, q))


@pytest.mark.parametrize("name", RANDOM + REAL)
def test_walks_follow_arcs_until_a_dead_end(device, name):
    plain, graph = both(name, device)
    walks = np.asarray(graph.walks(length=6, per_start=2, weighted=True, q=2))
    assert walks[:, 0].tolist() == [v for v in plain for _ in range(2)]
    for u, v in zip(walks[:, :-1].ravel().tolist(), walks[:, 1:].ravel().tolist(), strict=True):
        assert v in plain[u] if u >= 0 and plain[u] else v == -1


@pytest.mark.parametrize(
    ("degree", "fanout", "weighted"), [(6, 3, False), (20, 19, False), (6, 2, True), (6, 5, True)]
)
def test_samples_are_drawn_without_replacement(device, degree, fanout, weighted):
    copies = 12_000
    weights = np.arange(degree) * 0.7 if weighted else np.ones(degree)
    sources = np.repeat(np.arange(degree, degree + copies), degree)
    graph = yoke.Graph.from_edges(
        sources, np.tile(np.arange(degree), copies), np.tile(weights, copies), device=device
    )
    drawn = np.asarray(graph.sample(fanouts=[fanout], weighted=weighted)["target"])
    counts = Counter(map(tuple, np.sort(drawn.reshape(copies, fanout)).tolist()))
    sets = list(itertools.combinations(range(degree), fanout))
    chances = dict.fromkeys(sets, 0 if weighted else 1 / len(sets))
    for order in itertools.permutations(range(degree), fanout) if weighted else []:
        left = weights.sum() - np.cumsum([0, *weights[list(order[:-1])]])
        chances[tuple(sorted(order))] += math.prod(weights[list(order)] / left)
    if fanout == np.count_nonzero(weights):
        assert counts == {tuple(np.flatnonzero(weights)): copies}
    else:
        assert_drawn_from(counts, chances)


@pytest.mark.parametrize("name", RANDOM + REAL)
@pytest.mark.parametrize("fanouts", [[3, 2, 2], [2, -1]])
def test_each_hop_samples_the_vertices_that_the_last_one_reached(device, name, fanouts):
    plain, graph = both(name, device)
    rows = list(graph.sample(starts=[5, 0, 9, 5], fanouts=fanouts))
    assert len(set(rows)) == len(rows)
    assert [hop for *_, hop in rows] == sorted(hop for *_, hop in rows)
    frontier = seen = {0, 5, 9}
    for hop, fanout in enumerate(fanouts, 1):
        edges = [row[:2] for row in rows if row[2] == hop]
        assert all(plain.has_edge(*edge) for edge in edges)
        most = fanout if fanout > 0 else len(plain)
        expected = Counter({u: min(most, len(plain[u])) for u in frontier})
        assert Counter(u for u, _ in edges) == expected
        frontier = {v for _, v in edges} - seen
        seen = seen | frontier


@pytest.mark.parametrize("weighted", [False, True])
def test_a_seed_gives_the_same_walks_and_samples_on_any_device(device, weighted):
    def draw(graph, seed):
        walks = graph.walks(length=4, p=2, q=0.5, weighted=weighted, seed=seed)
        edges = graph.sample(starts=range(20), fanouts=[400, 3], weighted=weighted, seed=seed)
        return np.asarray(walks).tobytes(), np.asarray(edges["target"]).tobytes()

    graph = with_long_lists(device, threads=3)
    assert draw(graph, 1) == draw(with_long_lists("cpu", threads=1), 1)
    assert not set(draw(graph, 1)) & set(draw(graph, 2))


def test_other_libraries_take_the_arrays_without_a_copy(device):
    library = np if device == "cpu" else pytest.importorskip("torch")
    graph = both("clustered", device)[1]
    for array in (graph.walks(length=3), graph.sample(starts=[1, 2])["target"]):
        one, other = library.from_dlpack(array), library.from_dlpack(array)
        assert (one.dtype, tuple(one.shape)) == (library.int64, array.shape)
        assert one.tolist() == np.asarray(array).tolist()
        if library is np:
            assert np.shares_memory(one, other)
        else:
            assert one.is_cuda
            assert one.data_ptr() == other.data_ptr()


def test_bad_input_is_named(device):
    graph = yoke.Graph.from_edges(["a", "b"], ["b", "c"], [1, -1], device=device)
    for call in (graph.walks, graph.sample):
        with pytest.raises(yoke.InputError, match="negative weight"):
            call(weighted=True)
        with pytest.raises(yoke.InputError, match="'z'"):
            call(starts=["z"])
    with pytest.raises(yoke.InputError, match="p must be"):
        graph.walks(p=0)
    with pytest.raises(MemoryError, match=r"too large for memory: 12000000000 walks .* shorter"):
        graph.walks(length=4_000_000_000, per_start=4_000_000_000)
