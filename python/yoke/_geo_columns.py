"""From arrays and data frames to the observations and the places of yoke.geo.

A column of numbers stays a view of the caller's memory until the library copies it.
"""

import datetime
import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _sklearn
from ._arguments import whole
from ._array import on_host
from ._errors import InputError

Vector = NDArray[np.float64]
Key = str | int
"""A column of X, by its name or its position."""


class Column(NamedTuple):
    """With `levels`, each value is the position of a text among those."""

    name: str
    values: Vector
    levels: Sequence[str] = ()
    is_date: bool = False


class Features:
    """The columns of an X, as they were given."""

    def __init__(self, table: Any, least_rows: int = 1) -> None:
        self.table = table = on_host(table)
        cells = _columns_with_own_types(table)
        if cells is None:
            cells = list(_sklearn.numbers("X", table, 2, least_rows).T)
        elif not cells or len(cells[0]) < least_rows:
            raise InputError(f"X must have a column, and {least_rows} or more rows")
        self.given_names = _sklearn.names_of(table)
        self.names = self.given_names or [f"x{position}" for position in range(len(cells))]
        self.columns = [_column(name, one) for name, one in zip(self.names, cells, strict=True)]
        self.categorical = {i for i, one in enumerate(cells) if _is_categorical(one)}

    def position(self, argument: str, key: Key) -> int:
        if not isinstance(key, str):
            return whole(argument, key, 0, len(self.names) - 1)
        if key not in self.names:
            raise InputError(f"{argument}: X has no column {key!r}; it has {self.names}")
        return self.names.index(key)

    def positions(self, argument: str, keys: Any) -> list[int]:
        return [self.position(argument, key) for key in listed(keys)]

    def make_factors(self, named: Sequence[int], among: Sequence[int]) -> None:
        """Turns the text of some columns into factors, or into numbers if that is what it holds."""
        for position in among:
            column = self.columns[position]
            is_factor = position in named or position in self.categorical
            if is_factor or column.levels:
                self.columns[position] = Column(*_core.covariate_from(_as_text(column), is_factor))

    def of_numbers(self, position: int) -> Column:
        self.make_factors([], [position])
        column = self.columns[position]
        if column.levels:
            raise InputError(f"the column {column.name!r} must hold numbers, but has categories")
        if column.is_date:
            raise InputError(f"the column {column.name!r} holds dates; name it with time=")
        return _finite(column)

    def of_times(self, position: int, is_date: bool | None = None) -> Column:
        return _finite(Column(*_core.time_from(self.columns[position], is_date)))

    def of_covariate(self, position: int) -> Column:
        column = self.columns[position]
        return _finite(column) if column.levels else self.of_numbers(position)


class Roles(NamedTuple):
    """Positions among the columns of X."""

    coordinates: list[int]
    covariates: list[int]
    time: list[int]
    error_variances: list[int]

    def order(self) -> list[int]:
        return [position for role in self for position in role]


def listed(entries: Any) -> list[Any]:
    """None, one entry or several, as a list."""
    if entries is None:
        return []
    return [entries] if np.ndim(entries) == 0 else list(entries)


def names_error_variances(error_variance: Any) -> bool:
    """Whether the argument names columns, or else gives the variances themselves."""
    if isinstance(error_variance, list | tuple):
        return all(isinstance(entry, str) for entry in error_variance)
    return error_variance is None or isinstance(error_variance, str)


def choose_roles(estimator: Any, features: Features, distance: _core.Distance | None) -> Roles:
    """The coordinates are the first of the columns that have no other part, and are no factors."""
    time = [] if estimator.time is None else [features.position("time", estimator.time)]
    errors = estimator.error_variance
    errors = features.positions("error_variance", errors) if names_error_variances(errors) else []
    factors = features.positions("factors", estimator.factors)
    if len({*time, *errors, *factors}) < len(time) + len(errors) + len(factors):
        raise InputError("a column is named twice among time, error_variance and factors")
    rest = [i for i in range(len(features.names)) if i not in time + errors]
    features.make_factors(factors, rest)

    numeric = [i for i in rest if not features.columns[i].levels]
    if not numeric:
        raise InputError("X has no column of numbers that could be a coordinate")
    count = estimator.coordinates
    count = None if count is None else whole("coordinates", count, 1, 3)
    first = _core.coordinates_among([features.names[i] for i in numeric], count, distance)
    coordinates = [numeric[i] for i in first]
    return Roles(coordinates, [i for i in rest if i not in coordinates], time, errors)


def variables_of(values: Any) -> list[Column]:
    """The columns of a y. If there are several, each may be missing in some rows."""
    values = on_host(values)
    array = _sklearn.targets(values)
    names = _sklearn.names_of(values)
    if array.ndim == 1:
        name = names[0] if names else getattr(values, "name", None)
        column = Column(name if isinstance(name, str) and name else "value", array)
        return [_finite(column, "y")]
    if np.isinf(array).any():
        raise InputError("y contains infinity; write NaN for a missing value")
    names = names or [f"y{position}" for position in range(array.shape[1])]
    return [Column(name, column) for name, column in zip(names, array.T, strict=True)]


