#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <yoke/core/progress.hpp>
#include <yoke/geo/ranks/rank_group.hpp>
#include <yoke/geo/vecchia/terms.hpp>

namespace yoke::geo::detail {

/// The terms of all the sites, divided among the GPUs and the ranks by their speeds. A rank without
/// a GPU works on its cores. Each rank orders all the sites itself, and finds the neighbours of its
/// own terms, so a pass sends only the covariance one way and the sums the other.
///
/// All ranks of a group make the same calls. The first one's arguments count, and it alone gets
/// results.
class DistributedTerms {
 public:
  DistributedTerms(RankGroup& rank_group, std::vector<table::Site> sites, const Device& device,
                   const std::vector<Device>& more_gpus);

  /// The order, the neighbours and the design are kept for as long as they stay the same.
  struct PassRequest {
    TermModel model;
    table::Metric metric{};
    int neighbors = 0;
    /// If not empty, these sites are each site's neighbours, with -1 after them if they are fewer.
    std::vector<std::int32_t> lists;
    std::vector<double> design;  ///< By site; empty for that of the last pass.
  };
  /// A singular term is known by its site.
  TermSums sum(PassRequest request, const ProgressCallback& progress);

  [[nodiscard]] const std::vector<table::Site>& sites() const { return sites_; }
  // These follow a pass.
  [[nodiscard]] const Ordering& ordering() const { return *ordering_; }
  [[nodiscard]] const Terms& first_terms() const { return terms_.front(); }
  [[nodiscard]] std::span<const double> design_by_position() const { return ordered_design_; }

 private:
  void prepare(PassRequest& request);
  void condition(int neighbors, std::span<const std::int32_t> lists_by_site);

  RankGroup& rank_group_;
  Device host_;
  std::vector<Device> devices_;
  std::vector<table::Site> sites_;
  /// This rank's devices have the positions from each of these to the next.
  std::vector<std::uint32_t> bounds_;

  std::optional<table::Metric> metric_;
  std::optional<int> neighbors_;
  std::unique_ptr<Ordering> ordering_;
  std::vector<double> design_;
  std::vector<double> ordered_design_;
  std::vector<Terms> terms_;
};

}  // namespace yoke::geo::detail
