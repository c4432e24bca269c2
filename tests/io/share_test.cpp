// Parts that read a file together must get exactly what one reader gets, or its very message.

#include <functional>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <yoke/io/formats/part_readers.hpp>
#include <yoke/io/formats/part_writers.hpp>
#include <yoke/io/streams/compression.hpp>
#include <yoke/io/streams/reader_group.hpp>

#include "../core/row_blocks.hpp"
#include "scratch.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;
using io::ReadGraphOptions;
using io::detail::ReaderGroup;
using testing::Each;
using testing::HasSubstr;

constexpr int part_counts[] = {1, 2, 3, 5, 8};
/// So many lines of so many bytes give each of 8 parts a chunk, and are still quick to read.
constexpr int many = 9000;
constexpr std::size_t width = 500;
constexpr unsigned vertices = 300;

struct Edge {
  int line;
  unsigned from;
  unsigned to;
  double weight;
};

/// `count` lines about random edges, which often repeat, padded with blanks.
std::string lines(const std::function<std::string(Edge)>& format_block, int count = many,
                  const std::string& line_end = "\n") {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto draw = [&] { return static_cast<unsigned>(random() % vertices) + 1; };
  std::string text;
  for (int line = 0; line < count; ++line) {
    const std::string row = format_block({line, draw(), draw(), draw() / 7.0});
    text += fmt::format("{:<{}}{}", row, width, line_end);
  }
  return text;
}

std::string pair(Edge edge) { return fmt::format("{} {}", edge.from, edge.to); }
std::string triple(Edge edge) { return fmt::format("{} {}", pair(edge), edge.weight); }

/// Entries in both triangles. A pair whose ends sum to an even number is listed on both sides, on
/// lines that are half of the file apart.
std::string mirrored_lines(double sign) {
  const auto lower = [](Edge edge) {
    return triple({0, std::max(edge.from, edge.to), std::min(edge.from, edge.to), edge.weight});
  };
  const auto mixed = [&](Edge edge) {
    if ((edge.from + edge.to) % 2 == 1) return lower({0, edge.from, edge.to, edge.weight / 3});
    return triple(
        {0, std::min(edge.from, edge.to), std::max(edge.from, edge.to), sign * edge.weight});
  };
  return lines(lower, many / 2) + lines(mixed, many / 2);
}

std::string market(const std::string& kind, int entries = many) {
  return fmt::format("%%MatrixMarket matrix coordinate {0}\n% note\n{1} {1} {2}\n", kind, vertices,
                     entries);
}

/// A ring of `many` vertices, without its header.
std::string metis_ring() {
  return lines([](Edge edge) {
    return fmt::format("{} {}", (edge.line + 1) % many + 1, (edge.line + many - 1) % many + 1);
  });
}

std::vector<std::string> ids_as_text(const io::GraphFile& graph) {
  std::vector<std::string> ids(graph.ids.size());
  for (Index vertex = 0; vertex < ids.size(); ++vertex) ids[vertex] = graph.ids.text(vertex);
  return ids;
}

void expect_facts_of(const io::GraphFile& whole, const io::GraphShare& share) {
  EXPECT_EQ(share.file.directed, whole.directed);
  EXPECT_EQ(share.file.ids.are_integers(), whole.ids.are_integers());
  EXPECT_TRUE(ids_as_text(share.file) == ids_as_text(whole));
  EXPECT_EQ(share.file.listed_edges, whole.listed_edges);
  EXPECT_EQ(share.file.merged_edges, whole.merged_edges);
  EXPECT_EQ(share.file.warnings, whole.warnings);
  EXPECT_EQ(share.all_arcs, whole.arcs.entries());
  EXPECT_EQ(share.weighted, !whole.arcs.values.empty());
}

class Shares : public WithFiles {
 protected:
  void in_each_part(int parts, const std::function<void(const ReaderGroup&)>& body) const {
    Group::of_parts(cpu, parts).run([&](detail::Communicator& link) { body(ReaderGroup(link)); });
  }