def observations(
    features: Features,
    roles: Roles,
    variables: list[Column],
    error_variance: Any,
    model: _core.Model | None = None,
) -> _core.Observations:
    """Rows that are not yet screened. With a `model`, they get the names of its columns."""
    rows = len(features.columns[0].values)
    if len(variables[0].values) != rows:
        raise InputError(f"X has {rows} rows, but y has {len(variables[0].values)}")
    errors = [features.columns[position] for position in roles.error_variances]
    if any(column.levels or column.is_date for column in errors):
        raise InputError("error_variance must name columns of numbers")
    if not names_error_variances(error_variance):
        errors = _given_error_variances(error_variance, rows, len(variables))
    groups = [
        [features.of_numbers(position) for position in roles.coordinates],
        [features.of_covariate(position) for position in roles.covariates],
        [features.of_times(position) for position in roles.time],
        errors,
        variables,
    ]
    if model is not None:
        groups = _named_as(model, groups)
    return _core.Observations.of(groups[0], groups[1], groups[2], groups[3], groups[4], False)


def places_like(estimator: Any, table: Any) -> _core.Places:
    """An X at which to predict. It may leave out the columns of the error variances."""
    features = Features(table)
    coordinates, covariates, time, _, _ = (
        [Column(*column) for column in group] for group in estimator._data.columns()
    )
    needed = estimator._order[: len(coordinates) + len(covariates) + len(time)]
    if len(features.names) == len(needed) < estimator.n_features_in_:
        fitted = getattr(estimator, "feature_names_in_", None)
        names = None if fitted is None else [fitted[position] for position in sorted(needed)]
        _sklearn.require_names(features.given_names, names)
        needed = [sorted(needed).index(position) for position in needed]
    else:
        _sklearn.check_features(estimator, features.table, len(features.names), reset=False)
    positions = iter(needed)

    def like(observed: Column, is_time: bool = False) -> Column:
        position = next(positions)
        if is_time:
            column = features.of_times(position, observed.is_date)
        elif observed.levels:
            text = _finite(_as_text(features.columns[position]))
            column = Column(*_core.factor_like(text, observed.levels))
        else:
            column = features.of_numbers(position)
        return column._replace(name=observed.name)

    return _core.Places.of(
        [like(column) for column in coordinates],
        [like(column) for column in covariates],
        [like(column, is_time=True) for column in time],
    )


def plain_places(table: Any, time: Key | None, distance: _core.Distance | None) -> _core.Places:
    """Every column but the time is a coordinate."""
    features = Features(table)
    times = [] if time is None else [features.position("time", time)]
    axes = [position for position in range(len(features.names)) if position not in times]
    if distance is _core.Distance.great_circle and len(axes) == 2:
        order = _core.coordinates_among([features.names[i] for i in axes], None, distance)
        axes = [axes[i] for i in order]
    coordinates = [features.of_numbers(position) for position in axes]
    return _core.Places.of(coordinates, [], [features.of_times(position) for position in times])


def by_name(table: Any, names: list[str]) -> Any:
    """Those columns of a frame that has them all. Anything else is returned as it is."""
    if not set(names) <= set(_sklearn.names_of(table) or []):
        return table
    return table.select(names) if hasattr(table, "column_names") else table[names]


def features_for(
    model: _core.Model, table: Any, *, with_errors: bool
) -> tuple[Features, Roles, dict[str, Any]]:
    """The model's columns, their roles, and the estimator's keywords that name them."""
    groups = [model.coordinates, model.covariates, [model.time] if model.time else []]
    groups.append(model.error_variances if with_errors else [])
    names = [name for group in groups for name in group]
    features = Features(by_name(table, names), least_rows=2)
    if len(features.names) != len(names):
        raise InputError(f"X has {len(features.names)} columns, but the model's are {names}")
    positions = iter(range(len(names)))
    roles = Roles(*([next(positions) for _ in group] for group in groups))
    factors = [position for position in roles.covariates if names[position] in model.factors]
    features.make_factors(factors, roles.covariates)
    keywords = {
        "time": features.names[roles.time[0]] if roles.time else None,
        "factors": [features.names[position] for position in factors] or None,
        "error_variance": [features.names[position] for position in roles.error_variances] or None,
    }
    return features, roles, keywords


def row_labels(*tables: object) -> list[str]:
    """The index of the first that is a data frame or a series, unless it only holds numbers."""
    for table in tables:
        index = getattr(table, "index", None)
        if hasattr(index, "dtype") and index is not None and index.dtype.kind == "O":
            return [str(key[0] if isinstance(key, tuple) else key) for key in index]
    return []


