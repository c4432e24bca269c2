#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <zlib.h>

#include <yoke/io/graph_file.hpp>
#include <yoke/io/matrix_file.hpp>
#include <yoke/io/vertex_values.hpp>

#include "../core/entries.hpp"
#include "../support/test_data.hpp"
#include "scratch.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;
using io::GraphFile;
using io::ReadGraphOptions;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string market(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix " + kind + "\n" + body;
}

/// The arcs by their ids, such as "a>b b>c", or "a>b:2.5" with weights.
std::string arcs_of(const GraphFile& graph) {
  std::ostringstream text;
  for (const auto& [from, to, weight] : entries_of(graph.arcs)) {
    text << (text.tellp() > 0 ? " " : "") << graph.ids.text(from) << '>' << graph.ids.text(to);
    if (!graph.arcs.values.empty()) text << ':' << weight;
  }
  return text.str();
}

std::vector<std::string> ids_of(const GraphFile& graph) {
  std::vector<std::string> ids;
  for (Index vertex = 0; vertex < graph.ids.size(); ++vertex) {
    ids.push_back(graph.ids.text(vertex));
    EXPECT_EQ(graph.ids.find(ids.back()), vertex);
  }
  return ids;
}

class Reading : public WithFiles {
 protected:
  GraphFile graph(const std::string& bytes, const ReadGraphOptions& options = {},
                  const std::string& name = "g") {
    GraphFile read = io::read_graph(file(name, bytes), cpu, options);
    validate(read.arcs);
    return read;
  }

  std::string arcs(const std::string& bytes, const ReadGraphOptions& options = {}) {
    return arcs_of(graph(bytes, options));
  }

  std::string refusal(const std::string& bytes, const ReadGraphOptions& options = {}) {
    return message_of([&] { graph(bytes, options); });
  }

  Entries matrix(const std::string& bytes) {
    return entries_of(io::read_matrix(file("m", bytes), cpu).matrix);
  }

  std::string gzipped(const std::string& text) {
    gzFile stream = gzopen((folder / "z").c_str(), "wb");
    gzwrite(stream, text.data(), static_cast<unsigned>(text.size()));
    gzclose(stream);
    return content(folder / "z");
  }
};

using MatrixMarket = Reading;
using EdgeList = Reading;
using OtherFormats = Reading;
using VertexValues = Reading;
using ReferenceData = Reading;

TEST_F(MatrixMarket, AnEntryIsTheArcFromItsRowToItsColumn) {
  const GraphFile read = graph(market("coordinate real general", "4 4 2\n1 3 0.5\n3 2 7\n"));
  EXPECT_EQ(arcs_of(read), "1>3:0.5 3>2:7");
  EXPECT_THAT(ids_of(read), ElementsAre("1", "2", "3", "4"));
  EXPECT_TRUE(read.directed);
}

TEST_F(MatrixMarket, ASymmetricOneIsUndirectedAndItsLoopsStaySingle) {
  const GraphFile read = graph(market("coordinate pattern symmetric", "3 3 3\n2 1\n3 3\n2 1\n"));
  EXPECT_EQ(arcs_of(read), "1>2 2>1 3>3");
  EXPECT_FALSE(read.directed);
  EXPECT_EQ(read.listed_edges, 3);
  EXPECT_EQ(read.merged_edges, 1);
}

TEST_F(MatrixMarket, RectanglesArraysAndSkewStorageAreMatrices) {
  EXPECT_EQ(matrix(market("coordinate real general", "\n2 3 3\n 1  3 +1.5D2\n\n2 1 0\n1 3 1\n")),
            (Entries{{0, 2, 151}, {1, 0, 0}}));
  EXPECT_EQ(matrix(market("array real general", "2 3\n1\n2\n0\n4\n5\n0\n")),
            (Entries{{0, 0, 1}, {0, 2, 5}, {1, 0, 2}, {1, 1, 4}}));
  EXPECT_EQ(matrix(market("array integer skew-symmetric", "3 3\n1\n0\n3\n")),
            (Entries{{0, 1, -1}, {1, 0, 1}, {1, 2, -3}, {2, 1, 3}}));
}

