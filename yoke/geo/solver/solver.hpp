#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/covariance/covariance_table.hpp>
#include <yoke/geo/execution.hpp>

namespace yoke::geo::detail {

/// Places to predict at. Each is the mean of `support` sites, which follow each other.
struct Targets {
  std::vector<table::Site> sites;
  std::size_t support = 1;

  [[nodiscard]] std::size_t size() const { return sites.size() / support; }
};

/// Solves with the covariance matrix Σ of some sites, in a table's unit, for a design D that has
/// the same number of columns at each site. There is an exact solver and an approximate one.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// It must stay as it is, and alive, until the next is set.
  virtual void set_design(std::span<const double> by_site) = 0;

  struct Factorisation {
    /// If Σ is not positive definite: a site whose pivot is not positive.
    std::optional<std::size_t> singular_at;
    double log_determinant = 0;
    std::vector<double> gram;  ///< D' Σ⁻¹ D
  };
  virtual Factorisation factorise(const CovarianceTable& covariance) = 0;

  // These two follow `factorise` with the same table. They may call `read` on several threads.

  /// Gets k' Σ⁻¹ D and k' Σ⁻¹ k, for the covariances k of one target with the sites. A later
  /// call for the same target replaces an earlier one.
  using TargetReader =
      std::function<void(std::size_t target, std::span<const double> weighted, double explained)>;
  virtual void krige(const CovarianceTable& covariance, const Targets& targets,
                     const TargetReader& read) = 0;

  /// Gets one site's row of D less its simple kriging from the other sites, and the variance of
  /// that. The solver must factorise again before any other use.
  using InnovationReader =
      std::function<void(std::size_t site, std::span<const double> innovation, double variance)>;
  virtual void leave_one_out(const CovarianceTable& covariance, const InnovationReader& read) = 0;

  /// What was done since the last call.
  virtual Effort take_effort() = 0;
};

}  // namespace yoke::geo::detail
