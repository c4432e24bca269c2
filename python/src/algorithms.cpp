// The library's registry of graph algorithms, from which the package makes its methods.

#include <span>
#include <utility>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <yoke/graph/registry.hpp>
#include <yoke/graph/report.hpp>
#include <yoke/graph/vertex_error.hpp>

#include "array.hpp"
#include "bindings.hpp"
#include "graph.hpp"

namespace yoke::python {
namespace {

nb::object default_of(const graph::Parameter& parameter) {
  if (!parameter.default_value) return nb::none();
  const auto as_object = [&]<class T>(const T& value) -> nb::object {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return nb::cast(value);
    } else if constexpr (std::is_same_v<T, std::vector<std::uint32_t>>) {
      nb::list counts;
      for (const std::int64_t count : value)
        counts.append(std::cmp_equal(count, parameter.largest_count) ? -1 : count);
      return nb::tuple(counts);
    } else {
      return nb::none();
    }
  };
  return std::visit(as_object, *parameter.default_value);
}

template <class T>
std::span<const T> lent_list(nb::handle value) {
  const auto list = nb::cast<HostVector<T>>(value, false);
  return {list.data(), list.size()};
}

/// A span in it is `value`'s memory. Pairs come as one list of twice their number.
graph::Argument argument_of(const graph::Parameter& parameter, nb::handle value) {
  using enum graph::Parameter::Type;
  switch (parameter.type) {
    case flag:
      return nb::cast<bool>(value);
    case number:
      return nb::cast<double>(value);
    case vertex_values:
      return lent_list<double>(value);
    case choice:
      return nb::cast<std::string>(value);
    case counts:
      return nb::cast<std::vector<std::uint32_t>>(value);
    case vertices:
      return lent_list<graph::Vertex>(value);
    case pairs: {
      const auto ends = lent_list<graph::Vertex>(value);
      const void* const first = ends.data();
      return std::span(static_cast<const graph::VertexPair*>(first), ends.size() / 2);
    }
    default:
      return nb::cast<std::uint64_t>(value);
  }
}

graph::Arguments arguments_in(const nb::dict& given, const graph::Algorithm& algorithm) {
  graph::Arguments arguments;
  for (const auto [name, value] : given) {
    const graph::Parameter* const parameter = algorithm.parameter(nb::cast<std::string_view>(name));
    if (parameter == nullptr) throw nb::type_error("the algorithm has no such parameter");
    arguments[parameter->name] = argument_of(*parameter, value);
  }
  return arguments;
}

nb::list ids_at(const std::vector<graph::Vertex>& vertices, nb::handle id_at) {
  nb::list ids;
  for (const graph::Vertex vertex : vertices) ids.append(id_at(vertex));
  return ids;
}

[[noreturn]] void raise_with_ids(const graph::VertexError& error, nb::handle id_at) {
  const std::string message = error.message(
      [&](graph::Vertex vertex) { return std::string(nb::repr(id_at(vertex)).c_str()); });
  const nb::object raised =
      nb::module_::import_("yoke._errors").attr("InputError")(decode(message));
  raised.attr("vertices") = ids_at(error.vertices(), id_at);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
  throw nb::python_error();
}

/// The columns, each with its description; the facts; and any warning. `id_at` gives a vertex's id.
nb::tuple run_algorithm(const ResidentGraph& resident, nb::handle on_progress,
                        const graph::Algorithm& algorithm, const nb::dict& given,
                        nb::handle id_at) {
  const graph::Arguments arguments = arguments_in(given, algorithm);
  graph::Output output;
  try {
    resident.context->run(on_progress, [&](const ProgressCallback& progress) {
      output = algorithm.run(resident.graph, arguments, {.progress = progress});
    });
  } catch (const graph::VertexError& error) {
    raise_with_ids(error, id_at);
  }

  nb::list columns;
  for (const graph::Output::Values& each : output.columns) {
    Array array =
        std::visit([&](auto* values) { return Array::of(*resident.context, std::move(*values)); },
                   each.values);
    if (each.column->is_matrix) array.width = each.width;
    if (!each.column->per.empty()) array.width = resident.graph.vertices();
    columns.append(nb::make_tuple(array, nb::cast(each.column, nb::rv_policy::reference)));
  }
  nb::dict facts;
  for (const auto& [name, fact] : output.remarks.facts) {
    facts[name.c_str()] = std::visit([](auto value) { return nb::cast(value); }, fact);
  }
  if (output.remarks.path) facts["path"] = ids_at(*output.remarks.path, id_at);
  return nb::make_tuple(columns, facts, output.remarks.warning);
}

/// Text comes as bytes, because it need not be UTF-8. `name_at` gives that of a vertex's id.
void write_graph_report(const ResidentGraph& resident, nb::handle on_progress,
                        const std::filesystem::path& path, const nb::bytes& title,
                        nb::handle name_at, nb::handle communities,
                        std::optional<double> modularity,
                        const std::vector<std::pair<std::string, nb::handle>>& scores, nb::handle x,
                        nb::handle y) {
  const auto text_of = [](const nb::bytes& bytes) {
    return std::string(bytes.c_str(), bytes.size());
  };
  graph::ReportOptions options{.title = text_of(title),
                               .communities = lent_list<graph::Vertex>(communities),
                               .modularity = modularity,
                               .x = lent_list<double>(x),
                               .y = lent_list<double>(y)};
  for (const auto& [name, values] : scores)
    options.scores.push_back({name, lent_list<double>(values)});
  options.name_of = [&](graph::Vertex vertex) {
    const nb::gil_scoped_acquire gil;
    return text_of(nb::cast<nb::bytes>(name_at(vertex)));
  };
  resident.context->run(on_progress, [&](const ProgressCallback& progress) {
    io::OutputFile file(path);
    options.run.progress = progress;
    graph::write_report(resident.graph, file, options);
  });
}

}  // namespace

