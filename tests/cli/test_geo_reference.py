"""The geo commands against what R's fields and gstat computed."""

import csv

import numpy as np
import pytest
from geo_support import read_numbers
from support import DATA

GEO = DATA / "geo"

pytestmark = pytest.mark.usefixtures("data")


@pytest.fixture(params=range(4))
def row(request):
    with (GEO / "expected.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))[request.param]


def fit(yoke, row, held):
    flags = " ".join(f"--{name} {row[name]}" for name in ["coords", "value", "trend", *held])
    return yoke.json(f"geo fit {flags}", GEO / row["file"])


def test_the_likelihood_at_given_parameters(either, row):
    result = fit(either, row, ["variance", "range", "smoothness", "nugget"])
    assert result["loglik"] == pytest.approx(float(row["loglik_at_these_parameters"]), abs=1e-7)
    assert result["evaluations"] == 1


def test_a_fit_is_as_likely_as_that_of_fields(either, row):
    result = fit(either, row, ["smoothness"])
    assert result["loglik"] >= float(row["loglik_fields"]) - 1e-3
    assert result["converged"]


def test_kriging_agrees_with_gstat(either):
    held = "--variance 1.4034 --range 438.10 --smoothness 1.5 --nugget 0.0949"
    either.run(f"geo fit --coords x,y --value log_zinc {held} -o m.json", GEO / "meuse.csv")
    either.run(
        "geo predict --model m.json -o p.csv --at", GEO / "meuse_grid.csv", GEO / "meuse.csv"
    )
    ours, theirs = read_numbers(either.folder / "p.csv"), read_numbers(GEO / "meuse_kriging.csv")
    for name in theirs.dtype.names:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours["field_variance"], theirs["variance"] - 0.0949, atol=1e-8)
