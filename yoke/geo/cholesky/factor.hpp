#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include <yoke/geo/cholesky/tiled_cholesky.hpp>
#include <yoke/geo/solver/solver.hpp>

namespace yoke::geo::detail {

/// The exact solver: a Cholesky factor, in this process or spread over the execution's ranks. It
/// chooses the precision, and has all ranks make TiledCholesky's calls. The tiles are those of the
/// correlation matrix, whose entries are at most 1, so it also scales what goes in and comes out.
class CholeskySolver final : public Solver {
 public:
  /// Throws OutOfMemory at once if the matrix would not fit. `make_sites` is called after that.
  CholeskySolver(const std::function<std::vector<table::Site>()>& make_sites,
                 const ProblemSize& problem, const Execution& execution, const Device& device);
  CholeskySolver(const CholeskySolver&) = delete;
  CholeskySolver& operator=(const CholeskySolver&) = delete;
  ~CholeskySolver() override;

  void set_design(std::span<const double> by_site) override { design_ = by_site; }
  Factorisation factorise(const CovarianceTable& covariance) override;
  void krige(const CovarianceTable& covariance, const Targets& targets,
             const TargetReader& read) override;
  void leave_one_out(const CovarianceTable& covariance, const InnovationReader& read) override;
  Effort take_effort() override;

  /// The factor of Σ times a matrix that has `columns` numbers for each site in turn.
  std::vector<double> multiply(std::vector<double> numbers, std::size_t columns);
  /// A rough time for one factorisation.
  [[nodiscard]] double expected_seconds() const;

 private:
  void run_on_all(CommandKind kind, const std::function<void()>& body) {
    rank_group_->run_on_all({kind, number_}, body);
  }
  [[nodiscard]] std::vector<double> precision_diagonal_by_row(const CovarianceTable& covariance);
  Factorisation attempt(const TiledCholesky::FactorRequest& request);

  Device host_;
  Precision precision_;
  double accuracy_;
  std::shared_ptr<RankGroup> rank_group_;
  std::uint32_t number_;
  std::unique_ptr<TiledCholesky> cholesky_;
  std::span<const double> design_;
  std::vector<double> deviations_;  ///< Of the sites, in the last factorisation.
  std::uint64_t precision_raised_ = 0;
};

}  // namespace yoke::geo::detail
