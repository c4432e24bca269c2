"""Maps, rasters, variograms and the report from Python, which must agree with the command."""

import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest

import yoke
from yoke.geo import Kriging, sample_raster, variogram

HELD = {"variance": 1.5, "range": 30, "smoothness": 1.5, "nugget": 0.1}
FLAGS = " ".join(f"--{name} {value}" for name, value in HELD.items())


@pytest.fixture
def survey(tmp_path):
    random = np.random.default_rng(2)
    table = pd.DataFrame(random.random((50, 2)).round(3) + np.array([7, 46]), columns=["x", "y"])
    table["z"] = (np.sin(5 * table.x) + random.normal(0, 0.3, 50)).round(3)
    table.to_csv(tmp_path / "d.csv", index=False)
    return table


def test_a_map_is_the_commands_and_keeps_the_system_of_the_fit(survey, command, tmp_path):
    model = Kriging(crs=4326, device="cpu", **HELD).fit(survey[["x", "y"]], survey.z)
    written = pickle.loads(pickle.dumps(model)).predict_map(tmp_path / "ours.tif", 0.25)
    assert written == (4, 4, (7, 46, 8, 47), "EPSG:4326", 16)
    command(f"geo fit d.csv --crs EPSG:4326 {FLAGS} --device cpu -o m.json")
    command("geo predict d.csv --model m.json --cell 0.25 --device cpu -o theirs.tif")
    centres = pd.DataFrame({"x": [7.125, 7.875], "y": [46.875, 46.375]})
    for name in ("ours.tif", "theirs.tif"):
        cells = sample_raster(tmp_path / name, centres, name="prediction")
        assert cells == pytest.approx(model.predict(centres))
    assert np.isnan(sample_raster(tmp_path / "ours.tif", [[9, 46.5]], name="variance")).all()
    with pytest.raises(yoke.InputError, match="3 bands"):
        sample_raster(tmp_path / "ours.tif", centres)
    with pytest.raises(yoke.InputError, match="is an input"):
        model.predict_map(tmp_path / "ours.tif", 0.25, mask=tmp_path / "ours.tif")


def test_a_layer_is_fitted_with_a_covariate_from_a_raster(survey, tmp_path):
    columns = "-oo X_POSSIBLE_NAMES=x -oo Y_POSSIBLE_NAMES=y -oo AUTODETECT_TYPE=YES"
    convert = f"ogr2ogr {columns} -a_srs EPSG:4326 d.gpkg d.csv"
    subprocess.run(convert.split(), cwd=tmp_path, check=True)
    plain = Kriging(crs=4326, **HELD).fit(survey[["x", "y"]], survey.z)
    plain.predict_map(tmp_path / "first.nc", 0.1)
    rasters = {"variance": tmp_path / "first.nc"}
    model = Kriging(**HELD).fit_table(tmp_path / "d.gpkg:d", value="z", rasters=rasters)
    places = survey[["x", "y"]]
    places = places.assign(variance=sample_raster(rasters["variance"], places, name="variance"))
    assert model.loglik_ == pytest.approx(Kriging(crs=4326, **HELD).fit(places, survey.z).loglik_)
    assert model.predict_map(tmp_path / "second.tif", 0.5, rasters=rasters).predicted == 4


def test_the_variogram_is_the_commands(survey, command, tmp_path):
    command("geo variogram d.csv --trend linear --directions 0,90 --width 0.2 -o v.csv")
    table = variogram(survey[["x", "y"]], survey.z, trend="linear", directions=[0, 90], width=0.2)
    theirs = pd.read_csv(tmp_path / "v.csv")
    pd.testing.assert_frame_equal(pd.DataFrame(table), theirs, check_dtype=False)


def test_the_report_validates_the_model(survey, tmp_path):
    model = Kriging(crs=4326, **HELD).fit(survey[["x", "y"]], survey.z)
    model.report(tmp_path / "r.html", title="a < b")
    page = (tmp_path / "r.html").read_text()
    assert "<h1>a &lt; b" in page
    assert f">{model.validate().rmse:.4g}<" in page
