"""Maps for a GIS, rasters, variograms and the report, for yoke.geo."""

import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _geo_columns
from ._arguments import number, whole
from ._errors import InputError
from ._geo_columns import Features, Key, Vector, listed
from ._geo_settings import Computing, distance_of, form_to_fit, screening_of, warn

FilePath = str | os.PathLike[str]


class MapSummary(NamedTuple):
    """What `Kriging.predict_map` wrote."""

    columns: int
    rows: int
    extent: tuple[float, float, float, float]
    """West, south, east and north."""
    crs: str | None
    predicted: int
    """How many cells have a prediction."""


class Maps:
    """The methods of `Kriging` that write a file for people or for a GIS."""

    _data: _core.Observations
    _model: _core.Model

    def _variables(self, variable: Key | None) -> list[int]:
        raise NotImplementedError

    def predict_map(
        self,
        path: FilePath,
        cell: float | Sequence[float],
        *,
        extent: Sequence[float] | None = None,
        mask: FilePath | None = None,
        crs: str | int | None = None,
        rasters: Mapping[str, FilePath] | None = None,
        at_time: float | str | datetime.date | np.datetime64 | None = None,
        nodata: float = -9999,
        variable: Key = 0,
        block: Sequence[float] | None = None,
        block_points: int = 4,
    ) -> MapSummary:
        """Writes a map as `yoke geo predict --cell` does, whose flags the keywords are.

        A `path` named .tif is a GeoTIFF, one named .nc is NetCDF, and any other is a table.
        `extent` is west, south, east and north. `rasters` has each covariate's file, by its name.

        Examples
        --------
        >>> model.predict_map("map.csv", 0.1, extent=(0, 0, 1, 1)).predicted
        100
        """
        (chosen,) = self._variables(variable)
        if extent is not None and len(extent) != 4:
            raise InputError("extent must be west, south, east and north")
        shape = (
            [number("cell", side) for side in listed(cell)],
            None if extent is None else [number("extent", edge, -np.inf) for edge in extent],
            mask,
            _time_text(at_time),
            float(nodata),
        )
        sides = [number("block", side) for side in listed(block)]
        target = chosen, sides, whole("block_points", block_points)
        options = shape, gis_options(crs, rasters), screening_of(self), target
        with Computing.of(self).call("map") as (setting, on_progress):
            columns, rows, edges, system, predicted, doubts = setting.write_map(
                on_progress, path, self._data, self._model, *options
            )
        warn(doubts)
        return MapSummary(columns, rows, edges, system or None, predicted)

    def report(self, path: FilePath, *, title: str = "", variable: Key = 0) -> None:
        """Writes the HTML page of `yoke geo fit --report`, which says how good the model is.

        It names outliers by their row in `X_train_`, from 1, or by their line after `fit_table`.

        Examples
        --------
        >>> model.report("fit.html")
        """
        (chosen,) = self._variables(variable)
        with Computing.of(self).call("report") as (setting, on_progress):
            setting.write_report(on_progress, path, self._data, self._model, str(title), chosen)


def sample_raster(
    path: FilePath, X: ArrayLike, *, crs: str | int | None = None, name: str = ""
) -> NDArray[Any]:
    """The value of a GeoTIFF or NetCDF raster at each row of `X`, for use as a covariate.

    `X` has east and then north, in the system `crs`, which is by default the raster's. `name`
    chooses among several bands or variables. The result has NaN where the raster has no data. If
    the raster names its codes, the result has those names, and None.
    """
    features = Features(X)
    axes = [features.of_numbers(position) for position in range(len(features.names))]
    values, levels = _core.sample_raster(path, name, _core.Places.of(axes, [], []), crs_text(crs))
    if not levels:
        return values
    positions = np.nan_to_num(values, nan=-1).astype(np.intp)
    return np.asarray(np.array([*levels, None], object)[positions])


def variogram_of(
    estimator: Any, X: ArrayLike, y: ArrayLike, variable: Key, bins: Any
) -> dict[str, Vector]:
    """Reads and screens the rows as the estimator's `fit` would."""
    distance = distance_for(estimator)
    features = Features(X, least_rows=2)
    roles = _geo_columns.choose_roles(estimator, features, distance)
    data, doubts = estimator._screened(features, roles, y)
    if isinstance(variable, str):
        variable = data.variable_named(variable)
    options = bins, whole("variable", variable, 0), estimator.box_cox_lambda
    with Computing.of(estimator)._replace(device="cpu").call("variogram") as (setting, on_progress):
        table = setting.variogram(on_progress, data, form_to_fit(estimator, distance), *options)
    warn(doubts, depth=2)
    return table


def crs_text(crs: object) -> str:
    """A whole number is an EPSG code. Objects such as pyproj's give their code or WKT as text."""
    if crs is None:
        return ""
    return f"EPSG:{crs}" if isinstance(crs, int | np.integer) else str(crs)


def gis_options(crs: object, rasters: Mapping[str, FilePath] | None) -> _core.GisOptions:
    return _core.GisOptions(crs_text(crs), list((rasters or {}).items()))


def distance_for(estimator: Any) -> _core.Distance | None:
    return _core.distance_in_system(crs_text(estimator.crs), distance_of(estimator.distance))


def _time_text(time: object) -> str:
    if time is None:
        return ""
    return time.isoformat() if isinstance(time, datetime.date) else str(time)
