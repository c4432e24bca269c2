#pragma once

#include <yoke/io/formats/parsed_entries.hpp>
#include <yoke/io/text/table_head.hpp>

/// Edge lists whose weights are to be similarities: BLAST's tables, and E-values.
namespace yoke::io::detail {

/// The options, with the columns and the kind of weight that the table calls for, if it is one
/// of BLAST's or holds triples.
ReadGraphOptions with_implied_columns(const Text& text, const TableHead& head,
                                      ReadGraphOptions options);

/// Turns E-values into similarities, and refuses weights that may be either.
void settle_similarities(const Text& text, Similarity kind, Coo& entries);

}  // namespace yoke::io::detail
