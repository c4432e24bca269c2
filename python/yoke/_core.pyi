"""The compiled module, which is not public. Its sources are in python/src."""

import enum
import os
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_OnProgress: TypeAlias = Callable[[str, int, int], object]
_Path: TypeAlias = str | os.PathLike[str]
_Doubles: TypeAlias = NDArray[np.float64]
_Column: TypeAlias = tuple[str, _Doubles, Sequence[str], bool]
_Columns: TypeAlias = Sequence[_Column]
_Named: TypeAlias = Sequence[tuple[str, float]]

version: str

def cuda_count() -> int: ...
def usable_cores() -> int: ...
def skip_exit_handlers() -> None: ...

class ExecutionContext:
    @staticmethod
    def open(gpus: Sequence[int], threads: int, parts: int) -> ExecutionContext: ...
    @property
    def stream(self) -> int: ...

class Array:
    @staticmethod
    def adopt(context: ExecutionContext, array: Any) -> Array: ...
    def copy(self, context: ExecutionContext, on_progress: _OnProgress, to_host: bool) -> Array: ...
    def lend(self) -> Any: ...
    @property
    def size(self) -> int: ...
    @property
    def width(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def gpu(self) -> int: ...

def read_arcs(
    nodes: Any, adjacency: Any, is_multigraph: bool
) -> tuple[dict[Hashable, int], NDArray[np.uint32], NDArray[np.uint32], bool, list[object]]: ...
def has_same_arcs(nodes: Any, adjacency: Any, is_multigraph: bool, keys: list[object]) -> bool: ...
def read_weights(
    adjacency: Any, is_multigraph: bool, name: Hashable, numbers: tuple[type, ...]
) -> tuple[_Doubles, set[type]]: ...

class Repeats(enum.Enum):
    min = ...
    max = ...
    sum = ...
    count = ...

class Handling(enum.Enum):
    refuse = ...
    keep = ...
    drop = ...

class Partitioner(enum.Enum):
    block = ...
    random = ...
    metis = ...

class GraphFormat(enum.Enum):
    auto = ...
    mtx = ...
    edges = ...
    dimacs = ...
    metis = ...
    npz = ...
    adjacency = ...
    sif = ...
    graphml = ...
    gml = ...

class SparseLayout(enum.Enum):
    csr = ...
    csc = ...
    coo = ...

class WeightChoice(enum.Enum):
    none = ...
    min = ...
    sum = ...

class ArrowKind(enum.Enum):
    table = ...
    text = ...
    numbers = ...
    times = ...
    other = ...

class ArrowData:
    @staticmethod
    def of_stream(stream: object) -> ArrowData: ...
    @staticmethod
    def of_array(schema: object, array: object) -> ArrowData: ...
    def __len__(self) -> int: ...
    @property
    def kind(self) -> ArrowKind: ...
    @property
    def format(self) -> str: ...
    @property
    def names(self) -> list[str]: ...
    def column(self, position: int) -> ArrowData: ...
    def first_null(self) -> int | None: ...
    def strings(self, count: int) -> list[str | None]: ...
    def numbers(self, context: ExecutionContext, count: int) -> NDArray[Any]: ...

class EdgeList:
    @staticmethod
    def of_positions(
        context: ExecutionContext,
        vertices: int,
        sources: NDArray[np.uint32],
        targets: NDArray[np.uint32],
    ) -> EdgeList: ...
    def __len__(self) -> int: ...
    def set_weights(self, on_progress: _OnProgress, name: str, weights: Any) -> None: ...
    def separate_sides(self, on_progress: _OnProgress) -> tuple[Array, Array]: ...
    def take_arrays(self) -> tuple[Array, Array, Array]: ...

class TextIds:
    def __len__(self) -> int: ...
    def at(self, position: int) -> str: ...
    def find(self, id: bytes) -> int | None: ...
    def to_list(self) -> list[str]: ...

def number_integers(
    context: ExecutionContext, on_progress: _OnProgress, sources: Any, targets: Any, vertices: Any
) -> tuple[EdgeList, Array, int, int] | None: ...
def number_texts(
    context: ExecutionContext, on_progress: _OnProgress, sources: Any, targets: Any, vertices: Any
) -> tuple[EdgeList, TextIds] | None: ...
def are_edges_worth_a_gpu(edges: int, directed: bool, threads: int) -> bool: ...
def is_file_worth_a_gpu(path: _Path, threads: int) -> bool: ...

class ReadGraphOptions:
    format: GraphFormat
    undirected: bool
    directed: bool
    bipartite: bool
    vertices: _Path
    header: bool | None
    columns: Sequence[str]
    comments: Handling
    quotes: bool | None
    literal_ids: bool
    decimal_mark: str
    repeats: Repeats | None

class EdgeColumns:
    source: int
    target: int
    weight: int | None
    weight_error: str
    direction: int | None

has_geo: bool
SAMPLED_ROWS: int
SIDES: tuple[str, str]

def choose_edge_columns(
    columns: Sequence[str], rows: Sequence[Sequence[str]], ends: tuple[int, int] | None
) -> EdgeColumns: ...
def holds_both_ways(cell: str) -> bool | None: ...

class ParameterType(enum.Enum):
    flag = ...
    count = ...
    vertex = ...
    number = ...
    vertex_values = ...
    choice = ...
    counts = ...
    vertices = ...
    pairs = ...

class Parameter:
    name: str
    help: str
    least: float
    most: float
    type: ParameterType
    flag: str
    is_required: bool
    largest_count: int
    choices: list[str]
    excludes: list[str]
    qualifies: str
    default: bool | int | float | str | tuple[int, ...] | None

class Column:
    name: str
    only_with: str
    only_without: str
    rows: str
    per: str
    is_matrix: bool
    holds_vertices: bool

class Algorithm:
    name: str
    call: str
    details: str
    method: str
    parameters: list[Parameter]
    columns: list[Column]
    needs_whole_graph: bool
    whole_graph_with: list[str]
    def passes(self, vertices: float, arguments: dict[str, Any]) -> float: ...

def modularity(
    graph: Graph,
    on_progress: _OnProgress,
    labels: NDArray[np.uint32],
    resolution: float,
    weighted: bool,
) -> float: ...
def algorithms() -> list[Algorithm]: ...
def write_graph_report(
    graph: Graph,
    on_progress: _OnProgress,
    path: _Path,
    title: bytes,
    name_at: Callable[[int], bytes],
    communities: NDArray[np.uint32],
    modularity: float | None,
    scores: Sequence[tuple[str, _Doubles]],
    x: _Doubles,
    y: _Doubles,
) -> None: ...
def run_algorithm(
    graph: Graph,
    on_progress: _OnProgress,
    algorithm: Algorithm,
    arguments: dict[str, Any],
    id_at: Callable[[int], Any],
) -> tuple[list[tuple[Array, Column]], dict[str, Any], str]: ...

class Graph:
    @staticmethod
    def from_edges(
        edges: EdgeList,
        on_progress: _OnProgress,
        directed: bool,
        repeats: Repeats | None,
        weight_error: bytes,
        partitioner: Partitioner,
    ) -> Graph: ...
    @staticmethod
    def from_matrix(
        context: ExecutionContext,
        on_progress: _OnProgress,
        layout: SparseLayout,
        size: int,
        major: Any,
        minor: Any,
        values: Any,
        directed: bool,
        partitioner: Partitioner,
    ) -> Graph: ...
    @staticmethod
    def restore(
        context: ExecutionContext,
        on_progress: _OnProgress,
        size: int,
        offsets: NDArray[np.uint64],
        columns: NDArray[np.uint32],
        weights: _Doubles,
        directed: bool,
        weight_error: bytes,
        sums: _Doubles | None,
        sums_error: bytes,
    ) -> Graph: ...
    @staticmethod
    def from_file(
        context: ExecutionContext,
        on_progress: _OnProgress,
        path: _Path,
        options: ReadGraphOptions,
        weighted: bool,
        partitioner: Partitioner,
    ) -> tuple[Graph, Array | list[int] | TextIds, list[str]]: ...
    def subgraph(
        self, on_progress: _OnProgress, vertices: NDArray[np.uint32]
    ) -> tuple[Graph, Array]: ...
    def largest_component(self, on_progress: _OnProgress, strong: bool) -> tuple[Graph, Array]: ...
    def reverse(self, on_progress: _OnProgress) -> Graph: ...
    def to_undirected(self, on_progress: _OnProgress) -> Graph: ...
    def copy_to(self, context: ExecutionContext, on_progress: _OnProgress) -> Graph: ...
    def neighbors(self, on_progress: _OnProgress, vertex: int, incoming: bool) -> Array: ...
    def matrix(
        self, on_progress: _OnProgress, weights: WeightChoice, ones: bool
    ) -> tuple[Array, Array, Array]: ...
    def edges(
        self, on_progress: _OnProgress, weights: WeightChoice
    ) -> tuple[Array, Array, Array]: ...
    def is_worth_a_gpu(self, passes: float, is_there: bool) -> bool: ...
    @property
    def weight_error(self) -> str: ...
    @property
    def has_open_repeats(self) -> bool: ...
    @property
    def vertices(self) -> int: ...
    @property
    def arcs(self) -> int: ...
    @property
    def directed(self) -> bool: ...
    @property
    def weighted(self) -> bool: ...

class Semiring:
    @property
    def name(self) -> str: ...
    @property
    def needs_exact_values(self) -> bool: ...
    @property
    def keeps_booleans(self) -> bool: ...

def find_semiring(name: str) -> Semiring: ...
def semiring_names() -> list[str]: ...

class ProductOptions:
    drop_diagonal: bool
    drop_zeros: bool
    drop_below: float
    keep_top: int
    rank_by_value: bool
    def __init__(
        self,
        semiring: Semiring,
        transpose_a: bool,
        transpose_b: bool,
        complement_mask: bool,
        deterministic: bool,
        memory: int,
    ) -> None: ...

class Matrix:
    integers: bool
    is_complex: bool
    def __init__(
        self, rows: int, cols: int, offsets: Array, columns: Array, values: Array, integers: bool
    ) -> None: ...
    @property
    def rows(self) -> int: ...
    @property
    def cols(self) -> int: ...
    @property
    def offsets(self) -> Array: ...
    @property
    def columns(self) -> Array: ...
    @property
    def values(self) -> Array: ...
    @property
    def gpu(self) -> int: ...
    @property
    def single(self) -> bool: ...
    def transposed(self, context: ExecutionContext, on_progress: _OnProgress) -> Matrix: ...
    def expanded(
        self, context: ExecutionContext, on_progress: _OnProgress, height: int, width: int
    ) -> Matrix | None: ...
    def validate(self, context: ExecutionContext, on_progress: _OnProgress) -> None: ...

def require_exact_values(integers: Any, single: bool) -> None: ...
def require_exact_sums(
    context: ExecutionContext,
    on_progress: _OnProgress,
    name: str,
    rows: int,
    cols: int,
    row_of: Array,
    column_of: Array,
    values: Array,
) -> None: ...
def multiply(
    context: ExecutionContext,
    on_progress: _OnProgress,
    a: Matrix,
    b: Matrix,
    mask: Matrix | None,
    options: ProductOptions,
    to_host: bool = False,
) -> Matrix: ...
def multiply_in_batches(
    context: ExecutionContext,
    on_progress: _OnProgress,
    a: Matrix,
    b: Matrix,
    mask: Matrix | None,
    options: ProductOptions,
    sink: Callable[[int, Matrix], object],
) -> None: ...
def multiply_dense(
    context: ExecutionContext, on_progress: _OnProgress, a: Matrix, b: Array, width: int
) -> Array: ...
def galerkin(
    context: ExecutionContext,
    on_progress: _OnProgress,
    a: Matrix,
    p: Matrix,
    r: Matrix | None,
    deterministic: bool,
    memory: int,
) -> Matrix: ...
def galerkin_of_blocks(
    context: ExecutionContext,
    on_progress: _OnProgress,
    a: Matrix,
    p: Matrix,
    r: Matrix,
    fine: int,
    coarse: int,
    memory: int,
) -> Matrix | None: ...
def product_suits_gpu(
    a: Matrix, b: Matrix, transpose_a: bool, transpose_b: bool, most_kept: int, threads: int
) -> bool: ...
def galerkin_suits_gpu(a: Matrix, p: Matrix, threads: int) -> bool: ...
def clustering_suits_gpu(matrix: Matrix, threads: int) -> bool: ...

class MarkovOptions:
    inflation: float
    cutoff: float
    select: int
    recover: int
    recover_mass: float
    tolerance: float
    max_iterations: int
    directed: bool

def markov_clustering(
    context: ExecutionContext,
    on_progress: _OnProgress,
    matrix: Matrix,
    options: MarkovOptions,
    memory: int,
) -> tuple[Array, bool]: ...

class GalerkinPlan:
    def __init__(
        self,
        context: ExecutionContext,
        on_progress: _OnProgress,
        a: Matrix,
        p: Matrix,
        r: Matrix | None,
        deterministic: bool,
        memory: int,
    ) -> None: ...
    def update(self, on_progress: _OnProgress, a: Matrix, p: Matrix, r: Matrix | None) -> None: ...
    @property
    def matrix(self) -> Matrix: ...

class Plan:
    def __init__(
        self,
        context: ExecutionContext,
        on_progress: _OnProgress,
        a: Matrix,
        b: Matrix,
        mask: Matrix | None,
        options: ProductOptions,
    ) -> None: ...
    def update(self, on_progress: _OnProgress, a: Matrix, b: Matrix) -> None: ...
    @property
    def matrix(self) -> Matrix: ...

class Distance(enum.Enum):
    euclidean = ...
    great_circle = ...

class Trend(enum.Enum):
    constant = ...
    linear = ...
    none = ...
    cartesian = ...

class Model:
    covariance: str
    parameters: list[tuple[str, float]]
    standard_errors: list[tuple[str, float]]
    distance: Distance
    trend: Trend
    coefficients: list[tuple[str, float, float]]
    coordinates: list[str]
    covariates: list[str]
    value: str
    points: int
    fingerprint: int
    loglik: float
    evaluations: int
    converged: bool
    at_bound: list[str]
    anisotropy: str
    transform: str
    reml: bool
    mean: list[float]
    factors: list[str]
    time: str
    time_is_date: bool
    secondary: list[str]
    error_variances: list[str]
    crs: str
    held: list[str]
    aic: float | None
    bic: float | None
    method: str
    neighbors: int
    check: tuple[int, float, float | None, int, float] | None
    def __init__(self) -> None: ...
    @staticmethod
    def read(path: _Path) -> Model: ...
    def write(self, path: _Path) -> None: ...

class Places:
    @staticmethod
    def of(coordinates: _Columns, covariates: _Columns, time: _Columns) -> Places: ...

class Observations:
    crs: str
    @property
    def variables(self) -> int: ...
    @staticmethod
    def of(
        coordinates: _Columns,
        covariates: _Columns,
        time: _Columns,
        error_variances: _Columns,
        variables: _Columns,
        is_screened: bool,
    ) -> Observations: ...
    def columns(self) -> tuple[_Columns, _Columns, _Columns, _Columns, _Columns]: ...
    def variable_named(self, name: str) -> int: ...

class Screening:
    def __init__(
        self, na: Sequence[float], extremes: Handling, repeats: Handling, totals: Handling
    ) -> None: ...

class Prediction:
    mean: _Doubles
    variance: _Doubles
    field_variance: _Doubles
    lower: _Doubles
    upper: _Doubles
    warnings: list[str]
    def score(
        self, values: _Doubles
    ) -> tuple[tuple[int, float, float, float, float, float], str]: ...

def name_in_list(kind: str, position: int) -> str: ...
def covariate_from(text: _Column, is_factor: bool) -> _Column: ...
def factor_like(text: _Column, levels: Sequence[str]) -> _Column: ...
def time_from(column: _Column, is_date: bool | None) -> _Column: ...
def coordinates_among(
    names: Sequence[str], count: int | None, distance: Distance | None
) -> list[int]: ...

class GisOptions:
    def __init__(self, crs: str, rasters: Sequence[tuple[str, _Path]]) -> None: ...

def distance_in_system(crs: str, chosen: Distance | None) -> Distance | None: ...
def set_system(data: Observations, crs: str) -> None: ...
def sample_raster(
    file: _Path, name: str, places: Places, crs: str
) -> tuple[NDArray[np.float64], list[str]]: ...

class Setting:
    def __init__(
        self,
        context: ExecutionContext,
        mixed: bool,
        accuracy: float,
        memory: int,
        method: str,
        neighbors: int,
        on_note: Callable[[str], object],
    ) -> None: ...
    def write_map(
        self,
        on_progress: _OnProgress,
        path: _Path,
        data: Observations,
        model: Model,
        shape: tuple[list[float], list[float] | None, _Path | None, str, float],
        gis: GisOptions,
        screening: Screening,
        target: tuple[int, list[float], int],
    ) -> tuple[int, int, tuple[float, float, float, float], str, int, list[str]]: ...
    def write_report(
        self,
        on_progress: _OnProgress,
        path: _Path,
        data: Observations,
        model: Model,
        title: str,
        variable: int,
    ) -> None: ...
    def variogram(
        self,
        on_progress: _OnProgress,
        data: Observations,
        blank: Model,
        bins: tuple[float | None, int, float | None, list[float], float | None, float | None, int],
        variable: int,
        box_cox_lambda: float | None,
    ) -> dict[str, NDArray[np.float64]]: ...
    def screen(
        self,
        on_progress: _OnProgress,
        rows: Observations,
        distance: Distance | None,
        model: Model | None,
        screening: Screening,
        labels: Sequence[str],
    ) -> tuple[Observations, list[str]]: ...
    def read_table(
        self,
        on_progress: _OnProgress,
        path: _Path,
        columns: tuple[list[str], list[str], list[str], str, list[str], list[str]],
        distance: Distance | None,
        markers: Sequence[str],
        screening: Screening,
        layout: tuple[Handling, Handling, bool | None, bool, bool | None],
        gis: GisOptions,
    ) -> tuple[Observations, Distance, list[str]]: ...
    def fit(
        self,
        on_progress: _OnProgress,
        data: Observations,
        blank: Model,
        fixed: _Named,
        has_one_unit: bool,
        standard_errors: bool,
        max_evaluations: int,
    ) -> tuple[Model, list[str]]: ...
    def loglik(
        self,
        on_progress: _OnProgress,
        data: Observations,
        model: Model,
        parameters: _Named,
        with_derivatives: bool,
    ) -> tuple[float, list[float], list[list[float]]]: ...
    def predict(
        self,
        on_progress: _OnProgress,
        data: Observations,
        model: Model,
        places: Places,
        screening: Screening,
        variable: int,
        block: Sequence[float],
        block_points: int,
    ) -> Prediction: ...
    def covariance(
        self,
        on_progress: _OnProgress,
        data: Observations,
        model: Model,
        places: Places,
        screening: Screening,
        variable: int,
        block: Sequence[float],
        with_nugget: bool,
    ) -> _Doubles: ...
    def draw(
        self,
        on_progress: _OnProgress,
        data: Observations,
        model: Model,
        places: Places,
        screening: Screening,
        variable: int,
        draws: int,
        seed: int,
        with_nugget: bool,
    ) -> tuple[list[_Doubles], list[str]]: ...
    def validate(
        self,
        on_progress: _OnProgress,
        data: Observations,
        model: Model,
        variable: int,
        folds: int,
        spatial_blocks: bool,
        whole_rows: bool,
        seed: int,
    ) -> tuple[Prediction, _Doubles]: ...
    def simulate(
        self,
        on_progress: _OnProgress,
        places: Places,
        blank: Model,
        parameters: _Named,
        distance: Distance | None,
        seed: int,
    ) -> _Doubles: ...
