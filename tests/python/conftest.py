import os
import subprocess
import sys
import textwrap

import pytest

import yoke


@pytest.fixture
def gpu():
    if len(yoke.devices()) == 1:
        pytest.skip("needs a GPU, and there is none")
    return "cuda:0"


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture
def python():
    """Runs a script in a new interpreter, which must end well, and gives what it printed."""

    def run(script, status=0):
        done = subprocess.run(
            [sys.executable, "-W", "ignore::DeprecationWarning", "-c", textwrap.dedent(script)],
            capture_output=True,
            text=True,
            timeout=240,
            check=False,
        )
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout.split()

    return run


@pytest.fixture
def command(tmp_path):
    """Runs the yoke command in the test's folder, and gives what it printed."""

    def run(line):
        program = os.environ.get("YOKE_COMMAND", "yoke")
        words = [program, *line.split()]
        return subprocess.run(words, cwd=tmp_path, check=True, capture_output=True).stdout

    return run
