#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <yoke/io/graph_file.hpp>
#include <yoke/io/text/text.hpp>

namespace yoke::io::detail {

/// The format of a graph in text: by what the file declares, else by its extension, else by the
/// shape of its rows. The last is a guess, and adds a warning unless it finds an edge list.
GraphFormat detect_format(const Text& text, std::string_view extension,
                          const ReadGraphOptions& options, std::vector<std::string>& warnings);

}  // namespace yoke::io::detail
