#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <yoke/core/error.hpp>
#include <yoke/graph/combination.hpp>
#include <yoke/graph/registry.hpp>
#include <yoke/graph/storage/storage.hpp>
#include <yoke/graph/vertex_error.hpp>

namespace yoke::graph {

// The build makes algorithm_list.inc from the list in CMakeLists.txt.
namespace detail {
#define YOKE_ALGORITHM(source) void register_##source(std::vector<Algorithm>& all);
#include "algorithm_list.inc"
#undef YOKE_ALGORITHM
}  // namespace detail

namespace {

bool is_set(const Arguments& arguments, std::string_view flag) {
  const auto found = arguments.find(flag);
  if (found == arguments.end()) return false;
  const bool* const value = std::get_if<bool>(&found->second);
  return value == nullptr || *value;
}

template <class List>
bool is_filled(const Argument& argument) {
  return std::holds_alternative<List>(argument) && !std::get<List>(argument).empty();
}

bool fits(const Parameter& parameter, const Argument& argument) {
  const auto* const count = std::get_if<std::uint64_t>(&argument);
  const auto* const number = std::get_if<double>(&argument);
  switch (parameter.type) {
    case Parameter::Type::flag:
      return std::holds_alternative<bool>(argument);
    case Parameter::Type::number:
      return number != nullptr && *number >= parameter.least && *number <= parameter.most;
    case Parameter::Type::vertex_values:
      return std::holds_alternative<std::span<const double>>(argument);
    case Parameter::Type::choice:
      return std::holds_alternative<std::string>(argument) &&
             std::ranges::count(parameter.choices, std::get<std::string>(argument)) > 0;
    case Parameter::Type::counts:
      return is_filled<std::vector<std::uint32_t>>(argument) &&
             std::ranges::min(std::get<std::vector<std::uint32_t>>(argument)) >= parameter.least;
    case Parameter::Type::vertices:
      return is_filled<std::span<const Vertex>>(argument);
    case Parameter::Type::pairs:
      return is_filled<std::span<const VertexPair>>(argument);
    default:
      return count != nullptr && static_cast<double>(*count) >= parameter.least &&
             *count <= parameter.largest_count;
  }
}

std::string expected(const Parameter& parameter) {
  switch (parameter.type) {
    case Parameter::Type::flag:
      return "true or false";
    case Parameter::Type::number:
      return fmt::format("a number from {} to {}", parameter.least, parameter.most);
    case Parameter::Type::vertex_values:
      return "a number for each vertex";
    case Parameter::Type::choice:
      return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
    case Parameter::Type::counts:
      return fmt::format("one or more whole numbers from {} up", parameter.least);
    case Parameter::Type::vertices:
      return "one or more vertices";
    case Parameter::Type::pairs:
      return "one or more pairs of vertices";
    default:
      return fmt::format("a whole number from {} to {}", parameter.least, parameter.largest_count);
  }
}

std::vector<Algorithm> all_algorithms() {
  std::vector<Algorithm> all;
#define YOKE_ALGORITHM(source) detail::register_##source(all);
#include "algorithm_list.inc"  // NOLINT(readability-duplicate-include)
#undef YOKE_ALGORITHM
  for (Algorithm& algorithm : all) {
    if (algorithm.call.empty()) algorithm.call = algorithm.name;
    std::ranges::stable_partition(algorithm.parameters, &Parameter::is_required);
    for (Parameter& parameter : algorithm.parameters) {
      if (!parameter.flag.empty()) continue;
      parameter.flag = (parameter.is_on_by_default() ? "--no-" : "--") + parameter.name;
      std::ranges::replace(parameter.flag, '_', '-');
    }
  }
  return all;
}

/// The ways in which the algorithms use weights. One that refuses negative amounts decides for all.
std::set<io::Weights> uses_of_weights(const Combination& all, const Arguments& arguments) {
  std::set<io::Weights> uses;
  for (const Algorithm* algorithm : all.algorithms) uses.insert(algorithm->weights(arguments));
  uses.erase(io::Weights::ignore);
  if (uses.contains(io::Weights::strengths)) uses.erase(io::Weights::amounts);
  return uses;
}

/// The algorithm would refuse a negative weight too, but from the graph's summary, which does not
/// say where it is.
void name_negative_edge(const Algorithm& algorithm, const Graph& given, io::Weights use) {
  if (given.parts() > 1 || (use != io::Weights::non_negative && use != io::Weights::strengths))
    return;
  const Graph& graph = use == io::Weights::strengths ? given.with_strengths() : given;
  if (graph.storage().summary.min_weight >= 0) return;
  const Csr<double>& arcs = graph.storage().parts.front().out.matrix;
  const Buffer<double> weights = arcs.values.copy_to(graph.device().host());
  const Buffer<Offset> offsets = arcs.offsets.copy_to(graph.device().host());
  const Offset arc = std::ranges::min_element(weights.span()) - weights.span().begin();
  const auto row = std::ranges::upper_bound(offsets.span(), arc) - offsets.span().begin() - 1;
  throw VertexError(
      fmt::format("{} needs weights of 0 or more, but the edge {{}} has the negative weight {}",
                  algorithm.call, weights.get(arc)),
      {static_cast<Vertex>(row), arcs.columns.get(arc)}, graph.directed() ? " -> " : " - ");
}

std::string with_vertices(std::string form, const std::vector<Vertex>& vertices,
                          const std::string& separator,
                          const std::function<std::string(Vertex)>& name_of) {
  constexpr std::size_t at_each_end = 20;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    if (i == at_each_end && vertices.size() > 2 * at_each_end + 1) {
      names.push_back(fmt::format("({} more)", vertices.size() - 2 * at_each_end));
      i = vertices.size() - at_each_end;
    }
    names.push_back(name_of(vertices[i]));
  }
  const std::size_t place = form.find("{}");
  if (place == std::string::npos) return form;
  return form.replace(place, 2, fmt::to_string(fmt::join(names, separator)));
}

}  // namespace

