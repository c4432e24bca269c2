"""`yoke geo validate`, conditional draws, and results on the scale of the data."""

import json

import numpy as np
import pytest
from geo_support import (
    CLEAN,
    HELD,
    NUGGET,
    PLACES,
    ROWS,
    VALUES,
    as_text,
    covariance,
    krige,
    read_numbers,
)

VALIDATE = "geo validate d.csv --model m.json"
DRAW = "geo simulate --model m.json --data d.csv"
TARGETS = np.array([[0.5, 0.5], [0.55, 0.5], [1.5, 1.4], [1.9, -0.5]])


@pytest.fixture(autouse=True)
def model(yoke):
    yoke.write("d.csv", CLEAN)
    yoke.write("at.csv", as_text("x y", TARGETS.tolist()))
    yoke.run(f"geo fit d.csv {HELD} -o m.json --device cpu")


def left_out(folds):
    results = np.empty((2, len(VALUES)))
    for fold in np.unique(folds):
        out = folds == fold
        results[:, out] = krige(PLACES[out], PLACES[~out], VALUES[~out])
    return results


def test_each_value_is_predicted_from_the_others_in_its_own_row(either):
    either.write("d.csv", as_text("x y z", [[0.5, 0.5, "NA"], *ROWS[:9], ["", 0.1, 2], *ROWS[9:]]))
    result = either.json(f"{VALIDATE} -o v.csv")
    table = read_numbers(either.folder / "v.csv")
    assert table.dtype.names == ("x", "y", "z", "prediction", "variance")
    assert np.isnan(table["prediction"][[0, 10]]).all()
    mean, variance = left_out(np.arange(60))
    kept = np.delete(table, [0, 10])
    np.testing.assert_allclose([kept["prediction"], kept["variance"]], [mean, variance], atol=1e-9)
    error = VALUES - mean
    expected = {
        "rmse": np.sqrt(np.mean(error**2)),
        "mae": np.abs(error).mean(),
        "msdr": np.mean(error**2 / variance),
        "coverage": np.mean(error**2 <= 1.959964**2 * variance),
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected)
    assert 0 < result["crps"] < result["mae"]


def test_folds_are_random_by_a_seed_or_compact(either):
    def folds_with(flags):
        either.run(f"{VALIDATE} --folds 4 {flags} -o v.csv")
        table = read_numbers(either.folder / "v.csv")
        assert np.bincount(table["fold"].astype(int)).tolist() == [0, 15, 15, 15, 15]
        results = [table["prediction"], table["variance"]]
        np.testing.assert_allclose(results, left_out(table["fold"]), atol=1e-9)
        return table["fold"]

    def spread(folds):
        return sum(PLACES[folds == fold].var(axis=0).sum() for fold in range(1, 5))

    random = folds_with("--seed 1 --device cpu")
    assert (random != folds_with("--seed 2 --device cpu")).any()
    assert spread(folds_with("--spatial-blocks")) < spread(random) / 2


def test_scores_at_the_datas_own_places_are_called_no_test(yoke):
    message = yoke.run("geo predict d.csv --model m.json --at d.csv").stderr
    assert "no test" in message
    assert "yoke geo validate" in message
    assert not yoke.run(VALIDATE).stderr


@pytest.mark.parametrize(("flag", "nugget"), [("", NUGGET), ("--no-nugget", 0)])
def test_draws_have_the_kriging_mean_and_covariance(either, flag, nugget):
    count = 4000
    either.run(f"{DRAW} --at at.csv --draws {count} --seed 3 {flag} -o s.csv")
    header, *rows = either.read_table("s.csv")
    assert header == ["x", "y", *(f"draw_{i + 1}" for i in range(count))]
    draws = np.array(rows, float)[:, 2:]

    system = np.pad(covariance(PLACES, PLACES) + NUGGET * np.eye(60), (0, 1), constant_values=1)
    system[60, 60] = 0
    sides = np.vstack([covariance(PLACES, TARGETS), np.ones(4)])
    matrix = (
        covariance(TARGETS, TARGETS) + nugget * np.eye(4) - sides.T @ np.linalg.solve(system, sides)
    )
    white = np.linalg.solve(np.linalg.cholesky(matrix), draws - krige(TARGETS)[0][:, None])
    # Four standard errors of a mean, and of a variance.
    np.testing.assert_allclose(white.mean(axis=1), 0, atol=4 / np.sqrt(count))
    np.testing.assert_allclose(np.cov(white), np.eye(4), atol=4 * np.sqrt(2 / count))


