#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/tasks/triangle.hpp>

namespace yoke::geo::detail {

/// The Cholesky factor of the correlation matrix of some sites, in this process or spread over the
/// execution's ranks. It chooses the precision, and leads the ranks through Triangle's calls.
class Factor {
 public:
  /// The sites must outlive it.
  Factor(const Sites& sites, const Demand& demand, const Execution& execution,
         const Device& device);
  Factor(const Factor&) = delete;
  Factor& operator=(const Factor&) = delete;
  ~Factor();

  using Result = Triangle::Result;
  Result compute(const Parameters& parameters, std::span<const double> design);

  std::vector<double> multiply(std::vector<double> numbers);
  void krige(const Sites& places, const Triangle::BatchReader& read);
  Effort take_effort();

 private:
  void lead(Verb verb, const std::function<void()>& body) { team_->lead({verb, number_}, body); }
  [[nodiscard]] std::vector<double> stiffness_by_row();
  Result attempt(const Triangle::Request& request);

  const Sites& sites_;
  Device host_;
  Precision precision_;
  double accuracy_;
  std::shared_ptr<Team> team_;
  std::uint32_t number_;
  std::unique_ptr<Triangle> triangle_;
  std::optional<Correlation> correlation_;
  std::uint64_t precision_raised_ = 0;
};

}  // namespace yoke::geo::detail
