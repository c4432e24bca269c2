#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include <yoke/core/csr.hpp>
#include <yoke/io/arcs.hpp>

/// From arrays as other libraries hold them to a graph's edges, on the device that the graph is
/// for.
///
/// Arrays on a GPU stay there, and those in host memory cross once. If a GPU lacks the room for a
/// step, the host's threads do that step.
namespace yoke::io {

/// A view of numbers of any common type.
struct Numbers {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, real };

  const void* data = nullptr;
  std::size_t size = 0;
  Kind kind = Kind::signed_integer;
  std::size_t item_size = 8;  ///< 1, 2, 4 or 8 bytes; for reals, 4 or 8.
  std::ptrdiff_t stride = 1;  ///< In items.
  /// Whether they are on the GPU that the call is given, and not in host memory.
  bool on_gpu = false;

  template <class T>
  static Numbers of(std::span<const T> values, bool on_gpu = false) {
    constexpr Kind kind = std::is_floating_point_v<T> ? Kind::real
                          : std::is_signed_v<T>       ? Kind::signed_integer
                                                      : Kind::unsigned_integer;
    return {values.data(), values.size(), kind, sizeof(T), 1, on_gpu};
  }

  template <class T>
  static Numbers of(const Buffer<T>& values) {
    return of(std::span(values.data(), values.size()),
              !values.empty() && values.device().is_cuda());
  }
};

struct NumberedEdges {
  /// Between positions in `ids`, and without values.
  Coo edges;
  /// Distinct and ascending, on the same device.
  Buffer<std::int64_t> ids;
  /// Some id is 2^63 or more, so all are to be read as unsigned.
  bool are_unsigned = false;
};

/// Numbers the ids in their order. `vertices` lists more ids, which no edge need name. Reals must
/// be whole and exact, or else it throws InputError. It gives nothing if no one type of 64 bits
/// holds all the ids.
///
/// ```
/// NumberedEdges list = *number_edges(Numbers::of(sources), Numbers::of(targets), {}, gpu);
/// list.edges.values = finite_numbers("weights", Numbers::of(weights), gpu);
/// const graph::Graph graph(arcs_of_edges(std::move(list.edges), gpu), gpu);
/// ```
std::optional<NumberedEdges> number_edges(const Numbers& sources, const Numbers& targets,
                                          const Numbers& vertices, const Device& device);

/// A copy as doubles. Throws InputError, which calls them `name`, unless all are finite.
Buffer<double> finite_numbers(const std::string& name, const Numbers& numbers,
                              const Device& device);

/// The old vertices behind those of a bipartite graph, which has first the left and then the right.
struct Sides {
  Buffer<Index> left;
  Buffer<Index> right;
};

/// Makes a vertex among the sources and the same one among the targets two vertices. The edges'
/// ends must be vertices, and on one device.
Sides separate_sides(Coo& edges);

/// A square sparse matrix as SciPy and CuPy hold it. Its entries may be in any order, and repeat.
struct SparseArrays {
  enum class Layout : std::uint8_t { csr, csc, coo };

  Layout layout = Layout::csr;
  Index size = 0;
  Numbers major;  ///< The offsets; for coo, each entry's row.
  Numbers minor;  ///< Each entry's column; for csc, its row.
  Numbers values;
  /// How repeated entries merge.
  Repeats repeats = Repeats::sum;
};

/// The arcs of a matrix, which has no weights if all its values are 1. Rows that are in order are
/// not sorted again. If it is not `directed`, and not symmetric either, its entries are taken as
/// a list of undirected edges. Throws InputError if the arrays are malformed or a value is not
/// finite.
Arcs arcs_of_matrix(const SparseArrays& matrix, const Device& device, bool directed = true);

}  // namespace yoke::io
