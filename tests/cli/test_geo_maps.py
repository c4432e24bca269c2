"""Maps, rasters and layers, which GDAL's own programs make and read back."""

import json
import os
import shutil
import subprocess

import geo_support
import numpy as np
import pytest
from geo_support import HELD, PLACES, VALUES, as_text, read_numbers

UTM = "EPSG:32632"
# The small field, in metres.
ORIGIN, SIDE = np.array([500_000, 5_200_000]), 1000
METRES = (ORIGIN + SIDE * PLACES).round(1)
IN_METRES = HELD.replace("--range 0.3", "--range 300")
PREDICT = "geo predict d.csv --model m.json"
SQUARE = "--extent 500000,5200000,501000,5201000"


def gdal(yoke, words, *more, given=None):
    line = [*words.split(), *map(str, more)]
    options = {"cwd": yoke.folder, "input": given, "capture_output": True, "text": True}
    return subprocess.run(line, check=True, **options).stdout


def info(yoke, name):
    return json.loads(gdal(yoke, "gdalinfo -json", name))


def values_at(yoke, name, points, system="-geoloc"):
    """A row for each point, with its value in each band."""
    given = "".join(f"{x} {y}\n" for x, y in points)
    printed = gdal(yoke, f"gdallocationinfo -valonly {system}", name, given=given)
    return np.array(printed.split(), float).reshape(len(points), -1)


def to_degrees(yoke, points):
    given = "".join(f"{x} {y}\n" for x, y in points)
    printed = gdal(yoke, f"gdaltransform -output_xy -s_srs {UTM} -t_srs EPSG:4326", given=given)
    return np.array(printed.split(), float).reshape(-1, 2)


def write_raster(yoke, name, cells, system=f"-a_srs {UTM}"):
    """Over the square, with the first row at the north, and -1 for no data."""
    head = f"ncols {len(cells)}\nnrows {len(cells)}\nxllcorner 500000\nyllcorner 5200000\n"
    rows = "\n".join(" ".join(map(str, row)) for row in cells)
    yoke.write("cells.asc", f"{head}cellsize {SIDE / len(cells)}\nNODATA_value -1\n{rows}\n")
    gdal(yoke, f"gdal_translate -q {system} cells.asc {name}")


def write_layer(yoke, name, table="d.csv", more=""):
    columns = "-oo X_POSSIBLE_NAMES=x -oo Y_POSSIBLE_NAMES=y -oo AUTODETECT_TYPE=YES"
    system = f"-s_srs {UTM}" if "-t_srs" in more else f"-a_srs {UTM}"
    gdal(yoke, f"ogr2ogr {columns} {system} {more} {name} {table}")


