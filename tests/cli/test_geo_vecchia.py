"""Vecchia's approximation through the command."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from geo_support import CLEAN, HELD, as_text, krige, loglik, read_numbers

FIELD = "geo simulate --nugget 0.1 --seed 1 -o d.csv --device cpu --neighbors 10 --points"


def test_with_all_neighbours_it_is_exact_and_says_what_it_is(either):
    either.write("d.csv", CLEAN)
    result = either.json(f"geo fit d.csv {HELD} --neighbors 60 -o m.json")
    assert result["loglik"] == pytest.approx(loglik(), abs=1e-8)
    assert (
        result["method"]
        == json.loads((either.folder / "m.json").read_text())["method"]
        == "vecchia"
    )
    assert result["check"]["subset_difference"] == pytest.approx(0, abs=1e-8)

    done = either.run("geo predict d.csv --model m.json --grid 3x3 -o p.csv")
    assert "Vecchia's approximation" in done.stdout
    nodes = read_numbers(either.folder / "p.csv")
    expected = krige(np.column_stack([nodes["x"], nodes["y"]]))
    np.testing.assert_allclose([nodes["prediction"], nodes["variance"]], expected, atol=1e-8)


def test_every_command_names_its_method(yoke):
    yoke.write("d.csv", CLEAN)
    for words in [
        f"geo fit d.csv {HELD} -o m.json",
        "geo predict d.csv --model m.json --grid 2x2",
        "geo validate d.csv --model m.json",
        "geo simulate --model m.json --data d.csv --grid 2x2",
        "geo simulate --points 50",
    ]:
        assert "The method is exact." in yoke.run(words).stdout
        assert yoke.json(f"{words} --method vecchia")["method"] == "vecchia"
        assert yoke.json(f"{words} --method exact")["method"] == "exact"
    assert "--neighbors" in yoke.refusal("geo fit d.csv --method exact --neighbors 9")


def test_a_set_too_large_for_the_exact_method_takes_it_with_a_note(yoke):
    yoke.write("d.csv", as_text("x y z", np.random.default_rng(0).random((8000, 3)).tolist()))
    done = yoke.run(f"geo fit d.csv {HELD} --memory 150M --repeat 1")
    assert done.stderr.count("so this uses Vecchia's approximation") == 1
    assert "The method is Vecchia's approximation, with 30 neighbours." in done.stdout
    assert "On a subset of" in done.stdout


def test_a_fit_has_standard_errors_and_checks_itself(either):
    either.run(f"{FIELD} 400")
    exact = either.json("geo fit d.csv --smoothness 0.5 --device cpu")
    result = either.json("geo fit d.csv --smoothness 0.5 --method vecchia")
    assert list(result["standard_errors"]) == ["variance", "range", "nugget"]
    for name, error in result["standard_errors"].items():
        assert result[name] == pytest.approx(exact[name], abs=error / 2)
    assert result["check"]["neighbors"] > result["neighbors"]
    assert result["check"]["largest_shift"] < 1


@pytest.mark.skipif(not Path("/dev/pts/ptmx").exists(), reason="needs pseudo-terminals")
def test_a_long_fit_shows_its_latest_evaluation_on_a_terminal(yoke):
    yoke.write("d.csv", CLEAN)
    shown = yoke.first_on_terminal("geo fit d.csv --neighbors 9 --repeat 2000000000", b"loglik")
    # The line may be drawn in any stage: the search for a start, the fit, or its check.
    assert re.search(rb"on 60 points, (19|9|18) neighbours: loglik", shown)


def test_an_interrupted_fit_resumes_to_the_same_model(yoke):
    yoke.run(f"{FIELD} 3000")
    fit = "geo fit d.csv --neighbors 15 -o m.json"
    checkpoint = yoke.folder / "m.json.checkpoint"
    with subprocess.Popen(yoke.command_line(fit), cwd=yoke.folder) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert "m.json" not in yoke.contents()

    resumed = yoke.json(f"{fit} --resume")
    assert resumed["resumed_evaluations"] > 0
    assert not checkpoint.exists()
    assert resumed["loglik"] == pytest.approx(yoke.json(fit)["loglik"], abs=1e-6)
