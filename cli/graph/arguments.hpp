#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <yoke/graph/registry.hpp>

#include "task.hpp"

namespace yoke::cli {

/// Looks up the ids and reads the files that flags name, each once, and owns what the algorithms'
/// arguments point to.
class ArgumentStore {
 public:
  explicit ArgumentStore(const GraphTask& task) : task_(task) {}

  graph::Arguments arguments_of(const graph::Algorithm& algorithm);

 private:
  std::span<const graph::Vertex> vertices_of(const graph::Parameter& parameter);
  [[nodiscard]] std::vector<graph::Vertex> find_vertices(const graph::Parameter& parameter) const;
  template <class T, class Read>
  std::span<const T> read_once(std::map<std::string, Buffer<T>>& kept, const std::string& name,
                               Read read);

  const GraphTask& task_;
  std::map<std::string, std::vector<graph::Vertex>> vertices_;
  std::map<std::string, Buffer<graph::Vertex>> listed_;
  std::map<std::string, Buffer<graph::VertexPair>> pairs_;
  std::map<std::string, Buffer<double>> values_;
};

}  // namespace yoke::cli
