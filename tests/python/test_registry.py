"""Every algorithm in the library's registry is a method, a command and a stub, and they agree."""

import ast
import csv
import doctest
import inspect
import json
import math
from pathlib import Path

import networkx as nx
import pytest

import yoke
from yoke import _core

ALGORITHMS = {algorithm.name: algorithm for algorithm in _core.algorithms()}
EDGES = "a b 0.5\nb c 1.5\nc a 2\nc d 1\nd c 0.75\nd d 1.25\na b 1.75\ne f 1\n"


def samples_for(parameter):
    """Values to try, each as Python takes it and as the command does."""
    return {
        "flag": [(not parameter.default, "")],
        "vertex": [("c", "c")],
        "vertices": [("a", "a"), (["b", "e"], "b,e")],
        "pairs": [([("a", "d"), ("b", "a")], "pairs.csv")],
        "choice": [(word, word) for word in parameter.choices],
        "counts": [([2, -1], "2,-1")],
        "count": [(3, "3")] if parameter.is_required else [],
    }.get(parameter.type.name, [])


def ways_to_call(algorithm):
    required = {each: samples_for(each)[0] for each in algorithm.parameters if each.is_required}
    yield required
    for each in algorithm.parameters:
        for sample in samples_for(each)[each.is_required :] if not each.qualifies else []:
            yield required | {each: sample}


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_method_gives_what_the_command_writes(tmp_path, command, device, name):
    algorithm = ALGORITHMS[name]
    (tmp_path / "g.txt").write_text(EDGES)
    (tmp_path / "pairs.csv").write_text("source,target\na,d\nb,a\n")
    graph = yoke.Graph.read(tmp_path / "g.txt", device=device)
    for way in ways_to_call(algorithm):
        words = " ".join(f"{each.flag} {text}" for each, (_, text) in way.items())
        printed = json.loads(command(f"graph {name} g.txt --device cpu --json -o t.csv {words}"))
        with (tmp_path / "t.csv").open(newline="") as file:
            header, *rows = csv.reader(file)
        found = getattr(graph, algorithm.call)(**{each.name: way[each][0] for each in way})
        assert found.facts == {key: pytest.approx(printed[key]) for key in found.facts}, words
        table = found.to_arrow().to_pydict()
        assert list(table) == header
        for row, cells in zip(zip(*table.values(), strict=True), rows, strict=True):
            for value, cell in zip(row, cells, strict=True):
                if value is None or isinstance(value, str):
                    assert (value or "NA") == cell, words
                elif math.isnan(value):  # Only the command's table has distances off the path.
                    assert row[0] not in found.path, words
                else:
                    number = float("inf") if value == -1 and cell == "inf" else value
                    assert number == pytest.approx(float(cell)), words


@pytest.mark.parametrize("name", ALGORITHMS)
def test_the_method_has_a_signature_a_stub_and_an_example_that_runs(name):
    algorithm = ALGORITHMS[name]
    method = getattr(yoke.Graph, algorithm.call)
    names = ["self", *(each.name for each in algorithm.parameters), "progress"]
    assert list(inspect.signature(method).parameters) == names

    stubs = ast.parse(Path(_core.__file__).with_name("_algorithms.pyi").read_text())
    stub = next(node for node in ast.walk(stubs) if getattr(node, "name", "") == algorithm.call)
    assert [each.arg for each in stub.args.args + stub.args.kwonlyargs] == names

    example = doctest.DocTestParser().get_doctest(method.__doc__, {"yoke": yoke}, name, None, 0)
    assert doctest.DocTestRunner().run(example) == (0, 2)


@pytest.mark.parametrize(
    "call",
    [
        lambda graph: graph.bfs(),
        lambda graph: graph.bfs(1, True),
        lambda graph: graph.bfs(1, source=1),
        lambda graph: graph.kcore(damping=0.5),
        lambda graph: graph.pagerank(damping=None),
    ],
)
def test_a_wrong_call_is_a_type_error(call):
    with pytest.raises(TypeError):
        call(yoke.Graph.from_edges([1], [2]))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("parts", [1, 3])
def test_degrees_are_those_of_networkx(device, kind, parts):
    plain = nx.gnm_random_graph(40, 150, seed=2, directed=kind is nx.DiGraph)
    plain.add_edges_from([(3, 3), (9, 9)])
    for index, (_, _, data) in enumerate(plain.edges(data=True)):
        data["weight"] = index % 9 - 2.5
    where = device if device == "cpu" else "cuda:" + ",".join("0" * parts)
    graph = yoke.Graph.from_networkx(plain, device=where, parts=parts)
    assert graph.degree() == dict(plain.degree)
    assert graph.degree(weighted=True) == dict(plain.degree(weight="weight"))
