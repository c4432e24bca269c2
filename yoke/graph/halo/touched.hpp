#pragma once

#include <yoke/core/buffer.hpp>
#include <yoke/graph/halo/updates.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/storage/storage.hpp>

namespace yoke::graph::detail {

struct TouchedVertices;

/// Where a step's functions may write: at its members, and at their neighbours in `lists`.
struct StepReach {
  Members members;
  Adjacency lists{};  ///< Without offsets, if the step reads no arcs.
};

/// The vertices that the last step touched, if they are few beside the halo. An exchange then
/// looks for updates at those alone, so it costs about as much as the step did.
class TouchedList {
 public:
  TouchedList(const Part& part, Device device, Choice listing);

  /// Without `with_owned`, only ghosts are of interest.
  void confine(const StepReach& reach, bool with_owned);
  [[nodiscard]] bool is_confined() const { return is_confined_; }

  /// Whether the owners of so many merged ghosts should be added. If they are too many, the step
  /// is no longer confined.
  bool has_room_for(Offset arrivals);
  void add(const Arrival* arrivals, Offset count);

  void find_updates(const HaloScan& search);
  /// Forgets the step.
  void release();

 private:
  /// Makes the list when it is first needed, as many steps have nothing to exchange.
  TouchedVertices listed();

  const Part* part_;
  Device device_;
  Offset most_work_;

  StepReach reach_{};
  bool with_owned_ = false;
  bool is_confined_ = false;
  bool is_listed_ = false;
  Offset work_ = 0;     ///< No more vertices than this are listed.
  Buffer<Word> marks_;  ///< The count, and then a bit for each vertex that is listed.
  Buffer<Vertex> list_;
};

}  // namespace yoke::graph::detail
