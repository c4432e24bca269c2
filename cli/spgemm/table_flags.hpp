#pragma once

#include <yoke/io/graph_file.hpp>

#include "../common/command.hpp"

namespace yoke::cli {

/// The flags that describe a table of triples. `columns` is how the help shows those of --columns.
void add_table_flags(const Command& command, io::ReadGraphOptions& reading,
                     const std::string& columns);

}  // namespace yoke::cli
