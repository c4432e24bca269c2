"""The geo commands under a real mpirun."""

import json
import os
import signal
import socket
import subprocess
import time

import geo_support
import numpy as np
import pytest
from geo_support import CLEAN, HELD, read_numbers
from support import BINARY, MPIRUN

FIELD = "geo simulate --points 400 --nugget 0.1 --seed 1 -o d.csv --device cpu"
SHARED = "--tile 16 --distribution block-cyclic"


@pytest.fixture(autouse=True)
def _own_cache(yoke, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(yoke.folder / "cache"))
    yoke.write("d.csv", CLEAN)


def run_library_tests(gpus):
    program = BINARY.parent / "tests/geo_ranks_test"
    if not program.exists():
        pytest.skip(f"{program} is not built")
    line = []
    for has_gpu in gpus:
        line += [":", "-n", "1", "env", *["YOKE_TEST_GPU=1"] * has_gpu, program]
    done = subprocess.run(
        MPIRUN + line[1:], capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stdout


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_library_on_ranks(ranks):
    run_library_tests([False] * ranks)


@pytest.mark.cuda
@pytest.mark.parametrize("gpus", [(True, False, False), (False, True)])
def test_the_library_with_a_gpu_rank_beside_cpu_ranks(has_gpu, gpus):
    if not has_gpu:
        pytest.skip("needs a GPU, and there is none")
    run_library_tests(gpus)


def test_only_the_first_rank_needs_the_files(yoke):
    (yoke.folder / "empty").mkdir()
    ranks = yoke.on_ranks(["", "cd empty", "cd empty"])
    fit = ranks.json(f"geo fit d.csv {HELD} {SHARED} -o m.json --report r.html --trace t.json")
    assert fit["loglik"] == pytest.approx(geo_support.loglik(), rel=1e-9)
    assert (fit["ranks"], fit["distribution"]) == (3, "block-cyclic")
    assert sum(rank["factorised_tiles"] for rank in fit["per_rank"]) == 10
    assert all(rank["tasks"] > 0 for rank in fit["per_rank"])
    assert 0 < fit["trace"]["idle_fraction"] < 1
    assert f"2: {socket.gethostname()}" in (yoke.folder / "r.html").read_text()
    events = json.loads((yoke.folder / "t.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == fit["cpu_tasks"]

    ranks.run(f"geo predict d.csv --model m.json --grid 30x20 {SHARED} -o p.csv")
    result = read_numbers(yoke.folder / "p.csv")
    mean, variance = geo_support.krige(np.column_stack([result["x"], result["y"]]))
    assert result["prediction"] == pytest.approx(mean, abs=1e-9)
    assert result["variance"] == pytest.approx(variance, rel=1e-9)
    assert not list((yoke.folder / "empty").iterdir())


def test_a_probe_gives_a_plan_that_a_fit_can_follow(yoke):
    ranks = yoke.on_ranks(2)
    ranks.run("geo probe --tile 32 -o cluster.json")
    cluster = json.loads((yoke.folder / "cluster.json").read_text())
    assert (cluster["version"], cluster["tile"], len(cluster["nodes"])) == (1, 32, 2)
    assert all(time > 0 for time in cluster["nodes"][1]["workers"][0]["seconds"].values())

    plan = [
        BINARY,
        "geo",
        "plan",
        "cluster.json",
        "--points",
        "60",
        *SHARED.split(),
        "-o",
        "p.json",
    ]
    subprocess.run(plan, cwd=yoke.folder, check=True, capture_output=True)
    fit = ranks.json(f"geo fit d.csv {HELD} --plan p.json")
    assert (fit["tile"], fit["distribution"]) == (16, "block-cyclic")
    assert fit["loglik"] == pytest.approx(geo_support.loglik(), rel=1e-9)
    assert "needs a rank for each" in yoke.refusal(f"geo fit d.csv {HELD} --plan p.json")
    assert "its own tile" in yoke.refusal("geo fit d.csv --plan p.json --tile 20")


def test_times_are_cached_and_a_damaged_cache_is_measured_anew(yoke):
    fit = f"geo fit d.csv {HELD} {SHARED} --threads 1"
    yoke.on_ranks(2).run(fit)
    (file,) = (yoke.folder / "cache/yoke").glob("times-*")
    cached = json.loads(file.read_text())
    cached["nodes"][0]["workers"][0]["seconds"]["potrf"] = 1e4
    file.write_text(json.dumps(cached))
    assert yoke.on_ranks(2).json(fit)["predicted_seconds"] > 1e3
    file.write_text("{")
    assert yoke.on_ranks(2).json(fit)["predicted_seconds"] < 1e3


def test_ranks_that_share_a_machine_take_no_times_from_other_company(yoke):
    fit = f"geo fit d.csv {HELD} {SHARED}"
    one, two = (f'set -- "$@" --threads {threads}' for threads in [1, 2])
    yoke.on_ranks([one, two]).run(fit)
    kept, lost = sorted((yoke.folder / "cache/yoke").glob("times-*"))
    cached = json.loads(kept.read_text())
    cached["nodes"][0]["workers"][0]["seconds"]["potrf"] = 1e4
    kept.write_text(json.dumps(cached))
    assert yoke.on_ranks([one, one]).json(fit)["predicted_seconds"] < 1e3
    lost.unlink()  # So both must measure again, as neither may do it alone.
    assert yoke.on_ranks([one, two]).json(fit)["predicted_seconds"] < 1e3


def test_the_plan_knows_that_a_nested_model_takes_longer_to_generate(yoke):
    ranks, fit = yoke.on_ranks(2), f"geo fit d.csv {SHARED} --threads 1"
    ranks.run(f"{fit} {HELD}")
    (file,) = (yoke.folder / "cache/yoke").glob("times-*")
    cached = json.loads(file.read_text())
    cached["nodes"][0]["workers"][0]["seconds"]["generate"] = 1e4
    file.write_text(json.dumps(cached))
    plain = ranks.json(f"{fit} {HELD} --repeat 2")
    nested = "--covariance spherical+exponential --variance 1,1 --range 0.3,0.1 --nugget 0.1"
    twice = pytest.approx(2 * plain["predicted_seconds"], rel=1e-3)
    assert ranks.json(f"{fit} {nested}")["predicted_seconds"] == twice
    assert [run["seconds"] > 0 for run in plain["runs"]] == [True] * 3


def test_the_plan_keeps_to_each_ranks_memory(yoke):
    rows = np.random.default_rng(0).random((2000, 3)).tolist()
    yoke.write("d.csv", geo_support.as_text("x y z", rows))
    fit = f"geo fit d.csv {HELD} --tile 64"
    small_first = yoke.on_ranks(['set -- "$@" --memory 4M', ""])
    first, second = small_first.json(fit)["per_rank"]
    assert first["peak_bytes"] <= 4 << 20 < second["peak_bytes"]
    even = f"{fit} --distribution block-cyclic --method exact"
    assert "memory" in small_first.run(even, status=1).stderr


def test_tiles_and_batches_shrink_to_the_ranks_memory(yoke):
    rows = np.random.default_rng(0).random((2000, 3)).tolist()
    yoke.write("d.csv", geo_support.as_text("x y z", rows))
    yoke.on_ranks(3).run(f"geo fit d.csv {HELD} --memory 12M -o m.json")
    kriged = yoke.on_ranks(3).json("geo predict d.csv --model m.json --grid 40x30 --memory 12M")
    assert (kriged["predicted"], kriged["peak_bytes"] <= 12 << 20) == (1200, True)


def test_one_ranks_failure_is_told_once_and_ends_all(yoke):
    ranks = yoke.on_ranks(["", 'set -- "$@" --memory 1K', ""])
    errors = ranks.run(f"geo fit d.csv {HELD} {SHARED} -o m.json", status=1).stderr
    assert errors.count("(rank 1 on ") == 1
    assert not (yoke.folder / "m.json").exists()


def test_a_singular_matrix_names_the_rows_that_one_process_names(yoke):
    rows = [*geo_support.ROWS, [geo_support.ROWS[40][0] + 1e-11, *geo_support.ROWS[40][1:]]]
    yoke.write("d.csv", geo_support.as_text("x y z", rows))
    fit = f"geo fit d.csv --variance 1 --range 0.3 --smoothness 1.5 --nugget 0 {SHARED}"
    assert yoke.refusal(fit).strip() in yoke.on_ranks(3).run(fit, status=2).stderr


def test_a_fit_that_lost_a_rank_resumes_on_fewer(yoke):
    yoke.run(FIELD)
    fit = "geo fit d.csv --smoothness 0.5 --tile 128 --distribution block-cyclic -o m.json"
    ranks = yoke.on_ranks(["", "", "echo $$ >pid"])
    with subprocess.Popen(ranks.command_line(fit), cwd=yoke.folder) as mpirun:
        try:
            while not (yoke.folder / "m.json.checkpoint").exists() and mpirun.poll() is None:
                time.sleep(0.001)
            os.kill(int((yoke.folder / "pid").read_text()), signal.SIGKILL)
            assert mpirun.wait(timeout=60) != 0
        finally:
            mpirun.terminate()
    resumed = yoke.on_ranks(2).json(f"{fit} --resume")
    assert resumed["resumed_evaluations"] > 0
    assert resumed["loglik"] == pytest.approx(yoke.json(fit)["loglik"], abs=1e-4)


def test_an_anisotropic_model_of_two_variables_equals_that_of_one_process(yoke):
    rows = [
        [x, y, z if i % 4 else "NA", z * x if i % 5 else "NA"]
        for i, (x, y, z) in enumerate(geo_support.ROWS)
    ]
    yoke.write("d.csv", geo_support.as_text("x y a b", rows))
    fit = (
        "geo fit d.csv --value a,b --variance 1,0.5 --correlation 0.7 --range 0.4 --smoothness 0.8 "
        "--azimuth 30 --ratio 0.5 --nugget 0.1,0.05 --nugget-correlation -0.2 -o m.json"
    )
    ranks = yoke.on_ranks(3)
    shared = ranks.json(f"{fit} {SHARED}")
    assert shared["loglik"] == pytest.approx(yoke.json(fit)["loglik"], rel=1e-10)
    assert all(rank["tasks"] > 0 for rank in shared["per_rank"])
    for words in ["predict d.csv --grid 5x4 --variable b", "validate d.csv"]:
        yoke.run(f"geo {words} --model m.json -o one.csv")
        ranks.run(f"geo {words} --model m.json {SHARED} -o all.csv")
        one, together = (
            read_numbers(yoke.folder / name).tolist() for name in ["one.csv", "all.csv"]
        )
        np.testing.assert_allclose(together, one, atol=1e-9)


def test_a_vecchia_fit_equals_that_of_one_process(yoke):
    yoke.run(FIELD)
    fit = "geo fit d.csv --neighbors 12 --smoothness 0.5"
    one, shared = yoke.json(fit), yoke.on_ranks(3).json(fit)
    assert (shared["method"], shared["ranks"]) == ("vecchia", 3)
    for name in ["loglik", "variance", "range", "nugget"]:
        assert shared[name] == pytest.approx(one[name], rel=1e-7)
