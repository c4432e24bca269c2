"""Kriging's survey models and Vecchia's approximation, against dense algebra and the command."""

import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import yoke
from yoke.geo import Kriging, simulate

HELD = {"covariance": "exponential", "variance": 2.0, "range": 0.3, "nugget": 0.1, "device": "cpu"}
PLACES = np.random.default_rng(2).random((60, 2)).round(3)
NEW = np.array([[0.5, 0.5], [0.55, 0.5], [1.2, 0.9]])
VALUES = (np.sin(4 * PLACES[:, 0]) + np.random.default_rng(3).normal(0, 0.4, 60)).round(3)
ROCKS = np.array(["shale", "chalk", "marl"])[np.arange(60) % 3]
MOMENTS = pd.Timestamp("2024-02-28") + pd.to_timedelta(np.arange(60) % 7 * 31, "h")
SURVEY = pd.DataFrame({"rock": ROCKS, "x": PLACES[:, 0], "day": MOMENTS, "y": PLACES[:, 1]})


def field(rows, columns):
    return 2 * np.exp(-cdist(rows, columns) / 0.3)


def dense(new, places=PLACES, values=VALUES, noise=0.1, terms=None, new_terms=None):
    """Universal kriging: the mean, and the covariances of the field's errors."""
    terms = np.ones((len(places), 1)) if terms is None else terms
    new_terms = np.ones((len(new), 1)) if new_terms is None else new_terms
    within = field(places, places) + noise * np.eye(len(places))
    system = np.block([[within, terms], [terms.T, np.zeros((terms.shape[1],) * 2)]])
    sides = np.vstack([field(places, new), new_terms.T])
    weights = np.linalg.solve(system, sides)
    return values @ weights[: len(places)], field(new, new) - sides.T @ weights


@pytest.fixture(scope="module")
def model():
    return Kriging(**HELD).fit(PLACES, VALUES)


def test_covariances_intervals_and_blocks_agree_with_dense_algebra(device):
    model = Kriging(**HELD | {"device": device}).fit(PLACES, VALUES)
    mean, matrix = dense(NEW)
    ours = model.predict(NEW, return_cov=True)
    np.testing.assert_allclose(ours[0], mean)
    np.testing.assert_allclose(ours[1], matrix + 0.1 * np.eye(3), atol=1e-10)
    np.testing.assert_allclose(
        model.predict(NEW, return_cov=True, with_nugget=False)[1], matrix, atol=1e-10
    )
    reach = 1.959963985 * np.sqrt(matrix.diagonal() + 0.1)
    np.testing.assert_allclose(model.predict_interval(NEW), [mean - reach, mean + reach])

    mean, matrix = dense(0.5 + np.array([[-0.05, 0], [0.05, 0]]))
    block = model.predict(NEW[:1], return_std=True, block=[0.2, 0], block_points=2)
    np.testing.assert_allclose(np.ravel(block), [mean.mean(), np.sqrt(matrix.mean())])


def test_draws_have_the_kriging_mean_and_covariance(model):
    draws = model.sample_y(NEW, 4000, random_state=1, with_nugget=False)
    mean, matrix = dense(NEW)
    white = np.linalg.solve(np.linalg.cholesky(matrix), draws - mean[:, None])
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=0.065)
    np.testing.assert_allclose(np.cov(white), np.eye(3), atol=0.09)
    first, again = (model.sample_y(NEW, 2, np.random.default_rng(5)) for _ in range(2))
    assert (first == again).all()
    assert (first != model.sample_y(NEW, 2, None)).all()


def test_validation_leaves_each_value_out(model):
    result = model.validate()
    mean = [
        dense(PLACES[[i]], np.delete(PLACES, i, 0), np.delete(VALUES, i))[0][0] for i in range(60)
    ]
    np.testing.assert_allclose(result.prediction, mean)
    assert result.rmse == pytest.approx(np.sqrt(np.mean((VALUES - mean) ** 2)))
    assert result.msdr == pytest.approx(np.mean((VALUES - mean) ** 2 / result.variance))
    assert result.folds is None
    blocks = model.validate(3, spatial_blocks=True)
    out = blocks.folds == 2
    np.testing.assert_allclose(
        blocks.prediction[out], dense(PLACES[out], PLACES[~out], VALUES[~out])[0]
    )


