"""`yoke geo fit`: its flags, its output and its checkpoint."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from geo_support import CLEAN, HELD, PLACES, ROWS, VALUES, as_text, loglik
from support import BINARY

PARAMETERS = ["variance", "range", "smoothness", "nugget"]
SEARCH = "geo fit d.csv --smoothness 1.5"


@pytest.fixture(autouse=True)
def table(yoke):
    yoke.write("d.csv", CLEAN)


def test_a_fit_reports_its_model_and_leaves_only_that(either):
    done = either.run(f"{SEARCH} --standard-errors -o m.json --json")
    result = json.loads(done.stdout)
    assert not done.stderr
    assert sorted(either.contents()) == ["d.csv", "g.txt", "m.json"]
    assert (result["converged"], result["at_bound"], result["smoothness"]) == (True, [], 1.5)
    assert result["loglik"] > loglik()
    assert list(result["standard_errors"]) == ["variance", "range", "nugget"]
    assert [list(item) for item in result["coefficients"]] == [
        ["term", "estimate", "standard_error"]
    ]
    assert (result["gpu_tasks"] > 0) == (either.device == "cuda")
    again = either.json("geo fit d.csv " + " ".join(f"--{p} {result[p]}" for p in PARAMETERS))
    assert again["loglik"] == pytest.approx(result["loglik"], abs=1e-8)


@pytest.mark.parametrize("home", [None, "/proc/nowhere"])
def test_a_run_is_silent_and_needs_no_home(either, home):
    environment = {k: v for k, v in os.environ.items() if k != "HOME" and not k.startswith("XDG_")}
    done = either.run(f"geo fit d.csv {HELD}", env=environment | ({"HOME": home} if home else {}))
    assert not done.stderr
    assert done.stdout.startswith(f"The log-likelihood of 'z' at 60 points is {loglik():.6f}.\n")
    assert sorted(path.name for path in either.folder.iterdir()) == ["d.csv", "g.txt"]


@pytest.mark.parametrize("flags", ["--tile 16", "--tile 16 --synchronous --generate-on cpu"])
def test_the_way_of_working_changes_no_answer(either, flags):
    result = either.json(f"geo fit d.csv {HELD} {flags} --repeat 1")
    assert result["loglik"] == pytest.approx(loglik(), abs=1e-9)
    assert result["tile"] == 16


def test_mixed_precision_keeps_to_its_accuracy(either):
    result = either.json(f"geo fit d.csv {HELD} --tile 16 --precision mixed --accuracy 0.01")
    assert result["loglik"] == pytest.approx(loglik(), abs=0.01)


def test_a_gpu_may_be_listed_twice(either):
    if either.device == "cuda":
        result = either.json(f"geo fit d.csv {HELD} --tile 16 --device cuda:0,0")
        assert result["device"] == "cuda:0,0"
        assert result["loglik"] == pytest.approx(loglik(), abs=1e-9)


def test_a_linear_trend_with_a_covariate(either):
    height = np.cos(7 * PLACES[:, 1])
    either.write("d.csv", as_text("x y z h", np.column_stack([ROWS, height]).tolist()))
    result = either.json(f"geo fit d.csv {HELD} --trend linear --covariates h --report r.html")
    terms = np.column_stack([np.ones(len(ROWS)), PLACES, height])
    assert result["loglik"] == pytest.approx(loglik(terms=terms), abs=1e-9)
    assert "<svg" in (either.folder / "r.html").read_text()


def test_great_circle_distance_is_the_chord_in_kilometres(either):
    degrees = PLACES * [360, 160] - [180, 80]
    either.write("d.csv", as_text("lon lat z", np.column_stack([degrees, VALUES]).tolist()))
    lon, lat = np.radians(degrees.T)
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    result = either.json(f"geo fit d.csv {HELD} --range 2000 --distance great-circle")
    assert result["loglik"] == pytest.approx(loglik(6371 * points, range_=2000), abs=1e-9)


def test_a_fit_that_did_not_converge_warns_and_writes_its_model(yoke):
    done = yoke.run(f"{SEARCH} --max-evaluations 3 -o m.json --json")
    assert not json.loads(done.stdout)["converged"]
    assert "warning" in done.stderr
    assert "m.json" in yoke.contents()


def test_the_page_is_written_beside_the_model(either):
    either.run(f"geo fit d.csv {HELD} -o m.json --report r.html")
    assert "z in d.csv" in (either.folder / "r.html").read_text()


@pytest.mark.skipif(not Path("/dev/pts/ptmx").exists(), reason="needs pseudo-terminals")
def test_a_long_fit_shows_its_latest_evaluation_on_a_terminal(yoke):
    shown = yoke.first_on_terminal(f"{SEARCH} --repeat 2000000000", b"loglik")
    assert b"on 60 points: loglik" in shown


def test_a_killed_fit_resumes_to_the_same_model(either):
    either.run("geo simulate --points 300 --nugget 0.1 --seed 1 -o d.csv --device cpu")
    fit = "geo fit d.csv -o m.json"
    checkpoint = either.folder / "m.json.checkpoint"
    with subprocess.Popen(either.command_line(fit), cwd=either.folder) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    assert sorted(either.contents()) == ["d.csv", "g.txt", "m.json.checkpoint"]
    saved = checkpoint.read_bytes()

    assert "checkpoint" in either.refusal(f"{fit} --resume --trend linear")
    resumed = either.json(f"{fit} --resume")
    assert resumed["resumed_evaluations"] > 0
    assert not checkpoint.exists()

    checkpoint.write_bytes(saved)
    assert "--restart to discard it" in either.refusal(fit)
    fresh = either.json(f"{fit} --restart")
    assert fresh["resumed_evaluations"] == 0
    assert resumed["loglik"] == pytest.approx(fresh["loglik"], abs=1e-4)
    assert [resumed[p] for p in PARAMETERS] == pytest.approx([fresh[p] for p in PARAMETERS], 0.02)


def test_a_checkpoint_stays_until_a_model_is_written(yoke):
    assert "starts afresh" in yoke.run(f"{SEARCH} --checkpoint c --resume").stderr
    result = yoke.json(f"{SEARCH} --checkpoint c --resume --repeat 1 -o m.json")
    assert result["resumed_evaluations"] >= result["evaluations"]
    assert result["cpu_tasks"] > 0
    assert "c" not in yoke.contents()


def test_a_model_on_standard_output_has_no_checkpoint(yoke):
    assert "version" in json.loads(yoke.run(f"{SEARCH} -o -").stdout)
    assert "--checkpoint FILE" in yoke.refusal(f"{SEARCH} -o - --resume")


def test_a_set_too_large_is_refused_with_the_size_needed(yoke):
    rows = np.random.default_rng(0).random((20_000, 3)).tolist()
    yoke.write("d.csv", as_text("x y z", rows))
    message = yoke.refusal(f"{SEARCH} --memory 100M --method exact", status=1)
    assert "GiB is needed" in message
    assert "--method vecchia" in message


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--variance -1", "--variance: '-1' is not a number from 0 up"),
        ("--range 0", "--range: it must be more than 0"),
        ("--nugget inf", "--nugget: 'inf' is not finite"),
        ("--smoothness nan", "--smoothness: 'nan' is not a number from"),
        ("--accuracy 1", "--precision mixed"),
        ("--resume --restart -o m.json", "only one of --resume and --restart"),
        ("--report d.csv", "d.csv: this is an input"),
        ("--report ./m.json -o m.json", "give --report another name"),
        ("--report nowhere/r.html", "cannot make a file in"),
        ("--report -", "not standard output"),
        ("--checkpoint d.csv", "d.csv: this is an input"),
        ("--checkpoint m.json -o m.json", "give --checkpoint another name"),
    ],
)
def test_bad_usage_is_refused(yoke, flags, message):
    assert message in yoke.refusal(f"geo fit d.csv {flags}")


def test_geo_alone_lists_its_commands(yoke):
    assert "predict" in yoke.run("geo", status=2).stderr


def test_a_fit_that_ran_out_of_evaluations_can_go_on(yoke):
    assert "--resume" in yoke.run(f"{SEARCH} --max-evaluations 5 -o m.json").stderr
    result = yoke.json(f"{SEARCH} --resume -o m.json")
    assert (result["converged"], result["resumed_evaluations"]) == (True, 5)


def test_a_file_that_is_no_checkpoint_is_left_alone(yoke):
    (yoke.folder / "notes").write_text("precious")
    assert "not a checkpoint" in yoke.refusal(f"{SEARCH} --checkpoint notes -o m.json")
    assert (yoke.folder / "notes").read_text() == "precious"


def test_values_far_larger_than_the_model_expects_are_evaluated_in_double(yoke):
    given = "geo fit d.csv --variance 1e-6 --range 0.2 --smoothness 1 --nugget 1e-7 --tile 16"
    mixed = yoke.json(f"{given} --precision mixed")
    assert mixed["precision_raised"] == 1
    assert mixed["loglik"] == pytest.approx(yoke.json(given)["loglik"], abs=1e-3)


def test_a_limit_on_address_space_takes_fewer_workers_and_never_hangs(yoke):
    def run_within(kilobytes, flags="--method exact"):
        script = f'ulimit -v {kilobytes} && exec "$0" {SEARCH} {flags} --threads 16 --device cpu'
        return subprocess.run(
            ["bash", "-c", script, BINARY],
            cwd=yoke.folder,
            capture_output=True,
            timeout=60,
            check=False,
        )

    assert run_within(2_000_000).returncode == 0
    assert b"ulimit -v" in run_within(450_000).stderr
    # So small a set is not approximated for want of room for the workers.
    assert b"ulimit -v" in run_within(450_000, "").stderr
    assert run_within(450_000, "--method vecchia").returncode == 0
