#pragma once

#include <optional>

#include <yoke/graph/partition/owners.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// Makes a part, on the host, from the vertices that it owns and their lists, which are in the
/// order of their ids and name their neighbours by them. The lists are rewritten in place. All
/// parts call it together.
Part renumber(Buffer<Vertex> owned, Csr<double> out, std::optional<Csr<double>> in,
              const Owners& owners, Communicator& link);

}  // namespace yoke::graph::detail