def test_scores_at_the_datas_own_places_warn(model):
    errors = [0.1, 0.2, -0.3] - dense(NEW)[0]
    assert model.scores(NEW, [0.1, 0.2, -0.3]).mae == pytest.approx(np.abs(errors).mean())
    expected = 1 - np.mean(errors**2) / np.var([0.1, 0.2, -0.3])
    assert model.score(NEW, [0.1, 0.2, -0.3]) == pytest.approx(expected)
    for call in (model.score, model.scores):
        with pytest.warns(yoke.ResultWarning, match="no test"):
            call(PLACES, VALUES)


FRAMES = {
    "pandas": SURVEY,
    "categories": SURVEY.assign(rock=pd.Categorical(ROCKS, ["shale", "unused", "marl", "chalk"])),
    "objects": SURVEY.astype(object),
    "text": SURVEY.astype(str),
    "zone": SURVEY.assign(day=MOMENTS.tz_localize("UTC").tz_convert("-03:00")),
    "arrow": pa.Table.from_pandas(SURVEY),
    "array": SURVEY.to_numpy(),
}


def polars_frame():
    pl = pytest.importorskip("polars")  # The GPU check reads this file, and does without it.
    return pl.from_pandas(SURVEY).cast({"rock": pl.Categorical})


@pytest.mark.parametrize("kind", [*FRAMES, "polars"])
def test_text_is_a_factor_and_dates_count_in_days(kind):
    frame = polars_frame() if kind == "polars" else FRAMES[kind]
    time = 2 if kind == "array" else "day"
    model = Kriging(time=time, time_range=2, **HELD).fit(frame, VALUES)
    scaled = np.column_stack([PLACES, np.arange(60) % 7 * 31 / 24 * 0.3 / 2])
    terms = np.column_stack([np.ones(60), ROCKS == "marl", ROCKS == "shale"])
    expected, _ = dense(scaled[4:6], scaled, terms=terms, new_terms=terms[4:6])
    for copy in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(copy.predict(frame[4:6]), expected)
    assert [term.partition("=")[2] for term in model.coefficients_] == ["", "marl", "shale"]
    np.testing.assert_allclose(model.X_train_[1], [0, PLACES[1, 0], 19781 + 31 / 24, PLACES[1, 1]])


def test_codes_are_a_factor_if_named_and_a_new_level_gets_no_number():
    table = np.column_stack([np.array([9999, 2, 10])[np.arange(60) % 3], PLACES])
    model = Kriging(factors=[0], **HELD).fit(table, VALUES)
    assert list(model.coefficients_) == ["intercept", "x0=10", "x0=9999"]
    by_text = Kriging(**HELD).fit(SURVEY[["rock", "x", "y"]], VALUES)
    assert model.loglik_ == pytest.approx(by_text.loglik_)
    with pytest.warns(yoke.ResultWarning, match="level that the data do not: '3'"):
        mean = model.predict([[3, 0.5, 0.5], table[0]])
    assert mean == pytest.approx(
        [np.nan, by_text.predict(SURVEY[["rock", "x", "y"]])[0]], nan_ok=True
    )
    with pytest.warns(yoke.ResultWarning, match="left out 20 rows"):
        assert len(model.set_params(na=9999).fit(table, VALUES).y_train_) == 40


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {}, "holds dates; name it with time="),
        ({"day": MOMENTS.astype(str)}, {}, "is a date; give that column with --time"),
        (
            {"day": MOMENTS.strftime("%d/%m/%Y")},
            {"time": "day"},
            "row 1: '28/02/2024' .* ambiguous",
        ),
        ({"rock": ["7", *ROCKS[1:]]}, {"time": "day"}, "row 2: 'chalk' .* not a number"),
        ({"rock": [*ROCKS[:-1], "marl "]}, {"time": "day"}, "row 60: .* case or spaces"),
        ({"rock": [*ROCKS[:-1], None]}, {"time": "day"}, "NaN .* row 60 of 'rock'"),
        ({"day": [pd.NaT, *MOMENTS[1:]]}, {"time": "day"}, "NaN .* row 1 of 'day'"),
        ({}, {"time": "date"}, "time: X has no column 'date'"),
        ({}, {"time": "day", "method": "quick"}, "method must be one of 'auto'"),
        ({}, {"time": "day", "error_variance": [1, 2]}, "error_variance has the shape"),
    ],
)
def test_what_could_be_misread_is_refused(changes, options, message):
    with pytest.raises(yoke.InputError, match=message):
        Kriging(**HELD | options).fit(SURVEY.assign(**changes), VALUES)