TEST_F(MatrixMarket, ALargeSymmetricArrayKeepsItsPlacesAcrossChunks) {
  constexpr Index size = 600;
  std::string body = "600 600\n";
  for (Index column = 0; column < size; ++column) {
    for (Index row = column; row < size; ++row)
      body += std::to_string(1 + row * size + column) + "\n";
  }
  const Entries entries = matrix(market("array real symmetric", body));
  ASSERT_EQ(entries.size(), size * size);
  for (const auto& [row, column, value] : entries) {
    ASSERT_EQ(value, 1 + std::max(row, column) * size + std::min(row, column));
  }
}

TEST_F(MatrixMarket, EachFaultIsRefusedWithItsLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"3 3 2\n1 2 1\n1 4 1\n", "g:4: entry is in column 4, but the header declares 3 columns"},
      {"3 3 1\n0 2 1\n", "g:3: entry is in row 0, but Matrix Market counts from 1"},
      {"3 3 2\n1 2 1x\n1 3 1\n", "g:3: the value '1x' is not a number"},
      {"3 3 2\n1 2 nan\n1 3 1\n", "g:3: the value 'nan' is not a finite"},
      {"3 3 2\n1 2 -1e999\n1 3 1\n", "g:3: the value '-1e999' is not a finite"},
      {"3 3 2\n1 2 1\n1 3", "g:4: the value is missing; the file seems to be cut off"},
      {"3 3 3\n1 2 1\n1 3 1\n", "g:4: the file ends after 2 of the 3 entries"},
      {"3 3 1\n1 2 1\n% c\n1 3 1\n", "g:5: the header declares 1 entries"},
      {"3 3 1\n1 2 1 9\n", "g:3: this line has 4 fields"},
      {"3 4 0\n", "g:2: the matrix is 3 by 4, but a graph's must be square"},
      {"3 3 99999999999999\n1 2 1\n", "g:2: the header declares 99999999999999 entries"},
      {"9999999999 9999999999 1\n1 2 1\n", "g:2: the header declares 9999999999 rows"},
  };
  for (const auto& [body, message] : cases) {
    EXPECT_THAT(refusal(market("coordinate real general", body), {.weights = io::Weights::ignore}),
                HasSubstr(message));
  }
  EXPECT_THAT(refusal(market("coordinate complex general", "1 1 0\n")), HasSubstr("g:1: complex"));
  EXPECT_LT(cpu.memory().peak(), 1 << 20);
}

TEST_F(MatrixMarket, TheFirstOfSeveralFaultsInALargeFileIsTheOneNamed) {
  std::string body = "9 9 300000\n";
  for (int i = 0; i < 300'000; ++i) body += i % 100'000 == 99'999 ? "1 2 -3\n" : "1 2 3\n";
  EXPECT_THAT(
      refusal(market("coordinate real general", body), {.weights = io::Weights::non_negative}),
      HasSubstr("g:100002: the weight '-3' is negative"));
}

TEST_F(EdgeList, GapsInTheIdsAreNotVertices) {
  const GraphFile read = graph("100 9\n9 20\n");
  EXPECT_THAT(ids_of(read), ElementsAre("9", "20", "100"));
  EXPECT_EQ(read.arcs.rows, 3);
  EXPECT_EQ(read.ids.find("10"), std::nullopt);
}

TEST_F(EdgeList, IntegersOfAnySizeKeepEveryDigitAndTheirOrder) {
  EXPECT_THAT(ids_of(graph("9007199254740993 9007199254740992\n4294967296 -3\n"
                           "18446744073709551616 9223372036854775808\n-20 0\n")),
              ElementsAre("-20", "-3", "0", "4294967296", "9007199254740992", "9007199254740993",
                          "9223372036854775808", "18446744073709551616"));
}

TEST_F(EdgeList, OtherIdsAreExactText) {
  const std::string a = "0b6e1c9e-7c1d-4a53-9d0e-3f1f6f0a0001";
  const std::string b = "550e8400-e29b-41d4-a716-446655440000";
  EXPECT_EQ(arcs(b + "," + a + "\n" + a + "," + b + "\n"), a + ">" + b + " " + b + ">" + a);
  const GraphFile padded = graph("7 007\n10 7\n");
  EXPECT_THAT(ids_of(padded), ElementsAre("007", "10", "7"));
  EXPECT_THAT(padded.warnings, ElementsAre(HasSubstr("'007' is not a plain integer")));
  EXPECT_EQ(graph("7 8\n").ids.find("007"), std::nullopt);
  EXPECT_THAT(ids_of(graph("from,to\n#tag,\"a, \"\"b\"\"\"\n# remark\nx\"y,\"x\"\"y\"\n")),
              ElementsAre("#tag", "a, \"b\"", "x\"y"));
}

TEST_F(EdgeList, IdsThatAreAllWholeNumbersAreIntegersHoweverTheyAreSpelled) {
  const GraphFile read = graph("2 12.0\n12 1e+05\n-3.00 2.000000000000000000e+00\n0.0 100000\n");
  EXPECT_EQ(arcs_of(read), "-3>2 0>100000 2>12 12>100000");
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("'-3.00' is read as -3")));
  EXPECT_EQ(read.ids.find("12.0"), 3);
  EXPECT_EQ(arcs("1;2,0\n2;1\n"), "1>2 2>1");
  EXPECT_THAT(ids_of(graph("1 2\n", {.vertices = file("v", "1.0\n5.0\n")})),
              ElementsAre("1", "2", "5"));
}

