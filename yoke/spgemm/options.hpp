#pragma once

#include <cstdint>
#include <optional>

#include <yoke/core/csr.hpp>
#include <yoke/core/progress.hpp>
#include <yoke/spgemm/semiring.hpp>

namespace yoke::spgemm {

/// Which entries of a row `keep_top` keeps.
enum class RankBy : std::uint8_t {
  magnitude,  ///< Those of largest magnitude; for min-plus, where less is better, the least.
  value,      ///< The greatest, signs included.
};

/// The options of every kind of product. The defaults give the ordinary product A B.
template <class Value>
struct Options {
  Semiring<Value> semiring = Semiring<Value>::plus_times();
  bool transpose_a = false;
  bool transpose_b = false;

  /// Only the positions where the mask has an entry are computed, whatever its value. It has the
  /// product's shape, and is on the operands' device.
  const Csr<Value>* mask = nullptr;
  /// Only the positions where the mask has no entry.
  bool complement_mask = false;

  // Pruning is done in this order, while the rows are computed.

  /// Drops the entries (i, i), such as each item's similarity to itself.
  bool drop_diagonal = false;
  /// Drops entries that equal the semiring's zero. Otherwise entries that cancel stay.
  bool drop_zeros = false;
  /// Drops entries whose magnitude is less than this.
  double drop_below = 0;
  /// Keeps at most this many entries of each row (0: all), the best by `rank_by`. Ties go to
  /// the lower column, and NaN comes first.
  Index keep_top = 0;
  RankBy rank_by = RankBy::magnitude;

  /// The same bits on every run on one kind of processor. The CPU always gives them.
  bool deterministic = false;
  /// Told how many rows are done: at the start, and after each batch.
  ProgressCallback progress;

  /// Not part of the public interface.
  detail::SufficientMass sufficient{};

  [[nodiscard]] bool prunes() const {
    return drop_diagonal || drop_zeros || drop_below > 0 || keep_top > 0;
  }
};

struct MatrixShape {
  Index rows;
  Index cols;
};

// Every product makes these checks, which throw InputError. A caller may make them sooner, before
// it loads large operands. They do not look at `options.mask`.

template <class Value>
void check_options(const Options<Value>& options, bool has_mask);
/// The further checks that a Plan makes.
template <class Value>
void check_plan_options(const Options<Value>& options);
/// The shapes are those before any transposing.
template <class Value>
void check_shapes(MatrixShape a, MatrixShape b, std::optional<MatrixShape> mask,
                  const Options<Value>& options);

}  // namespace yoke::spgemm