VertexError::VertexError(const std::string& form, std::vector<Vertex> vertices,
                         const std::string& separator)
    : InputError(
          with_vertices(form, vertices, separator, [](Vertex v) { return std::to_string(v); })),
      form_(form),
      vertices_(std::move(vertices)),
      separator_(separator) {}

std::string VertexError::message(const std::function<std::string(Vertex)>& name_of) const {
  return with_vertices(form_, vertices_, separator_, name_of);
}

std::size_t Output::Values::size() const {
  return std::visit([](const auto* buffer) { return buffer->size(); }, values);
}

Output Algorithm::run(const Graph& graph, const Arguments& arguments,
                      const RunOptions& options) const {
  for (const auto& [given, argument] : arguments) {
    const Parameter* const taken = parameter(given);
    if (taken == nullptr) throw InputError(fmt::format("{} has no parameter {}", call, given));
    if (!fits(*taken, argument))
      throw InputError(fmt::format("{} must be {}", given, expected(*taken)));
  }
  for (const Parameter& each : parameters) {
    if (each.is_required && !arguments.contains(each.name)) {
      throw InputError(fmt::format("{} needs the parameter {}", call, each.name));
    }
  }
  name_negative_edge(*this, graph, weights(arguments));
  return invoke(*this, graph, arguments, options);
}

const Parameter* Algorithm::parameter(std::string_view parameter_name) const {
  const auto found = std::ranges::find(parameters, parameter_name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

bool Algorithm::gives(const Column& column, const Arguments& arguments) {
  return (column.only_with.empty() || is_set(arguments, column.only_with)) &&
         !is_set(arguments, column.only_without);
}

bool Algorithm::needs_whole_graph(const Arguments& arguments) const {
  const auto is_given = [&](const std::string& each) { return is_set(arguments, each); };
  return needs.whole_graph || std::ranges::any_of(needs.whole_graph_with, is_given);
}

io::Weights Algorithm::weights(const Arguments& arguments) const {
  const bool uses_weights = parameter("weighted") == nullptr || is_set(arguments, "weighted");
  return uses_weights ? needs.weights : io::Weights::ignore;
}

double Algorithm::passes(double vertices, const Arguments& arguments) const {
  return cost ? cost(vertices, arguments) : needs.passes;
}

void Algorithm::prepare(io::ReadGraphOptions& reading, const Arguments& arguments) const {
  Combination({this}).prepare(reading, arguments);
}

Combination::Combination(std::vector<const Algorithm*> chosen)
    : algorithms(std::move(chosen)), needs{.ignores_directions = true} {
  for (const Algorithm* algorithm : algorithms) {
    if (std::ranges::count(algorithms, algorithm) > 1)
      throw InputError(algorithm->name + " is listed twice");
    name += (name.empty() ? "" : ",") + algorithm->name;
    needs.ignores_directions &= algorithm->needs.ignores_directions;
    needs.whole_graph |= algorithm->needs.whole_graph;
    needs.priorities |= algorithm->needs.priorities;
  }
}

const Parameter* Combination::parameter(std::string_view parameter_name) const {
  for (const Algorithm* algorithm : algorithms) {
    if (const Parameter* const found = algorithm->parameter(parameter_name)) return found;
  }
  return nullptr;
}

bool Combination::mixes_weights(const Arguments& arguments) const {
  const std::set<io::Weights> uses = uses_of_weights(*this, arguments);
  return uses.size() > 1 &&
         (uses.contains(io::Weights::strengths) || uses.contains(io::Weights::amounts));
}

void Combination::prepare(io::ReadGraphOptions& reading, const Arguments& arguments) const {
  const std::set<io::Weights> uses = uses_of_weights(*this, arguments);
  reading.weights = uses.empty() ? io::Weights::ignore : *uses.begin();
  if (uses.size() > 1) reading.weights = io::Weights::keep;
  if (!needs.ignores_directions) return;
  reading.undirected = true;
  reading.directed = false;
}

const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> all = all_algorithms();
  return all;
}

const Algorithm& find_algorithm(std::string_view name) {
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == name || algorithm.call == name) return algorithm;
  }
  throw InputError(fmt::format("there is no graph algorithm '{}'", name));
}

}  // namespace yoke::graph
