// The files that users give: graphs, matrices, tables and JSON.

#include <string>
#include <tuple>
#include <vector>

#include <zip.h>

#include <yoke/core/size.hpp>
#include <yoke/geo/cluster.hpp>
#include <yoke/geo/fit/checkpoint.hpp>
#include <yoke/geo/model_file.hpp>
#include <yoke/geo/plan.hpp>
#include <yoke/io/graph_file.hpp>
#include <yoke/io/matrix_file.hpp>
#include <yoke/io/sheet.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/vertex_values.hpp>

#include "fuzzer.hpp"

namespace yoke::test {
namespace {

using Path = std::filesystem::path;
using io::GraphFormat;

/// What is read must be a graph that the algorithms can trust.
void read_sound_graph(const Path& path, const Device& cpu, const io::ReadGraphOptions& options) {
  const io::GraphFile graph = io::read_graph(path, cpu, options);
  EXPECT_NO_THROW(validate(graph.arcs));
  ASSERT_EQ(graph.arcs.rows, graph.ids.size());
  for (Index vertex = 0; vertex < std::min<Index>(graph.ids.size(), 20); ++vertex) {
    EXPECT_EQ(graph.ids.find(graph.ids.text(vertex)), vertex);
  }
}

void read_sound_matrix(const Path& path, const Device& cpu) {
  const io::MatrixFile read = io::read_matrix(path, cpu);
  EXPECT_NO_THROW(validate(read.matrix));
}

TEST_F(Parsers, EdgeListsSurviveDamage) {
  const Samples samples{
      "# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n123456789012\t1\n",
      "1 2 0.5 17\n2 3 4e0 18\n3 1 1 19\n",
      "Roads,,\n,weight,target_id,source_id\n0,0.5,2,1\n1,4,3,2\n",
      "sep=;\nfrom;to;cost\n1.0;2;0,5\n2;1e+05;4\n",
      "\"a\" \"b\"\n\"1\" 5 7\n\"2\" 7 9\n",
      "from,to\n#tag,\"a, \"\"b\"\"\"\nx,y\n",
      "a -> b\nb -> d\nd -> e\n",
      "4 3\n2 3 4\n1\n1\n1\n"};
  fuzz_file(samples, [&](const Path& path) { read_sound_graph(path, cpu, {}); });
  fuzz_file({samples[2], "weight;source_id;x\n1;a;b\n"}, [&](const Path& path) {
    read_sound_graph(path, cpu,
                     {.undirected = true, .header = true, .columns = {"2", "3", "weight"}});
  });
}

TEST_F(Parsers, EncodingsAndCompressionsSurviveDamage) {
  using io::detail::compress_member, io::detail::Compression;
  const std::string text = "1 2 3\r\n2 3 4\r\n3 1 5\r\n";
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  const std::string gzip = compress_member(text, Compression::gzip);
  const std::string zstd = compress_member(text, Compression::zstd);
  fuzz_file({wide, "\xef\xbb\xbf" + text, "1 2\r2 3\r\x1a", gzip + gzip, zstd + zstd},
            [&](const Path& path) { read_sound_graph(path, cpu, {}); });
}

TEST_F(Parsers, NeighbourListsSurviveDamage) {
  fuzz_file({"1: 2 4\n9:\n2 : 1", "a: b, c\nb: \"c\"\"\", a\nc:\n"}, [&](const Path& path) {
    read_sound_graph(path, cpu, {.format = GraphFormat::adjacency});
  });
}

TEST_F(Parsers, GraphmlAndGmlSurviveDamage) {
  fuzz_file(
      {R"(<?xml version="1.0"?><graphml><key id="w" for="edge" attr.name="weight">
<default>2</default></key><graph edgedefault="directed"><node id="a&amp;"/><node id="7">
<graph edgedefault="undirected"><node id="c"/><edge source="c" target="7"/></graph></node>
<edge source="a&amp;" target="c"><data key="w">1.5</data></edge></graph></graphml>)"},
      [&](const Path& path) { read_sound_graph(path, cpu, {.format = GraphFormat::graphml}); });
  fuzz_file({"graph [ directed 1 # c\n node [ id 1 label \"a&#233;&quot;\" g [ x 1 ] ]\n"
             "node [ id 2 label \"b\" ] edge [ source 1 target 2 value 3 directed 0 ] ]",
             "Creator \"x\"\ngraph\n[ node [ id 5 ] edge [ source 5 target 5 weight 1e2 ] ]"},
            [&](const Path& path) { read_sound_graph(path, cpu, {}); });
}

TEST_F(Parsers, DimacsSurvivesDamage) {
  fuzz_file(
      {"c roads\np sp 3 3\na 1 3 5\na 3 2 6\na 2 2 1\n", "p edge 3 2\ne 1 3\ne 2 3\n"},
      [&](const Path& path) { read_sound_graph(path, cpu, {.format = GraphFormat::dimacs}); });
}

TEST_F(Parsers, MetisSurvivesDamage) {
  fuzz_file({"% c\n3 1 011 2\n7 7 3 5\n7 7\n7 7 1 5\n", "4 2\n2 3\n1\n1\n\n"},
            [&](const Path& path) { read_sound_graph(path, cpu, {.format = GraphFormat::metis}); });
}

TEST_F(Parsers, MatrixMarketSurvivesDamage) {
  const std::string banner = "%%MatrixMarket ";
  fuzz_file({banner + "matrix coordinate real general\n2 3 3\n1 3 1.5\n2 1 0\n1 3 1D1\n",
             banner + "matrix coordinate pattern symmetric\n3 3 3\n2 1\n3 3\n3 1\n",
             banner + "matrix coordinate integer skew-symmetric\n3 3 2\n2 1 4\n3 1 5\n",
             banner + "matrix array real general\n2 2\n1\n2\n0\n4\n",
             banner + "matrix array real skew-symmetric\n3 3\n1\n0\n3\n",
             banner + "vector coordinate real general\n3 1\n2 7\n"},
            [&](const Path& path) { read_sound_matrix(path, cpu); });
}

constexpr std::string_view member_mark = "\xfe\xed";

std::string npy(const std::string& name, const std::string& type, const std::string& shape,
                const std::string& data) {
  const std::string header = "{'descr': '" + type + "', 'shape': (" + shape + ")}";
  return name + ".npy\x93NUMPY\1" + '\0' + static_cast<char>(header.size()) + '\0' + header + data +
         std::string(member_mark);
}

/// Zips the members that `npy` makes, so that damage in them is not stopped by a checksum.
void zip_members(std::string_view members, const Path& path) {
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (std::size_t end = 0; (end = members.find(member_mark)) != std::string_view::npos;) {
    const std::size_t start = std::min(members.find('\x93'), end);
    const std::string name(members.substr(0, start));
    zip_source_t* const source = zip_source_buffer(archive, &members[start], end - start, 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_OVERWRITE);
    if (index < 0) zip_source_free(source);
    if (index >= 0 && end % 4 != 0) zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    members.remove_prefix(end + member_mark.size());
  }
  if (zip_close(archive) != 0) zip_discard(archive);
}

TEST_F(Parsers, NpzSurvivesDamage) {
  const std::string common =
      npy("shape", "|u1", "2,", "\3\3") + npy("data", ">i2", "2,", "\1\2\3\4");
  const std::string compressed =
      npy("indices", "|i1", "2,", "\1\2") + npy("indptr", "|u1", "4,", {0, 1, 1, 2});
  const Samples samples{
      npy("format", "|S3", "", "csr") + common + compressed,
      npy("format", "|S3", "", "csc") + common + compressed,
      npy("format", "|S3", "", "coo") + common + npy("coords", "|u1", "2, 2", "\1\2\2\1")};
  const Path archive = folder / "archive";
  zip_members(samples[0], archive);
  fuzz_file({content(archive)}, [&](const Path& path) { read_sound_graph(path, cpu, {}); });
  fuzz_bytes(samples, [&](std::string_view members) {
    zip_members(members, archive);
    read_sound_matrix(archive, cpu);
  });
  // A graph takes sorted rows by a way of its own.
  fuzz_bytes({samples[0]}, [&](std::string_view members) {
    zip_members(members, archive);
    read_sound_graph(archive, cpu, {});
  });
}

TEST_F(Parsers, TablesOfVerticesSurviveDamage) {
  const Path edges = file("edges", "1,2\n2,New York\n");
  const io::VertexIds ids = io::read_graph(edges, cpu).ids;
  fuzz_file({"label,id\nx,7\ny,\"a\"\"\"\n", ",gene\n0,a\n1,b\n", "5\n1\n"},
            [&](const Path& path) { read_sound_graph(edges, cpu, {.vertices = path}); });
  fuzz_file({"note;value;id\nx;0,5;2\n", "1 2\n2 0.5\n", "New York\n1\n"},
            [&](const Path& path) { io::read_vertex_values(path, ids, cpu); });
  fuzz_file({"0\n1\n1.0\n", "part,id\n0,1\n1,2\n1,New York\n"},
            [&](const Path& path) { io::read_partition(path, ids, 2, cpu); });
}

TEST_F(Parsers, SheetsSurviveDamage) {
  fuzz_file(
      {"Title\n\nx,y,z\n1,2.5,NA\n# c\n,,\n\"4\",5,-9999\n7,8,9\n", "x;y;z\n1,5;2;3\n1,234;5;\n",
       "\"x\" \"y\"\n\"1\" 2 3\n\"2\" 4 5\n", "# x y z\n1 2 3\n4 5 6\n"},
      [&](const Path& path) {
        const io::Sheet sheet(path, cpu, {{"x", "y", "z"}, {"-9999", "nd"}});
        EXPECT_EQ(sheet.numbers(sheet.column("x")).size(), sheet.rows());
        std::ignore = sheet.numbers(sheet.column_names().size() - 1);
      });
}

TEST_F(Parsers, ModelsSurviveDamage) {
  fuzz_file({R"({"version":1,"variance":1.4,"range":4,"smoothness":1.5,"nugget":0,"trend":"none",
"coordinates":["x",[246]],"value":"z","points":9,"fingerprint":"0f","at_bound":["nugget"],
"coefficients":[{"term":"a","estimate":1,"standard_error":2}],"standard_errors":{"range":1}})"},
            geo::read_model);
}

TEST_F(Parsers, CheckpointsSurviveDamage) {
  using geo::detail::fitting::Checkpoint;
  geo::FitOptions options;
  options.checkpoint = folder / "input";
  Checkpoint(options, {}, geo::Method::exact, 7).add({.points = 5, .parameters = {1, 1, 1, 1}});
  options.resume = true;
  fuzz_file({content(options.checkpoint)}, [&](const Path&) {
    Checkpoint(options, {}, geo::Method::exact, 7)
        .replay({.points = 5, .parameters = {1, 1, 1, 1}});
  });
}

TEST_F(Parsers, ClustersSurviveDamage) {
  fuzz_file({R"({"version":1,"tile":10,"network_bytes_per_second":25e9,"nodes":[{"count":2,
"memory":"5G","workers":[{"count":2,"seconds":{"generate":0.2,"gemm":1}}]}]})"},
            geo::read_cluster);
}

TEST_F(Parsers, PlansSurviveDamage) {
  fuzz_file({R"({"format":"yoke-geo-plan","version":1,"points":3,"tile":2,"distribution":"1d1d",
"lp_objective":1,"lp_seconds":1,"predicted_seconds":1,"block_cyclic_seconds":null,"transfers":0,
"transfers_lower_bound":0,"nodes":[{"name":"a","generated_tiles":3,"factorised_tiles":3,"bytes":1}],
"generation":[[0],[0,0]],"factorisation":[[0],[0,0]]})"},
            geo::read_plan);
}

TEST_F(Parsers, SizesSurviveDamage) {
  fuzz_bytes({"300M", "1.5 GiB", "25e9"},
             [](std::string_view text) { EXPECT_NE(bytes_of_size(text), 0U); });
}

}  // namespace
}  // namespace yoke::test