TEST_F(EdgeList, AnIdThatMayHaveLostDigitsOrMeanMoreKeepsAllAsText) {
  for (const std::string id : {"1.5", "1.000", "1E5", "+7", "07.0", "1.23457e+11",
                               "1.0000000000000000001", "9007199254740993.0", "１２", "١٢"}) {
    const GraphFile read = graph("2 2.0\n2 3\n2 " + id + "\n");
    EXPECT_THAT(ids_of(read), testing::UnorderedElementsAre("2", "2.0", "3", id));
    EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("'" + id + "' is not a plain integer")));
  }
}

TEST_F(EdgeList, IdsInAnyScriptAreKeptAndAMessageIsAlwaysUtf8) {
  EXPECT_EQ(arcs("from,to\nМосква,東京\n東京,القاهرة\n"), "Москва>東京 東京>القاهرة");
  EXPECT_THAT(refusal("1 2 caf\xe9\n"), HasSubstr("'caf\\xE9'"));
  EXPECT_THAT(refusal("1 2 " + std::string(59, 'a') + "東京\n"), HasSubstr("a東...'"));
}

TEST_F(EdgeList, WhatMayBeMisreadIsRefusedWithTheOptionThatSettlesIt) {
  const std::pair<std::string, std::string> cases[] = {
      {"Quelle,Ziel\na,b\nb,c\n", "g:1: this row could be a header or an edge, as no other edge"},
      {"4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", "g:1: this row could be a header or an edge, as its"},
      {"1;2;800\n2;3;1.200\n", "g:2: in the weight '1.200', '.' may mark decimals or thousands"},
      {"0,1,0,1,1\n1,0,1,0,0\n", "unclear which of the 5 columns"},
      {"a b c\n1 2 3\n", "unclear which of the columns 'a', 'b', 'c'"},
      {"source,weight\nann,3\nbo,5\n", "unclear which of the columns 'source', 'weight'"},
      {"1,2,3\n2,3,0,5\n", "g:2: this row has 4 fields"},
  };
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT(refusal(bytes, {.weights = io::Weights::non_negative}), HasSubstr(message));
  }
  EXPECT_THAT(graph(cases[0].first, {.header = false}).warnings, IsEmpty());
  EXPECT_EQ(arcs("3 2\n1 2 7\n2 3 8\n", {.header = true}), "1>2:7 2>3:8");
}

TEST_F(EdgeList, UnclearWeightsWaitUntilTheyAreNeeded) {
  const GraphFile read = graph("from,to,miles\n1,2,7\n");
  EXPECT_EQ(arcs_of(read), "1>2");
  EXPECT_THAT(read.arcs.weight_error, HasSubstr("'miles'"));
  EXPECT_THAT(read.warnings, ElementsAre(read.arcs.weight_error));
}

TEST_F(EdgeList, RepeatsCanBeSummedLaterUnlessTheMatrixWasChanged) {
  GraphFile read = graph("1 2 5\n1 2 3\n");
  EXPECT_THAT(read.arcs.summed(read.arcs.fingerprint())->values.to_vector(), ElementsAre(8));
  read.arcs.values.data()[0] = 1;
  EXPECT_FALSE(read.arcs.summed(read.arcs.fingerprint()));
  EXPECT_FALSE(graph("1 2 5\n2 1 3\n").arcs.summed);
}

