"""Gaussian processes in space and time: fitting, kriging, validation and simulation.

The covariance at distance d is `variance` times a correlation of `d / range`, which is the Matérn
correlation by default. An observation's own variance has the `nugget` added.
"""

import inspect
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import NormalDist
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _geo_columns, _geo_maps, _geo_pickle, _geo_settings, _sklearn
from ._arguments import MAX_64, choice, number, whole
from ._array import on_host
from ._errors import InputError
from ._geo_columns import Features, Key, Roles, Vector, listed
from ._geo_maps import Maps, MapSummary, sample_raster
from ._geo_results import ApproximationCheck, LikelihoodDerivatives, Scores, Validation
from ._geo_settings import Computing, distance_of, named_values, screening_of, warn
from ._progress import ShowProgress

__all__ = [
    "ApproximationCheck",
    "Kriging",
    "LikelihoodDerivatives",
    "MapSummary",
    "Scores",
    "Validation",
    "sample_raster",
    "simulate",
    "variogram",
]

Distance = Literal["euclidean", "great-circle"]
Trend = Literal["constant", "linear", "cartesian", "none"]
Anisotropy = Literal["geometric", "axes", "none"]
Transform = Literal["log", "box-cox"]
Method = Literal["auto", "exact", "vecchia"]
Handling = Literal["refuse", "keep", "drop"]
Precision = Literal["double", "mixed"]
Held = float | Sequence[float | None] | None


