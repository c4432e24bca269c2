#include <cmath>
#include <csignal>
#include <limits>
#include <string>
#include <vector>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <yoke/io/graph_file.hpp>
#include <yoke/io/matrix_file.hpp>
#include <yoke/io/table.hpp>
#include <yoke/io/vertex_values.hpp>

#include "../core/entries.hpp"
#include "scratch.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;
using io::OutputFile;

class Writing : public WithFiles {
 protected:
  static void save(const fs::path& path, std::string_view bytes) {
    OutputFile out(path);
    out.write(bytes);
    out.commit();
  }

  fs::path save(const std::string& name, const Csr<double>& matrix,
                io::Symmetry symmetry = io::Symmetry::general) {
    OutputFile out(folder / name);
    io::write_matrix(out, matrix, symmetry);
    return folder / name;
  }

  std::string table(const std::string& name, const io::VertexIds& ids,
                    const std::vector<io::Column>& columns) {
    OutputFile out(folder / name);
    io::write_table(out, ids, columns, cpu);
    return content(folder / name);
  }

  [[nodiscard]] auto files_in_folder() const {
    return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
  }
};

using SafeOutput = Writing;
using Table = Writing;
using MatrixFile = Writing;

TEST_F(SafeOutput, APathThatCannotBeWrittenIsRefusedAtOnce) {
  fs::create_symlink("loop", folder / "loop");
  for (const fs::path& path : {folder, folder / "no/out", folder / "loop", fs::path()}) {
    EXPECT_THROW(OutputFile{path}, InputError) << path;
  }
}

