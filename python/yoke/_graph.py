"""Graphs, and their algorithms."""

import enum
import os
import warnings
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _sparse
from ._adjacency import Adjacency
from ._arguments import choice
from ._array import Array
from ._columns import is_plain, real_numbers, vector
from ._context import Placement
from ._edges import Edges, edges_of_arrays
from ._errors import InputError, ResultWarning
from ._frames import Auto, edges_of_frame, edges_of_parquet, is_parquet
from ._ids import Ids, objects
from ._matrix import Matrix, gpu_of_matrix
from ._progress import ProgressReporter, ShowProgress
from ._transforms import Transforms

Partitioner = Literal["block", "random", "metis"]
Repeats = Literal["min", "max", "sum", "count"]
Format = Literal[
    "auto",
    "mtx",
    "edges",
    "dimacs",
    "metis",
    "npz",
    "adjacency",
    "sif",
    "graphml",
    "gml",
    "parquet",
]


class _DecimalMark(enum.Enum):
    point = "."
    comma = ","


def _yes_or_no(name: str, said: Any) -> bool:
    """Messages give the command's spelling, and "no" must not count as true."""
    if isinstance(said, str) and said not in ("yes", "no"):
        raise InputError(f"{name} must be True or False, not {said!r}")
    return said != "no" and bool(said)


def _sparse_arrays(matrix: Any) -> tuple[str, Any, Any, Any]:
    """A matrix's layout, its offsets or rows, its other indices, and its values, where they are."""
    if isinstance(matrix, Matrix):
        native = matrix._native
        offsets, columns, values = (
            Array(array, matrix._context)
            for array in (native.offsets, native.columns, native.values)
        )
        return "csr", offsets, columns, values
    is_readable = is_plain(matrix) or matrix.dtype == bool
    if matrix.format not in _core.SparseLayout.__members__ or not is_readable:
        matrix = _sparse.canonical("the matrix", matrix)
        weights = real_numbers("weights", matrix.data, len(matrix.data))
        return "csr", matrix.indptr, matrix.indices, weights
    if matrix.format == "coo":
        return "coo", matrix.row, matrix.col, matrix.data
    # SciPy lets the arrays be longer than the matrix needs.
    end = matrix.nnz if _sparse.is_scipy(matrix) else None
    return matrix.format, matrix.indptr, matrix.indices[:end], matrix.data[:end]