TEST_F(EdgeList, TheSidesOfABipartiteOneKeepTheirOrder) {
  EXPECT_THAT(ids_of(graph("10 9\n9 9\n", {.bipartite = true})),
              ElementsAre("left:9", "left:10", "right:9"));
  EXPECT_EQ(arcs("a a\n", {.directed = true, .bipartite = true}), "left:a>right:a");
}

TEST_F(EdgeList, OneGraphReadsAlikeHoweverItWasSaved) {
  std::string wide = "\xff\xfe";
  for (const char c : std::string("1\t2\t0.5\r\n2\t3\t4\r\n")) wide += {c, '\0'};
  const std::string forms[] = {
      "1 2 0.5\n2 3 4",
      "% a\n# b\n\n  1\t2   .5 # c\n\n2 3 4e0  \n\n",
      "1 2\t0.5\n2 3\t4\n",
      "1 2 0,5\n2 3 4\n",
      "1,2,0.5\r2,3,4\r",
      "\xef\xbb\xbfSource,Target,Weight\r\n1, 2, 0.5\r\n,,\r\n\"2\",\"3\",\"4\"\r\n",
      "sep=;\nfrom;to;cost\n1;2;0,5\n2;3;4\n",
      "Roads of 2024,,\n,,\nsrc,dst,length (km)\n1,2,0.5\n2,3,4\n",
      ",weight,target_id,source_id\n0,0.5,2,1\n1,4,3,2\n",
      "u|v|w\n1|2|0.5\n2|3|4\n",
      "from,to,note,weight\n1,2,\"two\nlines\",0.5\nfrom,to,note,weight\n2,3,,4\n",
      "\"from\" \"to\" \"cost\"\n\"1\" 1 2 0.5\n\"2\" 2 3 4\n",
      "\ufefffrom,to,w\n1,2,0.5\n\ufefffrom,to,w\n2,3,4\n",
      "1.000000000000000000e+00 2.000000000000000000e+00 5.000000000000000000e-01\n2 3 4\n",
      "1 -> 2 0.5\n2 -> 3 4\n",
      wide,
      gzipped("1 2 0.5\n2 ") + gzipped("3 4\n"),
  };
  for (const std::string& form : forms) EXPECT_EQ(arcs(form), "1>2:0.5 2>3:4") << form;
}

TEST_F(EdgeList, UnderAHeaderOnlyAWeightsNameMakesAWeight) {
  const std::string calls = "source,target,timestamp\n1,2,1700000000\n";
  EXPECT_EQ(arcs(calls), "1>2");
  EXPECT_EQ(arcs("# SRC DST TIME\n1 2 1700000000\n"), "1>2");
  EXPECT_EQ(arcs(calls, {.columns = {"target", "1", "Timestamp"}}), "2>1:1.7e+09");
  EXPECT_THAT(refusal(calls, {.columns = {"source", "sink"}}), HasSubstr("no column 'sink'"));
}

TEST_F(EdgeList, TheHeaderOptionSettlesADoubt) {
  EXPECT_EQ(arcs("u v\nv w\n"), "u>v v>w");
  EXPECT_EQ(arcs("u v\nv w\n", {.header = true}), "v>w");
  EXPECT_EQ(arcs("from to\nto a\n", {.header = false}), "from>to to>a");
}

TEST_F(EdgeList, RepeatsMergeByTheChosenRule) {
  const std::string edges = "1 2 5\n1 2 3\n2 1 7\n";
  EXPECT_EQ(arcs(edges), "1>2:3 2>1:7");
  EXPECT_EQ(arcs(edges, {.repeats = Repeats::max}), "1>2:5 2>1:7");
  EXPECT_EQ(arcs(edges, {.repeats = Repeats::count}), "1>2:2 2>1:1");
  EXPECT_EQ(arcs(edges, {.undirected = true, .repeats = Repeats::sum}), "1>2:15 2>1:15");
  EXPECT_EQ(arcs(edges, {.repeats = Repeats::sum, .weights = io::Weights::ignore}), "1>2 2>1");
  EXPECT_EQ(graph(edges, {.undirected = true}).merged_edges, 2);
}

