// usage: markov_clustering SIMILARITY_FILE
// Reads rows of `label label similarity`, and prints each cluster's labels on a line, as mcl does.

#include <exception>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <yoke/io/graph_file.hpp>
#include <yoke/spgemm/markov_clustering.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw yoke::InputError("usage: markov_clustering SIMILARITY_FILE");
  const yoke::Device device = yoke::Device::best();
  auto file = yoke::io::read_graph(argv[1], device.host(),
                                   {.undirected = true,
                                    .repeats = yoke::Repeats::max,
                                    .weights = yoke::io::Weights::non_negative});
  for (const std::string& warning : file.warnings) std::cerr << warning << '\n';

  const auto found = yoke::spgemm::markov_clustering(std::move(file.arcs).move_to(device));
  if (!found.converged) throw yoke::Error("the clusters did not converge");

  std::vector<std::string> lines(found.count);
  for (yoke::Index vertex = 0; vertex < file.ids.size(); ++vertex) {
    std::string& line = lines[found.clusters.get(vertex)];
    if (!line.empty()) line += '\t';
    file.ids.append_to(line, vertex);
  }
  for (const std::string& line : lines) std::cout << line << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
