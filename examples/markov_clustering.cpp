// usage: markov_clustering SIMILARITY_FILE
// Reads rows of `label label similarity`, and prints each cluster's labels on a line.
//
// Van Dongen's Markov clustering: squaring the matrix of a random walk spreads it, and squaring
// each chance favours the likely steps, until every walk ends within its own cluster. The squares
// would soon be dense, so their rows are pruned as they are made.

#include <algorithm>
#include <exception>
#include <iostream>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include <yoke/io/graph_file.hpp>
#include <yoke/spgemm/multiply.hpp>

namespace {

using yoke::Index;
using yoke::Offset;
using Matrix = yoke::Csr<double>;

constexpr Index max_steps_from_a_vertex = 200;
constexpr double least_chance = 1e-4;
constexpr double settled = 1e-6;
constexpr int max_rounds = 200;

std::span<double> row_of(Matrix& matrix, Index row) {
  const auto starts = matrix.offsets.span();
  return matrix.values.span().subspan(starts[row], starts[row + 1] - starts[row]);
}

void normalise(std::span<double> row) {
  const double sum = std::reduce(row.begin(), row.end());
  for (double& chance : row) chance /= sum;
}

/// A walk may also stay where it is, as readily as take its best edge; else it could oscillate.
Matrix first_walk(Matrix similar, const yoke::Device& host) {
  if (similar.values.empty()) similar.values = {host, similar.entries(), 1.0};
  const Offset size = similar.entries() + similar.rows;
  yoke::Coo steps{similar.rows, similar.cols, {host, size}, {host, size}, {host, size}};
  Offset next = 0;
  const auto add = [&](Index from, Index to, double weight) {
    steps.row_of.data()[next] = from;
    steps.column_of.data()[next] = to;
    steps.values.data()[next++] = weight;
  };
  for (Index from = 0; from < similar.rows; ++from) {
    const Index* to = similar.columns.data() + similar.offsets.data()[from];
    double best = 0;
    for (const double weight : row_of(similar, from)) {
      add(from, *to++, weight);
      best = std::max(best, weight);
    }
    add(from, from, best > 0 ? best : 1);
  }
  Matrix walk = yoke::compress(std::move(steps), host, {.repeats = yoke::Repeats::max});
  for (Index from = 0; from < walk.rows; ++from) normalise(row_of(walk, from));
  return walk;
}

Matrix expand(Matrix walk, const yoke::Device& device) {
  walk = std::move(walk).move_to(device);
  // A row's largest chance is at least 1 / cols, so none is left empty.
  const yoke::spgemm::Options<double> pruned{.drop_below = std::min(least_chance, 0.5 / walk.cols),
                                             .keep_top = max_steps_from_a_vertex,
                                             .deterministic = true};
  return yoke::spgemm::multiply(walk, walk, pruned).matrix.move_to(device.host());
}

/// Returns how far the rows are from settling, which they have when a row's chances are all equal.
double inflate(Matrix& walk) {
  double chaos = 0;
  for (Index from = 0; from < walk.rows; ++from) {
    const std::span<double> row = row_of(walk, from);
    for (double& chance : row) chance *= chance;
    normalise(row);
    const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    chaos = std::max(chaos, std::ranges::max(row) / squares - 1);
  }
  return chaos;
}

/// The first of the vertices where walks from `from` end, which names its cluster.
Index attractor(Matrix& walk, Index from) {
  const std::span<double> row = row_of(walk, from);
  const auto is_likely = [half = std::ranges::max(row) / 2](double chance) {
    return chance > half;
  };
  return walk.columns.get(&*std::ranges::find_if(row, is_likely) - walk.values.data());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw yoke::InputError("usage: markov_clustering SIMILARITY_FILE");
  const yoke::Device device = yoke::Device::best();
  auto file = yoke::io::read_graph(argv[1], device.host(),
                                   {.undirected = true,
                                    .repeats = yoke::Repeats::max,
                                    .weights = yoke::io::Weights::non_negative});
  for (const std::string& warning : file.warnings) std::cerr << warning << '\n';

  Matrix walk = first_walk(std::move(file.arcs), device.host());
  for (int round = 0;; ++round) {
    if (round == max_rounds) throw yoke::Error("the clusters did not settle");
    walk = expand(std::move(walk), device);
    if (inflate(walk) < settled) break;
  }

  std::map<Index, std::string> clusters;
  for (Index vertex = 0; vertex < walk.rows; ++vertex) {
    std::string& line = clusters[attractor(walk, vertex)];
    if (!line.empty()) line += '\t';
    file.ids.append_to(line, vertex);
  }
  for (const auto& [name, line] : clusters) std::cout << line << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
