"""Each algorithm's table, beside NetworkX's answer for the same file."""

import math
import random

import networkx as nx
import pytest


@pytest.fixture
def graph(yoke):
    """A weighted digraph in r.txt, with gaps in its ids, hubs, dead ends and several components."""
    draw = random.Random(7)
    ids = sorted(draw.sample(range(10**6), 240))
    result = nx.DiGraph()
    for part in (ids[::2] + ids[1:160:2], ids[161::2]):
        for _ in range(3 * len(part)):
            source, target = part[int(len(part) * draw.random() ** 2)], draw.choice(part)
            if source != target:
                result.add_edge(str(source), str(target), weight=draw.randrange(1, 40) / 4)
    nx.write_weighted_edgelist(result, yoke.folder / "r.txt")
    return result


@pytest.fixture
def source(graph):
    return min(graph, key=int)


def named_by_smallest(groups):
    return {vertex: min(group, key=int) for group in groups for vertex in group}


@pytest.mark.parametrize(
    ("algorithm", "column", "weight"), [("bfs", "depth", None), ("sssp", "distance", "weight")]
)
def test_a_search_gives_lengths_and_parents(either, graph, source, algorithm, column, weight):
    header, *rows = either.rows(f"graph {algorithm} r.txt --source {source} --parents")
    lengths = nx.shortest_path_length(graph, source, weight=weight)
    assert header == ["vertex", column, "parent"]
    assert [row[0] for row in rows] == sorted(graph, key=int)
    assert 1 < len(lengths) < len(graph)
    for vertex, length, parent in rows:
        if vertex not in lengths:
            assert (length, parent) == ("inf", "NA")
        elif vertex == source:
            assert (float(length), parent) == (0, source)
        else:
            step = graph[parent][vertex].get(weight, 1)
            assert float(length) == lengths[vertex] == lengths[parent] + step


def test_weak_components_are_named_by_their_smallest_id(either, graph):
    expected = named_by_smallest(nx.weakly_connected_components(graph))
    assert either.column("graph cc r.txt") == expected


def test_strong_components_are_named_by_their_smallest_id(either, graph):
    expected = named_by_smallest(nx.strongly_connected_components(graph))
    assert either.column("graph scc r.txt") == expected


def test_betweenness_counts_all_sources(either, graph):
    expected = nx.betweenness_centrality(graph, normalized=False)
    assert either.column("graph bc r.txt", kind=float) == pytest.approx(expected, rel=1e-5)


def test_undirected_betweenness_is_halved(yoke, graph):
    expected = nx.betweenness_centrality(graph.to_undirected(), normalized=False)
    found = yoke.column("graph bc r.txt --undirected", kind=float)
    assert found == pytest.approx(expected, rel=1e-5)


def test_betweenness_from_a_source_is_its_dependencies(yoke):
    yoke.write("diamond.txt", "1 2\n1 3\n2 4\n3 4\n4 5\n")
    found = yoke.column("graph bc diamond.txt --undirected --source 1", kind=float)
    assert found == pytest.approx({"1": 0, "2": 1, "3": 1, "4": 1, "5": 0})


def test_betweenness_samples_follow_the_seed(yoke, graph):
    first, again, other = (
        yoke.column(f"graph bc r.txt --samples 20 --seed {seed}", kind=float) for seed in (1, 1, 2)
    )
    assert first.keys() == set(graph)
    assert again == pytest.approx(first, rel=1e-5)
    assert other != pytest.approx(first, rel=1e-2)


def test_pagerank_ignores_weights(either, graph):
    ranks = either.column("graph pagerank r.txt", kind=float)
    assert ranks == pytest.approx(nx.pagerank(graph, weight=None, tol=1e-14, max_iter=999), 1e-6)
    assert math.fsum(ranks.values()) == pytest.approx(1, abs=1e-9)


def test_pagerank_takes_weights_damping_and_a_personalisation(either, graph):
    restarts = dict(zip(graph, [1, 3, 0.5], strict=False))
    either.write("p.txt", "".join(f"{vertex} {weight}\n" for vertex, weight in restarts.items()))
    flags = "--weighted --damping 0.7 --personalize p.txt"
    expected = nx.pagerank(graph, 0.7, restarts, tol=1e-14, max_iter=999)
    found = either.column(f"graph pagerank r.txt {flags}", kind=float)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_triangles_ignore_directions(either, graph):
    expected = nx.triangles(graph.to_undirected())
    total = either.json("graph triangles r.txt -o t.tsv")["triangles"]
    assert {vertex: int(count) for vertex, count in either.read_table("t.tsv")[1:]} == expected
    assert total == sum(expected.values()) // 3 > 0


def test_cores_ignore_directions(either, graph):
    assert either.column("graph kcore r.txt", kind=int) == nx.core_number(graph.to_undirected())


def test_clustering_of_an_undirected_graph(either, graph):
    found = either.column("graph lcc r.txt --undirected", kind=float)
    assert found == pytest.approx(nx.clustering(graph.to_undirected()))


def test_labels_spread_for_the_iterations_given(either, graph):
    labels = {vertex: int(vertex) for vertex in graph}
    for _ in range(3):
        heard = {v: sorted(labels[u] for u in nx.all_neighbors(graph, v)) for v in graph}
        labels = {vertex: max(votes, key=votes.count) for vertex, votes in heard.items()}
    assert either.column("graph cdlp r.txt --iterations 3", kind=int) == labels


@pytest.mark.parametrize(
    ("algorithm", "tuning"),
    [
        ("bfs", "--direction push"),
        ("bfs", "--direction pull"),
        ("bfs", "--balance vertices --idempotence on"),
        ("bfs", "--balance edges --idempotence off"),
        ("bfs", "--just-enough-memory off --device-loop off"),
        ("bfs", "--frontier-size 240"),
        ("sssp", "--pile-width 0.5"),
        ("sssp", "--pile-width inf"),
    ],
)
@pytest.mark.usefixtures("graph")
def test_tuning_changes_no_answer(yoke, algorithm, tuning):
    assert yoke.rows(f"graph {algorithm} r.txt {tuning}") == yoke.rows(f"graph {algorithm} r.txt")
