#pragma once

#include <yoke/graph/partition/blocks.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// Turns each part's block of rows into its Part, on the host. All parts call it together, be they
/// threads or ranks. METIS aside, the memory of each is in proportion to its own vertices and
/// arcs.
Part split(RowBlock<double> block, const Summary& graph, const GraphOptions& options,
           Communicator& link);

/// Of a part of a split graph that is still on the host.
PartSize size_of(const Part& part, const Device& host);

}  // namespace yoke::graph::detail
