"""One set of tables goes through the command and Python, for the same answers and refusals."""

import json
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

import yoke
from yoke.geo import Kriging, simulate

pytestmark = pytest.mark.filterwarnings("ignore:.*left out:yoke.ResultWarning")

FIELD = {"variance": 2.0, "range": 0.3, "smoothness": 0.5, "nugget": 0.1}
HELD = FIELD | {"trend": "none", "device": "cpu"}
STORED = Path(__file__).parents[1] / "geo/version1"
DATA = Path(os.environ.get("YOKE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))

_random = np.random.default_rng(5)
ROWS = np.column_stack([_random.random((24, 2)), 3 + _random.standard_normal(24)]).round(3).tolist()
SITES = [[f"s{i}", *row] for i, row in enumerate(ROWS)]
SUMS, MEANS = np.sum(ROWS, axis=0).round(2).tolist(), np.mean(ROWS, axis=0).round(4).tolist()
REPLICATED = [*ROWS, [*ROWS[3][:2], 1.25]]


def loglik(rows=ROWS):
    table = np.array(rows)
    within = 2 * np.exp(-cdist(table[:, :2], table[:, :2]) / 0.3) + 0.1 * np.eye(len(table))
    return multivariate_normal.logpdf(table[:, 2], cov=within)


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def plain(rows):
    return "x,y,t\n" + lines(rows)


def named(rows):
    return "site,x,y,t\n" + lines(rows)


def flags_of(options):
    flags = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            flags += [flag, "yes" if value else "no"]
        else:
            flags += [flag, ",".join(map(str, np.ravel(value)))]
    return flags


def run(*words):
    program = os.environ.get("YOKE_COMMAND", "yoke")
    return subprocess.run([program, "geo", *words], capture_output=True, text=True, check=False)


def by_command(path, options):
    done = run("fit", path, "--json", *flags_of(HELD | options))
    if done.returncode == 2:
        raise yoke.InputError(done.stderr)
    return json.loads(done.stdout)["loglik"]


def by_python(path, options):
    own = {name: options[name] for name in options.keys() & Kriging().get_params().keys()}
    rest = {name: options[name] for name in options.keys() - own.keys()}
    return Kriging(**HELD | own).fit_table(path, **rest).loglik_


def by_frame(path, options):
    frame = pd.read_csv(path)
    return Kriging(**HELD | options).fit(frame[["x", "y"]], frame["t"]).loglik_


@pytest.fixture(params=[by_command, by_python])
def fit(request, tmp_path):
    def call(text, **options):
        (tmp_path / "t.csv").write_text(text)
        return request.param(tmp_path / "t.csv", {"coords": ["x", "y"], "value": "t"} | options)

    return call


READ = {
    "geo-eas": "Survey\n3\nx\ny\nt\n" + lines(ROWS, " "),
    "geo-eas with units": "\n4 24 1 1\nid\nX         m\nY         m\nt deg C\n"
    + lines([[i, *row] for i, row in enumerate(ROWS)], "  "),
    "commas in a comment": "# x, y, t\n" + lines(ROWS, " "),
    "blanks in a comment": "## x y t\n# from 2019\n" + lines(ROWS),
    "a label in a comment": "% Fields: x|y|t\n" + lines(ROWS, "\t"),
    "a comment above units": "# x y t\nm m deg C\n" + lines(ROWS, " "),
    "units": "x,y,t\nm,m,degree_C\n" + lines(ROWS),
    "units in joined files": "".join(
        "site,x,y,t\n,[km],[km],1\n" + lines(part) for part in (SITES[:9], SITES[9:])
    ),
    "marked ids": named([[f"#{i}" if i % 3 else i, *row] for i, row in enumerate(ROWS)]),
    "marked ids among blanks": "id x y t\n"
    + lines([[f"%{i}" if i % 2 else i, *row] for i, row in enumerate(ROWS)], " "),
    "marked ids below a comment": "#id,x,y,t\n"
    + lines([[f"#{i}" if i < 3 else i, *row] for i, row in enumerate(ROWS)]),
    "a row out of use": plain(ROWS) + "#0.5,0.5,7\n# 0.6,0.5,7\n",
    "row names": "x,y,t\n" + lines(SITES),
    "a total without a place": named([*SITES, ["Total", "", "", 70]]),
    "a site called Max": named([["Max", *ROWS[0]], *SITES[1:]]),
}


@pytest.mark.parametrize("kind", READ)
def test_what_a_table_declares_is_honoured(fit, kind):
    assert fit(READ[kind]) == pytest.approx(loglik())


# The table, the words of its refusal, and the option that leaves the clean rows.
NUMBERS = {
    "-9999": (plain([*ROWS, [0.5, 0.5, -9999]]), "is -9999 in 1 row", {"na": [-9999]}),
    "-999.9999": (plain([[0.5, 0.5, -999.9999], *ROWS]), "--na -999.9999", {"extremes": "drop"}),
    "1e30": (plain([*ROWS, [1e30, 0.5, 3]]), "'x' is 1e\\+30", {"na": [1e30]}),
    "-1234": (plain([*ROWS, [0.5, 0.5, -1234]]), "is -1234", {"extremes": "drop"}),
    "pasted": (plain([*ROWS, *ROWS[:3]]), r"\w+ 2\d repeats \w+ \d,", {"repeats": "drop"}),
    "pasted under new ids": (named([*SITES, ["new", *ROWS[7]]]), "repeats", {"repeats": "drop"}),
    "total": (named([*SITES, ["Total", *SUMS]]), "--totals drop", {"totals": "drop"}),
    "mean on top": (named([["Mean:", *MEANS], *SITES]), "--totals drop", {"totals": "drop"}),
    "bare totals": (plain([*ROWS, SUMS, MEANS]), "sums or the means", {"totals": "drop"}),
    "a centre and a sum": (plain([*ROWS, [*MEANS[:2], SUMS[2]]]), "sums or", {"totals": "drop"}),
    "subtotal": (
        named([*SITES[:12], ["North total", *np.sum(ROWS[:12], axis=0).round(3)], *SITES[12:]]),
        "--totals drop",
        {"totals": "drop"},
    ),
}
LAYOUTS = {
    "comment or row": (named(SITES) + "# s9,0.5,0.5,7\n", "t.csv:26: this", {"comments": "drop"}),
    "above": ("0.5,0.5,7\n" + plain(ROWS), "t.csv:1: this line", {"above_header": "drop"}),
    "sorted": (lines(ROWS[:5]) + plain(ROWS[5:]), "above the header", {"above_header": "keep"}),
    "spare first": (plain([[7 * i, *r] for i, r in enumerate(ROWS)]), "4 f", {"row_names": True}),
    "spare last": (plain([[*row, 0] for row in ROWS]), "--row-names no", {"row_names": False}),
    "two units": ("x,y,t\nkm,m,K\n" + lines(ROWS), "in km and m", {"distance": "euclidean"}),
    "degrees": (
        "x,y,t\ndegrees_east,degrees_north,K\n" + lines(ROWS),
        "--distance great-circle",
        {"distance": "euclidean"},
    ),
}


@pytest.mark.parametrize("kind", NUMBERS | LAYOUTS)
def test_a_doubt_is_refused_until_it_is_settled(fit, kind):
    text, words, options = (NUMBERS | LAYOUTS)[kind]
    with pytest.raises(yoke.InputError, match=words):
        fit(text)
    assert fit(text, **options) == pytest.approx(loglik())


@pytest.mark.parametrize("kind", NUMBERS)
def test_a_frame_gets_the_same_refusals(tmp_path, kind):
    text, words, options = NUMBERS[kind]
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(yoke.InputError, match=words):
        by_frame(tmp_path / "t.csv", {})
    assert by_frame(tmp_path / "t.csv", options) == pytest.approx(loglik())


@pytest.mark.parametrize(
    ("site", "row", "option"),
    [
        ("s", [0.5, 0.5, -9999], "extremes"),
        ("s0", ROWS[0], "repeats"),
        ("Total", [0.5, 0.5, 3], "totals"),
        ("# 9", [0.5, 0.5, 3], "comments"),
    ],
)
def test_what_really_is_data_can_be_kept(fit, site, row, option):
    kept = fit(named([*SITES, [site, *row]]), **{option: "keep"})
    assert kept == pytest.approx(loglik([*ROWS, row]))


def test_a_point_among_semicolons_may_group_thousands(fit):
    rows = (np.array(ROWS) + 1).round(3)
    text = "x;y;t\n" + lines([[f"{v:.3f}" for v in row] for row in rows], ";")
    with pytest.raises(yoke.InputError, match="decimals or thousands"):
        fit(text)
    assert fit(text, decimal="point") == pytest.approx(loglik(rows))


def test_quotes_can_be_plain_characters(fit):
    rows = [['"deep', *ROWS[0]], *SITES[1:5], ['wide"', *ROWS[5]], *SITES[6:]]
    assert fit(named(rows), quotes=False) == pytest.approx(loglik())


def test_replicates_are_kept_even_where_some_tie(fit):
    assert fit(plain(REPLICATED)) == pytest.approx(loglik(REPLICATED))
    visits = [[day, x, y, round(t + day % 3 / 2)] for day in range(4) for x, y, t in ROWS]
    expected = loglik([row[1:] for row in visits])
    assert fit(named(visits)) == pytest.approx(expected)
    with pytest.raises(yoke.InputError, match="line 98 repeats line 7, in both"):
        fit(named([*visits, visits[5]]))
    assert fit(named([*visits, visits[5]]), repeats="drop") == pytest.approx(expected)


def test_a_marker_in_a_covariate_or_in_single_precision_is_found():
    table = np.column_stack([np.array(ROWS)[:, :2], np.arange(24.0)]).astype(np.float32)
    table[4, 2] = -999.9
    values = np.array(ROWS)[:, 2]
    with pytest.raises(yoke.InputError, match=r"row 5: 'x2' is -999\.9"):
        Kriging(coordinates=2, **HELD).fit(table, values)
    assert len(Kriging(coordinates=2, na=-999.9, **HELD).fit(table, values).y_train_) == 23


def test_a_marker_among_the_targets_is_refused(tmp_path):
    data, places, model = (str(tmp_path / name) for name in ["t.csv", "at.csv", "m.json"])
    Path(data).write_text(plain(ROWS))
    Path(places).write_text("x,y\n-9999,0.5\n")
    fitted = Kriging(**HELD).fit_table(data)
    fitted.save(model)
    predict = ["predict", data, "--model", model, "--at", places, "--device", "cpu", "--json"]
    assert "at.csv:2: 'x' is -9999" in run(*predict).stderr
    with pytest.raises(yoke.InputError, match="'x' is -9999"):
        fitted.predict(pd.read_csv(places))
    assert json.loads(run(*predict, "--na", "-9999").stdout)["predicted"] == 0
    assert np.isnan(fitted.set_params(na=-9999).predict(pd.read_csv(places))).all()
    assert json.loads(run(*predict, "--extremes", "keep").stdout)["predicted"] == 1
    assert fitted.set_params(na=None, extremes="keep").predict(pd.read_csv(places)) == [0]


@pytest.fixture
def stations():
    x, y, t = np.array(ROWS).T
    return pd.DataFrame({"elev": 900 * x * y, "Latitude": 60 + y, "lon": 10 + x, "t": t})


def test_a_frames_longitude_and_latitude_are_found_by_name(tmp_path, stations):
    options = HELD | {"range": 40, "distance": "great-circle"}
    columns = stations[["elev", "Latitude", "lon"]]
    in_order = columns[["lon", "Latitude", "elev"]].to_numpy()
    model, right = (Kriging(**options).fit(table, stations.t) for table in (columns, in_order))
    stations.to_csv(tmp_path / "t.csv", index=False)
    theirs = by_command(tmp_path / "t.csv", options | {"value": "t", "covariates": "elev"})
    assert [model.loglik_, theirs] == pytest.approx([right.loglik_] * 2)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(copy.predict(columns + 0.01), right.predict(in_order + 0.01))
    drawn = [
        simulate(table, distance="great-circle", range=40, device="cpu")
        for table in (columns[["Latitude", "lon"]], in_order[:, :2])
    ]
    np.testing.assert_allclose(*drawn)


def test_degrees_are_not_taken_for_lengths_unasked(stations):
    with pytest.raises(yoke.InputError, match="seem to be longitude and latitude"):
        Kriging(**HELD).fit(stations[["lon", "Latitude"]], stations.t)
    mixed = stations[["lon", "Latitude", "elev"]]
    for distance in (None, "euclidean"):
        with pytest.raises(yoke.InputError, match="degrees beside other units"):
            Kriging(distance=distance, **HELD).fit(mixed, stations.t)
    with pytest.raises(yoke.InputError, match="'elev' spreads 722 times as far"):
        Kriging(distance="euclidean", coordinates=3, **HELD).fit(mixed, stations.t)
    options = HELD | {"anisotropy": "none"}
    asked = Kriging(distance="euclidean", coordinates=3, **options).fit(mixed, stations.t)
    assert asked.loglik_ == Kriging(**options).fit(mixed.to_numpy(), stations.t).loglik_


def test_a_frames_x_and_y_are_not_taken_for_covariates(stations):
    frame = stations.set_axis(["elev", "slope", "x", "y"], axis=1)
    with pytest.raises(yoke.InputError, match="leave out 'y'; put x and y first"):
        Kriging(**HELD).fit(frame, np.arange(24.0))


def test_simulate_has_the_commands_defaults(tmp_path):
    run("simulate", "--points", "40", "--device", "cpu", "-o", tmp_path / "f.csv")
    field = pd.read_csv(tmp_path / "f.csv")
    np.testing.assert_allclose(simulate(field[["x", "y"]], device="cpu"), field.z, atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_what_version_1_stored_predicts_as_it_did(tmp_path):
    sites, grid = (pd.read_csv(STORED / name) for name in ["sites.csv", "grid.csv"])
    unpickled = pickle.loads((STORED / "kriging.pickle").read_bytes())
    unpickled.save(tmp_path / "again.json")
    again, stored = (
        json.loads(path.read_text()) for path in [tmp_path / "again.json", STORED / "model.json"]
    )
    assert {key: again[key] for key in stored} == stored | {"version": 3, "trend": "cartesian"}
    loaded = Kriging.load(STORED / "model.json", sites[["lon", "lat"]].to_numpy(), sites.t)
    for model in (unpickled, pickle.loads(pickle.dumps(unpickled)), loaded):
        assert model.get_params()["trend"] == "cartesian"
        predicted = model.predict(grid[["lon", "lat"]].to_numpy())
        np.testing.assert_allclose(predicted, grid.prediction, rtol=1e-9)


@pytest.mark.filterwarnings("error")
def test_a_model_that_was_written_by_hand_loads_without_a_warning(tmp_path):
    by_hand = FIELD | {"version": 1, "trend": "none", "coordinates": ["x", "y"], "value": "t"}
    (tmp_path / "m.json").write_text(json.dumps(by_hand))
    table = np.array(ROWS)
    model = Kriging.load(tmp_path / "m.json", table[:, :2], table[:, 2], device="cpu")
    assert model.log_likelihood() == pytest.approx(loglik())


@pytest.mark.skipif(not DATA.is_dir(), reason="no reference data; set YOKE_TEST_DATA")
def test_real_replicates_need_no_option():
    frame = pd.read_csv(DATA / "geo/models/ozone.csv")
    options = {"range": 200, "distance": "great-circle"}
    model = Kriging(**HELD | options).fit(frame[["lon", "lat"]], frame.ozone)
    theirs = by_command(DATA / "geo/models/ozone.csv", options | {"value": "ozone"})
    assert model.loglik_ == pytest.approx(theirs)


def test_a_frames_index_shows_a_total_that_is_out_of_date(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["x", "y", "t"])
    frame.loc["Total"] = frame.sum() + 1
    places, values = frame[["x", "y"]], frame["t"]
    with pytest.raises(yoke.InputError, match="'Total' seems to sum up others"):
        Kriging(**HELD).fit(places, values)
    model = Kriging(**HELD, totals="drop").fit(places.to_numpy(), values)
    assert model.loglik_ == pytest.approx(loglik())
    model.save(tmp_path / "m.json")
    assert len(Kriging.load(tmp_path / "m.json", places, values).y_train_) == len(ROWS)
