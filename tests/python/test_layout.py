"""ForceAtlas2 against the paper's formulas in NumPy, and the report that draws with it."""

import html.parser
import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import yoke


def places(graph, **options):
    return np.column_stack(graph.layout(**options))


def force_atlas(a, at, iterations, scaling_ratio=2.0, gravity=1.0, strong_gravity=False):
    """Every pair of vertices, in doubles. `a` is dense and symmetric, with a mean weight of 1."""
    size = len(a)
    mass = (a > 0).sum(axis=1) + 1.0
    before, speed, efficiency = np.zeros_like(at), 1.0, 1.0
    for _ in range(iterations):
        apart = at[:, None] - at
        squares = (apart**2).sum(axis=2) + np.eye(size)
        outwards = scaling_ratio * np.outer(mass, mass) / squares - a
        inwards = gravity * mass / (1 if strong_gravity else np.hypot(*at.T))
        force = np.einsum("ij,ijk->ik", outwards, apart) - inwards[:, None] * at
        swings = mass * np.hypot(*(force - before).T)
        swing, traction = swings.sum(), mass @ np.hypot(*(force + before).T) / 2
        guess = 0.05 * size**0.5
        jitter = max(guess**0.5, min(10, guess * traction / size**2))
        if swing > 2 * traction and before.any():
            efficiency *= 0.5 if efficiency > 0.05 else 1
            jitter = max(jitter, 1)
        target = jitter * efficiency * traction / swing
        if swing > jitter * traction:
            efficiency *= 0.7 if efficiency > 0.05 else 1
        elif speed < 1000:
            efficiency *= 1.3
        speed += min(target - speed, speed / 2)
        at, before = at + force * (speed / (1 + np.sqrt(speed * swings)))[:, None], force
    return at


@pytest.mark.parametrize(
    "options",
    [{}, {"weighted": True}, {"scaling_ratio": 10, "gravity": 0.3, "strong_gravity": True}],
)
@pytest.mark.parametrize("directed", [False, True])
def test_exact_forces_move_the_vertices_as_the_paper_says(device, directed, options):
    given = scipy.sparse.random(70, 70, 0.04, "csr", random_state=3) + scipy.sparse.eye(70)
    given = given if directed else given + given.T
    graph = yoke.Graph(given, directed=directed, device=device)
    a = (given + given.T).toarray() * (1 - np.eye(70))
    a = a / a[a > 0].mean() if options.get("weighted") else (a > 0) * 1.0
    forces = {name: value for name, value in options.items() if name != "weighted"}
    # The motion is chaotic: after a few more steps, even the rounding of a float would show.
    expected = force_atlas(a, places(graph, iterations=0, seed=5), 4, **forces)
    found = places(graph, iterations=4, seed=5, theta=0, **options)
    np.testing.assert_allclose(found, expected, atol=2e-4 * expected.std())


def test_the_first_step_goes_where_networkx_goes(device):
    plain = nx.barabasi_albert_graph(200, 2, seed=1)
    graph = yoke.Graph.from_networkx(plain, device=device)
    start = places(graph, iterations=0)
    ours = places(graph, iterations=1, theta=0, gravity=0) - start
    moved = nx.forceatlas2_layout(plain, dict(enumerate(start)), max_iter=1, gravity=0)
    theirs = np.array(list(moved.values())) - start
    # NetworkX has its own rule for the speed, so only the directions agree.
    cosines = (ours * theirs).sum(axis=1) / np.hypot(*ours.T) / np.hypot(*theirs.T)
    assert cosines.min() > 1 - 1e-6


def test_barnes_hut_nears_the_exact_forces_as_theta_falls(device):
    graph = yoke.Graph.from_networkx(nx.barabasi_albert_graph(1500, 2, seed=1), device=device)
    start, exact = places(graph, iterations=0), places(graph, iterations=1, theta=0)
    errors = [
        np.linalg.norm(places(graph, iterations=1, theta=theta) - exact)
        / np.linalg.norm(exact - start)
        for theta in (1, 0.5, 0.1)
    ]
    assert 0.05 > errors[0] > 2 * errors[1] > 20 * errors[2] > 0


def test_a_seed_gives_the_same_places_on_any_device_and_threads(device):
    plain = nx.powerlaw_cluster_graph(3000, 2, 0.3, seed=1)
    one = yoke.Graph.from_networkx(plain, device="cpu", threads=1)
    other = yoke.Graph.from_networkx(plain, device=device, threads=3)
    expected = places(one, iterations=40, seed=7)
    np.testing.assert_array_equal(places(other, iterations=40, seed=7), expected)
    assert not np.isin(places(other, iterations=0, seed=8), places(one, iterations=0)).any()


