#include "arguments.hpp"

#include <array>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/io/vertex_values.hpp>

#include "../common/ranks.hpp"
#include "../common/terminal.hpp"

namespace yoke::cli {

using graph::Parameter;
using graph::Vertex;

template <class T, class Read>
std::span<const T> ArgumentStore::read_once(std::map<std::string, Buffer<T>>& kept,
                                            const std::string& name, Read read) {
  if (!kept.contains(name)) {
    const std::filesystem::path& file = task_.flags.parameters.files.at(name);
    kept[name] = task_.job.load([&](const ProgressCallback&) {
      Buffer<T> items;
      task_.ids.with_all(
          [&](const io::VertexIds& all) { items = read(file, all, task_.job.group().host()); });
      return items;
    });
    refuse_differing_file(file, std::as_bytes(kept[name].span()));
  }
  return kept[name].span();
}

/// The vertices that a flag names or, if it was not given, the one with the most edges out. Commas
/// separate ids, unless the whole text is one.
std::vector<Vertex> ArgumentStore::find_vertices(const Parameter& parameter) const {
  const std::string file = task_.flags.file_name();
  const io::DistributedIds& ids = task_.ids;
  if (ids.size() == 0) throw InputError(file, "there are no vertices, so none to start from");
  if (!task_.flags.parameters.has(parameter.name)) {
    const Vertex busiest = task_.graph.busiest_vertex();
    note(fmt::format("starting from {}, the vertex with the most edges out; {} picks another",
                     ids.text(busiest), parameter.flag));
    return {busiest};
  }
  std::vector<Vertex> found;
  for (const std::string& given : task_.flags.parameters.vertex_ids.at(parameter.name)) {
    for (const std::string& id : ids.find(given) ? std::vector{given} : split(given, ',')) {
      const auto vertex = ids.find(id);
      if (!vertex) {
        const std::vector<std::string> ends = ids.texts(std::array{Vertex{0}, ids.size() - 1});
        throw InputError(
            file, fmt::format("{} '{}' is not a vertex{}{}; the first id is '{}' and the last '{}'",
                              parameter.flag, id,
                              task_.flags.largest_component ? " of the largest component" : "",
                              id == given ? "" : fmt::format(", nor is the whole of '{}'", given),
                              ends[0], ends[1]));
      }
      found.push_back(*vertex);
    }
  }
  return found;
}

std::span<const Vertex> ArgumentStore::vertices_of(const Parameter& parameter) {
  const std::string& name = parameter.name;
  if (vertices_.contains(name)) return vertices_[name];
  std::vector<Vertex>& vertices = vertices_[name] = find_vertices(parameter);
  const auto& files = task_.flags.parameters.files;
  if (files.contains(name) && !files.at(name).empty()) {
    const std::span<const Vertex> listed = read_once(listed_, name, io::read_vertex_list);
    vertices.insert(vertices.end(), listed.begin(), listed.end());
  }
  std::vector<std::string> ids = task_.ids.texts(vertices);
  if (ids.size() == 1) {
    task_.job.report().record(name, ids.front());
  } else {
    task_.job.report().record_names(name, std::move(ids));
  }
  return vertices;
}

graph::Arguments ArgumentStore::arguments_of(const graph::Algorithm& algorithm) {
  graph::Arguments arguments = task_.flags.parameters.arguments(algorithm);
  for (const Parameter& parameter : algorithm.parameters) {
    const std::string& name = parameter.name;
    if (!parameter.is_required && !arguments.contains(name)) continue;
    if (parameter.type == Parameter::Type::vertex) {
      const std::span<const Vertex> vertices = vertices_of(parameter);
      if (vertices.size() > 1) {
        throw InputError(fmt::format("{} takes one {}, and not {}", algorithm.name, parameter.flag,
                                     vertices.size()));
      }
      arguments[name] = std::uint64_t{vertices.front()};
    } else if (parameter.type == Parameter::Type::vertices) {
      arguments[name] = vertices_of(parameter);
    } else if (parameter.type == Parameter::Type::pairs) {
      arguments[name] = read_once(pairs_, name, io::read_vertex_pairs);
    } else if (parameter.type == Parameter::Type::vertex_values) {
      arguments[name] = read_once(values_, name, [&](const auto&... given) {
        return io::read_vertex_values(given..., parameter.least < 0);
      });
    }
  }
  return arguments;
}

}  // namespace yoke::cli