def cell_of(points, count):
    """The row and the column, in a raster over the square."""
    column, row = ((points - ORIGIN) * count // SIDE).astype(int).T
    return count - 1 - row, column


def kriged(points):
    return geo_support.krige((np.array(points) - ORIGIN) / SIDE)


@pytest.fixture
def fitted(yoke):
    yoke.write("d.csv", as_text("x y z", np.column_stack([METRES, VALUES]).tolist()))
    yoke.run(f"geo fit d.csv {IN_METRES} -o m.json")
    return yoke


def test_gdal_finds_the_map_as_it_was_asked_for(fitted):
    flags = f"--cell 50,25 --extent 500100,5200200,500900,5200700 --crs {UTM} --nodata -1e9"
    summary = fitted.json(f"{PREDICT} {flags} -o map.tif")
    found = info(fitted, "map.tif")
    assert found["size"] == [summary["columns"], summary["rows"]] == [16, 20]
    assert found["geoTransform"] == [500100, 50, 0, 5200700, 0, -25]
    assert found["cornerCoordinates"]["lowerRight"] == [500900, 5200200]
    assert found["coordinateSystem"]["wkt"].endswith('ID["EPSG",32632]]')
    bands = [(band["description"], band["noDataValue"]) for band in found["bands"]]
    assert bands == [("prediction", -1e9), ("variance", -1e9), ("field_variance", -1e9)]
    mean, variance = kriged([(500125, 5200687.5), (500825, 5200262.5)])
    expected = np.column_stack([mean, variance, variance - geo_support.NUGGET])
    points = [(500101, 5200699), (500849, 5200251)]
    assert values_at(fitted, "map.tif", points) == pytest.approx(expected, rel=1e-9)
    assert set(fitted.contents()) == {"g.txt", "d.csv", "m.json", "map.tif"}


def test_netcdf_has_a_variable_for_each_result_and_the_interval_of_a_transform(yoke):
    yoke.write("d.csv", as_text("x y z", np.column_stack([METRES, np.exp(VALUES)]).tolist()))
    yoke.run(f"geo fit d.csv {IN_METRES} --transform log --crs {UTM} -o m.json")
    yoke.run(f"{PREDICT} --cell 100 -o map.nc")
    found = info(yoke, "NETCDF:map.nc:upper")
    assert found["geoTransform"] == [500000, 100, 0, 5201000, 0, -100]
    assert "UTM zone 32N" in found["coordinateSystem"]["wkt"]
    assert found["bands"][0]["noDataValue"] == -9999
    point = [(500250, 5200850)]
    mean, variance = kriged(point)
    reach = 1.959963984540054 * np.sqrt(variance)
    for name, logarithm in [("prediction", mean + variance / 2), ("lower", mean - reach)]:
        assert values_at(yoke, f"NETCDF:map.nc:{name}", point)[0] == pytest.approx(
            np.exp(logarithm)
        )


def test_the_strips_of_a_large_map_are_in_their_places(fitted):
    fitted.run(f"{PREDICT} --cell 2 {SQUARE} -o map.tif --report r.html")
    fitted.run(f"{PREDICT} --cell 2 {SQUARE} -o map.nc")
    points = [(500001 + 26 * i, 5200999 - 26 * i) for i in range(39)]
    for name in ("map.tif", "NETCDF:map.nc:prediction"):
        assert values_at(fitted, name, points)[:, 0] == pytest.approx(kriged(points)[0])
    assert "62,500 places" in (fitted.folder / "r.html").read_text()


def test_a_table_of_blocks_at_one_time_is_what_the_same_places_get(either):
    rows = np.column_stack([PLACES, np.arange(60) % 3, VALUES]).tolist()
    either.write("d.csv", as_text("x y t z", rows))
    either.run(f"geo fit d.csv --time t --time-range 2 {HELD} -o m.json")
    assert "--at-time" in either.refusal(f"{PREDICT} --cell 0.25")
    either.run(f"{PREDICT} --cell 0.25 --at-time 1.5 --block 0.25,0.25 -o map.csv")
    either.run(f"{PREDICT} --at map.csv --at-time 1.5 --block 0.25,0.25 -o both.csv")
    both = read_numbers(either.folder / "both.csv")
    assert both[["x", "y"]][[0, 1, -1]].tolist() == [(0.125, 0.875), (0.375, 0.875), (0.875, 0.125)]
    assert both["prediction"] == pytest.approx(both["prediction_2"])
    assert both["variance"] == pytest.approx(both["variance_2"])


def test_a_mask_is_a_raster_or_polygons_in_any_system(fitted):
    corners = to_degrees(fitted, ORIGIN + np.array([(10, 10), (930, 10), (10, 930), (10, 10)]))
    fitted.write("m.csv", f'id,WKT\n1,"POLYGON(({",".join(f"{x} {y}" for x, y in corners)}))"\n')
    gdal(fitted, "ogr2ogr -a_srs EPSG:4326 -nlt POLYGON region.shp m.csv")
    summary = fitted.json(f"{PREDICT} --cell 100 --crs {UTM} --mask region.shp -o map.tif")
    assert (summary["columns"], summary["rows"], summary["predicted"]) == (10, 10, 45)
    inside, outside = values_at(fitted, "map.tif", [(500450, 5200450), (500550, 5200450)])
    assert inside[0] == pytest.approx(kriged([(500450, 5200450)])[0][0])
    assert outside.tolist() == [-9999] * 3

    write_raster(fitted, "mask.tif", [[1, 0], [-1, 7]])
    done = fitted.run(f"{PREDICT} --cell 500 --mask mask.tif -o map.csv")
    assert f"in {UTM}" in done.stdout
    assert "taken to be that of the GIS files" in done.stderr
    cells = read_numbers(fitted.folder / "map.csv")["prediction"]
    assert np.isnan(cells).tolist() == [False, True, True, False]
    assert "is an input" in fitted.refusal(f"{PREDICT} --cell 500 --mask mask.tif -o mask.tif")


def test_a_map_in_another_system_is_reprojected(fitted):
    fitted.run(f"geo fit d.csv {IN_METRES} --crs {UTM} -o m.json")
    point = (500300, 5200600)
    ((lon, lat),) = to_degrees(fitted, [point])
    extent = f"{lon - 0.0015},{lat - 0.0015},{lon + 0.0015},{lat + 0.0015}"
    fitted.run(f"{PREDICT} --cell 0.001 --extent {extent} --crs EPSG:4326 -o map.tif")
    assert values_at(fitted, "map.tif", [(lon, lat)])[0, 0] == pytest.approx(kriged([point])[0][0])
    assert "the model is in EPSG:32632" in fitted.refusal(f"{PREDICT} --at d.csv --crs EPSG:4326")


def test_covariates_come_from_rasters_and_a_cell_that_lacks_one_has_no_data(fitted):
    height = np.arange(16.0).reshape(4, 4) ** 2 % 11
    soil = np.tile([1, 2], (4, 2))
    write_raster(fitted, "height.nc", height)
    write_raster(fitted, "soil.tif", soil)
    rasters = "--raster height=height.nc --raster soil=soil.tif"
    fit = fitted.json(f"geo fit d.csv {IN_METRES} --crs {UTM} {rasters} --factors soil -o m.json")
    at = cell_of(METRES, 4)
    terms = np.column_stack([np.ones(60), height[at], soil[at] == 2])
    assert fit["loglik"] == pytest.approx(geo_support.loglik(terms=terms))
    assert [term["term"] for term in fit["coefficients"]] == ["intercept", "height", "soil=2"]

    # From here on, the data have the covariates as text, and the raster names its codes.
    rows = zip(*METRES.T, height[at], np.array(["", "clay", "sand"])[soil[at]], VALUES, strict=True)
    fitted.write("d.csv", as_text("x y height soil z", rows))
    fitted.run(f"geo fit d.csv {IN_METRES} --crs {UTM} --covariates height,soil -o m.json")
    assert "--raster height=FILE" in fitted.refusal(f"{PREDICT} --cell 250")
    assert "only codes" in fitted.refusal(f"{PREDICT} --cell 250 {rasters}")
    height[0, 0], soil[3, 3] = -1, 3
    write_raster(fitted, "height.nc", height)
    write_raster(fitted, "soil.tif", soil)
    names = "".join(f"<Category>{name}</Category>" for name in ["", "clay", "sand", "peat"])
    band = f'<PAMRasterBand band="1"><CategoryNames>{names}</CategoryNames></PAMRasterBand>'
    fitted.write("soil.tif.aux.xml", f"<PAMDataset>{band}</PAMDataset>")
    done = fitted.run(f"{PREDICT} --cell 250 {rasters} -o map.csv")
    assert "1 of the 16 cells, where 'height' has no data" in done.stderr
    assert "a level that the data do not, such as 'peat'" in done.stderr
    cells = read_numbers(fitted.folder / "map.csv")["prediction"]
    assert np.flatnonzero(np.isnan(cells)).tolist() == [0, 15]

    fitted.write("one.csv", f"x,y,height,soil\n500375,5200625,{height[1, 1]},sand\n")
    fitted.write("bare.csv", "x,y\n500375,5200625\n")
    for places in ["one.csv", f"bare.csv {rasters}"]:
        assert float(fitted.rows(f"{PREDICT} --at {places}")[1][-3]) == pytest.approx(cells[5])


@pytest.mark.parametrize("name", ["d.gpkg", "d.shp"])
def test_a_layer_of_points_gives_its_system_to_the_model_and_the_map(fitted, name):
    write_layer(fitted, name)
    fit = fitted.json(f"geo fit {name} {IN_METRES} -o m.json")
    assert fit["loglik"] == pytest.approx(geo_support.loglik())
    assert fitted.json(f"{PREDICT} --cell 500")["crs"] == UTM


def test_layers_in_degrees_are_on_the_sphere_or_are_reprojected(fitted):
    write_layer(fitted, "d.gpkg", more="-t_srs EPSG:4326 -select z")
    fitted.run(f"geo fit d.gpkg {HELD} -o sphere.json")
    assert "great-circle" in (fitted.folder / "sphere.json").read_text()
    assert "give the data's reference system" in fitted.refusal(f"{PREDICT} --at d.gpkg")

    fit = fitted.json(f"geo fit d.gpkg {IN_METRES} --crs {UTM} -o m.json")
    assert fit["loglik"] == pytest.approx(geo_support.loglik())
    fitted.run(f"{PREDICT} --at d.gpkg -o at.csv")
    assert read_numbers(fitted.folder / "at.csv")["prediction"] == pytest.approx(kriged(METRES)[0])


def test_fields_keep_their_text_their_dates_and_their_gaps(fitted):
    rows = ['500100,5200100,"a, ""b""",2024-03-01,1.5', "500200,5200300,Zürich,2024-03-02,"]
    fitted.write("at.csv", "\n".join(["x,y,site,day,depth", *rows, ""]))
    write_layer(fitted, "two.gpkg", "at.csv")
    write_layer(fitted, "two.gpkg", more="-update")
    assert "two.gpkg:LAYER" in fitted.refusal(f"{PREDICT} --at two.gpkg")
    fitted.run(f"{PREDICT} --at two.gpkg:at -o out.csv")
    assert [row[:5] for row in fitted.read_table("out.csv")] == [
        ["x", "y", "site", "day", "depth"],
        ["500100", "5200100", 'a, "b"', "2024-03-01", "1.5"],
        ["500200", "5200300", "Zürich", "2024-03-02", "NA"],
    ]


def test_a_damaged_file_is_refused(fitted):
    write_layer(fitted, "d.shp")
    os.truncate(fitted.folder / "d.shp", 1000)
    assert "feature 33 cannot be read" in fitted.refusal(f"{PREDICT} --at d.shp")
    write_raster(fitted, "mask.tif", np.ones((100, 100)))
    os.truncate(fitted.folder / "mask.tif", 20_000)
    assert "mask.tif: cannot be read" in fitted.refusal(
        f"{PREDICT} --cell 50 --mask mask.tif -o m.tif"
    )


def test_only_local_files_of_the_named_formats_are_opened(fitted):
    write_raster(fitted, "mask.tif", [[1]])
    gdal(fitted, "gdalbuildvrt -q virtual.vrt mask.tif")
    (fitted.folder / "virtual.vrt").rename(fitted.folder / "virtual.tif")
    shutil.make_archive(str(fitted.folder / "all"), "zip", fitted.folder, "mask.tif")
    for mask, cause in [
        ("virtual.tif", "cannot be read as a GeoTIFF or NetCDF"),
        ("/vsizip/all.zip/mask.tif", "not a file on this machine"),
        ("GTIFF_DIR:1:mask.tif", "not a file on this machine"),
    ]:
        assert cause in fitted.refusal(f"{PREDICT} --cell 500 --mask {mask}")
    fitted.write("system.wkt", info(fitted, "mask.tif")["coordinateSystem"]["wkt"])
    assert "as EPSG:N or as WKT" in fitted.refusal(f"{PREDICT} --cell 500 --crs system.wkt")


def test_without_gdal_a_raster_says_how_to_get_it_and_a_table_works(fitted):
    fitted.run(f"geo fit d.csv {IN_METRES} --crs {UTM} -o m.json")
    without = os.environ | {"YOKE_GDAL": str(fitted.folder / "none.so")}
    assert "apt install gdal-bin" in fitted.refusal(f"{PREDICT} --cell 50 -o m.tif", env=without)
    fitted.run(f"{PREDICT} --cell 50 -o map.csv", env=without)


def test_what_makes_no_map_is_refused_and_leaves_the_earlier_one(fitted):
    fitted.write("map.tif", "an earlier map")
    write_raster(fitted, "mask.tif", [[0]])
    for flags, cause in [
        ("--cell 0", "above 0"),
        ("--cell 1e-4", "give a larger cell"),
        ("--cell 50 --extent 3,1,2,4", "the east above the west"),
        ("--cell 50 --grid 3x3", "only one of"),
        ("--grid 3x3", "a raster takes --cell"),
        ("--mask mask.tif", "give --cell"),
        ("--cell 50 --mask mask.tif", "no cell has its centre within the mask"),
        ("--cell 50 --crs EPSG:1", "that GDAL knows"),
        ("--cell 50 --crs EPSG:4326", "which is no longitude"),
        ("--cell 50 --raster h=mask.tif", "no covariate 'h'"),
    ]:
        assert cause in fitted.refusal(f"{PREDICT} {flags} -o map.tif")
    assert ".tif or .nc" in fitted.refusal(f"{PREDICT} --cell 50 -o map.png")
