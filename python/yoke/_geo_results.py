"""What the methods of yoke.geo.Kriging return, beside arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scores:
    """Means over the places that have both a prediction and a value."""

    count: int
    mae: float
    rmse: float
    crps: float
    """The continuous ranked probability score, which also judges the variances; lower is better."""
    coverage: float
    """The share of the values that are within their 95% interval."""
    msdr: float
    """The mean squared standardised error, which is near 1 if the variances are right."""


@dataclass(frozen=True)
class Validation(Scores):
    """The scores of a cross-validation, and its results for each row of `X_train_`."""

    prediction: NDArray[np.float64]
    variance: NDArray[np.float64]
    folds: NDArray[np.int64] | None
    """Each row's fold, from 1, or 0 if it lacks the variable. None for leave-one-out."""


class ApproximationCheck(NamedTuple):
    """How near a fit by Vecchia's approximation is to an exact one."""

    neighbors: int
    """The larger number of neighbours, with which the fit was compared."""
    loglik_difference: float
    """The log-likelihood with those, less that with the fit's."""
    largest_shift: float | None
    """The most that an estimate would move with those, in standard errors."""
    subset_points: int
    subset_difference: float
    """The exact log-likelihood of a subset of so many points, less the approximate one."""


class LikelihoodDerivatives(NamedTuple):
    """A log-likelihood with its derivatives, by the parameters in the order of `parameters_`."""

    loglik: float
    gradient: dict[str, float]
    information: NDArray[np.float64]
    """Fisher's expected information."""