void bind_algorithms(nb::module_& module) {
  using graph::Algorithm, graph::Column, graph::Parameter;
  nb::enum_<Parameter::Type>(module, "ParameterType")
      .value("flag", Parameter::Type::flag)
      .value("count", Parameter::Type::count)
      .value("vertex", Parameter::Type::vertex)
      .value("number", Parameter::Type::number)
      .value("vertex_values", Parameter::Type::vertex_values)
      .value("choice", Parameter::Type::choice)
      .value("counts", Parameter::Type::counts)
      .value("vertices", Parameter::Type::vertices)
      .value("pairs", Parameter::Type::pairs);
  nb::class_<Parameter>(module, "Parameter")
      .def_ro("name", &Parameter::name)
      .def_ro("help", &Parameter::help)
      .def_ro("least", &Parameter::least)
      .def_ro("most", &Parameter::most)
      .def_ro("type", &Parameter::type)
      .def_ro("flag", &Parameter::flag)
      .def_ro("excludes", &Parameter::excludes)
      .def_ro("qualifies", &Parameter::qualifies)
      .def_ro("choices", &Parameter::choices)
      .def_ro("is_required", &Parameter::is_required)
      .def_ro("largest_count", &Parameter::largest_count)
      .def_prop_ro("default", default_of);
  nb::class_<Column>(module, "Column")
      .def_ro("name", &Column::name)
      .def_ro("only_with", &Column::only_with)
      .def_ro("only_without", &Column::only_without)
      .def_ro("rows", &Column::rows)
      .def_ro("per", &Column::per)
      .def_ro("is_matrix", &Column::is_matrix)
      .def_prop_ro("holds_vertices", [](const Column& self) {
        return self.kind == Column::Kind::group || self.kind == Column::Kind::vertex;
      });
  nb::class_<Algorithm>(module, "Algorithm")
      .def_ro("name", &Algorithm::name)
      .def_ro("call", &Algorithm::call)
      .def_ro("details", &Algorithm::details)
      .def_ro("method", &Algorithm::method)
      .def_ro("parameters", &Algorithm::parameters)
      .def_ro("columns", &Algorithm::columns)
      .def(
          "passes",
          [](const Algorithm& self, double vertices, const nb::dict& given) {
            return self.passes(vertices, arguments_in(given, self));
          },
          "vertices"_a, "arguments"_a)
      .def_prop_ro("whole_graph_with",
                   [](const Algorithm& self) { return self.needs.whole_graph_with; })
      .def_prop_ro("needs_whole_graph",
                   [](const Algorithm& self) { return self.needs.whole_graph; });
  module.def("algorithms", graph::algorithms, nb::rv_policy::reference);
  module.def("write_graph_report", write_graph_report, "graph"_a, "on_progress"_a, "path"_a,
             "title"_a, "name_at"_a, "communities"_a, "modularity"_a.none(), "scores"_a, "x"_a,
             "y"_a);
  module.def("run_algorithm", run_algorithm, "graph"_a, "on_progress"_a, "algorithm"_a,
             "arguments"_a, "id_at"_a);
}

}  // namespace yoke::python
