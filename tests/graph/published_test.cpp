// Published answers: LDBC Graphalytics' validation outputs, and figures for real graphs.

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <ranges>
#include <sstream>

#include <yoke/graph/bfs.hpp>
#include <yoke/graph/clustering.hpp>
#include <yoke/graph/components.hpp>
#include <yoke/graph/kcore.hpp>
#include <yoke/graph/label_propagation.hpp>
#include <yoke/graph/pagerank.hpp>
#include <yoke/graph/sssp.hpp>
#include <yoke/graph/triangles.hpp>
#include <yoke/io/graph_file.hpp>

#include "../support/test_data.hpp"
#include "samples.hpp"

namespace yoke::test {
namespace {

namespace fs = std::filesystem;
using graph::Graph;

struct Loaded {
  io::VertexIds ids;
  Offset listed_edges;
  Graph graph;

  [[nodiscard]] Vertex vertex(const std::string& id) const { return ids.find(id).value(); }

  [[nodiscard]] std::vector<double> as_ids(const Buffer<Vertex>& vertices) const {
    std::vector<double> numbers;
    for (const Vertex v : vertices.to_vector()) numbers.push_back(std::stod(ids.text(v)));
    return numbers;
  }
};

class Published : public GraphTest {
 protected:
  void SetUp() override {
    YOKE_SKIP_WITHOUT_DATA();
    GraphTest::SetUp();
  }

  static Loaded read(const fs::path& path, const io::ReadGraphOptions& options) {
    io::GraphFile file = io::read_graph(path, device().host(), options);
    return {std::move(file.ids), file.listed_edges,
            Graph(std::move(file.arcs), device(), {.directed = file.directed})};
  }

