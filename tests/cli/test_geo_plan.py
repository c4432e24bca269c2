"""`geo plan`: its figures against a plain solve and a recount, its summary, page and refusals."""

import html
import itertools
import json
import random
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linprog

CORE = {"generate": 0.25, "potrf": 0.012, "trsm": 0.02, "syrk": 0.02, "gemm": 0.035}
GPU = {"trsm": 0.0006, "syrk": 0.0004, "gemm": 0.0005}
CORES = {"count": 20, "seconds": CORE}
GPU_NODES = {
    "name": "gpu",
    "count": 2,
    "memory": "512G",
    "workers": [CORES, {"count": 2, "seconds": GPU}],
}
CPU_NODES = {"name": "cpu", "count": 3, "workers": [CORES]}


def cluster_of(*kinds):
    return {"version": 1, "tile": 1000, "network_bytes_per_second": 25e9, "nodes": list(kinds)}


def random_cluster(seed):
    draw = random.Random(seed)

    def workers(times, most):
        seconds = {kernel: time * draw.uniform(0.3, 3) for kernel, time in times.items()}
        return {"count": draw.randint(1, most), "seconds": seconds}

    def kind():
        gpu = draw.choice([None, GPU, GPU | {"generate": 0.002, "potrf": 0.001}])
        sorts = [workers(CORE, 24), *([workers(gpu, 4)] if gpu else [])]
        return {"count": draw.randint(1, 3), "workers": sorts}

    return cluster_of(*(kind() for _ in range(draw.randint(2, 3))))


def tasks_by_step(side):
    """Q(s, t), by listing a tiled Cholesky's tasks with the tiles that they write."""
    tasks = Counter()
    for i in range(side):
        for j in range(i + 1):
            step = (i + j) // 2
            tasks[step, "generate"] += 1
            tasks[step, "syrk" if i == j else "gemm"] += j
            tasks[step, "potrf" if i == j else "trsm"] += 1
    return tasks


def optimum(cluster, side):
    """The least sum of G(s) + F(s), with each constraint as its terms that sum to at most 0."""
    resources = [
        {t: time / (kind["count"] * workers["count"]) for t, time in workers["seconds"].items()}
        for kind in cluster["nodes"]
        for workers in kind["workers"]
    ]
    steps = range(side)
    shares = [(s, t, r) for s in steps for r, times in enumerate(resources) for t in times]
    ends = list(itertools.product("GF", steps))
    column = {name: i for i, name in enumerate(ends + shares)}

    def row(terms):
        dense = np.zeros(len(column))
        for name, factor in terms.items():
            dense[column[name]] = factor
        return dense

    def work(r, steps, kernels):
        return {(s, t, r): w for s in steps for t, w in resources[r].items() if t in kernels}

    tasks = tasks_by_step(side)
    demands = list(itertools.product(steps, CORE))
    supplies = [row({share: 1 for share in shares if share[:2] == each}) for each in demands]
    factorisation = CORE.keys() - {"generate"}
    limits = []
    for s, r in itertools.product(steps, range(len(resources))):
        if s > 0:
            limits.append({("G", s - 1): 1, ("G", s): -1} | work(r, [s], ["generate"]))
            limits.append({("F", s - 1): 1, ("F", s): -1} | work(r, [s], factorisation))
        limits.append({("G", s): 1, ("F", s): -1} | work(r, [s], factorisation))
        limits.append({("F", s): -1} | work(r, range(s + 1), CORE))
    first = min(times["generate"] for times in resources if "generate" in times)
    solved = linprog(
        row(dict.fromkeys(ends, 1)),
        A_ub=[row(terms) for terms in limits],
        b_ub=np.zeros(len(limits)),
        A_eq=supplies,
        b_eq=[tasks[each] for each in demands],
        bounds=[(first if name == ("G", 0) else 0, None) for name in column],
    )
    assert solved.success
    return solved.fun


@pytest.fixture
def yoke(yoke):
    """The command, beside a cluster of both kinds of node, c.json."""
    yoke.write("c.json", json.dumps(cluster_of(GPU_NODES, CPU_NODES)))
    return yoke


@pytest.mark.parametrize(
    ("cluster", "side"),
    [
        *((cluster_of(GPU_NODES), side) for side in (1, 2, 20)),
        *((random_cluster(seed), 3 + 3 * seed) for seed in range(6)),
    ],
)
def test_the_objective_is_the_optimum_of_the_six_constraints(yoke, cluster, side):
    yoke.write("c.json", json.dumps(cluster))
    facts = yoke.json(f"geo plan c.json --points {1000 * side}")
    assert facts["lp_objective"] == pytest.approx(optimum(cluster, side), rel=1e-6)


@pytest.mark.parametrize(
    ("seed", "distribution"), list(enumerate(["block-cyclic", "1d1d", *["planned"] * 4]))
)
def test_shares_and_transfers_are_those_of_the_maps(yoke, seed, distribution):
    yoke.write("c.json", json.dumps(random_cluster(seed)))
    words = f"--points 20100 --tile 500 --distribution {distribution} -o plan.json"
    facts = yoke.json(f"geo plan c.json {words}")
    plan = json.loads((yoke.folder / "plan.json").read_text())
    assert (facts["points"], facts["tile"], facts["distribution"]) == (20100, 500, distribution)
    assert plan["predicted_seconds"] == facts["predicted_seconds"] > 0
    assert [len(row) for row in plan["generation"]] == list(range(1, 42))

    first, second = (list(itertools.chain(*plan[key])) for key in ("generation", "factorisation"))
    assert facts["transfers"] == sum(a != b for a, b in zip(first, second, strict=True))
    surplus = (Counter(second) - Counter(first)).total()
    assert facts["transfers"] == facts["transfers_lower_bound"] == surplus
    for number, node in enumerate(facts["nodes"]):
        assert node["generated_tiles"] == first.count(number)
        assert node["factorisation_share"] == second.count(number) / len(second)
    assert sum(kind["used_nodes"] for kind in facts["kinds"]) == len({*first, *second})


