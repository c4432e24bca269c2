"""Trends and longitudes on the sphere, and what version 1 stored of them."""

import json
import re
import shutil

import numpy as np
import pytest
from geo_support import HELD, PLACES, VALUES, as_text, loglik, read_numbers
from scipy.spatial.transform import Rotation
from support import ROOT

SPHERE = "--distance great-circle --trend linear"
STORED = ROOT / "tests/geo/version1"


def write_points(yoke, points, values):
    x, y, z = points.T
    degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    yoke.write("d.csv", as_text("lon lat z", np.vstack([degrees, values]).T.tolist()))


@pytest.mark.parametrize("centre", [(7, 47), (180, -17), (30, 89.9), (0, 0)])
def test_a_linear_trend_over_a_region_is_a_plane(either, centre):
    # Offsets in km east and north, which come in opposite pairs so that their centre is known.
    flat = 100 * np.vstack([PLACES[:30], -PLACES[:30]])
    local = np.column_stack([np.sqrt(6371**2 - (flat**2).sum(axis=1)), flat])
    points = Rotation.from_euler("ZY", [centre[0], -centre[1]], degrees=True).apply(local)
    values = 20 + flat @ [0.5, -0.25] + VALUES
    write_points(either, points, values)
    result = either.json(f"geo fit d.csv {HELD} --range 10 {SPHERE} -o m.json")
    terms = np.column_stack([np.ones(60), flat])
    assert result["loglik"] == pytest.approx(loglik(points, values, terms, range_=10), abs=1e-6)
    estimates = {item["term"]: item["estimate"] for item in result["coefficients"]}
    assert estimates == pytest.approx({"intercept": 20.5, "km east": 0.5, "km north": -0.25}, 0.05)
    assert json.loads((either.folder / "m.json").read_text())["version"] == 3


def test_a_linear_trend_over_the_globe_is_cartesian(yoke):
    points = np.random.default_rng(2).standard_normal((60, 3))
    points *= 6371 / np.linalg.norm(points, axis=1, keepdims=True)
    write_points(yoke, points, VALUES)
    result = yoke.json(f"geo fit d.csv {HELD} --range 2000 {SPHERE}")
    terms = np.column_stack([np.ones(60), points])
    assert result["loglik"] == pytest.approx(loglik(points, terms=terms, range_=2000), abs=1e-8)


def test_sites_along_a_meridian_give_no_plane(yoke):
    yoke.write("d.csv", as_text("lon lat z", [[7.3, 40 + i / 9, z] for i, z in enumerate(VALUES)]))
    assert "'km east' is constant" in yoke.refusal(f"geo fit d.csv {HELD} {SPHERE}")


def test_longitudes_may_run_from_20_to_380(yoke):
    draw = np.random.default_rng(3)
    east, north = draw.uniform(20, 380, 300).round(2), draw.uniform(-60, 60, 300).round(2)
    results = []
    for longitudes in ((east + 180) % 360 - 180, east):
        rows = np.column_stack([longitudes, north, np.sin(north + east)]).tolist()
        yoke.write("d.csv", as_text("lon lat z", rows))
        results.append(yoke.json(f"geo fit d.csv {HELD} --range 900 {SPHERE} -o m.json")["loglik"])
    assert results[0] == pytest.approx(results[1], abs=1e-8)
    yoke.run("geo predict d.csv --model m.json --grid 90x6 -o p.csv --report r.html")
    nodes = read_numbers(yoke.folder / "p.csv")["lon"][:90]
    np.testing.assert_allclose(nodes, np.linspace(east.min(), east.max(), 90))
    assert "<image" in (yoke.folder / "r.html").read_text()


def test_a_grid_over_a_part_of_such_longitudes_keeps_to_their_range(yoke):
    rows = [[lon, i, i % 2] for i, lon in enumerate([350, 375, 22, 50])]
    yoke.write("d.csv", as_text("lon lat z", rows))
    yoke.run(f"geo fit d.csv {HELD} --distance great-circle -o m.json")
    nodes = yoke.rows("geo predict d.csv --model m.json --grid 4x1")[1:]
    assert [float(row[0]) for row in nodes] == pytest.approx([350, 370, 30, 50])


def test_a_model_of_version_1_predicts_as_it_did(either):
    shutil.copytree(STORED, either.folder, dirs_exist_ok=True)
    assert not either.run("geo predict sites.csv --model model.json --grid 3x2 -o p.csv").stderr
    now, then = (read_numbers(either.folder / name).tolist() for name in ["p.csv", "grid.csv"])
    np.testing.assert_allclose(now, then, rtol=1e-9)


def test_a_checkpoint_of_version_1_is_resumed_with_its_own_trend(yoke):
    shutil.copytree(STORED, yoke.folder, dirs_exist_ok=True)
    fit = f"geo fit sites.csv {SPHERE} --smoothness 1.5 --checkpoint fit.checkpoint --resume"
    done = yoke.run(f"{fit} --max-evaluations 6 -o m.json --json")
    assert "the cartesian trend" in done.stderr
    assert json.loads(done.stdout)["resumed_evaluations"] == 4
    model = json.loads((yoke.folder / "m.json").read_text())
    assert (model["version"], model["trend"], len(model["coefficients"])) == (3, "cartesian", 4)


def test_the_checkpoint_of_a_plane_does_not_resume_the_cartesian_trend(yoke):
    shutil.copytree(STORED, yoke.folder, dirs_exist_ok=True)
    fit = f"geo fit sites.csv {SPHERE} --max-evaluations 2 --checkpoint c"
    yoke.run(fit)
    assert "another model" in yoke.refusal(f"{fit} --resume --trend cartesian")


def test_the_manuals_own_model_draws_no_warning(yoke):
    page = (ROOT / "docs/geo-files.md").read_text()
    yoke.write("m.json", re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    yoke.write("d.csv", as_text("x y log_zinc", np.column_stack([1000 * PLACES, VALUES]).tolist()))
    assert not yoke.run("geo predict d.csv --model m.json --grid 3x3 --report r.html").stderr
    assert "Not converged" not in (yoke.folder / "r.html").read_text()
