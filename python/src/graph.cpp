#include "graph.hpp"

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

#include <yoke/graph/placement.hpp>
#include <yoke/io/edge_columns.hpp>
#include <yoke/io/graph_file.hpp>

#include "array.hpp"
#include "bindings.hpp"
#include "edges.hpp"

namespace yoke::python {
namespace {

using graph::Vertex;

template <class T>
std::span<const T> span_of(const HostVector<T>& values) {
  return {values.data(), values.size()};
}

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// The graph of the arcs that `make()` gives.
template <class Make>
ResidentGraph resident_graph(ExecutionContext& context, nb::handle on_progress, bool directed,
                             graph::Partitioner partitioner, Make make) {
  std::optional<graph::Graph> made;
  context.run(on_progress, [&](const ProgressCallback& progress) {
    io::Arcs arcs = make();
    if (!progress({"steps", 1, 2})) throw Cancelled();
    made.emplace(std::move(arcs), context.group(),
                 graph::GraphOptions{
                     .directed = directed, .partitioner = partitioner, .progress = progress});
  });
  return {&context, std::move(made).value()};
}

ResidentGraph from_edges(EdgeList& list, nb::handle on_progress, bool directed,
                         std::optional<Repeats> repeats, const nb::bytes& weight_error,
                         graph::Partitioner partitioner) {
  const std::string error = text_of(weight_error);
  return resident_graph(*list.context, on_progress, directed, partitioner, [&] {
    io::Arcs arcs =
        io::arcs_of_edges(std::move(list.edges), builder_of(*list.context), {directed, repeats});
    arcs.weight_error = error;
    return arcs;
  });
}

ResidentGraph from_matrix(ExecutionContext& context, nb::handle on_progress,
                          io::SparseArrays::Layout layout, Vertex size, const AnyVector& major,
                          const AnyVector& minor, const AnyVector& values, bool directed,
                          graph::Partitioner partitioner) {
  // Booleans add up as a logical or.
  const Repeats repeats = values.dtype() == nb::dtype<bool>() ? Repeats::max : Repeats::sum;
  return resident_graph(context, on_progress, directed, partitioner, [&] {
    return io::arcs_of_matrix({layout, size, numbers_of(major, context), numbers_of(minor, context),
                               numbers_of(values, context), repeats},
                              builder_of(context), directed);
  });
}

/// A graph as it was pickled. If edges were repeated, it has their `sums`, or says why it has none.
ResidentGraph restore(ExecutionContext& context, nb::handle on_progress, Vertex size,
                      const HostVector<Offset>& offsets, const HostVector<Index>& columns,
                      const HostVector<double>& weights, bool directed,
                      const nb::bytes& weight_error, const std::optional<HostVector<double>>& sums,
                      const nb::bytes& sums_error) {
  const std::string error = text_of(weight_error);
  const std::string refusal = text_of(sums_error);
  const auto matrix = [&](const Device& device, const HostVector<double>& values) {
    return Csr<double>{size,
                       size,
                       {device, span_of(offsets)},
                       {device, span_of(columns)},
                       {device, span_of(values)}};
  };
  return resident_graph(context, on_progress, directed, graph::Partitioner::block, [&] {
    io::Arcs arcs(matrix(builder_of(context), weights));
    arcs.weight_error = error;
    if (!sums && refusal.empty()) return arcs;
    const Device host = context.group().host();
    const auto kept =
        std::make_shared<const Csr<double>>(sums ? matrix(host, *sums) : Csr<double>());
    arcs.summed = [=](std::uint64_t /*fingerprint*/) {
      if (!refusal.empty()) throw InputError(refusal);
      return std::optional(Csr<double>{size, size, kept->offsets.copy_to(host),
                                       kept->columns.copy_to(host), kept->values.copy_to(host)});
    };
    return arcs;
  });
}

/// A file's ids as an Array, a list of larger integers, or text.
nb::object python_ids(ExecutionContext& context, io::VertexIds ids) {
  if (!ids.are_integers()) return nb::cast(std::move(ids));
  if (auto integers = ids.integers(context.group().host()); integers && !integers->empty()) {
    return nb::cast(Array::of(context, std::move(*integers)));
  }
  nb::list listed;
  for (Index v = 0; v < ids.size(); ++v) listed.append(nb::int_(decode(ids.text(v))));
  return listed;
}

/// The graph, its ids, and the warnings.
nb::tuple from_file(ExecutionContext& context, nb::handle on_progress,
                    const std::filesystem::path& path, io::ReadGraphOptions options, bool weighted,
                    graph::Partitioner partitioner) {
  io::GraphFile file;
  std::optional<graph::Graph> made;
  context.run(on_progress, [&](const ProgressCallback& progress) {
    options.weights = weighted ? io::Weights::keep : io::Weights::ignore;
    options.progress = progress;
    const Device host = context.group().host();
    file = io::read_graph(path, host, options, [&](const io::GraphSize&) {
      return context.group().size() == 1 ? context.device() : host;
    });
    // Whatever Python can do with weights raises this, so it needs no warning.
    std::erase(file.warnings, file.arcs.weight_error);
    made.emplace(std::move(file.arcs), context.group(),
                 graph::GraphOptions{
                     .directed = file.directed, .partitioner = partitioner, .progress = progress});
  });
  nb::list warnings;
  for (const std::string& warning : file.warnings) warnings.append(decode(warning));
  return nb::make_tuple(ResidentGraph{&context, std::move(made).value()},
                        python_ids(context, std::move(file.ids)), warnings);
}

void bind_placement(nb::module_& module) {
  module.def(
      "are_edges_worth_a_gpu",
      [](Offset edges, bool directed, int threads) {
        const io::GraphSize size{.arcs = directed ? edges : 2 * edges, .directed = directed};
        return graph::is_worth_a_gpu({size, graph::typical_passes}, threads);
      },
      "edges"_a, "directed"_a, "threads"_a);
  module.def(
      "is_file_worth_a_gpu",
      [](const std::filesystem::path& path, int threads) {
        return graph::is_worth_a_gpu({graph::guess_size(path), graph::typical_passes}, threads);
      },
      "path"_a, "threads"_a);
}

bool is_work_worth_a_gpu(const ResidentGraph& self, double passes, bool is_there) {
  using enum graph::Workload::Stage;
  const graph::Graph& graph = self.graph;
  const io::GraphSize size{graph.vertices(), graph.arcs(), graph.weighted(), graph.directed(),
                           true};
  return graph::is_worth_a_gpu({size, passes, is_there ? on_both : on_host},
                               graph.device().threads());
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
      .value("sif", io::GraphFormat::sif)
      .value("graphml", io::GraphFormat::graphml)
      .value("gml", io::GraphFormat::gml);
  nb::enum_<io::SparseArrays::Layout>(module, "SparseLayout")
      .value("csr", io::SparseArrays::Layout::csr)
      .value("csc", io::SparseArrays::Layout::csc)
      .value("coo", io::SparseArrays::Layout::coo);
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
  bind_placement(module);
  nb::class_<ResidentGraph> graph_class(module, "Graph");
  bind_transforms(module, graph_class);
  graph_class
      .def_static("from_edges", from_edges, "edges"_a, "on_progress"_a, "directed"_a,
                  "repeats"_a.none(), "weight_error"_a, "partitioner"_a)
      .def_static("from_matrix", from_matrix, "context"_a, "on_progress"_a, "layout"_a, "size"_a,
                  "major"_a.noconvert(), "minor"_a.noconvert(), "values"_a.noconvert(),
                  "directed"_a, "partitioner"_a)
      .def_static("restore", restore, "context"_a, "on_progress"_a, "size"_a, "offsets"_a,
                  "columns"_a, "weights"_a, "directed"_a, "weight_error"_a, "sums"_a.none(),
                  "sums_error"_a)
      .def_static("from_file", from_file, "context"_a, "on_progress"_a, "path"_a, "options"_a,
                  "weighted"_a, "partitioner"_a)
      .def("is_worth_a_gpu", is_work_worth_a_gpu, "passes"_a, "is_there"_a)
      .def_prop_ro("weight_error", [](Self self) { return decode(self.graph.weight_error()); })
      .def_prop_ro("has_open_repeats", [](Self self) { return self.graph.has_open_repeats(); })
      .def_prop_ro("vertices", [](Self self) { return self.graph.vertices(); })
      .def_prop_ro("arcs", [](Self self) { return self.graph.arcs(); })
      .def_prop_ro("directed", [](Self self) { return self.graph.directed(); })
      .def_prop_ro("weighted", [](Self self) { return self.graph.weighted(); });
}

}  // namespace yoke::python