def test_the_summary_has_each_kind_the_predictions_and_small_maps(yoke):
    words = "geo plan c.json --points 12000 --distribution block-cyclic -o plan.json"
    lines = [line.split() for line in yoke.run(words).stdout.splitlines()]
    assert ["gpu", "0-1", "2", "of", "2"] in [line[:5] for line in lines]
    assert ["cpu", "2-4", "3", "of", "3"] in [line[:5] for line in lines]
    assert ["Predicted", "time", "of", "one", "evaluation:"] in lines
    plan = json.loads((yoke.folder / "plan.json").read_text())
    assert lines[-1] == ["".join(map(str, plan[k][-1])) for k in ("generation", "factorisation")]


def test_the_summary_and_the_page_stay_small_for_many_nodes_and_tiles(yoke):
    yoke.write("c.json", json.dumps(cluster_of(*[CPU_NODES | {"count": 50}] * 20)))
    words = "geo plan c.json --points 130000 --distribution block-cyclic --report plan.html"
    summary = yoke.run(words).stdout
    assert "9 other kinds" in summary
    assert len(summary.splitlines()) < 30
    assert (yoke.folder / "plan.html").stat().st_size < 100_000


def test_one_node_needs_no_network(yoke):
    def predicted(**network):
        cluster = {"version": 1, "tile": 1000, "nodes": [{"workers": [CORES]}], **network}
        yoke.write("c.json", json.dumps(cluster))
        return yoke.json("geo plan c.json --points 9000")["predicted_seconds"]

    assert predicted() == predicted(network_bytes_per_second=25e9)


def test_names_stay_text(yoke):
    name = "<script>alert(1)</script>\x1b[2J"
    yoke.write("c.json", json.dumps(cluster_of(GPU_NODES | {"name": name}, CPU_NODES)))
    assert "\x1b" not in yoke.run("geo plan c.json --points 30000 --report plan.html").stdout
    page = (yoke.folder / "plan.html").read_text()
    assert "<script>" not in page
    assert "<script>alert(1)</script>" in html.unescape(page)
    assert page.count("data:image/png") == 2


@pytest.mark.parametrize(
    ("cluster", "cause"),
    [
        ('{"version": 1,\n"tile": 1000,,}', "c.json:2: is not valid JSON"),
        ('{"version": 1, "nodes": [{"count": 1, "count": 2}]}', "'nodes[0].count' twice"),
        (cluster_of(CPU_NODES) | {"version": 2}, "newer Yoke"),
        (cluster_of(), '"nodes" must be a list of 1 to 10000, but is an empty list'),
        (cluster_of(CPU_NODES | {"cuont": 2}), "unknown key 'nodes[0].cuont'"),
        (cluster_of(CPU_NODES | {"count": 10**12}), '"nodes[0].count" must be a whole number'),
        (cluster_of(CPU_NODES | {"memory": 0}), '"nodes[0].memory" must be a size'),
        (cluster_of({"workers": [{"seconds": CORE | {"gemm": -1}}]}), "seconds.gemm"),
        (cluster_of({"workers": [{"seconds": GPU | {"generate": 1}}]}), "potrf"),
    ],
)
def test_a_cluster_that_is_wrong_or_unfit_is_refused_with_the_cause(yoke, cluster, cause):
    yoke.write("c.json", cluster if isinstance(cluster, str) else json.dumps(cluster))
    message = yoke.refusal("geo plan c.json --points 30000 --report plan.html")
    assert message.startswith("yoke: c.json:")
    assert cause in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("c.json", "--points N"),
        ("c.json --points 0", "--points"),
        ("c.json --points 4000000000 --tile 1", "tile"),
        ("c.json --points 9 --distribution 2d", "block-cyclic, 1d1d and planned"),
        ("c.json --points 9 --device cuda", "leave the flag out"),
        ("c.json --points 9 -o c.json", "this is an input"),
        ("c.json --points 9 --report c.json", "this is an input"),
        ("absent.json --points 9", "absent.json"),
    ],
)
def test_bad_usage_is_refused(yoke, words, cause):
    assert cause in yoke.refusal(f"geo plan {words}")


def test_a_plan_is_not_taken_for_a_cluster(yoke):
    yoke.run("geo plan c.json --points 3000 -o plan.json")
    assert "plan.json: is not a cluster file" in yoke.refusal("geo plan plan.json --points 3000")


@pytest.mark.parametrize("distribution", ["planned", "block-cyclic"])
def test_a_cluster_with_too_little_memory_fails_as_any_lack_of_memory_does(yoke, distribution):
    yoke.write("c.json", json.dumps(cluster_of(CPU_NODES | {"memory": "100M"})))
    words = f"geo plan c.json --points 30000 --distribution {distribution}"
    assert "of memory" in yoke.refusal(words, status=1)