def _named_as(model: _core.Model, groups: list[list[Column]]) -> list[list[Column]]:
    variables = [model.value, *model.secondary]
    if len(groups[4]) != len(variables):
        raise InputError(f"y has {len(groups[4])} columns, but the model's are {variables}")
    if len(groups[3]) != len(model.error_variances):
        raise InputError(f"error_variance: the model's are {model.error_variances}")
    time = [model.time] if model.time else []
    names = [model.coordinates, model.covariates, time, model.error_variances, variables]
    return [
        [column._replace(name=name) for column, name in zip(group, own, strict=True)]
        for group, own in zip(groups, names, strict=True)
    ]


def _given_error_variances(given: Any, rows: int, variables: int) -> list[Column]:
    array = np.asarray(on_host(given), np.float64)
    if array.shape not in [(), (rows, variables), (rows,) if variables == 1 else (variables,)]:
        raise InputError(
            f"error_variance has the shape {array.shape}, but y has {rows} rows of {variables}"
        )
    table = np.broadcast_to(
        array.reshape(-1, variables) if array.ndim else array, (rows, variables)
    )
    return [Column(_core.name_in_list("error_variance", i), table[:, i]) for i in range(variables)]


def _finite(column: Column, argument: str = "X") -> Column:
    is_finite = np.isfinite(column.values)
    if not is_finite.all():
        raise InputError(
            f"{argument} contains NaN or infinity, first in row {is_finite.argmin() + 1} of "
            f"{column.name!r}; leave those rows out"
        )
    return column


def _columns_with_own_types(table: Any) -> list[Any] | None:
    """Those of a data frame, or of an array that has text or dates. None for plain numbers."""
    if hasattr(table, "iloc") and table.ndim == 2:
        return [table.iloc[:, position] for position in range(table.shape[1])]
    if hasattr(table, "get_columns"):  # Polars
        return list(table.get_columns())
    if hasattr(table, "column_names"):  # Arrow
        return list(table.columns)
    array = np.asarray(table)
    if array.ndim != 2 or array.dtype.kind not in "OUT":
        return None
    kinds = (str, datetime.date, np.datetime64)
    return list(array.T) if any(isinstance(cell, kinds) for cell in array.flat) else None


def _is_categorical(cells: Any) -> bool:
    kind = str(getattr(cells, "dtype", getattr(cells, "type", "")))
    return kind.lower().startswith(("categor", "enum", "dictionary"))


def _column(name: str, cells: Any) -> Column:
    if hasattr(cells, "iloc"):
        if getattr(cells.dtype, "tz", None) is not None:
            cells = cells.dt.tz_convert(None)
        elif cells.dtype.kind in "OU":
            return _text(name, *cells.factorize())
        elif cells.dtype.kind in "biuf" and not isinstance(cells.dtype, np.dtype):
            cells = cells.to_numpy(np.float64, na_value=np.nan)
    array = np.asarray(cells)
    if array.dtype.kind in "biuf":
        return Column(name, array.astype(np.float64, copy=False))
    if array.dtype.kind in "mM":
        return Column(name, _days(array), is_date=array.dtype.kind == "M")
    if array.dtype.kind == "c":
        raise InputError(f"the column {name!r} must be real numbers")
    distinct: dict[Any, int] = {}
    codes = [
        # Only NaN and NaT differ from themselves.
        -1 if cell is None or cell != cell else distinct.setdefault(cell, len(distinct))
        for cell in array.tolist()
    ]
    return _text(name, np.array(codes), distinct)


def _days(times: NDArray[Any]) -> Vector:
    """Rounded as those of a file are, so that both give a model one fingerprint."""
    if times.dtype.kind == "M":
        seconds = times.astype("datetime64[s]")
        whole_seconds = (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return np.asarray((whole_seconds + (times - seconds) / np.timedelta64(1, "s")) / 86400)
    return np.asarray(times / np.timedelta64(1, "D"))


def _text(name: str, codes: NDArray[Any], distinct: Any) -> Column:
    """A code of -1 is a missing value."""
    labels = [_label(cell) for cell in distinct]
    return Column(name, np.where(codes < 0, np.nan, codes), labels)


def _label(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_ | numbers.Integral):
        return str(int(cell))
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, numbers.Real) else str(cell)


def _as_text(column: Column) -> Column:
    """Numbers become the texts that spell them, and dates those of ISO 8601."""
    if column.levels:
        return column
    known = ~np.isnan(column.values)
    distinct: NDArray[Any] = np.unique(column.values[known])
    codes = np.where(known, np.searchsorted(distinct, column.values), -1)
    if column.is_date:
        seconds = np.round(distinct * 86400).astype("datetime64[s]")
        distinct = np.datetime_as_string(seconds, unit="auto")
    return _text(column.name, codes, distinct)
