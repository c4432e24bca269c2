"""The Gaussian covariance from the command, against SciPy."""

import json

import numpy as np
import pytest
from geo_support import CLEAN, PLACES, VALUES, as_text
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

GAUSSIAN = "--covariance gaussian --variance 1.5 --range 0.3 --nugget 0.1"


@pytest.mark.parametrize("ranks", [0, 2])
def test_the_likelihood_is_scipys(either, ranks):
    either.write("d.csv", CLEAN)
    result = either.on_ranks(ranks).json(
        f"geo fit d.csv {GAUSSIAN} --trend none --tile 16 --distribution block-cyclic"
    )
    matrix = 1.5 * np.exp(-cdist(PLACES, PLACES, "sqeuclidean") / 0.3**2) + 0.1 * np.eye(60)
    assert result["loglik"] == pytest.approx(multivariate_normal.logpdf(VALUES, cov=matrix))
    assert result["covariance"] == "gaussian"
    assert "smoothness" not in result


def test_a_smoothness_is_refused(yoke):
    yoke.write("d.csv", CLEAN)
    for command in ("fit d.csv", "simulate --points 9"):
        assert "has no 'smoothness'" in yoke.refusal(f"geo {command} {GAUSSIAN} --smoothness 0.5")


@pytest.mark.parametrize("trend", ["linear", "cartesian"])
def test_a_model_has_version_3_and_keeps_its_trend_on_the_sphere(yoke, trend):
    yoke.write("d.csv", as_text("lon lat z", np.column_stack([20 * PLACES, VALUES]).tolist()))
    model = f"{GAUSSIAN} --range 500 --distance great-circle --trend {trend}"
    yoke.run(f"geo fit d.csv {model} -o m.json")
    saved = json.loads((yoke.folder / "m.json").read_text())
    assert (saved["version"], saved["covariance"], saved["trend"]) == (3, "gaussian", trend)

    predict = "geo predict d.csv --model m.json --grid 3x3"
    yoke.run(f"{predict} --report r.html")
    page = (yoke.folder / "r.html").read_text()
    assert "the Gaussian correlation" in page
    assert ("Cartesian" in page) == (trend == "cartesian")
    yoke.write("m.json", json.dumps(saved | {"version": 1, "trend": "linear"}))
    assert "must be 2 for the gaussian covariance" in yoke.refusal(predict)
