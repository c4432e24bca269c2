"""What the estimator takes from scikit-learn, and the least that will do where that is missing."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
except ImportError:
    _HAS_SKLEARN = False
else:
    _HAS_SKLEARN = True

if TYPE_CHECKING or not _HAS_SKLEARN:

    class Regressor:
        """With scikit-learn 1.6 or later, this is its base of regressors."""

else:

    class Regressor(RegressorMixin, BaseEstimator):
        pass


def require_fitted(estimator: Any) -> None:
    if _HAS_SKLEARN:
        check_is_fitted(estimator)
    elif not hasattr(estimator, "loglik_"):
        raise InputError("the estimator is not fitted yet; call fit first")


def numbers(name: str, given: Any, dimensions: int | None, least_rows: int = 1) -> NDArray[Any]:
    """In double precision, and not copied if they are so already. They may be NaN."""
    if _HAS_SKLEARN:
        given = check_array(
            given,
            dtype=np.float64,
            ensure_2d=dimensions == 2,
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            input_name=name,
        )
    array = np.asarray(given)
    if array.dtype.kind == "c":
        raise InputError(f"{name} must be real numbers")
    if array.ndim not in ([dimensions] if dimensions else [1, 2]) or array.size == 0:
        raise InputError(
            f"{name} must have {dimensions or '1 or 2'} dimensions and a row, not {array.shape}"
        )
    return array.astype(np.float64, copy=False)


def targets(given: Any) -> NDArray[Any]:
    """A vector, or a matrix of two or more columns."""
    if given is None:
        raise InputError("Kriging requires y to be passed, but the target y is None")
    array = numbers("y", given, None)
    if array.shape[1:] != (1,):
        return array
    return np.asarray(column_or_1d(array, warn=True)) if _HAS_SKLEARN else array[:, 0]


def names_of(table: Any) -> list[str] | None:
    names = list(getattr(table, "column_names", None) or getattr(table, "columns", []))
    return names if names and all(isinstance(name, str) for name in names) else None


def require_names(names: list[str] | None, fitted: list[str] | None) -> None:
    if names and fitted and names != fitted:
        raise InputError(f"X has the columns {names}, but {fitted} were fitted")


def check_features(estimator: Any, table: Any, count: int, *, reset: bool) -> None:
    """Notes the features on the estimator, or checks that they are those that were fitted."""
    if _HAS_SKLEARN:
        validate_data(estimator, table, reset=reset, skip_check_array=True)
    if reset:
        estimator.n_features_in_ = count
        vars(estimator).pop("feature_names_in_", None)
        if names := names_of(table):
            estimator.feature_names_in_ = np.array(names, object)
    require_names(names_of(table), list(getattr(estimator, "feature_names_in_", [])))
    if count != estimator.n_features_in_:
        raise InputError(f"X has {count} columns, not {estimator.n_features_in_}")


def r_squared(values: NDArray[Any], predictions: NDArray[Any], weights: Any) -> float:
    """Over the values that are known. Constant ones score 1 if they are met, and otherwise 0."""
    known = ~np.isnan(values)
    values, predictions = values[known], predictions[known]
    weights = None if weights is None else np.asarray(weights, np.float64)[known]
    error = np.average((values - predictions) ** 2, weights=weights)
    spread = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
    return float(1 - error / spread) if spread > 0 else float(error == 0)