  /// Returns the graph as one reader gets it.
  io::GraphFile expect_same(const std::string& name, const std::string& bytes,
                            const ReadGraphOptions& options = {}) const {
    const fs::path path = file(name, bytes);
    io::GraphFile whole = io::read_graph(path, cpu, options);
    for (const int parts : part_counts) {
      SCOPED_TRACE(fmt::format("{} in {} parts", name, parts));
      std::vector<io::GraphShare> shares(parts);
      in_each_part(parts, [&](const ReaderGroup& readers) {
        io::GraphShare& share = shares[readers->rank()];
        share = io::detail::read_graph_part(path, readers, options);
        if (share.id_starts.empty()) return;
        share.file.ids =
            io::detail::SharedIds{share.file.ids, share.id_starts, readers.link()}.gather();
      });
      std::vector<RowBlock<double>> blocks;
      for (io::GraphShare& share : shares) {
        expect_facts_of(whole, share);
        blocks.push_back(std::move(share.arcs));
      }
      expect_blocks_of(whole.arcs, blocks);
    }
    return whole;
  }

  /// What each part is told when it reads its own path.
  [[nodiscard]] std::vector<std::string> messages(const std::vector<fs::path>& paths,
                                                  const ReadGraphOptions& options = {}) const {
    std::vector<std::string> told(paths.size());
    in_each_part(static_cast<int>(paths.size()), [&](const ReaderGroup& readers) {
      told[readers->rank()] = message_of(
          [&] { io::detail::read_graph_part(paths[readers->rank()], readers, options); });
    });
    return told;
  }

  void expect_refused(const fs::path& path, const std::string& cause,
                      const ReadGraphOptions& options = {}) const {
    const std::string message = message_of([&] { io::read_graph(path, cpu, options); });
    EXPECT_THAT(message, HasSubstr(cause));
    for (const int parts : part_counts) {
      EXPECT_THAT(messages(std::vector(parts, path), options), Each(message));
    }
  }
};

TEST_F(Shares, OfGmlAndOfABipartiteMatrixAreTheWholeGraph) {
  const std::string gml =
      "graph [ node [ id 7 ] node [ id 3 ] node [ id 9 ]\nedge [ source 7 target 3 value 2 ] ]\n";
  EXPECT_EQ(expect_same("g.gml", gml).arcs.entries(), 2);
  const std::string wide = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 5\n2 1 6\n";
  EXPECT_EQ(expect_same("wide", wide, {.bipartite = true}).ids.size(), 5);
}

TEST_F(Shares, OfMatrixMarketFilesAreTheWholeGraph) {
  const ReadGraphOptions summed{.repeats = Repeats::sum};
  expect_same("general", market("real general") + lines(triple), summed);
  expect_same("symmetric", market("real symmetric") + mirrored_lines(1), summed);
  expect_same("skew", market("real skew-symmetric") + mirrored_lines(-1), summed);
  expect_same("pattern", market("pattern symmetric") + lines(pair));
  const auto value = [](Edge edge) { return std::to_string(edge.from % 3); };
  expect_same("array", "%%MatrixMarket matrix array real general\n95 95\n" + lines(value, 95 * 95));
}

TEST_F(Shares, OfDimacsMetisAndNeighbourListsAreTheWholeGraph) {
  const auto arc = [](Edge edge) { return edge.line % 3 == 0 ? "c note" : "a " + triple(edge); };
  expect_same("g.gr", fmt::format("p sp {} {}\n", vertices, many / 3 * 2) + lines(arc));
  EXPECT_FALSE(expect_same("g.graph", fmt::format("{0} {0}\n", many) + metis_ring()).directed);
  const auto ragged = [](Edge edge) {
    const std::string rows[] = {"", "7", pair(edge), "7 8 9 " + pair(edge)};
    return rows[edge.line % 4];
  };
  const auto guessed = expect_same("g", fmt::format("{} {}\n", many, many * 2) + lines(ragged));
  EXPECT_THAT(guessed.warnings, testing::Contains(HasSubstr("METIS graph")));
  expect_same("g.adj",
              lines([&](Edge edge) { return fmt::format("v{}: {}", edge.line, ragged(edge)); }));
}

