#pragma once

#include <memory>
#include <span>

#include <yoke/core/device.hpp>
#include <yoke/graph/edges.hpp>
#include <yoke/graph/options.hpp>
#include <yoke/graph/storage/sets.hpp>

/// The sets that operators work on. An engine makes them, and they must not outlive it.
namespace yoke::graph {

namespace detail {

struct Part;

template <class State>
class Set {
 public:
  Set(std::unique_ptr<SetOwner<State>> owner, const Edges& edges)
      : owner_(std::move(owner)), edges_(edges) {}

  [[nodiscard]] SetRef<State> ref() const { return {owner_.get()}; }
  /// The arcs that operators follow from this set, unless they are told others.
  [[nodiscard]] const Edges& edges() const { return edges_; }

 private:
  std::unique_ptr<SetOwner<State>> owner_;
  Edges edges_;
};

}  // namespace detail

/// Every vertex of the graph.
class AllVertices {
 public:
  explicit AllVertices(const Edges& edges, bool with_ghosts = false)
      : edges_(edges), with_ghosts_(with_ghosts) {}

  [[nodiscard]] detail::AllRef ref() const { return {with_ghosts_}; }
  [[nodiscard]] const Edges& edges() const { return edges_; }

 private:
  Edges edges_;
  bool with_ghosts_;
};

/// The numbers below a count, for a `compute` over something else than vertices. Its function takes
/// an Offset.
class Indices {
 public:
  explicit Indices(Offset count) : count_(count) {}

  [[nodiscard]] detail::IndexRange ref() const { return {{count_, 0}}; }
  [[nodiscard]] static Edges edges() { return {}; }

 private:
  Offset count_;
};

/// A set of vertices: none is in it twice, and it has no order.
class Frontier : public detail::Set<detail::FrontierState> {
 public:
  Frontier(const Device& device, const detail::Part& part, const Tuning& tuning,
           std::span<const Vertex> vertices);

  /// Not part of the public interface: see the engine's `assign`.
  void assign(std::span<const Vertex> vertices);
};

/// A set of arcs.
class EdgeFrontier : public detail::Set<detail::EdgeFrontierState> {
 public:
  EdgeFrontier(const Device& device, const detail::Part& part, const Tuning& tuning);
};

/// The vertices of several levels, for a `compute`.
class VertexList {
 public:
  VertexList(const detail::Members& members, const Edges& edges)
      : members_(members), edges_(edges) {}

  [[nodiscard]] detail::Members ref() const { return members_; }
  [[nodiscard]] const Edges& edges() const { return edges_; }

 private:
  detail::Members members_;
  Edges edges_;
};

/// A stack of past frontiers, for going back over a search. Operators see the one on top.
class Levels : public detail::Set<detail::LevelsState> {
 public:
  Levels(const Device& device, const detail::Part& part, const Tuning& tuning);

  /// The vertices of all the levels that there are now. It stays valid as they are popped, until
  /// the next `record`.
  [[nodiscard]] VertexList all() const;
  void clear();
};

}  // namespace yoke::graph
