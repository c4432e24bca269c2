"""Graphs, and their algorithms."""

import os
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _sparse
from ._arguments import MAX_64, choice, number, whole
from ._array import gpu_of, on_host
from ._errors import InputError, ResultWarning
from ._ids import Ids, number_edges, objects
from ._matrix import Matrix, gpu_of_matrix
from ._progress import ShowProgress, Ticker
from ._site import Site, site_for
from ._vertex_values import VertexValues

Partitioner = Literal["block", "random", "metis"]
Repeats = Literal["min", "max", "sum", "count"]
Format = Literal["auto", "mtx", "edges", "dimacs", "metis", "npz", "adjacency"]


class Graph:
    """A graph that stays on a device, where its algorithms run. It never changes.

    `Graph(matrix)` takes a square SciPy or CuPy sparse matrix, or a `Matrix`. Its entry (i, j),
    even one that is zero, is the arc from vertex i to vertex j, with that weight. The other ways in
    are `from_edges`, `from_pandas`, `from_networkx` and `read`.

    Parameters
    ----------
    directed
        If not, every edge holds both ways, with the lesser weight if it is given both ways.
    device, threads
        See `help(yoke)`. Each of several GPUs gets a part of the graph.
    parts
        Splits a graph that is on the CPU.
    partitioner
        How the vertices are dealt to parts: in runs, by a hash, or with few arcs between parts.
    """

    __slots__ = ("_ids", "_native", "_site")
    _ids: Ids
    _native: _core.Graph
    _site: Site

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
        site = site_for(device, threads, parts, gpu=gpu_of_matrix("the matrix", matrix))
        if matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"a graph's matrix must be square, not {matrix.shape}")
        ids = Ids(range(matrix.shape[0]))
        if isinstance(matrix, Matrix):
            rows = matrix.to_scipy()
        else:
            rows = _sparse.canonical("the matrix", matrix)
        sources = np.repeat(np.arange(len(ids), dtype=np.uint32), np.diff(rows.indptr))
        weights = None if (rows.data == 1).all() else rows.data
        edges = sources, rows.indices.astype(np.uint32)
        self._build(site, ids, *edges, weights, directed, "min", partitioner)

    @classmethod
    def from_edges(
        cls,
        sources: ArrayLike | Iterable[Hashable],
        targets: ArrayLike | Iterable[Hashable],
        weights: ArrayLike | None = None,
        *,
        vertices: ArrayLike | Iterable[Hashable] | None = None,
        directed: bool = True,
        repeats: Repeats = "min",
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> "Graph":
        """The graph with an edge from each of `sources` to the target in the same place.

        Ids are integers, strings or anything else hashable, in lists or arrays, which may be on a
        GPU. `vertices` lists more ids, which no edge need name: `range(n)` keeps the numbers 0 to
        n - 1 in place. `repeats` says how the weights of a repeated edge become one.
        """
        site = site_for(device, threads, parts, gpu=gpu_of(sources))
        graph = cls.__new__(cls)
        edges = number_edges(sources, targets, vertices)
        graph._build(site, *edges, weights, directed, repeats, partitioner)
        return graph

    @classmethod
    def from_pandas(
        cls,
        frame: Any,
        source: Hashable = "source",
        target: Hashable = "target",
        weight: Hashable | None = None,
        *,
        vertices: ArrayLike | Iterable[Hashable] | None = None,
        directed: bool = True,
        repeats: Repeats = "min",
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> "Graph":
        """As `from_edges`, from the columns of a frame that have these names."""
        for name in (source, target) if weight is None else (source, target, weight):
            if name not in frame.columns:
                raise InputError(f"there is no column {name!r}, only {list(frame.columns)}")
        return cls.from_edges(
            frame[source],
            frame[target],
            None if weight is None else frame[weight],
            vertices=vertices,
            directed=directed,
            repeats=repeats,
            device=device,
            threads=threads,
            parts=parts,
            partitioner=partitioner,
        )

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        weight: Hashable | None = "weight",
        *,
        repeats: Repeats = "min",
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
    ) -> "Graph":
        """A NetworkX graph, with its nodes as ids in their own order.

        `weight` names the edges' attribute, and one that lacks it weighs 1. `repeats` says how the
        weights of a multigraph's parallel edges become one.
        """
        site = site_for(device, threads, parts)
        position_of = {node: position for position, node in enumerate(graph)}
        edges = list(graph.edges(data=True))
        sources = np.fromiter((position_of[edge[0]] for edge in edges), np.uint32, len(edges))
        targets = np.fromiter((position_of[edge[1]] for edge in edges), np.uint32, len(edges))
        weights = None
        if weight is not None and any(weight in edge[2] for edge in edges):
            weights = [edge[2].get(weight, 1) for edge in edges]
        made = cls.__new__(cls)
        ids = Ids(objects(position_of))
        made._build(site, ids, sources, targets, weights, graph.is_directed(), repeats, partitioner)
        return made

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        *,
        format: Format = "auto",
        undirected: bool = False,
        weighted: bool = True,
        vertices: str | os.PathLike[str] | None = None,
        header: bool | None = None,
        columns: Sequence[str | int] | None = None,
        repeats: Repeats = "min",
        device: str | None = None,
        threads: int | None = None,
        parts: int = 1,
        partitioner: Partitioner = "block",
        progress: ShowProgress = None,
    ) -> "Graph":
        """A file as `yoke graph` reads it, with its own ids: integers if all are, else strings.

        Parameters
        ----------
        undirected
            Every edge holds both ways, whatever the format says.
        weighted
            If not, the file's weights are left out.
        vertices
            A file of ids that are vertices even if no edge names them.
        header
            Whether an edge list's first row names its columns; by default, the row decides.
        columns
            An edge list's source, target and perhaps weight, by name or by number from 1.
        """
        site = site_for(device, threads, parts)
        for file in (path, vertices):
            if file is not None and os.fspath(file) != "-":
                Path(file).stat()  # For Python's own FileNotFoundError and its kin.
        if isinstance(columns, str):
            columns = columns.split(",")
        graph = cls.__new__(cls)
        with site.turn(), Ticker("read", progress) as tick:
            graph._native, ids, remarks = _core.Graph.from_file(
                site.native,
                tick,
                path,
                choice("format", format, _core.GraphFormat),
                bool(undirected),
                vertices,
                None if header is None else bool(header),
                [] if columns is None else [str(column) for column in columns],
                choice("repeats", repeats, _core.Repeats),
                bool(weighted),
                choice("partitioner", partitioner, _core.Partitioner),
            )
        graph._site = site
        graph._ids = Ids(objects(ids) if isinstance(ids, list) else np.asarray(ids.lend()))
        for remark in remarks:
            warnings.warn(remark, ResultWarning, stacklevel=2)
        return graph

    def _build(
        self,
        site: Site,
        ids: Ids,
        sources: NDArray[np.uint32],
        targets: NDArray[np.uint32],
        weights: Any,
        directed: bool,
        repeats: str,
        partitioner: str,
    ) -> None:
        values = np.empty(0) if weights is None else _numbers("weights", weights, len(sources))
        with site.turn(), Ticker() as tick:
            self._native = _core.Graph.from_edges(
                site.native,
                tick,
                len(ids),
                sources,
                targets,
                values,
                bool(directed),
                choice("repeats", repeats, _core.Repeats),
                choice("partitioner", partitioner, _core.Partitioner),
            )
        self._site = site
        self._ids = ids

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
        return self._site.name

    @property
    def parts(self) -> int:
        """How many parts the graph is split into."""
        return self._site.parts

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return (
            f"<yoke.Graph, {kind}: {self.vertices:,} vertices, {self.arcs:,} arcs on {self.device}>"
        )

    @overload
    def bfs(
        self, source: Hashable, *, parents: Literal[False] = False, progress: ShowProgress = None
    ) -> VertexValues: ...
    @overload
    def bfs(
        self, source: Hashable, *, parents: Literal[True], progress: ShowProgress = None
    ) -> tuple[VertexValues, VertexValues]: ...
    def bfs(
        self, source: Hashable, *, parents: bool = False, progress: ShowProgress = None
    ) -> VertexValues | tuple[VertexValues, VertexValues]:
        """The hops from `source` to each vertex, or -1 where there is no path.

        With `parents`, also a vertex that is one hop nearer. The source is its own parent.
        """
        start = self._ids.position("source", source)
        with self._site.turn(), Ticker("bfs", progress) as tick:
            depths, tree = self._native.bfs(tick, start, bool(parents))
        values = self._values(depths, "depth")
        return (values, self._values(tree, "parent", True)) if parents else values

    @overload
    def sssp(
        self, source: Hashable, *, parents: Literal[False] = False, progress: ShowProgress = None
    ) -> VertexValues: ...
    @overload
    def sssp(
        self, source: Hashable, *, parents: Literal[True], progress: ShowProgress = None
    ) -> tuple[VertexValues, VertexValues]: ...
    def sssp(
        self, source: Hashable, *, parents: bool = False, progress: ShowProgress = None
    ) -> VertexValues | tuple[VertexValues, VertexValues]:
        """The weight of the lightest path from `source` to each vertex, or infinity if none.

        No weight may be negative. With `parents`, also a tree of those paths.
        """
        start = self._ids.position("source", source)
        with self._site.turn(), Ticker("sssp", progress) as tick:
            distances, tree = self._native.sssp(tick, start, bool(parents))
        values = self._values(distances, "distance")
        return (values, self._values(tree, "parent", True)) if parents else values

    def pagerank(
        self,
        *,
        damping: float = 0.85,
        weighted: bool = False,
        personalization: Mapping[Any, float] | ArrayLike | None = None,
        tolerance: float = 1e-10,
        max_iterations: int = 10000,
        iterations: int | None = None,
        progress: ShowProgress = None,
    ) -> VertexValues:
        """PageRank, which sums to 1. There is a `ResultWarning` if it does not converge.

        Parameters
        ----------
        weighted
            Follow arcs in proportion to their weights.
        personalization
            Where a walk starts and restarts, on any scale: a mapping or a pandas Series from ids,
            or an array in the order of `ids`.
        tolerance
            Stop when an iteration changes the ranks by less than this, summed over the vertices.
        iterations
            Run exactly so many, whatever the tolerance.
        """
        restarts = None if personalization is None else self._per_vertex(personalization)
        ranks, converged = self._pagerank(
            damping, weighted, restarts, tolerance, max_iterations, iterations, progress
        )
        if not converged and iterations is None:
            doubt = f"PageRank did not converge in {max_iterations} iterations"
            warnings.warn(
                f"{doubt}; raise max_iterations or tolerance", ResultWarning, stacklevel=2
            )
        return ranks

    def _pagerank(
        self,
        damping: float,
        weighted: bool,
        restarts: NDArray[np.float64] | None,
        tolerance: float,
        max_iterations: int,
        iterations: int | None,
        progress: ShowProgress,
    ) -> tuple[VertexValues, bool]:
        """Also says whether it converged."""
        with self._site.turn(), Ticker("pagerank", progress) as tick:
            ranks, converged = self._native.pagerank(
                tick,
                number("damping", damping, 0, 1),
                number("tolerance", tolerance),
                whole("max_iterations", max_iterations, 1),
                None if iterations is None else whole("iterations", iterations),
                bool(weighted),
                restarts,
            )
        return self._values(ranks, "rank"), converged

    def betweenness(
        self,
        *,
        source: Hashable | None = None,
        samples: int | None = None,
        seed: int = 1,
        progress: ShowProgress = None,
    ) -> VertexValues:
        """Betweenness centrality by hops, not normalised, and halved if the graph is undirected.

        `samples` estimates it from so many random sources, which `seed` picks. `source` gives that
        one's dependencies alone, never halved.
        """
        if source is not None and samples is not None:
            raise InputError("give source or samples, not both")
        start = None if source is None else self._ids.position("source", source)
        count = 0 if samples is None else whole("samples", samples, 1)
        with self._site.turn(), Ticker("betweenness", progress) as tick:
            centralities = self._native.betweenness(
                tick, start, count, whole("seed", seed, 0, MAX_64)
            )
        return self._values(centralities, "centrality")

    def connected_components(self, *, progress: ShowProgress = None) -> VertexValues:
        """The first vertex of each vertex's component, ignoring directions."""
        with self._site.turn(), Ticker("connected_components", progress) as tick:
            return self._values(self._native.connected_components(tick), "component", True)

    def strong_components(self, *, progress: ShowProgress = None) -> VertexValues:
        """The first of the vertices that each vertex can both reach and be reached from."""
        with self._site.turn(), Ticker("strong_components", progress) as tick:
            return self._values(self._native.strong_components(tick), "component", True)

    def kcore(self, *, progress: ShowProgress = None) -> VertexValues:
        """Core numbers, ignoring directions and loops."""
        with self._site.turn(), Ticker("kcore", progress) as tick:
            return self._values(self._native.kcore(tick), "core")

    def triangles(self, *, progress: ShowProgress = None) -> VertexValues:
        """The triangles at each vertex, ignoring directions and loops. Not for a graph in parts."""
        with self._site.turn(), Ticker("triangles", progress) as tick:
            return self._values(self._native.triangles(tick), "triangles")

    def local_clustering(self, *, progress: ShowProgress = None) -> VertexValues:
        """The arcs among a vertex's k neighbours over k(k - 1). Not for a graph in parts."""
        with self._site.turn(), Ticker("local_clustering", progress) as tick:
            return self._values(self._native.local_clustering(tick), "coefficient")

    def label_propagation(
        self, *, iterations: int = 10, progress: ShowProgress = None
    ) -> VertexValues:
        """Communities, each named by a vertex, as LDBC Graphalytics defines them.

        All vertices at once take the first of their neighbours' most frequent labels.
        """
        with self._site.turn(), Ticker("label_propagation", progress) as tick:
            labels = self._native.label_propagation(tick, whole("iterations", iterations))
        return self._values(labels, "label", True)

    def _values(self, native: _core.Array, name: str, are_vertices: bool = False) -> VertexValues:
        return VertexValues(native, self._site, self._ids, name, are_vertices)

    def _per_vertex(self, given: Any) -> NDArray[np.float64]:
        if not hasattr(given, "items"):
            return _numbers("personalization", given, self.vertices)
        pairs = list(given.items())
        positions = [self._ids.position("personalization", vertex) for vertex, _ in pairs]
        values = _numbers("personalization", [value for _, value in pairs], len(pairs))
        return np.bincount(np.array(positions, int), values, self.vertices).astype(np.float64)


def _numbers(name: str, given: Any, count: int) -> NDArray[np.float64]:
    values = np.asarray(on_host(given))
    if values.shape != (count,):
        raise InputError(f"{name} must have the shape ({count},), not {values.shape}")
    if values.dtype.kind not in "biufO":
        raise InputError(f"{name} must all be real numbers, not {values.dtype}")
    try:
        numbers = np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must all be real numbers: {error}") from None
    if not (finite := np.isfinite(numbers)).all():
        row = int(finite.argmin())
        raise InputError(f"{name}[{row}] is {values[row]}, but must be finite")
    return numbers
