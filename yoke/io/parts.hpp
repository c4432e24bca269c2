#pragma once

#include <filesystem>

#include <yoke/io/shares.hpp>
#include <yoke/io/team.hpp>

/// The readers behind both those of shares and those of whole files, which have a team of one.
namespace yoke::io::detail {

GraphShare read_graph_part(const std::filesystem::path& path, const Team& team,
                           const ReadGraphOptions& options);
MatrixShare read_matrix_part(const std::filesystem::path& path, const Team& team,
                             const ReadMatrixOptions& options);

}  // namespace yoke::io::detail
