"""Exact Gaussian processes in space, with a Matérn covariance: fitting, kriging and simulation.

The covariance at distance d is `variance * matern(d / range, smoothness)`, and an observation's
own variance has the `nugget` added.
"""

import os
import warnings
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _sklearn
from ._arguments import MAX_64, choice, memory_cap, number, whole
from ._array import gpu_of, on_host
from ._errors import InputError, ResultWarning
from ._progress import ShowProgress, Ticker
from ._site import Site, geo_turn, site_for

__all__ = ["Kriging", "simulate"]

Distance = Literal["euclidean", "great-circle"]
Trend = Literal["constant", "linear", "none"]
Precision = Literal["double", "mixed"]
_Vector = NDArray[np.float64]

_PARAMETERS = ("variance", "range", "smoothness", "nugget")
_MODEL_FIELDS = [
    name for name in vars(_core.Model) if name[0] != "_" and name not in {"read", "write"}
]


class Kriging(_sklearn.Regressor):
    """A field that is fitted by exact maximum likelihood, and predicted by universal kriging.

    It is a scikit-learn regressor if that is installed. The first columns of `X` are coordinates,
    and any others are covariates of the mean.

    Parameters
    ----------
    variance, range, smoothness, nugget
        One that is given is held, and the others are fitted.
    trend
        The mean, beside the covariates.
    distance
        "great-circle" takes longitude and latitude in degrees, and gives the chord in km.
    coordinates
        How many columns are coordinates; by default, up to three, or two on the sphere.
    standard_errors
        Also estimate those of the fitted parameters, for some more evaluations.
    max_evaluations
        Stop with a warning after so many evaluations of the likelihood.
    precision, accuracy
        "mixed" lowers precision where the log-likelihood should stay within `accuracy`.
    device, threads, memory, progress
        See `help(yoke)`.

    Attributes
    ----------
    variance_, range_, smoothness_, nugget_ : float
    loglik_ : float
    coefficients_ : dict
        The estimate of each term of the mean.
    coefficient_errors_ : dict
        Their standard errors.
    standard_errors_ : dict
        If asked for, those of the parameters that were fitted and lie within their bounds.
    converged_ : bool
    at_bound_ : list
        The names of the parameters that stopped at a bound.
    evaluations_ : int
    X_train_, y_train_ : ndarray
        A copy of the data, which kriging needs.
    """

    def __init__(
        self,
        *,
        variance: float | None = None,
        range: float | None = None,
        smoothness: float | None = None,
        nugget: float | None = None,
        trend: Trend = "constant",
        distance: Distance = "euclidean",
        coordinates: int | None = None,
        standard_errors: bool = False,
        max_evaluations: int = 500,
        precision: Precision = "double",
        accuracy: float = 0.1,
        device: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
        progress: ShowProgress = None,
    ) -> None:
        self.variance = variance
        self.range = range
        self.smoothness = smoothness
        self.nugget = nugget
        self.trend = trend
        self.distance = distance
        self.coordinates = coordinates
        self.standard_errors = standard_errors
        self.max_evaluations = max_evaluations
        self.precision = precision
        self.accuracy = accuracy
        self.device = device
        self.threads = threads
        self.memory = memory
        self.progress = progress

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Kriging":
        """Fits the values `y` at the places `X`. Doubts about the result are `ResultWarning`s."""
        site, setting = self._setting(X)
        distance = choice("distance", self.distance, _core.Distance)
        trend = choice("trend", self.trend, _core.Trend)
        held = [getattr(self, name) for name in _PARAMETERS]
        fixed = [
            None if v is None else number(n, v) for n, v in zip(_PARAMETERS, held, strict=True)
        ]
        evaluations = whole("max_evaluations", self.max_evaluations, 1, MAX_64)

        # A fit that fails or is stopped must not leave the old model beside the new features.
        before = dict(vars(self))
        try:
            table, values = _sklearn.training_data(self, on_host(X), on_host(y))
            count = min(table.shape[1], 2 if distance is _core.Distance.great_circle else 3)
            if self.coordinates is not None:
                count = whole("coordinates", self.coordinates, 1, count)
            names = list(getattr(self, "feature_names_in_", _column_names(table)))
            value = name if isinstance(name := getattr(y, "name", None), str) else "value"
            data = _core.Observations.of(
                _places(table, names[:count], names[count:]), (value, values)
            )
            with geo_turn(), site.turn(), Ticker("fit", self.progress) as tick:
                model, doubts = setting.fit(
                    tick, data, distance, trend, fixed, bool(self.standard_errors), evaluations
                )
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise
        self._keep(model, table, values)
        for doubt in doubts:
            warnings.warn(doubt, ResultWarning, stacklevel=2)
        return self

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> _Vector: ...
    @overload
    def predict(
        self,
        X: ArrayLike,
        return_std: Literal[True],
        *,
        with_nugget: bool = True,
    ) -> tuple[_Vector, _Vector]: ...
    def predict(
        self,
        X: ArrayLike,
        return_std: bool = False,
        *,
        with_nugget: bool = True,
    ) -> _Vector | tuple[_Vector, _Vector]:
        """The kriging mean at each place, and with `return_std`, its standard deviation.

        That is a new observation's, or without `with_nugget`, the field's. Both include the
        uncertainty of the trend. Each call factorises the covariances, so give all places at once.
        """
        _sklearn.require_fitted(self)
        site, setting = self._setting(X)
        model, data = self._fitted()
        places = _places(_sklearn.new_data(self, on_host(X)), model.coordinates, model.covariates)
        with geo_turn(), site.turn(), Ticker("predict", self.progress) as tick:
            arrays = setting.predict(tick, data, model, places)
        mean, variance, field_variance = (np.asarray(array.lend()) for array in arrays)
        return (mean, np.sqrt(variance if with_nugget else field_variance)) if return_std else mean

    def log_likelihood(
        self,
        *,
        variance: float | None = None,
        range: float | None = None,
        smoothness: float | None = None,
        nugget: float | None = None,
    ) -> float:
        """That of the fitted data, with these parameters in place of the fitted ones."""
        _sklearn.require_fitted(self)
        site, setting = self._setting(None)
        model, data = self._fitted()
        given = zip(
            _PARAMETERS, (variance, range, smoothness, nugget), model.parameters, strict=True
        )
        parameters = [fitted if new is None else number(name, new) for name, new, fitted in given]
        with geo_turn(), site.turn(), Ticker("likelihood", self.progress) as tick:
            return setting.loglik(tick, data, model, parameters)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as `yoke geo fit -o` does. Unlike a pickle, it holds no data."""
        _sklearn.require_fitted(self)
        self._fitted()[0].write(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], X: ArrayLike, y: ArrayLike) -> "Kriging":
        """The model in a file of `save`'s or the command's, to predict from the data `X` and `y`.

        `X` has the model's coordinates and then its covariates. A frame's are found by name.
        """
        Path(path).stat()  # For Python's own FileNotFoundError and its kin.
        model = _core.Model.read(path)
        names = model.coordinates + model.covariates
        table: Any = on_host(X)
        if set(names) <= set(getattr(table, "columns", [])):
            table = table[names]
        settings: dict[str, Any] = dict(zip(_PARAMETERS, model.parameters, strict=True))
        settings |= {"trend": model.trend.name, "distance": model.distance.name.replace("_", "-")}
        loaded = cls(coordinates=len(model.coordinates), **settings)
        table, values = _sklearn.training_data(loaded, table, on_host(y))
        if table.shape[1] != len(names):
            raise InputError(f"X has {table.shape[1]} columns, but the model's are {names}")
        loaded._keep(model, table, values)
        if loaded._fitted()[1].fingerprint != model.fingerprint:
            warnings.warn(f"{path} was fitted to other data", ResultWarning, stacklevel=2)
        return loaded

    def _keep(self, model: _core.Model, table: NDArray[Any], values: _Vector) -> None:
        self._model = {field: getattr(model, field) for field in _MODEL_FIELDS}
        self.X_train_ = table
        self.y_train_ = values
        self.variance_, self.range_, self.smoothness_, self.nugget_ = model.parameters
        self.loglik_ = model.loglik
        self.coefficients_ = {term: estimate for term, estimate, _ in model.coefficients}
        self.coefficient_errors_ = {term: error for term, _, error in model.coefficients}
        errors = zip(_PARAMETERS, model.standard_errors, strict=True)
        self.standard_errors_ = {name: error for name, error in errors if error is not None}
        self.converged_ = model.converged
        self.at_bound_ = model.at_bound
        self.evaluations_ = model.evaluations

    def _fitted(self) -> tuple[_core.Model, _core.Observations]:
        model = _core.Model()
        for field, value in self._model.items():
            setattr(model, field, value)
        places = _places(self.X_train_, model.coordinates, model.covariates)
        return model, _core.Observations.of(places, (model.value, self.y_train_))

    def _setting(self, places: object) -> tuple[Site, _core.Setting]:
        site = site_for(self.device, self.threads, gpu=gpu_of(places))
        return site, _setting(site, self.precision, self.accuracy, self.memory)


def simulate(
    X: ArrayLike,
    *,
    variance: float = 1.0,
    range: float = 1.0,
    smoothness: float = 0.5,
    nugget: float = 0.0,
    distance: Distance = "euclidean",
    seed: int = 0,
    precision: Precision = "double",
    accuracy: float = 0.1,
    device: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    progress: ShowProgress = None,
) -> _Vector:
    """An exact draw of the field with mean 0, at the places that are the rows of `X`.

    A seed gives the same field on any device, but for rounding. See `Kriging` for the rest.
    """
    site = site_for(device, threads, gpu=gpu_of(X))
    setting = _setting(site, precision, accuracy, memory)
    table = _sklearn.finite("X", on_host(X), 2)
    given = zip(_PARAMETERS, (variance, range, smoothness, nugget), strict=True)
    arguments = (
        _places(table, _column_names(table), []),
        [number(name, value) for name, value in given],
        choice("distance", distance, _core.Distance),
        whole("seed", seed, 0, MAX_64),
    )
    with geo_turn(), site.turn(), Ticker("simulate", progress) as tick:
        return np.asarray(setting.simulate(tick, *arguments).lend())


def _setting(site: Site, precision: str, accuracy: float, memory: int | None) -> _core.Setting:
    if precision not in ("double", "mixed"):
        raise InputError(f"precision must be 'double' or 'mixed', not {precision!r}")
    aim = number("accuracy", accuracy)
    return _core.Setting(site.native, precision == "mixed", aim, memory_cap(memory))


def _column_names(table: NDArray[Any]) -> list[str]:
    return [f"x{column}" for column in range(table.shape[1])]


def _places(table: NDArray[Any], coordinates: list[str], covariates: list[str]) -> _core.Places:
    columns = list(zip(coordinates + covariates, np.ascontiguousarray(table.T), strict=True))
    return _core.Places.of(columns[: len(coordinates)], columns[len(coordinates) :])
