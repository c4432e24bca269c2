#pragma once

#include <filesystem>

#include <yoke/core/buffer.hpp>
#include <yoke/io/vertex_ids.hpp>

namespace yoke::cli {

/// Reads each vertex's part, from 0 and below `parts`: one a line in the order of the ids, as METIS
/// writes them, or rows of `id part`, perhaps under a header. Throws InputError with the line.
Buffer<int> read_partition(const std::filesystem::path& path, const io::VertexIds& ids, int parts,
                           const Device& host);

}  // namespace yoke::cli
