#pragma once

#include <optional>
#include <string>

#include <yoke/io/formats/parsed_entries.hpp>
#include <yoke/io/shares.hpp>

namespace yoke::io::detail {

/// Sorts a list's entries into a graph's rows, and merges the repeated edges by `repeats`, or if
/// that is unset, as `weights` calls for. Fills in all that `graph` says of arcs and directions.
/// One part alone sorts on `device` if that has the room; for several it is their host.
void sort_into_arcs(const std::string& name, Coo entries, Mirroring mirroring,
                    std::optional<Repeats> repeats, Weights weights, const ReaderGroup& readers,
                    const Device& device, GraphShare& graph);

/// Moves the arcs of a reader group of one into the `file`, which it returns.
GraphFile whole_file(GraphShare share);

}  // namespace yoke::io::detail