def test_error_variances_are_a_column_or_numbers():
    errors = np.linspace(0, 1, 60)
    frame = pd.DataFrame({"e": errors, "x": PLACES[:, 0], "y": PLACES[:, 1]})
    new = pd.DataFrame({"e": np.nan, "x": NEW[:, 0], "y": NEW[:, 1]})
    expected, _ = dense(NEW, noise=0.1 + errors)
    named = Kriging(error_variance="e", **HELD).fit(frame, VALUES)
    given = Kriging(error_variance=errors, **HELD).fit(PLACES, VALUES)
    for mean in (named.predict(new), named.predict(new[["x", "y"]]), given.predict(NEW)):
        np.testing.assert_allclose(mean, expected)
    with pytest.raises(yoke.InputError, match="were fitted"):
        named.predict(new[["y", "x"]])


TWO = HELD | {"variance": [2, 2], "nugget": [0.1, 0.1], "correlation": 0, "nugget_correlation": 0}


def test_each_variable_has_its_own_gaps_and_its_own_results():
    values = pd.DataFrame({"a": VALUES, "b": VALUES[::-1]})
    values.iloc[:10, 0] = values.iloc[50:, 1] = np.nan
    model = Kriging(**TWO).fit(PLACES, values)
    expected = [dense(NEW, PLACES[10:], VALUES[10:]), dense(NEW, PLACES[:50], VALUES[:9:-1])]
    mean, matrices = model.predict(NEW, return_cov=True, with_nugget=False)
    np.testing.assert_allclose(mean.T, [one[0] for one in expected])
    np.testing.assert_allclose(matrices[..., 1], expected[1][1], atol=1e-10)
    np.testing.assert_allclose(model.predict(NEW, variable="b"), expected[1][0])
    np.testing.assert_array_equal(model.y_train_, values)
    assert np.isnan(model.validate(variable="b").prediction).sum() == 10


@pytest.mark.filterwarnings("error")
def test_a_whole_model_passes_to_and_from_the_command(command, tmp_path):
    frame = SURVEY.assign(a=np.exp(VALUES), b=np.exp(VALUES / 2 + PLACES[:, 1]), ea=0.01, eb=0.02)
    frame.loc[:9, ["a", "ea"]] = np.nan
    frame.to_csv(tmp_path / "d.csv", index=False)
    options = TWO | {"correlation": 0.6, "azimuth": -30, "ratio": 0.5, "time_range": 2}
    options |= {"time": "day", "transform": "log", "reml": True, "error_variance": ["ea", "eb"]}
    flags = {name: ",".join(map(str, np.ravel(value))) for name, value in options.items()}
    words = " ".join(f"--{n.replace('_', '-')} {v}" for n, v in flags.items()).replace(" True", "")
    command(f"geo fit d.csv --coords x,y --covariates rock --value a,b {words} -o theirs.json")
    command("geo predict d.csv --model theirs.json --at d.csv --variable b -o p.csv")
    command("geo simulate --model theirs.json --data d.csv --at d.csv --seed 4 -o s.csv")

    places = frame[["x", "y", "rock", "day"]]
    ours = Kriging(**options).fit(frame[[*places, "ea", "eb"]], frame[["a", "b"]])
    read = Kriging(**options).fit_table(tmp_path / "d.csv", value=["a", "b"], covariates=["rock"])
    read.save(tmp_path / "ours.json")
    loaded = [
        Kriging.load(tmp_path / name, frame, frame, device="cpu")
        for name in ["theirs.json", "ours.json"]
    ]
    refitted = clone(loaded[0]).fit(frame[[*places, "ea", "eb"]], frame[["a", "b"]])
    theirs, draws = (pd.read_csv(tmp_path / name) for name in ["p.csv", "s.csv"])
    for model in (ours, read, *loaded, refitted, pickle.loads(pickle.dumps(ours))):
        assert [model.loglik_, model.aic_] == pytest.approx([ours.loglik_, ours.aic_])
        np.testing.assert_allclose(model.predict(places, variable="b"), theirs.prediction)
    np.testing.assert_allclose(
        ours.predict_interval(places, variable=1), [theirs.lower, theirs.upper]
    )
    np.testing.assert_allclose(ours.sample_y(places, random_state=4)[:, 0], draws.draw_1)


