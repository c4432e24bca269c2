"""`yoke geo simulate`."""

import numpy as np
import pytest
from geo_support import HELD, NUGGET, anisotropic_distance, covariance, read_numbers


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
    message = either.refusal("geo simulate --points 1000000000 --method exact", status=1)
    assert "3.469 EiB is needed" in message
    assert "--method vecchia" in message
    assert "fewer points" in either.refusal(
        "geo simulate --points 4000000000 --memory 1G", status=1
    )


def test_a_field_can_be_nested_and_anisotropic(either):
    flags = "--covariance spherical+exponential --variance 2,1 --range 0.8,0.1 --nugget 0.01"
    either.run(f"geo simulate --points 400 {flags} --azimuth 120 --ratio 0.2 -o f.csv")
    field = np.array(read_numbers(either.folder / "f.csv").tolist())

    def chi_squared(azimuth):
        distance = anisotropic_distance(field[:, :2], field[:, :2], azimuth, 0.2)
        near = np.minimum(distance / 0.8, 1)
        matrix = 2 - 3 * near + near**3 + np.exp(-distance / 0.1) + 0.01 * np.eye(400)
        return field[:, 2] @ np.linalg.solve(matrix, field[:, 2])

    assert chi_squared(120) == pytest.approx(400, abs=110)
    assert chi_squared(60) > 510


def test_the_number_of_points_must_be_given(yoke):
    assert "--points N" in yoke.refusal("geo simulate")
