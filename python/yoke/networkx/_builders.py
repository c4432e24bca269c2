"""The functions that return a NetworkX graph. They fill its dictionaries from lists of positions,
in the order that NetworkX's own calls of `add_edge` would give."""

import copy
import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np

from ._converted import Snapshot
from ._degrees import degrees
from ._local import LeftToNetworkXError, require
from ._offers import offer
from ._paths import by_hops
from ._preferences import one_pass

_Attributes = dict[Any, Any]
_IMMUTABLE = {int, float, str, bool, type(None)}


def _is_plain(kind: Any) -> bool:
    """Whether the class is one whose dictionaries `_fill` knows."""
    return kind is nx.Graph or kind is nx.DiGraph


def _fill(
    graph: Any,
    nodes: Sequence[Hashable],
    node_attributes: Iterable[_Attributes],
    edges: Iterable[tuple[int, int, _Attributes]],
) -> Any:
    """An edge that comes again keeps its place, and takes the later attributes."""
    successors: list[_Attributes] = [{} for _ in nodes]
    predecessors: list[_Attributes] = [{} for _ in nodes] if graph.is_directed() else successors
    for source, target, attributes in edges:
        successors[source][nodes[target]] = predecessors[target][nodes[source]] = attributes
    graph._node.update(zip(nodes, node_attributes, strict=False))
    graph._adj.update(zip(nodes, successors, strict=True))
    if graph.is_directed():
        graph._pred.update(zip(nodes, predecessors, strict=True))
    return graph


def _blanks() -> Iterable[_Attributes]:
    return iter(dict, None)


def _edge_attributes(G: Snapshot) -> Iterable[_Attributes]:
    """The graph's own dictionaries, in the order of `G.ends`."""
    of_arcs = itertools.chain.from_iterable(row.values() for row in G.neighbours.values())
    return of_arcs if G.is_directed else itertools.compress(of_arcs, np.asarray(G.edges).tolist())


def _like(G: Snapshot) -> Any:
    require(_is_plain(type(G.original)))
    graph = type(G.original)()
    graph.graph.update(G.original.graph)
    return graph


def copy_of(G: Snapshot, has_node: Any, has_edge: Any) -> Any:
    """With the nodes and the edges that two masks choose, and copies of their attributes."""
    graph, nodes, numbers = _like(G), G.nodes_at(has_node), np.cumsum(has_node) - 1
    sources, targets = (numbers[end[has_edge]].tolist() for end in G.ends)
    attributes = map(dict, itertools.compress(_edge_attributes(G), has_edge.tolist()))
    node_attributes = (dict(G.original._node[node]) for node in nodes)
    return _fill(graph, nodes, node_attributes, zip(sources, targets, attributes, strict=True))


@offer(when=one_pass(1000))
def complement(G: Snapshot) -> Any:
    require(_is_plain(type(G.original)))
    count, (sources, targets) = len(G), G.arcs
    starts = sources.searchsorted(np.arange(count + 1))

    def edges_from(source: int) -> Iterable[tuple[int, int, _Attributes]]:
        is_new = np.ones(count, bool)
        is_new[targets[starts[source] : starts[source + 1]]] = False
        is_new[source if G.is_directed else 0 : source + 1] = False
        return zip(itertools.repeat(source), np.flatnonzero(is_new).tolist(), _blanks())

    edges = itertools.chain.from_iterable(map(edges_from, range(count)))
    return _fill(type(G.original)(), G.nodes, _blanks(), edges)


def _deep_copy(attributes: _Attributes) -> _Attributes:
    is_flat = _IMMUTABLE.issuperset(map(type, attributes.values()))
    return dict(attributes) if is_flat else copy.deepcopy(attributes)


_is_large = one_pass(1000)


def _is_large_copy(graph: Any, given: Mapping[str, Any]) -> bool:
    return given.get("copy", True) and _is_plain(type(graph)) and _is_large(graph, given)


@offer(when=_is_large_copy)
def reverse(G: Snapshot, copy: bool) -> Any:
    require(copy and G.is_directed)
    graph, (sources, targets) = _like(G), G.ends
    graph.graph.update(_deep_copy(graph.graph))
    attributes = map(_deep_copy, _edge_attributes(G))
    edges = zip(targets.tolist(), sources.tolist(), attributes, strict=True)
    return _fill(graph, G.nodes, map(_deep_copy, G.original._node.values()), edges)


def _renamed(G: Snapshot, labels: Sequence[Hashable]) -> Any:
    graph, (sources, targets) = _like(G), G.ends
    edges = zip(sources.tolist(), targets.tolist(), map(dict, _edge_attributes(G)), strict=True)
    return _fill(graph, labels, map(dict, G.original._node.values()), edges)


