// usage: widest_path GRAPH_FILE
// Prints the width of the widest path from the busiest vertex to each of the others.

#include <exception>
#include <iostream>

#include <yoke/io/graph_file.hpp>

#include "widest_path.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) throw yoke::InputError("usage: widest_path GRAPH_FILE");
  const yoke::Device device = yoke::Device::best();
  auto file = yoke::io::read_graph(argv[1], device.host(), {.repeats = yoke::Repeats::max});
  const yoke::graph::Graph graph(std::move(file.arcs), device, {.directed = file.directed});

  const auto search = [&](auto& engine) { return widest_paths(engine, graph.busiest_vertex()); };
  const auto widths = yoke::graph::run(graph, search).to_vector();

  for (yoke::graph::Vertex v = 0; v < widths.size(); ++v) {
    std::cout << file.ids.text(v) << '\t' << widths[v] << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
