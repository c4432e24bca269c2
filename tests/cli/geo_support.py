"""A small field, and dense kriging to check the geo commands against."""

import numpy as np
from scipy.spatial.distance import cdist

VARIANCE, RANGE, NUGGET = 1.5, 0.3, 0.1
HELD = f"--variance {VARIANCE} --range {RANGE} --smoothness 1.5 --nugget {NUGGET}"

_random = np.random.default_rng(4)
PLACES = _random.random((60, 2)).round(4)
VALUES = (np.sin(5 * PLACES[:, 0]) + PLACES[:, 1] + 0.3 * _random.standard_normal(60)).round(4)
ROWS = np.column_stack([PLACES, VALUES]).tolist()


def as_text(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(), *rows])


CLEAN = as_text("x y z", ROWS)


def covariance(rows, columns, range_=RANGE):
    scaled = cdist(rows, columns) / range_
    return VARIANCE * (1 + scaled) * np.exp(-scaled)


def anisotropic_distance(rows, columns, azimuth, ratio):
    sin, cos = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
    axes = np.array([[sin, cos / ratio], [cos, -sin / ratio]])
    return cdist(rows @ axes, columns @ axes)


def loglik(places=PLACES, values=VALUES, terms=None, range_=RANGE, errors=0):
    """With the trend's `terms` at their estimate; by default, a constant."""
    terms = np.ones((len(values), 1)) if terms is None else terms
    factor = np.linalg.cholesky(
        covariance(places, places, range_) + (NUGGET + errors) * np.eye(len(values))
    )
    white_terms, white = np.linalg.solve(factor, terms), np.linalg.solve(factor, values)
    rest = white - white_terms @ np.linalg.lstsq(white_terms, white, rcond=None)[0]
    return -(len(values) * np.log(2 * np.pi) + rest @ rest) / 2 - np.log(factor.diagonal()).sum()


def krige(targets, places=PLACES, values=VALUES):
    """Ordinary kriging: the mean, and the variance of a new observation."""
    size = len(values)
    system = np.pad(covariance(places, places) + NUGGET * np.eye(size), (0, 1), constant_values=1)
    system[size, size] = 0
    sides = np.vstack([covariance(places, targets), np.ones(len(targets))])
    weights = np.linalg.solve(system, sides)
    return values @ weights[:size], VARIANCE + NUGGET - (weights * sides).sum(axis=0)


def read_numbers(path):
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1)
