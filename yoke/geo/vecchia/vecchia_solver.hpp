#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <yoke/geo/solver/solver.hpp>
#include <yoke/geo/vecchia/distributed_terms.hpp>

namespace yoke::geo::detail {

inline constexpr std::size_t likelihood_neighbors = 30;
inline constexpr std::size_t prediction_neighbors = 60;

/// Throws InputError for too many neighbours or sites, and OutOfMemory if the terms would not fit.
void check_vecchia_size(std::size_t sites, std::size_t columns, std::size_t neighbors,
                        const Device& device);

/// The approximate solver (Vecchia, "Estimation and model identification for continuous spatial
/// processes", Journal of the Royal Statistical Society B 50, 1988).
///
/// A target is kriged from its nearest sites. In a gap of the data those all lie on one side, so
/// the means of such targets are found in sequence, each from the nearest among the sites and the
/// targets before it. They keep the variance from the nearest sites, which is a little too large.
class VecchiaSolver final : public Solver {
 public:
  VecchiaSolver(std::vector<table::Site> sites, const Execution& execution, const Device& device);
  VecchiaSolver(const VecchiaSolver&) = delete;
  VecchiaSolver& operator=(const VecchiaSolver&) = delete;
  ~VecchiaSolver() override;

  /// Of the likelihood. A prediction takes as many, if they are more than its own.
  void set_neighbors(std::size_t neighbors) { neighbors_ = neighbors; }
  /// For each site, those that it is conditioned on in place of its nearest earlier ones.
  void set_conditioning_sets(const std::vector<std::vector<std::size_t>>& sets);
  /// In which to order the sites. By default it is that of the first covariance.
  void set_metric(const table::Metric& metric) { metric_ = normalised(metric); }

  void set_design(std::span<const double> by_site) override;
  Factorisation factorise(const CovarianceTable& covariance) override;
  void krige(const CovarianceTable& covariance, const Targets& targets,
             const TargetReader& read) override;
  void leave_one_out(const CovarianceTable& covariance, const InnovationReader& read) override;
  Effort take_effort() override;

  /// A factorisation's derivatives along each of some directions.
  struct Derivatives {
    Factorisation at;
    std::vector<double> log_determinant;
    std::vector<std::vector<double>> gram;
    std::vector<std::vector<double>> information;
  };
  Derivatives differentiate(const CovarianceTable& covariance,
                            std::span<const CovarianceTable::Direction> directions);

 private:
  [[nodiscard]] int neighbors_to_predict() const;
  /// As a TargetReader, which also learns whether the target is in a gap of the data.
  using LocalReader = std::function<void(std::size_t target, std::span<const double> weighted,
                                         double explained, bool is_in_gap)>;
  /// From the nearest sites, for targets that may be the sites themselves, by position.
  void krige_locally(const CovarianceTable& covariance, std::span<const table::Site> targets,
                     std::size_t support, bool are_sites, const LocalReader& read);
  /// For each of the targets in turn, k' Σ⁻¹ D.
  [[nodiscard]] std::vector<double> krige_gaps(const CovarianceTable& covariance,
                                               const Targets& targets) const;
  /// The positions of the sites that `krige_gaps` may need.
  [[nodiscard]] std::vector<std::size_t> sites_around(const Targets& targets) const;

  Device host_;
  ProgressCallback progress_;
  std::size_t given_neighbors_;
  std::size_t neighbors_;
  std::shared_ptr<RankGroup> rank_group_;
  std::uint32_t number_;
  std::unique_ptr<DistributedTerms> terms_;
  std::optional<table::Metric> metric_;
  std::vector<std::int32_t> lists_;
  std::span<const double> design_;
  bool has_sent_design_ = false;
  std::size_t last_neighbors_ = 0;
};

/// Thrown if the neighbours of a target are not positive definite, with one of their sites.
struct SingularNeighbors : std::exception {
  explicit SingularNeighbors(std::size_t at) : site(at) {}

  std::size_t site;
};

}  // namespace yoke::geo::detail