class Kriging(Maps, _sklearn.Regressor):
    """A field that is fitted by maximum likelihood, and predicted by universal kriging.

    It is a scikit-learn regressor if that is installed. The first columns of `X` are coordinates,
    and any others are covariates of the mean; those of text or of categories are factors. A `y`
    of several columns, which may have NaN, is cokriged.

    Parameters
    ----------
    covariance
        The name of the covariance family. `yoke geo --help` lists them, with their formulas.
        A sum such as "spherical+exponential" is a nested model.
    variance, range, smoothness, nugget
        One that is given is held, and the others are fitted. Not every family has a smoothness.
        Where a model has several of a kind, give a list, in which None leaves an entry free.
    power, decay, time_power, interaction
        The same, for the families that have them.
    anisotropy
        "geometric" has the range along `azimuth`, and `ratio` times that across it. "axes" gives
        each coordinate a range. "none" says that the coordinates are in one unit.
    azimuth, ratio, vertical_ratio
        Hold those of a geometric anisotropy. The azimuth is in degrees clockwise from north.
    time, time_range
        The name or the position of a column of `X` that has numbers or dates, and the range along
        it, which for dates is in days.
    correlation, nugget_correlation
        Hold those between each pair of variables.
    transform, box_cox_lambda
        "log" or "box-cox". Predictions, intervals and scores come back on the scale of the data.
    parameters
        Holds any of the family's parameters by name, as in `{"range": 0.2}`.
    trend
        The mean, beside the covariates.
    mean
        The known mean of each variable, after any transform, for simple kriging.
    factors
        The names or the positions of columns of `X` that are factors, though they hold numbers.
    error_variance
        The known variances of the measurements: the name of a column of `X` for each variable, or
        the numbers themselves. The columns of an array are named "x0", "x1" and so on.
    reml
        Maximise the restricted likelihood.
    distance
        "great-circle" takes longitude and latitude in degrees, and gives the chord in km. The
        default is "euclidean", but it must be chosen for columns that are named as degrees.
    crs
        The coordinates' reference system, as "EPSG:N", N or WKT, which maps then have. It needs
        GDAL. With one in degrees, the distance is by default "great-circle".
    coordinates
        How many columns are coordinates; by default, up to three. On the sphere they are two: a
        frame's longitude and latitude, wherever they stand, or else the first two.
    na
        Numbers that stand for a missing one, such as -9999. Rows that have one are left out.
    extremes, repeats, totals
        Whether to "refuse", "keep" or "drop" values such as -9999 that lie far from the rest, rows
        that repeat both a place and its value, and rows that sum up others.
    standard_errors
        Also estimate those of the fitted parameters, for some more evaluations.
    max_evaluations
        Stop with a warning after so many evaluations of the likelihood.
    method, neighbors
        "auto" is exact if the matrix fits in memory, and otherwise takes Vecchia's approximation.
        A number of neighbours chooses that too; by default, a fit raises it as far as it needs.
    precision, accuracy
        "mixed" lowers precision where the log-likelihood should stay within `accuracy`.
    device, threads, memory, progress
        See `help(yoke)`.

    Attributes
    ----------
    parameters_ : dict
        The model's parameters by name, whether fitted or held. The second range is "range_2".
    variance_, range_, smoothness_, nugget_ : float
        The same, as an attribute for each parameter that the model has.
    loglik_, aic_, bic_ : float
    coefficients_ : dict
        The estimate of each term of the mean.
    coefficient_errors_ : dict
        Their standard errors.
    standard_errors_ : dict
        Those of the parameters that were fitted and lie within their bounds. An exact fit has
        them only if they were asked for.
    converged_ : bool
    at_bound_, held_ : list
        The names of the parameters that stopped at a bound, and of those that were given.
    evaluations_ : int
    method_ : str
        "exact" or "vecchia".
    neighbors_ : int or None
    check_ : ApproximationCheck or None
        How near a fit by Vecchia's approximation is to an exact one.

    Examples
    --------
    >>> places = np.random.default_rng(1).random((200, 2))
    >>> values = simulate(places, range=0.2, nugget=0.01, seed=1)
    >>> model = Kriging(smoothness=0.5).fit(places, values)
    >>> mean, deviation = model.predict([[0.5, 0.5]], return_std=True)
    """

    variance_: float
    range_: float
    smoothness_: float
    nugget_: float

    def __init__(
        self,
        *,
        covariance: str = "matern",
        variance: Held = None,
        range: Held = None,
        smoothness: Held = None,
        nugget: Held = None,
        power: Held = None,
        decay: Held = None,
        time_power: Held = None,
        interaction: Held = None,
        parameters: Mapping[str, Held] | None = None,
        anisotropy: Anisotropy | None = None,
        azimuth: float | None = None,
        ratio: float | None = None,
        vertical_ratio: float | None = None,
        time: Key | None = None,
        time_range: Held = None,
        correlation: Held = None,
        nugget_correlation: Held = None,
        transform: Transform | None = None,
        box_cox_lambda: Held = None,
        trend: Trend = "constant",
        mean: float | Sequence[float] | None = None,
        factors: Key | Sequence[Key] | None = None,
        error_variance: ArrayLike | None = None,
        reml: bool = False,
        distance: Distance | None = None,
        crs: str | int | None = None,
        coordinates: int | None = None,
        na: float | Sequence[float] | None = None,
        extremes: Handling = "refuse",
        repeats: Handling = "refuse",
        totals: Handling = "refuse",
        standard_errors: bool = False,
        max_evaluations: int = 500,
        method: Method = "auto",
        neighbors: int | None = None,
        precision: Precision = "double",
        accuracy: float = 0.1,
        device: str | None = None,
        threads: int | None = None,
        memory: int | None = None,
        progress: ShowProgress = None,
    ) -> None:
        self.covariance = covariance
        self.variance = variance
        self.range = range
        self.smoothness = smoothness
        self.nugget = nugget
        self.power = power
        self.decay = decay
        self.time_power = time_power
        self.interaction = interaction
        self.parameters = parameters
        self.anisotropy = anisotropy
        self.azimuth = azimuth
        self.ratio = ratio
        self.vertical_ratio = vertical_ratio
        self.time = time
        self.time_range = time_range
        self.correlation = correlation
        self.nugget_correlation = nugget_correlation
        self.transform = transform
        self.box_cox_lambda = box_cox_lambda
        self.trend = trend
        self.mean = mean
        self.factors = factors
        self.error_variance = error_variance
        self.reml = reml
        self.distance = distance
        self.crs = crs
        self.coordinates = coordinates
        self.na = na
        self.extremes = extremes
        self.repeats = repeats
        self.totals = totals
        self.standard_errors = standard_errors
        self.max_evaluations = max_evaluations
        self.method = method
        self.neighbors = neighbors
        self.precision = precision
        self.accuracy = accuracy
        self.device = device
        self.threads = threads
        self.memory = memory
        self.progress = progress

    @property
    def transform(self) -> Transform | None:
        """Absent if it is None, as scikit-learn takes whatever has one for a transformer."""
        name: Transform | None = vars(self)["transform"]
        if name is None:
            raise AttributeError("this Kriging has no transform")
        return name

    @transform.setter
    def transform(self, name: Transform | None) -> None:
        vars(self)["transform"] = name

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The estimator's keywords, with their values."""
        return {name: vars(self)[name] for name in sorted(inspect.signature(type(self)).parameters)}

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Kriging":
        """Fits the values `y` at the places `X`. Doubts about the result are `ResultWarning`s.

        Examples
        --------
        >>> model = Kriging(smoothness=1.5).fit(soil[["x", "y"]], soil["zinc"])
        >>> list(model.parameters_)
        ['variance', 'range', 'smoothness', 'nugget']
        """
        distance = _geo_maps.distance_for(self)
        with self._unchanged_on_failure():
            features = Features(X, least_rows=2)
            _sklearn.check_features(self, features.table, len(features.names), reset=True)
            roles = _geo_columns.choose_roles(self, features, distance)
            data, doubts = self._screened(features, roles, y)
            doubts += self._fit(data, roles.order(), distance, X)
        warn(doubts)
        return self

    def fit_table(
        self,
        path: str | os.PathLike[str],
        *,
        coords: Sequence[str] = (),
        value: str | Sequence[str] = (),
        covariates: Sequence[str] = (),
        rasters: Mapping[str, str | os.PathLike[str]] | None = None,
        na: Sequence[str | float] | float = (),
        comments: Handling = "refuse",
        above_header: Handling = "refuse",
        row_names: bool | None = None,
        decimal: Literal["point"] | None = None,
        quotes: bool | None = None,
    ) -> "Kriging":
        """Fits a table, a GeoPackage or a shapefile as `yoke geo fit` does, with its flags.

        `na` is text that stands for a missing value, beside the estimator's own numbers. Its
        `time`, `factors` and `error_variance` name columns of the file. `predict` then takes the
        coordinates, the covariates and the time, in the order of `feature_names_in_`.

        Examples
        --------
        >>> model = Kriging().fit_table("soil.csv", coords=["x", "y"], value="zinc")
        """
        if ".gpkg:" not in os.fspath(path).lower():  # That names a layer, and is no file.
            Path(path).stat()  # For Python's own FileNotFoundError and its kin.
        gis = _geo_maps.gis_options(self.crs, rasters)
        layout = (
            choice("comments", comments, _core.Handling),
            choice("above_header", above_header, _core.Handling),
            row_names,
            decimal == "point",
            quotes,
        )
        if not _geo_columns.names_error_variances(self.error_variance):
            raise InputError("for a file, error_variance must name its columns")
        time = "" if self.time is None else str(self.time)
        errors, factors = _texts(self.error_variance), _texts(self.factors)
        wanted = _texts(coords), _texts(covariates), _texts(value), time, errors, factors
        options = distance_of(self.distance), _texts(na), screening_of(self), layout, gis
        with Computing.of(self).call("read") as (setting, on_progress):
            data, distance, doubts = setting.read_table(on_progress, path, wanted, *options)
        names = [column[0] for role in data.columns()[:3] for column in role]
        with self._unchanged_on_failure():
            self.feature_names_in_ = np.array(names, object)
            self.n_features_in_ = len(names)
            doubts += self._fit(data, list(range(len(names))), distance)
        warn(doubts)
        return self

    @overload
    def predict(
        self,
        X: ArrayLike,
        return_std: Literal[False] = False,
        return_cov: Literal[False] = False,
        *,
        variable: Key | None = None,
        block: Sequence[float] | None = None,
        block_points: int = 4,
    ) -> Vector: ...
    @overload
    def predict(
        self,
        X: ArrayLike,
        return_std: Literal[True],
        *,
        with_nugget: bool = True,
        variable: Key | None = None,
        block: Sequence[float] | None = None,
        block_points: int = 4,
    ) -> tuple[Vector, Vector]: ...
    @overload
    def predict(
        self,
        X: ArrayLike,
        *,
        return_cov: Literal[True],
        with_nugget: bool = True,
        variable: Key | None = None,
    ) -> tuple[Vector, Vector]: ...
    def predict(
        self,
        X: ArrayLike,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        with_nugget: bool = True,
        variable: Key | None = None,
        block: Sequence[float] | None = None,
        block_points: int = 4,
    ) -> Vector | tuple[Vector, Vector]:
        """The kriging mean at each place, and its standard deviation or its covariances if asked.

        Those are a new observation's, or without `with_nugget`, the field's. Both include the
        uncertainty of the trend. Each call factorises the covariances, so give all places at once.

        If several variables were fitted, each result has a last axis for them, unless `variable`
        chooses one by its name or its position. `block` has a side for each coordinate, and gives
        the mean over such a block around each place, from `block_points` points along each side.

        Examples
        --------
        >>> mean, deviation = model.predict([[0.25, 0.5], [0.5, 0.5]], return_std=True)
        """
        if return_std and return_cov:
            raise InputError("give only one of return_std and return_cov")
        sides = [number("block", side) for side in listed(block)]
        places, variables = self._places(X), self._variables(variable)
        results = self._krige(X, places, variables, sides, whole("block_points", block_points))
        mean = _by_variable([result.mean for result in results])
        if return_std:
            variances = [one.variance if with_nugget else one.field_variance for one in results]
            return mean, np.sqrt(_by_variable(variances))
        if not return_cov:
            return mean
        arguments = self._data, self._model, places, screening_of(self)
        with Computing.of(self).call("covariance", X) as (setting, on_progress):
            flat = [
                setting.covariance(on_progress, *arguments, i, sides, bool(with_nugget))
                for i in variables
            ]
        return mean, _by_variable([matrix.reshape(len(mean), -1) for matrix in flat])

    def predict_interval(
        self, X: ArrayLike, *, variable: Key | None = None
    ) -> tuple[Vector, Vector]:
        """The ends of the central 95% interval of a new observation at each place.

        With a transform, the interval is not symmetric about the mean.

        Examples
        --------
        >>> lower, upper = model.predict_interval([[0.25, 0.5], [0.5, 0.5]])
        """
        results = self._krige(X, self._places(X), self._variables(variable))
        if self._model.transform != "none":
            lower = _by_variable([result.lower for result in results])
            return lower, _by_variable([result.upper for result in results])
        mean = _by_variable([result.mean for result in results])
        deviation = np.sqrt(_by_variable([result.variance for result in results]))
        reach = NormalDist().inv_cdf(0.975) * deviation
        return mean - reach, mean + reach

    def sample_y(
        self,
        X: ArrayLike,
        n_samples: int = 1,
        random_state: int | np.random.Generator | np.random.RandomState | None = 0,
        *,
        with_nugget: bool = True,
        variable: Key = 0,
    ) -> Vector:
        """Draws of one variable that are conditional on the data, with a column for each draw.

        They have the mean and the covariances of `predict`. A whole number for `random_state` gives
        the draws of the command's `--seed`.

        Examples
        --------
        >>> model.sample_y([[0.25, 0.5], [0.5, 0.5]], n_samples=100).shape
        (2, 100)
        """
        places, (chosen,) = self._places(X), self._variables(variable)
        arguments = self._data, self._model, places, screening_of(self), chosen
        options = whole("n_samples", n_samples, 1), _seed(random_state), bool(with_nugget)
        with Computing.of(self).call("draw", X) as (setting, on_progress):
            draws, doubts = setting.draw(on_progress, *arguments, *options)
        warn(doubts)
        return np.column_stack(draws)

    def validate(
        self,
        folds: int | None = None,
        *,
        spatial_blocks: bool = False,
        whole_rows: bool = False,
        seed: int = 0,
        variable: Key = 0,
    ) -> Validation:
        """Predicts each fitted value of one variable from the others, with the parameters held.

        Without `folds`, each value is left out in turn, which takes one factorisation. Folds are
        random shares of the rows or, with `spatial_blocks`, compact regions. A row's other
        variables are kept, unless the folds leave out `whole_rows`.

        Examples
        --------
        >>> model.validate().rmse <= 1.5 * model.validate(10, spatial_blocks=True).rmse
        True
        """
        (chosen,) = self._variables(variable)
        count = 0 if folds is None else whole("folds", folds, 2)
        options = (
            chosen,
            count,
            bool(spatial_blocks),
            bool(whole_rows),
            whole("seed", seed, 0, MAX_64),
        )
        with Computing.of(self).call("validate") as (setting, on_progress):
            result, by_row = setting.validate(on_progress, self._data, self._model, *options)
        warn(result.warnings)
        scores, _ = result.score(self._data.columns()[4][chosen][1])
        return Validation(
            *scores, result.mean, result.variance, by_row.astype(np.int64) if count else None
        )

    def scores(self, X: ArrayLike, y: ArrayLike, *, variable: Key = 0) -> Scores:
        """Scores the predictions of one variable against its values `y`, which may have NaN.

        There is a warning if the places are the data's own, as that is no test.

        Examples
        --------
        >>> model.scores([[0.25, 0.5], [0.5, 0.5]], [0.3, -0.1]).count
        2
        """
        (result,) = self._krige(X, self._places(X), self._variables(variable))
        values = np.ascontiguousarray(_sklearn.numbers("y", on_host(y), 1))
        scores, doubt = result.score(values)
        warn([doubt] if doubt else [])
        return Scores(*scores)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The R² of the predictions, or its mean over several variables. It warns like `scores`."""
        results = self._krige(X, self._places(X), self._variables(None))
        columns = _geo_columns.variables_of(y)
        if len(columns) != len(results):
            raise InputError(f"y has {len(columns)} columns, but {len(results)} were fitted")
        shares = []
        for result, column in zip(results, columns, strict=True):
            if doubt := result.score(np.ascontiguousarray(column.values))[1]:
                warn([doubt])
            shares.append(_sklearn.r_squared(column.values, result.mean, sample_weight))
        return float(np.mean(shares))

    def log_likelihood(self, **parameters: Held) -> float:
        """The log-likelihood of the fitted data, with some parameters in place of the fitted ones.

        Examples
        --------
        >>> model.log_likelihood(range=2 * model.range_) < model.loglik_
        True
        """
        return self._likelihood(parameters, with_derivatives=False)[0]

    def log_likelihood_derivatives(self, **parameters: Held) -> LikelihoodDerivatives:
        """The same with its gradient and its information. This takes Vecchia's approximation.

        Examples
        --------
        >>> approximate = Kriging(neighbors=20).fit(places, values)
        >>> loglik, gradient, information = approximate.log_likelihood_derivatives(range=0.3)
        """
        loglik, gradient, information = self._likelihood(parameters, with_derivatives=True)
        by_name = dict(zip(self.parameters_, gradient, strict=True))
        return LikelihoodDerivatives(loglik, by_name, np.array(information))

    @property
    def X_train_(self) -> Vector:  # noqa: N802
        """A copy of the rows that were fitted, with dates as days and levels as their positions."""
        columns = [column[1] for role in self._data.columns()[:4] for column in role]
        return np.column_stack([columns[i] for i in np.argsort(self._order)])

    @property
    def y_train_(self) -> Vector:
        """A copy of their values."""
        return np.array(_by_variable([column[1] for column in self._data.columns()[4]]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model as `yoke geo fit -o` does. Unlike a pickle, it holds no data."""
        _sklearn.require_fitted(self)
        self._model.write(path)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], X: ArrayLike, y: ArrayLike, **options: Any
    ) -> "Kriging":
        """The model in a file of `save`'s or the command's, to predict from the data `X` and `y`.

        `X` has the model's coordinates, then its covariates, its time and its error variances. The
        columns of a frame are found by name. `options` are further parameters of the estimator,
        such as `na`, or an `error_variance` that is not in `X`.

        Examples
        --------
        >>> model.save("model.json")
        >>> again = Kriging.load("model.json", soil, soil["zinc"])
        """
        Path(path).stat()  # For Python's own FileNotFoundError and its kin.
        model = _core.Model.read(path)
        has_errors = _geo_columns.names_error_variances(options.get("error_variance"))
        features, roles, keywords = _geo_columns.features_for(model, X, with_errors=has_errors)
        loaded = cls(**_geo_settings.keywords_of(model) | keywords | options)
        _sklearn.check_features(loaded, features.table, len(features.names), reset=True)
        values = _geo_columns.by_name(y, [model.value, *model.secondary]) if model.secondary else y
        data, doubts = loaded._screened(features, roles, values, model)
        data.crs = data.crs or model.crs
        loaded._keep(model, data, roles.order())
        warn(doubts)
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        return _geo_pickle.stored(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Kriging()) | _geo_pickle.restored(state))
        if "_model" in state:
            self._keep(self._model, self._data, self._order)

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        """A fit that fails or is stopped must not leave the old model beside the new features."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    def _screened(
        self, features: Features, roles: Roles, y: ArrayLike, model: _core.Model | None = None
    ) -> tuple[_core.Observations, list[str]]:
        """The rows to fit, or to predict from with `model`, and the doubts about them."""
        variables = _geo_columns.variables_of(y)
        rows = _geo_columns.observations(features, roles, variables, self.error_variance, model)
        labels = _geo_columns.row_labels(features.table, y)
        _core.set_system(rows, _geo_maps.crs_text(self.crs))
        options = _geo_maps.distance_for(self), model, screening_of(self), labels
        with Computing.of(self)._replace(device="cpu").call("screen") as (setting, on_progress):
            return setting.screen(on_progress, rows, *options)

    def _fit(
        self,
        data: _core.Observations,
        order: list[int],
        distance: _core.Distance | None,
        places: object = None,
    ) -> list[str]:
        """Fits rows that have been screened, where `places` are. Returns the doubts."""
        options = (
            _geo_settings.form_to_fit(self, distance),
            _geo_settings.held_parameters(self),
            self.anisotropy == "none",
            bool(self.standard_errors),
            whole("max_evaluations", self.max_evaluations, 1, MAX_64),
        )
        with Computing.of(self).call("fit", places) as (setting, on_progress):
            model, doubts = setting.fit(on_progress, data, *options)
        self._keep(model, data, order)
        return doubts

    def _keep(self, model: _core.Model, data: _core.Observations, order: list[int]) -> None:
        """`order` has the positions in X of the data's columns, as `Roles.order` lists them."""
        self._model, self._data, self._order = model, data, order
        for name in getattr(self, "parameters_", {}):  # An earlier fit may be of another family.
            delattr(self, f"{name}_")
        self.parameters_ = dict(model.parameters)
        for name, value in model.parameters:
            setattr(self, f"{name}_", value)
        self.loglik_, self.aic_, self.bic_ = model.loglik, model.aic, model.bic
        self.coefficients_ = {term: estimate for term, estimate, _ in model.coefficients}
        self.coefficient_errors_ = {term: error for term, _, error in model.coefficients}
        self.standard_errors_ = dict(model.standard_errors)
        self.converged_ = model.converged
        self.at_bound_, self.held_ = model.at_bound, model.held
        self.evaluations_ = model.evaluations
        self.method_, self.neighbors_ = model.method, model.neighbors or None
        self.check_ = None if model.check is None else ApproximationCheck(*model.check)

    def _places(self, X: ArrayLike) -> _core.Places:
        _sklearn.require_fitted(self)
        return _geo_columns.places_like(self, X)

    def _variables(self, variable: Key | None) -> list[int]:
        """The position of one, or of all."""
        _sklearn.require_fitted(self)
        if variable is None:
            return list(range(self._data.variables))
        if isinstance(variable, str):
            return [self._data.variable_named(variable)]
        return [whole("variable", variable, 0, self._data.variables - 1)]

    def _krige(
        self,
        X: object,
        places: _core.Places,
        variables: list[int],
        block: Sequence[float] = (),
        block_points: int = 4,
    ) -> list[_core.Prediction]:
        arguments = self._data, self._model, places, screening_of(self)
        with Computing.of(self).call("predict", X) as (setting, on_progress):
            results = [
                setting.predict(on_progress, *arguments, i, block, block_points) for i in variables
            ]
        warn([doubt for result in results for doubt in result.warnings], depth=2)
        return results

    def _likelihood(
        self, parameters: Mapping[str, Held], *, with_derivatives: bool
    ) -> tuple[float, list[float], list[list[float]]]:
        _sklearn.require_fitted(self)
        values = list((self.parameters_ | dict(named_values(parameters))).items())
        computing = Computing.of(self)
        if self.method != "exact" and self.neighbors is None:
            computing = computing._replace(neighbors=self.neighbors_)
        with computing.call("likelihood") as (setting, on_progress):
            return setting.loglik(on_progress, self._data, self._model, values, with_derivatives)


