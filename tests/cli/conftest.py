import subprocess

import pytest

pytest.register_assert_rewrite("support", "geo_support", "slurm_support", "broker_support")

from support import DATA, Yoke  # noqa: E402

# Two triangles that share vertex 3, and an edge apart from them.
BOWTIE = "1 2 1.5\n2 3 2\n3 1 4\n3 4 1\n4 5 1\n5 3 7\n8 9 2\n"


@pytest.fixture
def yoke(tmp_path):
    """The command on the CPU, beside a small weighted graph, g.txt."""
    command = Yoke(tmp_path)
    command.write("g.txt", BOWTIE)
    return command


@pytest.fixture(scope="session")
def has_gpu(tmp_path_factory):
    command = Yoke(tmp_path_factory.mktemp("probe"), device="cuda")
    command.write("g.txt", BOWTIE)
    words = command.command_line("graph cc g.txt")
    return (
        subprocess.run(words, cwd=command.folder, capture_output=True, check=False).returncode == 0
    )


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def either(request, yoke):
    """The command on each device. Starting CUDA takes a second, so such tests run it once."""
    if request.param == "cuda" and not request.getfixturevalue("has_gpu"):
        pytest.skip("needs a GPU, and there is none")
    yoke.device = request.param
    return yoke


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"no reference data at {DATA}; set YOKE_TEST_DATA")
    return DATA / "graph"
