#pragma once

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

}  // namespace yoke::io::detail