def variogram(
    X: ArrayLike,
    y: ArrayLike,
    *,
    cutoff: float | None = None,
    bins: int = 15,
    width: float | None = None,
    directions: Sequence[float] = (),
    tolerance: float | None = None,
    time_step: float | None = None,
    time_lags: int = 3,
    variable: Key = 0,
    **options: Any,
) -> dict[str, Vector]:
    """The columns of the table of `yoke geo variogram`, whose flags the keywords are.

    `options` are those of `Kriging` that describe the data, such as `transform` and `time`.

    Examples
    --------
    >>> list(variogram(places, values, directions=[0, 90]))
    ['azimuth', 'pairs', 'distance', 'semivariance']
    """
    azimuths = [number("directions", angle, -np.inf) for angle in listed(directions)]
    lags = whole("time_lags", time_lags, 0)
    binning = cutoff, whole("bins", bins, 1), width, azimuths, tolerance, time_step, lags
    return _geo_maps.variogram_of(Kriging(**options), X, y, variable, binning)


def simulate(
    X: ArrayLike,
    *,
    covariance: str = "matern",
    anisotropy: Anisotropy | None = None,
    time: Key | None = None,
    distance: Distance | None = None,
    seed: int = 0,
    method: Method = "auto",
    neighbors: int | None = None,
    precision: Precision = "double",
    accuracy: float = 0.1,
    device: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    progress: ShowProgress = None,
    **parameters: Held,
) -> Vector:
    """A draw of the field with mean 0, at the places that are the rows of `X`.

    The further keywords are the covariance's parameters, which are by default `variance=1`,
    `range=0.1`, `nugget=0` and, for the Matérn family, `smoothness=0.5`. A seed gives the same
    field on any device, but for rounding. See `Kriging` for the other arguments.

    Examples
    --------
    >>> places = np.random.default_rng(1).random((200, 2))
    >>> simulate(places, range=0.2, smoothness=1.5, seed=1).shape
    (200,)
    """
    chosen = distance_of(distance)
    arguments = (
        _geo_columns.plain_places(X, time, chosen),
        _geo_settings.form_of(covariance, anisotropy),
        named_values(parameters),
        chosen,
        whole("seed", seed, 0, MAX_64),
    )
    computing = Computing(method, neighbors, precision, accuracy, device, threads, memory, progress)
    with computing.call("simulate", X) as (setting, on_progress):
        return setting.simulate(on_progress, *arguments)


def _texts(names: Any) -> list[str]:
    return [str(name) for name in listed(names)]


def _by_variable(results: list[Vector]) -> Vector:
    return results[0] if len(results) == 1 else np.stack(results, axis=-1)


def _seed(state: int | np.random.Generator | np.random.RandomState | None) -> int:
    if state is None or isinstance(state, np.random.Generator | np.random.RandomState):
        return int.from_bytes((state or np.random.default_rng()).bytes(8), "little")
    return whole("random_state", state, 0, MAX_64)