def test_a_layout_gathers_communities(device):
    plain = nx.planted_partition_graph(5, 40, 0.3, 0.005, seed=1)
    at = places(yoke.Graph.from_networkx(plain, device=device))
    nearest = (np.linalg.norm(at[:, None] - at, axis=2) + np.diag([np.inf] * 200)).argmin(axis=1)
    assert (nearest // 40 == np.arange(200) // 40).mean() > 0.95


@pytest.mark.parametrize("size", [0, 1, 2, 30])
@pytest.mark.parametrize("gravity", [0, 1e6])
def test_vertices_without_edges_keep_finite_places_of_their_own(device, size, gravity):
    graph = yoke.Graph.from_edges([], [], vertices=range(size), device=device)
    at = places(graph, gravity=gravity, iterations=200)
    assert np.isfinite(at).all()
    assert len(np.unique(at, axis=0)) == size


def test_a_layout_refuses_what_it_cannot_draw():
    with pytest.raises(yoke.InputError, match="weights of 0 or more"):
        yoke.Graph.from_edges([1], [2], [-1.0]).layout(weighted=True)
    with pytest.raises(yoke.InputError, match="split into parts"):
        yoke.Graph.from_edges([1], [2], device="cpu", parts=2).layout()


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts += [data] if data.strip() else []

    def after(self, text, count=1):
        place = self.texts.index(text) + 1
        return self.texts[place : place + count]

    def fills(self):
        return [attributes["fill"] for tag, attributes in self.tags if tag == "circle"]


def test_the_report_has_the_statistics_that_networkx_gives(tmp_path, device):
    plain = nx.les_miserables_graph()
    plain.add_node("nobody")
    graph = yoke.Graph.from_networkx(plain, device=device)
    graph.report(tmp_path / "les mis.html")
    page = Page(tmp_path / "les mis.html")
    found = graph.leiden()
    groups = nx.utils.groups(found.to_dict()).values()
    assert page.texts[0] == "les mis"
    assert page.after("Vertices", 2) + page.after("Edges") == ["78", "1 isolated", "254"]
    assert page.after("Components", 2) == ["2", "the largest has 98.7%"]
    assert page.after("Density") == [f"{nx.density(plain):.3g}"]
    assert page.after("Deepest k-core") == [str(max(nx.core_number(plain).values()))]
    assert page.after("Modularity") == [f"{nx.community.modularity(plain, groups, None):.3f}"]
    top = page.after("PageRank", 2)
    assert (top[0], float(top[1])) == (
        "Valjean",
        pytest.approx(nx.pagerank(plain, weight=None)["Valjean"], abs=1e-4),
    )
    assert (len(page.fills()), len(set(page.fills()))) == (78, found.communities)


def test_a_large_graph_is_drawn_as_its_communities(tmp_path, device):
    graph = yoke.Graph.from_networkx(nx.ring_of_cliques(1200, 5), device=device)
    graph.report(tmp_path / "r.html", communities={v: f"c{v // 100}" for v in range(6000)})
    page = Page(tmp_path / "r.html")
    assert len(page.fills()) == 60
    assert sum(text.startswith("100 vertices around") for text in page.texts) == 60
    assert (tmp_path / "r.html").stat().st_size < 100_000


def test_ids_stay_text(tmp_path):
    ids = ["<script>alert(1)</script>", '"><img src=x>', "</title>&amp;", "{}", "é" * 500]
    graph = yoke.Graph.from_edges(ids[1:], ids[:-1])
    graph.report(tmp_path / "r.html", title="<b>", scores={"<i>": graph.degree() * 2})
    page = Page(tmp_path / "r.html")
    assert not {"script", "img", "b", "link"} & {tag for tag, _ in page.tags}
    assert {*ids[:4], "é" * 60 + "…", "<b>", "<i>"} <= set(page.texts)


@pytest.mark.parametrize("size", [0, 1, 3])
def test_a_graph_without_edges_has_a_report(tmp_path, size):
    yoke.Graph.from_edges([], [], vertices=range(size)).report(tmp_path / "r.html")
    assert len(Page(tmp_path / "r.html").fills()) == size


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"communities": {1: "a"}}, "no value for the vertex 2"),
        ({"scores": {"age": [1, 2, 3]}}, "age must have 2 values"),
        ({"layout": ([0, 1], [0, np.nan])}, "not finite"),
    ],
)
def test_a_bad_argument_leaves_no_page(tmp_path, given, message):
    with pytest.raises(yoke.InputError, match=message):
        yoke.Graph.from_edges([1], [2]).report(tmp_path / "r.html", **given)
    assert not list(tmp_path.iterdir())


def test_the_commands_page_shows_what_its_algorithms_found(tmp_path, command):
    nx.write_edgelist(nx.karate_club_graph(), tmp_path / "club.txt", data=False)
    line = "graph louvain,kcore,layout club.txt --resolution 3 --report r.html --json --device cpu"
    printed = json.loads(command(line))
    page = Page(tmp_path / "r.html")
    assert page.after("Communities") == [str(printed["communities"])]
    assert page.after("Modularity") == [f"{printed['modularity']:.3f}"]
    assert page.after("kcore", 2) == ["0", "4"]
    assert page.after("Edges", 2) == ["78", "directed"]


def test_the_tutorial_does_a_whole_analysis_in_under_20_lines(tmp_path, monkeypatch, capsys):
    text = (Path(__file__).parents[2] / "docs/tutorial-graph.md").read_text(encoding="utf-8")
    name, rows = re.search(r"cat > (\S+) <<'EOF'\n(.*?)EOF", text, re.DOTALL).groups()
    script, shown = re.search(r"```python\n(.*?)```.*?```text\n(.*?)```", text, re.DOTALL).groups()
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(rows)
    exec(script, {})
    assert capsys.readouterr().out == shown
    assert script.count("\n") < 20
    assert Page(tmp_path / "flights.html").fills()


def test_a_list_of_scores_may_hold_results_with_several_columns(tmp_path):
    graph = yoke.Graph.from_edges(["a", "b", "a"], ["b", "c", "c"])
    graph.report(tmp_path / "r.html", scores=[graph.hits(), graph.pagerank()])
    page = (tmp_path / "r.html").read_text()
    assert all(name in page for name in ("hub", "authority", "rank"))
    with pytest.raises(yoke.InputError, match="scores must be results"):
        graph.report(tmp_path / "r.html", scores=[{"a": 1}])
