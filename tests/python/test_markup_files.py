"""GraphML and GML."""

import networkx as nx
import pytest

import yoke
from yoke import Graph

KEY = '<key id="w" for="edge" attr.name="{}"><default>{}</default></key>'
NODES = '<node id="a"/>\n<node id="b"/>\n<node id="c"/>\n'
GML_NODES = "node [ id 1 ]\nnode [ id 2 ]\n"


def graphml(body, keys="", default=' edgedefault="directed"'):
    return f"<graphml>{keys}<graph{default}>\n{NODES}{body}</graph></graphml>"


@pytest.fixture
def read(tmp_path):
    def call(text, **options):
        (tmp_path / "g").write_text(text, encoding="utf-8")
        return Graph.read(tmp_path / "g", **options)

    return call


def edges(graph):
    return [tuple(row) for row in graph.to_pandas().itertuples(index=False)]


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml])
@pytest.mark.parametrize("directed", [False, True])
def test_what_networkx_writes_is_read_back(tmp_path, write, directed):
    plain = nx.relabel_nodes(nx.gnm_random_graph(30, 40, 1, directed), 'é & "{}" <'.format)
    for index, (_, _, data) in enumerate(plain.edges(data=True)):
        data["weight"] = index / 4 if index % 2 else index
    marked = plain.copy()
    nx.set_node_attributes(marked, 3.5, "weight")
    nx.set_edge_attributes(marked, "road", "kind")
    write(marked, tmp_path / "g.gz")
    found = Graph.read(tmp_path / "g.gz").to_networkx()
    assert found.is_directed() == directed
    assert nx.utils.graphs_equal(found, plain)


def test_graphml_has_defaults_groups_and_edges_of_both_kinds(read):
    body = """<node id="d"><graph edgedefault="undirected"><node id="e"/>
              <edge source="e" target="a"><data key="w"> 4 </data></edge></graph></node>
              <edge source="a" target="b"/><edge source="b" target="c" directed="false"/>"""
    text = graphml(body, KEY.format("length", 2))
    expected = [("a", "b", 2), ("a", "e", 4), ("b", "c", 2), ("c", "b", 2), ("e", "a", 4)]
    assert (edges(read(text)), read(text).vertices) == (expected, 5)
    assert read(text, directed=True).arcs == 3
    assert not read(text, columns=["source", "target"]).weighted

    text = graphml('<edge source="a" target="b"/>', KEY.format("km", 2))
    assert read(text, columns=["source", "target", "km"]).sssp("a")["b"] == 2
    with pytest.raises(yoke.InputError, match="whether the column 'km'"):
        read(text).sssp("a")


def test_gml_names_vertices_by_their_labels_only_if_all_differ(read):
    text = """Creator "me" # a comment
              graph
              [ node [ id 10 label "x" graphics [ w 1 ] ] node [ id 9 label "{}" ]
                edge [ source 9 target 10 value 2.5 ] ]"""
    assert edges(read(text.format("y"))) == [("x", "y", 2.5)]
    with pytest.warns(yoke.ResultWarning, match="g:3: .*named by their ids"):
        assert edges(read(text.format("x"))) == [(9, 10, 2.5)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (graphml('<edge source="a" target="z"/>'), "g:5: .*no node has that id"),
        (graphml('<edge source="a"/>'), "g:5: .*no target"),
        (graphml('<node id="a"/>'), "g:5: an earlier node"),
        (graphml("<hyperedge/>"), "g:5: a <hyperedge>"),
        (graphml("</graph><graph>"), "g:5: .*second graph"),
        (graphml("") * 2, "g:5: more follows"),
        (graphml("")[:-12], "g:5: .*cut off"),
        (graphml('<edge source="a" target="b"/>', default=""), "g:5: .*--undirected"),
        (graphml('<edge source="a" target="b" directed="maybe"/>'), "g:5: .*true or false"),
        (graphml('<edge source="a" target="b"><data key="w">1</data></edge>'), "g:5: no <key>"),
        (graphml('<edge source="a" target="b"/>', KEY.format("weight", "1,5")), "g:1: .*'1,5'"),
        (f"graph [ {GML_NODES} edge [ source 1 target 3 ] ]", "g:3: .*no node has that id"),
        (f"graph [ {GML_NODES} edge [ source 1 target 2 ]", "g:1: .*cut off"),
        (f"graph [ {GML_NODES} edge [ source 1 target ] ]", "g:3: .*no value"),
        (f"graph [ {GML_NODES} edge [ source 1 source 2 ] ]", "g:3: .*one number"),
        (f"graph [ {GML_NODES} edge [ source 1 target 2 weight 1 weight 2 ] ]", "g:3: .*second"),
        (f"graph [ {GML_NODES} edge [ source 1 target 2 weight NAN ] ]", "g:3: .*finite"),
        (f"graph [ {GML_NODES} ] edge [ source 1 target 2 ]", "g:3: .*outside"),
        (f'graph [ {GML_NODES} node [ label "a ] ]', "g:3: .*never closed"),
        (f"graph [ {GML_NODES} directed 2 ]", "g:3: .*0 or 1"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(read, text, words):
    with pytest.raises(yoke.InputError, match=words):
        read(text)


@pytest.mark.parametrize("kind", ["graphml", "gml"])
def test_the_names_that_igraph_writes_are_the_ids(tmp_path, kind):
    igraph = pytest.importorskip("igraph")
    theirs = igraph.Graph.TupleList([("Oslo", "Rome", 3.0), ("Rome", "A & B", 4.0)], weights=True)
    getattr(theirs, f"write_{kind}")(str(tmp_path / "g"))
    assert Graph.read(tmp_path / "g").sssp("Oslo")["A & B"] == 7


def test_a_name_does_not_replace_an_id_of_graphml_that_is_one(tmp_path):
    theirs = nx.Graph([("OSL", "FCO")])
    nx.set_node_attributes(theirs, {"OSL": "Oslo", "FCO": "Rome"}, "name")
    nx.write_graphml(theirs, tmp_path / "g")
    assert sorted(Graph.read(tmp_path / "g").ids) == ["FCO", "OSL"]