TEST_F(Shares, NumberIdsOfAnyKindAlike) {
  expect_same("dense", lines(triple), {.undirected = true, .repeats = Repeats::count});
  expect_same("sparse", lines([](Edge edge) {
                return fmt::format("-{} {}0000000000000000000", edge.from, edge.line + 1);
              }));
  const auto late_text = [](Edge edge) { return edge.line == many - 9 ? "7 other" : pair(edge); };
  EXPECT_THAT(expect_same("stray", lines(late_text)).warnings, testing::SizeIs(1));
  expect_same("listed", lines(pair), {.vertices = file("v", "id\n5000\n3\n")});
  expect_same("none listed", "1 2\n", {.vertices = file("v", "")});
}

TEST_F(Shares, MergeSpellingsThatAreInDifferentChunks) {
  const auto late_floats = [](Edge edge) {
    if (edge.line < many / 2) return pair(edge);
    return fmt::format("{}.0 {}", edge.line < many - 9 ? edge.from + 100 : 1000, edge.to);
  };
  EXPECT_THAT(expect_same("floats", lines(late_floats)).warnings,
              testing::ElementsAre(HasSubstr("'1000.0' is read as 1000")));
  // Some names have both forms, and some only one. The first chunks have only integers.
  const auto accents = [](Edge edge) {
    if (edge.line < many / 4) return pair(edge);
    const unsigned name = edge.line % vertices;
    return edge.line < many / 2 ? fmt::format("e\u0301{} {}", name, edge.to)
                                : fmt::format("\u00e9{} {}", name + 200, edge.to);
  };
  EXPECT_EQ(expect_same("accents", lines(accents)).ids.size(), vertices + 500);
}

TEST_F(Shares, HoldAboutAsManyIdsEach) {
  const auto names = [](Edge edge) { return fmt::format("v{} v{}", edge.line, edge.from * 30); };
  const fs::path path = file("names", lines(names));
  in_each_part(5, [&](const ReaderGroup& readers) {
    const io::GraphShare share = io::detail::read_graph_part(path, readers, {});
    EXPECT_LT(share.file.ids.size(), many / 4);
    const io::detail::SharedIds ids{share.file.ids, share.id_starts, readers.link()};
    EXPECT_EQ(ids.find("v10"), 2);
    EXPECT_EQ(ids.find("v"), std::nullopt);
    EXPECT_EQ(ids.text(ids.size() - 1), "v999");
  });
}

/// The table takes several rounds, and its rows are scattered over the parts.
TEST_F(Shares, WriteTheSameBytesAsOneProcess) {
  constexpr Index rows = 80'000;
  std::string names;
  for (Index v = 0; v < rows; v += 2) names += fmt::format("n{} ={}\n", v, v + 1);
  const fs::path path = file("names", names);
  const auto columns_of = [](std::span<const double> halves, std::span<const Index> others) {
    return std::vector<io::Column>{
        {"half", halves, 2}, {"other", io::Vertices{others}}, {"depth", io::Depths{others}}};
  };
  struct Rows {
    std::vector<Index> vertices;
    std::vector<double> halves;
    std::vector<Index> others;
  };
  const auto rows_of = [](Index part, Index parts) {
    Rows some;
    for (Index v = 0; v < rows; ++v) {
      if (v / 7 % parts != part) continue;
      some.vertices.push_back(v);
      some.halves.insert(some.halves.end(), {v / 2.0, -0.5});
      some.others.push_back(v % 11 == 0 ? ~Index{0} : v * 31 % rows);
    }
    return some;
  };
  const io::GraphFile whole = io::read_graph(path, cpu);
  for (const std::string name : {"t.csv", "t.tsv.zst"}) {
    const Rows all = rows_of(0, 1);
    io::OutputFile alone(folder / ("alone-" + name));
    const Index escaped =
        io::write_table(alone, whole.ids, columns_of(all.halves, all.others), cpu);
    const auto write_in = [&](int parts, Index given) {
      io::OutputFile shared(folder / name);
      in_each_part(parts, [&](const ReaderGroup& readers) {
        const io::GraphShare share = io::detail::read_graph_part(path, readers, {});
        const Rows own = rows_of(readers->rank(), given);
        EXPECT_EQ(io::detail::write_table_share(readers->rank() == 0 ? &shared : nullptr,
                                                {share.file.ids, share.id_starts, readers.link()},
                                                own.vertices, columns_of(own.halves, own.others)),
                  escaped);
      });
    };
    write_in(3, 3);
    // This lacks rows, and leaves the file as it was.
    EXPECT_THROW(write_in(2, 3), InputError);
    EXPECT_TRUE(content(folder / name) == content(alone.path())) << name;
  }
}

