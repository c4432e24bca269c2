#pragma once

#include <optional>
#include <string>

#include <yoke/core/csr.hpp>

/// A·A by cuSPARSE's generic interface, with 32-bit indices. It works on the stream of a new Device
/// and takes all its memory from that Device's pool, as Yoke does.
///
/// `a` is on the CPU, and `entries` is how many the product must have. Each call gives nothing if
/// cuSPARSE refuses the work or wants more memory than there is, and tells standard error why.
namespace yoke::bench::cusparse {

enum class Algorithm { standard, low_memory };

struct Cost {
  double milliseconds;
  std::size_t peak_bytes;
};

std::optional<Cost> square(const Csr<double>& a, Offset entries, Algorithm algorithm);

/// Only SpGEMMreuse's last step, which computes values on a known pattern, is timed.
std::optional<Cost> update(const Csr<double>& a, Offset entries);

std::string version();

}  // namespace yoke::bench::cusparse
