"""Times NetworkX's calls with and without `backend_priority = ["yoke"]`, and checks the answers.

Each figure is Yoke's CPU time, on all threads together, over NetworkX's. "First" is a call on a
graph that has not been converted, and "again" is a later one. It fails if any is over 1.5.
"""

import argparse
import gc
import math
import random
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import networkx as nx
import scipy.sparse

LIMIT = 1.5
Call = Callable[..., Any]

# The functions that take only the graph, by the most nodes that NetworkX is given for them.
WHOLE = {
    math.inf: """
        adjacency_matrix average_clustering clustering connected_components
        convert_node_labels_to_integers core_number degree_centrality hits in_degree_centrality
        is_arborescence is_branching is_connected is_forest is_negatively_weighted
        is_strongly_connected is_tree is_weakly_connected isolates number_connected_components
        number_of_isolates number_of_selfloops number_strongly_connected_components
        number_weakly_connected_components out_degree_centrality overall_reciprocity pagerank
        reciprocity reverse strongly_connected_components to_dict_of_lists to_scipy_sparse_array
        tournament.tournament_matrix transitivity triangles weakly_connected_components
    """,
    3000: "community.louvain_communities eigenvector_centrality to_numpy_array",
    200: """
        all_pairs_bellman_ford_path all_pairs_bellman_ford_path_length all_pairs_dijkstra
        all_pairs_dijkstra_path all_pairs_dijkstra_path_length all_pairs_shortest_path
        all_pairs_shortest_path_length betweenness_centrality closeness_centrality complement
        edge_betweenness_centrality forceatlas2_layout harmonic_centrality jaccard_coefficient
    """,
}
FROM_ONE_NODE = """
    ancestors bfs_edges bfs_layers bfs_predecessors bfs_successors bfs_tree clustering descendants
    ego_graph generic_bfs_edges is_isolate node_connected_component reciprocity shortest_path
    shortest_path_length single_source_bellman_ford_path_length single_source_dijkstra
    single_source_dijkstra_path single_source_dijkstra_path_length single_source_shortest_path
    single_source_shortest_path_length single_target_shortest_path
    single_target_shortest_path_length triangles
"""
BETWEEN_TWO_NODES = """
    bellman_ford_path bellman_ford_path_length bidirectional_shortest_path dijkstra_path
    dijkstra_path_length has_path lowest_common_ancestor shortest_path shortest_path_length
"""
RANDOMISED = ("louvain", "leiden", "forceatlas2")


