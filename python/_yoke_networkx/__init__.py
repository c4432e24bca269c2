"""What NetworkX asks of every back end when it is imported. So this imports nothing of Yoke's."""

from typing import Any

_TIES = "Nodes at the same distance come in the graph's order."
_LIMITS = {
    "betweenness_centrality": "Without `weight` and `endpoints`.",
    "clustering": "For undirected graphs, without `weight`.",
    "connected_components": "",
    "core_number": "Not for a directed graph that has an edge in both directions.",
    "is_connected": "",
    "is_strongly_connected": "",
    "is_weakly_connected": "",
    "number_connected_components": "",
    "number_strongly_connected_components": "",
    "number_weakly_connected_components": "",
    "pagerank": "",
    "single_source_dijkstra_path_length": f"For finite weights that are not negative. {_TIES}",
    "single_source_shortest_path_length": _TIES,
    "strongly_connected_components": "They may come in another reverse topological order.",
    "triangles": "",
    "weakly_connected_components": "",
}


def info() -> dict[str, Any]:
    return {
        "backend_name": "yoke",
        "project": "Yoke",
        "package": "yoke",
        "short_summary": "Graph algorithms on all cores, or on a GPU.",
        "functions": {name: {"additional_docs": limit or None} for name, limit in _LIMITS.items()},
        "default_config": {"device": None, "threads": None},
    }
