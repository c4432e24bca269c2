#pragma once

#include <functional>
#include <string>
#include <vector>

#include <yoke/core/error.hpp>
#include <yoke/graph/types.hpp>

namespace yoke::graph {

/// An InputError about certain vertices. A graph knows only their numbers, which what() gives, so a
/// caller that has their ids asks for message().
///
/// ```
/// try {
///   sssp(graph, 0);
/// } catch (const VertexError& error) {
///   std::cerr << error.message([&](Vertex v) { return file.ids.text(v); });
/// }
/// ```
class VertexError : public InputError {
 public:
  /// The vertices take the place of `{}` in `form`, with `separator` between them.
  VertexError(const std::string& form, std::vector<Vertex> vertices,
              const std::string& separator = ", ");

  [[nodiscard]] const std::vector<Vertex>& vertices() const { return vertices_; }
  /// The middle of a long list is left out.
  [[nodiscard]] std::string message(const std::function<std::string(Vertex)>& name_of) const;

 private:
  std::string form_;
  std::vector<Vertex> vertices_;
  std::string separator_;
};

}  // namespace yoke::graph