TEST_F(EdgeList, AnUndirectedListOfBothDirectionsCountsEachEdgeOnce) {
  const ReadGraphOptions summed{.undirected = true, .repeats = Repeats::sum};
  const GraphFile read = graph("1 2 5\n2 2 1\n2 1 5\n", summed);
  EXPECT_EQ(arcs_of(read), "1>2:5 2>1:5 2>2:1");
  EXPECT_EQ(read.merged_edges, 0);
  const GraphFile rounded = graph("1 2 .1\n1 2 .2\n1 2 .3\n2 1 .3\n2 1 .2\n2 1 .1\n", summed);
  EXPECT_EQ(rounded.arcs.values.get(0), rounded.arcs.values.get(1));
}

TEST_F(EdgeList, AListOfVerticesAddsThoseInNoEdge) {
  EXPECT_THAT(ids_of(graph("1 2\n", {.vertices = file("v", "5\n1")})), ElementsAre("1", "2", "5"));
  EXPECT_THAT(ids_of(graph("a,b\n", {.vertices = file("v", "label,id\nx,New York\ny,a\n")})),
              ElementsAre("New York", "a", "b"));
  for (const char* frame : {",gene\n0,a\n1,c\n", "\"x\"\n\"1\" \"a\"\n\"2\" \"c\"\n"}) {
    EXPECT_THAT(ids_of(graph("a b\n", {.vertices = file("v", frame)})), ElementsAre("a", "b", "c"));
  }
  EXPECT_THAT(refusal("1 2\n", {.vertices = file("v", "1,2,3,4\n")}), HasSubstr("one id a row"));
}

TEST_F(EdgeList, EachFaultIsRefusedWithItsLineAndCause) {
  const std::string whole = gzipped("1 2\n2 3\n");
  const std::pair<std::string, std::string> cases[] = {
      {"1 2\n2 3\n3", "g:3: the target is missing; the file seems to be cut off"},
      {"1\t2\n\t3\n", "g:2: the source is missing"},
      {"1 2 1\n2 3\n", "g:2: the weight is missing"},
      {"1 2\n2 3 1\n", "g:2: this row has 3 fields, but the first row has 2"},
      {"1 2 abc\n2 3 1\n", "g:1: the weight 'abc' is not a number"},
      {"1 2 1\n2 3 inf\n3 4 1\n", "g:2: the weight 'inf' is not a finite"},
      {"1;2;1,234\n", "g:1: in the weight '1,234', ',' may mark decimals or thousands"},
      {"from,to\na,b\nParis, Texas,c\n", "g:3: this row has 3 fields, but the header has 2"},
      {"a,b\n\"c,d\n", "g:2: a quote is opened here and never closed"},
      {"from,to\n\"a,b\nc,d\n\"x,y\",z\n", "g:2: a quote is opened here and never closed"},
      {"# Nodes: 3 Edges: 5\n1 2\n2 3", "g:3: the file ends after 2 of the 5 edges"},
      {"<?xml version=\"1.0\"?>\n", "g:1: this is XML"},
      {"", "g:1: the file lists no edges"},
      {"1::2\n2::3\n", "g:1: the rows have one field, such as '1::2'"},
      {"a b {'weight': 'x'}\n", "g:1: the weight 'x' is not a number"},
      {"a b {}\nb c {'weight': 3\nc d {}\n", "g:2: '{'weight': 3' is not a whole dictionary"},
      {std::string("1\0 \0002\0", 6), "UTF-16 without a byte order mark"},
      {"from;to;w\n1;2;1.200,5\n", "without grouping thousands"},
      {"from;to;w\n1;2;(1.5)\n", "with a minus before it"},
      {"from;to;w\n1;2;１５\n", "with the digits 0 to 9"},
      {whole.substr(0, whole.size() - 1), "the gzip stream is cut off"},
      {whole + "rubbish", "the gzip stream is damaged"},
  };
  for (const auto& [bytes, message] : cases) EXPECT_THAT(refusal(bytes), HasSubstr(message));
  EXPECT_THAT(message_of([&] { io::read_graph(folder / "no", cpu); }),
              HasSubstr("no: cannot be opened"));
  EXPECT_THAT(message_of([&] { io::read_graph(folder, cpu); }), HasSubstr("is a folder"));
}

