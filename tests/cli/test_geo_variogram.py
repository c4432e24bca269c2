"""`yoke geo variogram`, against gstat and against all pairs in NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from geo_support import CLEAN, PLACES, VALUES, as_text, read_numbers


def table(yoke, words, *paths):
    yoke.run(f"geo variogram {words} -o v.csv", *paths)
    return read_numbers(yoke.folder / "v.csv")


def all_pairs(values, distances, edges, chosen=True):
    """The pairs, mean distance and semivariance of each bin that has any."""
    halves = np.subtract.outer(values, values) ** 2 / 2
    once = np.triu(np.ones_like(halves, bool), 1) & chosen
    bins = [once & (low < distances) & (distances <= high) for low, high in pairwise(edges)]
    return [(b.sum(), distances[b].mean(), halves[b].mean()) for b in bins if b.any()]


def assert_bins(result, expected):
    found = [result[name] for name in ("pairs", "distance", "semivariance")]
    assert np.column_stack(found) == pytest.approx(np.array(expected), rel=1e-9)


def gaps(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def test_directions_are_those_of_gstat(yoke, data):
    models = data.parent / "geo/models"
    flags = "--value Co --directions 0,45,90,135 --cutoff 2 --width 0.2"
    result = table(yoke, flags, models / "jura.csv")
    expected = np.loadtxt(models / "jura_directional_variogram.csv", delimiter=",", skiprows=1)
    assert result.dtype.names == ("azimuth", "pairs", "distance", "semivariance")
    assert np.array(result.tolist()) == pytest.approx(expected, rel=1e-7)


def test_a_pair_at_the_edge_of_a_bin_is_in_the_lower(yoke):
    yoke.write("d.csv", "x,y,z\n0,0,1\n1,0,3\n2,0,4\n4,0,8\n")
    bins = yoke.json("geo variogram d.csv --cutoff 2 --bins 2")["bins"]
    assert bins == [
        {"pairs": 2, "distance": 1, "semivariance": 1.25},
        {"pairs": 2, "distance": 2, "semivariance": 6.25},
    ]
    assert "semivariance" in yoke.run("geo variogram d.csv").stdout


def test_it_is_of_the_chosen_variable_after_its_transform_and_its_trend(yoke):
    rock = np.arange(60) % 3
    rows = [
        [x, y, "abc"[level], z, np.exp(z + level) if i % 4 else ""]
        for i, ((x, y), level, z) in enumerate(zip(PLACES, rock, VALUES, strict=True))
    ]
    yoke.write("d.csv", as_text("x y rock a b", rows))
    flags = "--value a,b --variable b --covariates rock --trend linear --transform log"
    result = table(yoke, f"d.csv {flags} --cutoff 0.6 --bins 4")
    has = np.arange(60) % 4 > 0
    terms = np.column_stack([PLACES, np.eye(3)[rock]])[has]
    residuals = VALUES[has] - terms @ np.linalg.lstsq(terms, VALUES[has], rcond=None)[0]
    assert_bins(result, all_pairs(residuals, gaps(PLACES[has]), np.linspace(0, 0.6, 5)))


def test_times_are_classed_by_their_lag_and_each_station_is_a_bin(yoke):
    places, days = np.tile(PLACES[:20], (3, 1)), np.repeat([1, 8, 15], 20)
    rows = [[*at, f"2024-03-{day:02}", z] for at, day, z in zip(places, days, VALUES, strict=True)]
    yoke.write("d.csv", as_text("x y date z", rows))
    result = table(yoke, "d.csv --time date --cutoff 0.6 --bins 3")
    assert set(result["time_lag"]) == {0, 7, 14}
    for lag in (0, 7, 14):
        chosen = np.abs(np.subtract.outer(days, days)) == lag
        expected = all_pairs(VALUES, gaps(places), [-1, 0, 0.2, 0.4, 0.6], chosen)
        assert_bins(result[result["time_lag"] == lag], expected)


def test_directions_on_the_sphere_allow_for_the_latitude(yoke):
    # At 60 degrees north, two degrees east are as far as one degree north.
    yoke.write("d.csv", "lon,lat,z\n179,59.5,1\n-179,60.5,3\n")
    flags = "--distance great-circle --cutoff 500 --directions 45,63,135 --tolerance 2"
    assert table(yoke, f"d.csv {flags}")["azimuth"].tolist() == [45]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--width 1e-9", "up to 1000 bins"),
        ("--width 0.1 --bins 3", "only one of"),
        ("--cutoff 1e-9", "no pair"),
        ("--tolerance 10", "takes directions"),
        ("--time-step 1", "--time"),
        ("--transform box-cox", "--box-cox-lambda"),
        ("--transform log", "only values above 0"),
    ],
)
def test_what_makes_no_variogram_is_refused(yoke, flags, cause):
    yoke.write("d.csv", CLEAN)
    assert cause in yoke.refusal(f"geo variogram d.csv {flags}")
