"""Survey models against what R's gstat, nlme and GpGp computed, on the Jura and ozone data."""

import csv

import numpy as np
import pytest
from geo_support import read_numbers
from support import DATA

MODELS = DATA / "geo/models"
JURA, JURA_TEST = MODELS / "jura.csv", MODELS / "jura_val.csv"
COBALT = "geo fit --coords x,y --value Co"
BASE = "--variance 12 --range 0.4 --smoothness 0.8 --nugget 1.1"
ANISO = "--azimuth 60 --range 0.6 --ratio 0.5 --variance 12 --nugget 1.1"
OZONE = "--coords lon,lat --time day --value ozone"
OZONE_HELD = f"{OZONE} --variance 600 --time-range 2 --smoothness 0.6 --nugget 40"
LEVELS = ["Kimmeridgian", "Sequanian", "Portlandian", "Quaternary"]

pytestmark = pytest.mark.usefixtures("data")


@pytest.fixture(scope="module")
def expected():
    values = {}
    for name in ["values_gstat_nlme.tsv", "values_gpgp.tsv"]:
        with (MODELS / name).open() as file:
            values |= {key: float(value) for key, value in list(csv.reader(file, "excel-tab"))[1:]}
    return values


def assert_columns(yoke, reference, name):
    ours, theirs = read_numbers(yoke.folder / "p.csv"), read_numbers(MODELS / reference)
    np.testing.assert_allclose(ours["prediction"], theirs[name], rtol=0, atol=1e-7)
    np.testing.assert_allclose(ours["variance"], theirs[f"{name}_var"], rtol=0, atol=1e-7)


KRIGING = {
    "ok": BASE,
    "rock": f"{BASE} --covariates rock",
    "simple": f"{BASE} --mean 9.5",
    "aniso": f"--anisotropy geometric {ANISO} --smoothness 0.8",
    "block": BASE,
    "spherical": "--covariance spherical --variance 12 --range 1.2 --nugget 1.1",
    "nested": "--covariance spherical+exponential --variance 9,3 --range 1.3,0.1 --nugget 0.8",
}


@pytest.mark.parametrize("name", KRIGING)
def test_kriging_agrees_with_gstat(either, name):
    either.run(f"{COBALT} {KRIGING[name]} -o m.json --device cpu", JURA)
    block = "--block 0.25,0.25" if name == "block" else ""
    either.run(f"geo predict --model m.json {block} -o p.csv --at", JURA_TEST, JURA)
    assert_columns(either, "jura_kriging.csv", name)


@pytest.mark.parametrize(("name", "flags"), [("loo", ""), ("loo_rock", "--covariates rock")])
def test_leave_one_out_agrees_with_gstat(either, expected, name, flags):
    either.run(f"{COBALT} {BASE} {flags} -o m.json --device cpu", JURA)
    result = either.json("geo validate --model m.json -o p.csv", JURA)
    assert_columns(either, "jura_loo.csv", name)
    if name == "loo":
        scores = [expected["loo_rmse"], expected["loo_msdr"]]
        assert [result["rmse"], result["msdr"]] == pytest.approx(scores, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "file", "flags"),
    [
        ("aniso", "jura.csv", f"--coords x,y --value Co --covariance exponential {ANISO}"),
        ("scaledim", "jura.csv", f"--coords x,y --value Co {BASE} --anisotropy axes --range .6,.3"),
        ("spheretime", "ozone.csv", f"{OZONE_HELD} --distance great-circle --range 300"),
        ("spacetime", "ozone.csv", f"{OZONE_HELD} --distance euclidean --range 3"),
    ],
    ids=lambda value: value[:10],
)
def test_the_likelihood_agrees_with_gpgp(either, expected, name, file, flags):
    result = either.json(f"geo fit {flags}", MODELS / file)
    assert result["loglik"] == pytest.approx(expected[f"{name}_loglik"], abs=1e-7)
    assert (result["evaluations"], result["method"]) == (1, "exact")


