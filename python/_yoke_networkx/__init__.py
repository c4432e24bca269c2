"""What NetworkX asks of every back end when it is imported. So this imports nothing of Yoke's."""

from typing import Any

_TIES = "Nodes at the same distance come in the graph's order."
_LENGTHS = "For weights that are finite ints or floats, and not for a function."
_ANY_PATH = "Of several shortest paths, it may give another than NetworkX does."
_OWN_SEED = "A seed gives the same result on every device, but not NetworkX's."

# The names of the functions, under the note that NetworkX adds to their documentation.
_FUNCTIONS = {
    "": """
        adjacency_matrix all_pairs_shortest_path ancestors average_clustering bfs_layers
        biadjacency_matrix bidirectional_shortest_path bipartite_betweenness_centrality clustering
        complement connected_components convert_node_labels_to_integers degree_centrality
        descendants descendants_at_distance ego_graph eigenvector_centrality
        from_biadjacency_matrix from_dict_of_lists from_pandas_edgelist from_scipy_sparse_array
        harmonic_centrality has_path hits in_degree_centrality is_arborescence is_branching
        is_connected is_forest is_isolate is_negatively_weighted is_strongly_connected is_tree
        is_weakly_connected isolates jaccard_coefficient k_truss katz_centrality
        lowest_common_ancestor node_connected_component number_connected_components
        number_of_isolates number_of_selfloops number_strongly_connected_components
        number_weakly_connected_components out_degree_centrality overall_reciprocity pagerank
        reciprocity reverse single_source_shortest_path single_target_shortest_path
        to_dict_of_lists to_numpy_array to_scipy_sparse_array tournament_matrix transitivity
        triangles weakly_connected_components
    """,
    _TIES: """
        all_pairs_shortest_path_length single_source_shortest_path_length
        single_target_shortest_path_length
    """,
    _LENGTHS: """
        all_pairs_dijkstra all_pairs_dijkstra_path bellman_ford_path_length closeness_centrality
        dijkstra_path dijkstra_path_length single_source_dijkstra single_source_dijkstra_path
    """,
    f"{_LENGTHS} {_TIES}": """
        all_pairs_bellman_ford_path_length all_pairs_dijkstra_path_length shortest_path_length
        single_source_bellman_ford_path_length single_source_dijkstra_path_length
    """,
    f"{_LENGTHS} {_ANY_PATH}": """
        all_pairs_bellman_ford_path bellman_ford_path shortest_path single_source_bellman_ford
        single_source_bellman_ford_path
    """,
    "Weights must be positive.": "betweenness_centrality edge_betweenness_centrality",
    "Without `sort_neighbors`.": "bfs_edges bfs_predecessors bfs_successors bfs_tree",
    "Without `neighbors`.": "generic_bfs_edges",
    "Only with `copy=True`.": "relabel_nodes",
    "Not for a directed graph that has an edge in both directions.": "core_number",
    "They may come in another reverse topological order.": "strongly_connected_components",
    f"Without `max_level` and `threshold`. {_OWN_SEED}": "louvain_communities",
    f"For modularity, without `max_level` and `theta`. {_OWN_SEED}": "leiden_communities",
    f"In two dimensions, and without `pos`. {_OWN_SEED}": "forceatlas2_layout",
}


def info() -> dict[str, Any]:
    return {
        "backend_name": "yoke",
        "project": "Yoke",
        "package": "yoke",
        "short_summary": "Graph algorithms on all cores, or on a GPU.",
        "functions": {
            name: {"additional_docs": note or None}
            for note, names in _FUNCTIONS.items()
            for name in names.split()
        },
        "default_config": {"device": None, "threads": None},
    }