TEST_F(EdgeList, LargeOnesMatchAPlainReaderForEachKindOfId) {
  std::mt19937_64 random(1);
  const std::pair<std::string, std::uint64_t> kinds[] = {{"", 1}, {"", 99'999'999'977}, {"v", 3}};
  for (const auto& [prefix, stride] : kinds) {
    std::string text;
    std::map<std::pair<std::string, std::string>, double> expected;
    for (int line = 0; line < 60'000; ++line) {
      const std::string from =
          prefix + std::to_string((random() % 90'000 >> random() % 8) * stride);
      const std::string to = prefix + std::to_string(random() % 90'000 * stride);
      expected[{from, to}] += line;
      text.append(from).append(line % 7 == 0 ? "  " : " ").append(to).append(" ");
      text.append(std::to_string(line)).append(line % 1000 == 0 ? "\r\n\n# remark\n" : "\n");
    }
    const GraphFile read = graph(text, {.repeats = Repeats::sum});
    const std::vector<std::string> ids = ids_of(read);
    decltype(expected) found;
    for (const auto& [from, to, weight] : entries_of(read.arcs))
      found[{ids[from], ids[to]}] = weight;
    EXPECT_TRUE(found == expected) << prefix << stride;
  }
}

TEST_F(EdgeList, AQuotedLineBreakIsNotTakenForTheEndOfAChunk) {
  std::string text = "from,to,note\n";
  for (int i = 0; i < 50'000; ++i) text += "1,2,\"\n3,4\n5,6\n7,8\n9,10\n\"\n";
  EXPECT_EQ(arcs(text), "1>2");
}

TEST_F(EdgeList, AProgressCallbackCanCancel) {
  EXPECT_THROW(graph("1 2\n", {.progress = [](const Progress&) { return false; }}), Cancelled);
}

TEST_F(OtherFormats, DimacsCountsFromOneAndKeepsItsPromises) {
  EXPECT_EQ(arcs("c roads\np sp 3 2\nc\na 1 3 5\na 3 2 6\n"), "1>3:5 3>2:6");
  EXPECT_EQ(arcs("p edge 3 1\ne 1 3\n"), "1>3 3>1");
  EXPECT_THAT(refusal("p sp 3 2\na 1 4 5\na 1 2 5\n"),
              HasSubstr("g:2: arc ends at vertex 4, but the header declares 3 vertices"));
  EXPECT_THAT(refusal("p sp 3 2\na 1 2 5\n"),
              HasSubstr("g:2: the file ends after 1 of the 2 arcs"));
  EXPECT_THAT(refusal("p sp 3 1\na 1 2 5\n", {.vertices = "v"}), HasSubstr("its own vertices"));
}

TEST_F(OtherFormats, InMetisAnEmptyLineIsAVertex) {
  const GraphFile read = graph("% c\n3 1 011 2\n7 7 3 5\n7 7\n% c\n7 7 1 5\n", {}, "g.graph");
  EXPECT_EQ(arcs_of(read), "1>3:5 3>1:5");
  EXPECT_FALSE(read.directed);
  EXPECT_THAT(read.warnings, IsEmpty());
  const ReadGraphOptions metis{.format = io::GraphFormat::metis};
  EXPECT_EQ(arcs("3 1\n3\n\n1\n", metis), "1>3 3>1");
  EXPECT_THAT(refusal("3 2\n2 3\n", metis), HasSubstr("g:2: the file ends after 1 of the 3"));
  EXPECT_THAT(refusal("2 1\n2\n3\n", metis), HasSubstr("g:3: edge ends at vertex 3"));
  EXPECT_THAT(refusal("2 1\n2\n1\n1\n", metis), HasSubstr("g:4: this line is for vertex 3"));
  EXPECT_THAT(refusal("4000000000 1\n2\n1\n", metis), HasSubstr("g:1: the header declares"));
}

TEST_F(OtherFormats, NeighbourListsKeepVerticesWithoutNeighbours) {
  const GraphFile read = graph("1: 2 4\n9:\n2: 1", {.format = io::GraphFormat::adjacency});
  EXPECT_EQ(arcs_of(read), "1>2 1>4 2>1");
  EXPECT_THAT(ids_of(read), ElementsAre("1", "2", "4", "9"));
}

TEST_F(OtherFormats, NeighboursMayFollowAColonAndBeSetApartByCommas) {
  const ReadGraphOptions lists{.format = io::GraphFormat::adjacency};
  EXPECT_EQ(arcs("1: 2, 4\n9:\n2: 1\n4: 1,2\n", lists), "1>2 1>4 2>1 4>1 4>2");
  EXPECT_EQ(arcs("1 : 2 4\n2 : 1\n", lists), "1>2 1>4 2>1");
  EXPECT_EQ(arcs("go:1 go:2\n", lists), "go:1>go:2");
}

TEST_F(OtherFormats, AllTakeDecimalCommasAndIndicesWithAPoint) {
  EXPECT_EQ(arcs(market("coordinate real general", "2 2 1\n1.0 2.0e+00 0,5\n")), "1>2:0.5");
  EXPECT_EQ(arcs("p sp 2 1\na 1.0 2.0 0,5\n"), "1>2:0.5");
  EXPECT_EQ(arcs("2 1 1\n2.0 0,5\n1.0 0,5\n", {.format = io::GraphFormat::metis}),
            "1>2:0.5 2>1:0.5");
  EXPECT_THAT(refusal("p sp 2 1\na 1 2 1,234\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(refusal("p sp 2 1\na 1 1.5 1\n"), HasSubstr("'1.5' is not a whole number"));
}

TEST_F(OtherFormats, RaggedRowsAreRecognisedWithAWarning) {
  EXPECT_THAT(graph("1 2 4\n9\n2 1\n").warnings, ElementsAre(HasSubstr("lists of neighbours")));
  EXPECT_THAT(graph("4 3\n2 3 4\n1\n1\n1\n").warnings, ElementsAre(HasSubstr("METIS")));
}

TEST_F(VertexValues, AreFoundByIdAndAreZeroElsewhere) {
  const GraphFile read = graph("10 20\n20 30\n");
  const auto values = [&](const std::string& bytes) {
    return io::read_vertex_values(file("p", bytes), read.ids, cpu).to_vector();
  };
  EXPECT_THAT(values("30 2\n10 0.25\n10 0.25\n"), ElementsAre(0.5, 0, 2));
  EXPECT_THAT(values("note;value;id\nx;0,5;20\n"), ElementsAre(0, 0.5, 0));
  EXPECT_THAT(values("10\n30\n"), ElementsAre(1, 0, 1));
  EXPECT_THAT(io::read_vertex_values(file("p", "10 1\n20 -1\n"), read.ids, cpu, true).to_vector(),
              ElementsAre(1, -1, 0));
  const std::pair<std::string, std::string> cases[] = {
      {"10 1\n15 1\n", "p:2: the graph has no vertex '15'"},
      {"10 1\n20 -1\n", "p:2: the value -1 is negative"},
      {"10 x\n20 1\n", "p:1: the value 'x' is not a number"},
      {"id,value\n10,\n", "p:2: the value is missing"},
      {"10 0\n", "p:1: no vertex has a value above 0"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(message_of([&] { values(each.first); }), HasSubstr(each.second));
  }
}

TEST_F(VertexValues, AndPartsAreReadFromTablesOfTheSameForms) {
  const GraphFile read = graph("10 20\n20 30\n");
  for (const char* form :
       {"10 1\n20 0\n30 2\n", "10.0,1.0\n20.0,0.0\n30.0,2.0\n",
        "Of March\n\nid;n\n10;1\n20;0\n30;2\n", "n,Node\n1,10\n0,20\n2,30\n",
        ",gene,n\n0,10,1\n1,20,0\n2,30,2\n", "value,part,id\n1,1,10\n0,0,20\n2,2,30\n"}) {
    const fs::path path = file("p", form);
    EXPECT_THAT(io::read_vertex_values(path, read.ids, cpu).to_vector(), ElementsAre(1, 0, 2))
        << form;
    EXPECT_THAT(io::read_partition(path, read.ids, 3, cpu).to_vector(), ElementsAre(1, 0, 2))
        << form;
  }
  for (const char* list : {"1.000000000000000000e+00\n0.0e+00\n2\n", "part\n1\n0\n2\n"}) {
    EXPECT_THAT(io::read_partition(file("p", list), read.ids, 3, cpu).to_vector(),
                ElementsAre(1, 0, 2));
  }
}

TEST_F(VertexValues, AListOfIdsMayHaveBlanksInThem) {
  const GraphFile read = graph("from,to\nBoston,New York\nNew York,Salem\n");
  EXPECT_THAT(io::read_vertex_values(file("p", "New York\nSalem\n"), read.ids, cpu).to_vector(),
              ElementsAre(0, 1, 1));
}

/// The rows of a table of expected values, each split at its tabs.
std::vector<std::vector<std::string>> expected_rows(const fs::path& path) {
  std::vector<std::vector<std::string>> rows;
  std::ifstream table(path);
  std::string line;
  for (std::getline(table, line); std::getline(table, line);) {
    std::istringstream fields(line);
    rows.emplace_back(std::istream_iterator<std::string>(fields),
                      std::istream_iterator<std::string>());
  }
  EXPECT_FALSE(rows.empty()) << path;
  return rows;
}

TEST_F(ReferenceData, RealGraphsAndMatricesHaveTheirPublishedSizes) {
  YOKE_SKIP_WITHOUT_DATA();
  for (const auto& row : expected_rows(data_folder() / "graph/expected.tsv")) {
    const GraphFile read = io::read_graph(data_folder() / "graph" / row[0], cpu);
    EXPECT_EQ(read.ids.size(), std::stoul(row[2])) << row[0];
    EXPECT_EQ(read.listed_edges, std::stoul(row[3])) << row[0];
    EXPECT_THAT(read.warnings, IsEmpty());
  }
  for (const auto& row : expected_rows(data_folder() / "sparse/expected.tsv")) {
    const Csr<double> read = io::read_matrix(data_folder() / "sparse" / row[0], cpu).matrix;
    EXPECT_EQ(read.rows, std::stoul(row[1])) << row[0];
    EXPECT_EQ(read.cols, std::stoul(row[2])) << row[0];
    EXPECT_EQ(read.entries(), std::stoul(row[3])) << row[0];
  }
}

TEST_F(ReferenceData, TheFormatSamplesAllHoldOneDirectedGraph) {
  YOKE_SKIP_WITHOUT_DATA();
  const auto arcs_in = [&](const std::string& name, int first_id) {
    const GraphFile read = io::read_graph(data_folder() / "graph/mtx" / name, cpu);
    std::set<std::pair<int, int>> pairs;
    const auto number = [&](Index vertex) { return std::stoi(read.ids.text(vertex)) - first_id; };
    for (const auto& [from, to, weight] : entries_of(read.arcs)) {
      if (from != to) pairs.emplace(number(from), number(to));
    }
    return pairs;
  };
  const auto expected = arcs_in("4.el", 0);
  EXPECT_EQ(expected.size(), 53);
  EXPECT_EQ(arcs_in("4.wel", 0), expected);
  for (const char* name : {"4.gr", "4.graph", "4w.graph", "4.mtx", "4w.mtx"}) {
    EXPECT_EQ(arcs_in(name, 1), expected) << name;
  }
}

TEST_F(ReferenceData, InvalidMatricesAreRefusedWithALine) {
  YOKE_SKIP_WITHOUT_DATA();
  for (const auto& entry : fs::directory_iterator(data_folder() / "sparse/format/invalid")) {
    const fs::path& path = entry.path();
    EXPECT_THAT(message_of([&] { io::read_matrix(path, cpu); }), ContainsRegex("mtx:[0-9]+: "))
        << path;
  }
}

TEST_F(ReferenceData, SymmetricStorageEqualsItsExpansion) {
  YOKE_SKIP_WITHOUT_DATA();
  const auto read = [&](const std::string& name) {
    return entries_of(
        io::read_matrix(data_folder() / "sparse/format" / (name + ".mtx"), cpu).matrix);
  };
  for (const std::string name :
       {"symmetry/coordinate_symmetric_row", "symmetry/coordinate_skew_symmetric_row",
        "symmetry/coordinate_pattern_symmetric_row", "symmetry/coordinate_hermitian_real_row",
        "symmetry_array/array_symmetric", "symmetry_array/array_skew-symmetric"}) {
    EXPECT_EQ(read(name), read(name + "_general")) << name;
  }
}

}  // namespace
}  // namespace yoke::test