  /// `parameters` are for dir-, undir-, example-directed and example-undirected. The error is
  /// relative, except to values below `floor`.
  static void validate(
      const std::string& algorithm, std::array<std::uint32_t, 4> parameters, double tolerance,
      double floor, const std::function<std::vector<double>(const Loaded&, std::uint32_t)>& run) {
    const fs::path root = data_folder() / "graph/graphalytics";
    std::string suffix = "-";
    for (const char letter : algorithm) suffix += static_cast<char>(letter - 'a' + 'A');
    const std::array stems{root / algorithm / "dir-", root / algorithm / "undir-",
                           root / "example/example-directed", root / "example/example-undirected"};
    for (std::size_t i = 0; i < stems.size(); ++i) {
      const std::string stem = stems.at(i);
      SCOPED_TRACE(stem);
      const std::string input = i < 2 ? stem + "input" : stem;
      const bool undirected = i % 2 == 1;
      const Loaded loaded =
          fs::exists(input + ".e")
              ? read(input + ".e", {.undirected = undirected, .vertices = input + ".v"})
              : read(input, {.format = io::GraphFormat::adjacency, .undirected = undirected});

      std::vector<double> expected(loaded.ids.size(), NAN);
      std::ifstream output(stem + (i < 2 ? "output" : suffix));
      for (std::string id, value; output >> id >> value;) {
        expected[loaded.vertex(id)] = value == "9223372036854775807" ? INFINITY : std::stod(value);
      }
      EXPECT_LE(reference::worst_error(run(loaded, parameters.at(i)), expected, floor), tolerance);
    }
  }
};

TEST_P(Published, GraphalyticsBfs) {
  validate("bfs", {1, 1, 1, 2}, 0, 1, [](const Loaded& loaded, std::uint32_t source) {
    return reference::as_lengths(
        bfs(loaded.graph, loaded.vertex(std::to_string(source))).depths.to_vector());
  });
}

TEST_P(Published, GraphalyticsSssp) {
  validate("sssp", {1, 1, 1, 2}, 1e-4, 0, [](const Loaded& loaded, std::uint32_t source) {
    return sssp(loaded.graph, loaded.vertex(std::to_string(source))).distances.to_vector();
  });
}

TEST_P(Published, GraphalyticsPageRank) {
  validate("pr", {14, 26, 2, 2}, 1e-4, 0, [](const Loaded& loaded, std::uint32_t iterations) {
    return pagerank(loaded.graph, {.iterations = iterations}).ranks.to_vector();
  });
}

TEST_P(Published, GraphalyticsLabelPropagation) {
  validate("cdlp", {5, 5, 2, 2}, 0, 1, [](const Loaded& loaded, std::uint32_t iterations) {
    return loaded.as_ids(label_propagation(loaded.graph, {iterations}).labels);
  });
}

TEST_P(Published, GraphalyticsClustering) {
  validate("lcc", {}, 1e-6, 1, [](const Loaded& loaded, std::uint32_t) {
    return local_clustering(loaded.graph).coefficients.to_vector();
  });
}

TEST_P(Published, GraphalyticsComponents) {
  validate("wcc", {}, 0, 1, [](const Loaded& loaded, std::uint32_t) {
    return loaded.as_ids(connected_components(loaded.graph).components);
  });
}

std::vector<std::map<std::string, std::string>> rows_of(const fs::path& table) {
  std::ifstream file(table);
  std::string header;
  std::getline(file, header);
  std::vector<std::map<std::string, std::string>> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream names(header);
    std::istringstream values(line);
    auto& row = rows.emplace_back();
    for (std::string name; names >> name;) values >> row[name];
  }
  return rows;
}

std::map<Vertex, double> component_sizes(const graph::ComponentsResult& result) {
  std::map<Vertex, double> sizes;
  for (const Vertex component : result.components.to_vector()) ++sizes[component];
  return sizes;
}

std::vector<double> finite(std::vector<double> lengths) {
  std::erase(lengths, INFINITY);
  return lengths;
}

/// Our value for each numeric column of expected.tsv.
std::map<std::string, double> figures_of(const Loaded& loaded) {
  const Graph& graph = loaded.graph;
  const Vertex source = graph.busiest_vertex();
  const auto depths = finite(reference::as_lengths(bfs(graph, source).depths.to_vector()));
  const auto distances = finite(sssp(graph, source).distances.to_vector());
  const auto weak = component_sizes(connected_components(graph));
  const auto ranks = pagerank(graph).ranks.to_vector();
  const auto top = static_cast<Vertex>(std::ranges::max_element(ranks) - ranks.begin());
  return {
      {"directed", graph.directed()},
      {"vertices", graph.vertices()},
      {"edges", loaded.listed_edges},
      {"source", std::stod(loaded.ids.text(source))},
      {"bfs_reached", depths.size()},
      {"bfs_max_depth", std::ranges::max(depths)},
      {"bfs_depth_sum", std::reduce(depths.begin(), depths.end())},
      {"weak_components", weak.size()},
      {"largest_weak_component", std::ranges::max(std::views::values(weak))},
      {"strong_components", component_sizes(strong_components(graph)).size()},
      {"triangles", triangles(graph).total},
      {"max_core", std::ranges::max(kcore(graph).cores.to_vector())},
      {"pagerank_top_id", std::stod(loaded.ids.text(top))},
      {"pagerank_top_score", ranks[top]},
      {"sssp_distance_sum", std::reduce(distances.begin(), distances.end())},
  };
}

TEST_P(Published, EveryFigureOfTheRealGraphs) {
  const fs::path root = data_folder() / "graph";
  const auto rows = rows_of(root / "expected.tsv");
  ASSERT_FALSE(rows.empty());
  for (const auto& row : rows) {
    SCOPED_TRACE(row.at("file"));
    const auto figures =
        figures_of(read(root / row.at("file"), {.undirected = row.at("directed") == "0"}));
    for (const auto& [column, text] : row) {
      if (column == "file" || text == "NA") continue;
      const double expected = std::stod(text);
      const double tolerance = column == "pagerank_top_score" ? expected * 1e-6 : 0;
      EXPECT_NEAR(figures.at(column), expected, tolerance) << column;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Published, whole_devices(), place_name);

}  // namespace
}  // namespace yoke::test
