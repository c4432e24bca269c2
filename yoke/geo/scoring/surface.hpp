#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <yoke/geo/fit/checkpoint.hpp>
#include <yoke/geo/scoring/coordinates.hpp>

namespace yoke::geo::detail::fitting {

/// What all the stages of one fit by scoring share.
struct ScoringContext {
  const FitOptions& options;
  const Device& device;
  SearchCoordinates coordinates;
  Checkpoint checkpoint;
  Effort effort;
  std::uint64_t subset_evaluations = 0;
};

struct Slope {
  Vector gradient;
  Matrix information;
};

/// The log-likelihood of one set of observations over the search's coordinates. It goes through the
/// checkpoint, and tells the caller of the fit about each step.
class LikelihoodSurface {
 public:
  LikelihoodSurface(ScoringContext& context, std::unique_ptr<Regression> regression,
                    std::size_t points, std::uint64_t max_evaluations);

  /// Vecchia's approximation from now on has so many neighbours, in the scaled distance at a point.
  /// Returns whether that changes anything.
  bool approximate(std::size_t neighbors, const Vector& point);
  /// The same, with the order as it is.
  void set_neighbors(std::size_t neighbors);
  /// The exact likelihood has no information of its own, and steers by that of an approximation.
  void steer_by(LikelihoodSurface& guide) { guide_ = &guide; }
  [[nodiscard]] Matrix information_at(const Vector& point);
  /// For evaluations that are no part of the search, and so do not count against its limit.
  void allow_more(std::uint64_t count) {
    max_evaluations_ += std::min(count, UINT64_MAX - max_evaluations_);
  }

  /// None if the matrix is not positive definite. An approximation can find the slope in the same
  /// pass, which is quicker if that is likely to be wanted.
  std::optional<Evaluation> at(const Vector& point, bool wants_slope = false);
  /// Throws NotPositiveDefinite instead.
  Evaluation at_or_throw(const Vector& point, bool wants_slope = false);
  /// Of the exact likelihood, it takes an evaluation for each coordinate. Throws
  /// NotPositiveDefinite.
  Slope slope_at(const Vector& point);

  [[nodiscard]] ScoringContext& context() const { return context_; }
  [[nodiscard]] const Regression& regression() const { return *regression_; }
  [[nodiscard]] std::size_t neighbors() const { return neighbors_; }
  [[nodiscard]] std::uint64_t evaluations() const { return evaluations_; }

 private:
  Evaluation evaluate(const Vector& point, Evaluation evaluation, bool wants_slope);
  Slope slope_by_differences(const Vector& point);

  ScoringContext& context_;
  std::unique_ptr<Regression> regression_;
  std::size_t points_;
  std::uint64_t max_evaluations_;
  std::uint64_t evaluations_ = 0;
  std::size_t neighbors_ = 0;
  std::optional<table::Metric> metric_;
  LikelihoodSurface* guide_ = nullptr;
  std::vector<Evaluation> known_;
  std::string last_failure_;
};

/// Axes along which an information matrix is at most 1, and about 1 unless that would make them
/// longer than `longest`. Each moves only some of the coordinates. The axis of one that is within
/// `reach` axes of a bound moves no other, and points away from that bound.
Matrix axes_within(const SearchBox& box, const Vector& point, const Matrix& information,
                   double longest, double reach);

}  // namespace yoke::geo::detail::fitting
