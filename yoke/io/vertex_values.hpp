#pragma once

#include <array>
#include <filesystem>

#include <yoke/core/buffer.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::io {

/// Reads rows of `id value`, perhaps under a header, into one number a vertex on `host`.
///
/// A vertex that is not listed gets 0, and a repeated id the sum; ids alone get 1 each. Throws
/// InputError with the line for an unknown id and for a value that is not a finite number. Unless
/// the values are `signed_values`, it also throws if one is negative, or if all are 0.
Buffer<double> read_vertex_values(const std::filesystem::path& path, const VertexIds& ids,
                                  const Device& host, bool signed_values = false);

/// Reads one id a row, perhaps under a header, in the file's order and with its repeats. Throws
/// InputError with the line for an unknown id, and if there is no row.
Buffer<Index> read_vertex_list(const std::filesystem::path& path, const VertexIds& ids,
                               const Device& host);

/// The same for two ids a row. They are in the first two columns, unless a header names others as
/// it would in an edge list.
Buffer<std::array<Index, 2>> read_vertex_pairs(const std::filesystem::path& path,
                                               const VertexIds& ids, const Device& host);

/// Reads each vertex's part, from 0 and below `parts`: one a line in the order of the ids, as METIS
/// writes them, or rows of `id part`, perhaps under a header. Throws InputError with the line.
Buffer<int> read_partition(const std::filesystem::path& path, const VertexIds& ids, int parts,
                           const Device& host);

}  // namespace yoke::io
