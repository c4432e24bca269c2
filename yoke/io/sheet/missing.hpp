#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yoke::io::detail {

/// The ways to write that a value is missing: the usual ones, and those that the user adds.
class MissingMarkers {
 public:
  explicit MissingMarkers(const std::vector<std::string>& added);

  /// `cell` has no blanks around it.
  [[nodiscard]] bool match(std::string_view cell) const;

 private:
  std::vector<std::string> words_;  ///< In lower case.
  std::vector<double> numbers_;
};

/// Those of the values that look like a mark for a missing one, such as -9999 or 1e20, and lie far
/// from the rest. Each is listed once.
std::vector<double> likely_markers(std::span<const double> values);

}  // namespace yoke::io::detail