def test_a_list_holds_some_parameters_and_a_mean_can_be_known():
    model = Kriging(
        covariance="exponential+gaussian",
        variance=[0.1, None],
        range=[0.1, 0.5],
        mean=0.4,
        nugget=0.1,
    )
    model.fit(PLACES, VALUES)
    assert (model.variance_, model.range_2_, model.coefficients_) == (0.1, 0.5, {})
    assert "variance_2" not in model.held_
    assert model.bic_ == pytest.approx(-2 * model.loglik_ + np.log(60))
    assert model.log_likelihood(variance=[None, 2 * model.variance_2_]) < model.loglik_


def test_a_field_in_space_and_time_is_one_with_a_scaled_axis():
    table = np.column_stack([np.arange(60) % 4, PLACES])
    in_time = simulate(table, time=0, time_range=2, range=0.3, device="cpu")
    scaled = np.column_stack([PLACES, table[:, 0] * 0.15])
    factor = np.linalg.cholesky(field(scaled, scaled) / 2)
    assert np.sum(np.linalg.solve(factor, in_time) ** 2) == pytest.approx(60, abs=35)


def test_vecchias_derivatives_with_all_neighbours_are_the_exact_ones(device):
    model = Kriging(trend="none", neighbors=59, **HELD | {"device": device}).fit(PLACES, VALUES)
    assert (model.method_, model.neighbors_) == ("vecchia", 59)
    assert model.check_.subset_difference == pytest.approx(0, abs=1e-8)
    loglik, gradient, information = model.log_likelihood_derivatives()
    assert loglik == pytest.approx(model.loglik_)

    inverse = np.linalg.inv(field(PLACES, PLACES) + 0.1 * np.eye(60))
    slopes = [
        field(PLACES, PLACES) / 2,
        field(PLACES, PLACES) * cdist(PLACES, PLACES) / 0.09,
        np.eye(60),
    ]
    white = inverse @ VALUES
    expected = [(white @ slope @ white - np.sum(inverse * slope)) / 2 for slope in slopes]
    assert gradient == pytest.approx(
        dict(zip(["variance", "range", "nugget"], expected, strict=True))
    )
    traces = [[np.trace(inverse @ a @ inverse @ b) / 2 for a in slopes] for b in slopes]
    np.testing.assert_allclose(information, traces, rtol=1e-6)
    assert pickle.loads(pickle.dumps(model)).check_ == model.check_


def test_a_large_set_takes_vecchias_approximation_and_numpy_keeps_no_copy():
    table = np.random.default_rng(0).random((20_000, 3))
    model = Kriging(memory=200_000_000, **HELD)
    tracemalloc.start()
    try:
        with pytest.warns(yoke.ResultWarning, match="uses Vecchia's approximation"):
            model.fit(table[:, :2], table[:, 2])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert model.method_ == "vecchia"
    assert peak < table[:, 0].nbytes
    with pytest.raises(yoke.OutOfMemoryError, match="vecchia"):
        model.set_params(method="exact").fit(table[:, :2], table[:, 2])


def test_a_vecchia_fit_reports_its_progress_and_can_be_stopped():
    def stop(progress):
        if progress.done > 0:
            raise KeyboardInterrupt

    table = np.random.default_rng(0).random((20_000, 3))
    with pytest.raises(KeyboardInterrupt):
        Kriging(method="vecchia", progress=stop, device="cpu").fit(table[:, :2], table[:, 2])


def test_a_transform_can_be_searched_for_in_a_pipeline():
    search = GridSearchCV(
        make_pipeline(Kriging(**HELD)), {"kriging__transform": [None, "log"]}, cv=2
    )
    search.fit(PLACES, np.exp(VALUES))
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@pytest.mark.filterwarnings("error")
def test_a_pickle_of_version_2_predicts_as_it_did():
    stored = Path(__file__).parent / "geo_version2"
    places = pd.read_csv(stored / "places.csv")
    model = pickle.loads((stored / "kriging.pickle").read_bytes())
    for copy in (model, pickle.loads(pickle.dumps(model))):
        results = copy.predict(places[["height", "lat", "lon"]], return_std=True)
        np.testing.assert_allclose(results, [places.prediction, places.deviation], rtol=1e-9)
        assert copy.log_likelihood() == pytest.approx(copy.loglik_)
        assert (copy.method_, copy.aic_, copy.X_train_[0, 1:].tolist()) == (
            "exact",
            None,
            [46.48, -7.24],
        )

    state = model.__getstate__()
    assert state["_model"]["version"] == 3
    state["_model"]["version"] = 4
    with pytest.raises(yoke.InputError, match="newer Yoke"):
        Kriging().__setstate__(state)