@pytest.mark.parametrize(("kind", "flag"), [("ML", ""), ("REML", "--reml")])
def test_a_factors_fit_agrees_with_nlme(either, expected, kind, flag):
    fit = f"{COBALT} --covariates rock --covariance exponential {flag}"
    best = expected[f"{kind}_loglik"]
    held = " ".join(f"--{p} {expected[f'{kind}_{p}']}" for p in ["variance", "range", "nugget"])
    result = either.json(f"{fit} {held}", JURA)
    assert result["loglik"] == pytest.approx(best, abs=1e-7)
    ours = {item["term"]: item for item in result["coefficients"]}
    scale = np.sqrt(259 / 254) if kind == "ML" else 1
    for term, theirs in {
        "intercept": "(Intercept)",
        **{f"rock={n}": f"rock{n}" for n in LEVELS},
    }.items():
        assert ours[term]["estimate"] == pytest.approx(expected[f"{kind}_coef_{theirs}"], abs=1e-7)
        error = scale * ours[term]["standard_error"]
        assert error == pytest.approx(expected[f"{kind}_se_{theirs}"], abs=1e-7)

    fitted = either.json(fit, JURA)
    assert fitted["loglik"] >= best - 1e-3
    assert fitted["aic"] == pytest.approx(-2 * fitted["loglik"] + 2 * 8)
    assert fitted["bic"] == pytest.approx(-2 * fitted["loglik"] + 8 * np.log(254 if flag else 259))


def test_an_anisotropic_fit_reaches_gpgps_maximum(either, expected):
    fit = f"{COBALT} --covariance exponential --anisotropy geometric"
    best = {
        p: expected[f"aniso_fit_{p}"] for p in ["variance", "range", "azimuth", "ratio", "nugget"]
    }
    held = either.json(fit + "".join(f" --{p} {value}" for p, value in best.items()), JURA)
    assert held["loglik"] == pytest.approx(expected["aniso_fit_loglik"], abs=1e-7)
    result = either.json(f"{fit} --standard-errors", JURA)
    assert result["loglik"] >= expected["aniso_fit_loglik"] - 1e-3
    assert {p: result[p] for p in best} == pytest.approx(best, rel=0.05)
    assert result["standard_errors"].keys() == best.keys()


@pytest.fixture
def cadmium(yoke):
    """Zinc at all places, and cadmium only at those for training."""
    rows = ["x,y,log_Cd,log_Zn"]
    for path in (JURA, JURA_TEST):
        with path.open() as file:
            for row in csv.DictReader(file):
                known = row["log_Cd"] if path == JURA else "NA"
                rows.append(f"{row['x']},{row['y']},{known},{row['log_Zn']}")
    yoke.write("d.csv", "\n".join(rows) + "\n")
    return "geo fit d.csv --value log_Cd,log_Zn --covariance exponential -o m.json"


def test_cokriging_agrees_with_gstat(either, expected, cadmium):
    field = f"--variance .4,.14 --correlation {0.17 / np.sqrt(0.4 * 0.14)} --range 0.2"
    noise = f"--nugget .09,.015 --nugget-correlation {0.015 / np.sqrt(0.09 * 0.015)}"
    result = either.json(f"{cadmium} {field} {noise}")
    assert result["loglik"] == pytest.approx(-216.5788745634, abs=1e-7)
    scores = either.json("geo predict d.csv --model m.json -o p.csv", "--at", JURA_TEST)
    assert_columns(either, "jura_cokriging.csv", "log_Cd")
    assert scores["rmse"] == pytest.approx(expected["cokriging_rmse"], abs=1e-7)


def test_kriging_cadmium_by_itself_has_gstats_error(either, expected):
    held = "--covariance exponential --variance 0.4 --range 0.2 --nugget 0.09"
    either.run(f"geo fit --coords x,y --value log_Cd {held} -o m.json --device cpu", JURA)
    scores = either.json("geo predict --model m.json", "--at", JURA_TEST, JURA)
    assert scores["rmse"] == pytest.approx(expected["kriging_rmse"], abs=1e-7)


def test_fitted_cokriging_predicts_cadmium_well(either, cadmium):
    assert either.json(cadmium)["converged"]
    assert either.json("geo predict d.csv --model m.json", "--at", JURA_TEST)["rmse"] < 0.46


def test_ozone_in_space_and_time_is_predicted_well(either):
    train, test = MODELS / "ozone_train.csv", MODELS / "ozone_test.csv"
    fit = f"geo fit {OZONE} --distance great-circle"
    best = either.json(f"{fit} --covariance gneiting -o m.json", train)
    assert best["aic"] < either.json(f"{fit} --covariance exponential", train)["aic"]
    assert either.json("geo predict --model m.json", "--at", test, train)["rmse"] < 10.5
