#pragma once

#include <cstdint>
#include <vector>

namespace yoke::geo::detail {

/// Clp's status of each variable and of each row. A good guess saves most of its work.
struct Basis {
  static constexpr std::uint8_t basic = 1;
  std::vector<std::uint8_t> variables;
  std::vector<std::uint8_t> rows;
};

/// A linear program to minimise, built column by column and solved by Clp.
class Simplex {
 public:
  /// Each adds a row and returns its number: one whose sum is `value`, or one whose sum is at most
  /// 0.
  int equal_to(double value);
  int at_most_zero();

  /// Adds a variable that is at least `least`, and returns its number.
  int variable(double cost, double least = 0);
  /// Gives the latest variable a coefficient in `row`, unless that is `no_row`.
  void enter(int row, double coefficient);
  static constexpr int no_row = -1;

  /// The variables at an optimum. Starts from `basis` unless that is empty, and leaves the
  /// optimum's there. Throws DeviceError if Clp cannot be loaded, and InputError if it finds no
  /// optimum.
  std::vector<double> solve(Basis& basis) const;

 private:
  std::vector<double> row_least_, row_most_;
  std::vector<double> costs_, least_;
  std::vector<int> starts_{0}, rows_;
  std::vector<double> coefficients_;
};

}  // namespace yoke::geo::detail
