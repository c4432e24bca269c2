#include "graph.hpp"

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <yoke/io/edge_columns.hpp>
#include <yoke/io/graph_file.hpp>

#include "array.hpp"
#include "bindings.hpp"

namespace yoke::python {
namespace {

using graph::Vertex;

template <class T>
std::span<const T> span_of(const HostVector<T>& values) {
  return {values.data(), values.size()};
}

ResidentGraph from_edges(ExecutionContext& context, nb::handle on_progress, Vertex vertices,
                         const HostVector<Vertex>& sources, const HostVector<Vertex>& targets,
                         const HostVector<double>& weights, bool directed,
                         std::optional<Repeats> repeats, const nb::bytes& weight_error,
                         graph::Partitioner partitioner) {
  const std::string error(weight_error.c_str(), weight_error.size());
  std::optional<graph::Graph> made;
  context.run(on_progress, [&](const ProgressCallback& progress) {
    const Device host = context.group().host();
    Coo edges{vertices, vertices, Buffer<Index>(host, span_of(sources)),
              Buffer<Index>(host, span_of(targets)), Buffer<double>(host, span_of(weights))};
    io::Arcs arcs =
        io::arcs_of_edges(std::move(edges), host, {.directed = directed, .repeats = repeats});
    arcs.weight_error = error;
    if (!progress({"steps", 1, 2})) throw Cancelled();
    made.emplace(std::move(arcs), context.group(),
                 graph::GraphOptions{
                     .directed = directed, .partitioner = partitioner, .progress = progress});
  });
  return {&context, std::move(made).value()};
}

/// Empty unless every id is an integer of 64 bits.
Buffer<std::int64_t> integers_of(const io::VertexIds& ids, const Device& host) {
  if (!ids.are_integers()) return {host, 0};
  Buffer<std::int64_t> integers(host, ids.size());
  for (Index v = 0; v < ids.size(); ++v) {
    const std::string id = ids.text(v);
    if (std::from_chars(id.data(), id.data() + id.size(), integers.data()[v]).ec != std::errc()) {
      return {host, 0};
    }
  }
  return integers;
}

/// The graph, its ids as an Array or else as a list, and the warnings.
nb::tuple from_file(ExecutionContext& context, nb::handle on_progress,
                    const std::filesystem::path& path, io::ReadGraphOptions options, bool weighted,
                    graph::Partitioner partitioner) {
  io::GraphFile file;
  std::optional<graph::Graph> made;
  Buffer<std::int64_t> integers;
  context.run(on_progress, [&](const ProgressCallback& progress) {
    options.weights = weighted ? io::Weights::keep : io::Weights::ignore;
    options.progress = progress;
    file = io::read_graph(path, context.group().host(), options);
    // Whatever Python can do with weights raises this, so it needs no warning.
    std::erase(file.warnings, file.arcs.weight_error);
    made.emplace(std::move(file.arcs), context.group(),
                 graph::GraphOptions{
                     .directed = file.directed, .partitioner = partitioner, .progress = progress});
    integers = integers_of(file.ids, context.group().host());
  });

  nb::list listed;
  for (Index v = 0; integers.empty() && v < file.ids.size(); ++v) {
    const nb::str id = decode(file.ids.text(v), "surrogateescape");
    listed.append(file.ids.are_integers() ? nb::object(nb::int_(id)) : nb::object(id));
  }
  nb::list warnings;
  for (const std::string& warning : file.warnings) warnings.append(decode(warning));
  const nb::object ids =
      integers.empty() ? nb::object(listed) : nb::cast(Array::of(context, std::move(integers)));
  return nb::make_tuple(ResidentGraph{&context, std::move(made).value()}, ids, warnings);
}

void bind_graph_choices(nb::module_& module) {
  nb::enum_<Repeats>(module, "Repeats")
      .value("min", Repeats::min)
      .value("max", Repeats::max)
      .value("sum", Repeats::sum)
      .value("count", Repeats::count);
  nb::enum_<io::Handling>(module, "Handling")
      .value("refuse", io::Handling::refuse)
      .value("keep", io::Handling::keep)
      .value("drop", io::Handling::drop);
  nb::enum_<graph::Partitioner>(module, "Partitioner")
      .value("block", graph::Partitioner::block)
      .value("random", graph::Partitioner::random)
      .value("metis", graph::Partitioner::metis);
  nb::enum_<io::GraphFormat>(module, "GraphFormat")
      .value("auto", io::GraphFormat::automatic)
      .value("mtx", io::GraphFormat::matrix_market)
      .value("edges", io::GraphFormat::edge_list)
      .value("dimacs", io::GraphFormat::dimacs)
      .value("metis", io::GraphFormat::metis)
      .value("npz", io::GraphFormat::npz)
      .value("adjacency", io::GraphFormat::adjacency)
      .value("sif", io::GraphFormat::sif);
}

void bind_graph_input(nb::module_& module) {
  using Options = io::ReadGraphOptions;
  nb::class_<Options>(module, "ReadGraphOptions")
      .def(nb::init())
      .def_rw("format", &Options::format)
      .def_rw("undirected", &Options::undirected)
      .def_rw("directed", &Options::directed)
      .def_rw("bipartite", &Options::bipartite)
      .def_rw("vertices", &Options::vertices)
      .def_rw("header", &Options::header)
      .def_rw("columns", &Options::columns)
      .def_rw("comments", &Options::comments)
      .def_rw("quotes", &Options::quotes)
      .def_rw("literal_ids", &Options::literal_ids)
      .def_rw("decimal_mark", &Options::decimal_mark)
      .def_rw("repeats", &Options::repeats);
  nb::class_<io::EdgeColumns>(module, "EdgeColumns")
      .def_ro("source", &io::EdgeColumns::source)
      .def_ro("target", &io::EdgeColumns::target)
      .def_ro("weight", &io::EdgeColumns::weight)
      .def_ro("weight_error", &io::EdgeColumns::weight_error)
      .def_ro("direction", &io::EdgeColumns::direction);
  module.def(
      "choose_edge_columns",
      [](std::vector<std::string> columns, std::vector<std::vector<std::string>> rows,
         std::optional<std::pair<std::size_t, std::size_t>> ends) {
        return io::choose_edge_columns({"the frame", std::move(columns), std::move(rows)}, ends);
      },
      "columns"_a, "rows"_a, "ends"_a.none());
  module.def("holds_both_ways", io::holds_both_ways, "cell"_a);
  module.attr("SAMPLED_ROWS") = io::EdgeTable::sampled_rows;
  module.attr("SIDES") = std::pair(io::VertexIds::left_prefix, io::VertexIds::right_prefix);
}

}  // namespace

void bind_graph(nb::module_& module) {
  using Self = const ResidentGraph&;
  bind_graph_choices(module);
  bind_graph_input(module);
  nb::class_<ResidentGraph>(module, "Graph")
      .def_static("from_edges", from_edges, "context"_a, "on_progress"_a, "vertices"_a, "sources"_a,
                  "targets"_a, "weights"_a, "directed"_a, "repeats"_a.none(), "weight_error"_a,
                  "partitioner"_a)
      .def_static("from_file", from_file, "context"_a, "on_progress"_a, "path"_a, "options"_a,
                  "weighted"_a, "partitioner"_a)
      .def_prop_ro("vertices", [](Self self) { return self.graph.vertices(); })
      .def_prop_ro("arcs", [](Self self) { return self.graph.arcs(); })
      .def_prop_ro("directed", [](Self self) { return self.graph.directed(); })
      .def_prop_ro("weighted", [](Self self) { return self.graph.weighted(); });
}

}  // namespace yoke::python