@offer(when=_is_large_copy)
def relabel_nodes(G: Snapshot, mapping: Any) -> Any:
    require(_is_plain(type(G.original)))
    if callable(mapping):
        mapping = {node: mapping(node) for node in G.original}
    labels = [mapping.get(node, node) for node in G.original]
    if len(set(labels) - {None}) < len(labels):
        raise LeftToNetworkXError(mapping=mapping)  # A function is not asked twice.
    return _renamed(G, labels)


@offer(when=_is_large_copy)
def convert_node_labels_to_integers(
    G: Snapshot, first_label: int, ordering: str, label_attribute: Hashable | None
) -> Any:
    require(_is_plain(type(G.original)) and isinstance(first_label, int))
    require(ordering in ("default", "sorted", "increasing degree", "decreasing degree"))
    order = list(range(len(G)))
    if ordering != "default":
        keys: Any = G.nodes
        if ordering != "sorted":
            keys = list(zip(degrees(G).tolist(), keys, strict=True))
        order.sort(key=keys.__getitem__)
    ranks = np.argsort(order[::-1] if ordering == "decreasing degree" else order)
    graph = _renamed(G, [first_label + rank for rank in ranks.tolist()])
    if label_attribute is not None:
        for node, attributes in zip(G.nodes, graph._node.values(), strict=True):
            attributes[label_attribute] = node
    return graph


@offer()
def ego_graph(
    G: Snapshot, n: Hashable, radius: float, center: bool, undirected: bool, distance: Any
) -> Any:
    require(distance is None and not (undirected and G.is_directed))
    # The order of a subgraph's nodes can depend on that in which they were listed.
    nodes = G.nodes_at(by_hops(G, n, radius).tree()[0])
    graph = G.original.subgraph(nodes).copy()
    if not center:
        graph.remove_node(n)
    return graph


def _new(create_using: Any) -> Any:
    require(create_using is None or _is_plain(create_using))
    return (create_using or nx.Graph)()


def _from_ends(
    graph: Any, first: Iterable[Hashable], ends: list[Hashable], attributes: Iterable[_Attributes]
) -> Any:
    """`ends` has each edge's two nodes in turn. Nodes that are not in `first` follow as met."""
    number_of = dict(zip(dict.fromkeys(itertools.chain(first, ends)), itertools.count()))
    require(None not in number_of)
    numbers = map(number_of.__getitem__, ends)
    edges = zip(numbers, numbers, attributes, strict=False)
    return _fill(graph, list(number_of), _blanks(), edges)


@offer()
def from_dict_of_lists(d: Any, create_using: Any) -> Any:
    graph = _new(create_using)
    require(type(d) is dict and set(map(type, d.values())) <= {list, tuple, set})
    ends = [end for node, others in d.items() for other in others for end in (node, other)]
    return _from_ends(graph, d, ends, _blanks())


@offer()
def from_pandas_edgelist(
    df: Any, source: Hashable, target: Hashable, edge_attr: Any, create_using: Any, edge_key: Any
) -> Any:
    """Only multigraphs, which are left to NetworkX, use `edge_key`."""
    graph, columns = _new(create_using), list(getattr(df, "columns", ()))
    if edge_attr is True:
        names = [name for name in columns if name not in (source, target)]
    else:
        names = list(edge_attr) if isinstance(edge_attr, list | tuple) else [edge_attr]
    names = [] if edge_attr is None else names
    require(names or edge_attr is None)
    require(all(columns.count(name) == 1 for name in (source, target, *names)))
    ends = list(itertools.chain.from_iterable(zip(df[source], df[target], strict=True)))
    rows = zip(*(df[name] for name in names), strict=True)
    attributes = (dict(zip(names, row, strict=True)) for row in rows)
    return _from_ends(graph, (), ends, attributes if names else _blanks())


def _stored_entries(A: Any, name: Hashable, offset: int) -> Iterable[tuple[int, int, _Attributes]]:
    require(getattr(A, "format", None) in ("csr", "csc", "coo") and A.ndim == 2)
    entries = A.tocoo()
    attributes = ({name: value} for value in entries.data.tolist())
    columns = entries.col.astype(np.int64) + offset
    return zip(entries.row.tolist(), columns.tolist(), attributes, strict=True)


@offer()
def from_scipy_sparse_array(
    A: Any, parallel_edges: bool, create_using: Any, edge_attribute: Hashable
) -> Any:
    """Only multigraphs, which are left to NetworkX, use `parallel_edges`."""
    graph, edges = _new(create_using), _stored_entries(A, edge_attribute, 0)
    require(A.shape[0] == A.shape[1])
    return _fill(graph, list(range(A.shape[0])), _blanks(), edges)


@offer("bipartite.from_biadjacency_matrix")
def from_biadjacency_matrix(A: Any, create_using: Any, edge_attribute: Hashable) -> Any:
    graph, edges = _new(create_using), _stored_entries(A, edge_attribute, A.shape[0])
    sides = ({"bipartite": side} for side, size in enumerate(A.shape) for _ in range(size))
    return _fill(graph, list(range(sum(A.shape))), sides, edges)