class Graph(Transforms):
    """A graph that stays on a device, where its algorithms run. It never changes.

    `Graph(matrix)` takes a square SciPy or CuPy sparse matrix, or a `Matrix`. Its entry (i, j),
    even one that is zero, is the arc from vertex i to vertex j, with that weight. The other ways in
    are `from_edges`, `from_pandas`, `from_arrow`, `from_networkx` and `read`.

    Parameters
    ----------
    directed
        If not, every edge holds both ways. Unless the matrix is symmetric, an edge that is given
        both ways is then a repeated edge, as in `from_edges`.
    device, threads
        See `help(yoke)`. Each of several GPUs gets a part of the graph.
    parts
        Splits a graph that is on the CPU.
    partitioner
        How the vertices are dealt to parts: in runs, by a hash, or with few arcs between parts.

    Examples
    --------
    >>> graph = yoke.Graph.from_edges(["ann", "bo"], ["bo", "cy"], [2.0, 3.5])
    >>> graph.sssp("ann")["cy"]
    5.5
    """

    __slots__ = ()

    def __init__(
        self,
        matrix: Any,
        *,
        directed: bool = True,
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> None:
        if not hasattr(matrix, "nnz"):
            raise TypeError(
                f"Graph() takes a sparse matrix, not {type(matrix).__name__}; "
                "see Graph.from_edges, from_pandas, from_networkx and read"
            )
        gpu = gpu_of_matrix("the matrix", matrix)
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"a graph's matrix must be square, not {matrix.shape}")
        ids = Ids(range(matrix.shape[0]))
        layout, *arrays = _sparse_arrays(matrix)
        placement = Placement(device, threads, parts)
        context = placement.for_edges(len(arrays[2]), directed=True, gpu=gpu)
        with context.lock(), ProgressReporter() as on_progress:
            major, minor, values = (vector(array, context) for array in arrays)
            native = _core.Graph.from_matrix(
                context.native,
                on_progress,
                _core.SparseLayout[layout],
                len(ids),
                major,
                minor,
                values,
                bool(directed),
                choice("partitioner", partitioner, _core.Partitioner),
            )
        self._hold(native, context, ids, placement.is_auto)

    @classmethod
    def from_edges(
        cls,
        sources: ArrayLike | Iterable[Hashable],
        targets: ArrayLike | Iterable[Hashable],
        weights: ArrayLike | None = None,
        *,
        vertices: ArrayLike | Iterable[Hashable] | None = None,
        directed: bool | None = None,
        bipartite: bool = False,
        repeats: Repeats | None = None,
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> "Graph":
        """The graph with an edge from each of `sources` to the target in the same place.

        Ids are integers, strings or anything else hashable, in lists, in Arrow's columns, or in
        arrays, which may be on a GPU. `vertices` lists more ids, which no edge need name:
        `range(n)` keeps the numbers 0 to n - 1 in place.

        Parameters
        ----------
        directed
            By default the graph is, unless it is bipartite.
        bipartite
            Sources and targets have separate ids, which become "left:ID" and "right:ID".
        repeats
            How the weights of a repeated edge become one. By default, paths take the least, and
            weighted PageRank their sum.
        """
        placement = Placement(device, threads, parts)
        edges = edges_of_arrays(sources, targets, vertices, directed, bipartite, placement)
        if weights is not None:
            edges.set_weights("weights", weights)
        return cls._build(edges, repeats, partitioner, placement)

    @classmethod
    def from_pandas(
        cls,
        frame: Any,
        source: Hashable | Auto = Auto.AUTO,
        target: Hashable | Auto = Auto.AUTO,
        weight: Hashable | Auto | None = Auto.AUTO,
        *,
        vertices: ArrayLike | Iterable[Hashable] | None = None,
        directed: bool | None = None,
        bipartite: bool = False,
        repeats: Repeats | None = None,
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> "Graph":
        """As `from_edges`, from the columns of a table.

        It is a pandas frame, or any table that offers Arrow's C stream, as those of Polars, pyarrow
        and DuckDB do. `from_arrow` is another name for this method.

        Columns that are not named are chosen as in a file: `source` and `target`, `from` and `to`
        and the like, a column such as `weight` or `length`, and Gephi's `Type`. With `weight=None`
        the graph has no weights.
        """
        placement = Placement(device, threads, parts)
        edges = edges_of_frame(
            frame, source, target, weight, vertices, directed, bipartite, placement
        )
        return cls._build(edges, repeats, partitioner, placement)

    from_arrow = from_pandas

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        weight: Hashable | None = "weight",
        *,
        repeats: Repeats | None = None,
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> "Graph":
        """A NetworkX graph, with its nodes as ids in their own order.

        `weight` names the edges' attribute, and one that lacks it weighs 1. `repeats` says how the
        weights of a multigraph's parallel edges become one.
        """
        arcs = Adjacency(graph)
        once = arcs.edges()
        placement = Placement(device, threads, parts)
        context = placement.for_edges(len(arcs.sources), directed=True)
        ids = Ids(objects(arcs.nodes))
        edges = Edges.of_positions(context, ids, arcs.sources[once], arcs.targets[once])
        edges.directed = graph.is_directed()
        if (weights := arcs.edge_weights(graph, weight)) is not None:
            edges.set_weights("weights", weights)
        elif weight not in (None, "weight") and len(arcs.sources) > 0:
            raise InputError(f"no edge has the attribute {weight!r}; for no weights, give None")
        return cls._build(edges, repeats, partitioner, placement)

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        *,
        format: Format = "auto",
        undirected: bool = False,
        directed: bool | None = None,
        bipartite: bool = False,
        weighted: bool = True,
        vertices: str | os.PathLike[str] | None = None,
        header: bool | None = None,
        columns: Sequence[str | int] | None = None,
        comments: Literal["refuse", "keep", "drop"] = "refuse",
        quotes: bool | None = None,
        literal_ids: bool = False,
        decimal: Literal["point", "comma"] | None = None,
        repeats: Repeats | None = None,
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
        progress: ShowProgress = None,
    ) -> "Graph":
        """A file as `yoke graph` reads it, with its own ids: integers if all are, else strings.

        It also reads a table of edges from Parquet, if pyarrow is installed.

        Parameters
        ----------
        undirected, directed
            Every edge holds both ways, or only as it is listed, whatever the file declares.
            `directed=False` is the same as `undirected=True`.
        bipartite
            Sources and targets, or a matrix's rows and columns, have separate ids, which become
            "left:ID" and "right:ID".
        weighted
            If not, the file's weights are left out.
        vertices
            A file of ids that are vertices even if no edge names them.
        header
            Whether an edge list's first row names its columns; by default, the row decides.
        columns
            An edge list's source, target and perhaps weight, by name or by number from 1.
        comments
            What to do with a line like `#tag user`, which could be a comment or a row.
        quotes
            Whether double quotes enclose fields.
        literal_ids
            Even NA and Total are ids.
        decimal
            The decimal mark of an edge list's weights.
        repeats
            As for `from_edges`.
        """
        placement = Placement(device, threads, parts)
        for file in (path, vertices):
            if file is not None and os.fspath(file) != "-":
                Path(file).stat()  # For Python's own FileNotFoundError and its kin.
        if isinstance(columns, str):
            columns = columns.split(",")
        if format == "parquet" or (format == "auto" and is_parquet(path)):
            if any(each is not None for each in (vertices, header, quotes, decimal)):
                raise InputError(f"{path}: Parquet takes no vertices, header, quotes or decimal")
            if undirected and directed:
                raise InputError("give directed or undirected, not both")
            directed = False if undirected else directed
            edges = edges_of_parquet(path, columns, weighted, directed, bipartite, placement)
            return cls._build(edges, repeats, partitioner, placement)
        options = _core.ReadGraphOptions()
        options.format = choice("format", format, _core.GraphFormat)
        options.undirected = bool(undirected) or (directed is not None and not directed)
        options.directed = bool(directed)
        options.bipartite, options.literal_ids = bool(bipartite), bool(literal_ids)
        if vertices is not None:
            options.vertices = vertices
        if columns is not None:
            options.columns = [str(column) for column in columns]
        for name, said in {"header": header, "quotes": quotes}.items():
            if said is not None:
                setattr(options, name, _yes_or_no(name, said))
        options.comments = choice("comments", comments, _core.Handling)
        if decimal is not None:
            options.decimal_mark = choice("decimal", decimal, _DecimalMark).value
        if repeats is not None:
            options.repeats = choice("repeats", repeats, _core.Repeats)
        context = placement.for_file(path)
        with context.lock(), ProgressReporter("read", progress) as on_progress:
            native, ids, remarks = _core.Graph.from_file(
                context.native,
                on_progress,
                path,
                options,
                bool(weighted),
                choice("partitioner", partitioner, _core.Partitioner),
            )
        for remark in remarks:
            warnings.warn(remark, ResultWarning, stacklevel=2)
        if isinstance(ids, _core.Array):
            own = Ids(np.asarray(ids.lend()))
        else:
            own = Ids(objects(ids) if isinstance(ids, list) else ids)
        return cls.__new__(cls)._hold(native, context, own, placement.is_auto)

    @classmethod
    def _build(
        cls, edges: Edges, repeats: str | None, partitioner: str, placement: Placement
    ) -> "Graph":
        with edges.context.lock(), ProgressReporter() as on_progress:
            native = _core.Graph.from_edges(
                edges.native,
                on_progress,
                edges.directed,
                None if repeats is None else choice("repeats", repeats, _core.Repeats),
                edges.weight_error.encode(errors="replace"),
                choice("partitioner", partitioner, _core.Partitioner),
            )
        return cls.__new__(cls)._hold(native, edges.context, edges.ids, placement.is_auto)

    @property
    def ids(self) -> range | NDArray[Any]:
        """The vertices' ids, in the order of all arrays of results."""
        return self._ids.all

    @property
    def vertices(self) -> int:
        """The number of vertices."""
        return self._native.vertices

    @property
    def arcs(self) -> int:
        """The number of arcs. An undirected edge is two, unless it is a loop."""
        return self._native.arcs

    @property
    def directed(self) -> bool:
        """Whether an arc holds in only one direction."""
        return self._native.directed

    @property
    def weighted(self) -> bool:
        """Without weights, every arc weighs 1."""
        return self._native.weighted

    @property
    def device(self) -> str:
        """Where the graph is, such as "cpu", "cuda:0" or "cuda:0,1"."""
        return self._context.name

    @property
    def parts(self) -> int:
        """How many parts the graph is split into."""
        return self._context.parts

    def __copy__(self) -> "Graph":
        return self

    def __deepcopy__(self, memo: object) -> "Graph":
        return self

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return (
            f"<yoke.Graph, {kind}: {self.vertices:,} vertices, {self.arcs:,} arcs on {self.device}>"
        )
