"""`yoke geo predict`: at places, on a grid, and in the data's own gaps."""

import json

import numpy as np
import pytest
from geo_support import CLEAN, HELD, NUGGET, PLACES, ROWS, VALUES, as_text, krige, read_numbers
from scipy.stats import norm

PREDICT = "geo predict d.csv --model m.json"
RESULTS = ["prediction", "variance", "field_variance"]


def fit(yoke, table=CLEAN, flags=""):
    yoke.write("d.csv", table)
    yoke.run(f"geo fit d.csv {HELD} {flags} -o m.json --device cpu")


def predicted(yoke, flags):
    yoke.run(f"{PREDICT} {flags} -o p.csv")
    return read_numbers(yoke.folder / "p.csv")


def test_every_row_and_column_of_the_places_is_kept(either):
    fit(either)
    either.write("at.csv", 'Name;Y;X\n"a;b";0,25;0,50\n007;NA;0,1\n;;\n=1+1;-3,5;0,7\n')
    done = either.run(f"{PREDICT} --at at.csv -o p.csv")
    header, *rows = either.read_table("p.csv")
    assert header == ["Name", "Y", "X", *RESULTS]
    assert [row[:3] for row in rows] == [
        ["a;b", "0.25", "0.50"],
        ["007", "NA", "0.1"],
        ["", "", ""],
        ["'=1+1", "-3.5", "0.7"],
    ]
    assert rows[1][3:] == rows[2][3:] == ["NA"] * 3
    mean, variance = krige([[0.5, 0.25], [0.7, -3.5]])
    results = np.array([rows[0][3:], rows[3][3:]], dtype=float).T
    np.testing.assert_allclose(results, [mean, variance, variance - NUGGET], atol=1e-10)
    assert "at.csv: no prediction for 2 rows of 4" in done.stderr
    assert "apostrophe" in done.stderr


def test_held_out_values_are_scored(either):
    fit(either, as_text("x y z", ROWS[:40]))
    either.write("at.csv", as_text("x y z", [*ROWS[40:], [0.5, 0.5, "NA"]]))
    done = either.run(f"{PREDICT} --at at.csv --report r.html --json")
    result = json.loads(done.stdout)
    assert not done.stderr
    mean, variance = krige(PLACES[40:], PLACES[:40], VALUES[:40])
    error, sd = VALUES[40:] - mean, np.sqrt(variance)
    crps = error * (2 * norm.cdf(error / sd) - 1) + sd * (2 * norm.pdf(error / sd) - np.pi**-0.5)
    expected = {
        "predicted": 21,
        "scored": 20,
        "mae": np.abs(error).mean(),
        "rmse": np.sqrt(np.square(error).mean()),
        "crps": crps.mean(),
        "coverage": (np.abs(error) <= norm.ppf(0.975) * sd).mean(),
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-9)
    assert "CRPS" in (either.folder / "r.html").read_text()


def test_without_a_nugget_the_data_are_met_and_no_variance_is_negative(either):
    fit(either, flags="--nugget 0 --smoothness 0.5")
    table = predicted(either, "--at d.csv")
    np.testing.assert_allclose(table["prediction"], VALUES, atol=1e-9)
    assert 0 <= table["field_variance"].min() <= table["variance"].max() < 1e-9


def test_results_do_not_take_the_name_of_a_column(yoke):
    fit(yoke)
    yoke.write("at.csv", "east,north,variance\n0.5,0.5,7\n")
    header, row = yoke.rows(f"{PREDICT} --at at.csv --at-coords east,north")
    assert header == ["east", "north", "variance", *(f"{name}_2" for name in RESULTS)]
    assert row[2] == "7"


def test_a_grid_spans_the_data(either):
    fit(either)
    table = predicted(either, "--grid 4x3")
    (west, south), (east, north) = PLACES.min(axis=0), PLACES.max(axis=0)
    nodes = [[x, y] for y in np.linspace(south, north, 3) for x in np.linspace(west, east, 4)]
    assert table.dtype.names == ("x", "y", *RESULTS)
    np.testing.assert_allclose(table[["x", "y"]].tolist(), nodes, atol=1e-15)
    np.testing.assert_allclose(table["prediction"], krige(nodes)[0], atol=1e-10)


@pytest.mark.parametrize(
    ("longitudes", "nodes"),
    [
        ([170, -175, 178, -160], [170, 180, -170, -160]),
        ([350, 5, 358, 20], [350, 360, 10, 20]),
        ([-150, -40, 60, 150], [-150, -50, 50, 150]),
    ],
)
def test_a_grid_on_the_sphere_goes_the_short_way_round(yoke, longitudes, nodes):
    rows = [[lon, i, i % 2] for i, lon in enumerate(longitudes)]
    fit(yoke, as_text("lon lat z", rows), "--distance great-circle")
    assert predicted(yoke, "--grid 4x1")["lon"] == pytest.approx(nodes)


@pytest.mark.parametrize("flag", ["", "--fill"])
def test_gaps_are_filled_in(either, flag):
    fit(either, CLEAN + "0.5,0.25,NA\n")
    table = predicted(either, flag)
    assert table["z"] == pytest.approx([*VALUES, *krige([[0.5, 0.25]])[0]], abs=1e-10)
    assert np.isnan(table["variance"]).tolist() == [True] * len(ROWS) + [False]


def test_a_table_without_gaps_is_filled_only_on_request(yoke):
    fit(yoke)
    assert "nothing to fill in" in yoke.refusal(PREDICT)
    assert predicted(yoke, "--fill")["z"].tolist() == VALUES.tolist()


def test_the_usual_markers_need_naming_only_to_the_fit(yoke):
    fit(yoke, CLEAN + "0.5,0.25,-9999\n", "--na -9999")
    assert predicted(yoke, "")["z"][-1] == pytest.approx(krige([[0.5, 0.25]])[0][0])


def test_other_data_get_a_warning_and_other_names_do_not(yoke):
    fit(yoke)
    yoke.write("d.csv", as_text("a b c", ROWS[::-1]))
    assert not yoke.run(f"{PREDICT} --grid 2x2 --coords a,b --value c").stderr
    yoke.write("d.csv", CLEAN + "0.5,0.5,0\n")
    assert "(61 points here, 60 there)" in yoke.run(f"{PREDICT} --grid 2x2").stderr


def test_covariates_must_be_known_at_the_places(yoke):
    fit(yoke, as_text("x y z h", [[*row, i] for i, row in enumerate(ROWS)]), "--covariates h")
    yoke.write("at.csv", "x,y\n1,2\n")
    assert "a grid has no values of h" in yoke.refusal(f"{PREDICT} --grid 2x2")
    assert "at.csv: there is no column 'h'" in yoke.refusal(f"{PREDICT} --at at.csv")


def test_bad_usage_is_refused(yoke):
    fit(yoke)
    for flags, message in [
        ("--grid 2x2 --fill", "only one of"),
        ("--grid 200", "the model has 2 coordinates"),
        ("--grid 0x5", "such as 200x100"),
        ("--grid 4294967296x4294967296", "GiB, and"),
        ("--grid 2x2 --coords x", "one name for each of the model's: x,y"),
        ("--grid 2x2 --covariates x", "fitted without any"),
        ("--grid 2x2 --model d.csv", "d.csv"),
        ("--grid 2x2 -o m.json", "this is an input"),
    ]:
        assert message in yoke.refusal(f"{PREDICT} {flags}")
    assert "--model FILE" in yoke.refusal("geo predict d.csv --grid 2x2")
