"""From the keywords of yoke.geo to the library's options."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arguments import choice, memory_cap, number, whole
from ._array import gpu_of
from ._context import context_for, geo_lock
from ._errors import InputError, ResultWarning
from ._geo_columns import listed
from ._progress import ProgressReporter, ShowProgress

# The kinds of parameter that are keywords of the estimator. Any other is held with `parameters`.
KEYWORDS = (
    *("variance", "range", "smoothness", "nugget", "power", "decay", "time_power", "interaction"),
    *("azimuth", "ratio", "vertical_ratio", "time_range", "correlation", "nugget_correlation"),
    "box_cox_lambda",
)


class Computing(NamedTuple):
    """The keywords that say where and how the work is done."""

    method: str
    neighbors: int | None
    precision: str
    accuracy: float
    device: str | None
    threads: int | None
    memory: int | None
    progress: ShowProgress

    @classmethod
    def of(cls, estimator: Any) -> "Computing":
        return cls(*(getattr(estimator, name) for name in cls._fields))

    @contextmanager
    def call(
        self, label: str, places: object = None
    ) -> Iterator[tuple[_core.Setting, Callable[[str, int, int], object]]]:
        """For one call of the library, by default on the GPU that `places` are on."""
        if self.precision not in ("double", "mixed"):
            raise InputError(f"precision must be 'double' or 'mixed', not {self.precision!r}")
        context = context_for(self.device, self.threads, gpu=gpu_of(places))
        setting = _core.Setting(
            context.native,
            self.precision == "mixed",
            number("accuracy", self.accuracy),
            memory_cap(self.memory),
            str(self.method),
            0 if self.neighbors is None else whole("neighbors", self.neighbors, 1),
            lambda note: warn([note]),
        )
        with geo_lock(), context.lock(), ProgressReporter(label, self.progress) as on_progress:
            yield setting, on_progress


def warn(doubts: list[str], depth: int = 1) -> None:
    """`depth` counts the package's own calls that lead here."""
    for doubt in doubts:
        warnings.warn(doubt, ResultWarning, stacklevel=2 + depth)


def named_values(parameters: Mapping[str, Any]) -> list[tuple[str, float]]:
    """A list stands for several parameters of a kind, and None for one that is not given."""
    return [
        (_core.name_in_list(kind, position), number(kind, value, -np.inf))
        for kind, values in parameters.items()
        for position, value in enumerate(listed(values))
        if value is not None
    ]


def held_parameters(estimator: Any) -> list[tuple[str, float]]:
    held = named_values({name: getattr(estimator, name) for name in KEYWORDS})
    by_name = named_values(estimator.parameters or {})
    if twice := dict(held).keys() & dict(by_name).keys():
        raise InputError(f"{min(twice)} is given both as a keyword and in parameters")
    return held + by_name


def distance_of(name: str | None) -> _core.Distance | None:
    return None if name is None else choice("distance", name, _core.Distance)


def form_of(covariance: str, anisotropy: str | None) -> _core.Model:
    """A model that has nothing but these."""
    blank = _core.Model()
    blank.covariance = str(covariance)
    blank.anisotropy = "none" if anisotropy is None else str(anisotropy)
    return blank


def form_to_fit(estimator: Any, distance: _core.Distance | None) -> _core.Model:
    blank = form_of(estimator.covariance, estimator.anisotropy)
    blank.distance = distance or _core.Distance.euclidean
    blank.trend = choice("trend", estimator.trend, _core.Trend)
    blank.transform = str(getattr(estimator, "transform", "none"))
    blank.reml = bool(estimator.reml)
    blank.mean = [number("mean", mean, -np.inf) for mean in listed(estimator.mean)]
    return blank


def keywords_of(model: _core.Model) -> dict[str, Any]:
    """Those that describe a model, with all its parameters held."""
    others = dict(model.parameters)
    keywords: dict[str, Any] = {name: others.pop(name, None) for name in KEYWORDS}
    return keywords | {
        "covariance": model.covariance,
        "parameters": others or None,
        "anisotropy": model.anisotropy,
        "trend": model.trend.name,
        "mean": model.mean or None,
        "transform": None if model.transform == "none" else model.transform,
        "reml": model.reml,
        "distance": model.distance.name.replace("_", "-"),
        "coordinates": len(model.coordinates),
    }


def screening_of(estimator: Any) -> _core.Screening:
    markers = [] if estimator.na is None else np.ravel(estimator.na).tolist()
    return _core.Screening(
        [number("na", marker, -np.inf) for marker in markers],
        choice("extremes", estimator.extremes, _core.Handling),
        choice("repeats", estimator.repeats, _core.Handling),
        choice("totals", estimator.totals, _core.Handling),
    )
