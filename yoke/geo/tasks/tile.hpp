#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include <yoke/geo/tasks/processor.hpp>
#include <yoke/geo/tasks/rounding.hpp>

struct _starpu_data_state;  // NOLINT(readability-identifier-naming)

namespace yoke::geo::detail {

struct Unregister {
  void operator()(_starpu_data_state* handle) const;
};

/// Data that StarPU allocates where it is first written, and moves to where it is needed. Its
/// destructor waits for the tasks that use it.
using Handle = std::unique_ptr<_starpu_data_state, Unregister>;

/// A matrix that tasks work on, one column after another.
class Tile {
 public:
  Tile(std::size_t rows, std::size_t columns);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] _starpu_data_state* numbers() const { return numbers_.get(); }
  /// Made at first use, as most tiles never have one.
  [[nodiscard]] _starpu_data_state* note() const;

  // These wait for the tasks that were submitted for the tile.

  /// `fill` gets all entries, as zeros.
  void write(const std::function<void(std::span<double>)>& fill);
  /// The tile must be of `doubles`.
  void read(const std::function<void(std::span<const double>)>& use) const;
  [[nodiscard]] Note read_note() const;

  /// As it will be once the tasks submitted so far are done.
  Format format = Format::doubles;
  Stiffness stiffness;

 private:
  std::size_t rows_;
  std::size_t columns_;
  Handle numbers_;
  mutable Handle note_;
};

}  // namespace yoke::geo::detail
