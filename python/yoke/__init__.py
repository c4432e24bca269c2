"""Graph algorithms, sparse matrix products and geostatistics, on the CPU and on GPUs.

`Graph` runs graph algorithms, `spgemm` multiplies sparse matrices, and `yoke.geo` fits and
predicts spatial fields. These arguments mean the same wherever they appear:

device
    "cpu", "cuda", "cuda:N", or where several GPUs can work together, "cuda:0,1". None leaves data
    that are on a GPU there, and otherwise chooses the first GPU, if there is one and the job is
    large enough to gain by it.
threads
    CPU threads; None for every core that the process may use.
memory
    A cap on the device's working memory, in bytes.
progress
    None shows a bar on a terminal once a call has taken a second, True shows it anywhere, and
    False never. A function is called with a `Progress` now and then; raising stops the call.
"""

import importlib
from typing import TYPE_CHECKING

import _yoke_launch.runtime  # noqa: F401

from . import _core
from ._array import Array
from ._context import devices
from ._errors import (
    DeviceError,
    Error,
    InputError,
    NotPositiveDefiniteError,
    OutOfMemoryError,
    OutputError,
    ResultWarning,
)
from ._galerkin import GalerkinPlan, galerkin
from ._graph import Graph
from ._markov import markov_clustering
from ._matrix import Matrix
from ._progress import Progress
from ._spgemm import Plan, spgemm
from ._table import ResultArray, Table
from ._vertex_values import VertexColumns, VertexValues

__version__: str = _core.version
__all__ = [
    "Array",
    "DeviceError",
    "Error",
    "GalerkinPlan",
    "Graph",
    "InputError",
    "Matrix",
    "NotPositiveDefiniteError",
    "OutOfMemoryError",
    "OutputError",
    "Plan",
    "Progress",
    "ResultArray",
    "ResultWarning",
    "Table",
    "VertexColumns",
    "VertexValues",
    "devices",
    "galerkin",
    "markov_clustering",
    "spgemm",
]

# Tracebacks and pickles then give the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__

if TYPE_CHECKING:
    from . import geo as geo
else:

    def __getattr__(name):
        if name == "geo" and not _core.has_geo:
            raise AttributeError("this build of Yoke leaves out the part geo; see YOKE_PARTS")
        if name == "geo":  # On demand, as it imports scikit-learn if that is there.
            return importlib.import_module(".geo", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
