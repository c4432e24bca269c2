#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <yoke/geo/model.hpp>
#include <yoke/geo/sites.hpp>

namespace yoke::geo::detail {

/// Rows as the user knows them: by the lines of a file, or else by number.
struct RowNames {
  std::string file;
  std::vector<std::uint64_t> lines;

  /// Such as "line 7".
  [[nodiscard]] std::string alone(std::size_t row) const;
  /// Such as "soil.csv:7".
  [[nodiscard]] std::string of(std::size_t row) const;
};

/// Throws NotPositiveDefinite, naming `site` and its nearest neighbour.
[[noreturn]] void throw_singular(const Sites& sites, std::size_t site, const Parameters& parameters,
                                 const RowNames& names);

}  // namespace yoke::geo::detail
