#pragma once

#include <filesystem>

#include <yoke/io/shares.hpp>
#include <yoke/io/streams/reader_group.hpp>

/// The readers behind both those of shares and those of whole files, which have a reader group of
/// one.
namespace yoke::io::detail {

/// Only one part alone may `choose` a device. The ids may be in blocks, as IdPlacement::divided
/// says.
GraphShare read_graph_part(const std::filesystem::path& path, const ReaderGroup& readers,
                           const ReadGraphOptions& options, const ChooseDevice& choose = {});
MatrixShare read_matrix_part(const std::filesystem::path& path, const ReaderGroup& readers,
                             const ReadMatrixOptions& options);

}  // namespace yoke::io::detail
