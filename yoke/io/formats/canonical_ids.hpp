#pragma once

#include <yoke/io/formats/parsed_entries.hpp>

namespace yoke::io::detail {

/// Gives the entries new `ids`, among which the old vertex v is `renamed[v]`.
void rename_vertices(std::span<const Index> renamed, VertexIds ids, const Device& host,
                     ParsedEntries& parsed);

/// If every id is a whole number, though some are spelled like `12.0` or `1e+05`, they become
/// plain integers, with a warning. Ids of one value are then one vertex. Each part of a reader
/// group has the ids that it met.
void canonicalise_whole_ids(const Text& text, ParsedEntries& parsed);

/// Ids that are the same letters in two Unicode forms become one vertex, which has the composed
/// spelling if the file does. An id that is spelled in only one way keeps it.
void merge_unicode_forms(const Device& host, ParsedEntries& parsed);

/// The two halves of that. The second gives each vertex the one whose spelling it takes.
bool has_uncomposed_id(const VertexIds& ids, const Device& host);
Buffer<Index> chosen_forms(const VertexIds& ids, const Device& host);

}  // namespace yoke::io::detail
