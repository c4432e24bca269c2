#pragma once

#include <string>

/// Numbers for people to read: with a true minus, with commas for thousands, and with an exponent
/// only if they are very large or very small. What is not finite reads "n/a".
namespace yoke::io::detail::page {

/// Down to the digit that stands for 10^last_place, with any zeros at the end.
std::string to_place(double value, int last_place);

/// To this many significant digits, or to the units if those are finer, with no zeros at the end.
std::string to_digits(double value, int digits = 5);

}  // namespace yoke::io::detail::page
