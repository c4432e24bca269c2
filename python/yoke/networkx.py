"""The NetworkX back end, as in `nx.pagerank(G, backend="yoke")`."""

backend = object()
