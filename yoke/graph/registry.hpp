#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <yoke/core/buffer.hpp>
#include <yoke/graph/graph.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/shares.hpp>
#include <yoke/io/graph_file.hpp>

/// The built-in algorithms as data, for programs that choose one by name. The command, the Python
/// package, its type stubs, the manual's table and the generic tests all read this list.
///
/// ```
/// const Algorithm& algorithm = find_algorithm("pagerank");
/// const Output output = algorithm.run(graph, {{"damping", 0.9}});
/// const Buffer<double>& ranks = *std::get<Buffer<double>*>(output.columns.at(0).values);
/// ```
namespace yoke::graph {

using VertexPair = std::array<Vertex, 2>;

/// A flag; a count or a vertex; a number; a number for each vertex; a choice; a list of counts; a
/// list of vertices; or a list of pairs of them. Spans are in host memory.
using Argument =
    std::variant<bool, std::uint64_t, double, std::span<const double>, std::string,
                 std::vector<std::uint32_t>, std::span<const Vertex>, std::span<const VertexPair>>;
using Arguments = std::map<std::string, Argument, std::less<>>;

struct Parameter {
  enum class Type : std::uint8_t {
    flag,
    count,
    vertex,
    number,
    vertex_values,
    choice,
    counts,  ///< The front ends write the largest count as -1, which stands for "all".
    vertices,
    pairs,
  };

  std::string name;  ///< As in C++ and Python.
  std::string help;  ///< A phrase in lower case.
  double least = 0;
  double most = std::numeric_limits<double>::infinity();  ///< For a number.
  /// Only `vertex` and `vertices` must be declared; the others follow from the options.
  Type type = Type::flag;
  std::string flag;  ///< In the command: the name with dashes, after `no-` if it turns it off.
  /// The command refuses this parameter beside any of `excludes`, or without `qualifies`.
  std::vector<std::string> excludes;
  std::string qualifies;
  std::vector<std::string> choices;  ///< The words for an enumeration's values, from 0 up.
  bool is_required = false;

  // These follow from the algorithm's options.
  std::optional<Argument> default_value;
  std::uint64_t largest_count = 0;

  [[nodiscard]] bool is_on_by_default() const {
    return type == Type::flag && default_value && std::get<bool>(*default_value);
  }
};

/// One value for each vertex, or for each row of a table. In a matrix, a row has several.
struct Column {
  enum class Kind : std::uint8_t {
    score,     ///< Summaries list the vertices with the highest.
    group,     ///< A vertex that stands for a set of them. Summaries list the largest sets.
    distance,  ///< From the source. Summaries say how many vertices were reached, and how far.
    vertex,    ///< Any other vertex, or none.
    plain,     ///< Any other number.
  };

  std::string name;
  Kind kind = Kind::score;
  /// If not empty, the result has this column only if that parameter is given, or only if it is
  /// not.
  std::string only_with;
  std::string only_without;
  /// What a row stands for, such as "edge" or "walk". If empty, there is a row for each vertex.
  std::string rows;
  /// If not empty, the buffer holds a whole column for each vertex that this parameter lists.
  std::string per;
  bool is_matrix = false;  ///< Follows from how the column is declared.
};

/// What an algorithm asks of its graph.
struct Needs {
  /// If the algorithm has a parameter `weighted`, this holds only when that is set.
  io::Weights weights = io::Weights::ignore;
  bool ignores_directions = false;
  bool whole_graph = false;  ///< It cannot run on a graph in parts.
  bool priorities = false;   ///< Tuning::pile_width applies to it.
  /// Roughly how long it takes on a CPU, where a pass over all vertices and arcs takes 1.
  double passes = 1;
  std::vector<std::string> whole_graph_with;  ///< It cannot run in parts with these parameters.
};

/// What there is to say of a result, beside its columns.
struct Remarks {
  std::vector<std::pair<std::string, std::variant<bool, std::uint64_t, double>>> facts;
  std::string sentence;
  /// A doubt about the result. It names parameters by their flags.
  std::string warning;
  /// The vertices on the path that was asked for, from its start. Empty if there is no such path.
  std::optional<std::vector<Vertex>> path;
};

/// A result of any algorithm. Its buffers are on the graph's device, and may be moved from.
struct Output {
  using AnyBuffer = std::variant<Buffer<double>*, Buffer<std::uint32_t>*, Buffer<std::uint64_t>*,
                                 Buffer<std::int64_t>*>;

  struct Values {
    const Column* column;
    AnyBuffer values;
    std::size_t width = 1;  ///< The values in each row of a matrix, which is stored row by row.
    /// If the result stayed on the parts, the share of each in this process. `values` is the first.
    std::vector<AnyBuffer> shares;

    [[nodiscard]] std::size_t size() const;
  };

  std::vector<Values> columns;
  Remarks remarks;
  /// Only for a search: counts the edges that it traversed, while the buffers are still there.
  std::function<Offset()> traversed_edges;
  std::shared_ptr<void> result;  ///< Owns the buffers.
  /// Null unless the result stayed on several parts, by RunOptions::on_parts.
  std::shared_ptr<const PartResults> parts;

  /// A column of such a result, whose buffers hold a T.
  template <class T>
  [[nodiscard]] Shares<T> shares(const Values& column) const {
    if (!parts) throw InputError("this result did not stay on the parts of a graph");
    std::vector<const Buffer<T>*> buffers;
    buffers.reserve(column.shares.size());
    for (const AnyBuffer& share : column.shares) buffers.push_back(std::get<Buffer<T>*>(share));
    return {parts->graph(), buffers};
  }
};

struct Algorithm {
  std::string name;     ///< In the command.
  std::string call;     ///< In C++ and Python. By default, the same.
  std::string summary;  ///< A phrase in lower case.
  std::string details;  ///< Whole sentences that define the result.
  std::string method;   ///< How it is computed, for the manual.
  Needs needs;
  std::vector<Parameter> parameters;
  std::vector<Column> columns;
  /// Not part of the public interface.
  std::function<Output(const Algorithm&, const Graph&, const Arguments&, const RunOptions&)> invoke;
  /// Nor is this.
  std::function<double(double, const Arguments&)> cost;

  /// Parameters that are left out have their defaults. Throws InputError for an argument that the
  /// algorithm does not take, or that has the wrong type or is out of range.
  [[nodiscard]] Output run(const Graph& graph, const Arguments& arguments = {},
                           const RunOptions& options = {}) const;

  /// Null if it has no parameter of that name.
  [[nodiscard]] const Parameter* parameter(std::string_view parameter_name) const;
  /// Whether a result for these arguments has the column.
  [[nodiscard]] static bool gives(const Column& column, const Arguments& arguments);
  /// Whether a run with these arguments cannot be split into parts.
  [[nodiscard]] bool needs_whole_graph(const Arguments& arguments) const;
  /// How a run with these arguments uses the weights.
  [[nodiscard]] io::Weights weights(const Arguments& arguments) const;
  /// Needs::passes for a run with these arguments on so many vertices. It helps to choose a device
  /// before the graph is read, so it does not matter which vertices the arguments name.
  [[nodiscard]] double passes(double vertices, const Arguments& arguments) const;
  /// Sets what the reader must do with weights and directions, for a run with these arguments.
  void prepare(io::ReadGraphOptions& reading, const Arguments& arguments) const;
};

const std::vector<Algorithm>& algorithms();

/// By its name in the command or in C++. Throws InputError if there is none.
const Algorithm& find_algorithm(std::string_view name);

}  // namespace yoke::graph