TEST_F(SafeOutput, WithoutACommitTheEarlierFileStaysAndNothingIsLeft) {
  const fs::path path = file("out", "earlier");
  OutputFile(path).write("later");
  OutputFile(folder / "new").write("later");
  EXPECT_EQ(content(path), "earlier");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(SafeOutput, AWriteThatFailsHalfwayCannotBeCommitted) {
  const fs::path path = file("out", "earlier");
  OutputFile out(path);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(out.write(std::string(1000, 'x')), OutputError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_THROW(out.commit(), OutputError);
  EXPECT_EQ(content(path), "earlier");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(SafeOutput, ALinkAndThePermissionsAreKept) {
  const fs::path target = file("target", "earlier");
  const fs::perms own = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(target, own);
  fs::create_symlink("target", folder / "link");
  save(folder / "link", "later");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(content(target), "later");
  EXPECT_EQ(fs::status(target).permissions(), own);
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(SafeOutput, APipeIsWrittenAndNotReplaced) {
  const fs::path pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  save(pipe, "abc");
  std::string bytes(3, ' ');
  EXPECT_EQ(read(reader, bytes.data(), bytes.size()), 3);
  close(reader);
  EXPECT_EQ(bytes, "abc");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(SafeOutput, AnOpenDescriptorIsContinuedWhereItStands) {
  const fs::path log = file("log", "earlier ");
  const int descriptor = open(log.c_str(), O_WRONLY | O_APPEND);
  save("/dev/fd/" + std::to_string(descriptor), "later");
  close(descriptor);
  EXPECT_EQ(content(log), "earlier later");
  EXPECT_TRUE(OutputFile("/dev/stdout").is_standard_output());
}

TEST_F(Table, HasAHeaderAndSpellsEachKindOfColumn) {
  const std::vector<double> distances{0.1, std::numeric_limits<double>::infinity()};
  const std::vector<std::uint32_t> hops{1, 0xFFFFFFFF};
  const std::vector<std::uint64_t> counts{0, 9007199254740993};
  const std::vector<io::Column> columns{{"distance", std::span(distances)},
                                        {"depth", io::Depths{hops}},
                                        {"parent", io::Vertices{hops}},
                                        {"count", std::span(counts)}};
  const auto ids = io::VertexIds::range(2, 1);
  EXPECT_EQ(table("t.tsv", ids, columns),
            "vertex\tdistance\tdepth\tparent\tcount\n"
            "1\t0.1\t1\t2\t0\n"
            "2\tinf\tinf\tNA\t9007199254740993\n");
  EXPECT_THROW(table("t.tsv", io::VertexIds::range(3, 1), columns), InputError);
}

TEST_F(Table, QuotesTextAndDisarmsFormulasOnlyInCsv) {
  const auto graph = io::read_graph(file("g", "-5\t@name\n=1+1\ta,\"b\"\n"), cpu);
  EXPECT_EQ(table("t.CSV", graph.ids, {}), "vertex\n-5\n'=1+1\n@name\n\"a,\"\"b\"\"\"\n");
  EXPECT_EQ(table("t.tsv", graph.ids, {}), "vertex\n-5\n=1+1\n@name\na,\"b\"\n");
}

TEST_F(Table, NumbersReadBackExactlyAcrossBlocks) {
  std::mt19937 random(1);
  std::vector<double> values(250'000);
  for (double& value : values) {
    value = std::ldexp(static_cast<double>(random()) / 3, static_cast<int>(random() % 2000) - 1100);
  }
  const auto ids = io::VertexIds::range(static_cast<Index>(values.size()), 0);
  table("t.csv.zst", ids, {{"rank", std::span<const double>(values)}});
  EXPECT_TRUE(io::read_vertex_values(folder / "t.csv.zst", ids, cpu).to_vector() == values);
}

TEST_F(MatrixFile, ReadsBackExactlyInEveryFormat) {
  const auto matrix = compress(coo_of(900, 700, random_entries(900, 700, 80'000, 1), cpu), cpu);
  for (const char* name : {"m.mtx", "m.mtx.gz", "m.mtx.zst", "m.npz"}) {
    const auto read = io::read_matrix(save(name, matrix), cpu).matrix;
    EXPECT_EQ(read.cols, 700);
    EXPECT_TRUE(entries_of(read) == entries_of(matrix)) << name;
  }
}

TEST_F(MatrixFile, BatchesOfRowsMakeTheSameFileAsTheWhole) {
  const Entries top = random_entries(600, 700, 90'000, 3);
  const Entries bottom = random_entries(300, 700, 500, 4);
  Entries all = top;
  for (const auto& [row, column, value] : bottom) all.emplace_back(row + 605, column, value);
  const auto matrix_of = [&](Index rows, const Entries& entries) {
    return compress(coo_of(rows, 700, entries, cpu), cpu);
  };
  for (const std::string name : {"m.mtx", "m.mtx.zst", "m.npz", "m.npz.gz"}) {
    OutputFile out(folder / name);
    io::MatrixWriter<double> writer(out, 700, cpu);
    writer.append(matrix_of(600, top));
    writer.append(matrix_of(0, {}));
    writer.append(matrix_of(5, {}));
    writer.append(matrix_of(300, bottom));
    writer.commit();
    EXPECT_TRUE(content(folder / name) == content(save("whole" + name, matrix_of(905, all))))
        << name;
  }
}

TEST_F(MatrixFile, AfterABatchFailsNothingCanBeCommitted) {
  const auto batch = compress(coo_of(90, 70, random_entries(90, 70, 900, 5), cpu), cpu);
  OutputFile out(file("m.mtx", "earlier"));
  io::MatrixWriter<double> writer(out, 70, cpu);
  writer.append(batch);
  EXPECT_THROW(writer.append(transpose(batch)), InputError);
  EXPECT_THROW(writer.commit(), OutputError);
  EXPECT_EQ(content(folder / "m.mtx"), "earlier");
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(MatrixFile, FloatsReadBackExactlyAsDoubles) {
  // The shortest text of the last, read as a double and then rounded, is another float.
  const std::vector values{0.1F, std::numeric_limits<float>::denorm_min(), 7.038531e-26F};
  const std::vector<Offset> offsets{0, 3};
  const std::vector<Index> columns{0, 1, 2};
  const Csr<float> matrix{
      1, 3, {cpu, std::span(offsets)}, {cpu, std::span(columns)}, {cpu, std::span(values)}};
  for (const char* name : {"m.mtx", "m.npz"}) {
    OutputFile out(folder / name);
    io::write_matrix(out, matrix);
    EXPECT_EQ(io::read_matrix(folder / name, cpu).matrix.values.to_vector(),
              std::vector<double>(values.begin(), values.end()))
        << name;
  }
}

TEST_F(MatrixFile, ASymmetricOneReadsBackAsAnUndirectedGraph) {
  const Entries edges{{1, 0, 2.5}, {2, 2, 1}};
  const auto matrix = compress(coo_of(4, 4, edges, cpu), cpu, {.mirror = true});
  for (const char* name : {"m.mtx", "m.npz"}) {
    const auto graph = io::read_graph(save(name, matrix, io::Symmetry::symmetric), cpu);
    EXPECT_FALSE(graph.directed) << name;
    EXPECT_EQ(entries_of(graph.arcs), entries_of(matrix)) << name;
  }
  EXPECT_EQ(content(folder / "m.mtx"),
            "%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 2.5\n3 3 1\n");
  const auto one_way = io::read_graph(save("d.npz", compress(coo_of(4, 4, edges, cpu), cpu)), cpu);
  EXPECT_TRUE(one_way.directed);
  EXPECT_EQ(one_way.ids.text(0), "0");
}

TEST_F(MatrixFile, NoCutOrDamagedBinaryFileIsTakenForAnotherMatrix) {
  const auto matrix = compress(coo_of(5, 5, random_entries(5, 5, 8, 2), cpu), cpu);
  for (const char* name : {"m.npz", "m.mtx.gz", "m.mtx.zst"}) {
    const std::string whole = content(save(name, matrix));
    for (std::size_t at = 0; at < whole.size(); at += 3) {
      EXPECT_THROW(io::read_matrix(file("cut", whole.substr(0, at)), cpu), InputError)
          << name << at;
      std::string damaged = whole;
      damaged[at] = static_cast<char>(~damaged[at]);
      try {
        EXPECT_EQ(entries_of(io::read_matrix(file("bad", damaged), cpu).matrix), entries_of(matrix))
            << name << at;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("bad:"));
      }
    }
  }
}

using UnfinishedFiles = WithFiles;

TEST_F(UnfinishedFiles, OnlyTemporaryOnesThatThisProcessHasOpenAreDiscarded) {
  const std::ifstream own(file(".yoke-1.tmp", ""));
  const std::ifstream result(file("result.tmp", ""));
  const std::filesystem::path anothers = file(".yoke-2.tmp", "");
  io::discard_unfinished_files();
  EXPECT_FALSE(exists(folder / ".yoke-1.tmp"));
  EXPECT_TRUE(exists(folder / "result.tmp"));
  EXPECT_TRUE(exists(anothers));
}

}  // namespace
}  // namespace yoke::test
