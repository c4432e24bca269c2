#pragma once

#include <cstddef>

#include <yoke/spgemm/backend/interface.hpp>

namespace yoke::spgemm::detail {

struct GivenOperand {
  CsrPattern pattern;
  bool is_transposed;
};

/// For a product in batches that has run out of memory. The error knows only what was needed so
/// far, so this throws it again with an amount that is enough for all of the work.
[[noreturn]] void explain_shortage(const OutOfMemory& error, const Device& device, GivenOperand a,
                                   GivenOperand b, std::size_t value_bytes);

}  // namespace yoke::spgemm::detail
