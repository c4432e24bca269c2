"""A graph's arcs as SciPy's and NumPy's matrices, and as lists."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._converted import ByNode, Positions, Snapshot
from ._local import require, require_many
from ._offers import offer
from ._preferences import one_pass

_FORMATS = ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")


def arc_matrix(G: Snapshot, weight: Hashable | None) -> Any:
    """Of doubles, with the arcs in their own order. It shares its values with the graph's copy."""
    import scipy.sparse

    sources, targets = G.arcs
    starts = sources.searchsorted(np.arange(len(G) + 1))
    return scipy.sparse.csr_array((G.weights(weight)[0].values, targets, starts), (len(G), len(G)))


def _numbering(G: Snapshot, nodes: Any) -> Positions:
    """Each position's place among `nodes`, or -1."""
    if nodes is None:
        return np.arange(len(G))
    require(isinstance(nodes, Collection) and all(node in G.original for node in nodes))
    numbers = np.full(len(G), -1)
    numbers[G.positions(nodes)] = np.arange(len(nodes))
    require(np.count_nonzero(numbers >= 0) == len(nodes))
    return numbers


def _entries(
    G: Snapshot, rows: Positions, columns: Positions, weight: Hashable | None, *, once: bool = True
) -> tuple[Positions, Positions, NDArray[Any]]:
    """Of the edges, or else the arcs, with the type that NumPy would find for the weights."""
    (values, types), _ = G.weights(weight)
    if not types <= {int, float, np.int64, np.float64} or (np.abs(values) >= 2**53).any():
        raise NotImplementedError("Yoke takes only weights of 64 bits that are below 2^53")
    sources, targets = G.ends if once else G.arcs
    rows, columns = rows[sources], columns[targets]
    is_kept = (rows >= 0) & (columns >= 0)
    values = (values[G.edges] if once else values)[is_kept]
    if types <= {int, np.int64} and len(values):
        values = values.astype(np.int64)
    elif len(values) and not is_kept.all():
        require((values % 1).any())  # The floats may all be on the edges that were left out.
    return rows[is_kept], columns[is_kept], values


def _require_plain(dtype: Any, format: str = "csr") -> None:
    """In other types, NumPy converts an array otherwise than Python's numbers."""
    require(dtype is None or np.dtype(dtype).kind in "fc" or np.dtype(dtype) == np.int64)
    require(format in _FORMATS)


@offer("to_scipy_sparse_array", "adjacency_matrix", when=one_pass(2000, some="nodelist"))
def to_scipy_sparse_array(
    G: Snapshot, nodelist: Any, dtype: Any, weight: Hashable | None, format: str = "csr"
) -> Any:
    import scipy.sparse

    _require_plain(dtype, format)
    require_many(G, nodelist)
    require(len(G))
    numbers = _numbering(G, nodelist)
    rows, columns, values = _entries(G, numbers, numbers, weight)
    if not G.is_directed:
        # As in NetworkX, a loop is mirrored too, and a third entry takes that back.
        is_loop = rows == columns
        values = np.concatenate([values, values, -values[is_loop]])
        rows, columns = (
            np.concatenate([rows, columns, rows[is_loop]]),
            np.concatenate([columns, rows, rows[is_loop]]),
        )
    size = len(G if nodelist is None else nodelist)
    matrix = scipy.sparse.coo_array((values, (rows, columns)), (size, size), dtype)
    return matrix.asformat(format)


@offer("tournament.tournament_matrix")
def tournament_matrix(G: Snapshot) -> Any:
    wins = to_scipy_sparse_array(G, None, None, "weight")
    return wins - wins.T


@offer("bipartite.biadjacency_matrix")
def biadjacency_matrix(
    G: Snapshot, row_order: Any, column_order: Any, dtype: Any, weight: Hashable | None, format: str
) -> Any:
    import scipy.sparse

    _require_plain(dtype, format)
    require(row_order is not None)
    require_many(G, row_order)
    if column_order is None:
        column_order = list(set(G.original) - set(row_order))
    numbers = _numbering(G, row_order), _numbering(G, column_order)
    require(not ((numbers[0] >= 0) & (numbers[1] >= 0)).any())
    rows, columns, values = _entries(G, *numbers, weight, once=False)
    require(len(values))
    order = np.argsort(rows, kind="stable")
    shape = len(row_order), len(column_order)
    matrix = scipy.sparse.coo_array((values[order], (rows[order], columns[order])), shape, dtype)
    return matrix.asformat(format)


@offer()
def to_numpy_array(
    G: Snapshot, nodelist: Any, dtype: Any, order: Any, weight: Hashable | None, nonedge: Any
) -> NDArray[Any]:
    _require_plain(dtype)
    require_many(G, nodelist)
    require(dtype is not None or isinstance(nonedge, float))
    numbers = _numbering(G, nodelist)
    rows, columns, values = _entries(G, numbers, numbers, weight)
    size = len(G if nodelist is None else nodelist)
    if G.original.is_multigraph():
        cells, cell_of = np.unique(rows * size + columns, return_inverse=True)
        (rows, columns), values = np.divmod(cells, max(size, 1)), np.bincount(cell_of, values)
    matrix = np.full((size, size), nonedge, dtype, order)
    matrix[rows, columns] = values
    if not G.is_directed:
        matrix[columns, rows] = values
    return matrix


@offer()
def to_dict_of_lists(G: Snapshot, nodelist: Any) -> ByNode:
    require_many(G, nodelist)
    require(not isinstance(nodelist, str))
    numbers = _numbering(G, nodelist)
    sources, targets = G.arcs
    is_new_pair = np.diff(sources * len(G) + targets, prepend=-1) != 0
    is_kept = is_new_pair & (numbers[targets] >= 0)
    listed = G.nodes_at(targets[is_kept])
    starts = sources[is_kept].searchsorted(np.arange(len(G) + 1)).tolist()
    nodes = G.nodes if nodelist is None else nodelist
    places = zip(nodes, G.positions(nodes).tolist(), strict=True)
    return {node: listed[starts[at] : starts[at + 1]] for node, at in places}