def test_the_seed_alone_decides_the_draws(either):
    def drawn(flags):
        return np.array(either.rows(f"{DRAW} --grid 3x3 --draws 2 {flags}")[1:], float)

    draws = drawn("--seed 7 --device cpu")
    np.testing.assert_allclose(drawn("--seed 7 --tile 16"), draws, atol=1e-7)
    assert not np.allclose(drawn("--seed 8 --device cpu"), draws)


def test_intervals_cover_lognormal_data(either):
    field = "--variance 0.8 --range 0.05 --smoothness 0.5 --nugget 0.2"
    either.run(f"geo simulate --points 2000 {field} --seed 5 -o f.csv --device cpu")
    rows = np.array(read_numbers(either.folder / "f.csv").tolist())
    rows[:, 2] = np.exp(1 + rows[:, 2])
    either.write("d.csv", as_text("x y z", rows[:500].tolist()))
    either.write("at.csv", as_text("x y z", rows[500:].tolist()))
    either.run("geo fit d.csv --transform log --smoothness 0.5 -o m.json")
    result = either.json("geo predict d.csv --model m.json --at at.csv -o p.csv")
    table = read_numbers(either.folder / "p.csv")
    assert table.dtype.names[3:] == ("prediction", "variance", "field_variance", "lower", "upper")
    inside = np.mean((table["lower"] <= table["z"]) & (table["z"] <= table["upper"]))
    assert result["coverage"] == pytest.approx(inside)
    assert 0.93 <= inside <= 0.97
    assert table["lower"].min() > 0
    # Without the correction of its bias, the mean would be a quarter too low.
    assert table["prediction"].mean() == pytest.approx(table["z"].mean(), rel=0.1)
    assert either.rows(f"{VALIDATE} --device cpu")[0][3:] == [
        "prediction",
        "variance",
        "lower",
        "upper",
    ]


def test_a_value_that_the_transform_cannot_take_is_named(yoke):
    line = 2 + np.argmax(VALUES <= 0)
    assert f"d.csv:{line}: 'z' is" in yoke.refusal("geo fit d.csv --transform log")


def test_a_block_is_neither_scored_nor_filled_in(yoke):
    yoke.write("d.csv", CLEAN + "0.5,0.5,NA\n")
    block = "geo predict d.csv --model m.json --block 0.1,0.1"
    assert "rmse" not in json.loads(yoke.run(f"{block} --at d.csv --json").stdout)
    *_, last = yoke.rows(f"{block} --block-points 2")
    corners = 0.5 + 0.025 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    assert (last[2], float(last[3])) == ("NA", pytest.approx(krige(corners)[0].mean()))


def test_bad_usage_is_refused(yoke):
    for words, message in [
        ("geo validate d.csv", "--model FILE"),
        (f"{VALIDATE} --folds 61", "2 to 60 folds"),
        (f"{VALIDATE} --spatial-blocks", "--folds"),
        (f"{VALIDATE} -o d.csv", "this is an input"),
        ("geo simulate --model m.json --at at.csv", "--data FILE"),
        (f"{DRAW} --at at.csv --range 2", "--range: it is for a field by itself"),
        ("geo simulate --points 9 --draws 2", "--draws: it is for conditional draws"),
        (f"{DRAW} --at at.csv --at-time 3", "the model has no time"),
        (f"{DRAW} --at at.csv -o at.csv", "this is an input"),
    ]:
        assert message in yoke.refusal(words)
