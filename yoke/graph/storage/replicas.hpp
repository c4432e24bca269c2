#pragma once

#include <memory>
#include <vector>

#include <yoke/core/detail/communicator.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

/// A part's outgoing arcs once more, with those of the hubs moved to the parts of their targets
/// (Pan, Pearce and Owens, "Scalable Breadth-First Search on a GPU Cluster", IPDPS 2018). A hub
/// then costs one record for each part, where it cost one for each neighbour.
struct Replicas {
  /// For a hub, be it owned or a ghost, its arcs to this part's vertices. For any other vertex, its
  /// usual list. The lists are in no particular order.
  Lists out;
  /// Hubs are numbered part by part, and those of part p start at starts[p].
  std::vector<Vertex> starts;
  Buffer<Vertex> copies;  ///< This part's number for each hub, or no_vertex.
};

/// The replicas that a part keeps, which are made on its device at the first call. Null if the
/// graph would not gain from them, or some part has too little memory. All parts call it together.
const Replicas* replicas_of(const Part& part, Choice choice, yoke::detail::Communicator& link);

}  // namespace yoke::graph::detail
