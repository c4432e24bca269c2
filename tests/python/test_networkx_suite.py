"""Runs NetworkX's own tests of the functions that the back end offers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx

from yoke.networkx._offers import OFFERS

ALGORITHMS = """
    bipartite/centrality bipartite/matrix centrality/betweenness_centrality
    centrality/closeness_centrality centrality/degree_centrality centrality/eigenvector_centrality
    centrality/harmonic_centrality centrality/katz_centrality community/louvain
    components/connected components/strongly_connected components/weakly_connected
    link_analysis/hits link_analysis/pagerank operators/unary shortest_paths/generic
    shortest_paths/unweighted shortest_paths/weighted traversal/bfs tree/recognition
    cluster core isolate lowest_common_ancestors reciprocity tournament
"""
FILES = [
    *(f"algorithms/{name}" for name in ALGORITHMS.split()),
    *("convert", "convert_numpy", "convert_pandas", "convert_scipy", "relabel"),
    *("generators/ego", "linalg/graphmatrix"),
]
# These are mostly about other things, so only the tests with these words in their names run.
PARTS = {
    "algorithms/community/leiden": ["mod"],
    "algorithms/dag": ["ancestors", "descendants"],
    "algorithms/link_prediction": ["Jaccard"],
    "classes/function": ["selfloops", "negatively"],
    "drawing/layout": ["forceatlas2", "smoke_string", "smoke_seed"],
}

# Some versions test these only on errors, or through other functions.
UNREACHED = {"generic_bfs_edges", "overall_reciprocity", "reverse"}


def path_of(name):
    folder, _, subject = name.rpartition("/")
    return Path(nx.__file__).parent / folder / f"tests/test_{subject}.py"


def test_networkxs_own_tests_pass_through_the_back_end(tmp_path):
    # NetworkX itself runs what we decline, so the tally shows that calls do reach us.
    environment = os.environ | {
        "NETWORKX_TEST_BACKEND": "yoke",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path]),
        "YOKE_TALLY": str(tmp_path / "tally.json"),
    }
    files = [path for path in map(path_of, [*FILES, *PARTS]) if path.exists()]
    chosen = " and ".join(
        f"(not {path_of(name).name} or {' or '.join(words)})" for name, words in PARTS.items()
    )
    flags = ["-q", "-p", "no:cacheprovider", "-p", "networkx_tally", "--assert=plain", "-k", chosen]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *flags, f"--confcutdir={nx.__path__[0]}", *files],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    answered = json.loads((tmp_path / "tally.json").read_text())
    print(done.stdout.splitlines()[-1], answered)
    assert set(OFFERS) - set(answered) <= UNREACHED
