#pragma once

#include <yoke/io/formats/parsed_entries.hpp>

namespace yoke::io::detail {

/// Makes an id among the sources and the same id among the targets two vertices.
void separate_sides(ParsedEntries& parsed, const ReaderGroup& readers);

/// Makes each row of a matrix a vertex, and each column another, even if it has no entries.
void separate_rows_and_columns(const std::string& file, ParsedEntries& parsed, const Device& host);

}  // namespace yoke::io::detail
