"""Builds the wheel, and uses it from another folder.

By default the new environment borrows this one's packages, so no network is needed. With
YOKE_TEST_INSTALLS=all each of the three ways to install is tried, in a wholly fresh environment.
"""

import json
import os
import site
import sys
import zipfile
from pathlib import Path

import pytest
from installed import ROOT, check_command, libraries_of, run

THOROUGH = os.environ.get("YOKE_TEST_INSTALLS") == "all"
HAS_CUDA = os.environ.get("YOKE_CUDA") == "ON"
# All that a manylinux wheel may take from the system, and NVIDIA's runtime.
NOT_CARRIED = {"c", "cudart", "dl", "gcc_s", "m", "pthread", "rt", "stdc++", "util", "z"}

PROGRAM = """
import numpy as np, scipy.sparse as sp, yoke

a = sp.csr_array([[0.0, 2, 0], [0, 0, 3], [0, 0, 0]])
assert np.asarray(yoke.Graph(a).sssp(0)).tolist() == [0, 2, 5]
assert yoke.spgemm(a, a)[0, 2] == 6
places = np.random.default_rng(1).random((200, 2))
values = np.sin(5 * places[:, 0])
model = yoke.geo.Kriging(smoothness=1.5, nugget=1e-6).fit(places[:150], values[:150])
assert abs(model.predict(places[150:]) - values[150:]).max() < 0.05
print(open("/proc/self/maps").read())
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    isolation = [] if THOROUGH else ["--no-build-isolation"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # For patchelf.
    run(sys.executable, "-mpip", "wheel", "--no-deps", *isolation, "-w", folder, ROOT, PATH=path)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module", params=["wheel", "checkout", "git"] if THOROUGH else ["wheel"])
def venv(request, wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    source = {"wheel": wheel, "checkout": ROOT, "git": f"git+file://{ROOT}"}[request.param]
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", *([] if THOROUGH else ["--no-deps"]), source)
    if not THOROUGH:
        (packages,) = folder.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder


def test_the_wheel_depends_on_nvidias_libraries_and_does_not_carry_them(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("/METADATA")))
    assert (b"Requires-Dist: nvidia-cusolver" in metadata) == HAS_CUDA
    carried = [Path(name).name for name in names if name.startswith("yoke.libs/")]
    assert any(name.startswith("libstarpu") for name in carried)
    assert not any(name.startswith("libcu") for name in carried)
    assert {"yoke/py.typed", "yoke/_core.pyi"} <= set(names)


def test_the_package_runs_a_graph_a_product_and_a_fit(venv, tmp_path):
    mapped = run(venv / "bin/python", "-c", PROGRAM, cwd=tmp_path).split()
    for library in ["libstarpu", "libopenblas"]:
        files = [Path(word) for word in mapped if f"/{library}" in word]
        assert files
        assert all(file.is_relative_to(venv) for file in files)


def test_the_command_does_too_with_the_wheels_libraries(venv, tmp_path):
    check_command(venv / "bin/yoke", tmp_path)
    (command,) = venv.glob("lib/*/site-packages/yoke/bin/yoke")
    for name, library in libraries_of(command).items():
        assert library.is_relative_to(venv) or name[3:].partition(".")[0] in NOT_CARRIED


def test_the_command_joins_the_ranks_of_the_systems_mpirun(venv, tmp_path):
    ranks = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
    local = {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
    draw = "geo simulate --points 300 --device cpu --json -o f.csv"
    said = run(
        *ranks, venv / "bin/yoke", *draw.split(), cwd=tmp_path, HWLOC_COMPONENTS="-gl", **local
    )
    assert json.loads(said)["ranks"] == 2