TEST_F(Shares, FindThatAFileListsEachEdgeBothWaysInDifferentChunks) {
  const auto back = [](Edge edge) { return triple({0, edge.to, edge.from, edge.weight}); };
  const std::string both = lines(triple, many / 2) + lines(back, many / 2);
  const auto graph = expect_same("g", both, {.undirected = true, .repeats = Repeats::sum});
  EXPECT_LT(graph.merged_edges, many / 4);
}

TEST_F(Shares, OfDirtyFilesAreTheWholeGraph) {
  // Most line ends are within quotes, so most chunks would start there.
  const auto quoted = [](Edge edge) {
    return fmt::format(R"("Ann ""{}""","Bo, {}","{}",{})", edge.from, edge.to,
                       std::string(width - 50, '\n'), edge.weight);
  };
  expect_same("quoted.csv",
              "\xef\xbb\xbfsource,target,note,weight\r\n" + lines(quoted, many, "\r\n"));
  const auto stray = [](Edge edge) { return edge.line == 2000 ? "5\" disk" : pair(edge); };
  expect_same("stray quote", lines(stray));
  expect_same("long line", "1 2\n#" + std::string(many * width, '-') + "\n2 3\n");
  expect_same("old mac", lines(pair, 20, "\r"));
  std::string wide = "\xff\xfe";
  for (const char c :
       "from\tto\n" +
           lines([](Edge edge) { return fmt::format("a{}\tb{}", edge.from, edge.to); }, 20)) {
    wide += {c, '\0'};
  }
  expect_same("utf-16", wide);
}

TEST_F(Shares, WarnOfTheTrueLastLine) {
  const auto open = expect_same("open", market("pattern general", many + 1) + lines(pair) + "1 2");
  EXPECT_THAT(open.warnings, testing::ElementsAre(HasSubstr(fmt::format(":{}:", many + 4))));
  const auto sample = expect_same("sample", "# Nodes: 5 Edges: 99999\n" + lines(pair));
  EXPECT_THAT(sample.warnings, testing::ElementsAre(HasSubstr(fmt::format(":{}:", many + 1))));
}

TEST_F(Shares, MayBeMoreThanTheLines) {
  expect_same("edge", "a b");
  expect_same("no entries", market("real general", 0));
  expect_same("no rows", "%%MatrixMarket matrix coordinate real general\n0 0 0\n");
  expect_same("g.graph", "3 1\n2\n1\n");
}

TEST_F(Shares, OfPackedFilesAreDealtByTheFirstPart) {
  using io::detail::compress_member;
  using io::detail::Compression;
  const std::string open_ended = market("real symmetric", 51) + lines(triple, 50) + "1 1 1";
  expect_same("g.gz", compress_member(open_ended, Compression::gzip));
  expect_same("g.zst", compress_member("b a\nc a\n", Compression::zstd));
  expect_same("gaps.zst", compress_member("5 9\n9 70\n", Compression::zstd));
  io::OutputFile archive(folder / "m.npz");
  io::write_matrix(archive, compress(coo_of(9, 9, random_entries(9, 9, 30, 1), cpu), cpu));
  expect_same("g.npz", content(folder / "m.npz"));
  expect_refused(file("bad.gz", compress_member("1 2\n3\n", Compression::gzip)), "bad.gz:2:");
}

TEST_F(Shares, OfAMatrixHaveItsShapeAndWarnings) {
  const std::string head =
      fmt::format("%%MatrixMarket matrix coordinate real general\n400 {} {}\n", vertices, many + 1);
  const fs::path path = file("m", head + lines(triple) + "400 1 5");
  const io::MatrixFile whole = io::read_matrix(path, cpu);
  for (const int parts : part_counts) {
    std::vector<RowBlock<double>> blocks(parts);
    in_each_part(parts, [&](const ReaderGroup& readers) {
      io::MatrixShare share = io::detail::read_matrix_part(path, readers, {});
      EXPECT_EQ(share.warnings, whole.warnings);
      blocks[readers->rank()] = std::move(share.block);
    });
    expect_blocks_of(whole.matrix, blocks);
  }
  EXPECT_EQ(io::read_matrix_share(path, cpu).block.rows.entries(), whole.matrix.entries());
  EXPECT_THROW(io::read_matrix_share(path, Group::of_parts(cpu, 2)), InputError);
}

TEST_F(Shares, AllNameTheFirstBadLineWhicheverChunkHasIt) {
  for (int bad = 200; bad < many; bad += many / 8) {
    const std::string body = lines([=](Edge edge) {
      return edge.line == bad || edge.line == many - 1 ? "1 2 x" : triple(edge);
    });
    const std::string head = bad % 2 == 0 ? market("real general") : "# an\n# edge\n# list\n";
    expect_refused(file("g", head + body), fmt::format(":{}: ", bad + 4));
  }
}

TEST_F(Shares, AllNameAnOpenQuoteHoweverFarAwayTheNextOneIs) {
  for (const int next : {201, many / 2, many - 1}) {
    const std::string body = lines([=](Edge edge) {
      if (edge.line == 200) return std::string(R"("1 2)");
      return edge.line == next ? std::string(R"("3" 4)") : std::string(pair(edge));
    });
    expect_refused(file("g", body), ":201: a quote is opened here and never closed");
  }
}

TEST_F(Shares, AreRefusedIfTogetherTheyBreakTheHeadersPromise) {
  expect_refused(file("g", market("pattern general", many + 1) + lines(pair)), "cut off");
  expect_refused(file("g", market("pattern general", many / 2) + lines(pair)), "goes on to");
  expect_refused(file("g.graph", fmt::format("{} 7\n", many) + metis_ring()), "should list 14");
  expect_refused(file("g", "# nothing\n"), "lists no edges");
  expect_refused(file("g", ""), "lists no edges");
  expect_refused(folder / "absent", "cannot be opened");
  expect_refused(folder, "is a folder");
  expect_refused(file("g", "1 2\n"), "absent: cannot be opened", {.vertices = folder / "absent"});
}

TEST_F(Shares, OfDifferentFilesAreRefused) {
  std::string text = lines(pair);
  const fs::path path = file("g", text);
  EXPECT_THAT(messages({path, path, file("longer", text + "1 2\n")}),
              Each(HasSubstr("ranks 0 and 2 see different files, of")));
  EXPECT_THAT(messages({path, folder / "absent"}), Each(HasSubstr("but rank 1 cannot")));
  for (const std::size_t place : {std::size_t{0}, text.size() / 3, text.size() - 1}) {
    EXPECT_THAT(messages({path, file("changed", std::string(text).replace(place, 1, "x"))}),
                Each(HasSubstr("different files of the same size")));
  }
}

}  // namespace
}  // namespace yoke::test
