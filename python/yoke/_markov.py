"""Markov clustering."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _sparse
from ._arguments import memory_cap, number, whole
from ._context import context_for
from ._errors import InputError, ResultWarning
from ._matrix import Matrix, as_operand, gpu_of_matrix, on_device, place
from ._progress import ProgressReporter, ShowProgress

_DEFAULTS = _core.MarkovOptions()


def markov_clustering(
    matrix: Any,
    inflation: float = _DEFAULTS.inflation,
    *,
    cutoff: float = _DEFAULTS.cutoff,
    select: int = _DEFAULTS.select,
    recover: int = _DEFAULTS.recover,
    recover_mass: float = _DEFAULTS.recover_mass,
    tolerance: float = _DEFAULTS.tolerance,
    max_iterations: int = _DEFAULTS.max_iterations,
    directed: bool = _DEFAULTS.directed,
    device: str | None = None,
    threads: int | None = None,
    parts: int = 1,
    memory: int | None = None,
    progress: ShowProgress = None,
) -> NDArray[np.int32]:
    """Clusters a graph by Markov clustering (MCL), with the rules and defaults of `mcl`.

    `matrix` is a square sparse matrix of similarities, or a `Graph`. The result has the cluster of
    each row. Clusters count from 0, from the largest to the smallest.

    Parameters
    ----------
    inflation
        Above 1. A higher one gives smaller clusters.
    cutoff, select
        After each expansion, probabilities below `cutoff` are dropped, and a row is cut to
        `select` entries.
    recover, recover_mass
        A row that is left with less than `recover_mass` of its probability gets its largest
        entries back, up to `recover` in all.
    tolerance, max_iterations
        The process stops when its chaos is below `tolerance`, or with a warning after so many
        iterations.
    directed
        Each row has the edges out of its vertex. Otherwise each pair of vertices has the greater
        of its two entries.
    parts
        Divides the rows among so many parts on the CPU, as `device="cuda:0,1"` does among GPUs.
    device, threads, memory, progress
        See `help(yoke)`.

    Examples
    --------
    >>> import scipy.sparse, yoke
    >>> edges = ([9, 9, 9, 1, 9], ([0, 0, 1, 2, 3], [1, 2, 2, 3, 4]))
    >>> yoke.markov_clustering(scipy.sparse.coo_array(edges, shape=(5, 5))).tolist()
    [0, 0, 0, 1, 1]
    """
    options = _core.MarkovOptions()
    options.inflation = number("inflation", inflation)
    options.cutoff = number("cutoff", cutoff)
    options.select = whole("select", select)
    options.recover = whole("recover", recover)
    options.recover_mass = number("recover_mass", recover_mass)
    options.tolerance = number("tolerance", tolerance)
    options.max_iterations = whole("max_iterations", max_iterations)
    options.directed = bool(directed)

    matrix = as_operand("the matrix", matrix)
    gpu = gpu_of_matrix("the matrix", matrix)
    if matrix.dtype.kind == "c":
        raise InputError("similarities must be real numbers, but the matrix is complex")
    if device is None and parts == 1 and isinstance(matrix, Matrix):
        device = matrix.device
    weighs = device is None and parts == 1 and gpu < 0
    context = context_for("cpu" if weighs else device, threads, parts, gpu=gpu)
    # Several parts take their rows from the host.
    home = context if context.parts == 1 else context_for("cpu", threads)
    native = place("the matrix", matrix, np.dtype(float), home, exact=False)
    if weighs and _core.clustering_suits_gpu(native, context.threads):
        context = context_for(None, threads)
        native = on_device(native, context)

    with context.lock(), ProgressReporter("markov_clustering", progress) as on_progress:
        clusters, converged = _core.markov_clustering(
            context.native, on_progress, native, options, memory_cap(memory)
        )
    if not converged:
        message = f"the clusters have not converged in {max_iterations} iterations"
        warnings.warn(f"{message}; raise max_iterations", ResultWarning, stacklevel=2)
    labels: NDArray[np.int32] = _sparse.in_numpy(clusters, context)
    return labels
