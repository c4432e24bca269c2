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
  /// The same in a column of text, where `None` is a word like any other unless it was added.
  [[nodiscard]] bool match_among_text(std::string_view cell) const;

 private:
  std::vector<std::string> words_;  ///< In lower case.
  std::vector<double> numbers_;
};

struct MarkerSearch {
  /// Values that are known to be data, such as the observed ones beside a column of targets.
  std::span<const double> known;
  /// Whether a value with any digits counts, if it is very far from the rest.
  bool any_digits = false;
};

/// Those of the values that look like a mark for a missing one, such as -9999 or 1e20, and lie far
/// from the rest. Each is listed once, in ascending order.
std::vector<double> likely_markers(std::span<const double> values, const MarkerSearch& search = {});

}  // namespace yoke::io::detail