def make_graph(name: str) -> Any:
    """From a name such as "hubs-2000"."""
    shape, count = name.split("-")
    size = int(count)
    makers: dict[str, Callable[[], Any]] = {
        "hubs": lambda: nx.powerlaw_cluster_graph(size, 5, 0.3, seed=1),
        "directed": lambda: nx.gnm_random_graph(size, 5 * size, seed=1, directed=True),
        "grid": lambda: nx.grid_2d_graph(math.isqrt(size), math.isqrt(size)),
        "acyclic": lambda: nx.DiGraph(nx.barabasi_albert_graph(size, 2, seed=1).edges),
        "pieces": lambda: nx.caveman_graph(size // 4, 4),
        "path": lambda: nx.path_graph(size),
        "dense": lambda: nx.gnp_random_graph(size, 0.3, seed=1),
    }
    graph, rng = makers[shape](), random.Random(1)
    for _, _, attributes in graph.edges(data=True):
        attributes["weight"] = rng.randint(1, 100)
    return graph


def function(name: str) -> Any:
    module, _, own = name.rpartition(".")
    return getattr(getattr(nx, module) if module else nx, own)


def calls_on(graph: Any) -> Iterator[tuple[str, Call]]:
    nodes = list(graph)
    node, other = nodes[len(nodes) // 50], nodes[-1]
    for most, names in WHOLE.items():
        for name in names.split() if len(graph) <= most else ():
            yield name, partial(function(name), graph)
    for name in FROM_ONE_NODE.split():
        yield f"{name}(node)", partial(function(name), graph, node)
    for name in BETWEEN_TWO_NODES.split():
        yield f"{name}(node, node)", partial(function(name), graph, node, other)
    yield "descendants_at_distance(node, 2)", partial(nx.descendants_at_distance, graph, node, 2)
    for name in ("single_source_shortest_path_length", "single_source_dijkstra_path_length"):
        yield f"{name}(node, 2)", partial(function(name), graph, node, 2)
    yield "jaccard_coefficient(pair)", partial(nx.jaccard_coefficient, graph, [(node, other)])
    yield "jaccard_coefficient(edges)", partial(nx.jaccard_coefficient, graph, list(graph.edges))
    yield "relabel_nodes", partial(nx.relabel_nodes, graph, str)
    yield "biadjacency_matrix", partial(nx.bipartite.biadjacency_matrix, graph, nodes[::2])
    yield "betweenness_centrality(k=4)", partial(nx.betweenness_centrality, graph, 4, seed=1)
    if len(graph) <= 3000:
        matrix = nx.to_scipy_sparse_array(graph)
        yield "k_truss", partial(nx.k_truss, graph, 4)
        yield "katz_centrality", partial(nx.katz_centrality, graph, 0.005)
        yield "clustering(weight)", partial(nx.clustering, graph, weight="weight")
        yield "from_scipy_sparse_array", partial(nx.from_scipy_sparse_array, matrix)
        yield "from_biadjacency_matrix", partial(nx.bipartite.from_biadjacency_matrix, matrix)
        yield "from_dict_of_lists", partial(nx.from_dict_of_lists, nx.to_dict_of_lists(graph))
        yield "from_pandas_edgelist", partial(nx.from_pandas_edgelist, nx.to_pandas_edgelist(graph))
    if len(graph) <= 200:
        for name in ("single_source_bellman_ford", "single_source_bellman_ford_path"):
            yield f"{name}(node)", partial(function(name), graph, node)
        sides = partial(nx.bipartite.betweenness_centrality, graph, nodes[::2])
        yield "bipartite.betweenness_centrality", sides
        yield (
            "leiden_communities",
            partial(nx.community.leiden_communities, graph, metric="modularity"),
        )


def prefer(backends: list[str]) -> None:
    nx.config.backend_priority.algos = nx.config.backend_priority.generators = backends


def finish(call: Call) -> Any:
    try:
        result = call()
        return list(result) if isinstance(result, Iterator) else result
    except (nx.NetworkXNoPath, nx.PowerIterationFailedConvergence) as error:
        return str(error)


def timed(call: Call, repeats: int, before: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    for _ in range(repeats):
        before()
        result = finish(call)
    return (time.process_time() - started) / repeats, result


def is_same(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, nx.Graph):
        return bool(nx.utils.graphs_equal(ours, theirs))
    if hasattr(theirs, "shape"):
        return not (scipy.sparse.csr_array(ours) != scipy.sparse.csr_array(theirs)).nnz
    if ours == theirs:
        return True
    if isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(is_same(ours[k], theirs[k]) for k in theirs)
    if isinstance(theirs, list) and isinstance(theirs[0], set):  # Strong components.
        return set(map(frozenset, ours)) == set(map(frozenset, theirs))
    if isinstance(theirs, list | tuple):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    return isinstance(theirs, float) and math.isclose(ours, theirs, rel_tol=1e-6, abs_tol=1e-9)


def measure(
    graph: Any, copy: dict[str, Any], label: str, call: Call, *, named: bool
) -> list[float] | None:
    """NetworkX's seconds and Yoke's two ratios, or None if the call is refused. They are medians of
    rounds that time all three in turn. Short calls, and those near the limit, get more rounds."""
    cache, idle = graph.__networkx_cache__, {}.clear
    ours = partial(call, backend="yoke") if named else call
    prefer([])
    try:
        seconds, expected = timed(call, 1, idle)
        if named:
            finish(ours)
    except (nx.NetworkXException, AttributeError, NotImplementedError, TypeError):
        return None
    repeats = int(2e-4 / seconds) + 1
    rounds: list[tuple[float, float, float]] = []
    while len(rounds) < 25:
        # The first call may also have imported or compiled, which only a long one hides.
        if rounds or seconds < 0.25:
            prefer([])
            seconds = timed(call, repeats, idle)[0]
        prefer(["yoke"])
        first = timed(ours, repeats, cache.clear)[0]
        cache.update(copy | cache)  # Even a call that converts nothing now finds a copy.
        again, result = timed(ours, repeats, idle)
        rounds.append((seconds, first / seconds, again / seconds))
        medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
        if len(rounds) >= (5 if seconds < 5e-4 else 1) and (named or max(medians[1:]) < 1.3):
            break
    may_differ = any(word in label for word in RANDOMISED) or (named and "bellman" in label)
    if not may_differ and not is_same(result, expected):
        sys.exit(f"{label}: Yoke's answer is not NetworkX's")
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", help="only the calls whose names contain one of these")
    graphs = "hubs-30 directed-30 hubs-150 pieces-150 dense-70 "
    graphs += "hubs-2000 directed-2000 grid-2025 acyclic-2000 pieces-2000"
    parser.add_argument("--graphs", nargs="+", default=graphs.split(), metavar="SHAPE-NODES")
    parser.add_argument("--named", action="store_true", help='time backend="yoke", with no limit')
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    nx.pagerank(nx.path_graph(3), backend="yoke")  # Imports Yoke, and starts its threads.
    ratios = []
    print("| graph | call | NetworkX, ms | first | again |\n| --- | --- | ---: | ---: | ---: |")
    for name in options.graphs:
        prefer([])
        graph = make_graph(name)
        nx.pagerank(graph, backend="yoke")
        copy = dict(graph.__networkx_cache__)
        gc.freeze()  # Or a collection would charge the graph's objects to whichever call met it.
        for label, call in calls_on(graph):
            if options.calls and not any(word in label for word in options.calls):
                continue
            if figures := measure(graph, copy, label, call, named=options.named):
                seconds, first, again = figures
                print(f"| {name} | {label} | {1e3 * seconds:.3f} | {first:.3f} | {again:.3f} |")
                ratios.append((max(first, again), f"{label} on {name}"))
        gc.unfreeze()
    worst, where = max(ratios)
    print(f"\nThe worst of {len(ratios)} calls is {where}, at {worst:.2f} times NetworkX's time.")
    sys.exit(worst > LIMIT and not options.named)


if __name__ == "__main__":
    main()
