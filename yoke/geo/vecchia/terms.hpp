#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/solver/solver.hpp>
#include <yoke/geo/vecchia/neighbors.hpp>
#include <yoke/geo/vecchia/ordering.hpp>
#include <yoke/geo/vecchia/term_kernels.hpp>

namespace yoke::geo::detail {

/// A covariance with its tangents, as the kernels read them.
struct TermModel {
  table::Lookup lookup{};
  std::vector<double> coefficients;
  std::vector<table::Tangent> tangents;
};

struct TermSums {
  std::vector<double> sums;  ///< As SumLayout has them.
  std::uint32_t singular = UINT32_MAX;

  TermSums& operator+=(const TermSums& other);
};

/// How some targets follow from their neighbours.
struct KrigingWeights {
  int neighbors = 0;
  Buffer<std::int32_t> positions;  ///< As NeighborSearch finds them.
  Buffer<double> weights;          ///< As TermBatch has them.
  /// A neighbour of a target for which they are not positive definite, by its position.
  std::optional<std::uint32_t> singular;

  /// Calls `visit(position, weight)` for each neighbour, and returns the variance that they
  /// explain.
  template <class Visit>
  double for_each(std::size_t target, Visit visit) const {
    const std::int32_t* const list = positions.data() + target * neighbors;
    const double* const weight = weights.data() + target * (neighbors + 1);
    for (int i = 0; i < neighbors && list[i] >= 0; ++i) visit(list[i], weight[i]);
    return weight[neighbors];
  }
};

/// Ordered sites on one device, with that device's share of their terms. Sites are known by their
/// positions in the ordering's tree.
class Terms {
 public:
  /// The ordering must outlive it.
  Terms(const Device& device, const Ordering& ordering);

  /// Takes on the terms from `first` to `end`, each conditioned on its nearest earlier sites, or on
  /// those in `lists` if that is not empty.
  void condition(std::uint32_t first, std::uint32_t end, int neighbors,
                 std::span<const std::int32_t> lists);
  /// By position. It must outlive its use.
  void set_design(std::span<const double> design);

  // A pass over the terms goes in parts, so that it can be stopped, and several GPUs work at once.
  void begin_pass(const TermModel& model);
  /// Returns how many terms it has started on, which is 0 at the end.
  std::uint32_t start_part();
  [[nodiscard]] TermSums end_pass() const;

  /// Which sites may be a target's neighbours.
  struct Candidates {
    std::span<const std::uint32_t> below_rank;  ///< For each target; if empty, any rank.
    std::int64_t first_position = -1;           ///< As in NeighborSearch.
  };
  /// Each target has `support` sites, and the search is from their mean. The results are on the
  /// host.
  [[nodiscard]] Buffer<std::int32_t> nearest(std::span<const table::Site> targets,
                                             std::size_t support, int neighbors) const {
    return find(targets, support, neighbors, {}).move_to(device_.host());
  }
  [[nodiscard]] KrigingWeights weigh(const CovarianceTable& covariance,
                                     std::span<const table::Site> targets, std::size_t support,
                                     int neighbors, const Candidates& candidates) const;
  /// How many targets to weigh at once.
  [[nodiscard]] std::size_t batch_size(int neighbors) const;
  [[nodiscard]] const Device& device() const { return device_; }

 private:
  [[nodiscard]] Buffer<std::int32_t> find(std::span<const table::Site> targets, std::size_t support,
                                          int neighbors, const Candidates& candidates) const;
  void search(const NeighborSearch& job) const;
  void run(const TermBatch& batch, const table::Lookup& lookup, Buffer<double>& partial_sums) const;
  [[nodiscard]] TreeView tree() const;

  Device device_;
  const Ordering* ordering_;
  Buffer<table::Site> sites_;
  Buffer<GridPoint> points_;
  Buffer<GridBox> boxes_;
  Buffer<std::uint32_t> ranks_;
  Buffer<std::uint32_t> least_ranks_;
  Buffer<double> design_;

  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
  int neighbors_ = 0;
  Buffer<std::int32_t> lists_;

  // Of the pass that is under way.
  std::uint32_t next_ = 0;
  table::Lookup lookup_{};
  SumLayout layout_{};
  Buffer<double> coefficients_;
  Buffer<table::Tangent> tangents_;
  Buffer<double> partial_sums_;
  Buffer<std::uint32_t> singular_;
};

}  // namespace yoke::geo::detail
