"""`yoke geo simulate`."""

import numpy as np
import pytest
from geo_support import HELD, NUGGET, covariance, read_numbers


def simulated(yoke, flags):
    assert not yoke.run(f"geo simulate --points 400 {HELD} {flags} -o f.csv").stderr
    table = read_numbers(yoke.folder / "f.csv")
    assert table.dtype.names == ("x", "y", "z")
    return np.array(table.tolist())


def test_the_field_has_the_covariance_that_was_asked_for(either):
    field = simulated(either, "--seed 7")
    places, values = field[:, :2], field[:, 2]
    assert 0 <= places.min() < 0.1 < 0.9 < places.max() <= 1
    matrix = covariance(places, places) + NUGGET * np.eye(len(values))
    # A chi-squared of 400 degrees, whose standard deviation is 28.
    assert values @ np.linalg.solve(matrix, values) == pytest.approx(400, abs=110)


def test_the_seed_alone_decides_the_field(either):
    field = simulated(either, "--seed 7 --device cpu")
    np.testing.assert_allclose(simulated(either, "--seed 7 --tile 64"), field, atol=1e-9)
    assert not np.allclose(simulated(either, "--seed 8"), field)


def test_too_many_points_are_refused_with_the_size_needed(either):
    assert "3.469 EiB is needed" in either.refusal("geo simulate --points 1000000000", status=1)


def test_the_number_of_points_must_be_given(yoke):
    assert "--points N" in yoke.refusal("geo simulate")
